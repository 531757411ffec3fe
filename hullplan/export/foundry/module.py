"""Assemble scenes, journals and images into a zipped module."""

import io
import itertools
import zipfile
from collections.abc import Collection, Mapping, Sequence
from functools import cache

import msgspec

from hullplan.export.foundry import documents
from hullplan.export.foundry.documents import FoundryDocument, compute_document_id, sanitize_name
from hullplan.export.foundry.journal import build_level_pages, build_passage_pages, escape_html
from hullplan.export.foundry.leveldb import build_database
from hullplan.export.foundry.rendered_level import MIN_GRID_PIXELS, RenderedLevel
from hullplan.export.foundry.teleports import (
    RegionLocation,
    SquareBox,
    TokenFloorGrid,
    build_teleports,
    iter_seam_boxes,
)
from hullplan.export.splitting import ScenePart
from hullplan.export.tabletop_geometry import build_tabletop_geometry, clip_to_part
from hullplan.geometry.points import Box
from hullplan.key.entries import build_key_entries
from hullplan.model.view import SEARCHED_SUFFIX, View
from hullplan.storage.slug import create_slug
from hullplan.themes import Theme

_UP_COLOUR, _DOWN_COLOUR, _SEAM_COLOUR = "#4fd18b", "#ffaa00", "#6aa7ff"


