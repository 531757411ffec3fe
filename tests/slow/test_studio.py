"""Browser tests of the studio that are too slow for the default run."""

import re
import zipfile
from urllib.parse import parse_qs, urlsplit

import pytest

import hullplan as api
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

MARKUP = '<img src=x onerror="alert(1)"> & Co'


def test_edits_persist_after_reload_new_roll_and_server_cache_eviction(page, address, expect):
    open_with_ink_theme(page, address + SMALL_COLONY_QUERY)
    name_field = page.get_by_label("Site name")
    initial_name = name_field.input_value()
    submit_field(name_field, MARKUP)
    expect(page).to_have_title(f"{MARKUP} · hullplan")
    wait_until_idle(page)

    page.route("**/things?*", lambda route: route.fulfill(status=410, json={}), times=1)
    with page.expect_request("**/api/sites"):
        page.reload()
    expect(name_field).to_have_value(MARKUP)
    click_button(page, "Undo")
    expect(name_field).to_have_value(initial_name)
    click_button(page, "Redo")
    expect(name_field).to_have_value(MARKUP)
    wait_until_idle(page)

    page.get_by_label("Seed", exact=True).fill("skua")
    click_button(page, "Roll")
    expect(name_field).not_to_have_value(MARKUP)
    click_button(page, "Open")
    page.get_by_role("dialog").get_by_text(MARKUP).click()
    expect(name_field).to_have_value(MARKUP)
    assert page.locator("img[src=x]").count() == 0


def test_errors_match_cli_and_preserve_state(page, address, expect, run_cli):
    page.goto(address + "?kind=colony&rooms=0")
    _, _, stderr = run_cli("roll colony --rooms 0")
    assert page.get_by_role("alert").inner_text() in stderr

    open_with_ink_theme(page, address + SMALL_COLONY_QUERY)
    name = page.get_by_label("Site name").input_value()
    click_button(page, "Open")
    with page.expect_file_chooser() as chooser:
        click_button(page, "Choose a site file")
    chooser.value.set_files({"name": "notes.json", "mimeType": "text/plain", "buffer": b"{}"})
    expect(page.get_by_role("alert")).to_contain_text("notes.json: is damaged, or is not a site")
    submit_field(page.get_by_label("Site name"), " ")
    expect(page.get_by_role("alert")).to_contain_text("name: ")
    expect(page.get_by_label("Site name")).to_have_value(name)

    click_button(page, "Download")
    page.get_by_label("Battle tiles").check()
    page.get_by_label("Square", exact=True).fill("wide")
    click_button(page, "Download Battle tiles")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("square: ")


def test_label_can_be_placed_and_moved_by_keyboard(page, address, expect):
    open_with_ink_theme(page, address + SMALL_COLONY_QUERY)
    page.get_by_role("button", name="Label", exact=True).press("Enter")
    page.keyboard.type("Keep out")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator("#inspector h2")).to_have_text("Keep out")

    def read_label_position():
        wait_until_idle(page)
        with page.expect_download() as download:
            page.keyboard.press("Control+s")
        marks = api.load(download.value.path()).levels[0].marks
        return next(mark.position for mark in marks if mark.text == "Keep out")

    x, y = read_label_position()
    wait_until_idle(page)
    page.keyboard.press("ArrowRight")
    assert read_label_position() == pytest.approx((x + 0.5, y))


def test_dragging_die_moves_sector_and_updates_url(page, address, expect):
    open_with_ink_theme(page, address + "?kind=facility&seed=karst&rooms=2")
    top_die = page.get_by_role("button", name="Sector 1,")
    sector = top_die.get_attribute("aria-label").removeprefix("Sector 1")
    sheet_box = page.get_by_role("group", name="Dice").bounding_box()
    top_die.locator("polygon").hover(force=True)
    page.mouse.down()
    page.mouse.move(sheet_box["x"] + 30, sheet_box["y"] + sheet_box["height"] - 2)
    page.mouse.up()
    expect(page.get_by_role("button", name=f"Sector 2{sector}")).to_be_visible()
    (drop,) = parse_qs(urlsplit(page.url).query)["drop"]
    assert [die.endswith("_280") for die in drop.split(",")].count(True) == 1


