"""Lay out a station's decks and elevation. A deck is one map of all spires at a height (C15)."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, cast

import shapely
from msgspec.structs import replace

from hullplan.geometry.rects import COMPASS_NAMES, DIRECTIONS, Cell, GridSegment
from hullplan.layout.passes.corridors import build_runs
from hullplan.layout.passes.hull import build_hull
from hullplan.layout.passes.space_builder import SpaceBuilder, create_room_builder, number_rooms
from hullplan.layout.station import corridors
from hullplan.layout.station.fittings import (
    FittingPainter,
    choose_side_fittings,
)
from hullplan.layout.station.frame import fit_spires_to_frame
from hullplan.layout.station.outline import compute_side_rect
from hullplan.layout.station.service_deck import ServiceShaft, plan_service_deck
from hullplan.layout.station.spire_grid import get_side_towards
from hullplan.layout.station.spires import (
    Spire,
    SpireLevel,
    build_spires,
    create_spire_level,
    plan_spire,
)
from hullplan.model.base import create_rng
from hullplan.model.errors import NoFitError
from hullplan.model.floor_features import FloorFeature, transform_features
from hullplan.model.programme import Programme
from hullplan.model.site import Connector, Level
from hullplan.model.station import (
    DECK_LETTERS,
    DOCK_KIND_BY_PURPOSE,
    DockPort,
    Elevation,
    ElevationBridge,
    ElevationSpire,
    SpireTier,
    format_deck_id,
)
from hullplan.model.symbol import Symbol


class StationLayout(NamedTuple):
    """The levels of a station, and the spires and bridges that they were built from."""

    decks: list[Level]  # from the lowest
    extra_levels: list[Level]  # the orbital and the service deck
    spires: list[Spire]
    bridges: list[ElevationBridge]
    orbital: Spire | None
    shafts: list[ServiceShaft]  # whose hatches are added after furnishing


def lay_out_station(
    programme: Programme, symbols: Mapping[str, Symbol], seed: str
) -> StationLayout:
    """Return the unfurnished levels of the station in `programme`, with lifts and ladders."""
    assert programme.spires
    spires, bridges = build_spires(programme, create_rng(seed, "layout/spires"))
    # The decks do not depend on whether there is a service deck under them.
    frame = fit_spires_to_frame(spires)
    shafts: list[ServiceShaft] = []
    if programme.basement:
        tunnels, shafts = plan_service_deck(programme, spires, bridges, create_rng(seed, "service"))
        bridges += tunnels
    deck_builder = _StationDeckBuilder(symbols, seed)
    decks = [
        deck_builder.build_deck(
            format_deck_id(deck), f"Deck {DECK_LETTERS[deck]}", deck, spires, bridges, frame
        )
        for deck in range(max(len(spire.levels) for spire in spires))
    ]
    extra_levels, orbital = [], None
    if programme.spires.orbital:
        spire_level = create_spire_level(programme, programme.spires.orbital)
        orbital = Spire([spire_level], spires[0].family, is_annex=True)
        plan_spire(orbital, create_rng(seed, "layout/orbital"))
        level = deck_builder.build_deck(
            "orbital", "Orbital", 0, [orbital], [], fit_spires_to_frame([orbital])
        )
        extra_levels.append(replace(level, area="Orbital"))
    if programme.basement:
        extra_levels.append(
            deck_builder.build_deck(format_deck_id(-1), "Service deck", -1, spires, bridges, frame)
        )

    levels_by_id = {level.id: level for level in decks + extra_levels}
    connectors = [
        *_iter_core_connectors(spires),
        *(_iter_shuttle_connectors(levels_by_id) if orbital else ()),
    ]

    def attach_connectors(level: Level) -> Level:
        spaces = {space.id for space in level.spaces}
        return replace(
            level,
            connectors=tuple(connector for connector in connectors if connector.space in spaces),
        )

    return StationLayout(
        [*map(attach_connectors, decks)],
        [*map(attach_connectors, extra_levels)],
        spires,
        bridges,
        orbital,
        shafts,
    )


class _StationDeckBuilder:
    """Builds decks in sequence, numbering rooms consecutively across them."""

    def __init__(self, symbols: Mapping[str, Symbol], seed: str) -> None:
        self.symbols, self.seed, self.room_count = symbols, seed, 0

    def build_deck(
        self,
        level_id: str,
        name: str,
        deck: int,
        spires: Sequence[Spire],
        bridges: Sequence[ElevationBridge],
        frame: tuple[int, int],
    ) -> Level:
        rng = create_rng(self.seed, f"layout/{level_id}")
        painter = FittingPainter(self.symbols, create_rng(self.seed, f"fittings/{level_id}"))
        deck_spires = [
            (n, s, spire_level)
            for n, s in enumerate(spires, 1)
            if (spire_level := s.get_level(deck))
        ]
        rooms: dict[str, SpaceBuilder] = {}
        passages, walled_cores, lines, shells = [], [], [], []
        features: dict[str, tuple[FloorFeature, ...]] = {}
        for number, spire, spire_level in deck_spires:
            rooms |= _create_room_builders(spire_level, spire.position)
            builders, ring = corridors.build_level_corridors(
                spire_level, spire.position, f"{level_id}-s{number}", is_service=deck < 0
            )
            passages += builders
            lines += ring
            if spire_level.plan.circulation.style == "ring":
                walled_cores.append(builders[0])
            features[builders[0].id] = _translate_features(spire_level.hub_features, spire.position)
            outline = corridors.translate_polygon(spire_level.plan.outline, spire.position)
            shells.append(SpaceBuilder("", "room", "", "", outline))
            shells += [rooms[room_id] for room_id in spire_level.arm_lengths]
            if deck < 0:  # the renderer fills the voids of a floor
                painter.fill_voids(spire_level.plan.compute_voids(), spire.position)
        spans = [_build_bridge(level_id, b, spires, painter) for b in bridges if b.deck == deck]
        passages += [builder for builder, _ in spans]
        lines += [line for _, line in spans if line]

        hull = build_hull(shells + [builder for builder, _ in spans], gap_fill_radius=0)
        openings = corridors.StationOpeningBuilder(
            level_id, [*rooms.values(), *passages], hull, frame, rng
        )
        openings.connect_station_corridors(walled_cores)
        keys: dict[SpaceBuilder, int] = {}
        for _, spire, spire_level in deck_spires:
            _add_docks_and_fittings(spire, deck, spire_level, rooms, openings, painter)
            keys |= number_rooms(
                [rooms[r.id] for r in spire_level.rooms], self.room_count + len(keys) + 1
            )
        self.room_count += len(keys)
        openings.place_main_doors()
        if deck >= 0:
            openings.place_secondary_doors(0)
            openings.place_windows()
            outer_walls = shapely.boundary(shapely.union_all([s.polygon for s in shells]))
            for builder in openings.spaces:
                if builder.purpose == corridors.LOBBY_PURPOSE or (
                    builder.room and builder.room.windows
                ):
                    openings.add_diagonal_windows(builder, outer_walls)
        return Level(
            id=level_id,
            name=name,
            kind="floor" if deck >= 0 else "basement",
            height=deck,
            frame=frame,
            hull=hull,
            spaces=tuple(
                replace(b.build_space(keys.get(b)), features=features.get(b.id, ()))
                for b in openings.spaces
            ),
            openings=tuple(openings.placed),
            runs=build_runs(lines, "corridor") if lines else (),
            outboard=tuple(painter.outboard),
            inboard=tuple(painter.inboard),
        )


def _translate_features(features: Sequence[FloorFeature], offset: Cell) -> tuple[FloorFeature, ...]:
    return transform_features(
        features, lambda point: (round(point[0] + offset[0], 3), round(point[1] + offset[1], 3))
    )


def _create_room_builders(spire_level: SpireLevel, position: Cell) -> dict[str, SpaceBuilder]:
    shapes = {
        room.id: shape
        for room, shape in zip(spire_level.rooms, spire_level.plan.rooms, strict=True)
    }
    return {
        room.id: create_room_builder(
            room,
            corridors.translate_polygon(shapes[room.id], position),
            suite.module,
            suite.district,
        )
        for suite in spire_level.suites
        for room in suite.rooms
    }


def _add_docks_and_fittings(
    spire: Spire,
    deck: int,
    spire_level: SpireLevel,
    rooms: Mapping[str, SpaceBuilder],
    openings: corridors.StationOpeningBuilder,
    painter: FittingPainter,
) -> None:
    """Assign side rooms to halls, add outer doors, and draw the exterior fittings of a level."""
    radius = spire_level.plan.radius
    for suite in spire_level.suites:
        hall, *side_rooms = (rooms[room.id] for room in suite.rooms)
        openings.assign_side_rooms(hall, side_rooms)
    for room in spire_level.berths:
        builder, side = rooms[room.id], spire_level.door_sides[room.id]
        builder.exit_direction = DIRECTIONS[side]
        distance = radius + spire_level.arm_lengths.get(room.id, 0)
        span = openings.add_berth_door(builder, side, spire.position, distance)
        painter.draw_berth(spire.position, distance, side, DOCK_KIND_BY_PURPOSE[room.purpose], span)
        if room.purpose == "airlock":
            builder.name = f"{COMPASS_NAMES[DIRECTIONS[side]]} airlock"
    for side, kind in choose_side_fittings(spire, deck).items() if deck >= 0 else ():
        painter.draw_side_fitting(spire.position, radius, side, kind)


def _build_bridge(
    level_id: str, bridge: ElevationBridge, spires: Sequence[Spire], painter: FittingPainter
) -> tuple[SpaceBuilder, GridSegment | None]:
    """Draw the truss of `bridge`, and return its corridor and any centre line."""
    a, b = (spires[index] for index in bridge.towers)
    start_level, end_level = a.get_level(bridge.deck), b.get_level(bridge.deck)
    assert start_level
    assert end_level
    side = get_side_towards(a.cell, b.cell)
    pitch = abs(b.position[0] - a.position[0]) + abs(b.position[1] - a.position[1])
    start, stop = start_level.plan.radius, pitch - end_level.plan.radius
    if stop - start < 2:
        raise NoFitError("two spires touch")
    (dx, dy), (x, y) = DIRECTIONS[side], a.position
    painter.draw_bridge_truss((x + dx * start, y + dy * start), (x + dx * stop, y + dy * stop))
    floor = compute_side_rect(side, (-1, 1), (start, stop)).translate(x, y).to_polygon()
    name = "-".join(str(index + 1) for index in bridge.towers)
    builder = SpaceBuilder(
        f"{level_id}-bridge{name}", "corridor", corridors.BRIDGE_PURPOSE, "Bridge", floor
    )
    if start_level.hub_features or end_level.hub_features:
        return builder, None
    return builder, (
        corridors.compute_spoke_endpoint(a, side, bridge.deck),
        corridors.compute_spoke_endpoint(b, (side + 2) % 4, bridge.deck),
    )


def _iter_core_connectors(spires: Sequence[Spire]) -> Iterator[Connector]:
    """Yield a lift and a ladder for each lobby of every spire that has several levels."""
    for number, spire in enumerate(spires, 1):
        x, y = spire.position[0], spire.position[1] + spire.core_offset
        decks = range(len(spire.levels))
        stops = [f"{format_deck_id(deck)}-s{number}" for deck in decks]
        for deck, stop in enumerate(stops if stops[1:] else ()):
            yield Connector(
                id=f"{stop}-lift",
                kind="lift",
                space=f"{stop}-lobby",
                position=(float(x), float(y)),
                size=(2, 2),
                destination_ids=tuple(f"{other}-lift" for other in stops if other != stop),
                label=f"Spire {number}" if spires[1:] else "",
            )
            yield Connector(
                id=f"{stop}-ladder",
                kind="ladder",
                space=f"{stop}-lobby",
                position=(x + 1.5, spire.position[1] + spire.ladder_row + 0.5),
                destination_ids=tuple(
                    f"{stops[d]}-ladder" for d in (deck - 1, deck + 1) if d in decks
                ),
            )


def _iter_shuttle_connectors(levels: Mapping[str, Level]) -> Iterator[Connector]:
    """Yield the shuttle's two connectors, each just inside the outer door of a dock.

    An airlock is used if there is no dock. Raise NoFitError if there is neither.
    """
    for terminal, other in itertools.permutations(("station", "orbital")):
        doors = [
            (space.purpose == "airlock", space.id, space.to_polygon(), door.endpoints)
            for level in levels.values()
            if (level.id == "orbital") == (terminal == "orbital")
            for space in level.spaces
            if space.purpose in ("docking_clamps", "airlock")
            for door in level.openings
            if door.kind == "airlock" and door.spaces == (space.id, None)
        ]
        if not doors:  # edits have taken away the airlock
            raise NoFitError("the shuttle has nowhere to dock")
        _, space_id, shape, (a, b) = min(doors, key=lambda door: door[0])
        nx, ny = abs(a[1] - b[1]) / 4, abs(a[0] - b[0]) / 4
        x, y = (a[0] + b[0]) / 2, (a[1] + b[1]) / 2
        inward = 1 if shapely.contains_xy(shape, x + nx, y + ny) else -1
        yield Connector(
            id=f"shuttle-{terminal}",
            kind="shuttle",
            space=space_id,
            position=(x + inward * nx, y + inward * ny),
            size=(1, 2) if nx else (2, 1),
            destination_ids=(f"shuttle-{other}",),
            label=f"To the {other}",
        )


def build_elevation(
    station: StationLayout, names: dict[str, str], has_flat_roofs: bool
) -> Elevation:
    """Return the measurements of `station` from which its elevation figure is drawn."""
    towers = tuple(
        ElevationSpire(
            position=spire.position,
            family=spire.family,
            tiers=tuple(map(_build_tier, spire.levels)),
            reactor=_has_public_room(spire, "power"),
            command=_has_public_room(spire, "command"),
            service=spire.service_level is not None,
            has_flat_roof=has_flat_roofs,
        )
        for spire in station.spires
    )
    return Elevation(
        id="elevation",
        name="Elevation",
        towers=towers,
        bridges=tuple(station.bridges),
        orbital=_build_tier(station.orbital.levels[0]) if station.orbital else None,
        names=names,
    )


def _has_public_room(spire: Spire, purpose: str) -> bool:
    """Return whether `spire` has a room of `purpose` that is not secret."""
    return any(r.purpose == purpose and not r.secret for s in spire.levels for r in s.rooms)


def _build_tier(spire_level: SpireLevel) -> SpireTier:
    modules = dict.fromkeys(
        suite.module for suite in spire_level.suites if suite.module != "service"
    )
    return SpireTier(
        radius=spire_level.plan.radius,
        modules=tuple(modules),
        ports=tuple(
            DockPort(
                DOCK_KIND_BY_PURPOSE[room.purpose],
                cast(Literal[0, 1, 2, 3], spire_level.door_sides[room.id]),
            )
            for room in spire_level.berths
        ),
        windows=any(room.windows for room in spire_level.rooms),
    )
