"""The terrain of a section: sky, surface, rock strata and caverns."""

import itertools
import math
import random

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.paths import END_SUBPATH, PathStep, convert_to_path
from hullplan.geometry.points import Point
from hullplan.model.base import create_rng
from hullplan.model.facility import Section
from hullplan.render.drawing import Group, Item, Paint, Shape
from hullplan.render.figures.section.sprites import draw_sprite
from hullplan.render.painter import ThemePainter, fill_geometry, stroke_geometry

FloatArray = NDArray[np.float64]

THIN_STRATUM_DEPTH = 17  # a thinner stratum is tinted darker, at little cost in ink
MAX_DETAILED_AREA = 12e6  # above this area, rock patterns are enlarged
SAMPLE_SPACING = 6  # between the points of a stratum's outline
# A geological fill pattern: x spacing, y spacing, jitter, and the polylines of one mark.
_RockPattern = tuple[float, float, float, tuple[tuple[Point, ...], ...]]
_ROCK_PATTERNS: dict[str, _RockPattern] = {
    "sand": (9, 7, 3, (((0, 0), (0.7, 0)),)),
    "shale": (22, 5, 1, (((-6, 0), (6, 0)),)),
    "lime": (24, 9, 0, (((-12, 0), (12, 0)), ((0, 0), (0, 9)))),
    "gravel": (17, 12, 4, (((-2, 0), (-1, -1.5), (1.5, -1.3), (2.4, 0.4), (0, 1.4), (-2, 0)),)),
    "granite": (17, 13, 3, (((-1.8, 0), (1.8, 0)), ((0, -1.8), (0, 1.8)))),
    "basalt": (16, 12, 3, (((-1.8, -1.5), (0, 1.5), (1.8, -1.5)),)),
}
_PAINTED_STRATUM_COLOURS = ("rock_high", "bedrock_patch", "rock_low", "rock_patch", "bedrock_high")
_LINE_STRATUM_COLOURS = ("corridor", "paper", "corridor", "pale", "paper")
_SKYLINE_SPRITES = (
    "pines",
    "mast",
    "pines",
    "dish",
    "tree",
    "stack",
    "pines",
    "watchtower",
    "tree",
)


def draw_terrain(
    section: Section, painter: ThemePainter, size: Point, structures: BaseGeometry
) -> list[Item]:
    """Draw sky, surface and rock, with fossils clear of `structures`.

    `size` may exceed the section's size, equally on each side and wholly at the bottom.
    """
    rng = create_rng(str(section.texture), "rock")
    side_margin = (size[0] - section.size[0]) / 2
    xs = np.arange(
        -side_margin - SAMPLE_SPACING,
        section.size[0] + side_margin + 2 * SAMPLE_SPACING,
        SAMPLE_SPACING,
        dtype=float,
    )
    entrance_xs = [c.polylines[0].points[-1][0] for c in section.routes if c.style == "entrance"]
    entrance_distances = np.abs(xs[:, None] - np.array([*entrance_xs, -1e6])).min(axis=1)
    hills = np.clip((entrance_distances - 42) / 50, 0, 1) * (
        _compute_wave_noise(xs, rng, 7, 210) - 4
    )
    # Dice on one long diagonal need a very large sheet: enlarge its rock to limit the cost.
    pattern_scale = math.ceil(math.sqrt(size[0] * size[1] / MAX_DETAILED_AREA))
    ground = section.ground + np.minimum(hills, 3)
    return [
        *_draw_sky_and_hills(xs, section.ground, painter, rng),
        *_draw_skyline(xs, ground, entrance_distances, painter, rng),
        Group(
            tuple(
                _draw_strata(
                    xs[::pattern_scale] / pattern_scale,
                    ground[::pattern_scale] / pattern_scale,
                    size[1] / pattern_scale,
                    painter,
                    rng,
                )
            ),
            scale=pattern_scale,
        ),
        *_draw_fossils(section, structures, painter, rng),
    ]


def _compute_wave_noise(
    xs: FloatArray, rng: random.Random, amplitude: float, wavelength: float
) -> FloatArray:
    total = np.zeros_like(xs)
    for weight, frequency in ((1, 1), (0.45, 2.3), (0.16, 5.9), (0.06, 13)):
        total += weight * np.sin(xs * frequency * math.tau / wavelength + rng.uniform(0, math.tau))
    return total * amplitude


def _create_polygon_below(xs: FloatArray, ys: FloatArray, bottom: float) -> shapely.Polygon:
    return shapely.Polygon(np.round(np.c_[np.r_[xs, xs[-1], xs[0]], np.r_[ys, bottom, bottom]], 1))


