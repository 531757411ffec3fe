"""Furnishing invariants, checked with shapely on rooms of every purpose and many shapes."""

import functools
import itertools
import statistics

import pytest
import shapely
from msgspec.structs import replace

from hullplan.furnish.level import furnish_level
from hullplan.model.site import HullShell, Level
from tests.support.furnished_rooms import (
    BAY_DOOR_WIDTHS,
    BEDS_AND_AREA_PER_ZONE,
    KITS,
    ROOM_PURPOSES,
    SYMBOLS,
    assert_valid_furnishing,
    build_room_level,
    furnish_test_level,
    list_footprints,
)

MACHINE_ROOM_PURPOSES = ("engine_room", "power")
ROOM_SIZES = ((4, 4), (4, 6), (6, 5), (5, 8), (8, 7), (12, 9), (22, 14))


@functools.cache
def build_furnished_samples(purpose: str) -> list[Level]:
    corner_styles = ("", "chamfer", "", "round", "notch")
    offset = ROOM_PURPOSES.index(purpose)
    levels = []
    for seed, size in enumerate(ROOM_SIZES, offset):
        corner_style = (
            "" if min(size) < 5 or purpose in BAY_DOOR_WIDTHS else corner_styles[seed % 5]
        )
        levels.append(
            furnish_test_level(
                build_room_level(purpose, size, seed, corner_style, hatch=seed % 4 == 0), seed
            )
        )
    return levels


def compute_furniture_coverage(level: Level) -> float:
    area = sum(shape.area for shape in list_footprints(level, "low", "solid", "tall"))
    return area / level.spaces[0].to_polygon().area


@pytest.mark.parametrize("purpose", ROOM_PURPOSES)
def test_furniture_leaves_every_exit_and_zone_reachable(purpose: str) -> None:
    for level in build_furnished_samples(purpose):
        assert_valid_furnishing(level)


def test_furniture_covers_15_to_45_percent_of_most_rooms() -> None:
    coverages = [
        compute_furniture_coverage(level)
        for purpose in ROOM_PURPOSES
        if purpose not in MACHINE_ROOM_PURPOSES
        for level in build_furnished_samples(purpose)
    ]
    assert sum(0.15 <= coverage <= 0.45 for coverage in coverages) > 0.85 * len(coverages)
    assert statistics.median(coverages) > 0.24
    assert max(coverages) < 0.55


@pytest.mark.parametrize("purpose", MACHINE_ROOM_PURPOSES)
def test_machines_cover_over_a_third_of_a_typical_machine_room(purpose: str) -> None:
    coverages = [*map(compute_furniture_coverage, build_furnished_samples(purpose))]
    assert statistics.median(coverages) > 1 / 3
    assert max(coverages) < 0.75


