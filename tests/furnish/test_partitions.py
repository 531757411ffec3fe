"""Partitions in rooms of many shapes, and in the audit, the editor and tabletop export."""

import functools
import itertools
import math
import re
from pathlib import Path

import pytest
import shapely
from msgspec.structs import replace

import hullplan
from hullplan.audit import check
from hullplan.export.tabletop_geometry import build_tabletop_geometry
from hullplan.furnish.kits import load_kits
from hullplan.furnish.level import furnish_level
from hullplan.model.errors import InputError
from hullplan.model.view import create_view
from hullplan.themes import load_theme
from tests.support.furnished_rooms import KITS, SYMBOLS, build_room_level, furnish_test_level
from tests.support.sites import generate_cached_site

# Each has a straight south wall at y=12, with a door from x=7 to x=8.
OUTLINES = {
    "wedge": ((5, 12), (2.4, 3.5), (13.2, 3.5), (11, 12)),
    "bow": ((2, 12), (2, 4), (7, 4.3), (11, 5.6), (13.5, 8), (14.2, 12)),
    "ring_segment": (
        (10, 12),
        (5, 12),
        *((7.5 + 11 * math.sin(i / 10), 15 - 11 * math.cos(i / 10)) for i in range(-6, 7)),
    ),
    "notched": ((2, 12), (2, 7), (6, 7), (6, 3), (13, 3), (13, 12)),
}


def build_shaped_level(purpose, outline, people):
    level = build_room_level(purpose, (13, 11), 0)
    outline = tuple((round(x, 3), round(y, 3)) for x, y in outline)
    space = replace(level.spaces[0], outline=outline, zones=(outline,), people=people)
    door = replace(level.openings[0], endpoints=((7, 12), (8, 12)))
    return replace(level, spaces=(space,), openings=(door,))


def assert_valid_partitions(level):
    """Assert that partitions seal each compartment, and that its doorway opens it."""
    space = level.spaces[0]
    room, lines = space.to_polygon(), [shapely.LineString(p.endpoints) for p in level.partitions]
    walls = shapely.union_all([room.exterior, *lines]).buffer(0.06)
    barriers = [line for line, p in zip(lines, level.partitions, strict=True) if not p.is_doorway]
    footprints = [prop.compute_footprint(SYMBOLS[prop.symbol]) for prop in level.props]
    assert not shapely.MultiLineString(lines).intersects(footprints).any()
    shapes = [shapely.Polygon(compartment.outline) for compartment in space.compartments]
    assert sum(shape.area for shape in shapes) == pytest.approx(
        shapely.union_all(shapes).area, abs=0.02
    )
    for shape, compartment in zip(shapes, space.compartments, strict=True):
        assert shape.contains(footprints).any()
        assert (shape.exterior - walls).length < (1 if compartment.name == "Cubicle" else 0.01)
    closed = shapely.union_all([room.exterior, *barriers]).buffer(0.3, quad_segs=1)
    assert sum(part.area > 0.1 for part in shapely.get_parts(room - closed)) == 1


@pytest.mark.parametrize("shape_name", OUTLINES)
def test_compartments_are_sealed_and_furnished_in_any_polygon(shape_name):
    for seed, (purpose, people) in enumerate(
        (("barracks", 12), ("crew_cabins", 6), ("cells", 0), ("medbay", 0), ("office", 0))
    ):
        level = furnish_test_level(build_shaped_level(purpose, OUTLINES[shape_name], people), seed)
        assert len(level.spaces[0].compartments) >= 3
        assert sum(SYMBOLS[prop.symbol].beds for prop in level.props) >= people
        assert_valid_partitions(level)


@pytest.mark.parametrize(
    ("purpose", "use", "expected_kinds"),
    [
        ("dormitory", "ore", {"wall", "door"}),
        ("cabin", "prison", {"bars", "gate"}),
        ("science_lab", "science", {"glass", "door"}),
        ("medbay", "medical", {"screen", "curtain"}),
        ("washroom", "ore", {"screen", "door"}),
    ],
)
def test_purpose_and_use_select_the_kinds_of_partition(purpose, use, expected_kinds):
    level = furnish_test_level(build_room_level(purpose, (8, 6), 1), 1, use)
    assert {partition.kind for partition in level.partitions} >= expected_kinds


def test_neighbouring_cabins_differ_but_share_one_make_of_bed():
    level = furnish_test_level(build_room_level("crew_cabins", (12, 6), 2), 2, "cargo")
    cabins = [shapely.Polygon(c.outline) for c in level.spaces[0].compartments if c.name == "Cabin"]
    contents = [
        sorted(p.symbol for p in level.props if shapely.contains_xy(cabin, *p.position))
        for cabin in cabins
    ]
    assert len(cabins) >= 6
    assert all(first != second for first, second in itertools.pairwise(contents))
    assert len({prop.symbol for prop in level.props if SYMBOLS[prop.symbol].beds}) == 1


