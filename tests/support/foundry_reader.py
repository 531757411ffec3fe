import io
import json
import zipfile

from PIL import Image

import hullplan


class FoundryModuleReader:
    """Export a site as a Foundry module and read its adventure back."""

    def __init__(self, site, output_directory, **options):
        hullplan.draw(site, output_directory, as_="foundry", theme="ink", **options)
        self.site, self.zip = site, zipfile.ZipFile(next(output_directory.glob("vtt/*.zip")))
        self.id = self.zip.namelist()[0].partition("/")[0]
        log = self.zip.read(f"{self.id}/packs/adventure/000003.log")
        batch = b"".join(
            log[position + 7 : position + 32768] for position in range(0, len(log), 32768)
        )
        self.adventure = json.loads(batch[batch.index(b'{"_id":') :])
        self.scenes = {scene["name"]: scene for scene in self.adventure["scenes"]}

    def read_image(self, texture):
        return Image.open(io.BytesIO(self.zip.read(texture["src"].removeprefix("modules/"))))

    def list_teleports(self):
        """Return (source scene, source box, target scene, target box, behaviour) tuples."""
        regions = {
            f"Scene.{scene['_id']}.Region.{region['_id']}": (
                name,
                compute_box_in_squares(scene, region),
                region,
            )
            for name, scene in self.scenes.items()
            for region in scene["regions"]
        }
        return [
            (name, box, *regions[behaviour["system"]["destination"]][:2], behaviour)
            for name, box, region in regions.values()
            for behaviour in region["behaviors"]
        ]


def compute_box_in_squares(scene, entity):
    shape = entity["shapes"][0] if "shapes" in entity else entity
    x, y, width, height = (shape[k] / scene["grid"]["size"] for k in ("x", "y", "width", "height"))
    return x, y, x + width, y + height
