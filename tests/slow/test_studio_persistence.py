"""The studio in Chromium: no work is lost, and the players' window receives no secret."""

import contextlib
import gzip
import json
import re
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from studio_pictures import run_studio

import hullplan as api
from hullplan.storage.site_file import encode_site
from tests.support.studio import (
    SMALL_COLONY_OPTIONS,
    SMALL_COLONY_QUERY,
    click_button,
    convert_to_screen_point,
    download_file,
    open_with_ink_theme,
    submit_field,
    wait_until_idle,
)
from tests.support.studio import address as address
from tests.support.studio import browser as browser
from tests.support.studio import expect as expect
from tests.support.studio import page as page

# A record of the browser's database, with each step's summary and file as version 0.1 made them.
FORMAT_1_RECORD_PATH = Path(__file__).parents[1] / "studio_work_format_1.json.gz"
FACILITY_QUERY = "?kind=facility&seed=karst&rooms=2"


@contextlib.contextmanager
def delay_requests(page, pattern=r"/api/(roll|sites/\w+/(edit|dice))"):
    """Hold the requests that match `pattern` until the block ends, as a busy server would."""
    held_routes, is_released = [], False
    page.route(
        re.compile(pattern),
        lambda route: route.continue_() if is_released else held_routes.append(route),
    )
    yield
    is_released = True
    for route in held_routes:
        route.continue_()


def save_site(page):
    wait_until_idle(page)
    return api.load(download_file(page, "Save"))


def open_site(page, site):
    click_button(page, "Open")
    with page.expect_file_chooser() as chooser:
        click_button(page, "Choose a site file")
    chooser.value.set_files({"name": "a.json", "mimeType": "", "buffer": encode_site(site)})
    page.locator("#world img").wait_for()
    wait_until_idle(page)


def select_row(page, name):
    page.locator("#inspector").get_by_role("button", name=name).first.click()


def find_room(site, name):
    return next(space for level in site.levels for space in level.spaces if space.name == name)


def test_rejected_text_stays_as_a_draft(page, address, expect):
    open_with_ink_theme(page, address + SMALL_COLONY_QUERY)
    select_row(page, "Mess hall")
    inspector, long_name = page.locator("#inspector"), "The Long Table " * 10
    name, note = (
        inspector.get_by_label("Name", exact=True),
        inspector.get_by_label("Referee’s note"),
    )
    submit_field(name, long_name)
    page.get_by_role("alert").wait_for()
    wait_until_idle(page)
    assert name.input_value() == long_name

    page.route(re.compile("/edit"), lambda route: route.abort(), times=1)
    note.fill("The cook has the codes.")
    click_button(inspector, "All rooms")
    expect(page.get_by_role("alert")).to_contain_text(f"--port {urlsplit(address).port}")
    wait_until_idle(page)
    page.reload()
    select_row(page, "Mess hall")
    expect(name).to_have_value(long_name)
    expect(note).to_have_value("The cook has the codes.")
    click_button(inspector, "Discard")
    click_button(inspector, "Apply")
    assert find_room(save_site(page), "Mess hall").note == "The cook has the codes."
    expect(inspector.locator(".draft:visible")).to_have_count(0)


def test_escape_cancels_a_field(page, address):
    open_with_ink_theme(page, address + SMALL_COLONY_QUERY)
    select_row(page, "Mess hall")
    for label in ("Referee’s note", "Site name", "Seed"):
        field = page.get_by_label(label, exact=True)
        initial_text = field.input_value()
        field.fill("Mistake")
        field.press("Escape")
        page.locator("#map").focus()
        wait_until_idle(page)
        assert page.get_by_role("button", name="Undo").is_disabled()
        assert field.input_value() == initial_text


def test_fast_clicks_and_keys_are_queued(page, address, expect):
    site = api.roll(**SMALL_COLONY_OPTIONS)
    site = api.edit(site, "add-label", text="Keep out", at=(3, 3))
    site = api.edit(site, "add-furniture", symbol="chair", room="Mess hall")
    (chair,) = (prop for prop in site.levels[0].props if prop.id.startswith("own-"))
    page.add_init_script("localStorage.setItem('theme', 'ink')")
    page.goto(address)
    open_site(page, site)

    select_row(page, "Keep out")
    page.locator("#map").focus()
    with delay_requests(page):
        for key in ("ArrowRight", "ArrowRight", "ArrowDown"):
            page.keyboard.press(key)
    labels = {mark.text: mark.position for mark in save_site(page).levels[0].marks}
    assert labels["Keep out"] == pytest.approx((4, 3.5))

    click_button(page, "All rooms")
    select_row(page, "Mess hall")
    page.locator(f'#inspector [data-key="{chair.id}"]').click()
    with delay_requests(page):
        page.get_by_role("button", name="Turn", exact=True).dblclick()
        # The panel is redrawn between this press and its release.
        page.mouse.down()
    wait_until_idle(page)
    page.mouse.up()
    rotations = {prop.id: prop.rotation_degrees for prop in save_site(page).levels[0].props}
    assert rotations[chair.id] == (chair.rotation_degrees + 270) % 360