def test_large_room_gets_free_standing_rows():
    level = furnish_test_level(build_room_level("cubicle_farm", (22, 13), 3), 3)
    space = level.spaces[0]
    shapes = [shapely.Polygon(compartment.outline) for compartment in space.compartments]
    assert space.to_polygon().exterior.disjoint(shapes).sum() >= 4
    assert_valid_partitions(level)


def furnish_with_kit_file(directory, text, purpose):
    (path := directory / "kit.toml").write_text(text)
    level = build_room_level(purpose, (8, 6), 1)
    return furnish_level(level, load_kits(SYMBOLS, [path]), seed="1", use="ore", world="rock")


def test_example_in_the_manual_builds_its_compartments(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "partitions.md").read_text()
    level = furnish_with_kit_file(
        tmp_path, re.findall(r"(?s)```toml(.*?)```", manual)[0], "library"
    )
    assert {compartment.name for compartment in level.spaces[0].compartments} == {"Carrel"}


def test_user_kit_for_a_purpose_replaces_its_partitions(tmp_path):
    text = "[kits.barracks.arrangements]\nmine = ['wall bunk n=beds']"
    assert not furnish_with_kit_file(tmp_path, text, "barracks").partitions
    assert KITS.partitions["barracks"]


def test_invalid_kit_file_lists_every_problem(tmp_path):
    text = """
[partitions.library]
carrels = { main = ["carel"] }
[compartments.carrel]
name = "Carrel"
width = [2, 2]
depth = [2, 2]
arrangements = { a = ["dessk back left", "desk back front"] }
"""
    with pytest.raises(InputError) as error:
        furnish_with_kit_file(tmp_path, text, "library")
    assert all(name in str(error.value) for name in ('"carel"', '"dessk"', '"front"'))


@functools.cache
def find_partitioned_room():
    """Return a site, its main level, a room with cabins, and that room's partitions."""
    site = generate_cached_site(1, size="small", use="ore")
    level = site.levels[0]
    room = next(s for s in level.spaces if s.people and len(s.compartments) > 1)
    return site, level, room, [p for p in level.partitions if p.space == room.id]


@pytest.mark.slow
def test_audit_reports_a_sealed_cabin_and_a_misplaced_partition():
    site, level, room, partitions = find_partitioned_room()
    door = next(partition for partition in partitions if partition.kind == "door")
    bed = next(p for p in level.props if p.space == room.id and SYMBOLS[p.symbol].beds)
    x, y = bed.position
    for changes, rule, text in (
        ({"kind": "wall", "id": "seal"}, "reach", "cannot be reached"),
        ({"id": "new", "endpoints": ((x - 0.2, y), (x + 0.2, y))}, "overlap", "crosses"),
        ({"id": "new", "endpoints": ((x, y), (x + 0.2, y + 0.2))}, "overlap", "grid line"),
        ({"id": "new", "endpoints": ((0, 0), (1, 0))}, "overlap", "reaches out"),
    ):
        broken_level = replace(level, partitions=(*level.partitions, replace(door, **changes)))
        faults = check(replace(site, levels=(broken_level, *site.levels[1:])), SYMBOLS)
        assert any(fault.rule == rule and text in fault.message for fault in faults)


@pytest.mark.slow
def test_tabletop_has_the_walls_doors_and_lamps_of_compartments():
    site, level, room, partitions = find_partitioned_room()
    geometry = build_tabletop_geometry(create_view(site, "gm", SYMBOLS), level, load_theme("ink"))
    walls = shapely.MultiLineString(geometry.walls).buffer(0.001)
    doors = {opening.endpoints for opening in geometry.openings}
    for partition in partitions:
        assert walls.covers(shapely.LineString(partition.endpoints)) == (partition.kind == "wall")
        assert (partition.endpoints in doors) == (partition.kind == "door")
    lamps = shapely.MultiPoint([light.at for light in geometry.lights])
    assert all(lamps.intersects(shapely.Polygon(c.outline)) for c in room.compartments)


@pytest.mark.slow
def test_edits_replace_or_respect_partitions():
    site, _, room, partitions = find_partitioned_room()

    def list_partitions(edited_site):
        return [p for p in edited_site.levels[0].partitions if p.space == room.id]

    store = hullplan.edit(site, "set-purpose", room=room.key, purpose="store")
    assert not list_partitions(store)
    assert not next(s for s in store.levels[0].spaces if s.id == room.id).compartments
    assert list_partitions(hullplan.edit(store, "set-purpose", room=room.key, purpose="cabin"))
    assert not list_partitions(hullplan.edit(site, "remove-room", room=room.key))
    wall = shapely.LineString(next(p for p in partitions if p.kind == "wall").endpoints)
    edited = hullplan.edit(site, "add-furniture", symbol="stool", at=wall.centroid.coords[0])
    stool = next(prop for prop in edited.levels[0].props if prop.origin == "added")
    assert wall.disjoint(stool.compute_footprint(SYMBOLS["stool"]))
    assert list_partitions(edited) == partitions


@pytest.mark.slow
def test_as_written_site_has_no_partitions():
    site = generate_cached_site(1, size="small", as_written=True)
    assert not any(level.partitions for level in site.levels)
