"""Rolling of a colony or station that contains user-defined rooms."""

import math
from collections import Counter
from collections.abc import Callable, Mapping

from msgspec.structs import replace

from hullplan.model.base import create_rng
from hullplan.model.brief import Brief
from hullplan.model.constraints import RoomConstraint
from hullplan.model.errors import InputError
from hullplan.model.programme import SINGLE_ROW_DIVISIONS, Programme, ProgrammeRoom, Suite
from hullplan.model.station import DOCK_KIND_BY_PURPOSE, MAX_SPIRE_LEVELS, SpireRooms
from hullplan.rules.constraints.validation import (
    find_room_clusters,
    raise_problems,
    should_roll_other_rooms,
    validate_hidden_rooms,
)
from hullplan.rules.settlement import suites
from hullplan.rules.settlement.builder import (
    MIN_SETTLEMENT_ROOMS,
    count_rooms,
    format_population_fact,
)
from hullplan.rules.settlement.catalogue import (
    load_settlement_catalogue,
    load_settlement_tables,
    load_station_catalogue,
)
from hullplan.rules.settlement.listed_rooms import create_listed_rooms, get_module_marker
from hullplan.rules.settlement.options import (
    GROUND_SUBSTITUTES,
    parse_requested_modules,
    requires_sub_basement,
)
from hullplan.rules.settlement.station import adapt_room_to_station, build_station_passages
from hullplan.rules.tables import FootprintRecord, Roller, WholeSiteRecord

_ENTRANCE_PURPOSES = ("airlock", "garage", "hangar", "docking_bay", "pod_bay", "docking_clamps")
_TARGET_LEVEL_AREA = 105  # squares of rooms
_MAX_BERTHS_PER_LEVEL = 2

SuiteGroup = list[Suite]  # suites that must share a level
_LARGE_CLUSTER_AREA = 130  # squares
# The numbers of corridor-facing rooms that suit each footprint shape.
_ROOM_COUNTS_BY_SHAPE = {
    "row": range(8),
    "square": range(4, 99),
    "l": range(7, 99),
    "c": range(10, 99),
    "plus": range(12, 99),
    "h": range(15, 99),
}


def roll_settlement_with_rooms(
    brief: Brief, roll_programme: Callable[[Brief], Programme]
) -> Programme:
    """Return the programme for a normalized `brief` that lists rooms, based on `roll_programme`."""
    option_names = ("without", "size", "population", "bunks", "way", "spire")
    area = {"area": brief.area != "none" and brief.area}
    rolls_rest = should_roll_other_rooms(
        brief, True, {name: getattr(brief, name) for name in option_names} | area
    )
    for number, spec in enumerate(brief.room, 1):
        if spec.area is not None:
            problem = f"a {brief.kind} has no areas or sectors to choose from"
            raise InputError(problem, "Leave it out.", field=f"room {number}: area")
    is_station = brief.kind == "station"
    guess_roller = Roller(brief.seed)
    substitutes = load_station_catalogue().halls if is_station else GROUND_SUBSTITUTES
    rooms, constraints = create_listed_rooms(brief, substitutes, guess_roller)
    _validate_module_zones(brief, rooms)
    validate_hidden_rooms(
        constraints, DOCK_KIND_BY_PURPOSE if is_station else (*_ENTRANCE_PURPOSES, "pad")
    )
    _validate_landing_pads(rooms, constraints)
    user_suites = [_create_user_suite(room) for room in rooms]
    if rolls_rest:
        spire = brief.spire or (_choose_spire_width(rooms, brief.seed) if is_station else None)
        rolled = _roll_base_programme(user_suites, replace(brief, spire=spire), roll_programme)
        programme = _merge_user_suites(rolled, user_suites)
    else:
        # A sub-basement has rooms of its own, so it is built only on request.
        underbelly = brief.underbelly or ("both" if requires_sub_basement(brief) else "vents")
        rolled = roll_programme(
            replace(brief, size="small", population=1, area="none", underbelly=underbelly)
        )
        programme = _build_sparse_programme(rolled, user_suites, brief.seed)
        programme = (
            programme
            if is_station or brief.shape
            else _choose_compact_footprint(programme, brief.seed)
        )
    zones = Counter[str]()
    for suite in programme.suites:
        if suite.module not in ("service", "annex"):
            zones[suite.module] += sum(room.zones for room in suite.rooms)
    log = (*programme.log, *guess_roller.log)
    programme = replace(programme, zones=dict(zones), constraints=tuple(constraints), log=log)
    return _reassign_station_levels(programme, brief) if is_station else programme