@pytest.mark.parametrize("purpose", BEDS_AND_AREA_PER_ZONE)
def test_bed_count_exceeds_occupants_by_0_to_3(purpose: str) -> None:
    for seed, size in enumerate(((4, 4), (4, 6), (6, 5), (5, 5), (9, 6), (12, 7)) * 8):
        level = furnish_test_level(build_room_level(purpose, size, seed), seed // 6)
        beds = sum(SYMBOLS[prop.symbol].beds for prop in level.props)
        assert 0 <= beds - level.spaces[0].people <= 3, (seed, size)


def test_mess_seat_count_approximates_occupants() -> None:
    for seed, size in enumerate(((6, 6), (9, 7), (12, 10), (20, 12)) * 4):
        level = furnish_test_level(build_room_level("mess", size, seed), seed)
        seats = sum(SYMBOLS[prop.symbol].seats for prop in level.props)
        assert 0.8 * level.spaces[0].people <= seats <= 1.5 * level.spaces[0].people + 10


@pytest.mark.parametrize(
    ("purpose", "vehicles"),
    [
        ("garage", {"rover", "crawler", "hauler", "drill_rig", "armoured_car"}),
        ("hangar", {"shuttle", "lander", "flyer", "freight_lifter"}),
    ],
)
def test_vehicle_faces_the_bay_door_with_a_clear_lane(purpose: str, vehicles: set[str]) -> None:
    for seed, size in enumerate(((7, 7), (9, 11), (14, 12), (20, 14)) * 4):
        level = furnish_test_level(build_room_level(purpose, size, seed), seed)
        vehicle = next(prop for prop in level.props if prop.symbol in vehicles)
        left, front_y, right, _ = vehicle.compute_footprint(SYMBOLS[vehicle.symbol]).bounds
        lane = shapely.box(left + 0.01, 2, right - 0.01, front_y - 0.01)
        assert vehicle.rotation_degrees == 180
        assert not lane.intersects(list_footprints(level, "low", "solid", "tall")).any()


def test_escape_pods_are_placed_on_the_outer_wall() -> None:
    for seed in range(6):
        level = build_room_level("escape", (10, 9), seed)
        # More of the building lies on every side but the west.
        hull = HullShell(outline=((1.5, -9), (30, -9), (30, 30), (1.5, 30)))
        props = furnish_test_level(replace(level, hull=(hull,)), seed).props
        pods = [prop for prop in props if prop.symbol in ("escape_pod", "lifeboat")]
        assert pods
        assert all(pod.compute_footprint(SYMBOLS[pod.symbol]).bounds[0] < 2.2 for pod in pods)


@pytest.mark.parametrize("purpose", ["command", "power", "observatory", "science_lab"])
def test_domes_are_valid_and_furnished_along_the_perimeter(purpose: str) -> None:
    for seed, side in enumerate((8, 10, 13)):
        level = build_room_level(purpose, (side, side), seed, "round")
        level = furnish_test_level(
            replace(level, spaces=(replace(level.spaces[0], dome=True),)), seed
        )
        assert_valid_furnishing(level)
        rim = level.spaces[0].to_polygon().exterior
        assert (rim.distance(list_footprints(level, "solid", "tall")) < 0.4).sum() >= 3


def test_corner_pieces_stay_in_room_corners_when_a_hall_is_divided() -> None:
    for seed in range(6):
        level = build_room_level("boardroom", (22, 12), seed)
        # With `is_playable`, further plants stand in mid-floor as cover.
        level = furnish_level(
            level, KITS, seed=str(seed), use="ore", world="rock", is_playable=False
        )
        corners = shapely.MultiPoint(level.spaces[0].outline)
        plants = [
            shapely.Point(prop.position) for prop in level.props if prop.symbol == "potted_plant"
        ]
        assert plants
        assert corners.distance(plants).max() < 1


def test_identical_rooms_with_consecutive_ids_are_furnished_differently() -> None:
    for purpose in BEDS_AND_AREA_PER_ZONE:
        level = build_room_level(purpose, (6, 5), 1)
        beds = []
        for number in range(6):
            space = replace(level.spaces[0], id=f"ho{number}")
            doors = tuple(replace(o, spaces=(space.id, None)) for o in level.openings)
            props = furnish_test_level(replace(level, spaces=(space,), openings=doors)).props
            beds.append([(p.symbol, p.position) for p in props if SYMBOLS[p.symbol].beds])
        assert all(first != second for first, second in itertools.pairwise(beds))


@pytest.mark.parametrize(
    ("purpose", "side", "use", "expected_symbol"),
    [
        ("cabin", 5, "prison", "cell"),
        ("garage", 9, "ore", "drill_rig"),
        ("cargo", 9, "ore", "ore_cart"),
    ],
)
def test_main_use_selects_specific_symbols(
    purpose: str, side: int, use: str, expected_symbol: str
) -> None:
    def count_symbols(main_use: str) -> int:
        levels = [
            furnish_level(
                build_room_level(purpose, (side, side), seed),
                KITS,
                seed=str(seed),
                use=main_use,
                world="rock",
                is_playable=purpose != "cabin",  # partitions replace the symbol of a cell
            )
            for seed in range(8)
        ]
        return sum(prop.symbol == expected_symbol for level in levels for prop in level.props)

    assert count_symbols(use) > 0
    assert count_symbols("science") == 0


def test_defence_has_a_heavy_weapon_even_with_no_outer_wall() -> None:
    enclosing_hull = HullShell(outline=((-9, -9), (30, -9), (30, 30), (-9, 30)))
    for seed in range(9):
        props = furnish_test_level(
            replace(build_room_level("defence", (7, 6), seed), hull=(enclosing_hull,)), seed
        ).props
        assert {prop.symbol for prop in props} & {"gun_turret", "missile_launcher"}
