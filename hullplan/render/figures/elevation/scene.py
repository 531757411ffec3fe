"""Arrangement of a station's spires in depth, and their painting from back to front."""

import itertools
from typing import NamedTuple

import shapely

from hullplan.geometry.paths import convert_to_path, extract_closed_polygons
from hullplan.geometry.points import Box, Point, compute_bounds
from hullplan.model.base import create_rng
from hullplan.model.station import Elevation, ElevationBridge, ElevationSpire
from hullplan.render.drawing import Group, Item, Paint, Shape
from hullplan.render.figures.elevation import equipment, spire
from hullplan.render.figures.elevation.canvas import ElevationCanvas
from hullplan.render.painter import ThemePainter
from hullplan.themes.theme import Theme

_SPIRE_GAP = 5.5  # squares between spires that stand side by side
_STOREY_HEIGHTS = (3.5, 4.0, 4.5, 5.1)  # in squares, on a slim spire
_SPACING_FACTORS = (1.0, 1.3, 1.6, 2.0)
_MAX_SCALE = 13  # points per square


class _SceneLayout(NamedTuple):
    """One candidate set of proportions for the scene."""

    storey_height: float
    spacing_factor: float  # multiplies the distance between spires
    orbital_above: bool


class SpirePlacement(NamedTuple):
    """The position and scale of a spire in the scene, in squares."""

    tower: ElevationSpire
    row: int  # 0 is the nearest row
    position: Point
    scale: float  # decreases with distance

    def transform_point(self, x: float, y: float) -> Point:
        return self.position[0] + x * self.scale, self.position[1] + y * self.scale