def test_thumbnail_opens_its_site(page, address, expect):
    open_with_ink_theme(page, address + SMALL_COLONY_QUERY)
    click_button(page, "Browse")
    card = page.locator("#wall .card:enabled").first
    name = card.locator("strong").inner_text()
    page.locator("#wall .card:enabled", has_text=name).first.click()
    expect(page.get_by_label("Site name")).to_have_value(name)
    expect(page).not_to_have_url(re.compile("seed=tern"))


def test_roll_click_is_handled_while_name_field_has_focus(page, address, expect):
    open_with_ink_theme(page, address + SMALL_COLONY_QUERY)
    page.get_by_label("Site name").fill("Half typed")
    click_button(page, "Roll")
    expect(page.get_by_text("Your edits to Half typed are kept")).to_be_visible()


def test_two_tabs_on_one_site_both_keep_their_edits(page, address, expect):
    open_with_ink_theme(page, address + SMALL_COLONY_QUERY)
    submit_field(page.get_by_label("Site name"), "Shared")
    expect(page).to_have_title("Shared · hullplan")
    other_page = page.context.new_page()
    open_with_ink_theme(other_page, page.url)
    for tab, name in ((page, "First tab"), (other_page, "Second tab")):
        submit_field(tab.get_by_label("Site name"), name)
        expect(tab).to_have_title(f"{name} · hullplan")
    click_button(page, "Open")
    expect(page.get_by_role("dialog").locator("strong")).to_have_text(["Second tab", "First tab"])
    expect(other_page.locator("#banners")).to_contain_text("Another tab has changed this site")
    expect(page.locator("#banners")).to_be_empty()


def test_tools_and_actions_can_be_undone(page, address, expect):
    site = api.roll(**SMALL_COLONY_OPTIONS)
    level = site.levels[0]
    mess = next(space for space in level.spaces if space.name == "Mess hall")
    open_with_ink_theme(page, address + SMALL_COLONY_QUERY)
    inspector, tools = page.locator("#inspector"), page.locator("#tools")
    undo_button = page.get_by_role("button", name="Undo")

    def assert_and_undo_step(label):
        expect(undo_button).to_have_attribute("title", re.compile(label))
        undo_button.click()
        expect(undo_button).to_be_disabled()
        wait_until_idle(page)

    def click_in(space):
        page.mouse.click(
            *convert_to_screen_point(page, site, space.to_polygon().point_on_surface().coords[0])
        )

    click_button(tools, "Contents")
    inspector.get_by_label("Text").fill("A bloody apron")
    click_in(mess)
    assert_and_undo_step("Add content")
    for stage in ("Furniture", "Underbelly"):
        click_button(inspector, stage)
        assert_and_undo_step(f"Roll the {stage.lower()} again")

    click_in(mess)
    inspector.get_by_label("Purpose").select_option("Med lab")
    assert_and_undo_step("Set purpose")
    click_button(inspector, "Refurnish")
    assert_and_undo_step("Reroll room")
    inspector.get_by_label("Hazard").select_option("Gas")
    submit_field(inspector.get_by_label("Effect"), "It stings.")
    expect(inspector.get_by_label("Called")).to_have_value("Gas")
    wait_until_idle(page)
    undo_button.click()
    assert_and_undo_step("Set hazard")
    click_button(inspector, "Swap with…")
    click_in(next(space for space in level.spaces if space.purpose == "command"))
    assert_and_undo_step("Swap rooms")
    inspector.locator("ul").last.get_by_role("button").first.click()
    click_button(inspector, "Remove")
    assert_and_undo_step("Remove furniture")


def test_player_download_contains_no_gm_files(page, address, tmp_path):
    api.draw(api.roll(**SMALL_COLONY_OPTIONS), tmp_path, as_="svg", for_="player", grid=False)
    open_with_ink_theme(page, address + SMALL_COLONY_QUERY)
    click_button(page, "Download")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("SVG").check()
    dialog.get_by_label("Copies").select_option("Players")
    dialog.get_by_label("Grid").select_option("Hide")
    with zipfile.ZipFile(download_file(page, "Download SVG")) as pack:
        assert {name.partition("/")[0] for name in pack.namelist()} == {"player", "reveal"}
        assert all(pack.read(name) == (tmp_path / name).read_bytes() for name in pack.namelist())
