"""Addition, removal and relocation of vent entries, and the resulting changes to ducts."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import shapely
from msgspec.structs import replace
from numpy.typing import NDArray

from hullplan.editor.site_editor import (
    SiteEditor,
    compute_square_centre,
    convert_to_square,
    find_space_at,
    is_user_defined,
    validate_room_position,
)
from hullplan.geometry.graph import KeyedGraph
from hullplan.geometry.grid import rasterize_polygons
from hullplan.geometry.points import Point
from hullplan.geometry.rects import DIRECTIONS, Cell, Rect
from hullplan.layout.passes.free_floor import FreeFloorGrid
from hullplan.layout.passes.routing import (
    RoutingLattice,
    create_concealed_connectors,
    iter_unit_steps,
)
from hullplan.layout.passes.vent_chambers import VentChamber, has_clean_inlets
from hullplan.layout.passes.vents import VentLevelName, build_vent_level
from hullplan.model import labels
from hullplan.model.base import create_rng
from hullplan.model.errors import InputError
from hullplan.model.site import Connector, Level, Space

_MAX_DETOUR = 12  # margin of the route search window, in squares
_CHAMBER_COST = 100  # of a vent entry in or beside a chamber, in squares of duct
_MAX_GOAL_COUNT = 30  # nearest goal squares that a route search considers

SquareSet = dict[Cell, None]


def compute_duct_squares(level: Level | None) -> SquareSet:
    """Return the squares of the plain ducts and runs of the vent `level`, or none for None."""
    if not level:
        return {}
    ducts = [space.to_polygon() for space in level.spaces if space.purpose == "duct"]
    rows, columns = np.nonzero(rasterize_polygons(ducts, level.frame) >= 0)
    run_squares = (
        square
        for run in level.runs
        for step in iter_unit_steps(list(map(convert_to_square, run.points)))
        for square in step
    )
    return dict.fromkeys([*zip(columns.tolist(), rows.tolist(), strict=True), *run_squares])


def _list_chambers(level: Level | None) -> list[VentChamber]:
    return [
        VentChamber(Rect.from_shape(s.to_polygon()), s.purpose, s.name, s.description)
        for s in (level.spaces if level else ())
        if s.purpose != "duct"
    ]


def _list_intact_chambers(
    old_level: Level | None, ducts: SquareSet, new_connectors: Iterable[Connector]
) -> list[VentChamber]:
    """Return the chambers of `old_level` that still fit `ducts` and hold no new connector."""
    connector_squares = {convert_to_square(connector.position) for connector in new_connectors}
    return [
        chamber
        for chamber in _list_chambers(old_level)
        if has_clean_inlets(chamber.rect, ducts)
        and connector_squares.isdisjoint(chamber.rect.list_squares())
    ]


def list_neighbours(square: Cell) -> list[Cell]:
    return [(square[0] + dx, square[1] + dy) for dx, dy in DIRECTIONS]


def find_route(start: Cell, goals: Iterable[Cell], passable: NDArray[np.bool_]) -> list[Cell]:
    """Return a route with few turns from `start` to the first of `goals` that it meets, or []."""
    passable_goals = {goal: None for goal in goals if passable[goal[1], goal[0]]}
    nearest_goals = sorted(passable_goals, key=lambda goal: math.dist(goal, start))[
        :_MAX_GOAL_COUNT
    ]
    if start in passable_goals or not nearest_goals:
        return [start] if nearest_goals else []
    window = Rect.from_union(Rect(*square, *square) for square in (start, *nearest_goals)).expand(
        _MAX_DETOUR
    )
    rows, columns = passable.shape
    xs = list(range(max(window.left, 0), min(window.right, columns)))
    ys = list(range(max(window.top, 0), min(window.bottom, rows)))
    cost = np.where(passable, 1.0, math.inf)
    cost[start[1], start[0]] = 1
    routes = sorted(RoutingLattice(xs, ys, cost).iter_routes(start, nearest_goals), key=len)
    shortest_route = list(dict.fromkeys(routes[0])) if routes else []
    return shortest_route[
        : next((n + 1 for n, square in enumerate(shortest_route) if square in passable_goals), 0)
    ]


def add_vent_entry(
    editor: SiteEditor, floor_id: str, room: Space, position: Point | None = None
) -> Connector:
    """Add a vent entry to `room`, extend the ducts to it, and return it.

    If `position` is None, use a free square near a duct. Raise InputError if none is free.
    """
    square, ducts = _route_vent_entry(editor, floor_id, room, position)
    entry, duct_connector = create_concealed_connectors(
        "vent", editor.create_user_id("vent"), square, (room.id, ""), room.security
    )
    editor.put_entities(floor_id, entry)
    rebuild_vent_level(editor, floor_id, ducts, [duct_connector])
    return entry


def _route_vent_entry(
    editor: SiteEditor, floor_id: str, room: Space, position: Point | None
) -> tuple[Cell, SquareSet]:
    """Return the square for a vent entry in `room`, and the duct squares extended to it."""
    floor = editor.get_level(floor_id)
    clear_floor = FreeFloorGrid(floor, editor.symbols)
    ducts = compute_duct_squares(vents := editor.find_layer("vents", floor))
    entry_squares = (
        {convert_to_square(connector.position) for connector in vents.connectors}
        if vents
        else set()
    )
    index = [space.id for space in floor.spaces].index(room.id)
    free_squares = [
        square for square in clear_floor.list_free_squares(index) if square not in entry_squares
    ]
    # A new duct in or beside a chamber would replace it, so it is the last resort.
    near_chambers = np.zeros_like(clear_floor.reachable)
    for chamber in _list_chambers(vents):
        near_chambers[chamber.rect.expand(1).slices] = True
    if position:
        square = convert_to_square(validate_room_position(room, position))
        if square not in free_squares:
            raise InputError(
                f"{labels.format_point(position)} is not free floor", "Choose another square."
            )
    elif free_squares:
        duct_points = shapely.MultiPoint(list(ducts) or [room.outline[0]])
        distances = shapely.distance(duct_points, shapely.points(free_squares)).tolist()
        _, square = min(
            (g + clear_floor.usage_cost[y, x] + _CHAMBER_COST * near_chambers[y, x], (x, y))
            for g, (x, y) in zip(distances, free_squares, strict=True)
        )
    else:
        problem = f"{labels.format_space_title(room)} would have no free floor for a vent entry"
        raise InputError(problem, "Remove some furniture first.")
    if square not in ducts:
        adjacent_squares = [
            neighbour
            for duct in ducts
            for neighbour in list_neighbours(duct)
            if neighbour not in ducts
        ]
        # If no duct is reachable, create an isolated stub of up to two squares.
        stub = [
            square,
            *[s for s in list_neighbours(square) if clear_floor.space_indices[s[1], s[0]] >= 0][:1],
        ]
        roof_mask = _compute_roof_mask(floor)
        ducts |= dict.fromkeys(
            find_route(square, adjacent_squares, roof_mask & ~near_chambers)
            or find_route(square, adjacent_squares, roof_mask)
            or stub
        )
    return square, ducts


def _compute_roof_mask(floor: Level) -> NDArray[np.bool_]:
    """Return a mask of the squares far enough inside the hull to hold a duct."""
    hull = shapely.MultiPolygon([shell.to_polygon() for shell in floor.hull])
    roof = shapely.buffer(hull, -0.85, join_style="mitre")
    shapely.prepare(roof)
    y, x = np.mgrid[: floor.frame[1], : floor.frame[0]]
    return np.asarray(shapely.contains_xy(roof, x + 0.5, y + 0.5))


def remove_vent_entries(editor: SiteEditor, floor_id: str, entries: Iterable[Connector]) -> None:
    """Remove `entries`, and the duct segments that served only them."""
    entries = list(entries)
    editor.remove_entities(floor_id, entries)
    if not (entries and (vents := editor.find_layer("vents", editor.get_level(floor_id)))):
        return
    partner_ids = {partner_id for entry in entries for partner_id in entry.destination_ids}
    editor.remove_entities(
        vents.id, (connector for connector in vents.connectors if connector.id in partner_ids)
    )
    _prune_ducts(editor, floor_id, [convert_to_square(entry.position) for entry in entries])


def move_vent_entry(editor: SiteEditor, floor_id: str, entry: Connector) -> None:
    """Move `entry` to the best free square of its room, keeping its ids and security."""
    _, duct_connector = editor.get_entity(Connector, entry.destination_ids[0], "entry")
    editor.remove_entities(floor_id, [entry])
    square, ducts = _route_vent_entry(editor, floor_id, editor.get_space(entry.space)[1], None)
    position = compute_square_centre(square)
    editor.put_entities(floor_id, replace(entry, position=position))
    rebuild_vent_level(editor, floor_id, ducts, [replace(duct_connector, position=position)])
    _prune_ducts(editor, floor_id, [convert_to_square(entry.position)])


def _prune_ducts(editor: SiteEditor, floor_id: str, tips: list[Cell]) -> None:
    """Remove the dead ends that start at `tips`, and duct networks that have no entry."""
    vents = editor.find_layer("vents", editor.get_level(floor_id))
    assert vents
    ducts, entry_squares = (
        compute_duct_squares(vents),
        {convert_to_square(connector.position) for connector in vents.connectors},
    )
    for tip in tips:
        neighbours = [neighbour for neighbour in list_neighbours(tip) if neighbour in ducts]
        is_dead_end = tip in ducts and tip not in entry_squares and len(neighbours) == 1
        if (
            is_dead_end
            and sum(neighbour in ducts for neighbour in list_neighbours(neighbours[0])) > 1
        ):
            del ducts[tip]
            tips += neighbours
    graph = KeyedGraph(ducts, [(a, b) for a in ducts for b in list_neighbours(a) if b in ducts])
    networks = (c for c in graph.find_components() if not entry_squares.isdisjoint(c))
    used_squares = {square for network in networks for square in network}
    rebuild_vent_level(
        editor, floor_id, {square: None for square in ducts if square in used_squares}
    )


def rebuild_vent_level(
    editor: SiteEditor, floor_id: str, ducts: SquareSet, new_connectors: Sequence[Connector] = ()
) -> None:
    """Rebuild the vent level above the floor from the squares `ducts`, keeping its contents."""
    floor = editor.get_level(floor_id)
    old_level = editor.find_layer("vents", floor)
    levels = [level for level in editor.site.levels if level is not old_level]
    if ducts:
        level_name = (
            VentLevelName(old_level.id, old_level.name)
            if old_level
            else editor.policy.name_vent_level(floor)
        )
        new_level, _ = build_vent_level(
            FreeFloorGrid(floor, editor.symbols),
            ducts,
            _list_intact_chambers(old_level, ducts, new_connectors),
            level_name,
            create_rng("", level_name.id),
        )
        new_level = _merge_vent_levels(
            editor,
            new_level,
            old_level or replace(new_level, spaces=(), openings=()),
            list(new_connectors),
        )
        levels.insert(editor.site.levels.index(old_level) if old_level else len(levels), new_level)
    editor.site = replace(editor.site, levels=tuple(levels))
    editor.update_programme(vents=any(level.kind == "vents" for level in levels))


def _transfer_outline(old_space: Space, new_space: Space) -> Space:
    """Return `old_space` with the outline and purpose of `new_space`."""
    space = replace(old_space, outline=new_space.outline, zones=new_space.zones)
    if space.purpose == new_space.purpose:
        return space
    return replace(
        space,
        purpose=new_space.purpose,
        name=space.name if "name" in space.user_fields else new_space.name,
        description=space.description if "description" in space.user_fields else "",
    )


def _merge_vent_levels(
    editor: SiteEditor, new_level: Level, old_level: Level, new_connectors: list[Connector]
) -> Level:
    """Return the geometry of `new_level` with the ids, settings and contents of `old_level`."""
    old_owners, new_owners = (
        rasterize_polygons([s.to_polygon() for s in lv.spaces], new_level.frame)
        for lv in (old_level, new_level)
    )
    overlap_mask = (old_owners >= 0) & (new_owners >= 0)
    predecessors: dict[int, Space] = {}
    overlaps = Counter(
        zip(new_owners[overlap_mask].tolist(), old_owners[overlap_mask].tolist(), strict=True)
    )
    for (successor, old_index), _ in overlaps.most_common():
        if old_level.spaces[old_index] not in predecessors.values():
            predecessors.setdefault(successor, old_level.spaces[old_index])
    unused_ids = editor.iter_unused_ids(f"{new_level.id}-d")
    spaces = tuple(
        _transfer_outline(predecessors[n], space)
        if n in predecessors
        else replace(space, id=next(unused_ids))
        for n, space in enumerate(new_level.spaces)
    )
    id_map = {
        space.id: successor.id for space, successor in zip(new_level.spaces, spaces, strict=True)
    }
    doors, unused_ids = (
        {frozenset(o.endpoints): o for o in old_level.openings},
        editor.iter_unused_ids(f"{new_level.id}-o"),
    )
    openings = tuple(
        replace(
            doors.get(frozenset(o.endpoints)) or replace(o, id=next(unused_ids)),
            spaces=(id_map[o.spaces[0]], id_map[o.spaces[1] or ""]),
        )
        for o in new_level.openings
    )
    level = replace(
        old_level, hull=new_level.hull, runs=new_level.runs, spaces=spaces, openings=openings
    )

    def find_space_id(position: Point) -> str | None:
        return space.id if (space := find_space_at(level, position)) else None

    connectors = {
        connector.id: connector for connector in (*old_level.connectors, *new_connectors)
    }.values()
    removed_chamber_ids = {space.id for space in old_level.spaces if space.purpose != "duct"}
    removed_chamber_ids -= {space.id for space in spaces if space.purpose != "duct"}
    marks = (replace(mark, space=find_space_id(mark.position)) for mark in old_level.marks)
    return replace(
        level,
        connectors=tuple(
            replace(connector, space=find_space_id(connector.position) or "")
            for connector in connectors
        ),
        props=tuple(
            replace(prop, space=space_id)
            for prop in old_level.props
            if (is_user_defined(prop) or prop.space not in removed_chamber_ids)
            and (space_id := find_space_id(prop.position))
        ),
        marks=tuple(mark for mark in marks if mark.space or mark.kind == "label"),
    )
