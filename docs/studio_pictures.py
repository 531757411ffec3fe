"""The studio's screenshot and start page images, for docs/pictures.py."""

import contextlib
import io
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib.resources import files

from PIL import Image, ImageOps

import hullplan
from hullplan.pipeline.previews import render_thumbnail

COLONY_QUERY = "?kind=colony&seed=tallis&size=small&shape=l&use=ore&with=garage&underbelly=vents"
CARD_SIZE_PX = (480, 600)


@contextlib.contextmanager
def run_studio() -> Iterator[str]:
    """Start the studio on a free port, yield its URL, and terminate it on exit."""
    command = [sys.executable, "-m", "hullplan", "studio", "--port", "0", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


def capture_studio_screenshot() -> Image.Image:
    """Capture a colony with its garage selected, at 1366 × 768. Chromium must be on the PATH."""
    from playwright.sync_api import sync_playwright

    with run_studio() as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(address + COLONY_QUERY)
        page.locator("#inspector").get_by_role("button", name="Garage").first.click()
        page.locator("#world[data-finish=full]").wait_for()
        page.wait_for_timeout(1000)
        return Image.open(io.BytesIO(page.screenshot()))


def _render_fullest_floor(site: hullplan.Site, px: int) -> Image.Image:
    floors = (level for level in site.levels if level.kind == "floor")
    level = max(floors, key=lambda level: len(level.props))
    with tempfile.TemporaryDirectory() as directory:
        paths = hullplan.draw(site, directory, as_="png", for_="player", level=level.id, px=px)
        return Image.open(next(file for file in paths if file.suffix == ".png")).copy()


def write_start_page_cards() -> None:
    """Overwrite the four images in hullplan/studio/static/."""
    colony = hullplan.roll("colony", seed="tallis", size="small", shape="square", world="desert")
    ship = hullplan.roll("ship", seed="patience", type="scout")
    station = hullplan.roll("station", seed="kestrel", size="medium", spire="medium")
    facility = hullplan.roll("facility", seed="4", sets=1)
    pictures = {
        "colony": _render_fullest_floor(colony, 30),
        "ship": _render_fullest_floor(ship, 30).rotate(90, expand=True),
        "station": Image.fromarray(render_thumbnail(station, "deck", 1200)),
        "facility": Image.fromarray(render_thumbnail(facility, "deck", 1200)),
    }
    for kind, picture in pictures.items():
        card = ImageOps.fit(picture.convert("RGB"), CARD_SIZE_PX, Image.Resampling.LANCZOS)
        card.save(str(files("hullplan.studio") / "static" / f"{kind}.webp"), quality=80, method=6)