class AdventureBuilder:
    """Build the documents of one Adventure. `hidden` has the ids of hidden spaces."""

    def __init__(
        self,
        view: View,
        rendered_levels: Sequence[RenderedLevel],
        theme: Theme,
        hidden: Collection[str],
    ) -> None:
        self.view, self.theme, self.hidden_ids = view, theme, hidden
        self.rendered_levels = {
            rendered_level.level.id: rendered_level for rendered_level in rendered_levels
        }
        # From the whole site, so that two sites of one name do not replace each other.
        self.id = compute_document_id(view.name, view.seed, _drop_default_fields(view.levels))
        self.module_id = f"hullplan-{create_slug(view.name)}-{self.id[:6]}"
        self.folder_ids = {
            kind: compute_document_id(self.id, kind) for kind in ("Scene", "JournalEntry")
        }
        self.key = build_key_entries(view) if view.audience == "gm" else []
        self.scenes: dict[tuple[str, str], FoundryDocument] = {}
        self.regions: dict[str, FoundryDocument] = {}
        self.journals: list[FoundryDocument] = []
        id = compute_document_id(self.id, "passages")
        if view.audience == "gm" and (pages := build_passage_pages(view, id)):
            self.journals.append(
                documents.build_journal(id, view.name, 0, self.folder_ids["JournalEntry"], pages)
            )
        for rendered_level in rendered_levels:
            self._add_level(rendered_level)
        self._link_scenes()

    def build_zip(self, images: Mapping[str, bytes]) -> bytes:
        name = self.view.name
        description = f"<p>{escape_html(' · '.join((name, *self.view.facts)))}</p>"
        adventure = documents.build_adventure(
            self.id,
            name,
            description,
            scenes=list(self.scenes.values()),
            journal=self.journals,
            folders=[
                documents.build_folder(id, name, kind) for kind, id in self.folder_ids.items()
            ],
        )
        pack = {"name": "adventure", "label": sanitize_name(name), "path": "packs/adventure"}
        ownership = {"PLAYER": "NONE", "ASSISTANT": "OWNER"}
        manifest = {
            "id": self.module_id,
            "title": sanitize_name(name),
            "description": f"<p>Battle maps of {escape_html(name)}.</p>",
            "version": "1.0.0",
            "authors": [{"name": "hullplan"}],
            "compatibility": {"minimum": "12", "verified": "12"},
            "packs": [{**pack, "type": "Adventure", "ownership": ownership}],
        }
        entry = build_database(f"!adventures!{self.id}".encode(), msgspec.json.encode(adventure))
        files = {
            "module.json": msgspec.json.format(msgspec.json.encode(manifest)),
            **{f"packs/adventure/{file}": content for file, content in entry.items()},
            **{f"maps/{file}": content for file, content in images.items()},
        }
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as writer:
            for path, content in files.items():
                info = zipfile.ZipInfo(f"{self.module_id}/{path}")  # dated 1980, so bytes repeat
                info.create_system, info.external_attr = 3, 0o100644 << 16
                method = zipfile.ZIP_STORED if path.endswith(".webp") else zipfile.ZIP_DEFLATED
                writer.writestr(info, content, method)
        return archive.getvalue()

    def _format_image_path(self, image: str) -> str:
        return f"modules/{self.module_id}/maps/{image}"

    def _add_scene(
        self, rendered_level: RenderedLevel, part: ScenePart, image: str, px: int
    ) -> FoundryDocument:
        level, order = rendered_level.level, len(self.scenes)
        id = compute_document_id(self.id, level.id, part.name)
        name = f"{level.name} {part.name.capitalize()}"
        public_name = f"{level.public_name or level.name} {part.name.capitalize()}"
        scene = documents.build_scene(
            id, name, order, self._format_image_path(image), part.size, px
        )
        scene |= {"folder": self.folder_ids["Scene"], "navName": sanitize_name(public_name)}
        self.scenes[level.id, part.name] = scene
        return scene

    def _add_level(self, rendered_level: RenderedLevel) -> None:
        level, px = rendered_level.level, rendered_level.grid_pixels
        journal = compute_document_id(self.id, "key", level.id)
        pages, notes = build_level_pages(self.view, level, self.key, journal)
        folder_id, order = self.folder_ids["JournalEntry"], len(self.journals)
        has_key = self.view.audience == "gm"
        if has_key:
            title = f"Key: {level.name}"
            self.journals.append(documents.build_journal(journal, title, order, folder_id, pages))
        is_listed = not level.secret and self.view.audience != "reveal"
        # A hidden room's window would let players look in.
        walled_window_ids = {
            o.id
            for o in level.openings
            if o.kind == "window"
            and (o.secret or any(side in self.hidden_ids for side in o.spaces))
        }
        level_geometry = build_tabletop_geometry(self.view, level, self.theme, walled_window_ids)
        for part, images in zip(rendered_level.split.parts, rendered_level.images, strict=True):
            geometry, (left, top, _, _) = clip_to_part(level_geometry, part), part.box
            walls = (
                endpoints
                for line in geometry.walls + geometry.columns
                for endpoints in itertools.pairwise(line)
            )
            obstacles = (
                endpoints for line in geometry.obstacles for endpoints in itertools.pairwise(line)
            )
            layers = {
                "walls": [
                    *(documents.build_wall(endpoints, px) for endpoints in walls),
                    *(documents.build_opening(opening, px) for opening in geometry.openings),
                    *(documents.build_obstacle(endpoints, px) for endpoints in obstacles),
                    *(
                        documents.build_railing(endpoints, px)
                        for line in geometry.railings
                        for endpoints in itertools.pairwise(line)
                    ),
                    *(
                        documents.build_barricade(endpoints, px)
                        for endpoints in geometry.barricades
                    ),
                ],
                "lights": [documents.build_light(light, px) for light in geometry.lights],
                "notes": [
                    documents.build_note((x - left, y - top), px, label, journal, page)
                    for (x, y), label, page in notes
                    if part.measure_margin((x, y, x, y)) > 0
                ],
                "tiles": [
                    documents.build_hidden_tile(
                        self._format_image_path(image),
                        _translate_to_part(part, box),
                        px,
                        sort,
                        locked,
                    )
                    for sort, (image, box, locked) in enumerate(images.hidden_tiles)
                ],
            }
            scene = self._add_scene(rendered_level, part, images.background, px)
            scene |= {"journal": journal if has_key else None, "navigation": is_listed}
            for layer, layer_documents in layers.items():
                scene[layer] = [
                    {
                        "_id": compute_document_id(scene["_id"], layer, index),
                        **document,
                        "flags": {},
                    }
                    for index, document in enumerate(layer_documents)
                ]
        if rendered_level.overview:
            part = ScenePart("overview", (0, 0, *level.frame))
            scene = self._add_scene(rendered_level, part, rendered_level.overview, MIN_GRID_PIXELS)
            scene["tokenVision"], scene["grid"]["alpha"] = False, 0
            scene["environment"]["darknessLevel"] = 0

    def _link_scenes(self) -> None:
        """Add teleport regions for connectors and for the seams between parts."""
        floors = {
            id: TokenFloorGrid(self.view, rendered_level.level)
            for id, rendered_level in self.rendered_levels.items()
        }
        # A searched copy repeats its level's connector ids, so only first copies are joined.
        teleports = build_teleports(
            {id: f for id, f in floors.items() if not id.endswith(SEARCHED_SUFFIX)}
        )
        departures = [
            (
                self._ensure_region(
                    teleport.start, part, teleport.name, colour, teleport.is_visible
                ),
                teleport,
            )
            for teleport in teleports
            for colour in [_UP_COLOUR if teleport.is_upward else _DOWN_COLOUR]
            for part in self.rendered_levels[teleport.start.level].split.parts
            if part.measure_margin(teleport.start.box) >= 0
        ]
        for region, teleport in departures:
            self._add_teleport(
                region, teleport.destination, needs_confirmation=True, disabled=teleport.is_disabled
            )
        for id, rendered_level in self.rendered_levels.items():
            for part in rendered_level.split.parts:
                for box in iter_seam_boxes(floors[id], part):
                    location = RegionLocation(id, box)
                    name = f"On to {self._find_best_part(location, part).name.upper()}"
                    region = self._ensure_region(location, part, name, _SEAM_COLOUR)
                    self._add_teleport(
                        region,
                        location,
                        needs_confirmation=False,
                        disabled=False,
                        excluded_part=part,
                    )

    def _find_best_part(
        self, location: RegionLocation, excluded_part: ScenePart | None = None
    ) -> ScenePart:
        """Return the part, other than `excluded_part`, with the widest margin around `location`."""
        parts = (
            part
            for part in self.rendered_levels[location.level].split.parts
            if part != excluded_part
        )
        return max(parts, key=lambda part: part.measure_margin(location.box))

    def _ensure_region(
        self,
        location: RegionLocation,
        part: ScenePart,
        name: str,
        colour: str,
        is_visible: bool = False,
    ) -> FoundryDocument:
        id = compute_document_id(self.id, part.name, location.level, location.box)
        if id not in self.regions:
            px = self.rendered_levels[location.level].grid_pixels
            box = [round(side) for side in _translate_to_part(part, location.box)]
            self.regions[id] = documents.build_region(id, name, box, px, colour, is_visible)
            self.scenes[location.level, part.name]["regions"].append(self.regions[id])
        return self.regions[id]

    def _add_teleport(
        self,
        region: FoundryDocument,
        destination: RegionLocation,
        needs_confirmation: bool,
        disabled: bool,
        excluded_part: ScenePart | None = None,
    ) -> None:
        target_part = self._find_best_part(destination, excluded_part)
        scene, arrival = (
            self.scenes[destination.level, target_part.name],
            self._ensure_region(destination, target_part, "Arrival", _SEAM_COLOUR),
        )
        id = compute_document_id(region["_id"], len(region["behaviors"]))
        behaviour = documents.build_teleport(
            id, scene["_id"], arrival["_id"], needs_confirmation, disabled
        )
        region["behaviors"].append(behaviour)


def _translate_to_part(part: ScenePart, box: Box | SquareBox) -> Box:
    left, top, _, _ = part.box
    return box[0] - left, box[1] - top, box[2] - left, box[3] - top


def _drop_default_fields(value: object) -> object:
    """Return `value` with each struct as a dict, by saved name, of its non-default fields.

    msgspec omits a default only if it is the same object, which it is not after pickling.
    """
    if isinstance(value, tuple):
        return [_drop_default_fields(item) for item in value]
    if not isinstance(value, msgspec.Struct):
        return value
    return {
        field.encode_name: _drop_default_fields(item)
        for field in _get_struct_fields(type(value))
        if (item := getattr(value, field.name)) != field.default
    }


@cache
def _get_struct_fields(struct_type: type[msgspec.Struct]) -> tuple[msgspec.structs.FieldInfo, ...]:
    return msgspec.structs.fields(struct_type)
