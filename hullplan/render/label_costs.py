"""A cost grid that finds the label position that hides the least of a level."""

import itertools
import math

import numpy as np
import shapely
from numpy.typing import NDArray

from hullplan.geometry.points import Box, Point, compute_bounds, compute_centred_box
from hullplan.model.floor_features import SLOPE_KINDS
from hullplan.model.site import Level, Space
from hullplan.model.view import View
from hullplan.render.level_stack import list_stacked_levels

_FloatArray = NDArray[np.float64]

CELLS_PER_SQUARE = 4
BORDER_SQUARES = 8  # margin of the grid around the level's frame

# Cost of fully covering each feature. Each square of distance from the room's centroid costs 1.
ZONE_BOUNDARY_COST, FURNITURE_COST, DUCT_COST, WALL_COST, EXIT_COST, MARK_COST, LABEL_COST = (
    10,
    60,
    120,
    400,
    600,
    3000,
    1e9,
)
_NUMBER_PADDING_WEIGHT = 0.1  # a number beside a partition hides less than one on furniture
_BULK_COST_FACTORS = {"flat": 0.12, "low": 0.8, "solid": 1, "tall": 1}


class LabelCostGrid:
    """The cost of covering each cell of a level with a label."""

    def __init__(self, view: View, level: Level) -> None:
        columns, rows = ((side + 2 * BORDER_SQUARES) * CELLS_PER_SQUARE for side in level.frame)
        self.cost = np.zeros((rows, columns))
        for prop in level.props:
            symbol = view.symbols[prop.symbol]
            cost = FURNITURE_COST * _BULK_COST_FACTORS[symbol.bulk]
            width, depth = (side * prop.scale for side in symbol.size)
            if prop.rotation_degrees % 90 or (symbol.round and width > 2):
                footprint = prop.compute_footprint(symbol)
                cells = self._compute_slices(footprint.bounds)
                self.cost[cells] += cost * shapely.contains_xy(
                    footprint, *_compute_cell_centres(cells)
                )
            else:
                self.add_cost(
                    compute_centred_box(
                        prop.position,
                        (depth, width) if prop.rotation_degrees % 180 else (width, depth),
                    ),
                    cost,
                )
        for opening in level.openings:
            if opening.is_door:
                self._add_line_cost(opening.endpoints, 0.75, EXIT_COST)
        for partition in level.partitions:
            self._add_line_cost(
                partition.endpoints, 0.3 if partition.is_doorway else 0.12, EXIT_COST
            )
        for connector in level.connectors:
            self.add_cost(compute_centred_box(connector.position, connector.size), EXIT_COST)
        for mark in level.marks:
            if mark.kind != "label":
                self.add_cost(
                    compute_centred_box(mark.position, (2, 2) if mark.kind == "breach" else (1, 1)),
                    MARK_COST,
                )
        for space in level.spaces:
            for feature in space.features:
                if feature.kind == "railing":
                    self._add_line_cost(feature.points, 0.15, FURNITURE_COST)
                elif feature.kind in (*SLOPE_KINDS, "column"):
                    self.add_cost(compute_bounds(feature.points), FURNITURE_COST)
            for zone in space.zones[1:]:
                self._add_line_cost((*zone, zone[0]), 0.1, ZONE_BOUNDARY_COST)
        for other in list_stacked_levels(view, level):
            if other.kind == "vents" and 0 <= other.height - level.height < 1:
                for run in other.runs:
                    self._add_line_cost(run.points, 0.6 if other is level else 0.2, DUCT_COST)

    def add_cost(self, box: Box, cost: float) -> None:
        self.cost[self._compute_slices(box)] += cost

    def find_best_position(
        self, space: Space, size: Point, max_overhang: float = 0, is_number: bool = False
    ) -> tuple[float, Point]:
        """Return the cost and centre of the cheapest position for a label of `size`.

        The label may extend `max_overhang` squares beyond the bounds of `space`. With `is_number`,
        the cells around the label count for little, and a corner outside `space` costs extra.
        """
        polygon = space.to_polygon()
        left, top, right, bottom = polygon.bounds
        margin_x = max_overhang + max(0, size[0] + 1 - (right - left)) / 2
        margin_y = max_overhang + max(0, size[1] + 1 - (bottom - top)) / 2
        cells = self._compute_slices(
            (left - margin_x, top - margin_y, right + margin_x, bottom + margin_y)
        )
        mean_costs, xs, ys = self._compute_window_costs(
            cells, size, polygon, WALL_COST, _NUMBER_PADDING_WEIGHT if is_number else 1
        )
        if is_number:
            is_inside = [
                shapely.contains_xy(polygon, xs + dx * size[0], ys + dy * size[1])
                for dx, dy in itertools.product((-0.5, 0.5), repeat=2)
            ]
            mean_costs = mean_costs + WALL_COST * ~np.all(is_inside, axis=0)
        centroid = polygon.centroid
        return _find_minimum(mean_costs + np.hypot(xs - centroid.x, ys - centroid.y), xs, ys)

    def find_best_position_near(
        self, box: Box, space: Space | None, size: Point, max_distance: float
    ) -> tuple[float, Point]:
        """Return the cost and centre of the cheapest label position within `max_distance` of `box`.

        Positions outside `space` are allowed, at an extra cost.
        """
        left, top, right, bottom = box
        margin_x, margin_y = size[0] + max_distance + 0.5, size[1] + max_distance + 0.5
        cells = self._compute_slices(
            (left - margin_x, top - margin_y, right + margin_x, bottom + margin_y)
        )
        mean_costs, xs, ys = self._compute_window_costs(
            cells, size, space.to_polygon() if space else None, FURNITURE_COST
        )
        offset_x, offset_y = np.abs(xs - (left + right) / 2), np.abs(ys - (top + bottom) / 2)
        gap_x = (offset_x - (right - left + size[0]) / 2).clip(0)
        gap_y = (offset_y - (bottom - top + size[1]) / 2).clip(0)
        return _find_minimum(
            mean_costs + 45 * np.hypot(gap_x, gap_y) + 5 * np.hypot(offset_x, offset_y), xs, ys
        )

    def _compute_window_costs(
        self,
        cells: tuple[slice, slice],
        size: Point,
        outline: shapely.Polygon | None,
        outside_cost: float,
        padding_weight: float = 1,
    ) -> tuple[_FloatArray, _FloatArray, _FloatArray]:
        """Return the mean cost under a label of `size` at each centre, then the centres' x and y.

        Cells outside `outline` cost an extra `outside_cost`.
        """
        xs, ys = _compute_cell_centres(cells)
        cost = self.cost[cells] + (
            outside_cost * ~shapely.contains_xy(outline, xs, ys) if outline else 0
        )
        # One cell of padding keeps labels clear of walls and of each other.
        column_count, row_count = (math.ceil(side * CELLS_PER_SQUARE) + 2 for side in size)
        column_count, row_count = min(column_count, cost.shape[1]), min(row_count, cost.shape[0])
        summed_area = np.zeros((cost.shape[0] + 1, cost.shape[1] + 1))
        summed_area[1:, 1:] = cost.cumsum(0).cumsum(1)
        rows = summed_area[row_count:] - summed_area[:-row_count]
        mean_costs = (rows[:, column_count:] - rows[:, :-column_count]) / (column_count * row_count)
        if padding_weight < 1 and min(column_count, row_count) > 2:
            inner = summed_area[1:-1, 1:-1]
            rows = inner[row_count - 2 :] - inner[: 2 - row_count]
            inner_costs = rows[:, column_count - 2 :] - rows[:, : 2 - column_count]
            inner_costs /= (column_count - 2) * (row_count - 2)
            mean_costs = padding_weight * mean_costs + (1 - padding_weight) * inner_costs
        xs = xs[:, : mean_costs.shape[1]] + (column_count - 1) / 2 / CELLS_PER_SQUARE
        ys = ys[: mean_costs.shape[0]] + (row_count - 1) / 2 / CELLS_PER_SQUARE
        return mean_costs, xs, ys

    def _add_line_cost(self, points: tuple[Point, ...], half_width: float, cost: float) -> None:
        for (ax, ay), (bx, by) in itertools.pairwise(points):
            box = (
                min(ax, bx) - half_width,
                min(ay, by) - half_width,
                max(ax, bx) + half_width,
                max(ay, by) + half_width,
            )
            self.add_cost(box, cost)

    def _compute_slices(self, box: Box) -> tuple[slice, slice]:
        """Return the (row, column) slices of the cells under `box`, clamped to the grid."""
        left, top, right, bottom = (
            max(0, (edge + BORDER_SQUARES) * CELLS_PER_SQUARE) for edge in box
        )
        rows, columns = self.cost.shape
        return (
            slice(min(rows, int(top)), min(rows, math.ceil(bottom))),
            slice(min(columns, int(left)), min(columns, math.ceil(right))),
        )


def _find_minimum(costs: _FloatArray, xs: _FloatArray, ys: _FloatArray) -> tuple[float, Point]:
    """Return the lowest of `costs` and its position."""
    row, column = divmod(int(costs.argmin()), costs.shape[1])
    return float(costs[row, column]), (float(xs[0, column]), float(ys[row, 0]))


def _compute_cell_centres(cells: tuple[slice, slice]) -> tuple[_FloatArray, _FloatArray]:
    ys, xs = (
        (np.arange(span.start, span.stop) + 0.5) / CELLS_PER_SQUARE - BORDER_SQUARES
        for span in cells
    )
    return xs[None, :], ys[:, None]
