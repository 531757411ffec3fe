"""Tanks and plant that take the shape of the voids between a ship's rooms and its plating."""

import itertools
import math
import random

import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.polygons import (
    buffer_mitred,
    compute_even_positions,
    create_bevelled_box,
    create_disc,
    create_vertical_lines,
    extract_polygons,
)
from hullplan.layout.ship.exterior.canvas import ArtLayer, ShipCanvas

_MAX_TANK_LENGTH = 7
_WALL_CLEARANCE = 0.27
_MIN_TANK_RADIUS = 0.42
_MAX_HOLLOW_FRACTION = 0.2  # of its convex hull, above which a void is divided at its corners


def draw_tankage(void: BaseGeometry, axis_y: float, seed: str) -> list[ArtLayer]:
    """Return the layers that fill `void`. Voids mirrored about y = `axis_y` get mirrored art."""
    layers: list[ArtLayer] = []
    for part in extract_polygons(void):
        for compartment in _divide_void(part):
            is_port = compartment.centroid.y < axis_y - 0.1
            matrix = (1, 0, 0, -1, 0, 2 * axis_y) if is_port else (1, 0, 0, 1, 0, 0)
            canvas = ShipCanvas(
                random.Random(f"{seed}/{compartment.bounds[0]:.0f}"), "paint", False
            )
            _draw_compartment(canvas, affinity.affine_transform(compartment, matrix))
            layers += [(r, affinity.affine_transform(shape, matrix)) for r, shape in canvas.layers]
    return layers


def _divide_void(void: shapely.Polygon) -> list[shapely.Polygon]:
    """Return the parts of `void` that are wide enough for a tank, divided by bulkheads."""
    opened = buffer_mitred(buffer_mitred(void, -0.6), 0.6) & void
    compartments = []
    for part in extract_polygons(opened):
        left, top, right, bottom = part.bounds
        count = math.ceil((right - left) / _MAX_TANK_LENGTH)
        cuts = [round(x) for x in compute_even_positions(left, right, (right - left) / count)]
        if part.area < (1 - _MAX_HOLLOW_FRACTION) * part.convex_hull.area:
            corner_xs = sorted(
                {round(x) for x, _ in part.exterior.coords if abs(x - round(x)) < 0.01}
            )
            cuts = [
                x
                for x, next_x in zip(corner_xs, [*corner_xs[1:], right], strict=False)
                if next_x - x > 1.9
            ]
            cuts = [x for x in cuts if x - left > 1.9]
        for start, stop in itertools.pairwise([left, *cuts, right]):
            compartments += extract_polygons(part & shapely.box(start, top, stop, bottom))
    return compartments


def _draw_compartment(canvas: ShipCanvas, compartment: BaseGeometry) -> None:
    core = buffer_mitred(compartment, -_WALL_CLEARANCE - _MIN_TANK_RADIUS)
    for part in extract_polygons(core):
        shell = part.buffer(_MIN_TANK_RADIUS, quad_segs=3)
        left, top, right, bottom = shell.bounds
        is_rectangular = shell.area > 0.92 * shell.envelope.area
        if is_rectangular and min(right - left, bottom - top) > 2 and canvas.rng.random() < 0.45:
            _draw_pressure_vessels(canvas, left, top, right, bottom)
        else:
            _draw_bulk_tank(canvas, shell)


def _draw_bulk_tank(canvas: ShipCanvas, shell: BaseGeometry) -> None:
    """Draw a tank of shape `shell`, with stiffeners, a manhole and a filling pipe."""
    canvas.add("dark", shell)
    lid = shell.buffer(-0.2, quad_segs=2)
    if lid.is_empty:
        return
    left, top, right, bottom = lid.bounds
    ribs = create_vertical_lines(compute_even_positions(left, right, 0.5), top, bottom)
    canvas.add("metal", lid)
    canvas.add("line", ribs & lid)
    radius_line = shapely.maximum_inscribed_circle(lid, 0.05)
    centre = lid.centroid
    if lid.boundary.distance(centre) < 0.6 or not lid.contains(centre):
        centre = shapely.Point(radius_line.coords[0])
    if radius_line.length < 0.45:
        return
    x, y, radius = centre.x, centre.y, min(0.5, radius_line.length * 0.75)
    canvas.add("panel", shapely.box(x - 0.1, top - 1, x + 0.1, y) & shell)
    canvas.add("body", create_disc(x, y, radius))
    canvas.add("dark", create_disc(x, y, 0.62 * radius))
    canvas.add(canvas.livery, create_disc(x, y, 0.3 * radius))


def _draw_pressure_vessels(
    canvas: ShipCanvas, left: float, top: float, right: float, bottom: float
) -> None:
    """Draw a rack of cylinders that lie fore and aft, with a header pipe."""
    canvas.add("dark", create_bevelled_box(left, top, right, bottom, 0.2))
    canvas.add("metal", shapely.box(left + 0.1, top + 0.15, left + 0.32, bottom - 0.15))
    edges = [top, *compute_even_positions(top, bottom, canvas.rng.choice((1.1, 1.6))), bottom]
    for upper, lower in itertools.pairwise(edges):
        y, radius = (upper + lower) / 2, min((lower - upper) / 2 - 0.08, (right - left) / 3)
        canvas.add("metal", shapely.box(left + 0.3, y - 0.08, left + 0.8, y + 0.08))
        canvas.draw_tank(left + 0.5, right - 0.1, y, radius)
