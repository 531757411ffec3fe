"""The furniture of ships' rooms."""

import pytest
from msgspec.structs import replace

from hullplan.rules.room_types import load_room_types
from tests.support.furnished_rooms import KITS, SYMBOLS, build_room_level, furnish_test_level

CHARACTERISTIC_SYMBOLS = {
    "cockpit": {"pilot_seat"},
    "ship_bridge": {"pilot_seat"},
    "engine_room": {"drive_bank", "turbine_bank", "small_drive"},
    "hypersleep": {"hypersleep_pod", "hypersleep_rosette"},
    "library": {"bookcase"},
    "weapons_bay": {"torpedo_tube", "mass_driver", "missile_launcher"},
    "breeding_chamber": {"gestation_tank", "brood_vat"},
    "seating": {"passenger_seats"},
    "troop_bay": {"drop_seat"},
}
SIZES = ((5, 4), (5, 6), (8, 7)) * 3


def test_every_type_of_room_has_three_arrangements() -> None:
    assert (
        min(len(KITS.get_kit(kind.purpose).arrangements) for kind in load_room_types().values())
        >= 3
    )


@pytest.mark.parametrize("purpose", CHARACTERISTIC_SYMBOLS)
def test_room_contains_a_symbol_characteristic_of_its_purpose(purpose: str) -> None:
    for seed, size in enumerate((((3, 3),) * 3 if purpose == "cockpit" else ()) + SIZES):
        level = furnish_test_level(
            build_room_level(purpose, size, seed, hatch=size[1] > 4), seed // 3
        )
        names = {prop.symbol.partition("__")[0] for prop in level.props}
        assert CHARACTERISTIC_SYMBOLS[purpose] & names, (seed, size)


def test_pilots_face_the_bow_and_drives_stand_at_the_stern() -> None:
    for seed in range(9):
        seats = furnish_test_level(build_room_level("cockpit", (5, 6), seed), seed).props
        assert {prop.rotation_degrees for prop in seats if prop.symbol == "pilot_seat"} == {270}
        props = furnish_test_level(build_room_level("engine_room", (8, 7), seed), seed).props
        drives = [p for p in props if p.symbol.startswith(("drive_bank", "turbine_bank"))]
        assert {prop.rotation_degrees for prop in drives} == {270}
        assert all(p.compute_footprint(SYMBOLS[p.symbol]).bounds[0] < 2.13 for p in drives)


@pytest.mark.parametrize("name", ["Crew Cabins", "Staterooms", "Passenger Cabins"])
def test_everyone_has_a_bed(name: str) -> None:
    kind = load_room_types()[name]
    for seed, (width, depth) in enumerate(SIZES):
        level = build_room_level(kind.purpose, (width, depth), seed)
        people = 2 * max(1, int(width * depth / kind.squares_per_bed / 2))
        level = replace(level, spaces=(replace(level.spaces[0], people=people),))
        assert (
            sum(SYMBOLS[prop.symbol].beds for prop in furnish_test_level(level, seed).props)
            >= people
        )
