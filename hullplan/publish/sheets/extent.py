"""The squares that a level's drawing covers, for positioning panels and page regions."""

import math
from collections.abc import Sequence

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.points import compute_centred_box
from hullplan.model.site import Level
from hullplan.model.view import View
from hullplan.render.level_stack import find_decks_below, find_vented_floors, resolve_setting
from hullplan.render.plan.silhouettes import compute_parts_outline

_FloatArray = NDArray[np.float64]

_MAX_ROOF_GROWTH = 1.7  # factor by which a map may grow to include the decks beneath it


class LevelExtent:
    """The coverage of a level's drawing.

    `box` bounds everything that must be on the page. `built_mask` marks the squares of `box` that
    the building covers.
    """

    def __init__(self, view: View, level: Level) -> None:
        shapes = [shell.to_polygon() for shell in level.hull]
        shapes += [s.to_polygon() for s in level.spaces if s.kind == "outdoor" or not level.hull]
        if level.kind == "vents":
            ducts = shapely.GeometryCollection(shapes)
            shells = (
                s.to_polygon() for floor in find_vented_floors(view, level) for s in floor.hull
            )
            shapes += [shell for shell in shells if shell.envelope.intersects(ducts.envelope)]
        shapes = shapes or [shapely.box(0, 0, *level.frame)]
        outdoor_shapes: list[BaseGeometry] = [
            p.compute_footprint(view.symbols[p.symbol]) for p in level.props if p.space is None
        ]
        outdoor_shapes += [_clip_outboard(level)] if level.outboard else []
        label_positions = (
            mark.position for mark in level.marks if mark.kind == "label" and mark.space is None
        )
        outdoor_shapes += [
            shapely.box(*compute_centred_box(position, (4, 2))) for position in label_positions
        ]
        outdoor_shapes += _find_visible_roofs(view, level, shapes + outdoor_shapes)
        tracks = [shapely.LineString(run.points) for run in level.runs if run.kind == "track"]
        left, top, right, bottom = shapely.total_bounds(shapes + outdoor_shapes).tolist()
        margin = (
            1.2 if resolve_setting(view, level) == "underground" else 0.4
        )  # for sketched rock, or hull fittings
        self.box = (
            math.floor(left - margin),
            math.floor(top - margin),
            math.ceil(right + margin),
            math.ceil(bottom + margin),
        )
        self.width, self.height = self.box[2] - self.box[0], self.box[3] - self.box[1]
        self.outline = shapely.union_all(shapes)
        self.built_mask = self._rasterize_shapes([self.outline], margin + 0.1)
        occupied = (
            self.built_mask
            | self._rasterize_shapes(outdoor_shapes, 0.5)
            | self._rasterize_shapes(tracks, 1)
        )
        self._summed_area_table = np.zeros((self.height + 1, self.width + 1), int)
        self._summed_area_table[1:, 1:] = occupied.cumsum(0).cumsum(1)

    def is_clear(
        self, left: _FloatArray, top: _FloatArray, right: _FloatArray, bottom: _FloatArray
    ) -> NDArray[np.bool_]:
        """Return whether each box is unoccupied.

        Coordinates are relative to the corner of `box`.
        """
        x0, x1 = (x.clip(0, self.width).astype(int) for x in (np.floor(left), np.ceil(right)))
        y0, y1 = (y.clip(0, self.height).astype(int) for y in (np.floor(top), np.ceil(bottom)))
        sums = self._summed_area_table
        return np.asarray(sums[y1, x1] + sums[y0, x0] == sums[y0, x1] + sums[y1, x0])

    def _rasterize_shapes(
        self, shapes: Sequence[shapely.Geometry], margin: float
    ) -> NDArray[np.bool_]:
        xs = np.arange(self.width) + self.box[0] + 0.5
        ys = np.arange(self.height) + self.box[1] + 0.5
        area = shapely.union_all(shapely.buffer(np.array(shapes, object), margin, quad_segs=1))
        return np.asarray(shapely.contains_xy(area, xs[None, :], ys[:, None]))


def _clip_outboard(level: Level) -> BaseGeometry:
    """Return the outline of the outboard art inside the frame. The rest may run off the page."""
    return compute_parts_outline(level.outboard) & shapely.box(0, 0, *level.frame).buffer(-0.5)


def _find_visible_roofs(
    view: View, level: Level, level_shapes: Sequence[BaseGeometry]
) -> list[BaseGeometry]:
    """Return the outlines of the decks beneath `level`, or [] if they enlarge the map too much."""
    decks = find_decks_below(view, level)
    roofs: list[BaseGeometry] = [shell.to_polygon() for deck in decks for shell in deck.hull]
    roofs += [_clip_outboard(deck) for deck in decks if deck.outboard]
    level_bounds, combined_bounds = (
        shapely.total_bounds(shapes).reshape(2, 2)
        for shapes in (level_shapes, [*level_shapes, *roofs])
    )
    return (
        roofs
        if np.ptp(combined_bounds, axis=0).max()
        <= np.ptp(level_bounds, axis=0).max() * _MAX_ROOF_GROWTH
        else []
    )
