"""A station deck's non-furniture art: exterior fittings, and machinery behind the walls."""

import itertools
import math
import random
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.paths import CLOSE, END_SUBPATH, Path, transform_path
from hullplan.geometry.points import Point
from hullplan.geometry.rects import DIRECTIONS, Cell
from hullplan.layout.station.spires import Spire
from hullplan.model.station import DOCK_KIND_BY_PURPOSE
from hullplan.model.symbol import Symbol, SymbolPart

# How much of each fitting a battle map includes beyond its margin. Radiators run off the map.
_FITTING_DEPTHS = {
    "clamps": 7,
    "bay": 1,
    "airlock": 0,
    "pods": 0,
    "radiator": 1,
    "dish": 3,
    "gun": 2,
}
_MACHINERY_SYMBOLS = (
    "sphere_tank",
    "long_tank",
    "air_scrubber",
    "transformer",
    "pump",
    "gas_bottles",
)
_TRUSS_OFFSET = 1.95  # from a bridge's centre line to the chord on each side


def choose_side_fittings(spire: Spire, deck: int) -> dict[int, str]:
    """Return the fitting kind by side, for open sides of a level that have no door or bridge."""
    spire_level = spire.levels[deck]
    purposes = {room.purpose for room in spire_level.rooms if not room.secret}
    free_sides = [
        s
        for s in spire.open_sides
        if s not in (*spire_level.spokes, *spire_level.door_sides.values())
    ]
    free_sides.sort(key=lambda side: (side + 1) % 2)
    if "power" in purposes:
        return dict.fromkeys(free_sides[:2], "radiator")
    if "defence" in purposes:
        return dict.fromkeys(free_sides, "gun")
    if purposes & {"command", "comms", "listening_post", "observatory"}:
        return dict.fromkeys(free_sides[:1], "dish")
    return {}


def measure_spire_extents(spire: Spire, includes_fittings: bool) -> list[int]:
    """Return the distance from the centre to the furthest wall or fitting, for each side."""
    max_radius = max(s.plan.radius for s in (spire.levels[0], spire.service_level) if s)
    extents = [max_radius] * 4
    for deck, spire_level in enumerate(spire.levels):
        attachments = [(side, kind, 0) for side, kind in choose_side_fittings(spire, deck).items()]
        attachments += [
            (
                spire_level.door_sides[room.id],
                DOCK_KIND_BY_PURPOSE[room.purpose],
                spire_level.arm_lengths.get(room.id, 0),
            )
            for room in spire_level.berths
        ]
        for side, kind, arm_length in attachments:
            depth = arm_length + _FITTING_DEPTHS[kind] * includes_fittings
            extents[side] = max(extents[side], spire_level.plan.radius + depth)
    return extents


