"""A canvas that draws ship components as layered shapes. The centre line is y = 0."""

import itertools
import math
import random
from collections.abc import Iterable, Sequence

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.paths import convert_to_path
from hullplan.geometry.points import Box, Point, compute_polar_point
from hullplan.geometry.polygons import (
    buffer_mitred,
    compute_even_positions,
    create_bevelled_box,
    create_capsule,
    create_disc,
    create_revolved_outline,
    create_segments,
    create_vertical_lines,
    extract_polygons,
    translate_shape,
)
from hullplan.model.symbol import PaintRole, SymbolPart

ArtLayer = tuple[PaintRole, BaseGeometry]

_MAX_PLATE_SCALE = 1.25  # a large ship has more plates, not larger ones


def convert_layers_to_parts(
    layers: Iterable[ArtLayer], dx: float = 0, dy: float = 0
) -> tuple[SymbolPart, ...]:
    """Return `layers` as symbol parts, translated by (`dx`, `dy`) and rounded to 2 decimals."""
    roles, shapes = [*zip(*layers, strict=True)] or ((), ())
    paths = map(
        convert_to_path, shapely.transform(shapes, lambda p: np.add(p, (dx, dy)).round(2) + 0.0)
    )
    return tuple(SymbolPart(role, path) for role, path in zip(roles, paths, strict=True) if path)


def compute_layer_bounds(layers: list[ArtLayer]) -> Box:
    left, top, right, bottom = (
        shapely.total_bounds([shape for _, shape in layers]).round(2).tolist()
    )
    return left, top, right, bottom


def _create_spokes(x: float, y: float, radius: float, count: int) -> BaseGeometry:
    angles = (math.tau * index / count for index in range(count))
    return shapely.MultiLineString(
        [((x, y), compute_polar_point(radius, a, (x, y))) for a in angles]
    )


