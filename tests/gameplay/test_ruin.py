"""A site before and after its ruin."""

import pypdfium2
import pytest
import shapely
from msgspec.structs import replace

import hullplan
from hullplan.export.foundry.documents import build_light
from hullplan.export.tabletop_geometry import build_tabletop_geometry
from hullplan.fonts import load_font_set
from hullplan.key.entries import build_key_entries
from hullplan.model.errors import InputError
from hullplan.pipeline.generation.postprocess import refresh_after_edit, remove_damage
from hullplan.publish.sheets.level_sheet import draw_level_sheet
from hullplan.render.backends.raster import render_pixels
from hullplan.render.bare_map import draw_bare_map
from hullplan.render.plan import PlanOptions
from hullplan.themes import BUILT_IN_THEMES, load_theme
from tests.support.ruined_sites import (
    CONDITIONS,
    SMALL_SITE_OPTIONS,
    apply_condition,
    create_site_view,
    find_blocked_squares,
    roll_intact_site,
    roll_ruined_site,
)
from tests.support.sites import generate_cached_site

CASES = [
    *(("colony", condition) for condition in CONDITIONS),
    *zip(("station", "ship", "facility"), CONDITIONS, strict=True),
]


@pytest.mark.parametrize(("kind", "condition"), CASES)
def test_ruin_keeps_the_walls_blocks_nothing_and_can_be_undone(kind, condition):
    before, after = roll_intact_site(kind), roll_ruined_site(kind, condition)

    assert hullplan.check(after) == []
    for old, new, restored in zip(
        before.levels, after.levels, remove_damage(after).levels, strict=True
    ):
        assert (new.hull, new.openings, new.connectors) == (old.hull, old.openings, old.connectors)
        assert [replace(space, damage=None) for space in new.spaces] == list(old.spaces)
        assert (restored.spaces, restored.props) == (old.spaces, old.props)
        assert find_blocked_squares(after, new) <= find_blocked_squares(before, old)
    props = [prop for level in after.levels for prop in level.props]
    grades = {space.damage.grade for level in after.levels for space in level.spaces}
    holes = [m for level in after.levels for m in level.marks if m.source == "ruin"]
    assert any(prop.intact_pose for prop in props)
    assert any(prop.source == "ruin" for prop in props)
    assert {2, 3} <= grades
    assert bool(holes) == (condition == "breached")


def test_rolling_in_a_condition_gives_the_same_site_as_ruining_it():
    site = hullplan.roll("ship", seed="1", condition=" Breached", **SMALL_SITE_OPTIONS["ship"])

    assert remove_damage(site).levels[0].props == roll_intact_site("ship").levels[0].props
    assert [lv.props for lv in site.levels] == [
        lv.props for lv in roll_ruined_site("ship", "breached").levels
    ]


def test_refreshing_a_site_preserves_its_damage():
    site = roll_ruined_site("colony", "breached")

    assert refresh_after_edit(site) == site


def test_unknown_condition_is_rejected():
    with pytest.raises(InputError, match="Did you mean infested"):
        hullplan.roll("ship", condition="infsted")


def test_ruin_does_not_leak_the_underbelly_or_the_finds():
    vents = generate_cached_site(1, size="small", underbelly="vents")
    basement = generate_cached_site(1, size="small", underbelly="basement")

    first, second = (
        apply_condition(vents, "breached"),
        apply_condition(basement, "breached", finds=True),
    )

    assert create_site_view(first, "player") == create_site_view(second, "player")


def test_dark_rooms_have_no_lamps_on_the_tabletop_and_the_key_says_so():
    view, theme = create_site_view(roll_ruined_site("colony", "infested")), load_theme("deck")
    level = view.levels[0]
    lamps = build_tabletop_geometry(view, level, theme).lights
    contents_by_space = {
        room.space: room.contents for entry in build_key_entries(view) for room in entry.rooms
    }
    rooms = [space for space in level.spaces if space.kind == "room"]

    assert {"dead", "on"} <= {room.damage.lights for room in rooms}
    for room in rooms:
        room_lamps = [lamp for lamp in lamps if room.to_polygon().contains(shapely.Point(lamp.at))]
        dark = room.damage.lights == "dead"
        assert (not room_lamps) == dark == ("Dark" in contents_by_space[room.id])
        animations = {build_light(lamp, 100)["config"]["animation"]["type"] for lamp in room_lamps}
        assert animations <= {"torch" if room.damage.lights == "failing" else None}


def test_gm_sheet_has_low_ink_coverage():
    view, theme = create_site_view(roll_ruined_site("colony", "abandoned")), load_theme("ink")
    sheet = draw_level_sheet(view, view.levels[0], theme, PlanOptions(), False)
    scale = 1200 / (sheet.box[2] - sheet.box[0])

    assert (
        1 - render_pixels(sheet, theme.palette, load_font_set(theme.fonts), scale).mean() / 255
        < 0.1
    )


@pytest.mark.parametrize(
    ("name", "condition"), list(zip(BUILT_IN_THEMES, CONDITIONS * 2, strict=False))
)
def test_every_theme_shows_the_damage(name, condition):
    theme, view = load_theme(name), create_site_view(roll_ruined_site("ship", condition), "player")
    level = max(view.levels, key=lambda level: max(s.damage.grade for s in level.spaces))
    undamaged = replace(level, spaces=tuple(replace(s, damage=None) for s in level.spaces))
    options = PlanOptions(ground=False)

    first, second = (
        render_pixels(
            draw_bare_map(view, variant, theme, options),
            theme.palette,
            load_font_set(theme.fonts),
            16,
        )
        for variant in (level, undamaged)
    )

    changed = (abs(first.astype(int) - second).max(axis=2) > 10).sum() / 16**2
    assert changed > 0.1 * sum(space.to_polygon().area for space in level.spaces)


@pytest.mark.slow
def test_pack_contains_the_intact_handout(tmp_path):
    site, level = roll_ruined_site("ship", "abandoned"), roll_intact_site("ship").levels[0].id
    hullplan.draw(site, tmp_path / "a", as_="pdf", for_="player", level=level)
    hullplan.draw(roll_intact_site("ship"), tmp_path / "b", as_="pdf", for_="player", level=level)

    (handout,) = (tmp_path / "a/handout").iterdir()
    pages = [
        pypdfium2.PdfDocument(file)[0]
        for file in (handout, *tmp_path.glob("b/player/*.pdf"), *tmp_path.glob("a/player/*.pdf"))
    ]
    handout_pixels, intact_pixels, ruin_pixels = (
        page.render(1, grayscale=True).to_numpy().astype(int) for page in pages
    )
    assert "as built" in pages[0].get_textpage().get_text_range().lower()
    assert (abs(handout_pixels - intact_pixels) > 8).mean() < (
        abs(ruin_pixels - intact_pixels) > 8
    ).mean() / 4
    assert not (tmp_path / "b/handout").exists()
