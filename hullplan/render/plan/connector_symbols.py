"""One drawing function for each kind of connector.

Each draws about the origin, with half-width `x`, half-depth `y` and the exit at the top.
"""

import math
from collections.abc import Callable

import shapely

from hullplan.geometry.edges import Edge, create_warning_stripes, extract_edges
from hullplan.geometry.paths import (
    Path,
    create_bevelled_rect_path,
    create_circle_path,
    create_line_path,
    create_polygon_path,
    create_rect_path,
    create_symmetric_path,
    join_paths,
)
from hullplan.geometry.points import compute_polar_point, mirror_outline
from hullplan.render.drawing import Group, Item
from hullplan.render.painter import ThemePainter

_TREAD_DEPTH = 0.23


def _draw_kerb(painter: ThemePainter, x: float, y: float) -> list[Item]:
    return painter.paint_role("crate", create_bevelled_rect_path(-x, -y, x, y, 0.12))


def _draw_warning_band(painter: ThemePainter, x: float, top: float, bottom: float) -> list[Item]:
    bars = create_warning_stripes(Edge((-x, 0), (x, 0)), top, bottom, (bottom - top) * 2)
    return painter.paint_role("crate", create_rect_path(-x, top, x, bottom)) + painter.paint_role(
        "hazard", bars
    )


def _create_chevron_path(y: float, half_width: float) -> Path:
    wing = (half_width, y + half_width * 0.7), (half_width, y + half_width * 1.15)
    return create_symmetric_path(((0, y), *wing, (0, y + half_width * 0.45)))


def _draw_hatch(painter: ThemePainter, x: float, y: float) -> list[Item]:
    paint, r = painter.paint_role, min(x, y) - 0.08
    bolts = join_paths(
        create_circle_path(*compute_polar_point(r * 0.8, (i + 0.5) * math.tau / 8), r * 0.05)
        for i in range(8)
    )
    spokes = join_paths(
        create_line_path((-r * 0.38, s * r * 0.38), (r * 0.38, -s * r * 0.38)) for s in (-1, 1)
    )
    return [
        *_draw_kerb(painter, x, y),
        *paint("metal", create_circle_path(0, 0, r)),
        *paint("hazard", bolts),
        *paint("dark", create_rect_path(-r * 0.47, -r - 0.04, r * 0.47, -r * 0.8)),
        *paint("body", create_circle_path(0, 0, r * 0.53)),
        *paint("bar", spokes),
    ]


def _draw_ladder(painter: ThemePainter, x: float, y: float) -> list[Item]:
    half_width, half_length = min(0.3, x - 0.2), y - 0.13
    count = max(3, round(half_length * 2 / 0.19))
    heights = (((i + 0.5) / count * 2 - 1) * half_length for i in range(count))
    rungs = join_paths(
        create_rect_path(-half_width, v - 0.03, half_width, v + 0.03) for v in heights
    )
    rails = join_paths(
        create_rect_path(u - 0.04, -half_length, u + 0.04, half_length)
        for u in (-half_width, half_width)
    )
    return [
        *_draw_kerb(painter, x, y),
        *painter("shaft", create_bevelled_rect_path(0.08 - x, 0.08 - y, x - 0.08, y - 0.08, 0.08)),
        *painter.paint_role("body", rungs),
        *painter.paint_role("body", rails),
    ]


