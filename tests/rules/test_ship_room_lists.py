"""Ships built from an author's list of rooms and links."""

import itertools
import tomllib
from pathlib import Path

import pytest

import hullplan
from hullplan.model.brief import Brief
from hullplan.model.errors import InputError
from hullplan.model.programme import Programme
from hullplan.pipeline.options import parse_options
from hullplan.rules.ship import roll_ship
from hullplan.storage.shorthand import expand_shorthand

EXAMPLES = tomllib.loads((Path(__file__).parents[2] / "examples/ships.toml").read_text("utf-8"))
GERONIMO, MIAMI = EXAMPLES["map"]
THREE_ROOMS = ["Bridge", "Lounge", "Engine room"]


def build_programme(**keywords: object) -> Programme:
    return roll_ship(parse_options(Brief, expand_shorthand(keywords)))[1]


def get_decks_by_room(programme: Programme) -> dict[str, int]:
    pairs = zip(programme.suites, programme.ship.berths, strict=True)
    return {suite.rooms[0].name: berth.deck for suite, berth in pairs}


def list_repairs(programme: Programme) -> list[tuple[str, str, str]]:
    return [(r.rule, r.subject, r.result) for r in programme.log if r.how == "repaired"]


def test_geronimo_has_its_last_link_refitted_as_an_elevator_of_three_decks() -> None:
    ship = build_programme(**GERONIMO)
    assert (ship.ship.size, len(ship.suites), len(ship.ship.links)) == (4, 9, 9)
    assert list_repairs(ship) == [
        ("S11", "Holding Cells to Escape Pod", "Hatchway Up refitted as Elevator Up of 3 decks")
    ]
    assert ship.ship.links[-1].kind == "elevator"
    assert list(get_decks_by_room(ship).values()) == [1, 3, 1, 2, 2, 0, 1, 1, 0]


def test_miami_gains_one_link_and_has_its_security_office_a_deck_below() -> None:
    for seed in "abcdef":
        ship = build_programme(**MIAMI, seed=seed)
        assert (ship.ship.size, len(ship.suites), len(ship.ship.links)) == (6, 10, 10)
        assert [rule for rule, _, _ in list_repairs(ship)] == ["S12"]
        assert [link.rooms for link in ship.ship.links if link.added] == [("room-1", "room-2")]
        heights = get_decks_by_room(ship)
        below, _ = heights.pop("Security Office"), heights.pop("Staterooms")
        assert set(heights.values()) == {below + 1}


@pytest.mark.parametrize("map_config", [GERONIMO, MIAMI], ids=["Geronimo", "Miami"])
def test_the_worked_ships_are_mapped_with_their_rooms_and_decks(map_config: dict) -> None:
    site = hullplan.roll(**map_config, seed="a", underbelly="none")
    heights = get_decks_by_room(site.programme)
    assert len(site.levels) == max(heights.values()) + 1
    assert {space.name for level in site.levels for space in level.spaces} >= heights.keys()


@pytest.mark.parametrize(
    "link",
    [
        "Bridge -> Lounge: stairwell down",
        "bridge - LOUNGE (stairs down)",
        "Bridge to Lounge via down the stairs",
        "Bridge->Lounge:Stair",
        ["Bridge", "Lounge", "Stairwell Down"],
        {"room": "Bridge", "connects_to": "Lounge", "via": "stairwell-down"},
    ],
)
def test_short_link_forms_equal_the_long_form(link: object) -> None:
    long_form = {"from": "Bridge", "to": "Lounge", "via": "stairwell down"}
    expected = build_programme(room=[{"name": "Bridge"}, {"name": "Lounge"}], link=[long_form])
    assert build_programme(rooms=["Bridge", "Lounge"], links=[link]) == expected
    assert get_decks_by_room(expected) == {"Bridge": 1, "Lounge": 0}


def test_purpose_is_inferred_from_the_name_or_explicit() -> None:
    names = ["Port Cargo Hold", "Captain's Cabin", "Sick Bay", "Hydroponics", "Aft Engine Room 2"]
    custom_room = {"name": "The Pit", "type": "Holding Cells", "squares": 30, "contents": "A rat"}
    ship = build_programme(rooms=[*names, custom_room])
    rooms = [suite.rooms[0] for suite in ship.suites]
    expected = ["cargo", "stateroom", "medbay", "hydroponics", "engine_room", "cells"]
    assert [room.purpose for room in rooms] == expected
    assert (rooms[-1].squares, ship.ship.berths[-1].contents[0].text) == (30, "A rat")
    assert len(ship.ship.links) >= 5


def test_areas_are_joined_as_given_or_by_a_roll() -> None:
    rooms = [{"name": "Bridge", "area": "Head"}, "Lounge", {"name": "Hold", "area": "Neck"}]
    rooms.append({"name": "Engines", "area": "Tail"})
    ship = build_programme(rooms=rooms, links=["Bridge -> Lounge", "Hold -> Bridge: door"]).ship
    assert (ship.size, ship.areas) == (8, ("Head", "Neck", "Tail"))
    expected_pairs = [("room-1", "room-2"), ("room-3", "room-1"), ("room-3", "room-4")]
    assert [link.rooms for link in ship.links] == expected_pairs


STORES = [f"Store {n}" for n in range(14)]
K4_LINKS = [[a, b, "door"] for a, b in itertools.combinations(STORES[:4], 2)]
K33_LINKS = [[a, b, "door"] for a in STORES[:3] for b in STORES[3:6]]


@pytest.mark.parametrize(
    ("rooms", "links", "message"),
    [
        (THREE_ROOMS, ["Bridge -> Longe"], r"link 1 \(Bridge to Longe\).*Did you mean Lounge"),
        (
            THREE_ROOMS,
            ["Bridge -> Bridge", "Lounge -> Moon"],
            "link 1.*room to itself.*link 2.*Moon",
        ),
        (THREE_ROOMS, ["Bridge -> Lounge", "Lounge -> Bridge: door"], "link 2.*repeats link 1"),
        (THREE_ROOMS, ["Bridge -> Lounge: rope"], "link 1.*not a kind of link"),
        (THREE_ROOMS, ["Bridge -> Lounge: door up"], "stays on its deck"),
        (THREE_ROOMS, ["Bridge"], "two rooms"),
        (THREE_ROOMS, ["Bridge -> Lounge -> Engine room"], "two rooms"),
        ([*THREE_ROOMS, "Lounge"], ["Bridge -> Lounge"], "Lounge 1 or Lounge 2"),
        (STORES, [[STORES[8], STORES[9], "door"], *K4_LINKS], "^link 2 .*link 7 .*share walls"),
        (STORES, K33_LINKS, "link 9 .*share walls"),
        (STORES, [[STORES[0], other, "door"] for other in STORES[1:]], "at most 6 doorways"),
        (STORES, [[a, b, "lift up"] for a, b in itertools.pairwise(STORES)], "link 12 .*12 decks"),
        (["Store"] * 26, [], "at most 25"),
        ([], ["Bridge -> Lounge"], "no rooms"),
    ],
)
def test_infeasible_room_list_is_rejected(rooms: list, links: list, message: str) -> None:
    with pytest.raises(InputError, match=message):
        build_programme(rooms=rooms, links=links)
