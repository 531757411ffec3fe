"""Rebuild docs/pictures/ from real output: `make pictures`."""

import tempfile
from pathlib import Path

import pypdfium2
from PIL import Image
from studio_pictures import capture_studio_screenshot, write_start_page_cards

import hullplan
from hullplan.model.brief import AssetPaths
from hullplan.pipeline.previews import write_symbol_catalogue, write_theme_preview
from hullplan.themes import BUILT_IN_THEMES

OUTPUT_DIRECTORY = Path(__file__).with_name("pictures")
ZINE_PATH = Path(__file__).parents[1] / "examples" / "zine" / "say-when.toml"
COLONY = {"kind": "colony", "seed": "tallis", "size": "small", "shape": "l", "use": "ore"}
COLONY |= {"bunks": "dorm", "with_": "garage,landing pad", "underbelly": "vents"}
STATION = {"kind": "station", "seed": "kestrel", "size": "medium", "spire": "medium"}
SHIP = {"kind": "ship", "seed": "patience", "type": "freighter"}
FACILITY = {"kind": "facility", "seed": "4", "with_": "large-scale containment"}


def save_image(name: str, image: Image.Image, max_side_px: int = 1400) -> None:
    image = image.convert("RGB")
    image.thumbnail((max_side_px, max_side_px), Image.Resampling.LANCZOS)
    image.save(OUTPUT_DIRECTORY / f"{name}.webp", quality=78, method=6)


def find_fullest_floor(site: hullplan.Site) -> str:
    """Return the id of the floor that has the most props."""
    floors = (level for level in site.levels if level.kind == "floor")
    return max(floors, key=lambda level: len(level.props)).id


def render_level(site: hullplan.Site, level: str, format: str, **options: object) -> Image.Image:
    with tempfile.TemporaryDirectory() as directory:
        files = hullplan.draw(site, directory, as_=format, level=level, **options)
        path = next(f for f in files if f.suffix == f".{format}" and f.parent.name != "handout")
        if format == "pdf":
            return pypdfium2.PdfDocument(path.read_bytes())[0].render(scale=5).to_pil()
        return Image.open(path).copy()


def render_zine_pages(*page_numbers: int) -> Image.Image:
    """Return the example zine's pages `page_numbers`, counted from 1, side by side."""
    with tempfile.TemporaryDirectory() as directory:
        files = hullplan.zine(ZINE_PATH, directory, editions="screen")
        document = pypdfium2.PdfDocument(next(f for f in files if f.suffix == ".pdf").read_bytes())
    pages = [document[number - 1].render(scale=2).to_pil() for number in page_numbers]
    width, height = pages[0].size
    row = Image.new("RGB", ((width + 8) * len(pages) + 8, height + 16), "grey")
    for index, page in enumerate(pages):
        row.paste(page, (8 + index * (width + 8), 8))
    return row


def main() -> None:
    OUTPUT_DIRECTORY.mkdir(exist_ok=True)
    colony, station, ship, facility = (
        hullplan.roll(**choices) for choices in (COLONY, STATION, SHIP, FACILITY)
    )
    save_image("colony-deck", render_level(colony, "main", "png", for_="player", px=50))
    save_image("colony-ink", render_level(colony, "main", "pdf", for_="gm"))
    garage = next(space for space in colony.levels[0].spaces if space.purpose == "garage")
    x, y = (round(140 * coordinate) for coordinate in garage.to_polygon().centroid.coords[0])
    close_up = render_level(colony, "main", "png", for_="player", px=140)
    save_image("colony-close", close_up.crop((x - 700, y - 450, x + 700, y + 450)))
    infested = hullplan.roll(**COLONY, condition="infested")
    save_image("colony-infested", render_level(infested, "main", "png", for_="player", px=40))
    save_image(
        "station-elevation", render_level(station, "elevation", "pdf", for_="gm", theme="deck")
    )
    save_image("station-deck", render_level(station, "deck-b", "png", for_="player", px=30))
    save_image(
        "ship-deck",
        render_level(ship, find_fullest_floor(ship), "png", for_="player", px=50),
    )
    save_image("ship-ink", render_level(ship, find_fullest_floor(ship), "pdf", for_="gm"))
    save_image("facility-section", render_level(facility, "section", "pdf", for_="gm"))
    save_image(
        "facility-sector",
        render_level(facility, find_fullest_floor(facility), "png", for_="player", px=40),
    )
    with tempfile.TemporaryDirectory() as directory:
        write_theme_preview(BUILT_IN_THEMES, themes := Path(directory, "themes.png"))
        write_symbol_catalogue(AssetPaths(), "deck", symbols := Path(directory, "symbols.png"))
        save_image("themes", Image.open(themes), 1800)
        save_image("symbols", Image.open(symbols), 1800)
    save_image("zine", render_zine_pages(1, 18, 19), 1800)
    write_start_page_cards()
    save_image("studio", capture_studio_screenshot())


if __name__ == "__main__":
    main()
