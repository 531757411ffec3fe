"""Build a station's spires from its programme: position them, bridge them and plan each level."""

import contextlib
import itertools
import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import get_args

from hullplan.geometry.rects import DIRECTIONS, Cell
from hullplan.layout.station import spire_grid
from hullplan.layout.station.atrium import build_atrium_features
from hullplan.layout.station.constrained_placement import plan_constrained_level
from hullplan.layout.station.docking_arm import extend_with_arm
from hullplan.layout.station.floorplan import (
    MIN_LEVEL_RADIUS,
    SpireFloorPlan,
    SpireLevelRequest,
    SpireRoomRequest,
    plan_level,
)
from hullplan.layout.station.outline import compute_flat_radius, create_level_outline
from hullplan.model.errors import NoFitError
from hullplan.model.floor_features import FloorFeature
from hullplan.model.programme import Programme, ProgrammeRoom, Suite
from hullplan.model.station import (
    DOCK_KIND_BY_PURPOSE,
    GRID_BRIDGE_HEIGHT_COUNT,
    MIN_TWO_ROW_SPIRES,
    PURPOSES_OVER_SERVICE_DECK,
    ElevationBridge,
    RoomIds,
    SpireShape,
)

_SPIRE_GAP = 4  # squares between the widest levels of neighbouring spires
_VARIANT_COUNT = 64
_TAPER_RATIO = 0.4  # the lowest level's extra radius, as a fraction of the highest level's
_MAX_OUTLINE_RATIO = 2.5  # taper enlarges a level to at most this multiple of its rooms' area
_MAX_SLIM_AREA = 85  # squares of rooms on the highest level of a spire with an offset core
_CORE_OFFSET = 2
_VOID_AREAS = (14, 15, 16, 18, 20)  # like those of secret rooms
_VOID_DECK_INTERVAL = 3
_MIN_ATRIUM_RADIUS = 8
_ATRIUM_PROBABILITY = 0.6  # for each spire that is wide enough
_MIN_GROWING_AREA = 22  # a smaller room takes little of its level's spare floor
_MIN_EQUIPMENT_ROOM_AREA = 42  # squares needed for a pod or gun between slanted walls
_MIN_SHUTTLE_HANGAR_AREA = 220  # squares; a hangar of this size is deep enough for a shuttle
# By purpose: a room's minimum breadth and minimum length of straight outer wall.
_OUTER_ROOM_MINIMUMS = {
    "airlock": (3, 2),
    "hangar": (8, 6),
    "docking_bay": (8, 6),
    "pod_bay": (5, 2),
    "docking_clamps": (4, 2),
    "escape": (5, 2),
    "defence": (5, 0),
}
_WIDE_ROOM_PURPOSES = ("power", "command", "barracks", "cells", "range", "hydroponics")


@dataclass(eq=False)
class SpireLevel:
    """One level of one spire."""

    suites: list[Suite]
    spokes: list[int] = field(default_factory=list)  # the sides that have a bridge
    door_sides: dict[str, int] = field(default_factory=dict)  # the outer door's side, by room id
    arm_lengths: dict[str, int] = field(default_factory=dict)  # of docking arms, by room id
    hub_features: tuple[FloorFeature, ...] = ()  # its part of an atrium
    plan: SpireFloorPlan = field(init=False)

    @property
    def floor_area(self) -> int:
        """The total area that its rooms request."""
        return sum(room.squares for room in self.rooms)

    @property
    def rooms(self) -> list[ProgrammeRoom]:
        """The rooms in plan order, with each hall between its side rooms."""
        return [room for suite in self.suites for room in _order_suite_rooms(suite)]

    @property
    def berths(self) -> list[ProgrammeRoom]:
        return [room for room in self.rooms if room.purpose in DOCK_KIND_BY_PURPOSE]


@dataclass(eq=False)
class Spire:
    """A stack of levels around one core, lowest first."""

    levels: list[SpireLevel]
    family: SpireShape
    is_annex: bool = False
    cell: Cell = (0, 0)  # its column and row
    open_sides: list[int] = field(default_factory=lambda: [0, 1, 2, 3])
    position: Cell = (0, 0)  # its centre, in squares
    core_offset: int = 0  # of the lift, in squares south of the centre
    service_level: SpireLevel | None = None

    @property
    def ladder_row(self) -> int:
        """The row of the landing that holds the ladder and the hatch, on the lift's inner side."""
        return self.core_offset + (1 if self.core_offset < 0 else -2)

    def has_purpose(self, *purposes: str) -> bool:
        return any(room.purpose in purposes for level in self.levels for room in level.rooms)

    def get_level(self, deck: int) -> SpireLevel | None:
        """Return the level at `deck`, or None if there is none. Deck -1 is the service deck."""
        if deck < 0:
            return self.service_level
        return self.levels[deck] if deck < len(self.levels) else None