def _validate_module_zones(brief: Brief, rooms: list[ProgrammeRoom]) -> None:
    """Reject a zone count in `with` for a module that a listed room replaces."""
    zone_counts = parse_requested_modules(brief)
    for room in rooms:
        if zone_count := zone_counts.get(room.purpose) or zone_counts.get(
            get_module_marker(room.purpose)
        ):
            problem = (
                f'the listed room "{room.name}" changes the module that has {zone_count} zones'
            )
            raise InputError(
                problem, "Remove the zone count, and give the room a size.", field="with"
            )


def _validate_landing_pads(rooms: list[ProgrammeRoom], constraints: list[RoomConstraint]) -> None:
    """Raise InputError for a second landing pad, or for a pad with an adjacency constraint."""
    pads = [room for room in rooms if room.purpose == "pad"]
    if len(pads) > 1:
        problem = f"{' and '.join(pad.name for pad in pads)}: a colony has one landing pad"
        raise InputError(problem, "Make the others hangars.", field="room")
    for pad in pads:
        descriptions = [
            description
            for constraint in constraints
            for description, other in zip(
                constraint.describe_layout_constraints(),
                (*constraint.next_to, constraint.through),
                strict=False,
            )
            if other and pad.name in (constraint.name, other)
        ]
        fix = "Remove that constraint, or make it a hangar."
        raise_problems(
            [
                (f"{description}: a landing pad cannot adjoin a room", fix)
                for description in descriptions
            ],
            "room",
        )


def _create_user_suite(room: ProgrammeRoom) -> Suite:
    marker = get_module_marker(room.purpose)
    module = load_settlement_catalogue().modules.get(marker)
    if module and module.security != room.security:  # a guess, which is never locked
        marker, module = "service", None
    access = module.access if module and module.hall == room.purpose else "inner"
    if room.purpose == "observation_deck" and not (room.secret or room.is_constrained):
        access = "view"
    district = module.district if module else 0.6
    return Suite(module=marker, rooms=(room,), district=district, access=access)


def _roll_base_programme(
    user_suites: list[Suite], brief: Brief, roll_programme: Callable[[Brief], Programme]
) -> Programme:
    """Roll the programme that `user_suites` will join.

    It is small by default, or sized so that the merged result has about `brief.rooms` rooms.
    """
    if brief.rooms is None:
        return roll_programme(
            brief if brief.size or brief.population else replace(brief, size="small")
        )
    if brief.rooms < len(user_suites):
        problem = f"{brief.rooms} is fewer than the {len(user_suites)} that you list"
        raise InputError(problem, "Ask for more, or leave it out.", field="rooms")
    initial = roll_programme(brief)
    excess = count_rooms(_merge_user_suites(initial, user_suites)) - count_rooms(initial)
    return roll_programme(replace(brief, rooms=max(MIN_SETTLEMENT_ROOMS, brief.rooms - excess)))


def _merge_user_suites(rolled: Programme, user_suites: list[Suite]) -> Programme:
    remaining, replaced = remove_replaced_rooms(
        rolled.suites, user_suites, protected_modules=("HO", "annex")
    )
    # A listed airlock inherits the district of the rolled one that it replaces.
    user_suites = [
        replace(suite, district=replaced[suite.rooms[0].id].district)
        if suite.module == "EA" and suite.rooms[0].id in replaced
        else suite
        for suite in user_suites
    ]
    roller = Roller("")
    log_listed_rooms(roller, user_suites, replaced)
    return replace(rolled, suites=(*remaining, *user_suites), log=(*rolled.log, *roller.log))


