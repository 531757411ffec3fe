"""Rolled ships against the rules and their worked figures."""

import functools
import itertools
import re
from collections import Counter

import pytest
import rustworkx

from hullplan.model.brief import Brief
from hullplan.model.errors import InputError
from hullplan.model.programme import Programme, ProgrammeRoom
from hullplan.rules.contents import format_content
from hullplan.rules.ship import roll_ship
from hullplan.rules.ship.programme import roll_contents
from hullplan.rules.ship.tables import list_final_rows, load_built_in_tables
from hullplan.rules.tables import Roller

TABLES = load_built_in_tables()
CABINS = ("crew_cabins", "stateroom", "passenger_cabins")
ESSENTIALS = {"ship_bridge", "engine_room", "airlock"}


def roll_programme(seed: object = 0, **options: object) -> Programme:
    return roll_ship(Brief(kind="ship", seed=str(seed), **options))[1]


@functools.cache
def roll_sample(as_written: bool) -> list[Programme]:
    return [roll_programme(seed, as_written=as_written) for seed in range(250)]


def list_rooms(programme: Programme) -> list[ProgrammeRoom]:
    return [suite.rooms[0] for suite in programme.suites]


def list_rolled_purposes(programme: Programme) -> list[str]:
    return [suite.rooms[0].purpose for suite in programme.suites if suite.module != "service"]


def list_purposes(programme: Programme) -> list[str]:
    return [room.purpose for room in list_rooms(programme)]


def is_connected(rooms: list[str], links: list[tuple[str, str]]) -> bool:
    graph = rustworkx.PyGraph()
    node = {room: graph.add_node(room) for room in rooms}
    graph.add_edges_from_no_data([(node[a], node[b]) for a, b in links if {a, b} <= node.keys()])
    return rustworkx.number_connected_components(graph) <= 1


def count_dice_outcomes(dice: str) -> Counter[int]:
    """Return the number of rolls of `dice` that give each total."""
    count, sides = map(int, dice.split("d"))
    return Counter(map(sum, itertools.product(range(1, sides + 1), repeat=count)))


def assert_distribution(table: str, counts: Counter[str]) -> None:
    odds, total = count_dice_outcomes(TABLES[table].dice), counts.total()
    probabilities = Counter()
    for row in TABLES[table].rows:
        probabilities[row.result] += (
            sum(odds[v] for v in range(row.min_roll, row.max_roll + 1)) / odds.total()
        )
    for result, chance in probabilities.items():
        assert abs(counts[result] - total * chance) <= 4 * (total * chance) ** 0.5 + 1, result


def test_fifteen_tables_of_163_rows_cover_their_dice_once() -> None:
    assert (len(TABLES), sum(len(table.rows) for table in TABLES.values())) == (15, 163)
    for table in TABLES.values():
        covered = [value for row in table.rows for value in range(row.min_roll, row.max_roll + 1)]
        assert covered == sorted(count_dice_outcomes(table.dice))


def test_in_1000_rooms_28_are_bridges_45_engine_rooms_and_1_an_airlock() -> None:
    odds = count_dice_outcomes(TABLES["room_type"].dice)
    frequencies = {row.result: odds[row.min_roll] for row in TABLES["room_type"].rows}
    assert [frequencies[r] for r in ("Main Bridge / Control Room", "Engine Room", "Airlock")] == [
        28,
        45,
        1,
    ]


@pytest.mark.parametrize(
    ("table", "rule", "subject"),
    [
        ("ship_type", "S1", "Type"),
        ("room_type", "S5", "Room"),
        ("connection_method", "S8", ""),
        ("room_contents", "S15", "Contents of"),
    ],
)
def test_rolls_follow_their_tables(table: str, rule: str, subject: str) -> None:
    log = [roll for programme in roll_sample(True) for roll in programme.log if roll.rule == rule]
    counts = Counter(roll.result for roll in log if roll.subject.startswith(subject))
    assert counts.total() >= 250
    assert_distribution(table, counts)


