"""Check that everything is reachable from outside by a path one square wide past furniture."""

from collections.abc import Iterator

import numpy as np

from hullplan.audit import graphs, shapes
from hullplan.audit.free_squares import (
    NO_INDEX,
    FreeSquareGrid,
    GridSquare,
    list_connector_squares,
    list_facing_squares,
    list_squares_across,
)
from hullplan.audit.partitions import describe_partition
from hullplan.audit.site_index import LevelGeometry, SiteIndex, Violation
from hullplan.model import labels
from hullplan.model.site import Opening

OUTSIDE_NODE = 0  # the outside, in the graph of strips


def find_reachability_faults(site_index: SiteIndex) -> Iterator[Violation]:
    grids: dict[LevelGeometry, FreeSquareGrid] = {}
    edges: list[tuple[int, int]] = []
    node_count = OUTSIDE_NODE + 1
    for plan in site_index.levels:
        grid = grids[plan] = FreeSquareGrid(plan, node_count)
        node_count = grid.strips.stop
        edges += grid.list_adjacent_strips()
        is_outdoor = np.array([space.kind == "outdoor" for space in plan.level.spaces])
        edges += [
            (OUTSIDE_NODE, grid.strips[i]) for i in np.flatnonzero(is_outdoor[grid.strip_spaces])
        ]
        for space in (
            space for space in site_index.site.entry_space_ids if space in plan.space_indices
        ):
            # Enter at the largest strip, not at a pocket behind furniture.
            strips = grid.strip_indices[grid.space_indices == plan.space_indices[space]]
            strips = strips[strips != NO_INDEX]
            if len(strips):
                edges.append((OUTSIDE_NODE, int(np.bincount(strips).argmax())))
        for opening in plan.passages:
            pairs = list_facing_squares(opening)
            clear_edges = [
                edge for pair in pairs if (edge := _find_strip_edge(grid, opening, pair))
            ]
            edges += clear_edges
            if opening.is_door and len(clear_edges) < len(pairs):
                yield plan.create_violation(
                    f"{plan.describe_entity(opening)} is obstructed on one side or both", opening.id
                )
            elif not (opening.is_door or clear_edges or _is_outdoor_opening(plan, opening)):
                yield plan.create_violation(
                    f"{plan.describe_entity(opening)} has no free pair of squares across it",
                    opening.id,
                )
        for connector in plan.level.connectors:
            if any(
                grid.get_space_id(square) != connector.space
                for square in list_connector_squares(connector)
            ):
                yield plan.create_violation(
                    f"{plan.describe_entity(connector)} is not on free squares", connector.id
                )

    strip_by_connector = {
        name: int(
            grids[site_index.level_by_entity[name]].strip_indices[
                list_connector_squares(connector)[0]
            ]
        )
        for name, connector in site_index.connectors.items()
    }
    # A floor must be reachable without the underbelly: a room with a vent still needs a door.
    underbelly = [plan for plan in site_index.levels if plan not in site_index.floors]
    for usable_levels, checked_levels in (
        (site_index.floors, site_index.floors),
        (site_index.levels, underbelly),
    ):
        connector_edges = [
            (strip_by_connector[a.id], strip_by_connector[b.id])
            for a, b in site_index.list_connector_pairs(usable_levels)
        ]
        component_ids = graphs.label_components(
            range(node_count), edges + [c for c in connector_edges if NO_INDEX not in c]
        )
        # The last entry is the value for index NO_INDEX (-1).
        is_reachable = np.array(
            [component_ids[strip] == component_ids[OUTSIDE_NODE] for strip in range(node_count)]
            + [False]
        )
        for plan in checked_levels:
            for entity_id, label in _find_unreachable_entities(
                plan, is_reachable[grids[plan].strip_indices], grids[plan]
            ):
                yield plan.create_violation(f"{label} cannot be reached from outside", entity_id)


def _is_outdoor_opening(plan: LevelGeometry, opening: Opening) -> bool:
    return all(side.kind == "outdoor" for side in plan.get_adjacent_spaces(opening))


def _find_strip_edge(
    grid: FreeSquareGrid, opening: Opening, pair: tuple[GridSquare, GridSquare]
) -> tuple[int, int] | None:
    """Return the strips that `pair` joins across `opening`, or None if a square is not free."""
    for inner_square, outer_square in (pair, pair[::-1]):
        if grid.get_space_id(inner_square) != opening.spaces[0]:
            continue
        if opening.spaces[1] is None:
            return (
                None
                if grid.blocked[outer_square]
                else (int(grid.strip_indices[inner_square]), OUTSIDE_NODE)
            )
        if grid.get_space_id(outer_square) == opening.spaces[1]:
            return int(grid.strip_indices[inner_square]), int(grid.strip_indices[outer_square])
    return None


def _find_unreachable_entities(
    plan: LevelGeometry, is_reachable: np.ndarray, grid: FreeSquareGrid
) -> Iterator[tuple[str, str]]:
    """Yield the id and label of each unreachable entity, except those in unreachable spaces."""
    entered_indices = set(grid.space_indices[is_reachable].tolist())
    unreachable_spaces = [
        space for space in plan.indoor_spaces if plan.space_indices[space.id] not in entered_indices
    ]
    yield from ((space.id, labels.format_entity(space)) for space in unreachable_spaces)
    reported_ids = {space.id for space in unreachable_spaces}

    zone_indices = [
        index
        for index, space in enumerate(plan.zone_spaces)
        if space.kind == "room" and len(space.zones) > 1 and space.id not in reported_ids
    ]
    zone, column, row = shapes.find_squares_by_centre(plan.zones[zone_indices])
    reachable_zones = set(zone[is_reachable[column, row]].tolist())
    for number, index in enumerate(zone_indices):
        if number not in reachable_zones:
            room = plan.zone_spaces[index]
            position = labels.format_interior_point(plan.zones[index])
            yield room.id, f"the zone at {position} of {labels.format_space_title(room)}"

    for door in plan.passages:
        if door.is_door and reported_ids.isdisjoint(door.spaces):
            squares = [square for pair in list_facing_squares(door) for square in pair]
            if squares and not any(is_reachable[square] for square in squares):
                yield door.id, plan.describe_entity(door)
    for partition in plan.level.partitions:
        if partition.is_doorway and partition.space not in reported_ids:
            pairs = list_squares_across(partition.endpoints)
            if not any(is_reachable[first] and is_reachable[second] for first, second in pairs):
                yield partition.id, f"one side of {describe_partition(plan, partition)}"
    for connector in plan.level.connectors:
        if (
            connector.space not in reported_ids
            and not is_reachable[list_connector_squares(connector)[0]]
        ):
            yield connector.id, plan.describe_entity(connector)
