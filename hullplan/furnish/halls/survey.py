"""The squares of a furnished hall, and the measures of how well it plays."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray

from hullplan.furnish.symbols.fitted import parse_fitted_id
from hullplan.geometry.grid import WalkableGrid, list_facing_squares
from hullplan.geometry.rects import Rect
from hullplan.model.floor_features import (
    SLOPE_KINDS,
    WALKABLE_KINDS,
    FloorFeature,
    list_blocked_edges,
    list_obstacle_shapes,
)
from hullplan.model.site import Connector, Opening, Prop, Space, compute_footprints
from hullplan.model.symbol import Symbol

MIN_HALL_SQUARES, MIN_HALL_WIDTH = 64, 6
MAX_BARE_SIDE = 4
MIN_FOCAL_AREA = 3
_MIN_LOW_COVER_AREA = 8  # a low prop this large is a vehicle that can be entered
_APRON_DEPTH = 5  # squares round a bay door in which vehicles turn


def is_large_room(space: Space) -> bool:
    """Return whether `space` is an undivided room of MIN_HALL_SQUARES or more."""
    return (
        space.kind == "room"
        and not space.compartments
        and Rect.from_points(space.outline).area >= MIN_HALL_SQUARES
        and space.to_polygon().area >= MIN_HALL_SQUARES
    )


def is_hall(space: Space) -> bool:
    """Return whether `space` is a large room that is wide enough for floor features."""
    if not is_large_room(space):
        return False
    grid = WalkableGrid(Rect.from_points(space.outline))
    return find_largest_square(grid, grid.rasterize_interior(space.outline))[0] >= MIN_HALL_WIDTH


def find_largest_square(grid: WalkableGrid, mask: int) -> tuple[int, int]:
    """Return the side of the largest square in `mask`, and the top left squares of all such."""
    side, corners, stride = 0, 0, grid.stride
    while mask:
        side, corners = side + 1, mask
        mask &= mask >> 1 & mask >> stride & mask >> stride + 1
    return side, corners


class HallSurvey:
    """The masks of one room with its features and `props`. They belong to `grid`."""

    def __init__(
        self,
        space: Space,
        openings: Sequence[Opening],
        connectors: Sequence[Connector],
        props: Sequence[Prop],
        symbols: Mapping[str, Symbol],
    ) -> None:
        self.space, self.props, self.symbols = space, props, symbols
        self.openings, self.connectors = openings, connectors
        self.grid = grid = WalkableGrid(Rect.from_points(space.outline))
        self.interior_mask = grid.rasterize_interior(space.outline)
        self.footprints = compute_footprints(props, symbols)
        self.is_solid = np.array([symbols[prop.symbol].is_solid for prop in props], bool)
        self.solid_mask = grid.rasterize_shapes(self.footprints[self.is_solid])
        self.prop_mask = self.solid_mask | grid.rasterize_shapes(self.footprints[~self.is_solid])
        self.door_mask = self.interior_mask & grid.convert_to_mask(
            square
            for opening in openings
            if opening.kind != "window"
            for pair in list_facing_squares(opening.endpoints)
            for square in pair
        )
        self.approach_mask = grid.dilate(self.door_mask)  # stays free of added furniture
        for door in (opening for opening in openings if opening.kind == "bay"):
            apron = Rect.from_points(door.endpoints).expand(_APRON_DEPTH)
            self.approach_mask |= grid.rasterize_box(*apron)
        self.connector_mask = 0
        for connector in connectors:
            self.connector_mask |= grid.rasterize_box(*connector.to_polygon().bounds)

    def copy_with(self, props: Sequence[Prop]) -> "HallSurvey":
        """Return a survey of the same room with `props`."""
        return HallSurvey(self.space, self.openings, self.connectors, props, self.symbols)

    @cached_property
    def furniture_footprints(self) -> NDArray[np.object_]:
        """The footprints that no edge of a level may cross: all but flat pipes and cables."""
        return self.footprints[
            [
                bool(is_solid) or not parse_fitted_id(prop.symbol)
                for prop, is_solid in zip(self.props, self.is_solid, strict=True)
            ]
        ]

    def find_reachable_squares(self, features: tuple[FloorFeature, ...]) -> int:
        """Return the free squares that a token reaches from one entrance, past `features`."""
        grid = WalkableGrid(self.grid.bounds, list_blocked_edges(features))
        free_mask = self.interior_mask & ~self.solid_mask & ~self.rasterize_obstacles(features)
        entry_mask = (self.door_mask | self.connector_mask) & free_mask or free_mask
        return grid.flood_fill(entry_mask & -entry_mask, free_mask)

    def rasterize_obstacles(self, features: tuple[FloorFeature, ...]) -> int:
        shapes = list_obstacle_shapes(features)
        return self.grid.rasterize_shapes(shapes) if shapes else 0

    def list_bare_masks(self, features: tuple[FloorFeature, ...]) -> list[int]:
        """Return the squares with nothing on them: of the main floor, then of each other level."""
        polygons = [feature for feature in features if feature.kind != "railing"]
        masks = [self.grid.rasterize_shapes([feature.to_geometry()]) for feature in polygons]
        bare_mask = self.interior_mask & ~(self.prop_mask | self.connector_mask)
        main_mask = bare_mask
        for feature, mask in zip(polygons, masks, strict=True):
            main_mask &= ~mask
            if feature.kind in SLOPE_KINDS:
                bare_mask &= ~mask
        return [main_mask] + [
            bare_mask & self.grid.rasterize_interior(feature.points)
            for feature in polygons
            if feature.kind in WALKABLE_KINDS
        ]

    def measure_bare_side(self) -> int:
        """Return the side of the largest square of one level with no prop, connector or feature."""
        return max(
            find_largest_square(self.grid, m)[0] for m in self.list_bare_masks(self.space.features)
        )

    def measure_cover_distance(self) -> int:
        """Return the most steps from a reachable square to one beside cover.

        Cover is solid furniture, a tram, a row of seats, a column, or the side of a raised or
        sunken floor. Walls are not.
        """
        features = self.space.features
        cover = [f.to_geometry() for f in features if f.kind in ("column", "dais", "pit")]
        cover += [
            shape
            for prop, shape in zip(self.props, self.footprints, strict=True)
            if self.symbols[prop.symbol].bulk == "low"
            and (shape.area >= _MIN_LOW_COVER_AREA or self.symbols[prop.symbol].seats > 2)
        ]
        reachable_mask = self.find_reachable_squares(features)
        covered_mask = self.grid.dilate(self.solid_mask | self.grid.rasterize_shapes(cover))
        distance = 0
        while covered_mask and reachable_mask & ~covered_mask:
            covered_mask, distance = self.grid.dilate(covered_mask), distance + 1
        return distance if covered_mask else reachable_mask.bit_count()

    def count_loops(self) -> int:
        """Return the number of obstacles that a token can pass on either side."""
        features, stride = self.space.features, self.grid.stride
        mask = self.find_reachable_squares(features)
        pairs = [
            pair for edge in list_blocked_edges(features) for pair in list_facing_squares(edge)
        ]
        east_steps = mask & mask >> 1
        east_steps &= ~self.grid.convert_to_mask(a for a, b in pairs if a[1] == b[1])
        south_steps = mask & mask >> stride
        south_steps &= ~self.grid.convert_to_mask(a for a, b in pairs if a[0] == b[0])
        open_corners = east_steps & east_steps >> stride & south_steps & south_steps >> 1
        # Euler's formula gives the faces of the step graph; those without an obstacle are removed.
        step_count = east_steps.bit_count() + south_steps.bit_count()
        return step_count - mask.bit_count() + 1 - open_corners.bit_count()

    def has_focal_point(self) -> bool:
        """Return whether the room has a change of level or a prop of MIN_FOCAL_AREA squares."""
        return any(f.kind not in ("column", "railing") for f in self.space.features) or bool(
            (shapely.area(self.footprints) >= MIN_FOCAL_AREA).any()
        )
