"""The squares of a furnished floor that are still free for a vent entry, a hatch or a mark."""

from collections.abc import Mapping

import numpy as np

from hullplan.geometry.grid import WalkableGrid, list_facing_squares, rasterize_polygons
from hullplan.geometry.rects import Cell, Rect
from hullplan.model.site import Level, compute_footprints
from hullplan.model.symbol import Symbol
from hullplan.model.walls import list_floor_obstacles, list_inner_barriers

_COMPARTMENT_COST = 5
_FEATURE_COST = 20


class FreeFloorGrid:
    """The free, reachable squares of a furnished level, and the cost of using each."""

    def __init__(self, level: Level, symbols: Mapping[str, Symbol]) -> None:
        self.level = level
        self.space_indices = rasterize_polygons(
            [space.to_polygon() for space in level.spaces], level.frame
        )
        grid = WalkableGrid(Rect(0, 0, *level.frame), list_inner_barriers(level))
        props = [prop for prop in level.props if prop.space]
        footprints = compute_footprints(props, symbols)
        is_solid = np.array(
            [symbols[prop.symbol].bulk in ("solid", "tall") for prop in props], bool
        )
        solid_mask = grid.rasterize_shapes([*footprints[is_solid], *list_floor_obstacles(level)])
        covered_mask = solid_mask | grid.rasterize_shapes(footprints[~is_solid])

        # Squares near props, doors, connectors and marks cost more to use.
        self.usage_cost = np.where(grid.unpack_mask(covered_mask), 3.0, 0.0)
        door_approaches = np.zeros(self.space_indices.shape, bool)
        for opening in (o for o in level.openings if o.kind != "window"):
            (ax, ay), (bx, by) = ((round(px), round(py)) for px, py in opening.endpoints)
            rect = Rect.from_corners((ax, ay), (bx, by))
            approach = (
                rect._replace(top=ay - 1, bottom=ay + 1)
                if rect.width
                else rect._replace(left=ax - 1, right=ax + 1)
            )
            door_approaches[approach.slices] = True
        self.usage_cost += 6 * door_approaches
        for compartment in (c for space in level.spaces for c in space.compartments):
            self.usage_cost[Rect.from_points(compartment.outline).slices] += _COMPARTMENT_COST
        for feature in (f for space in level.spaces for f in space.features if f.kind != "railing"):
            self.usage_cost[Rect.from_points(feature.points).slices] += _FEATURE_COST
        for doorway in (partition for partition in level.partitions if partition.is_doorway):
            for pair in list_facing_squares(doorway.endpoints):
                for x, y in pair:
                    self.usage_cost[y, x] += 2
        shafts = np.zeros(self.space_indices.shape, bool)
        for connector in level.connectors:
            shaft = Rect.from_shape(connector.to_polygon())
            shafts[shaft.slices] = True
            door_approaches[shaft.slices] |= not connector.secret
            self.usage_cost[shaft.expand(1).slices] += 2
        free_mask = grid.pack_array(self.space_indices >= 0) & ~solid_mask
        start_mask = grid.pack_array(door_approaches) or free_mask
        reachable_mask = 0
        for index in range(len(level.spaces)):
            space_mask = grid.pack_array(self.space_indices == index)
            reachable_mask |= grid.flood_fill(start_mask, free_mask & space_mask)
        self.reachable = grid.unpack_mask(reachable_mask) & ~shafts
        for mark in level.marks:
            self.usage_cost[int(mark.position[1]), int(mark.position[0])] += 12

    def list_free_squares(self, space_index: int) -> list[Cell]:
        """Return the free squares of a space that are reachable from its doors."""
        xs, ys = zip(*self.level.spaces[space_index].outline, strict=True)
        rect = Rect(int(min(xs)), int(min(ys)), int(max(xs)), int(max(ys)))
        offsets = np.argwhere(
            self.reachable[rect.slices] & (self.space_indices[rect.slices] == space_index)
        )
        return [(rect.left + x, rect.top + y) for y, x in offsets.tolist()]

    def reserve_square(self, square: Cell) -> None:
        """Mark `square` as unavailable, and raise the cost of its neighbours."""
        x, y = square
        self.usage_cost[Rect(x, y, x + 1, y + 1).expand(1).slices] += 2
        self.reachable[y, x] = False
