"""Find the squares of a level on which a token can stand."""

import itertools
import math

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.audit import shapes
from hullplan.audit.shapes import TOLERANCE, IndexArray
from hullplan.audit.site_index import LevelGeometry
from hullplan.geometry.points import Point
from hullplan.model.site import Connector, Level, Opening

GridSquare = tuple[int, int]  # column, row
MAX_PROP_INTRUSION = 0.05 + 1e-6  # how far furniture may reach into a free square
NO_INDEX = -1


class FreeSquareGrid:
    """A level's free squares, in strips: unbroken runs down one column of one space.

    Strips are numbered from `first_strip`, so that those of all levels make one graph. The
    grids have a spare column and row, which also serve as column and row -1.
    """

    def __init__(self, plan: LevelGeometry, first_strip: int) -> None:
        self.geometry = plan
        columns, rows = plan.level.frame
        self.blocked = np.zeros((columns + 1, rows + 1), bool)
        floor_obstacles = np.array(_list_floor_obstacles(plan.level), object)
        column, row = shapes.find_overlapped_squares(
            np.concatenate([plan.footprints[plan.is_solid], floor_obstacles]), MAX_PROP_INTRUSION
        )
        self.blocked[np.clip(column, -1, columns), np.clip(row, -1, rows)] = True

        self.space_indices = np.full(self.blocked.shape, NO_INDEX, np.int32)
        space, column, row = shapes.find_squares_by_centre(plan.outlines)
        self.space_indices[column, row] = space
        self.space_indices[self._find_wall_squares()] = NO_INDEX
        self.space_indices[self.blocked] = NO_INDEX

        free = self.space_indices != NO_INDEX
        # The squares that have a partition or a railing on their west edge, or their north edge.
        self.has_west_barrier, has_north_barrier = np.zeros((2, *free.shape), bool)
        for barrier in _list_barriers(plan.level):
            for first, second in list_squares_across(barrier):
                is_vertical = first[1] == second[1]
                (self.has_west_barrier if is_vertical else has_north_barrier)[second] = True
        is_new_space = self.space_indices != np.roll(self.space_indices, 1, axis=1)
        starts = free & (is_new_space | has_north_barrier)
        numbers = np.cumsum(starts, dtype=np.int32).reshape(free.shape) + (first_strip - 1)
        self.strip_indices = np.where(free, numbers, NO_INDEX)
        self.strip_spaces = self.space_indices[starts]
        self.strips = range(first_strip, first_strip + len(self.strip_spaces))

    def _find_wall_squares(self) -> tuple[IndexArray, IndexArray]:
        walls = shapes.extract_segments(shapely.get_exterior_ring(self.geometry.outlines))
        on_grid = (walls[:, :2] == walls[:, 2:]) & (walls[:, :2] % 1 == 0)
        off_grid_walls = shapely.linestrings(walls[~on_grid.any(axis=1)].reshape(-1, 2, 2))
        # Short pieces keep the bounding box of a long slanting wall small.
        pieces = shapes.extract_segments(shapely.segmentize(off_grid_walls, 4)).reshape(-1, 2, 2)
        return shapes.find_overlapped_squares(np.asarray(shapely.linestrings(pieces)), TOLERANCE)

    def list_adjacent_strips(self) -> list[tuple[int, int]]:
        """Return the pairs of strips that are adjacent within one space."""
        is_adjacent = (self.space_indices[:-1] == self.space_indices[1:]) & (
            self.space_indices[1:] != NO_INDEX
        )
        is_adjacent &= ~self.has_west_barrier[1:]
        pairs = zip(
            self.strip_indices[:-1][is_adjacent].tolist(),
            self.strip_indices[1:][is_adjacent].tolist(),
            strict=True,
        )
        return list(dict.fromkeys(pairs))

    def get_space_id(self, square: GridSquare) -> str | None:
        """Return the id of the space that contains `square`, or None if it is not free."""
        index = self.space_indices[square]
        return None if index == NO_INDEX else self.geometry.level.spaces[index].id


def _list_railing_segments(level: Level) -> list[tuple[Point, Point]]:
    railings = (f for space in level.spaces for f in space.features if f.kind == "railing")
    return [segment for railing in railings for segment in itertools.pairwise(railing.points)]


def _list_barriers(level: Level) -> list[tuple[Point, Point]]:
    """Return the segments of `level`'s partitions and railings, without doorways."""
    walls = [partition.endpoints for partition in level.partitions if not partition.is_doorway]
    return walls + _list_railing_segments(level)


def _list_floor_obstacles(level: Level) -> list[BaseGeometry]:
    """Return the drops and columns of `level`, and the railings that cross squares."""
    obstacles: list[BaseGeometry] = [
        shapely.Polygon(feature.points)
        for space in level.spaces
        for feature in space.features
        if feature.kind in ("void", "basin", "column")
    ]
    for (ax, ay), (bx, by) in _list_railing_segments(level):
        if not (ax == bx == round(ax) or ay == by == round(ay)):
            obstacles.append(shapely.LineString([(ax, ay), (bx, by)]))
    return obstacles


def list_facing_squares(opening: Opening) -> list[tuple[GridSquare, GridSquare]]:
    """Return the pairs of squares that face each other through `opening`; none if off the grid."""
    return list_squares_across(opening.endpoints)


def list_squares_across(segment: tuple[Point, Point]) -> list[tuple[GridSquare, GridSquare]]:
    """Return the pairs of squares on the two sides of `segment`, the west or north one first."""
    (left, right), (top, bottom) = (sorted(axis) for axis in zip(*segment, strict=True))
    x, y = round(left), round(top)
    if max(abs(left - x), abs(right - x)) <= TOLERANCE:
        return [((x - 1, row), (x, row)) for row in _compute_square_range(top, bottom)]
    if max(abs(top - y), abs(bottom - y)) <= TOLERANCE:
        return [((column, y - 1), (column, y)) for column in _compute_square_range(left, right)]
    return []


def _compute_square_range(low: float, high: float) -> range:
    return range(math.ceil(low - TOLERANCE), math.floor(high + TOLERANCE))


def list_connector_squares(connector: Connector) -> list[GridSquare]:
    (x, y), (width, depth) = connector.position, connector.size
    left, top = round(x - width / 2), round(y - depth / 2)
    return [(left + dx, top + dy) for dx in range(width) for dy in range(depth)]