class ElevationScene:
    """The station fitted to the box `frame` on a sheet.

    If `is_separated`, no spire hides another.
    """

    def __init__(self, figure: Elevation, frame: Box, is_separated: bool) -> None:
        self.figure, self.is_separated = figure, is_separated
        left, top, right, bottom = frame
        width, height = right - left, bottom - top

        def compute_scale(layout: _SceneLayout) -> float:
            x0, y0, x1, y1 = self._apply_layout(layout)
            return min(width / (x1 - x0), height / (y1 - y0), _MAX_SCALE)

        # Of the layouts within 5% of the largest scale, choose the widest and tallest.
        layouts = map(
            _SceneLayout._make, itertools.product(_STOREY_HEIGHTS, _SPACING_FACTORS, (False, True))
        )
        scales = {layout: compute_scale(layout) for layout in layouts}
        min_scale = 0.95 * max(scales.values())
        best = max(
            (layout for layout, scale in scales.items() if scale >= min_scale),
            key=lambda layout: (layout.spacing_factor, layout.storey_height, scales[layout]),
        )
        x0, y0, x1, y1 = self._apply_layout(best)
        self.scale = scales[best]
        self.origin = (
            (left + right - (x0 + x1) * self.scale) / 2,
            (top + bottom - (y0 + y1) * self.scale) / 2,
        )

    def _apply_layout(self, layout: _SceneLayout) -> Box:
        """Place the spires and the orbital for `layout`, and return their bounds."""
        radii = [tower.tiers[-1].radius for tower in self.figure.towers]
        self.storey_height = layout.storey_height * max(1, sum(radii) / len(radii) / 7) ** 0.7
        self.placements = self._place_spires(layout.spacing_factor)
        self.orbital = self._place_orbital(layout.orbital_above)
        return self._compute_bounds([*self.placements, *([self.orbital] if self.orbital else [])])

    def convert_to_sheet(self, placement: SpirePlacement, x: float, y: float) -> Point:
        """Return the sheet position, in points, of the spire-local point (`x`, `y`)."""
        u, v = placement.transform_point(x, y)
        return self.origin[0] + u * self.scale, self.origin[1] + v * self.scale

    def _place_spires(self, spacing_factor: float) -> list[SpirePlacement]:
        towers = self.figure.towers
        rows = sorted({tower.position[1] for tower in towers}, reverse=True)
        row_indices = [rows.index(tower.position[1]) for tower in towers]
        if self.is_separated:
            xs, edge = {}, 0.0
            for index in sorted(
                range(len(towers)), key=lambda i: (towers[i].position[0], row_indices[i])
            ):
                left, _, right, _ = spire.compute_spire_bounds(towers[index], self.storey_height)
                xs[index] = edge - left
                edge += right - left + _SPIRE_GAP * spacing_factor / len(rows)
            return [
                SpirePlacement(tower, row, (xs[index], -row * self.storey_height * 0.9), 1)
                for index, (tower, row) in enumerate(zip(towers, row_indices, strict=True))
            ]
        columns = sorted({tower.position[0] for tower in towers})
        middle = (columns[0] + columns[-1]) / 2
        pitch = (columns[-1] - columns[0]) / max(1, len(columns) - 1)
        placements = []
        for tower, row in zip(towers, row_indices, strict=True):
            scale = 1 / (1 + 0.07 * row)
            x = (
                1.2
                * spacing_factor
                * (tower.position[0] - middle + pitch * (0.5 * (row % 2) + 0.08 * row))
            )
            placements.append(
                SpirePlacement(
                    tower, row, (x * scale, -row * self.storey_height * 2.8 * scale), scale
                )
            )
        return placements

    def _place_orbital(self, above: bool) -> SpirePlacement | None:
        """Place the orbital above or beside the spires. Return None if the station has none."""
        if self.figure.orbital is None:
            return None
        tower = ElevationSpire(
            position=(0, 0), family=self.figure.towers[0].family, tiers=(self.figure.orbital,)
        )
        _, top, right, _ = self._compute_bounds(self.placements)
        scale = 0.75
        left, local_top, local_right, local_bottom = (
            edge * scale for edge in spire.compute_spire_bounds(tower, self.storey_height)
        )
        if not above:
            return SpirePlacement(tower, 0, (right + 2 - left, top - local_top + 2), scale)
        spire_boxes = (self._compute_bounds([placement]) for placement in self.placements)
        roof = min(box[1] for box in spire_boxes if box[2] > right - (local_right - left) - 6)
        return SpirePlacement(
            tower,
            0,
            (right - local_right, min(top - local_top + 2, roof - local_bottom - 4)),
            scale,
        )

    def _compute_bounds(self, placements: list[SpirePlacement]) -> Box:
        corners = []
        for placement in placements:
            left, top, right, bottom = spire.compute_spire_bounds(
                placement.tower, self.storey_height
            )
            span = spire.compute_radiator_extent(placement.tower)
            corners += [
                placement.transform_point(min(left, -span), top - 2),
                placement.transform_point(max(right, span), bottom),
            ]
        return compute_bounds(corners)

    def draw_station(self, theme: Theme, texture: str) -> Group:
        """Return the station as one group. `texture` seeds the details of its spires."""
        line_width = min(1.0, 0.3 + self.scale * 0.075) / self.scale
        painter = ThemePainter(theme)
        row_count = 1 + max(placement.row for placement in self.placements)
        items: list[Item] = []
        for row in reversed(range(row_count)):
            canvas = ElevationCanvas(painter, line_width * (1 - 0.4 * row / row_count))
            for bridge in self.figure.bridges:
                if max(self.placements[end].row for end in bridge.towers) == row:
                    equipment.draw_bridge(
                        canvas,
                        *self._compute_bridge_endpoints(bridge),
                        0.5 if bridge.deck < 0 else 0.72,
                    )
            haze = row / row_count
            items += _apply_haze(canvas, haze)
            for number, placement in enumerate(self.placements):
                if placement.row == row:
                    items.append(
                        self._draw_spire(
                            placement, painter, canvas.line_width, haze, f"{texture}/{number}"
                        )
                    )
        if self.orbital:
            items.append(self._draw_spire(self.orbital, painter, line_width, 0, texture))
            canvas = ElevationCanvas(painter, line_width * 0.7)
            tower = self.orbital.tower
            x, y = self.orbital.transform_point(-3 - tower.tiers[0].radius, 5)
            equipment.draw_craft(canvas, (x, y), 1, -28, 0.42, flying=True)
            items += canvas.items
        return Group(tuple(items), "station", position=self.origin, scale=self.scale)

    def _draw_spire(
        self,
        placement: SpirePlacement,
        painter: ThemePainter,
        line_width: float,
        haze: float,
        seed: str,
    ) -> Group:
        canvas = ElevationCanvas(painter, line_width / placement.scale)
        spire.draw_spire(canvas, placement.tower, self.storey_height, create_rng(seed, "elevation"))
        return Group(
            tuple(_apply_haze(canvas, haze)), position=placement.position, scale=placement.scale
        )

    def _compute_bridge_endpoints(self, bridge: ElevationBridge) -> tuple[Point, Point]:
        placements = [self.placements[index] for index in bridge.towers]
        points = []
        for source, target in itertools.permutations(placements):
            radius: float = source.tower.tiers[max(0, bridge.deck)].radius
            radius *= spire.SERVICE_WIDTH_RATIO if bridge.deck < 0 else 1
            # Between rows it runs from axis to axis, behind both: a steep stub looks broken off.
            x_distance = target.position[0] - source.position[0] if source.row == target.row else 0
            x = max(-radius, min(radius, x_distance))
            points.append(
                source.transform_point(x * 0.98, -(bridge.deck + 0.52) * self.storey_height)
            )
        return points[0], points[1]


def _apply_haze(canvas: ElevationCanvas, haze: float) -> list[Item]:
    """Return the items of `canvas`, faded by `haze` (0 to 1) in themes that have tints."""
    haze_colours = canvas.painter.get_fill_colours("roof_veil")
    if not (haze and haze_colours and canvas.occluders):
        return canvas.items
    outline = shapely.union_all(
        [
            polygon.buffer(canvas.line_width / 2, 1)
            for path in canvas.occluders
            for polygon in extract_closed_polygons(path, 8)
        ]
    )
    return [
        *canvas.items,
        Shape(convert_to_path(outline), Paint(fill=haze_colours[0], opacity=0.14 + 0.62 * haze)),
    ]