@pytest.mark.parametrize("as_written", [False, True])
def test_every_ship_is_valid(as_written: bool) -> None:
    for programme in roll_sample(as_written):
        berths = {berth.room: berth for berth in programme.ship.berths}
        pairs = [link.rooms for link in programme.ship.links]
        assert is_connected(list(berths), pairs)
        assert len({frozenset(pair) for pair in pairs if pair[0] != pair[1]}) == len(pairs)
        assert len({room.name for room in list_rooms(programme)}) == len(berths)
        joins = []
        for link in programme.ship.links:
            a, b = (berths[room] for room in link.rooms)
            if a.area != b.area:
                joins.append((a.area, b.area))
            elif link.kind == "elevator":
                assert a.deck != b.deck
            else:
                assert abs(a.deck - b.deck) == (link.kind in ("stairwell", "hatchway"))
        assert joins == list(itertools.pairwise(range(max(1, programme.ship.size - 5))))
        repairs = [
            r
            for r in programme.log
            if r.rule == "S12" or re.match("(Corridor|Doorway) added", r.result)
        ]
        assert len(repairs) == sum(link.added for link in programme.ship.links)


def test_counts_follow_the_size() -> None:
    for programme in roll_sample(True):
        size = programme.ship.size
        min_rooms, max_rooms = (
            (1, 2) if size < 2 else (1, 10) if size < 5 else (2, 20) if size < 7 else (7, 25)
        )
        counts = Counter(berth.area for berth in programme.ship.berths)
        assert all(min_rooms <= count <= max_rooms for count in counts.values())
        assert (list_purposes(programme)[0] == "cockpit") == (size < 2)


def test_as_written_keeps_the_rolls_and_adds_no_corridor() -> None:
    ships = [programme for programme in roll_sample(True) if programme.ship.size > 1]
    assert not [roll for item in ships for roll in item.log if roll.rule in ("S6", "S18")]
    assert sum("airlock" not in list_purposes(item) for item in ships) > 0.93 * len(ships)
    assert max(berth.deck for item in ships for berth in item.ship.berths) > 5


def test_playable_ships_have_essentials_few_decks_and_no_route_through_cabins() -> None:
    for programme in (item for item in roll_sample(False) if item.ship.size > 1):
        size, berths = programme.ship.size, programme.ship.berths
        purpose = {room.id: room.purpose for room in list_rooms(programme)}
        assert {"engine_room" if p == "power" else p for p in purpose.values()} >= ESSENTIALS
        assert [b.area for b in berths if purpose[b.room] == "ship_bridge"] == [0]
        assert max(berth.deck for berth in berths) < (2 if size < 5 else 3 if size < 7 else 4)
        pairs = [link.rooms for link in programme.ship.links]
        for area_deck in {(berth.area, berth.deck) for berth in berths}:
            deck = [berth.room for berth in berths if (berth.area, berth.deck) == area_deck]
            assert is_connected(deck, pairs)
            for cabin in (room for room in deck if purpose[room] in CABINS):
                assert is_connected([room for room in deck if room != cabin], pairs)


def test_duplicate_rooms_are_replaced_first() -> None:
    for seed in range(40):
        rolled, edited = (
            list_rolled_purposes(roll_programme(seed, type="starbase", size="7", as_written=mode))
            for mode in (True, False)
        )
        assert set(rolled) - {"control_room"} <= set(edited)


def test_fighters_have_only_a_cockpit_and_half_of_shuttles_a_second_room() -> None:
    assert {len(roll_programme(seed, type="fighter").suites) for seed in range(20)} == {1}
    boats = Counter(
        tuple(list_rolled_purposes(roll_programme(seed, type="ship's boat"))[1:])
        for seed in range(200)
    )
    assert boats.keys() == {(), ("cargo",), ("seating",)}
    assert 75 < boats[()] < 125


@pytest.mark.parametrize(
    ("value", "result"),
    [
        ("scout", "Scout Ship"),
        ("FREIGHTER", "Large Freighter"),
        ("mother-ship", "Town-Sized Mother Ship"),
        ("mothership", "Town-Sized Mother Ship"),
        ("battleship", "Battle Ship"),
        ("ships boat", "Ship's Boat"),
        ("yacht", "Nobleman's Yacht"),
        ("fighter", "Snub Fighter"),
    ],
)
def test_ship_types_match_abbreviations_and_variants(value: str, result: str) -> None:
    assert roll_programme(type=value).ship.type == result


