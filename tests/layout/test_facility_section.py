"""The cutaway of a facility: its layout, its audit, its secrets and its drawing."""

import itertools
from functools import cache
from typing import get_args

import msgspec
import pytest
import shapely
from msgspec.structs import replace

from hullplan.fonts import load_font_set
from hullplan.layout.section import lay_out_section
from hullplan.layout.section.placement import SECTOR_SHAPES
from hullplan.model.brief import Brief
from hullplan.model.facility import DISGUISE_SHAPES, LinkStyle, Section
from hullplan.model.marks import HazardStyle
from hullplan.model.site import Level
from hullplan.model.view import View
from hullplan.render.backends.raster import render_pixels
from hullplan.render.drawing import Group, Text
from hullplan.render.figures.section import draw_illustration, draw_locator, draw_sheet
from hullplan.render.figures.section.sprites import HAZARD_ART, SPRITES
from hullplan.rules.facility import roll_facility
from hullplan.themes import BUILT_IN_THEMES, load_theme
from tests.support.broken_sites import audit_section_layout
from tests.sweeps.section import create_worst_case_dice, find_section_faults

ALL_SECTOR_ROWS = tuple(map(str, range(1, 21)))


@cache
def build_section(seed="1", **options):
    """Return the facility of `seed` and its section."""
    programme = roll_facility(Brief(seed=seed, **options))[1]
    return programme.facility, lay_out_section(programme, seed)


def build_large_section():
    return build_section("all", sets=6, with_=ALL_SECTOR_ROWS)


def build_empty_view(audience="gm", name="Site Test"):
    return View(
        name=name,
        audience=audience,
        facts=("Facility",),
        world="underground",
        texture="",
        levels=(),
        symbols={},
    )


def iter_texts(items, x=0.0, y=0.0, scale=1.0):
    """Yield each text of `items` with its position and size in sheet coordinates."""
    for item in items:
        if isinstance(item, Group):
            yield from iter_texts(
                item.items,
                x + item.position[0] * scale,
                y + item.position[1] * scale,
                scale * item.scale,
            )
        elif isinstance(item, Text):
            yield replace(
                item,
                position=(x + item.position[0] * scale, y + item.position[1] * scale),
                size=item.size * scale,
            )


# From 95 on, a ravine's third sector lies behind another in a row or a column.
@pytest.mark.parametrize("index", [*range(8), 15, 23, 31, 39, 95, 231, 335])
@pytest.mark.slow
def test_sections_pass_their_audit(index):
    assert find_section_faults("section", index) == []


@pytest.mark.parametrize("count", [1, 2])
def test_the_smallest_facilities_have_a_section(count):
    facility, section = build_section(rooms=count)
    assert (len(section.chambers), audit_section_layout(facility, section)) == (count, [])


def test_a_shallow_entrance_has_room_for_its_caption():
    assert not audit_section_layout(*build_section("31"))


def test_each_kind_of_sector_has_its_own_shape_and_interior():
    shapes = {(build.width, build.storeys, build.roof) for build in SECTOR_SHAPES.values()}
    assert (
        len(shapes)
        == len({SPRITES[f"inside-{b.interior}"].parts for b in SECTOR_SHAPES.values()})
        == 20
    )
    assert all(
        b.width >= DISGUISE_SHAPES[0].width and b.storeys >= DISGUISE_SHAPES[0].storeys
        for b in SECTOR_SHAPES.values()
    )
    assert set(HAZARD_ART) == set(get_args(HazardStyle))
    assert all(
        SPRITES[name].parts or HAZARD_ART[name.removeprefix("hazard-")].depth for name in SPRITES
    )


def test_section_round_trips_and_a_damaged_one_is_rejected():
    section = build_large_section()[1]
    encoded = msgspec.json.encode(section)
    assert msgspec.json.decode(encoded, type=Section) == section
    for old, new in ((b'"reactors"', b'"reactor"'), (b'"sector":"sector-01"', b'"sector":"x"')):
        with pytest.raises(msgspec.ValidationError):
            msgspec.json.decode(encoded.replace(old, new), type=Section)


