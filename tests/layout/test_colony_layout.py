"""Colony layout properties that `check` does not verify."""

import itertools
from collections import Counter

import pytest
import shapely

import hullplan
from hullplan.model.brief import AssetPaths, Brief
from hullplan.pipeline.generation.generator import generate_candidates
from tests.support.sites import COLONY_SHAPES, COLONY_SIZES, generate_cached_site

FOOTPRINTS = {
    "square": "###/###/###",
    "plus": ".#./###/.#.",
    "c": "###/#../###",
    "h": "#.#/###/#.#",
    "l": "#../#../###",
}
SIZE_SHAPE_PARAMS = [
    pytest.param(size, shape, marks=pytest.mark.slow if size == "large" else ())
    for size, shape in itertools.product(COLONY_SIZES, COLONY_SHAPES)
]


def roll_colony(size, shape):
    options = {"underbelly": "both", "area": "none", "construction": "block"}
    return generate_cached_site("layout", size=size, shape=shape, **options)


def generate_first_candidate(seed, **options):
    return next(generate_candidates(Brief(seed=seed, kind="colony", **options), AssetPaths()))


@pytest.mark.parametrize(("size", "shape"), SIZE_SHAPE_PARAMS)
def test_footprint_is_closest_to_the_requested_shape(size, shape):
    (shell,) = roll_colony(size, shape).levels[0].hull
    building = shapely.Polygon(shell.outline)
    left, top, right, bottom = building.bounds
    width, height = (right - left) / 3, (bottom - top) / 3
    coverages = [
        building.intersection(shapely.box(x, y, x + width, y + height)).area / (width * height)
        for y in (top, top + height, top + 2 * height)
        for x in (left, left + width, left + 2 * width)
    ]
    max_coverage = max(coverages)

    def compute_shape_distance(name):
        pattern = FOOTPRINTS[name].replace("/", "")
        return sum(
            (0.85 * (m == "#") - c / max_coverage) ** 2
            for m, c in zip(pattern, coverages, strict=True)
        )

    assert min(FOOTPRINTS, key=compute_shape_distance) == shape


@pytest.mark.slow
def test_no_two_seeds_share_an_outline():
    options = {"size": "small", "shape": "square", "population": 40, "bunks": "dorm"}
    assert len({generate_cached_site(seed, **options).levels[0].hull for seed in range(8)}) == 8


@pytest.mark.parametrize(("size", "shape"), SIZE_SHAPE_PARAMS)
def test_rooms_have_the_size_and_proportions_of_their_purpose(size, shape):
    site = roll_colony(size, shape)
    requested_areas = {
        room.id: room.squares for suite in site.programme.suites for room in suite.rooms
    }
    rooms = [space for space in site.levels[0].spaces if space.kind == "room"]
    sizes = Counter()
    for room in rooms:
        left, top, right, bottom = room.to_polygon().bounds
        short_side, long_side = sorted((right - left, bottom - top))
        assert short_side >= 3 and long_side <= 3.5 * short_side, room.id
        assert 0.55 <= room.to_polygon().area / requested_areas[room.id] <= 2.6, room.id
        sizes[short_side, long_side] += 1
    assert len(sizes) >= 6


@pytest.mark.parametrize(("size", "shape"), SIZE_SHAPE_PARAMS)
def test_colony_has_windows_three_door_security_levels_and_secure_hatches(size, shape):
    main, basement, vents = roll_colony(size, shape).levels
    assert any(opening.kind == "window" for opening in main.openings)
    assert {opening.security for opening in main.openings if opening.is_door} == {1, 2, 3}
    assert any(hatch.security == 3 for hatch in vents.openings if hatch.is_door)
    assert basement.runs and vents.runs


def test_c22_ducts_follow_corridors_where_they_can():
    main, _, vents = roll_colony("large", "h").levels
    ducts = shapely.MultiLineString([run.points for run in vents.runs])
    floor = shapely.union_all([space.to_polygon() for space in main.spaces])
    corridors = shapely.union_all([s.to_polygon() for s in main.spaces if s.kind == "corridor"])
    assert ducts.intersection(corridors).length / ducts.length > 1.5 * corridors.area / floor.area


@pytest.mark.parametrize("connection", ["corridor", "track"])
def test_c24_additional_area_has_the_requested_connection(connection):
    main = generate_cached_site(
        "annex", size="small", use="ore", area="refinery", way=connection, construction="block"
    ).levels[0]
    (refinery,) = (space for space in main.spaces if space.purpose == "refinery")
    route_lines = [shapely.LineString(run.points) for run in main.runs if run.kind == connection]
    assert min(line.distance(refinery.to_polygon()) for line in route_lines) <= 1
    assert len(main.hull) == (1 if connection == "corridor" else 2)


@pytest.mark.slow
def test_c9_largest_colony_has_all_its_zones():
    markers = ("C", "CS", "H", "G", "SL", "MS", "R", "HY", "D", "S", "E", "RC")
    modules = tuple(f"{marker}:11" for marker in markers)
    site = generate_first_candidate(
        "most", population=332, bunks="normal", with_=modules, underbelly="both"
    )
    assert (
        sum(len(s.zones) for s in site.levels[0].spaces if s.module in site.programme.zones) == 357
    )
    assert hullplan.check(site) == []


@pytest.mark.parametrize("shape", COLONY_SHAPES)
def test_the_smallest_colony_still_has_its_loop(shape):
    for seed in ("a145", "a295"):
        assert (
            hullplan.check(generate_first_candidate(seed, rooms=1, shape=shape, underbelly="both"))
            == []
        )


@pytest.mark.parametrize(("size", "shape"), SIZE_SHAPE_PARAMS)
def test_every_corridor_is_larger_than_4_squares(size, shape):
    corridors = [
        space.to_polygon().area
        for level in roll_colony(size, shape).levels
        for space in level.spaces
        if space.kind == "corridor"
    ]
    assert min(corridors) > 4


@pytest.mark.parametrize(("use", "module"), [("black ops", "A:2"), ("prison", "S:2")])
def test_smallest_module_fits_its_side_room(use, module):
    for seed in "abc":
        assert (
            hullplan.check(generate_first_candidate(seed, population=5, use=use, with_=(module,)))
            == []
        )


def test_side_rooms_leave_enough_area_for_their_hall():
    assert hullplan.check(generate_first_candidate("fema-peze-132", shape="c", population=10)) == []


def test_connection_to_the_additional_area_preserves_corridor_doors():
    options = {"size": "small", "shape": "h", "as_written": True, "underbelly": "both"}
    assert hullplan.check(generate_first_candidate("plover-2793", **options)) == []
