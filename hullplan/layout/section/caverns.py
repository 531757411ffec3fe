"""Outlines of caverns and the other natural spaces that connections cross."""

import math
import random

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.points import Ring
from hullplan.model.facility import LinkPolyline, SectorLink

ROUGHNESS = 2.2


def build_cavern_outline(
    link: SectorLink, stretches: list[LinkPolyline], free_rock: BaseGeometry, rng: random.Random
) -> Ring:
    """Return an irregular outline around the middle of `link`, inside `free_rock`."""
    line = shapely.LineString(stretches[0].points)
    if link.style == "ravine":
        shape = shapely.union_all([_build_ravine(stretch, rng) for stretch in stretches])
    else:
        shape = _build_lobes(line, rng)
    core = shapely.buffer(line, stretches[0].width / 2, cap_style="flat")
    # A negative then a positive buffer removes slivers.
    pieces = shapely.get_parts(
        shapely.buffer(shapely.buffer(shape & free_rock, -2), 2, join_style="mitre")
    )
    if link.style == "ravine":
        bands = [
            shapely.LineString(s.points).buffer(s.width / 2, cap_style="flat") for s in stretches
        ]
        pieces = shapely.get_parts(shapely.union_all([*pieces, *bands]))
    piece = max(pieces, key=lambda part: (part & core).area, default=core)
    rim = shapely.get_rings(core if piece.is_empty else piece)[0]
    distances = np.cumsum([rng.uniform(3.5, 8) for _ in range(int(rim.length / 3.5))])
    points = shapely.get_coordinates(
        shapely.line_interpolate_point(rim, distances[distances < rim.length - 2])
    )
    jitter = ROUGHNESS * (0.4 if link.style in ("portal", "labyrinth") else 0.8)
    return tuple(
        (round(x + rng.uniform(-jitter, jitter), 1), round(y + rng.uniform(-jitter, jitter), 1))
        for x, y in points.tolist()
    )


def _build_lobes(line: shapely.LineString, rng: random.Random) -> BaseGeometry:
    max_offset = min(line.length * 0.26, 38)
    lobes = []
    for offset, size in ((0, 1), (-1, 0.62), (1, 0.62), (-0.5, 0.8), (0.5, 0.8)):
        centre = line.interpolate(line.length / 2 + offset * max_offset)
        radius = size * rng.uniform(0.9, 1.1) * min(19 + line.length * 0.09, 32)
        x, y = centre.x + rng.uniform(-9, 9), centre.y + rng.uniform(-7, 9)
        angles = [math.tau * step / 9 + rng.uniform(-0.2, 0.2) for step in range(9)]
        lobes.append(
            shapely.Polygon(
                [(x + 1.25 * radius * math.cos(t), y + radius * math.sin(t)) for t in angles]
            )
        )
    return shapely.union_all(lobes)


def _build_ravine(stretch: LinkPolyline, rng: random.Random) -> BaseGeometry:
    """Return a band along `stretch` with cracks that extend up and down from it."""
    line = shapely.LineString(stretch.points)
    parts = [line.buffer(7)]
    count = max(2, int(line.length / 26))
    for step in range(count):
        centre = line.interpolate((step + 0.5) / count, normalized=True)
        slant, height, depth = rng.uniform(0.1, 0.4), rng.uniform(20, 44), rng.uniform(34, 70)
        corners = ((-12, 0), (height * slant, -height), (12, 0), (-depth * slant, depth))
        parts.append(shapely.Polygon([(centre.x + x, centre.y + y) for x, y in corners]))
    return shapely.union_all(parts)
