"""Rolling of a spire station's programme (C1 to C26)."""

import math
from collections import defaultdict

from msgspec.structs import replace

from hullplan.model.brief import Brief
from hullplan.model.marks import KeyPassage
from hullplan.model.programme import Programme, ProgrammeRoom, Suite
from hullplan.model.station import RoomIds, SpireAllocation, SpireRooms
from hullplan.model.text import format_count
from hullplan.rules.rooms import choose_description, create_room, get_purpose_definition
from hullplan.rules.settlement import suites
from hullplan.rules.settlement.builder import SettlementBuilder, roll_constrained_programme
from hullplan.rules.settlement.catalogue import (
    get_module,
    load_station_catalogue,
)
from hullplan.rules.settlement.station_arrangement import (
    compute_min_spires,
    select_arrangement,
    select_spire_width,
)
from hullplan.rules.settlement.station_levels import SpireLevels, distribute_modules

_MIN_DOCKING_BAY_ZONES = 4  # a dock this large takes craft inside
_MAX_OVERFLOW_ZONES = 2  # a secondary part this small gets another purpose
_MIN_AREA_RATIO = 0.72  # of the rooms on a level to those on a higher one
_AREA_RATIO_PER_DECK = 0.06  # added for each deck between them
_CRAFT_LEVEL_AREA = 250  # squares of rooms on a level that is deep enough for a hangar
_ADDED_ZONE_AREA = 22  # typical squares in a zone of a service room
_MAX_ADDED_ROOMS = 3  # on one level
_DOMESTIC_PURPOSES = ("washroom", "laundry", "store")
_PLANT_PURPOSES = ("store", "pumps", "air_plant", "cold_store", "workshop")

SpireLevelKey = tuple[int, int]  # spire, deck
SuitesByLevel = dict[SpireLevelKey, list[Suite]]


def roll_station(brief: Brief) -> Programme:
    """Return the programme for a normalized station `brief`."""
    return roll_constrained_programme(brief, _roll_programme)


def get_module_names(programme: Programme) -> dict[str, str]:
    """Return the display name of each module marker in a station's `programme`."""
    station_names = load_station_catalogue().module_names
    names = {m: station_names.get(m, get_module(m).name) for m in programme.zones}
    annex = next((suite for suite in programme.suites if suite.module == "annex"), None)
    return names | ({"annex": annex.rooms[0].name} if annex else {})