def _draw_stair_flight(
    painter: ThemePainter, left: float, right: float, top: float, bottom: float
) -> list[Item]:
    """Draw treads that narrow and darken as they descend from `top` to `bottom`."""
    count = max(3, round(abs(bottom - top) / _TREAD_DEPTH))
    step, items = (bottom - top) / count, list[Item]()
    for i in range(count):
        inset = (right - left) * 0.2 * i / count
        box = left + inset, top + i * step, right - inset, top + (i + 0.88) * step
        tread = create_rect_path(*box)
        items += painter.paint_role("body", tread)
        for _ in range(i * 4 // count):
            items += painter.paint_role("shade", tread)
    return items


def _draw_stair(painter: ThemePainter, x: float, y: float) -> list[Item]:
    """Draw one flight if the stairwell is narrow, or else two flights and a landing."""
    well = painter("shaft", create_rect_path(-x, -y, x, y))
    rail = create_line_path((-x, y), (-x, -y), (x, -y), (x, y))
    if x < 0.8:
        flights = _draw_stair_flight(painter, 0.03 - x, x - 0.03, y, -y)
    else:
        landing = -y + min(x, y * 0.55)
        flights = painter.paint_role("panel", create_rect_path(-x, -y, x, landing))
        flights += _draw_stair_flight(painter, -x, -0.05, landing, y) + _draw_stair_flight(
            painter, 0.05, x, y, landing
        )
        rail += create_line_path((0, landing), (0, y))
    return [
        *well,
        *flights,
        *painter.paint_role("crate", create_rect_path(-x, y - 0.07, x, y + 0.03)),
        *painter.paint_role("bar", rail),
    ]


def _draw_lift(painter: ThemePainter, x: float, y: float) -> list[Item]:
    paint, kerb = painter.paint_role, 0.14 if min(x, y) > 0.6 else 0.06
    u, v = x - kerb - 0.07, y - kerb - 0.07
    sides = extract_edges(shapely.box(kerb - x, kerb - y, x - kerb, y - kerb))
    guides = join_paths(
        create_rect_path(s * x - 0.05, -0.14, s * x + 0.05, 0.14) for s in (-0.92, 0.92)
    )
    r = min(0.2 + min(x, y) * 0.18, 0.6)
    up, down = (
        create_polygon_path(((-r / 2, r * 0.14 * s), (0, r * 0.72 * s), (r / 2, r * 0.14 * s)))
        for s in (-1, 1)
    )
    return [
        *paint("crate", create_rect_path(-x, -y, x, y)),
        *painter("shaft", create_rect_path(kerb - x, kerb - y, x - kerb, y - kerb)),
        *paint("hazard", join_paths(create_warning_stripes(side, 0, -kerb, 0.3) for side in sides)),
        *paint("metal", create_rect_path(-u, -v, u, v)),
        *paint("line", create_line_path((-u, -v), (u, v)) + create_line_path((-u, v), (u, -v))),
        *paint("panel", guides),
        *paint("body", create_circle_path(0, 0, r)),
        *paint("hazard", up + down),
    ]


def _draw_tram(painter: ThemePainter, x: float, y: float) -> list[Item]:
    """Draw a car on rails that run from top to bottom."""
    paint, half_width, half_length = painter.paint_role, x * 0.74, y * 0.76
    count = max(3, round(y * 2 / 0.35))
    heights = (((i + 0.5) / count * 2 - 1) * y for i in range(count))
    sleepers = join_paths(create_rect_path(-x * 0.7, v - 0.05, x * 0.7, v + 0.05) for v in heights)
    nose = min(half_width * 0.6, half_length * 0.4)
    screens = join_paths(
        create_polygon_path(
            (u * half_width, s * (half_length - nose * v))
            for u, v in ((-0.45, 0.3), (0.45, 0.3), (0.72, 1), (-0.72, 1))
        )
        for s in (-1, 1)
    )
    roof = half_length - nose * 1.35
    louvres = join_paths(
        create_line_path((-half_width * 0.3, roof * i / 4), (half_width * 0.3, roof * i / 4))
        for i in range(-3, 4)
    )
    return [
        *paint("dark", create_rect_path(-x, -y, x, y)),
        *paint("panel", sleepers),
        *paint("bar", join_paths(create_line_path((s * x, -y), (s * x, y)) for s in (-0.45, 0.45))),
        *paint(
            "body",
            create_bevelled_rect_path(
                -half_width, -half_length, half_width, half_length, nose * 0.8
            ),
        ),
        *paint("glass", screens),
        *paint(
            "paint",
            join_paths(
                create_rect_path(s * half_width * 0.62, -roof, s * half_width * 0.85, roof)
                for s in (-1, 1)
            ),
        ),
        *paint("metal", create_rect_path(-half_width * 0.4, -roof, half_width * 0.4, roof)),
        *paint("line", louvres),
    ]


def _draw_shuttle_dock(painter: ThemePainter, x: float, y: float) -> list[Item]:
    """Draw a docking collar with a shuttle icon."""
    paint, r = painter.paint_role, min(x, y)
    clamps = join_paths(
        create_polygon_path(
            compute_polar_point(r * distance, i * math.tau / 4 + math.tau / 8 + angle_offset)
            for distance, angle_offset in ((0.78, -0.13), (1.12, -0.1), (1.12, 0.1), (0.78, 0.13))
        )
        for i in range(4)
    )
    side = ((0.1, -0.48), (0.17, -0.05), (0.5, 0.3), (0.5, 0.42), (0.16, 0.34), (0.12, 0.48))
    craft = mirror_outline([(0, -0.62), *side])
    return [
        *paint("panel", create_bevelled_rect_path(-x, -y, x, y, r * 0.3)),
        *paint("metal", create_circle_path(0, 0, r * 0.92)),
        *painter("shaft", create_circle_path(0, 0, r * 0.76)),
        *paint("crate", clamps),
        *paint("body", create_polygon_path((u * r, v * r) for u, v in craft)),
        *paint(
            "glass", create_bevelled_rect_path(-0.06 * r, -0.36 * r, 0.06 * r, -0.12 * r, 0.03 * r)
        ),
    ]


def _draw_passage(painter: ThemePainter, x: float, y: float) -> list[Item]:
    """Draw a dark opening with chevrons that point into it."""
    half_width = min(x * 0.55, y * 0.8, 0.7)
    count = max(1, int((y * 2 - 0.3 - half_width * 0.4) / (half_width * 0.95)))
    top = -0.08 - (count * 0.95 + 0.2) * half_width / 2
    arrow = painter.paint_role(
        "body",
        join_paths(
            _create_chevron_path(top + i * half_width * 0.95, half_width) for i in range(count)
        ),
    )
    lanes = max(1, int(x / half_width / 2))
    return [
        *painter("shaft", create_rect_path(-x, -y, x, y)),
        *(Group(tuple(arrow), position=(((i + 0.5) / lanes * 2 - 1) * x, 0)) for i in range(lanes)),
        *_draw_warning_band(painter, x, y - 0.16, y),
        *painter.paint_role(
            "metal",
            join_paths(create_rect_path(s * x - 0.07, -y, s * x + 0.07, y) for s in (-1, 1)),
        ),
    ]


def _draw_portal(painter: ThemePainter, x: float, y: float) -> list[Item]:
    paint, r = painter.paint_role, min(x, y)

    def create_spiral_arm(start: float) -> Path:
        def compute_arm_edge(lag: float) -> list[tuple[float, float]]:
            fractions = (i / 10 for i in range(11))
            return [
                compute_polar_point(r * 0.8 * t, start + t * 3.4 + lag * (1 - t)) for t in fractions
            ]

        return create_polygon_path(compute_arm_edge(0) + compute_arm_edge(1.5)[::-1])

    shards = join_paths(
        create_polygon_path(
            compute_polar_point(r * distance, i * math.tau / 9 + angle_offset)
            for distance, angle_offset in ((0.8, -0.2), (1.06, 0), (0.8, 0.2))
        )
        for i in range(9)
    )
    return [
        *paint("screen", shards),
        *paint("screen", create_circle_path(0, 0, r * 0.88)),
        *painter("shaft", create_circle_path(0, 0, r * 0.78)),
        *paint("screen", join_paths(create_spiral_arm(i * math.tau / 3) for i in range(3))),
        *paint("glow", create_circle_path(0, 0, r * 0.16)),
    ]


CONNECTOR_DRAWERS: dict[str, Callable[[ThemePainter, float, float], list[Item]]] = {
    "stair": _draw_stair,
    "ladder": _draw_ladder,
    "hatch": _draw_hatch,
    "lift": _draw_lift,
    "tram": _draw_tram,
    "shuttle": _draw_shuttle_dock,
    "passage": _draw_passage,
    "portal": _draw_portal,
}