def build_spires(
    programme: Programme, rng: random.Random
) -> tuple[list[Spire], list[ElevationBridge]]:
    """Return the spires in numbering order, and their bridges. The first is near the origin."""
    assert programme.spires
    arrangement = programme.spires.arrangement or (
        "row" if len(programme.spires.stacks) < MIN_TWO_ROW_SPIRES else "cluster"
    )
    weights = (0, 0, 1, 3) if arrangement == "grid" else (5, 5, 1, 1)
    main_family, alternate_family = rng.choices(get_args(SpireShape), weights, k=2)
    spires = [
        Spire(
            [create_spire_level(programme, ids) for ids in stack.levels], main_family, stack.annex
        )
        for stack in programme.spires.stacks
    ]
    for spire in spires:
        if spire.is_annex or (len(spires) > 2 and spire.has_purpose("power")):
            spire.family = alternate_family
    cells = spire_grid.arrange_spires([_build_cell_request(s, rng) for s in spires], arrangement)
    for spire, cell in zip(spires, cells, strict=True):
        spire.cell, spire.open_sides = cell, spire_grid.find_open_sides(cell, cells)
    spires.sort(key=lambda spire: spire.cell[::-1])
    requests, cells = (
        [_build_cell_request(spire, rng) for spire in spires],
        [spire.cell for spire in spires],
    )
    # Prefer two common decks for bridges, so that each of them is one connected map.
    min_level_count = min(len(spire.levels) for spire in spires if not spire.is_annex)
    concourses = rng.choice((0, 1, 1)), max(2, min_level_count - rng.choice((2, 3)))
    height_count = GRID_BRIDGE_HEIGHT_COUNT if arrangement == "grid" else 2
    bridges = [
        bridge
        for pair in spire_grid.choose_bridge_pairs(requests, cells, arrangement, rng)
        for bridge in _add_bridges(spires, pair, concourses, height_count, rng)
    ]
    for spire in spires:
        plan_spire(spire, rng)
    _position_spires(spires)
    return spires, bridges


def create_spire_level(programme: Programme, room_ids: RoomIds) -> SpireLevel:
    return SpireLevel([suite for suite in programme.suites if suite.rooms[0].id in room_ids])


def _order_suite_rooms(suite: Suite) -> list[ProgrammeRoom]:
    """Return the rooms of `suite` with the hall between its first two side rooms."""
    hall, *side_rooms = suite.rooms
    side_rooms.sort(key=lambda room: not room.secret)
    return [*side_rooms[1:2], hall, *side_rooms[:1], *side_rooms[2:]]


def _build_cell_request(spire: Spire, rng: random.Random) -> spire_grid.SpireCellRequest:
    berth_count = max(sum(r.purpose != "airlock" for r in level.berths) for level in spire.levels)
    has_airlock = spire.has_purpose("airlock")
    if spire.is_annex:
        return spire_grid.SpireCellRequest(2, 1, frozenset())
    east_fraction = (
        0
        if spire.has_purpose("power")
        else 0.5
        if spire.has_purpose("command")
        else 0.15
        if spire.has_purpose(*PURPOSES_OVER_SERVICE_DECK)
        else rng.uniform(0.4, 1)
    )
    modules = {suite.module for level in spire.levels for suite in level.suites}
    return spire_grid.SpireCellRequest(
        max(berth_count, has_airlock),
        east_fraction,
        frozenset(modules - {"HO", "MH", "EA", "service"}),
    )