def remove_replaced_rooms(
    rolled: tuple[Suite, ...], user_suites: list[Suite], protected_modules: tuple[str, ...]
) -> tuple[list[Suite], dict[str, Suite]]:
    """Remove one rolled room of the same purpose for each of `user_suites`.

    Returns the remaining suites, and the replaced room's suite by the listed room's id. A hall is
    removed with its side rooms. Suites of `protected_modules` are never changed.
    """
    remaining, replaced = list(rolled), {}
    for user_suite in user_suites:
        room = user_suite.rooms[0]
        # An unlocked guess does not replace a locked room, such as the power plant.
        is_unlocked_guess = user_suite.module == "service" != get_module_marker(room.purpose)
        matches = [
            (room_index, index)
            for index, suite in enumerate(remaining)
            for room_index, other in enumerate(suite.rooms)
            if other.purpose == room.purpose and suite.module not in protected_modules
        ]
        if matches and not is_unlocked_guess:
            room_index, index = min(matches)
            suite = remaining.pop(index)
            replaced[room.id] = replace(suite, rooms=(suite.rooms[room_index],))
            if room_index:
                other_rooms = suite.rooms[:room_index] + suite.rooms[room_index + 1 :]
                remaining.insert(index, replace(suite, rooms=other_rooms))
    return remaining, replaced


def log_listed_rooms(
    roller: Roller, user_suites: list[Suite], replaced: Mapping[str, Suite]
) -> None:
    for room in (suite.rooms[0] for suite in user_suites):
        old_suite = replaced.get(room.id)
        result = f"Replaces {old_suite.rooms[0].name}" if old_suite else "Added"
        roller.log_result("Plot", room.name, result, "chosen")


def _choose_compact_footprint(programme: Programme, seed: str) -> Programme:
    """Return `programme` with a footprint that suits its few rooms.

    Few rooms cannot line the arms of a large footprint, and one cluster cannot terminate two arms.
    """
    rooms = [suite.rooms[0] for suite in programme.suites if suite.access != "outdoor"]
    frontage_count = sum(not (room.parent_id or room.secret) for room in rooms)
    cluster_count = sum(
        any(not room.secret for room in cluster) for cluster in find_room_clusters(rooms)
    )
    shapes = [
        shape
        for shape, count_range in _ROOM_COUNTS_BY_SHAPE.items()
        if frontage_count in count_range and cluster_count > 1
    ]
    shape = create_rng(seed, "rules/plot/shape").choice(shapes or ["square"])
    rows = load_settlement_tables()["colony_shape"].rows_by_option
    roller = Roller(seed)
    roller.log_result(
        "C12",
        "Footprint",
        rows[shape].result if shape in rows else "One corridor",
        record_type=FootprintRecord,
    )
    divisions = rows[shape].grid if shape in rows else SINGLE_ROW_DIVISIONS
    other_records = (record for record in programme.log if not isinstance(record, FootprintRecord))
    log = (*other_records, *roller.log)
    return replace(programme, shape=shape, divisions=divisions, log=log)


def _choose_spire_width(rooms: list[ProgrammeRoom], seed: str) -> str:
    """Return a spire width for the largest cluster of `rooms`, which must fit on one level."""
    max_cluster_area = max(
        sum(room.squares for room in cluster) for cluster in find_room_clusters(rooms)
    )
    widths = ["large", "medium"] if max_cluster_area < _LARGE_CLUSTER_AREA else ["large"]
    return create_rng(seed, "rules/plot/spire").choice(widths)


def _build_sparse_programme(rolled: Programme, user_suites: list[Suite], seed: str) -> Programme:
    """Return `rolled` with only `user_suites`, plus an airlock if none of them is an entrance."""
    roller = Roller(seed)
    roller.log = [record for record in rolled.log if isinstance(record, WholeSiteRecord)]
    log_listed_rooms(roller, user_suites, {})
    purposes = {suite.rooms[0].purpose for suite in user_suites}
    if purposes.isdisjoint(("airlock",) if "pad" in purposes else _ENTRANCE_PURPOSES):
        user_suites = [*user_suites, suites.create_module_suite(seed, "EA", 1, "", True)]
        roller.log_result("Plot", "Way in", "An airlock is added", "repaired")
    population_fact = format_population_fact(rolled.population)
    return replace(
        rolled,
        suites=tuple(user_suites),
        facts=tuple(fact for fact in rolled.facts if fact != population_fact),
        population=0,
        sparse=True,
        log=tuple(roller.log),
    )


