"""Service rooms, combined rooms, divisions into areas, fixed quantities and empty rooms."""

from collections import Counter

import pytest

from hullplan.model.errors import InputError
from hullplan.rules.ship.tables import compute_fixed_quantity
from tests.rules.test_ship_rules import (
    list_purposes,
    list_rolled_purposes,
    list_rooms,
    roll_programme,
    roll_sample,
)


def count_rooms_by_deck(programme):
    return Counter((berth.area, berth.deck) for berth in programme.ship.berths)


@pytest.mark.slow
def test_s20_ships_have_berths_a_washroom_and_no_single_room_deck():
    for programme in (item for item in roll_sample(False) if item.ship.size > 1):
        assert any(room.people for room in list_rooms(programme))
        assert "washroom" in list_purposes(programme)
        assert min(count_rooms_by_deck(programme).values()) >= 4
        if "Cargo" in programme.ship.type or "Freighter" in programme.ship.type:
            assert "cargo" in list_purposes(programme)


@pytest.mark.slow
def test_s20_service_rooms_are_logged_have_no_contents_and_are_absent_as_written():
    for programme in roll_sample(False):
        rooms = [suite.rooms[0] for suite in programme.suites if suite.module == "service"]
        logged = [r.subject for r in programme.log if r.result.startswith("Service room added")]
        assert logged == [room.name for room in rooms]
        ids = {room.id for room in rooms}
        assert not any(berth.contents for berth in programme.ship.berths if berth.room in ids)
    assert not any("service" in programme.zones for programme in roll_sample(True))


@pytest.mark.parametrize("count", [3, 5, 12])
def test_s20_an_exact_room_count_leaves_no_single_room_deck(count):
    for seed in range(8):
        counts = count_rooms_by_deck(roll_programme(seed, rooms=count))
        assert counts.total() == count
        assert min(counts.values()) > 1


def test_s20_a_station_has_a_power_plant_and_no_engines_or_hypersleep():
    for seed in range(20):
        purposes = set(list_purposes(roll_programme(seed, type="orbital station")))
        assert "power" in purposes
        assert purposes.isdisjoint(("engine_room", "hypersleep"))
    assert "engine_room" in list_purposes(roll_programme(type="orbital", with_=("engine room",)))


def test_s6_small_ships_combine_mechanical_and_electrical_with_the_engine_room():
    ships = [programme for programme in roll_sample(False) if 1 < programme.ship.size < 5]
    assert not any({"mechanical", "switchgear"} & set(list_purposes(ship)) for ship in ships)
    combined = [ship for ship in ships if any("Combined with" in r.result for r in ship.log)]
    assert combined
    assert all(any(" with " in r.name for r in list_rooms(ship)) for ship in combined)
    assert "mechanical" in list_purposes(roll_programme(size="3", with_=("mechanical",)))


@pytest.mark.parametrize(
    ("dice", "expected"),
    [("1", 1), ("1d4", 2), ("1d10+5", 10), ("2d10+5", 15), ("1d10*3", 15), ("1d100", 50)],
)
def test_g1_fixed_quantities_match_the_source(dice, expected):
    assert compute_fixed_quantity(dice) == expected


def test_g1_fixed_quantities_replace_the_dice_for_rooms_and_contents():
    programme = roll_programme(size="8", fixed_quantities=True)
    assert len(list_rolled_purposes(programme)) == 3 * 15
    assert any(record.rule == "G1" for record in programme.log)
    assert not any(record.rule == "S17" for record in programme.log)


def test_s15_contents_can_be_switched_off_without_changing_the_rooms():
    empty, full = (roll_programme(size="5", empty=flag) for flag in (True, False))
    assert not any(berth.contents for berth in empty.ship.berths)
    assert any(berth.contents for berth in full.ship.berths)
    assert (empty.suites, empty.ship.links) == (full.suites, full.ship.links)


def test_s4_floors_are_the_decks_of_one_hull():
    programme = roll_programme(size="8", division="Floors")
    decks = {berth.room: berth.deck for berth in programme.ship.berths}
    assert count_rooms_by_deck(programme).keys() == {(0, 0), (0, 1), (0, 2)}
    assert sum(decks[a] != decks[b] for a, b in (k.rooms for k in programme.ship.links)) == 2


def test_s4_sides_name_each_rolled_room_s_part_in_the_key():
    programme = roll_programme(size="9", division="sides")
    parts = {berth.room: berth.part.name for berth in programme.ship.berths if berth.part}
    assert set(parts.values()) == {"Fore-port", "Fore-starboard", "Aft-port", "Aft-starboard"}
    names = {room.id: room.name for room in list_rooms(programme)}
    assert all(names[room].endswith(f"({part.lower()})") for room, part in parts.items())


def test_s4_one_area_alone_has_the_rooms_that_it_has_in_the_whole_ship():
    whole, alone = roll_programme(size="8"), roll_programme(size="8", only="Midships")
    room_ids = {berth.room for berth in whole.ship.berths if berth.area == 1}
    assert list_rooms(alone) == [room for room in list_rooms(whole) if room.id in room_ids]
    assert [(e.direction, e.label) for e in alone.ship.exits] == [(1, "Fore"), (-1, "Aft")]
    assert {roll_programme(seed, only="stern").ship.size for seed in range(6)} <= {9, 10}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": "5", "division": "floors"}, "has one area"),
        ({"size": "1", "only": "aft"}, "has one area"),
        ({"size": "7", "only": "midships"}, "fore, aft"),
        ({"division": "slices"}, "lengths, floors, sides"),
        ({"division": "sides", "as_written": True}, "cannot be combined with as_written"),
        ({"only": "aft", "with_": ("gym",)}, "cannot be combined with with"),
    ],
)
def test_invalid_area_options_are_rejected(options, message):
    with pytest.raises(InputError, match=message):
        roll_programme(**options)