def _add_bridges(
    spires: Sequence[Spire],
    pair: tuple[int, int],
    concourses: tuple[int, int],
    height_count: int,
    rng: random.Random,
) -> list[ElevationBridge]:
    """Bridge `pair` at `height_count` separate decks with free sides, and record the spokes."""
    pair_spires = [spires[index] for index in pair]
    height = min(len(spire.levels) for spire in pair_spires)

    def compute_deck_cost(deck: int) -> float:
        cost = rng.random() - 3 * (deck in concourses)
        for level in (spire.levels[deck] for spire in pair_spires):
            used_side_count = len(level.berths) + len(level.spokes)
            max_room_area = max(room.squares for room in level.rooms)
            cost += 100 * (used_side_count >= 4) + 0.5 * used_side_count + max_room_area / 120
            cost += 2 * any(room.purpose == "command" for room in level.rooms)
        return cost

    costs = [compute_deck_cost(deck) for deck in range(height)]
    decks = min(
        itertools.combinations(range(height), min(height_count, height)),
        key=lambda selection: (
            sum(costs[d] for d in selection)
            + 1.2 * abs(selection[-1] - selection[0] - height * 0.45)
            + sum(b - a == 1 for a, b in itertools.pairwise(selection))
        ),
    )
    for deck in decks:
        for source, target in (pair_spires, pair_spires[::-1]):
            source.levels[deck].spokes.append(spire_grid.get_side_towards(source.cell, target.cell))
    return [ElevationBridge(pair, deck) for deck in decks]


def plan_spire(spire: Spire, rng: random.Random) -> None:
    """Plan the levels of `spire` from the top down, widening towards the foot (C15)."""
    has_constraints = any(room.is_constrained for level in spire.levels for room in level.rooms)
    if not has_constraints and spire.levels[-1].floor_area <= _MAX_SLIM_AREA:
        # A central core would leave only a narrow ring of floor.
        spire.core_offset = rng.choice((-1, -1, 1)) * _CORE_OFFSET
    above: SpireLevel | None = None
    needs_atrium = rng.random() < _ATRIUM_PROBABILITY
    void_phase = rng.randrange(_VOID_DECK_INTERVAL)
    for deck, level in reversed(list(enumerate(spire.levels))):
        radius = _compute_tapered_radius(spire, deck) if above else MIN_LEVEL_RADIUS
        _choose_door_sides(level, spire, rng)
        suites = [*map(_order_suite_rooms, level.suites)]
        groups = tuple(
            tuple(_build_room_request(room, level.door_sides.get(room.id)) for room in rooms)
            for rooms in suites
        )
        spare_area = create_level_outline(spire.family, radius).area - 1.15 * level.floor_area
        spare_area -= 16 + 2 * (radius - 2) * len(level.spokes)
        # A secret room takes the position of its level's void.
        has_void = deck % _VOID_DECK_INTERVAL == void_phase and spare_area >= 2 * _VOID_AREAS[-1]
        has_void &= not any(room.secret for room in level.rooms)
        is_below_atrium = bool(
            above and above.plan.circulation.style == "atrium" and not above.hub_features
        )
        can_start_atrium = 0 < deck <= len(spire.levels) // 2 and radius >= _MIN_ATRIUM_RADIUS
        corridor_sides = level.spokes
        if any(map(_is_through_command, level.rooms)):  # its second exit needs a spoke (C18)
            free_sides = [side for side in (1, 3, 2, 0) if side not in level.door_sides.values()]
            corridor_sides = [*{*corridor_sides, *free_sides[:1]}]
        request = SpireLevelRequest(
            spire.family,
            groups,
            tuple(sorted(corridor_sides)),
            radius,
            rng.randrange(_VARIANT_COUNT),
            spire.core_offset,
            void_area=rng.choice(_VOID_AREAS) * has_void,
            prefers_atrium=is_below_atrium or (needs_atrium and can_start_atrium),
            above=above.plan.circulation if above else None,
        )
        if any(room.is_constrained for room in level.rooms):
            level.plan = plan_constrained_level(suites, request, rng)
        else:
            level.plan = plan_level(request)
        if above and is_below_atrium:
            above.hub_features, level.hub_features = build_atrium_features(
                above.plan, level.plan, spire.core_offset
            )
            needs_atrium &= not level.hub_features
        above = level
    for level in spire.levels:
        _add_docking_arms(level, spire.family)