def _roll_programme(brief: Brief, module_count: int | None) -> Programme:
    """Roll a station with `module_count` additional modules; None uses the default for its size."""
    builder = SettlementBuilder(brief, module_count)
    seed, roller = brief.seed, builder.roller
    shape, zones_per_level = select_spire_width(builder)
    min_spires = compute_min_spires(brief, builder.total_zones // zones_per_level)
    level_rng = roller.create_rng("levels")
    spires = distribute_modules(builder.zones, zones_per_level, min_spires, level_rng)
    level_count = sum(map(len, spires))
    roller.log_result("C14", "Zones on each level", zones_per_level)
    roller.log_result("C14", "Levels", level_count)
    roller.log_result(
        "C13", "Zones in reserve", max(0, builder.total_zones - level_count * zones_per_level)
    )
    roller.log_result("C15", "Spires", len(spires))

    level_suites = _create_level_suites(builder, spires)
    _add_services(builder, level_suites)
    all_suites = [suite for level in level_suites.values() for suite in level]
    stacks = [
        SpireRooms(
            levels=tuple(_list_room_ids(level_suites[spire, deck]) for deck in range(len(floors)))
        )
        for spire, floors in enumerate(spires)
    ]
    underbelly = builder.select_underbelly()
    station_names = {
        key: text.name for key, text in load_station_catalogue().wording.items() if text.name
    }
    connection, orbital = None, _list_room_ids([])
    if area := builder.select_annex_purpose(load_station_catalogue().areas, station_names):
        connection = builder.select_annex_connection("station_way")
        annex = _create_annex_suites(
            seed, area, builder.size.base_zone_size, connection == "shuttle"
        )
        if not brief.as_written and connection != "shuttle":
            annex = [_add_annex_store(seed, suite) for suite in annex[:-1]] + annex[-1:]
        all_suites += annex
        if connection == "shuttle":
            orbital = _list_room_ids(annex)
        else:
            stacks.append(
                SpireRooms(levels=tuple(_list_room_ids([suite]) for suite in annex), annex=True)
            )

    arrangement = select_arrangement(builder, len(stacks))
    station_suites = [
        replace(s, rooms=tuple(adapt_room_to_station(seed, r) for r in s.rooms)) for s in all_suites
    ]
    programme = builder.build_programme("station", shape, "space", underbelly, station_suites)
    spire_count_text = format_count(len(stacks), "spire")
    cellars = {
        load_station_catalogue().halls.get(above, above): tuple(
            adapt_room_to_station(seed, r) for r in below
        )
        for above, below in programme.cellars.items()
    }
    return replace(
        programme,
        facts=(*programme.facts, spire_count_text),
        public_facts=(*programme.public_facts, spire_count_text),
        annex_connection=connection,
        cellars=cellars,
        spires=SpireAllocation(
            zones_per_level=zones_per_level,
            stacks=tuple(stacks),
            orbital=orbital,
            arrangement=arrangement,
        ),
        passages=build_station_passages(
            len(stacks), level_count, bool(orbital), programme.basement
        ),
    )


def _list_room_ids(level: list[Suite]) -> RoomIds:
    return tuple(room.id for suite in level for room in suite.rooms)


def _create_level_suites(builder: SettlementBuilder, spires: list[SpireLevels]) -> SuitesByLevel:
    """Return the suites of each (spire, deck) for the module parts in `spires`."""
    seed = builder.brief.seed
    parts: dict[str, list[tuple[SpireLevelKey, int]]] = defaultdict(list)
    level_suites: SuitesByLevel = {}
    for spire, floors in enumerate(spires):
        for deck, floor in enumerate(floors):
            level_suites[spire, deck] = []
            for marker, zones in floor:
                parts[marker].append(((spire, deck), zones))

    blocks = parts.pop("HO")
    housing_suites = suites.iter_housing_suites(
        seed, [zones for _, zones in blocks], builder.population, builder.bunks.option_value
    )
    for marker, module_parts in parts.items():
        # The main hall is in the lowest of the largest parts; command uses its highest part.
        deck_order = -1 if marker == "CC" else 1
        module_parts.sort(
            key=lambda s: (0 if marker in ("CC", "PS") else -s[1], deck_order * s[0][1])
        )
        for instance_number, (level_key, zones) in enumerate(module_parts, 1):
            level_suites[level_key].append(
                _create_part_suite(builder, marker, zones, instance_number)
            )
    for level_key, zones in blocks:
        while zones:
            level_suites[level_key].append(housing_suite := next(housing_suites))
            zones -= housing_suite.rooms[0].zones
    return level_suites


def _create_part_suite(
    builder: SettlementBuilder, marker: str, zones: int, instance_number: int
) -> Suite:
    """Return the suite for one level's part of a module. `instance_number` 1 is the main part."""
    seed, use, as_written = builder.brief.seed, builder.use.option_value, builder.brief.as_written
    if marker == "MH":
        return suites.create_mess_suite(
            seed,
            zones,
            math.ceil(builder.population * zones / builder.zones["MH"]),
            instance_number,
        )
    suite = suites.create_module_suite(
        seed, marker, zones, use, as_written or instance_number > 1, instance_number
    )
    hall, *sides = suite.rooms
    purpose = load_station_catalogue().halls.get(hall.purpose, hall.purpose)
    overflow_purposes = load_station_catalogue().overflow.get(marker)
    if marker == "S" and use == "prison" and not as_written and instance_number % 4:
        purpose = "cells"
    elif (
        overflow_purposes
        and instance_number > 1
        and (zones <= _MAX_OVERFLOW_ZONES or marker == "CC")
    ):
        purpose = overflow_purposes[(instance_number - 2) % len(overflow_purposes)]
    elif marker == "LP" and zones >= _MIN_DOCKING_BAY_ZONES and instance_number == 1:
        purpose = "docking_bay"
    if purpose != hall.purpose:
        hall = create_room(seed, hall.id, purpose, hall.zones, hall.security)
    return replace(suite, rooms=(hall, *sides))


def _add_services(builder: SettlementBuilder, level_suites: SuitesByLevel) -> None:
    """Add each service room to the emptiest level of its type (housing or not) without one.

    Then add rooms to the lower levels, which are wider (C15).
    """
    rooms = {
        level_key: [r for s in level for r in s.rooms] for level_key, level in level_suites.items()
    }
    has_housing = {
        level_key: any(s.module == "HO" for s in level) for level_key, level in level_suites.items()
    }
    service_suites = builder.create_service_suites(
        [suite for level in level_suites.values() for suite in level]
    )
    for suite in service_suites:
        service_room = suite.rooms[0]
        is_domestic = service_room.purpose in ("washroom", "laundry")
        level_key = min(
            level_suites,
            key=lambda level_key: (
                has_housing[level_key] != is_domestic,
                sum(r.purpose == service_room.purpose for r in rooms[level_key]),
                sum(r.squares for r in rooms[level_key]) + 6 * level_key[1],
            ),
        )
        level_suites[level_key].append(suite)
        rooms[level_key].append(service_room)
    count = len(service_suites)
    if not builder.brief.as_written and builder.brief.rooms is None:
        for level_key, min_area in _compute_min_areas(rooms).items():
            level_rooms = rooms[level_key]
            purposes = _DOMESTIC_PURPOSES if has_housing[level_key] else _PLANT_PURPOSES
            for remaining_count in range(_MAX_ADDED_ROOMS, 0, -1):
                used_purposes = builder.excluded_purposes | {room.purpose for room in level_rooms}
                free_purposes = [purpose for purpose in purposes if purpose not in used_purposes]
                missing_area = min_area - sum(room.squares for room in level_rooms)
                # A large room needs a neighbour that can be its second exit.
                through_rooms = [room for room in level_rooms if room.allows_through_route]
                is_dead_end = len(through_rooms) == 1 and through_rooms[0].squares >= 30
                is_dead_end |= (
                    len(level_rooms) == 1
                    and not has_housing[level_key]
                    and level_rooms[0].purpose != "command"
                )
                if is_dead_end:
                    free_purposes = [p for p in free_purposes if get_purpose_definition(p).through]
                if free_purposes and (missing_area > _ADDED_ZONE_AREA / 2 or is_dead_end):
                    count += 1
                    purpose = free_purposes[(count + level_key[1]) % len(free_purposes)]
                    zones = min(3, max(1, round(missing_area / remaining_count / _ADDED_ZONE_AREA)))
                    room = create_room(builder.brief.seed, f"service{count}", purpose, zones)
                    level_rooms.append(room)
                    suite = Suite(module="service", rooms=(room,), district=0.5)
                    level_suites[level_key].append(suite)
    builder.log_service_count(count)


def _compute_min_areas(
    rooms: dict[SpireLevelKey, list[ProgrammeRoom]],
) -> dict[SpireLevelKey, float]:
    """Return the area of rooms that fills each level, which is wider than all those above it."""
    areas = {
        level_key: max(
            sum(room.squares for room in level),
            _CRAFT_LEVEL_AREA * any(room.purpose in ("hangar", "docking_bay") for room in level),
        )
        for level_key, level in rooms.items()
    }
    return {
        (spire, deck): max(
            area * (_MIN_AREA_RATIO + _AREA_RATIO_PER_DECK * (upper_deck - deck))
            for (other_spire, upper_deck), area in areas.items()
            if other_spire == spire and upper_deck >= deck
        )
        for spire, deck in rooms
    }


def _create_annex_suites(seed: str, purpose: str, zones: int, is_orbital: bool) -> list[Suite]:
    """Return the suites of an orbital, or those of an additional spire from the lowest up."""
    if is_orbital:
        room_sizes = [(purpose, 2 * zones), ("docking_clamps", 1), ("booth", 1)]
    else:
        room_sizes = [(purpose, zones), (purpose, zones), ("booth", 1)]
    return [
        Suite(
            module="annex", rooms=(create_room(seed, f"annex{index}", kind, size, 2),), district=1.0
        )
        for index, (kind, size) in enumerate(room_sizes, 1)
    ]


def _add_annex_store(seed: str, suite: Suite) -> Suite:
    """Return `suite` with a store, through which its hall has a second exit."""
    (hall,) = suite.rooms
    store = create_room(seed, f"{hall.id}-store", "store", 1, hall.security)
    return replace(suite, rooms=(hall, store))


def adapt_room_to_station(seed: str, original: ProgrammeRoom) -> ProgrammeRoom:
    """Return `original` with its station name and description, and with no dome."""
    text = load_station_catalogue().wording.get(original.purpose)
    if text is None:
        return replace(original, dome=False)
    return replace(
        original,
        dome=False,
        name=text.name or get_purpose_definition(original.purpose).name,
        description=choose_description(seed, original.purpose, text.lines),
    )


def build_station_passages(
    spire_count: int, level_count: int, has_orbital: bool, has_basement: bool
) -> tuple[KeyPassage, ...]:
    """Return the key's passages on movement through the station."""
    texts = {
        "Lifts and ladders": level_count > 1
        and "Deck A is the lowest. In each spire a lift stops at every level, and a ladder way "
        "beside it climbs one level at a time and needs no power.",
        "Bridges": spire_count > 1
        and "Bridges run from lobby to lobby, with a bulkhead at each end. On a deck with no "
        "bridge, the way to the next spire is up or down first, or outside in a suit.",
        "Service deck": has_basement
        and "It hangs below deck A, and the lifts do not reach it. Shafts drop to it from the "
        "power plant and from any cargo store or pod bay, with a hatch on the decks between. Each "
        "lobby on deck A above it has a floor hatch too.",
        "Orbital": has_orbital and "It keeps station a short way off, and is reached by shuttle.",
    }
    return tuple(
        KeyPassage(section="Getting about", heading=heading, text=text)
        for heading, text in texts.items()
        if text
    )