def test_a_double_click_uses_a_tool_once(page, address):
    open_with_ink_theme(page, address + SMALL_COLONY_QUERY)
    site = api.roll(**SMALL_COLONY_OPTIONS)
    click_button(page.locator("#tools"), "Label")
    page.locator("#inspector").get_by_label("Text").fill("Keep out")
    with delay_requests(page):
        page.mouse.dblclick(*convert_to_screen_point(page, site, (4, 4)))
    assert [mark.text for mark in save_site(page).levels[0].marks].count("Keep out") == 1


def test_edit_queued_after_roll_applies_to_displayed_site(page, address, expect):
    open_with_ink_theme(page, address + SMALL_COLONY_QUERY)
    with delay_requests(page):
        click_button(page, "Roll")
        submit_field(page.get_by_label("Site name"), "First site")
    assert save_site(page).name != "First site"
    click_button(page, "Open")
    expect(page.get_by_role("dialog").get_by_text("First site")).to_be_visible()


def test_consecutive_die_drags_preserve_positions_and_room_edits(page, address, expect):
    open_with_ink_theme(page, address + FACILITY_QUERY)
    page.locator("#inspector ul").get_by_role("button").first.click()
    page.locator("#inspector h3:text-is('Rooms') + ul").get_by_role("button").first.click()
    submit_field(page.locator("#inspector").get_by_label("Referee’s note"), "Ask about the smell.")
    wait_until_idle(page)
    page.keyboard.press("Escape")
    page.keyboard.press("[")

    def start_drag(index):
        die = page.locator(f"[data-key=die-{index}]")
        initial_transform = die.get_attribute("transform")
        box = die.locator("polygon").bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x + (8 if x < 1220 else -8), y)
        assert die.get_attribute("transform") != initial_transform
        return die.get_attribute("transform")

    with delay_requests(page):
        expected_transforms = [start_drag(0)]
        page.mouse.up()
        expected_transforms.append(start_drag(1))
    wait_until_idle(page)  # the first move arrives during the second drag
    page.mouse.up()
    site = save_site(page)
    assert [f"translate({die.x:g} {die.y:g})" for die in site.brief.drop] == expected_transforms
    assert "Ask about the smell." in [s.note for level in site.levels for s in level.spaces]


def test_edit_that_discards_work_requires_confirmation(page, address, expect):
    open_with_ink_theme(page, address + SMALL_COLONY_QUERY)
    select_row(page, "Mess hall")
    submit_field(
        page.locator("#inspector").get_by_label("Referee’s note"), "The cook has the codes."
    )
    wait_until_idle(page)
    click_button(page, "Remove")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("The cook has the codes.")
    click_button(dialog, "Cancel")
    assert find_room(save_site(page), "Mess hall").note
    click_button(page, "Remove")
    click_button(dialog, "Discard and continue")
    assert "Mess hall" not in [space.name for space in save_site(page).levels[0].spaces]


def test_studio_on_other_port_reports_port_with_saved_work(page, address, expect):
    open_with_ink_theme(page, address + SMALL_COLONY_QUERY)
    submit_field(page.get_by_label("Site name"), "Tern Rock")
    expect(page).to_have_title("Tern Rock · hullplan")
    with run_studio() as other_address:
        other_page = page.context.new_page()
        other_page.goto(other_address)
        command = f"hullplan studio --port {urlsplit(address).port}"
        expect(other_page.get_by_text(command)).to_be_visible()


STORE_RECORD_SCRIPT = """async ({ work, files }) => {
  const opening = indexedDB.open("hullplan", 1);
  opening.onupgradeneeded = () => {
    opening.result.createObjectStore("works", { keyPath: "key" });
    opening.result.createObjectStore("files");
  };
  await new Promise((resolve) => (opening.onsuccess = resolve));
  const transaction = opening.result.transaction(["works", "files"], "readwrite");
  transaction.objectStore("works").put(work);
  for (const key in files) transaction.objectStore("files").put(new Blob([files[key]]), key);
  await new Promise((resolve) => (transaction.oncomplete = resolve));
  history.replaceState({ work: work.key, sheet: "main", players: true }, "");
}"""