def _compute_tapered_radius(spire: Spire, deck: int) -> int:
    """Return the minimum radius of `deck`, whose higher levels are already planned."""
    top_deck, top_radius = len(spire.levels) - 1, spire.levels[-1].plan.radius
    taper = min(max(3, round(_TAPER_RATIO * top_radius)), (top_deck + 2) // 2)
    radius = top_radius + round(taper * (top_deck - deck) / top_deck + 0.1)
    max_area = _MAX_OUTLINE_RATIO * spire.levels[deck].floor_area + 30
    while radius > top_radius and create_level_outline(spire.family, radius).area > max_area:
        radius -= 1
    return max(radius, spire.levels[deck + 1].plan.radius, top_radius + (deck == 0))


def _add_docking_arms(level: SpireLevel, family: SpireShape) -> None:
    """Extend each room of docking clamps with an arm, if its zones can include one."""
    shapes, flat_radius = list(level.plan.rooms), compute_flat_radius(family, level.plan.radius)
    for index, room in enumerate(level.rooms):
        if DOCK_KIND_BY_PURPOSE.get(room.purpose) == "clamps" and not room.is_constrained:
            side = level.door_sides[room.id]
            with contextlib.suppress(NoFitError):
                shapes[index], level.arm_lengths[room.id] = extend_with_arm(
                    shapes[index], room.zones, side, level.plan.radius, flat_radius
                )
    level.plan = level.plan._replace(rooms=tuple(shapes))


def _choose_door_sides(level: SpireLevel, spire: Spire, rng: random.Random) -> None:
    """Assign a side to each berth. Docks go before airlocks, and face apart where possible."""
    open_sides = spire.open_sides
    for room in sorted(level.berths, key=lambda room: (room.purpose == "airlock", -room.squares)):
        used_sides = [*level.door_sides.values(), *level.spokes]
        allowed_sides = range(4) if room.purpose == "airlock" else open_sides
        sides = [side for side in allowed_sides if side not in used_sides]
        if not sides and room.purpose == "airlock":
            # On a crowded level it stands beside another room's outer door.
            sides = [
                side
                for side in allowed_sides
                if used_sides.count(side) == 1 and side not in level.spokes
            ]
        if not sides:
            raise NoFitError(f"no side is left for {room.name}")
        level.door_sides[room.id] = min(
            sides,
            key=lambda side: (
                DIRECTIONS[side][1] * spire.core_offset > 0,  # the lobby may reach that wall
                side not in open_sides,
                sum((side - other) % 2 for other in used_sides),
                rng.random() + 0.6 * (side == 0) - 0.3 * (side % 2),  # to show in the elevation
            ),
        )


def _is_through_command(room: ProgrammeRoom) -> bool:
    return room.purpose == "command" and room.allows_through_route and not room.is_constrained


def _build_room_request(room: ProgrammeRoom, side: int | None) -> SpireRoomRequest:
    breadth = (
        5
        if room.squares > 85
        else 4
        if room.squares > 29 or room.purpose in _WIDE_ROOM_PURPOSES
        else 3
    )
    min_breadth, min_outer_wall = _OUTER_ROOM_MINIMUMS.get(room.purpose, (0, 0))
    if min_outer_wall > 2 and room.squares >= _MIN_SHUTTLE_HANGAR_AREA:
        min_breadth += 2
    if room.purpose in ("pod_bay", "escape") and room.zones > 3:
        min_outer_wall = 4
    floor_area = room.squares
    if min_breadth == 5 and not room.has_fixed_size:
        floor_area = max(floor_area, _MIN_EQUIPMENT_ROOM_AREA)
    # Other private rooms have one door, so they stay small.
    can_grow = room.allows_through_route or room.people or room.purpose == "command"
    return SpireRoomRequest(
        floor_area,
        room.zones,
        max(breadth, min_breadth),
        side,
        min_outer_wall,
        growth_weight=1 if can_grow and floor_area >= _MIN_GROWING_AREA else 0.25,
        needs_second_exit=room.allows_through_route and floor_area > 12,
        needs_branch=_is_through_command(room),
    )


def _position_spires(spires: Sequence[Spire]) -> None:
    """Set each spire's position, with columns and rows as close as their widest spires allow."""
    coordinates = []
    for axis in (0, 1):
        max_radii: dict[int, int] = {}
        for spire in spires:
            line = spire.cell[axis]
            max_radii[line] = max(max_radii.get(line, 0), spire.levels[0].plan.radius)
        lines = sorted(max_radii)
        steps = (max_radii[a] + _SPIRE_GAP + max_radii[b] for a, b in itertools.pairwise(lines))
        coordinates.append(dict(zip(lines, itertools.accumulate(steps, initial=0), strict=True)))
    for spire in spires:
        spire.position = coordinates[0][spire.cell[0]], coordinates[1][spire.cell[1]]