def _draw_sky_and_hills(
    xs: FloatArray, ground: float, painter: ThemePainter, rng: random.Random
) -> list[Item]:
    items: list[Item] = []
    if painter.paints_rock:
        for top in range(-12, int(ground), 4):
            items.append(
                fill_geometry(shapely.box(xs[0], top, xs[-1], ground + 9), "navy", opacity=0.075)
            )
        for top in range(20, int(ground), 4):
            items.append(
                fill_geometry(shapely.box(xs[0], top, xs[-1], ground + 9), "copper", opacity=0.07)
            )
    for rise, length, colour in ((25, 260, "navy"), (13, 170, "iron")):
        ridge = ground - rise + np.abs(_compute_wave_noise(xs, rng, 13, length)) - 8
        hills = _create_polygon_below(xs, ridge, ground + 9)
        items.append(
            fill_geometry(hills, colour)
            if painter.paints_rock
            else fill_geometry(hills, "paper", "deep", 0.4)
        )
    return items


def _draw_skyline(
    xs: FloatArray,
    ground: FloatArray,
    entrance_distances: FloatArray,
    painter: ThemePainter,
    rng: random.Random,
) -> list[Item]:
    items = []
    index, sprite_index = rng.randint(4, 8), rng.randrange(len(_SKYLINE_SPRITES))
    while index < len(xs) - 4:
        if entrance_distances[index] > 52:
            position = float(xs[index]), float(ground[index - 1 : index + 2].max())
            name = _SKYLINE_SPRITES[(sprite_index := sprite_index + 1) % len(_SKYLINE_SPRITES)]
            items.append(
                draw_sprite(
                    painter, name, position, rng.uniform(0.8, 1.05), mirror=rng.random() < 0.5
                )
            )
        index += rng.randint(4, 10)
    return items


def _draw_strata(
    xs: FloatArray, ground: FloatArray, bottom: float, painter: ThemePainter, rng: random.Random
) -> list[Item]:
    fold = _compute_wave_noise(xs, rng, 15, rng.uniform(520, 800)) + (xs - xs.mean()) * rng.uniform(
        -40, 40
    ) / np.ptp(xs)
    tops, depth = [ground], float(ground.max()) + 15
    while tops[-1].min() < bottom:
        bend = min(1, (depth - ground.max()) / 170)
        tops.append(
            np.maximum(depth + fold * bend + _compute_wave_noise(xs, rng, 4, 240), tops[-1] + 2)
        )
        depth += rng.choice((14, 38, 52, 66, 84)) * rng.uniform(0.85, 1.15)
    colours = _PAINTED_STRATUM_COLOURS if painter.paints_rock else _LINE_STRATUM_COLOURS
    pattern_colour = "rock_bright" if painter.paints_rock else "deep"
    opacity = 0.17 if painter.paints_rock else 0.62 if painter.has_tints else 1
    items: list[Item] = []
    for index, (top, base) in enumerate(itertools.pairwise(tops)):
        stratum = _create_polygon_below(xs, top, bottom + 200)
        colour = colours[index % len(colours)]
        if painter.paints_rock and not index:
            colour = "soil"
        elif not painter.paints_rock and (base - top).mean() < THIN_STRATUM_DEPTH:
            colour = "mid"
        items.append(fill_geometry(stratum, colour))
        is_deep = top.mean() > 0.7 * bottom
        pattern_names = ("granite", "basalt") if is_deep else ("sand", "lime", "gravel", "shale")
        pattern = _ROCK_PATTERNS[pattern_names[index % len(pattern_names)]]
        paint = Paint(
            stroke=pattern_colour,
            width=0.5 if painter.has_tints else 0.25,
            opacity=opacity,
            cap="round",
        )
        items.append(Shape(_create_pattern_path(xs, top, base, pattern, rng), paint))
        edge = shapely.LineString(np.round(np.c_[xs, top], 1))
        items.append(
            stroke_geometry(
                edge,
                "rock_dark" if painter.paints_rock else "deep",
                0.6 if painter.has_tints else 0.3,
            )
        )
    if painter.paints_rock:
        items += [
            fill_geometry(
                _create_polygon_below(xs, top, bottom + 200), "black", opacity=0.6 / len(tops)
            )
            for top in tops
        ]
    surface = shapely.LineString(np.round(np.c_[xs, ground], 1))
    return [*items, stroke_geometry(surface, "garden" if painter.paints_rock else "ink", 2)]


def _create_pattern_path(
    xs: FloatArray, top: FloatArray, base: FloatArray, pattern: _RockPattern, rng: random.Random
) -> tuple[PathStep, ...]:
    """Return the marks of `pattern` between `top` and `base`, in rows parallel to `top`."""
    x_spacing, y_spacing, jitter, polylines = pattern
    noise = np.random.default_rng(rng.getrandbits(32))
    columns, rows = np.meshgrid(
        np.arange(xs[0], xs[-1], x_spacing), np.arange(0.6, (base - top).max() / y_spacing)
    )
    x = (columns + np.floor(rows) % 2 * x_spacing / 2).ravel()
    x += noise.uniform(-jitter, jitter, x.shape) * x_spacing / y_spacing
    depths = rows.ravel() * y_spacing + noise.uniform(-jitter, jitter, x.shape)
    max_depths = (
        np.interp(x, xs, base - top) - max(y for polyline in polylines for _, y in polyline) - 1
    )
    is_visible = (depths < max_depths) & (depths > 2) & (noise.random(x.shape) < 0.8)
    steps: list[PathStep] = []
    for polyline in polylines:
        us, vs = np.array(polyline).T
        px = x[is_visible, None] + us
        py = np.interp(px, xs, top) + depths[is_visible, None] + vs
        for mark in np.round(np.dstack([px, py]), 1).tolist():
            steps += [*map(tuple, mark), END_SUBPATH]
    return tuple(steps)


