"""Side views of the equipment on a spire and the craft near it. Lengths are squares.

`x_sign` is 1 for equipment that points right, and -1 for its mirror image.
"""

import math

from hullplan.geometry.paths import (
    Path,
    create_circle_path,
    create_polygon_path,
    create_polylines_path,
    create_rect_path,
    join_paths,
)
from hullplan.geometry.points import Point, compute_arc_points
from hullplan.model.station import DockKind
from hullplan.model.symbol import PaintRole
from hullplan.render.figures.elevation.canvas import (
    FINE_WEIGHT,
    HEAVY_WEIGHT,
    ElevationCanvas,
    place_path,
)

PORT_PROTRUSIONS: dict[DockKind, float] = {"clamps": 7, "bay": 3, "airlock": 1.4, "pods": 2}
PORT_WIDTHS: dict[DockKind, float] = {"clamps": 2.6, "bay": 5, "airlock": 2.2, "pods": 3.6}

PORT_KINDS: tuple[DockKind, ...] = ("airlock", "clamps", "bay", "pods")  # in legend order

_PartList = list[tuple[PaintRole, Path, float]]

# Its nose is towards +x.
_CRAFT_PARTS: _PartList = [
    (
        "dark",
        create_polygon_path(((-4, -0.45), (-4.8, -0.7), (-4.8, 0.7), (-4, 0.45))),
        FINE_WEIGHT,
    ),
    (
        "paint",
        create_polygon_path(((-3.7, -0.8), (-4.2, -2.1), (-3.4, -2.1), (-1.9, -0.8))),
        HEAVY_WEIGHT,
    ),
    (
        "paint",
        create_polygon_path(((-3.7, 0.8), (-4.1, 1.7), (-3.4, 1.7), (-2.2, 0.8))),
        HEAVY_WEIGHT,
    ),
    (
        "body",
        create_polygon_path(
            ((-4.1, -0.9), (1.6, -1.1), (3, -0.7), (4.2, 0.2), (3.8, 0.8), (1.6, 1), (-4.1, 0.9))
        ),
        HEAVY_WEIGHT,
    ),
    (
        "panel",
        create_polygon_path(((-4.1, 0.3), (4.1, 0.3), (3.8, 0.8), (1.6, 1), (-4.1, 0.9))),
        FINE_WEIGHT,
    ),
    ("screen", create_polygon_path(((2, -0.75), (2.9, -0.5), (3.5, 0), (2, -0.1))), FINE_WEIGHT),
    ("metal", create_rect_path(-3.7, -0.4, -1.4, 0.6), FINE_WEIGHT),
    ("crate", create_rect_path(-0.7, -0.6, 0.9, 0.05), FINE_WEIGHT),
]


def _draw_parts(
    canvas: ElevationCanvas,
    parts: _PartList,
    position: Point,
    x_sign: float,
    rotation_degrees: float = 0,
    scale: float = 1,
) -> None:
    for role, path, weight in parts:
        canvas.draw_solid(role, place_path(path, position, x_sign, rotation_degrees, scale), weight)


def draw_craft(
    canvas: ElevationCanvas,
    position: Point,
    x_sign: int,
    rotation_degrees: float,
    scale: float,
    flying: bool = False,
) -> None:
    if flying:
        wake = (
            create_polylines_path([(-5.4 - abs(y), y), (-13 + 12 * abs(y), y)])
            for y in (-0.4, 0, 0.4)
        )
        for path in wake:
            canvas.draw_strut(
                place_path(path, position, x_sign, rotation_degrees, scale), FINE_WEIGHT
            )
        x, y = place_path(((-4.9, 0),), position, x_sign, rotation_degrees, scale)[0]
        canvas.draw_lamp("screen", x, y, 0.4 * scale)
    _draw_parts(canvas, _CRAFT_PARTS, position, x_sign, rotation_degrees, scale)