class FittingPainter:
    """Collects the outboard and inboard art of one deck."""

    def __init__(self, symbols: Mapping[str, Symbol], rng: random.Random) -> None:
        self.symbols, self.rng = symbols, rng
        self.outboard: list[SymbolPart] = []
        self.inboard: list[SymbolPart] = []

    def draw_berth(
        self, position: Cell, radius: int, side: int, kind: str, span: tuple[float, float]
    ) -> None:
        """Draw the exterior of a berth. `span` is its centre along `side`, and its width."""
        side_offset, width = span
        if kind == "clamps":
            self._draw_outboard_symbol("station_arm", position, side, side_offset, radius + 1.9)
            craft = self.rng.choice(("shuttle", "station_tender", "station_tender"))
            scale = 4.6 / self.symbols[craft].size[0]
            self._draw_outboard_symbol(
                craft, position, side, side_offset, radius + 5.5, self.rng.choice((90, 270)), scale
            )
        elif kind == "pods":
            count = max(1, int(width // 2))
            for index in range(count):
                offset = (index - (count - 1) / 2) * 2
                self._draw_outboard_symbol(
                    "station_launch_tube", position, side, side_offset + offset, radius + 1
                )
        elif kind == "bay":
            for sign in (-1, 1):
                self._draw_outboard_symbol(
                    "station_guide",
                    position,
                    side,
                    side_offset + sign * (width / 2 + 0.3),
                    radius + 1.1,
                )
        else:
            self._draw_outboard_symbol("station_porch", position, side, side_offset, radius + 1.05)

    def draw_side_fitting(self, position: Cell, radius: int, side: int, kind: str) -> None:
        symbol = f"station_{kind}"
        self._draw_outboard_symbol(
            symbol, position, side, 0, radius + 0.2 + self.symbols[symbol].size[1] / 2
        )

    def draw_bridge_truss(self, a: Point, b: Point) -> None:
        """Draw girders along both sides of the bridge from `a` to `b`."""
        length = math.dist(a, b)
        ux, uy = (b[0] - a[0]) / length, (b[1] - a[1]) / length

        def transform_points(*points: Point) -> Path:
            return tuple(
                (round(a[0] + u * ux - v * uy, 2), round(a[1] + u * uy + v * ux, 2))
                for u, v in points
            )

        count = 2 * max(1, round(length / 1.6))
        for sign in (1, -1):
            inner, outer = sign * 1.35, sign * _TRUSS_OFFSET
            web = ((length * i / count, outer if i % 2 else inner) for i in range(count + 1))
            chord = ((-0.5, outer), (length + 0.5, outer))
            edge = ((length + 0.5, outer + sign * 0.14), (-0.5, outer + sign * 0.14))
            self.outboard.append(SymbolPart("bar", (*transform_points(*web), END_SUBPATH)))
            self.outboard.append(SymbolPart("metal", (*transform_points(*chord, *edge), CLOSE)))

    def fill_voids(self, voids: Iterable[BaseGeometry], position: Cell) -> None:
        """Fill each of `voids`, translated by `position`, with the largest machines that fit."""
        for void in voids:
            for name, (x, y), rotation_degrees, scale in self._pack_machinery(
                void.buffer(-0.16, join_style="mitre")
            ):
                self.inboard += _transform_symbol(
                    self.symbols[name], (x + position[0], y + position[1]), rotation_degrees, scale
                )

    def _pack_machinery(self, void: BaseGeometry) -> Iterator[tuple[str, Point, int, float]]:
        """Yield the symbol name, centre, rotation and scale of each machine placed in `void`."""
        if void.is_empty:
            return
        left, top, right, bottom = (round(2 * edge) for edge in void.bounds)
        x, y = (axis.ravel() / 2 for axis in np.mgrid[left:right, top:bottom])
        shapely.prepare(void)
        inside = shapely.contains_xy(void, x, y)
        x, y = x[inside], y[inside]
        occupied = np.empty((0, 4))
        first_index = 1 if self.rng.random() < 0.4 else 0
        for name, rotation_degrees in itertools.product(
            _MACHINERY_SYMBOLS[first_index:], self.rng.sample((0, 90), 2)
        ):
            symbol = self.symbols[name]
            scale = 0.96 if name in _MACHINERY_SYMBOLS[:2] else 1
            w, h = (side * scale / 2 for side in symbol.size[:: -1 if rotation_degrees else 1])
            boxes = np.column_stack([x - w, y - h, x + w, y + h])
            is_separated = (boxes[:, None, :2] >= occupied[:, 2:]) | (
                boxes[:, None, 2:] <= occupied[:, :2]
            )
            boxes = boxes[np.all(np.any(is_separated, axis=2), axis=1)]
            boxes = boxes[shapely.contains(void, shapely.box(*boxes.T))]
            for _ in range(3 if name in _MACHINERY_SYMBOLS[:2] else 1):
                if not len(boxes):
                    break
                box = boxes[0]
                occupied = np.vstack([occupied, box])
                boxes = boxes[((boxes[:, :2] >= box[2:]) | (boxes[:, 2:] <= box[:2])).any(axis=1)]
                yield name, (float(box[0] + w), float(box[1] + h)), rotation_degrees, scale

    def _draw_outboard_symbol(
        self,
        name: str,
        position: Cell,
        side: int,
        side_offset: float,
        distance: float,
        rotation_degrees: int = 0,
        scale: float = 1,
    ) -> None:
        """Draw the symbol `name` at `distance` from the core, with its back away from the spire."""
        dx, dy = DIRECTIONS[side]
        centre = (
            position[0] + dx * distance - dy * side_offset,
            position[1] + dy * distance + dx * side_offset,
        )
        self.outboard += _transform_symbol(
            self.symbols[name], centre, 90 * side + rotation_degrees, scale
        )


def _transform_symbol(
    symbol: Symbol, position: Point, rotation_degrees: int, scale: float
) -> list[SymbolPart]:
    cos, sin = (
        scale * math.cos(math.radians(rotation_degrees)),
        scale * math.sin(math.radians(rotation_degrees)),
    )
    matrix = (cos, sin, -sin, cos, *position)
    return [
        SymbolPart(part.role, tuple(transform_path(part.path, matrix))) for part in symbol.parts
    ]