class ShipCanvas:
    """Art layers, bottom first. While `is_mirrored`, shapes wholly at y > 0 are also mirrored."""

    def __init__(
        self, rng: random.Random, livery: PaintRole = "paint", is_mirrored: bool = True
    ) -> None:
        self.rng, self.livery, self.is_mirrored = rng, livery, is_mirrored
        self.layers: list[ArtLayer] = []

    def add(self, role: PaintRole, shape: BaseGeometry, is_mirrored: bool = True) -> None:
        if not shape.length:
            return
        if is_mirrored and self.is_mirrored and shape.bounds[1] > 0:
            reflection = shapely.transform(shape, lambda points: points * (1, -1))
            shape = shapely.GeometryCollection([*shapely.get_parts([shape, reflection])])
        self.layers.append((role, shape))

    def add_rotated(self, other: "ShipCanvas", degrees: float, pivot: Point) -> None:
        """Add the layers of `other`, rotated by `degrees` about `pivot`."""
        for role, shape in other.layers:
            self.add(role, affinity.rotate(shape, degrees, pivot))

    def draw_hazard_stripes(self, left: float, top: float, right: float, bottom: float) -> None:
        patch, height = shapely.box(left, top, right, bottom), bottom - top
        bars = [
            shapely.Polygon(
                [(x, bottom), (x + 0.3, bottom), (x + 0.3 + height, top), (x + height, top)]
            )
            for x in np.arange(left - height, right, 0.6).tolist()
        ]
        self.add("crate", patch)
        self.add(
            "hazard", shapely.MultiPolygon(extract_polygons(patch & shapely.MultiPolygon(bars)))
        )

    def draw_plating(self, shape: BaseGeometry, scale: float, role: PaintRole = "panel") -> None:
        """Draw `shape` as staggered armour plates, with a rim and random hatches and vents."""
        self.add(role, shape)
        scale = min(scale, _MAX_PLATE_SCALE)
        interior = buffer_mitred(shape, -0.35 * scale)
        if interior.is_empty:
            return
        left, top, right, bottom = interior.bounds
        length, width = 2.6 * scale, 1.4 * scale
        seams, plates = [], []
        first_row = int((max(0, top) if self.is_mirrored else top) // width)
        for row in range(first_row, int(bottom // width) + 1):
            y = row * width
            seams.append(((left, y + width), (right, y + width)))
            for x in np.arange(left - row % 2 * length / 2, right, length).tolist():
                seams.append(((x, y), (x, y + width)))
                plates.append((x, y + 0.001, x + length, y + width))
        self.add("line", interior.boundary)
        lines = create_segments(seams).intersection(interior)
        if self.is_mirrored and top < 0:
            lines &= shapely.box(left, 0.001, right, bottom)
        self.add("line", lines)
        self._draw_plate_details(plates, interior)

    def _draw_plate_details(self, plates: list[Box], interior: BaseGeometry) -> None:
        """Tint some of `plates`, and put a hatch, louvre or port on some that `interior` holds."""
        roles: tuple[PaintRole, ...] = ("shade", "shine", "metal", "body", "dark", "line")
        shapes: dict[PaintRole, list[BaseGeometry]] = {role: [] for role in roles}
        shapely.prepare(interior)
        for left, top, right, bottom in plates:
            roll, x, y = self.rng.random(), (left + right) / 2, (top + bottom) / 2
            dx, dy = (right - left) * self.rng.uniform(0.2, 0.36), (bottom - top) * 0.26
            if roll > 0.62:
                continue
            fitting = shapely.box(x - dx, y - dy, x + dx, y + dy)
            if not interior.contains(fitting):
                continue
            if roll < 0.2:
                tint = interior & shapely.box(left, top, right, bottom)
                shapes["shade" if roll < 0.1 else "shine"].extend(extract_polygons(tint))
            elif roll < 0.34:  # a louvre
                shapes["metal"].append(fitting)
                slats = compute_even_positions(x - dx, x + dx, 0.2)
                shapes["line"].append(create_vertical_lines(slats, y - 0.7 * dy, y + 0.7 * dy))
            elif roll < 0.48:  # a hatch and its latch
                shapes["body" if roll < 0.39 else "metal"].append(fitting)
                latch = x + dx - 0.28, y - 0.4 * dy, x + dx - 0.14, y + 0.4 * dy
                shapes["dark"].append(shapely.box(*latch))
            elif roll < 0.55:  # a port
                shapes["metal"].append(create_disc(x, y, dy))
                shapes["dark"].append(create_disc(x, y, 0.5 * dy))
            else:  # a row of sockets
                for socket_x in (x - dx / 2, x, x + dx / 2):
                    socket = socket_x - 0.15 * dx, y - 0.4 * dy, socket_x + 0.15 * dx, y + 0.4 * dy
                    shapes["dark"].append(shapely.box(*socket))
        for role, parts in shapes.items():
            if parts:
                self.add(role, shapely.GeometryCollection(list(shapely.get_parts(parts))))

    def draw_pipe(self, points: Sequence[Point], radius: float, role: PaintRole = "metal") -> None:
        """Draw a pipe along `points`, with a flange at each end."""
        line = shapely.LineString(points)
        self.add(role, line.buffer(radius, cap_style="flat", quad_segs=2))
        flanges = [
            shapely.Point(points[end]).buffer(1.7 * radius, cap_style="square") for end in (0, -1)
        ]
        self.add("dark", shapely.GeometryCollection(flanges))

    def shade_cylinder(self, shell: BaseGeometry, y: float, radius: float) -> None:
        """Add a highlight and a shadow to `shell`, a cylinder along the line at `y`."""
        left, _, right, _ = shell.bounds
        bands: tuple[tuple[PaintRole, float, float], ...] = (
            ("shade", -1.01, -0.8),
            ("shade", 0.55, 1.01),
            ("shine", -0.5, -0.25),
        )
        for role, start, stop in bands:
            band = shell & shapely.box(left, y + start * radius, right, y + stop * radius)
            self.add(role, band, is_mirrored=shell.bounds[1] > 0)

    def draw_wing(self, points: Sequence[Point], scale: float) -> None:
        """Draw a wing. `points` are the leading root, the two tip corners and the trailing root."""
        shape = shapely.Polygon(points).buffer(0)
        self.draw_plating(shape, scale * 0.9)
        edge = shapely.LineString(points[:2]).buffer(0.42 * scale, cap_style="square")
        self.add("metal", shape & edge)
        flap = shapely.LineString(points[-2:]).buffer(0.7 * scale, cap_style="flat")
        self.add("metal", shape & flap & buffer_mitred(shape.envelope, -0.01))
        root, tip = points[0][1], points[1][1]
        stripe_top, stripe_bottom = root + (tip - root) * 0.74, root + (tip - root) * 0.86
        self.add(self.livery, shape & shapely.box(-999, stripe_top, 9999, stripe_bottom))

    def draw_strut(self, start: Point, end: Point, width: float) -> None:
        line = shapely.LineString([start, end])
        self.add("metal", line.buffer(width / 2, cap_style="flat"))
        self.add("dark", line.buffer(width / 7, cap_style="flat"))

    def draw_truss(self, left: float, right: float, top: float, bottom: float) -> None:
        self.add("dark", shapely.box(left, top, right, bottom))
        xs = [left, *compute_even_positions(left, right, bottom - top), right]
        zigzag = shapely.LineString([(x, (top, bottom)[n % 2]) for n, x in enumerate(xs)])
        bars = zigzag.buffer(0.09, cap_style="flat") | shapely.box(
            left, top, right, bottom
        ).boundary.buffer(0.12, join_style="mitre")
        self.add("metal", bars)

    def draw_nozzle(self, x: float, y: float, radius: float) -> None:
        """Draw a drive nozzle whose throat is at `x`."""
        exit_x = x - 1.7 * radius
        self.add(
            "dark",
            create_revolved_outline([(x - 0.4 * radius, 0.45 * radius), (x + 1, 0.45 * radius)], y),
        )
        flare = [
            (x - t * 1.7 * radius, radius * r)
            for t, r in ((0.2, 0.55), (0.45, 0.8), (0.72, 0.94), (1, 1))
        ]
        self.add(
            "screen",
            create_revolved_outline(
                [(exit_x - 0.22 * radius, 0.7 * radius), (exit_x, 0.88 * radius)], y
            ),
        )
        self.add("metal", create_revolved_outline(flare, y))
        self.add(
            "dark",
            create_revolved_outline([(exit_x + 0.18 * radius, 0.99 * radius), (exit_x, radius)], y),
        )
        self.shade_cylinder(create_revolved_outline(flare, y), y, radius)
        tubes = [
            [(ring_x, y + fraction * r) for ring_x, r in flare]
            for fraction in (-0.8, -0.5, -0.17, 0.17, 0.5, 0.8)
        ]
        self.add("line", shapely.MultiLineString(tubes))
        for ring_x, r in flare[1:3]:
            self.add(
                "panel", shapely.box(ring_x - 0.05 * radius, y - r, ring_x + 0.05 * radius, y + r)
            )
        for side in (-1, 1):  # the actuators of the gimbal
            anchor = flare[1][0], y + side * flare[1][1]
            self.draw_pipe(
                [(x + 0.2, y + side * 0.92 * radius), anchor], 0.04 * radius + 0.02, "body"
            )
        mount = x - 0.2 * radius, y - 0.7 * radius, x + 0.6, y + 0.7 * radius
        self.add("panel", create_bevelled_box(*mount, 0.1))
        self.add(
            "paint", shapely.box(mount[0], y - 0.4 * radius, mount[0] + 0.15, y + 0.4 * radius)
        )

    def draw_nacelle(
        self, left: float, right: float, y: float, radius: float, is_pointed: bool
    ) -> None:
        length, r = right - left, radius
        self.draw_nozzle(left, y, r * 0.85)
        nose = (
            [(right - 2.4 * r, r), (right, 0.2 * r)]
            if is_pointed
            else [(right - 0.6 * r, r), (right, 0.55 * r)]
        )
        shell = create_revolved_outline([(left, 0.8 * r), (left + 0.3 * r, r), *nose], y)
        self.add("body", shell)
        self.add("metal", shell & shapely.box(right - 0.45 * r, y - r, right, y + r))
        start, stop = left + 0.5 * r, left + length * 0.3
        self.add("dark", shapely.box(start, y - 0.62 * r, stop, y + 0.62 * r))
        vanes = [
            shapely.box(x - 0.07, y - 0.62 * r, x + 0.07, y + 0.62 * r)
            for x in compute_even_positions(start, stop, 0.36)
        ]
        self.add("metal", shapely.MultiPolygon(vanes))
        stripe_x = nose[0][0] - 0.7 * r
        if stripe_x - stop > 2 * r:
            xs = [stop, *compute_even_positions(stop, stripe_x, 2.2 * r), stripe_x]
            cowls = [
                create_bevelled_box(a + 0.25 * r, y - 0.6 * r, b - 0.25 * r, y + 0.6 * r, 0.25 * r)
                for a, b in itertools.pairwise(xs)
            ]
            self.add("panel", shapely.union_all(cowls))
            for index, (a, b) in enumerate(itertools.pairwise(xs)):
                self._draw_cowl_details((a + b) / 2, y, 0.42 * r, has_fan=index % 2 == 0)
            self.add("line", create_vertical_lines(xs[1:-1], y - r, y + r))
        if stripe_x > stop:
            self.add(self.livery, shapely.box(stripe_x, y - r, stripe_x + 0.5 * r, y + r))
        self.shade_cylinder(shell, y, r)
        for side in (-1, 1):
            pipe_y = y + side * 0.78 * r
            self.draw_pipe([(start, pipe_y), (nose[0][0] - 0.2, pipe_y)], 0.03 + 0.03 * r)

    def _draw_cowl_details(self, x: float, y: float, radius: float, has_fan: bool) -> None:
        if has_fan:
            self.add("dark", create_disc(x, y, radius))
            self.add("metal", create_disc(x, y, 0.85 * radius))
            self.add("line", _create_spokes(x, y, 0.85 * radius, 14))
            self.add("dark", create_disc(x, y, 0.3 * radius))
        else:
            self.add(
                "metal", shapely.box(x - 1.3 * radius, y - radius, x + 1.3 * radius, y + radius)
            )
            slats = compute_even_positions(x - 1.3 * radius, x + 1.3 * radius, 0.2)
            self.add("line", create_vertical_lines(slats, y - 0.8 * radius, y + 0.8 * radius))

    def draw_gun(self, left: float, right: float, y: float, bore: float) -> None:
        self.add("metal", shapely.box(left, y - bore / 2, right, y + bore / 2))
        self.add("dark", shapely.box(right - 2.5 * bore, y - 0.8 * bore, right, y + 0.8 * bore))
        breech = left + (right - left) * 0.45
        self.add(
            "body",
            create_revolved_outline(
                [(left, 1.7 * bore), (breech, 1.7 * bore), (breech + 2 * bore, 0.8 * bore)], y
            ),
        )

    def draw_turret(self, x: float, y: float, radius: float, degrees: float) -> None:
        barrel_offsets = self.rng.choice(((-0.26, 0.26), (-0.36, 0, 0.36)))
        housing = [(-0.85, 0.45), (-0.6, 0.72), (0.35, 0.72), (0.85, 0.48)]
        layers: list[ArtLayer] = [
            ("dark", create_disc(0, 0, 1.08)),
            (
                "metal",
                shapely.MultiPolygon(
                    [shapely.box(0, b - 0.09, 2.3, b + 0.09) for b in barrel_offsets]
                ),
            ),
            (
                "dark",
                shapely.MultiPolygon(
                    [shapely.box(2, b - 0.13, 2.35, b + 0.13) for b in barrel_offsets]
                ),
            ),
            ("body", create_revolved_outline(housing)),
            (self.livery, shapely.box(0.1, -0.72, 0.35, 0.72)),
            ("metal", create_disc(-0.35, 0, 0.26)),
        ]
        cos, sin = (radius * f(math.radians(degrees)) for f in (math.cos, math.sin))
        for role, shape in layers:
            self.add(role, affinity.affine_transform(shape, (cos, -sin, sin, cos, x, y)))

    def draw_launch_cells(
        self, left: float, top: float, right: float, bottom: float, pitch: float
    ) -> None:
        """Draw a grid of launch tube covers about `pitch` apart."""
        self.add("dark", create_bevelled_box(left, top, right, bottom, 0.15))
        xs = compute_even_positions(left - pitch / 3, right + pitch / 3, pitch)
        ys = compute_even_positions(top - pitch / 3, bottom + pitch / 3, pitch)
        self.add(
            "metal", shapely.MultiPolygon([create_disc(x, y, 0.3 * pitch) for x in xs for y in ys])
        )

    def draw_container(self, left: float, top: float, right: float, bottom: float) -> None:
        roles: tuple[PaintRole, ...] = ("paint", "crate", "drab", "body", "metal", self.livery)
        self.add(self.rng.choice(roles), shapely.box(left, top, right, bottom))
        x, y, roll = (left + right) / 2, (top + bottom) / 2, self.rng.random()
        ys = compute_even_positions(top + 0.15, bottom - 0.15, 0.3)
        self.add("line", shapely.MultiLineString([((left + 0.2, r), (right - 0.2, r)) for r in ys]))
        self.add("shade", shapely.box(right - 0.2, top, right, bottom))
        self.add("shine", shapely.box(left, top, left + 0.2, bottom))
        if roll < 0.25:  # a refrigeration unit
            self.add("panel", shapely.box(left + 0.25, y - 0.6, right - 0.25, y + 0.6))
            self._draw_cowl_details(x, y, min(0.45, (right - left) / 4), has_fan=True)
        elif roll < 0.45:  # a dangerous load
            self.add("linen", shapely.Point(x, y).buffer(0.42, quad_segs=1))
            self.add("paint", shapely.Point(x, y).buffer(0.24, quad_segs=1))
        elif roll < 0.8:  # the owner's placard
            self.add("linen", shapely.box(x - 0.25, y - 0.6, x + 0.25, y + 0.6))
            bars = [
                shapely.box(x - 0.13, y + t, x + 0.13, y + t + 0.14) for t in (-0.45, -0.2, 0.3)
            ]
            self.add("dark", shapely.MultiPolygon(bars))
        end_caps = [shapely.box(left, end_y, right, end_y + 0.16) for end_y in (top, bottom - 0.16)]
        self.add("metal", shapely.MultiPolygon(end_caps))
        castings = [
            shapely.box(corner_x, corner_y, corner_x + 0.26, corner_y + 0.26)
            for corner_x, corner_y in itertools.product((left, right - 0.26), (top, bottom - 0.26))
        ]
        self.add("dark", shapely.MultiPolygon(castings))

    def draw_silo(self, left: float, top: float, right: float, bottom: float) -> None:
        """Draw a bulk cargo pod with the footprint of a container."""
        shell = create_bevelled_box(left, top, right, bottom, (right - left) * 0.3)
        self.add(self.rng.choice((self.livery, self.livery, "body", "drab")), shell)
        ys = compute_even_positions(top, bottom, (bottom - top) / 3)
        self.add(
            "metal", shapely.MultiPolygon([shapely.box(left, y - 0.1, right, y + 0.1) for y in ys])
        )
        x, y, radius = (left + right) / 2, (top + bottom) / 2, (right - left) / 2
        self.add("shade", shell & shapely.box(x + 0.55 * radius, top, right, bottom))
        self.add("shine", shell & shapely.box(x - 0.55 * radius, top, x - 0.3 * radius, bottom))
        self.draw_pipe([(x, top + 0.4), (x, bottom - 0.4)], 0.07)
        self._draw_manhole(x, y, 0.42 * radius)

    def draw_tank(self, left: float, right: float, y: float, radius: float) -> None:
        shell, x = create_capsule(left, right, y, radius), (left + right) / 2
        self.add("body", shell)
        is_sphere = right - left <= 2.6 * radius
        if is_sphere:
            self.add(
                self.livery, create_disc(x, y, 0.74 * radius) - create_disc(x, y, 0.62 * radius)
            )
        else:
            self.add(
                self.livery, shapely.box(x - 0.3 * radius, y - radius, x + 0.3 * radius, y + radius)
            )
        if radius > 1:
            hoops = compute_even_positions(left + radius, right - radius, 0.9)
            welds = (
                _create_spokes(x, y, radius, 12)
                if is_sphere
                else create_vertical_lines(hoops, y - radius, y + radius)
            )
            self.add("line", welds)
            for inset in (0.14, 0.5):
                self.add("line", shell.buffer(-inset * radius).boundary)
        self.add("shade", shell - translate_shape(shell, -0.15 * radius, -0.22 * radius))
        for strap_x in () if is_sphere else (left + radius, right - radius):
            self.add("metal", shapely.box(strap_x - 0.1, y - radius, strap_x + 0.1, y + radius))
        if radius > 1:
            self.draw_pipe([(left + 0.3 * radius, y), (right - 0.3 * radius, y)], 0.09)
            self.add("metal", shapely.box(x - 0.22, y - radius, x + 0.22, y))
            rungs = compute_even_positions(y - radius, y, 0.2)
            self.add(
                "line", shapely.MultiLineString([((x - 0.22, r), (x + 0.22, r)) for r in rungs])
            )
        self._draw_manhole(x, y, min(0.55, 0.32 * radius))

    def _draw_manhole(self, x: float, y: float, radius: float) -> None:
        self.add("metal", create_disc(x, y, radius))
        self.add("dark", create_disc(x, y, 0.55 * radius))

    def draw_panel_array(
        self, left: float, top: float, right: float, bottom: float, role: PaintRole
    ) -> None:
        """Draw solar cells or a radiator on a spar perpendicular to the hull."""
        self.add("metal", shapely.box(left, top, right, bottom))
        centre_x = (left + right) / 2
        ys = [top, *compute_even_positions(top, bottom, (right - left) / 2.4), bottom]
        cells = [
            shapely.box(a, y + 0.08, b, next_y - 0.08)
            for y, next_y in itertools.pairwise(ys)
            for a, b in ((left + 0.12, centre_x - 0.14), (centre_x + 0.14, right - 0.12))
        ]
        self.add(role, shapely.MultiPolygon(cells))
        self.add(
            "line",
            create_vertical_lines(
                compute_even_positions(left, right, (right - left) / 6), top + 0.1, bottom - 0.1
            ),
        )

    def draw_dish(self, x: float, y: float, radius: float) -> None:
        """Draw a dish antenna that faces forward."""
        self.add(
            "metal", create_revolved_outline([(x - 1, 0.2 * radius), (x + 1.5 * radius, 0.05)], y)
        )
        bowl = [
            (x + t * radius, r * radius)
            for t, r in ((0.3, 0.2), (0.45, 0.62), (0.75, 1), (0.85, 1))
        ]
        self.add("body", create_revolved_outline(bowl, y))
        self.add("alert", create_disc(x + 1.5 * radius, y, 0.14))