def draw_side_port(
    canvas: ElevationCanvas, kind: DockKind, position: Point, x_sign: int, height: float
) -> None:
    """Draw a port that protrudes from the wall at `position`, to the right if `x_sign` is 1."""
    half_height = height * 0.36
    parts: _PartList
    if kind == "clamps":
        canvas.draw_strut(
            place_path(
                create_polylines_path(
                    [(0, half_height), (3.4, 0.5)], [(0, -half_height), (3.4, -0.5)]
                ),
                position,
                x_sign,
            )
        )
        draw_craft(canvas, (position[0] + x_sign * 5.3, position[1] + 0.2), x_sign, -90, 0.95)
        parts = [
            ("panel", create_rect_path(0, -0.55, 4, 0.55), HEAVY_WEIGHT),
            ("crate", create_rect_path(3.7, -1.2, 4.4, 1.2), HEAVY_WEIGHT),
        ]
        parts += [
            ("metal", create_rect_path(x, -0.7, x + 0.3, 0.7), FINE_WEIGHT) for x in (0.9, 1.8, 2.7)
        ]
    elif kind == "bay":
        jaw = create_polygon_path(
            ((0, half_height), (2.8, half_height), (2.8, half_height + 0.3), (0, half_height + 0.9))
        )
        parts = [
            (
                "panel",
                create_polygon_path(
                    ((0, -half_height), (1.3, -half_height), (0.9, half_height), (0, half_height))
                ),
                HEAVY_WEIGHT,
            ),
            (
                "crate",
                create_polygon_path(
                    ((0.9, -half_height), (1.4, -half_height), (1, half_height), (0.5, half_height))
                ),
                FINE_WEIGHT,
            ),
            ("metal", jaw, HEAVY_WEIGHT),
        ]
    elif kind == "pods":
        pod = create_polygon_path(
            ((0, -0.45), (1.2, -0.45), (1.8, -0.2), (1.8, 0.2), (1.2, 0.45), (0, 0.45))
        )
        parts = [("paint", place_path(pod, (0, y)), HEAVY_WEIGHT) for y in (-0.6, 0.6)]
    else:
        parts = [
            ("panel", create_rect_path(0, -0.8, 0.9, 0.8), HEAVY_WEIGHT),
            ("crate", create_rect_path(0.9, -1, 1.25, 1), HEAVY_WEIGHT),
        ]
    _draw_parts(canvas, parts, position, x_sign)
    if kind == "bay":
        canvas.draw_lamp("glow", position[0] + x_sign * 2.6, position[1] + half_height - 0.2, 0.16)


def draw_front_port(
    canvas: ElevationCanvas, kind: DockKind, position: Point, height: float
) -> None:
    x, y = position
    half_width, half_height = PORT_WIDTHS[kind] / 2 - 0.2, min(1.3, height * 0.3)
    if kind == "bay":
        canvas.draw_patch(
            "crate",
            create_rect_path(x - half_width, y - half_height, x + half_width, y + half_height),
        )
        canvas.draw_patch(
            "dark",
            create_rect_path(
                x - half_width + 0.3, y - half_height + 0.3, x + half_width - 0.3, y + half_height
            ),
        )
        canvas.draw_strut(
            create_polylines_path(
                *(
                    [(x + u, y - half_height + 0.4), (x + u, y + half_height - 0.1)]
                    for u in (-1, 0, 1)
                )
            ),
            FINE_WEIGHT,
        )
        return
    for u in (-1.15, 0, 1.15) if kind == "pods" else (0,):
        radius = 0.5 if kind == "pods" else min(half_width, half_height)
        if kind == "pods":
            canvas.draw_patch("paint", create_circle_path(x + u, y, radius))
        elif kind == "airlock":
            octagon = compute_arc_points((x + u, y), radius, 0, math.tau, 8)[:-1]
            canvas.draw_patch("crate", create_polygon_path(octagon))
        else:
            canvas.draw_patch("crate", create_circle_path(x + u, y, radius))
        canvas.draw_patch("dark", create_circle_path(x + u, y, radius * 0.58))


