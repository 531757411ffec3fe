"""Fixtures and helpers that drive a running studio in Chromium."""

import shutil

import pytest
from studio_pictures import run_studio

SMALL_COLONY_OPTIONS = {
    "kind": "colony",
    "seed": "tern",
    "rooms": 8,
    "area": "none",
    "underbelly": "vents",
}
SMALL_COLONY_QUERY = "?" + "&".join(
    f"{name}={value}" for name, value in SMALL_COLONY_OPTIONS.items()
)


@pytest.fixture(scope="module")
def address():
    """Yield the URL of a running studio."""
    with run_studio() as url:
        yield url


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, address):
    """Yield a page that fails the test on a script error, a native dialog or an external
    request.
    """
    context = browser.new_context(viewport={"width": 1366, "height": 768}, reduced_motion="reduce")
    context.set_default_timeout(120_000)
    page, violations = context.new_page(), []
    allowed_prefixes = (address, f"blob:{address}", "data:")
    page.on("pageerror", lambda error: violations.append(error))
    page.on("dialog", lambda dialog: (violations.append(dialog.type), dialog.accept()))
    page.on(
        "request",
        lambda request: request.url.startswith(allowed_prefixes) or violations.append(request.url),
    )
    yield page
    context.close()
    assert violations == []


@pytest.fixture
def expect(browser):
    from playwright.sync_api import expect

    return expect


def open_with_ink_theme(page, url):
    """Open `url` with the ink theme, which renders several times faster, and wait for the map."""
    page.add_init_script("localStorage.setItem('theme', 'ink')")
    page.goto(url)
    page.locator("#world img").wait_for()


def click_button(container, name):
    container.get_by_role("button", name=name, exact=True).first.click()


def submit_field(field, text):
    field.fill(text)
    field.press("Tab")


def wait_until_idle(page):
    page.locator("#busy[hidden]").wait_for(state="attached")


def download_file(page, button_name):
    """Click the button `button_name` and return the path of the downloaded file."""
    with page.expect_download() as download:
        click_button(page, button_name)
    return download.value.path()


def convert_to_screen_point(page, site, position):
    """Return the screen coordinates of `position`, given in squares on the first level."""
    box = page.locator("#world").bounding_box()
    scale = box["width"] / site.levels[0].frame[0]
    return box["x"] + position[0] * scale, box["y"] + position[1] * scale