def test_a_size_alone_picks_a_type_that_has_it() -> None:
    sizes = {row.result: row.sizes for row in list_final_rows(TABLES, "ship_type")}
    for size, seed in itertools.product(range(11), range(3)):
        rolled = roll_programme(seed, size=str(size)).ship
        assert rolled.size == size
        assert size in sizes[rolled.type]


@pytest.mark.parametrize("count", [1, 2, 3, 9, 15, 21, 50, 125])
def test_room_count_equals_the_rooms_option(count: int) -> None:
    assert {len(roll_programme(seed, rooms=count).suites) for seed in range(4)} == {count}


def test_with_and_without_apply_and_the_resolved_brief_reproduces_the_ship() -> None:
    for seed in range(25):
        brief = Brief(seed=str(seed), with_=("Cargo Bay:2, brig", "gym"), without=("staterooms",))
        resolved_brief, programme = roll_ship(brief)
        purposes = list_purposes(programme)
        purpose_counts = Counter("engine_room" if name == "power" else name for name in purposes)
        assert purpose_counts >= Counter(["cargo", "cargo", "cells", "gym", *ESSENTIALS])
        assert not purpose_counts["stateroom"]
        assert roll_ship(resolved_brief) == (resolved_brief, programme)


def test_name_changes_no_other_roll() -> None:
    named = roll_programme(3, name="Ada", underbelly="none")
    assert (named.name, named.vents, named.ship) == ("Ada", False, roll_programme(3).ship)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": "11"}, "0 to 10"),
        ({"size": "small"}, "0 to 10"),
        ({"type": "scuot ship"}, "Did you mean scout ship"),
        ({"type": "-"}, "not a type"),
        ({"type": "fighter", "rooms": 9}, "at most 2 rooms"),
        ({"type": "fighter", "with_": ("library",)}, "cockpit"),
        ({"type": "scout", "rooms": 40}, "at most 25"),
        ({"rooms": 126}, "at most 125"),
        ({"with_": ("moat",)}, "not a room"),
        ({"with_": ("cargo:0",)}, "invalid room count"),
        ({"with_": ("lounge",), "without": ("Lounge",)}, "both"),
        ({"without": ("bridge",)}, "as written"),
        ({"underbelly": "basement"}, "vents, none"),
    ],
)
def test_invalid_options_are_rejected(options: dict[str, object], message: str) -> None:
    with pytest.raises(InputError, match=message):
        roll_programme(**options)


def test_contents_reach_every_table_and_kind() -> None:
    roller = Roller("contents")
    contents = [item for n in range(6000) for item in roll_contents(str(n), "Room", TABLES, roller)]
    kinds = {"living", "dead", "undead", "weapon", "armour", "gear", "breach", "keycard"}
    assert {content.kind for content in contents} == kinds
    assert 0.85 < len(contents) / 6000 < 0.91  # 120 in 1,000 hold nothing
    assert_distribution(
        "tools", Counter(r.result for r in roller.log if r.subject == "Room: Tools")
    )
    assert {item.kind for item in contents if item.text.startswith("Blaster")} == {"weapon"}


@pytest.mark.parametrize(
    ("result", "count", "expected"),
    [
        ("Zombies", 1, "One zombie"),
        ("More Norms, unarmed", 7, "7 survivors, unarmed"),
        ("Vibroknife", 3, "3 vibroknives"),
        ("Pistol", 1, "Pistol (1 round)"),
        ("Rail Gun", 4, "Rail gun (4 rounds; damage 1d8\N{MULTIPLICATION SIGN}6; ignores armour)"),
    ],
)
def test_contents_are_formatted_as_plain_text(result: str, count: int, expected: str) -> None:
    row = next(row for row in list_final_rows(TABLES, "room_contents") if row.result == result)
    assert format_content(row, count) == expected