def draw_panel_array(
    canvas: ElevationCanvas,
    role: PaintRole,
    position: Point,
    x_sign: int,
    length: float,
    rotation_degrees: float,
) -> None:
    """Draw a radiator or a solar array: panels on both sides of a boom."""
    count = max(2, round(length / 2.2))
    pitch = (length - 1.6) / count
    for index in range(count):
        x = 1.6 + index * pitch
        half_height = 2.1 - (0.22 * index if role == "paint" else 0)
        canvas.draw_solid(
            role,
            place_path(
                create_rect_path(x, -half_height, x + pitch - 0.25, half_height),
                position,
                x_sign,
                rotation_degrees,
            ),
            0.7,
        )
        ribs = (
            [(x, half_height * v / 3), (x + pitch - 0.25, half_height * v / 3)]
            for v in (-2, -1, 1, 2)
        )
        canvas.draw_line(
            place_path(create_polylines_path(*ribs), position, x_sign, rotation_degrees)
        )
    canvas.draw_solid(
        "metal",
        place_path(
            create_rect_path(-1.5, -0.22, length + 0.3, 0.22), position, x_sign, rotation_degrees
        ),
        0.7,
    )


def draw_dish(canvas: ElevationCanvas, position: Point, x_sign: int, size: float) -> None:
    bowl = [(u / 4, -0.42 * (u / 4) ** 2 - 0.25) for u in range(-4, 5)]
    feed = create_polylines_path(
        [(-0.8, -0.67), (0, -1.4), (0.8, -0.67)], [(0, -0.67), (0, -1.55)], [(0, 0), (0, -0.3)]
    )
    canvas.draw_strut(place_path(feed, position, x_sign, 42, size), 0.6)
    canvas.draw_solid("body", place_path(create_polygon_path(bowl), position, x_sign, 42, size))


def draw_gun(canvas: ElevationCanvas, position: Point, x_sign: int) -> None:
    _draw_parts(
        canvas, [("metal", create_rect_path(0.6, -0.13, 3, 0.13), 0.7)], position, x_sign, -18
    )
    _draw_parts(
        canvas,
        [
            (
                "drab",
                create_polygon_path(((0, -0.9), (0.9, -0.7), (1.3, 0), (0.9, 0.7), (0, 0.9))),
                HEAVY_WEIGHT,
            )
        ],
        position,
        x_sign,
    )


def draw_bridge(canvas: ElevationCanvas, start: Point, end: Point, half_height: float) -> None:
    """Draw a tube on a girder from `start` to `end`."""
    (ax, ay), (bx, by) = sorted((start, end))
    length, rotation_degrees = math.dist(start, end), math.degrees(math.atan2(by - ay, bx - ax))

    def align_path(path: Path) -> Path:
        return place_path(path, (ax, ay), 1, rotation_degrees)

    count = 2 * max(1, round(length / 2.2))
    web = [(length * i / count, half_height * (2.3 if i % 2 else 1)) for i in range(count + 1)]
    canvas.draw_strut(
        align_path(
            create_polylines_path(web, [(0, half_height * 2.3), (length, half_height * 2.3)])
        ),
        0.7,
    )
    canvas.draw_solid("metal", align_path(create_rect_path(0, -half_height, length, half_height)))
    canvas.draw_shading(
        align_path(create_rect_path(0, half_height * 0.35, length, half_height)), 0.3
    )
    pane_xs = [length * (i + 0.5) / count for i in range(count)]
    panes = (
        create_rect_path(u - 0.3, -half_height * 0.45, u + 0.3, half_height * 0.1) for u in pane_xs
    )
    canvas.draw_patch(
        "glow" if canvas.painter.paints_space else "glass", align_path(join_paths(panes)), 0.3
    )
    for u in (0.2, length - 0.7):
        canvas.draw_solid(
            "panel",
            align_path(create_rect_path(u, -half_height * 1.35, u + 0.5, half_height * 1.35)),
            0.7,
        )
