"""Time a new small colony in the studio: `python bench/studio.py`. It needs Chromium."""

import shutil
import statistics
import sys
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from hullplan.model.brief import Brief
from hullplan.pipeline.generation.generator import generate_site
from hullplan.rules.names import generate_seed
from hullplan.studio.rendering import PictureRequest, render_picture

sys.path.insert(0, str(Path(__file__).parents[1] / "docs"))
from studio_pictures import run_studio

SEEDS = [generate_seed() for _ in range(11)]  # the first only warms up

# From the click until each picture has been decoded and a frame drawn with it.
_TIMED_ROLL_SCRIPT = """async (button) => {
  const world = document.getElementById("world"), times = [], start = performance.now();
  button.click();
  await new Promise((done) => {
    const observer = new MutationObserver(() => {
      const last = world.dataset.finish === "full";
      if (last) observer.disconnect();
      requestAnimationFrame(() => {
        times.push((performance.now() - start) / 1000);
        if (last) done();
      });
    });
    observer.observe(world, { attributeFilter: ["data-finish"] });
  });
  return times;
}"""


def measure_processor_times(seed: str) -> list[float]:
    """Return the cumulative processor seconds until the sketch and the full image."""
    start = time.process_time()
    site, times = generate_site(Brief(kind="colony", size="small", seed=seed)), []
    for finish in ("sketch", "full"):
        render_picture(site, PictureRequest(sheet="main", theme="deck", finish=finish))
        times.append(time.process_time() - start)
    return times


def measure_browser_times() -> list[list[float]]:
    """Return, for each seed, the seconds from the click until each image is shown."""
    with run_studio() as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(address)
        page.get_by_label("Size").select_option("small")
        times = []
        for seed in SEEDS:
            page.get_by_label("Seed", exact=True).fill(seed)
            times.append(
                page.get_by_role("button", name="Roll", exact=True).evaluate(_TIMED_ROLL_SCRIPT)
            )
            page.wait_for_timeout(1000)
        return times


def print_medians(title: str, times: list[list[float]]) -> None:
    first_seconds, final_seconds = (
        statistics.median(column) for column in zip(*times[1:], strict=True)
    )
    print(f"{title}: first picture {first_seconds:.2f} s, finished {final_seconds:.2f} s (medians)")


if __name__ == "__main__":
    print_medians(
        "Processor time to roll and draw", [measure_processor_times(seed) for seed in SEEDS]
    )
    print_medians("Clock time in Chromium", measure_browser_times())