def test_work_stored_with_site_format_1_opens_with_its_history(page, address, expect):
    record = json.loads(gzip.decompress(FORMAT_1_RECORD_PATH.read_bytes()))
    assert {json.loads(file)["format"] for file in record["files"].values()} == {1}
    page.add_init_script("localStorage.setItem('theme', 'ink')")
    page.goto(address)
    page.evaluate(STORE_RECORD_SCRIPT, record)
    page.reload()
    select_row(page, "Mess hall")
    note = page.locator("#inspector").get_by_label("Referee’s note")
    expect(note).to_have_value("The cook has the codes.")
    click_button(page, "Undo")
    expect(note).to_have_value("")
    click_button(page, "Redo")
    expect(note).to_have_value("The cook has the codes.")
    assert page.locator(".unsaved").count() == 0
    submit_field(page.get_by_label("Site name"), "Tern Rock")
    site = save_site(page)
    assert (site.name, find_room(site, "Mess hall").note) == (
        "Tern Rock",
        "The cook has the codes.",
    )


READ_WINDOW_STATE_SCRIPT = """() => JSON.stringify([
  location.href, document.referrer, window.name, history.state, { ...sessionStorage },
  document.documentElement.outerHTML,
])"""


def test_the_players_window_receives_no_secret(page, address, expect):
    options = SMALL_COLONY_OPTIONS | {"seed": "petrel-seed", "use": "black ops"}
    open_with_ink_theme(
        page, address + "?" + "&".join(f"{key}={value}" for key, value in options.items())
    )
    site = api.roll(**options)
    site = api.edit(site, "add-room", purpose="store", name="Quisling vault", secret=True)
    site = api.edit(site, "note", room="Mess hall", text="The cook has the codes.")
    site = api.edit(site, "add-label", text="Traitor", at=(3, 3))
    site = api.edit(site, "add-label", text="Welcome", at=(3, 6), players=True)
    secrets = ["petrel-seed", "black ops", "black+ops", "black%20ops", "quisling", "traitor"]
    secrets += ["the cook has", "vents"]

    responses = []
    page.context.on("response", lambda response: responses.append(response))
    click_button(page, "Players")
    with page.context.expect_page() as page_event:
        click_button(page, "Open the players’ window")
    window, received_texts = page_event.value, []
    page.keyboard.press("Escape")
    expect(window.get_by_text("next map will appear")).to_be_visible()
    received_texts.append(window.evaluate(READ_WINDOW_STATE_SCRIPT))
    assert window.evaluate("[opener, history.length]") == [None, 1]

    open_site(page, site)
    click_button(page, "Layers")
    page.get_by_label("Room names", exact=True).check()
    page.keyboard.press("Escape")
    page.locator("#world img").wait_for()

    def assert_window_is_unchanged(expected_count):
        for _ in range(2):  # the second poll starts after the first has been displayed
            window.wait_for_event("response", lambda response: response.url.endswith("/status"))
        assert window.locator("#world img").count() == expected_count

    assert_window_is_unchanged(0)
    page.keyboard.press("p")
    expect(window.locator("#world img")).to_be_visible()
    page.keyboard.press("]")
    page.keyboard.press("p")
    click_button(page.get_by_role("dialog", name="Reveal this level?"), "Cancel")
    for key in ("]", "[", "p", "d", "Control+o"):
        window.keyboard.press(key)
    assert_window_is_unchanged(1)
    received_texts.append(window.evaluate(READ_WINDOW_STATE_SCRIPT))

    paths = set()
    for response in list(responses):
        if response.request.is_navigation_request() or response.frame.page == window:
            paths.add(urlsplit(response.url).path)
            received_texts += [response.url, str(response.all_headers())]
            received_texts.append(str(response.request.all_headers()))
            if not response.url.endswith(".ttf"):
                received_texts.append(response.text())
    assert {"/players", "/player-page.js", "/players/status", "/players/image"} <= paths
    assert not [path for path in paths if path.startswith("/api/")]
    text = "\n".join(received_texts).lower()
    assert "welcome" in text
    assert "mess hall" not in text
    assert [secret for secret in secrets if re.search(rf"\b{re.escape(secret)}", text)] == []

    page.keyboard.press("p")
    click_button(page.get_by_role("dialog"), "Reveal it")
    expect(window).to_have_title(re.compile("vents", re.IGNORECASE))
    click_button(page, "Players")
    click_button(page, "Blank their screen")
    expect(window.locator("#world img")).to_have_count(0)