def test_staff_directory_contains_no_secret():
    facility, section = build_large_section()
    directory = section.filter_for_audience("player")
    secret = {sector.id for sector in facility.sectors if sector.row in (3, 6, 7, 14, 20)}
    assert {chamber.shape for chamber in directory.chambers if chamber.sector in secret} <= set(
        DISGUISE_SHAPES
    )
    assert any(course.is_anomalous for course in section.routes)
    encoded = msgspec.json.encode(directory).decode().lower()
    secret_terms = ("containment", "artefact", "hazard", "checkpoint", "locked", '"die"', "secret")
    assert not [term for term in secret_terms if term in encoded]
    assert not any(course.is_anomalous or course.blocked_by for course in directory.routes)
    boxes = {chamber.sector: shapely.box(*chamber.box) for chamber in directory.chambers}
    for stretch in (stretch for course in directory.routes for stretch in course.polylines):
        for sector, end in zip(stretch.sectors, (0, -1), strict=False):
            assert boxes[sector].exterior.dwithin(shapely.Point(stretch.points[end]), 0.01)


@pytest.mark.parametrize("name", BUILT_IN_THEMES)
def test_labels_are_complete_legible_and_disjoint_in_every_theme(name):
    theme, (facility, section) = load_theme(name), build_large_section()
    sheet, fonts = (
        draw_sheet(build_empty_view(name="A very long name " * 4), section, theme),
        load_font_set(theme.fonts),
    )
    text_items = list(iter_texts(sheet.items))
    strings = {text.text for text in text_items}
    assert {sector.name for sector in facility.sectors} <= strings
    assert not [text for text in strings if "…" in text]
    assert min(text.size for text in text_items) >= 6
    boxes = []
    for text in text_items:
        width = fonts.measure_width(text.text, text.font, text.size, text.tracking)
        left = text.position[0] - width * {"start": 0, "middle": 0.5, "end": 1}[text.anchor]
        boxes.append(
            shapely.box(left, text.position[1] - 0.7 * text.size, left + width, text.position[1])
        )
    assert shapely.box(*sheet.box).covers(boxes).all()
    assert shapely.STRtree(boxes).query(boxes, "intersects").shape[1] == len(boxes)


def test_each_style_of_connection_has_its_own_drawing():
    section, theme = build_section(rooms=2)[1], load_theme("ink")
    course = section.routes[1]
    x, y = course.polylines[0].points[0]
    hollow = ((x, y), (x + 60, y), (x + 60, y + 50), (x, y + 50))
    drawings = []
    for style in sorted(set(get_args(LinkStyle)) - {"sector-elevator", "entrance"}):
        variant = replace(section, routes=(replace(course, style=style, cavity=hollow),))
        drawings.append(
            next(
                g
                for g in draw_illustration(build_empty_view(), variant, theme).items
                if g.name == "connections"
            )
        )
    assert len(drawings) == 23
    assert not any(itertools.starmap(Group.__eq__, itertools.combinations(drawings, 2)))


def test_ink_sheet_is_a4_with_low_ink_coverage():
    theme = load_theme("ink")
    sheet = draw_sheet(build_empty_view(), build_section()[1], theme)
    pixels = render_pixels(sheet, theme.palette, load_font_set(theme.fonts), 1)
    assert sheet.box[2:] == pytest.approx((595, 842), abs=1)
    assert 1 - pixels[..., :3].mean() / 255 < 0.10


def test_cover_art_has_no_text_and_the_locator_marks_its_sector():
    section, theme = build_section()[1], load_theme("deck")
    assert not list(iter_texts(draw_illustration(build_empty_view(), section, theme).items))
    level = Level(
        id="v", name="", kind="vents", height=0, frame=(1, 1), hull=(), spaces=(), area="sector-03"
    )
    inset = draw_locator(build_empty_view(), section, level, theme)
    left, top, right, bottom = (edge * inset.points_per_unit for edge in inset.box)
    assert (right - left <= 130.01, bottom - top <= 60.01) == (True, True)
    assert inset != draw_locator(
        build_empty_view(), section, replace(level, area="sector-04"), theme
    )
    assert (
        draw_locator(build_empty_view(), section, replace(level, area="elsewhere"), theme) is None
    )


def test_long_row_of_dice_gives_a_wide_sheet():
    facility, section = build_section(drop=create_worst_case_dice(0, 30))
    _, _, width, height = draw_sheet(build_empty_view(), section, load_theme("ink")).box
    assert not audit_section_layout(facility, section)
    assert width > 4 * height
