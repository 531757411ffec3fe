"""A finished level gets the openings and corners that generation gives."""

import math
import random

import pytest
import shapely
from msgspec.structs import replace

import hullplan
from hullplan.layout.passes.hull import build_hull, chamfer_corners
from hullplan.layout.passes.level_openings import OpeningFinder
from hullplan.layout.passes.openings import OpeningPlacer
from hullplan.layout.passes.space_builder import create_room_builder
from hullplan.layout.passes.zones import replace_outline
from hullplan.model.site import Level, Space
from tests.support.sites import generate_cached_site


@pytest.mark.parametrize(
    ("purpose", "side", "expected_width"), [("garage", 8, 6), ("garage", 16, 6), ("hangar", 16, 10)]
)
def test_an_added_bay_has_the_door_width_of_a_rolled_one(purpose, side, expected_width):
    site = generate_cached_site("1", size="small")

    edited = hullplan.edit(site, [{"op": "add-room", "purpose": purpose, "size": [side, side]}])

    old_openings = {opening.id for opening in site.levels[0].openings}
    (door,) = (o for o in edited.levels[0].openings if o.kind == "bay" and o.id not in old_openings)
    assert math.dist(*door.endpoints) == expected_width


@pytest.mark.parametrize("size", [(4, 6), (5, 9), (7, 7), (8, 14), (12, 11)])
@pytest.mark.parametrize("purpose", ["garage", "hangar"])
def test_a_finished_room_gets_the_openings_that_generation_places(purpose, size):
    programme = generate_cached_site("1", size="small").programme
    room = replace(programme.suites[0].rooms[0], purpose=purpose, windows=True, zones=2)
    builder = create_room_builder(room, shapely.box(8, 8, 8 + size[0], 8 + size[1]))
    builder.exit_direction = (-1, 0) if size[1] >= size[0] else (0, -1)
    hull, frame, space = build_hull([builder]), (32, 32), builder.build_space(1)
    placer = OpeningPlacer("main", [builder], hull, frame, random.Random(0))
    placer.place_exterior_doors()
    placer.place_windows()
    door, *windows = placer.placed
    level = Level(
        id="main", name="", kind="floor", height=0, frame=frame, hull=hull, spaces=(space,)
    )

    found_door = OpeningFinder(level, {}, has_exterior=True).find_exterior_door(space, "bay")
    finder = OpeningFinder(replace(level, openings=(door,)), {}, has_exterior=True)

    assert math.dist(*found_door.endpoints) == math.dist(*door.endpoints)
    assert [w.endpoints for w in finder.find_windows(space)] == [w.endpoints for w in windows]


def test_only_the_exposed_corners_of_a_new_room_are_chamfered():
    room = chamfer_corners(shapely.box(-8, -3, 0, 3), shapely.box(0, -3, 2, 3))

    expected = shapely.Polygon([(0, -3), (0, 3), (-6, 3), (-8, 1), (-8, -1), (-6, -3)])
    assert room.equals(expected)


def test_a_new_outline_keeps_the_zone_size():
    outline = ((0, 0), (6, 0), (6, 6), (0, 6))
    space = Space(id="a", kind="room", purpose="", name="", outline=outline, zones=(outline,))

    resized = replace_outline(space, shapely.box(0, 0, 12, 6))

    assert [shapely.Polygon(zone).area for zone in resized.zones] == [36, 36]