def _reassign_station_levels(programme: Programme, brief: Brief) -> Programme:
    """Return `programme` with its spires rebuilt to include the listed rooms of `brief`."""
    assert programme.spires
    descriptions = {
        constraint.room: spec.description
        for constraint, spec in zip(programme.constraints, brief.room, strict=True)
    }
    suites = {suite.rooms[0].id: suite for suite in programme.suites}
    for room_id in suites if programme.sparse else descriptions:
        (room,) = suites[room_id].rooms
        station_room = adapt_room_to_station(brief.seed, room)
        room = (
            replace(room, dome=False)
            if descriptions.get(room_id)
            else replace(station_room, name=room.name)
        )
        suites[room_id] = replace(suites[room_id], rooms=(room,))
    main_stacks = [stack for stack in programme.spires.stacks if not stack.annex]
    spires: list[list[tuple[float, SuiteGroup]]] = []
    for stack in main_stacks:
        ids = [] if programme.sparse else [name for ids in stack.levels for name in ids]
        spires.append(_assign_heights_in_order([[suites[name]] for name in ids if name in suites]))
    rng = create_rng(brief.seed, "rules/plot/levels")
    rooms = [suites[name].rooms[0] for name in (suites if programme.sparse else descriptions)]
    for cluster in find_room_clusters(rooms):
        group = [suites[room.id] for room in cluster]
        height = _compute_preferred_height(group)
        spire = min(
            spires, key=lambda spire: _compute_floor_area([s for _, group in spire for s in group])
        )
        spire = spires[0] if height == 1 else spires[-1] if height == 0 else spire
        jitter = rng.uniform(-0.06, 0.06)
        spire.append((height + jitter if 0 < height < 1 else height, group))
    stacks = [
        _pack_levels(
            [group for _, group in sorted(spire, key=lambda pair: pair[0])], len(stack.levels)
        )
        for spire, stack in zip(spires, main_stacks, strict=True)
        if spire
    ]
    level_count = sum(len(stack.levels) for stack in stacks)
    stacks += [stack for stack in programme.spires.stacks if stack.annex]
    return replace(
        programme,
        suites=tuple(suites.values()),
        spires=replace(programme.spires, stacks=tuple(stacks)),
        passages=build_station_passages(
            len(stacks), level_count, bool(programme.spires.orbital), programme.basement
        ),
    )


def _compute_preferred_height(group: SuiteGroup) -> float:
    """Return the preferred height of `group`, from 0 (lowest) to 1 (highest)."""
    purposes = [suite.rooms[0].purpose for suite in group if not suite.rooms[0].secret]
    if "command" in purposes or "power" in purposes:
        return float("power" not in purposes)
    heights = [load_station_catalogue().get_height(suite.module) for suite in group]
    return min(0.92, max(0.08, sum(heights) / len(heights)))


def _assign_heights_in_order(groups: list[SuiteGroup]) -> list[tuple[float, SuiteGroup]]:
    """Pair `groups` with their sorted preferred heights, so that they keep their order."""
    return list(zip(sorted(map(_compute_preferred_height, groups)), groups, strict=True))


def _compute_floor_area(suites: SuiteGroup) -> int:
    return sum(room.squares for suite in suites for room in suite.rooms)


def _count_berths(suites: SuiteGroup) -> int:
    return sum(room.purpose in DOCK_KIND_BY_PURPOSE for suite in suites for room in suite.rooms)


def _pack_levels(groups: list[SuiteGroup], rolled_levels: int) -> SpireRooms:
    """Pack `groups` in order into levels of similar area, since a spire only narrows upwards."""
    total = sum(map(_compute_floor_area, groups))
    target_area = max(
        _TARGET_LEVEL_AREA,
        total / max(rolled_levels, MAX_SPIRE_LEVELS - 2),
        *map(_compute_floor_area, groups),
    )
    count = min(len(groups), max(2, math.ceil(total / target_area)))
    while True:
        levels: list[SuiteGroup] = [[]]
        remaining_area = total
        for group in groups:
            current = levels[-1]
            area_limit = 1.1 * remaining_area / max(1, count - len(levels) + 1)
            is_full = _compute_floor_area(current) + _compute_floor_area(group) / 2 > area_limit
            is_crowded = (
                _count_berths(group)
                and _count_berths(current + group) > _MAX_BERTHS_PER_LEVEL
                and count > 1
            )
            if current and (is_full or is_crowded) and not all(s.rooms[0].secret for s in current):
                remaining_area -= _compute_floor_area(current)
                levels.append([])
            levels[-1] += group
        if len(levels) <= MAX_SPIRE_LEVELS:
            ids = (tuple(room.id for s in level for room in s.rooms) for level in levels)
            return SpireRooms(levels=tuple(ids))
        count -= 1