def _draw_fossils(
    section: Section, structures: BaseGeometry, painter: ThemePainter, rng: random.Random
) -> list[Item]:
    (width, height), remaining = section.size, ["ammonite", "bones", "ammonite"]
    items = []
    for _ in range(30):
        position = rng.uniform(25, width - 25), rng.uniform(section.ground + 40, height - 25)
        if remaining and not structures.dwithin(point := shapely.Point(position), 34):
            items.append(
                draw_sprite(painter, remaining.pop(), position, 0.85, rng.uniform(-25, 25))
            )
            structures = shapely.GeometryCollection([structures, point.buffer(70, quad_segs=1)])
    return items


def draw_rock_cavity(
    shape: BaseGeometry, painter: ThemePainter, rng: random.Random, fill: str = ""
) -> list[Item]:
    """Draw the cavity `shape` with a rim of broken stone."""
    blocks = []
    for part in shapely.get_parts(shape):
        rim = part.exterior
        starts = shapely.line_interpolate_point(rim, np.arange(0, rim.length, 5.5))
        for x, y in shapely.get_coordinates(starts).tolist():
            size, start_angle = rng.uniform(2.6, 4.6), rng.uniform(0, math.tau)
            corners = [
                start_angle + math.tau * step / 5 + rng.uniform(-0.3, 0.3) for step in range(5)
            ]
            points = [(x + size * math.cos(t), y + size * math.sin(t)) for t in corners]
            blocks.append(shapely.Polygon(np.round(points, 1)))
    stone, joint = ("rock_stone", "rock_dark") if painter.paints_rock else ("plate", "muted")
    # Blocks three apart seldom overlap, so each third of them can share a path.
    block_groups = [shapely.GeometryCollection(blocks[start::3]) for start in range(3)]
    return [
        *(fill_geometry(group, stone, joint, 0.35) for group in block_groups),
        fill_geometry(shape, fill or painter.section_colours.cave, painter.section_colours.edge, 1),
    ]


def draw_cavern(shape: BaseGeometry, painter: ThemePainter, rng: random.Random) -> list[Item]:
    """Draw the cavity `shape` with far walls, dripstones and a pool."""
    left, top, right, bottom = shape.bounds
    stone = "rock_stone" if painter.paints_rock else "mid"
    contents: list[Item] = []
    for depth in (4, 10):
        far_wall = shape.buffer(-depth).simplify(1.6)
        if painter.paints_rock:
            contents.append(fill_geometry(far_wall, "teal", opacity=0.2))
        else:
            contents.append(fill_geometry(far_wall, "corridor" if depth > 5 else None, "deep", 0.3))
    spikes, floor_points = [], []
    x = left + 4
    while x < right - 4:
        shaft = shape & shapely.LineString([(x, top - 1), (x, bottom + 1)])
        if shaft.length > 22:
            _, roof_y, _, floor_y = shaft.bounds
            half_width, length = rng.uniform(1.3, 2.8), rng.uniform(0.1, 0.27) * shaft.length
            spikes.append(
                [(x - half_width, roof_y - 2), (x + half_width, roof_y - 2), (x, roof_y + length)]
            )
            if rng.random() < 0.55:
                spikes.append(
                    [
                        (x - half_width * 1.3, floor_y + 2),
                        (x + half_width * 1.3, floor_y + 2),
                        (x, floor_y - length * 0.8),
                    ]
                )
            floor_points.append((x, floor_y + 1))
        x += rng.uniform(4, 9)
    pool = shape & shapely.box(left, bottom - min(8, (bottom - top) / 7), right, bottom)
    contents.append(fill_geometry(pool, "water" if painter.paints_rock else "glass", "line", 0.3))
    if spikes:
        contents.append(
            fill_geometry(
                shapely.union_all([shapely.Polygon(s) for s in spikes]),
                stone,
                painter.section_colours.edge,
                0.4,
            )
        )
        contents.append(draw_sprite(painter, "crystals", floor_points[len(floor_points) // 5], 0.9))
    return [
        *draw_rock_cavity(shape, painter, rng),
        Group(tuple(contents), clip=convert_to_path(shape)),
        stroke_geometry(shape, painter.section_colours.edge, 1),
    ]
