"""The options of a plan, and the cached geometry of its level that all layers share."""

import random
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.edges import Edge
from hullplan.geometry.polygons import buffer_mitred, extract_parts
from hullplan.model.base import FrozenStruct, create_rng
from hullplan.model.site import CentreLine, Level, Opening, Space
from hullplan.model.view import View
from hullplan.model.walls import compute_wall_lines
from hullplan.render.level_stack import list_stacked_levels, resolve_setting
from hullplan.render.painter import ThemePainter
from hullplan.render.plan.silhouettes import compute_parts_outline
from hullplan.themes import Theme

MAX_REVEAL_DEPTH = 3  # squares of hull that a doorway can cut through


class PlanDoorway(NamedTuple):
    """A door or window. The interior is to the right of `edge`."""

    opening: Opening
    edge: Edge
    depth: float  # of the hull that it passes through; 0 between two spaces


def merge_run_lines(runs: Iterable[CentreLine]) -> BaseGeometry:
    """Return the centre lines of `runs`, without duplicates and merged between junctions."""
    return shapely.line_merge(shapely.union_all([shapely.LineString(run.points) for run in runs]))


class PlanScene:
    """One level of a view, with its theme, painter and lazily computed geometry."""

    def __init__(self, view: View, level: Level, theme: Theme) -> None:
        self.view, self.level, self.theme = view, level, theme
        self.painter, self.setting = ThemePainter(theme), resolve_setting(view, level)
        self.space_polygons = [(space, space.to_polygon()) for space in level.spaces]

    def create_rng(self, stream_name: str, same_on_all_levels: bool = False) -> random.Random:
        """Return the seeded generator `stream_name` for this level, or for its whole area."""
        height = "" if same_on_all_levels else self.level.height
        return create_rng(self.view.texture, f"{self.level.area}{height}/{stream_name}")

    def create_numpy_rng(
        self, stream_name: str, same_on_all_levels: bool = False
    ) -> np.random.Generator:
        """Return a NumPy generator seeded from `create_rng`."""
        return np.random.default_rng(
            self.create_rng(stream_name, same_on_all_levels).getrandbits(64)
        )

    @property
    def has_open_ground(self) -> bool:
        """Whether there is ground to walk on outside."""
        return self.setting not in ("space", "underground")

    def filter_spaces(self, *kinds: str) -> list[tuple[Space, shapely.Polygon]]:
        """Return a (space, polygon) pair for each space whose kind is in `kinds`."""
        return [(space, shape) for space, shape in self.space_polygons if space.kind in kinds]

    def _merge_spaces(self, *kinds: str) -> BaseGeometry:
        return shapely.simplify(shapely.union_all([s for _, s in self.filter_spaces(*kinds)]), 1e-6)

    @cached_property
    def indoor_area(self) -> BaseGeometry:
        return self._merge_spaces("room", "corridor", "duct")

    @cached_property
    def outdoor_area(self) -> BaseGeometry:
        return self._merge_spaces("outdoor")

    @cached_property
    def corridor_area(self) -> BaseGeometry:
        return self._merge_spaces("corridor")

    @cached_property
    def hull(self) -> BaseGeometry:
        return self.level.compute_hull_shape()

    @cached_property
    def built_area(self) -> BaseGeometry:
        """The area that covers the ground. On a floor it is the same for every audience."""
        inside = self.hull if self.level.hull else self.indoor_area
        return shapely.union(inside, self.outdoor_area)

    @cached_property
    def unpowered_space_ids(self) -> set[str | None]:
        """The ids of the spaces whose screens and machines are off.

        None stands for the exterior.
        """
        damages = [(space.id, space.damage) for space in self.level.spaces if space.damage]
        unlit_ids: set[str | None] = {
            space_id for space_id, damage in damages if damage.lights == "dead"
        }
        return unlit_ids | {None for _, damage in damages if damage.condition == "abandoned"}

    @cached_property
    def connector_heights(self) -> dict[str, float]:
        """The level height of every connector in the view, by id."""
        return {
            connector.id: level.height
            for level in self.view.levels
            for connector in level.connectors
        }

    @cached_property
    def outboard_area(self) -> BaseGeometry:
        return compute_parts_outline(self.level.outboard)

    @cached_property
    def ground_prop_footprints(self) -> list[shapely.Polygon]:
        """The footprints of the props that are outside every space."""
        symbols = self.view.symbols
        return [p.compute_footprint(symbols[p.symbol]) for p in self.level.props if p.space is None]

    @cached_property
    def doorways(self) -> list[PlanDoorway]:
        """The doors and windows, except secret doors, whose wall is drawn unbroken."""
        indoor_shapes = {
            space.id: shape for space, shape in self.space_polygons if space.kind != "outdoor"
        }
        doorways = []
        for opening in self.level.openings:
            sides = [indoor_shapes[side] for side in opening.spaces if side in indoor_shapes]
            if opening.kind == "open" or opening.secret or not sides:
                continue
            edge = Edge(*sorted(opening.endpoints))
            if len(sides) == 2:
                doorways.append(PlanDoorway(opening, edge, 0))
                continue
            if not shapely.contains_xy(sides[0], *edge.compute_point(edge.length / 2, 0.05)):
                edge = Edge(edge.end, edge.start)
            doorways.append(PlanDoorway(opening, edge, self._measure_hull_depth(edge)))
        return doorways

    def _measure_hull_depth(self, edge: Edge) -> float:
        middle = edge.length / 2
        ray = shapely.LineString(
            [edge.compute_point(middle), edge.compute_point(middle, -MAX_REVEAL_DEPTH)]
        )
        segments = extract_parts(shapely.intersection(ray, self.hull))
        return round(max(0.25, segments[0].length if segments else 0), 2)

    @cached_property
    def door_lines(self) -> BaseGeometry:
        return shapely.MultiLineString([doorway.edge for doorway in self.doorways])

    @cached_property
    def reveals(self) -> BaseGeometry:
        """The areas that exterior doors and windows cut out of the hull."""
        cuts = [
            shapely.Polygon(edge.compute_band(0, edge.length, 0.01, -depth - 0.05))
            for _, edge, depth in self.doorways
            if depth
        ]
        return shapely.union_all(cuts)

    @cached_property
    def structure(self) -> BaseGeometry:
        return shapely.difference(self.hull, shapely.union(self.indoor_area, self.reveals))

    @cached_property
    def hull_core(self) -> BaseGeometry:
        """The hull without its outer skin."""
        return buffer_mitred(self.hull, -0.5)

    @cached_property
    def walls(self) -> BaseGeometry:
        gaps = (opening for opening in self.level.openings if not opening.secret)
        return shapely.MultiLineString(compute_wall_lines(self.level, gaps))

    def find_adjacent_level(self, kind: str, upward: bool) -> Level | None:
        """Return the next level of `kind` above or below, or None if a floor comes first."""
        sign = 1 if upward else -1
        stack = list_stacked_levels(self.view, self.level)
        candidates = [other for other in stack if (other.height - self.level.height) * sign > 0]
        candidates.sort(key=lambda other: other.height * sign)
        for other in candidates:
            if other.kind == kind:
                return other
            if other.kind == "floor":
                break
        return None


class PlanOptions(FrozenStruct, frozen=True, kw_only=True):
    """Which layers of a plan are drawn."""

    grid: bool = True
    zones: bool = True
    ground: bool = True
    ghost: bool = True  # the basement, on the referee's plan of the floor above it
    vents: bool = True
    building: bool = True  # false draws only the overlay layers
