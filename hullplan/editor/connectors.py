"""Operations that add and remove vent entries and hatches."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
import shapely
from msgspec.structs import replace

from hullplan.editor import ducts, hulls
from hullplan.editor.repair import relocate_covered_entities, remove_blocking_props
from hullplan.editor.site_editor import (
    SiteEditor,
    convert_to_square,
    find_space_contents,
    validate_room_position,
)
from hullplan.geometry.grid import list_facing_squares
from hullplan.geometry.rects import Cell, Rect
from hullplan.layout.passes.free_floor import FreeFloorGrid
from hullplan.layout.passes.routing import create_concealed_connectors
from hullplan.layout.passes.space_builder import SpaceBuilder
from hullplan.model import edits, labels
from hullplan.model.errors import InputError
from hullplan.model.site import Connector, Level, Opening, Space

_CRAWLWAY_ZONE_LENGTH = 12  # squares
_UNREACHABLE_COST = 6  # added if furniture blocks the square below
_EXCAVATION_COST = 20  # added if the level below has no floor under the square


def add_vent(editor: SiteEditor, edit: edits.AddVent) -> None:
    level, room = _get_indoor_space(editor, edit.room, "a vent entry")
    if edit.at:
        remove_blocking_props(
            editor, level.id, room.id, [convert_to_square(validate_room_position(room, edit.at))]
        )
    ducts.add_vent_entry(editor, level.id, room, edit.at)


def _get_indoor_space(
    editor: SiteEditor, name: edits.RoomReference, feature_name: str
) -> tuple[Level, Space]:
    """Return the level and the space `name`. Raise InputError unless it is indoors on a floor."""
    level, room = editor.get_space(name)
    if level.kind != "floor" or room.kind == "outdoor":
        fix = "Name a room or corridor on a floor."
        raise InputError(
            f"{labels.format_space_title(room)} cannot have {feature_name}", fix, field="room"
        )
    return level, room


def add_hatch(editor: SiteEditor, edit: edits.AddHatch) -> Iterator[SiteEditor]:
    """Yield a copy of `editor` for each position of the new hatch, best first."""
    return (trial for trial, _ in iter_hatch_outcomes(editor, edit))


def iter_hatch_outcomes(
    editor: SiteEditor, edit: edits.AddHatch
) -> Iterator[tuple[SiteEditor, Connector]]:
    """Yield a copy of `editor` and the upper end of the hatch for each position, best first.

    Raise InputError if none fits.
    """
    level, room = _get_indoor_space(editor, edit.room, "a hatch")
    lower_levels = [
        lv for lv in editor.site.levels if (lv.area, lv.height) == (level.area, level.height - 1)
    ]
    if not lower_levels:
        raise InputError(
            f"there is no level under {labels.format_space_title(room)}", "Add a vent instead."
        )
    lower_level = lower_levels[0]
    upper_floor, lower_floor = (
        FreeFloorGrid(level, editor.symbols),
        FreeFloorGrid(lower_level, editor.symbols),
    )
    reserved_squares = _find_reserved_squares(level) | _find_reserved_squares(lower_level)
    index = level.spaces.index(room)
    squares = (
        [convert_to_square(validate_room_position(room, edit.at))]
        if edit.at
        else upper_floor.list_free_squares(index)
    )
    can_dig = editor.site.programme.world != "space"
    solid_mask = (
        _compute_solid_mask(lower_level)
        if can_dig
        else np.zeros(lower_floor.space_indices.shape, bool)
    )

    def compute_cost(square: Cell) -> float | None:
        x, y = square
        if square in reserved_squares or upper_floor.space_indices[y, x] != index:
            return None
        if (lower_index := lower_floor.space_indices[y, x]) < 0:
            return (
                float(upper_floor.usage_cost[y, x] + _EXCAVATION_COST) if solid_mask[y, x] else None
            )
        space_kinds = (room.kind, lower_level.spaces[lower_index].kind)
        if "corridor" in space_kinds and not editor.policy.allows_corridor_hatches:
            return None
        return float(
            upper_floor.usage_cost[y, x]
            + lower_floor.usage_cost[y, x]
            + (0 if lower_floor.reachable[y, x] else _UNREACHABLE_COST)
        )

    candidates = sorted((cost, s) for s in squares if (cost := compute_cost(s)) is not None)
    if not candidates:
        location_text = labels.format_point(edit.at) if edit.at else labels.format_space_title(room)
        problem = (
            f"{lower_level.name} has no floor under {location_text} "
            "that is clear of doors and hatches"
        )
        raise InputError(problem, "Choose another position.")
    for _, (x, y) in candidates:
        trial = editor.copy()
        lower_index = lower_floor.space_indices[y, x]
        lower_space_id = (
            lower_level.spaces[lower_index].id
            if lower_index >= 0
            else _add_crawlway(trial, lower_level, lower_floor, (x, y))
        )
        upper_connector, lower_connector = create_concealed_connectors(
            "hatch", editor.create_user_id("hatch"), (x, y), (room.id, lower_space_id), 1
        )
        if lower_level.kind == "floor":
            upper_connector, lower_connector = (
                replace(upper_connector, secret=False, label=lower_level.name),
                replace(lower_connector, label=level.name),
            )
        for level_id, connector in ((level.id, upper_connector), (lower_level.id, lower_connector)):
            trial.put_entities(level_id, connector)
            remove_blocking_props(trial, level_id, connector.space, [(x, y)])
            relocate_covered_entities(trial, level_id, [connector.space])
        yield trial, upper_connector


def _find_reserved_squares(level: Level) -> set[Cell]:
    """Return the squares beside doors and under connectors."""
    doors = (opening for opening in level.openings if opening.is_door)
    door_squares = {
        square for door in doors for pair in list_facing_squares(door.endpoints) for square in pair
    }
    rects = (Rect.from_shape(connector.to_polygon()) for connector in level.connectors)
    return door_squares.union(*(rect.list_squares() for rect in rects))


def _compute_solid_mask(level: Level) -> np.ndarray:
    """Return a mask of the squares that no space intersects, excluding the border of the map."""
    floor_area = shapely.union_all([space.to_polygon() for space in level.spaces])
    shapely.prepare(floor_area)
    y, x = np.mgrid[: level.frame[1], : level.frame[0]]
    solid_mask = ~shapely.intersects(
        floor_area, shapely.box(x + 0.01, y + 0.01, x + 0.99, y + 0.99)
    )
    return np.pad(solid_mask[1:-1, 1:-1], 1)


def _add_crawlway(editor: SiteEditor, level: Level, clear_floor: FreeFloorGrid, start: Cell) -> str:
    """Add a crawlway from `start` to the nearest floor, and return the id of its first space."""
    rows, columns = np.nonzero(clear_floor.reachable)
    floor = zip(columns.tolist(), rows.tolist(), strict=True)
    floor_by_neighbour = {
        neighbour: square for square in floor for neighbour in ducts.list_neighbours(square)
    }
    path = ducts.find_route(start, floor_by_neighbour, _compute_solid_mask(level))
    if not path:
        raise InputError(
            f"no crawlway can be dug from there to {level.name}", "Choose another position."
        )
    space_ids, door_ids = editor.iter_unused_ids("own-crawl"), editor.iter_unused_ids("own-door")
    segments = [
        path[n : n + _CRAWLWAY_ZONE_LENGTH] for n in range(0, len(path), _CRAWLWAY_ZONE_LENGTH)
    ]
    builders = [
        SpaceBuilder(
            next(space_ids), "corridor", "tunnel", "Crawlway", _convert_squares_to_polygon(segment)
        )
        for segment in segments
    ]
    x, y = floor_by_neighbour[path[-1]]
    goal = level.spaces[clear_floor.space_indices[y, x]]
    stops = [*zip((builder.id for builder in builders), segments, strict=True), (goal.id, [(x, y)])]
    for (near_id, near_squares), (far_id, far_squares) in itertools.pairwise(stops):
        (ax, ay), (bx, by) = (
            _convert_squares_to_polygon(near_squares[-1:])
            & _convert_squares_to_polygon(far_squares[:1])
        ).coords
        editor.put_entities(
            level.id,
            Opening(
                id=next(door_ids),
                kind="door" if far_id == goal.id else "open",
                endpoints=((ax, ay), (bx, by)),
                spaces=(near_id, far_id),
                security=goal.security if far_id == goal.id else 1,
            ),
        )
    editor.put_entities(
        level.id, *(replace(builder.build_space(None), origin="added") for builder in builders)
    )
    hulls.extend_hull(
        editor, level.id, shapely.union_all([builder.polygon for builder in builders])
    )
    return builders[0].id


def _convert_squares_to_polygon(squares: Iterable[Cell]) -> shapely.Polygon:
    floor = shapely.union_all([shapely.box(x, y, x + 1, y + 1) for x, y in squares])
    assert isinstance(floor, shapely.Polygon)
    return floor


def remove_entry(editor: SiteEditor, edit: edits.RemoveEntry) -> None:
    level, connector = editor.get_entity(Connector, edit.entry, "entry")
    if not editor.policy.can_remove_connector(level, connector):
        fix = "Only vent entries and hatches can be removed."
        raise InputError(
            f"{labels.format_entity(connector)} is part of the structure", fix, field="entry"
        )
    if level.kind == "vents" and connector.destination_ids:
        level, connector = editor.get_entity(Connector, connector.destination_ids[0], "entry")
    remove_connectors(editor, level.id, [connector])


def remove_connectors(editor: SiteEditor, level_id: str, connectors: list[Connector]) -> None:
    """Remove `connectors`, and the partners and crawlways that then have no destination."""
    ducts.remove_vent_entries(
        editor, level_id, (connector for connector in connectors if connector.kind == "vent")
    )
    editor.remove_entities(level_id, connectors)
    removed_ids = {connector.id for connector in connectors}
    for level in editor.site.levels:
        for connector in (
            connector
            for connector in level.connectors
            if not removed_ids.isdisjoint(connector.destination_ids)
        ):
            if remaining_ids := tuple(
                destination_id
                for destination_id in connector.destination_ids
                if destination_id not in removed_ids
            ):
                editor.put_entities(level.id, replace(connector, destination_ids=remaining_ids))
            else:
                editor.remove_entities(level.id, [connector])
                _remove_dead_end_crawlway(editor, level.id, connector.space)


def _remove_dead_end_crawlway(editor: SiteEditor, level_id: str, space_id: str | None) -> None:
    while space_id:
        level, space = editor.get_space(space_id)
        if (space.purpose, space.origin) != ("tunnel", "added"):
            return
        openings = [opening for opening in level.openings if space_id in opening.spaces]
        if len(openings) > 1 or any(connector.space == space_id for connector in level.connectors):
            return
        editor.remove_entities(level_id, [space, *openings, *find_space_contents(level, space_id)])
        hulls.shrink_hull(editor, level_id, space.to_polygon())
        space_id = next(
            (side for opening in openings for side in opening.spaces if side != space_id), None
        )
