"""The division of a large ship into areas, and the selection of one area alone (S4)."""

import itertools
from collections import Counter

from msgspec.structs import replace

from hullplan.model.brief import Brief
from hullplan.model.errors import InputError
from hullplan.model.programme import Programme
from hullplan.model.ship import ShipExit, ShipPart
from hullplan.model.text import match_choice
from hullplan.rules.ship.links import LinkGraph, parse_link_method
from hullplan.rules.ship.tables import AREA_NAMES, roll_allowed_row

DIVISIONS = ("lengths", "floors", "sides")
MAX_DECKS_BY_DIVISION = {"floors": 1, "sides": 2}  # in one area
_QUARTERS = (
    ShipPart(name="Fore-port", side=-1, position=0.72),
    ShipPart(name="Fore-starboard", side=1, position=0.72),
    ShipPart(name="Aft-port", side=-1, position=0.25),
    ShipPart(name="Aft-starboard", side=1, position=0.25),
)
_PARTS_BY_COUNT = {
    2: (ShipPart(name="Port", side=-1), ShipPart(name="Starboard", side=1)),
    3: (ShipPart(name="Fore", position=0.85), *_QUARTERS[2:]),
    4: _QUARTERS,
    5: (ShipPart(name="Bow", position=0.95), *_QUARTERS),
}


def shares_one_hull(brief: Brief) -> bool:
    """Return whether the areas of `brief` are floors or sides, which share their maps."""
    return brief.division in MAX_DECKS_BY_DIVISION


def normalize_area_options(brief: Brief) -> Brief:
    """Return `brief` with a canonical `division`. Raise InputError for conflicting options."""
    if brief.division is not None:
        brief = replace(brief, division=match_choice(brief.division, DIVISIONS, "division"))
    conflicts = {
        "division": {"as_written": brief.as_written and shares_one_hull(brief), "room": brief.room},
        "only": {
            "division": shares_one_hull(brief),
            "room": brief.room,
            "rooms": brief.rooms,
            "with": brief.with_,
        },
    }
    for option, others in conflicts.items():
        names = [name for name, value in others.items() if value]
        if getattr(brief, option) is not None and names:
            problem = f"cannot be combined with {' or '.join(names)}"
            raise InputError(problem, "Remove one of them.", field=option)
    return brief


def list_area_names(brief: Brief, count: int) -> tuple[str, ...]:
    """Return the names of `count` areas. Raise InputError if `brief` needs several and has one."""
    if count == 1 and (brief.division or brief.only):
        field = "division" if brief.division else "only"
        raise InputError("this ship has one area", "Choose a size of 7 to 10.", field=field)
    if brief.division == "floors":
        return tuple(f"Deck {letter}" for letter in "ABCDE"[:count])
    if brief.division == "sides":
        return tuple(part.name for part in _PARTS_BY_COUNT[count])
    return AREA_NAMES[count - 1]


def list_parts(brief: Brief, count: int) -> tuple[ShipPart | None, ...]:
    """Return the part of the hull that each of `count` areas is confined to, if any."""
    return _PARTS_BY_COUNT[count] if brief.division == "sides" else (None,) * count


def merge_area_graphs(brief: Brief, graphs: list[LinkGraph], cabins: list[int]) -> LinkGraph:
    """Return one graph of areas that share a hull, each linked to the next."""
    first = graphs[0]
    rooms = [room for graph in graphs for room in graph.rooms]
    merged = LinkGraph(rooms, first.names, first.tables, first.roller, len(rooms))
    for index, graph in enumerate(graphs):
        base = len(graphs) - 1 - index if brief.division == "floors" else 0
        merged.heights |= {room: base + graph.compute_deck(room) for room in graph.rooms}
        merged.links += graph.links
    merged.components = dict.fromkeys(rooms, rooms)
    table = first.tables["connection_method"]
    # A corridor runs between the sides, so their rooms cannot share a wall.
    rows = [r for r in table.rows if parse_link_method(r.result).kind != "doorway"] or table.rows
    for fore, aft in itertools.pairwise(graphs):
        a, b = fore.rooms[-1], aft.rooms[0]
        rng, subject = first.roller.create_rng(f"join/{b}"), merged.format_subject(a, b)
        row = roll_allowed_row(first.roller, "S4", subject, table, rng, rows.__contains__)
        merged.add_link(a, b, parse_link_method(row.result))
    merged.add_corridors(cabins)
    return merged


def select_area(programme: Programme, name: str) -> Programme:
    """Return `programme` with only the area `name`. Its links to others become exits."""
    ship = programme.ship
    assert ship
    names = [area.lower() for area in ship.areas]
    area = names.index(match_choice(name, names, "only"))
    berths = {berth.room: berth for berth in ship.berths}
    exits = [
        ShipExit(
            deck=near.deck,
            direction=1 if far.area < area else -1,
            kind=link.kind,
            label=ship.areas[far.area],
            area_count=area if far.area < area else len(names) - 1 - area,
        )
        for link in ship.links
        for near, far in itertools.permutations(berths[room] for room in link.rooms)
        if near.area == area != far.area
    ]
    room_ids = {room for room, berth in berths.items() if berth.area == area}
    suites = tuple(suite for suite in programme.suites if suite.rooms[0].id in room_ids)
    zones = Counter[str]()
    for suite in suites:
        zones[suite.module] += suite.rooms[0].zones
    return replace(
        programme,
        facts=(*programme.facts, ship.areas[area]),
        public_facts=(*programme.public_facts, ship.areas[area]),
        suites=suites,
        zones=dict(zones),
        ship=replace(
            ship,
            areas=(ship.areas[area],),
            berths=tuple(replace(b, area=0) for b in ship.berths if b.room in room_ids),
            links=tuple(link for link in ship.links if room_ids.issuperset(link.rooms)),
            exits=tuple(exits),
        ),
    )
