"""Stamps of rocks, plants and ground debris, about one square in radius and lit from the upper
left.
"""

import itertools
import math
import random
from functools import lru_cache

from hullplan.geometry.paths import (
    CLOSE,
    END_SUBPATH,
    Path,
    create_line_path,
    create_polygon_path,
    join_paths,
)
from hullplan.geometry.points import Point, compute_polar_point
from hullplan.render.drawing import Group, Item, Stamp
from hullplan.render.painter import ThemePainter, create_stamp, fill_path, stroke_path
from hullplan.themes.theme import TerrainStyle

DEBRIS_TILE_SIZE = 8
SUN_ANGLE = math.radians(-130)


def generate_irregular_polygon(
    rng: random.Random, position: Point, radius: float, corner_count: int
) -> list[Point]:
    """Return `corner_count` points at random distances of about `radius` around `position`."""
    start, step = rng.uniform(0, math.tau), math.tau / corner_count
    return [
        compute_polar_point(
            radius * rng.uniform(0.72, 1.1), start + (i + rng.uniform(-0.3, 0.3)) * step, position
        )
        for i in range(corner_count)
    ]


def _generate_boulder_outlines(rng: random.Random) -> tuple[list[Point], list[Point]]:
    """Return the outlines of a boulder's base and of its flat top."""
    base_outline = generate_irregular_polygon(rng, (0, 0), 1, rng.randint(7, 9))
    fractions = [rng.uniform(0.42, 0.72) for _ in base_outline]
    return base_outline, [
        (x * s - 0.07, y * s - 0.1) for (x, y), s in zip(base_outline, fractions, strict=True)
    ]


def _offset_shadow(points: list[Point], distance: float) -> list[Point]:
    """Return `points` moved `distance` away from the sun."""
    return [compute_polar_point(-distance, SUN_ANGLE, point) for point in points]


def create_boulder_stamp(ground: TerrainStyle, variant: int) -> Stamp:
    base_outline, top = _generate_boulder_outlines(random.Random(f"boulder/{variant}"))
    items: list[Item] = [
        fill_path(ground.dark, create_polygon_path(_offset_shadow(base_outline, d)), 0.2)
        for d in (0.16, 0.3, 0.44)
    ]
    items += [
        stroke_path(ground.dark, create_polygon_path(base_outline), 0.07, 0.75),
        fill_path(ground.stone, create_polygon_path(base_outline)),
    ]
    for i, j in itertools.pairwise((*range(len(base_outline)), 0)):
        facing = math.cos(
            math.atan2(
                base_outline[j][1] - base_outline[i][1], base_outline[j][0] - base_outline[i][0]
            )
            - math.pi / 2
            - SUN_ANGLE
        )
        colour, strength = (ground.bright, 0.42) if facing > 0 else (ground.dark, 0.62)
        face = create_polygon_path((base_outline[i], base_outline[j], top[j], top[i]))
        items.append(fill_path(colour, face, round(abs(facing) * strength, 1)))
    items.append(fill_path(ground.bright, create_polygon_path(top), 0.14))
    items.append(fill_path(ground.dark, create_polygon_path(top[:4]), 0.1))
    return create_stamp(f"boulder-{variant}", items, 1.7)


def create_line_art_boulder_stamp(painter: ThemePainter, variant: int) -> Stamp:
    base_outline, top = _generate_boulder_outlines(random.Random(f"boulder/{variant}"))
    creases = create_line_path(*top[:5]) + join_paths(
        create_line_path(base_outline[i], top[i]) for i in (0, 2, 4)
    )
    return create_stamp(
        f"boulder-{variant}",
        painter("stone", create_polygon_path(base_outline)) + painter("stone_line", creases),
        1.3,
    )


def _create_leaf_path(base: Point, angle: float, length: float, width: float) -> Path:
    left, right = (
        compute_polar_point(
            width, angle + s * math.pi / 2, compute_polar_point(length * 0.55, angle, base)
        )
        for s in (-1, 1)
    )
    return (
        base,
        (*left, *left, *compute_polar_point(length, angle, base)),
        (*right, *right, *base),
        CLOSE,
    )


def _create_whorl_paths(
    rng: random.Random, count: int, length: float, position: Point = (0, 0)
) -> tuple[Path, Path]:
    """Return the paths of `count` leaves around a stem, and of their midribs."""
    start = rng.uniform(0, math.tau)
    spokes = [
        (start + (i + rng.uniform(-0.2, 0.2)) * math.tau / count, length * rng.uniform(0.75, 1))
        for i in range(count)
    ]
    leaves = join_paths(
        _create_leaf_path(position, angle, leaf_length, leaf_length * 1.7 / count)
        for angle, leaf_length in spokes
    )
    return leaves, join_paths(
        create_line_path(position, compute_polar_point(leaf_length * 0.85, angle, position))
        for angle, leaf_length in spokes
    )


def create_fern_stamp(ground: TerrainStyle, variant: int) -> Stamp:
    seed, count = f"fern/{variant}", (7, 9, 13, 16)[variant % 4]
    shadow, _ = _create_whorl_paths(
        random.Random(seed), count, 1.05, compute_polar_point(-0.16, SUN_ANGLE)
    )
    items: list[Item] = [fill_path(ground.dark, shadow, 0.45)]
    rng = random.Random(seed)
    colour = ground.bright if variant % 3 == 0 else ground.high
    for length, shade_opacity in ((1, 0.36), (0.72, 0.16), (0.42, 0)):
        leaves, ribs = _create_whorl_paths(rng, count, length)
        items += [
            Group((fill_path(ground.dark, leaves, 0.5),), position=(0.025, 0.035)),
            fill_path(colour, leaves),
        ]
        items += [fill_path(ground.dark, leaves, shade_opacity)] if shade_opacity else []
        items += [stroke_path(ground.bright, ribs, 0.014, 0.5)] if length == 1 else []
        count = max(5, count - 2)
    return create_stamp(f"fern-{variant}", items, 1.4)


def create_line_art_fern_stamp(painter: ThemePainter, variant: int) -> Stamp:
    leaves, ribs = _create_whorl_paths(random.Random(f"fern/{variant}"), 7 + variant % 3, 1.2)
    return create_stamp(
        f"fern-{variant}", painter("stone", leaves) + painter("stone_line", ribs), 1.4
    )


def create_tree_stamp(ground: TerrainStyle, variant: int) -> Stamp:
    """Return a tree crown that is brighter towards its centre."""
    rng = random.Random(f"tree/{variant}")
    outline = generate_irregular_polygon(rng, (0, 0), 0.95, 22)
    items: list[Item] = [
        fill_path(ground.dark, create_polygon_path(_offset_shadow(outline, d)), 0.22)
        for d in (0.15, 0.32)
    ]
    items.append(
        fill_path(
            ground.dark, create_polygon_path(generate_irregular_polygon(rng, (0, 0), 0.8, 14))
        )
    )
    colour = ground.bright if variant % 3 == 0 else ground.high
    for ring, bough_count, shade_opacity in (
        (0.72, 11, 0.5),
        (0.52, 9, 0.34),
        (0.3, 6, 0.17),
        (0.1, 2, 0),
    ):
        for parity in (0, 1):  # two paths: overlaps in one would cancel
            angles = [
                (i + rng.uniform(-0.2, 0.2)) * math.tau / bough_count
                for i in range(parity, bough_count, 2)
            ]
            centres = [
                compute_polar_point(
                    ring, angle, compute_polar_point(shade_opacity * -0.15 + 0.08, SUN_ANGLE)
                )
                for angle in angles
            ]
            leaves = join_paths(_create_whorl_paths(rng, 8, 0.29, centre)[0] for centre in centres)
            shadow = Group((fill_path(ground.dark, leaves, 0.5),), position=(0.014, 0.02))
            items += [shadow, fill_path(colour, leaves)]
            items.append(fill_path(ground.dark, leaves, shade_opacity + 0.05 * parity))
    return create_stamp(f"tree-{variant}", items, 1.6)


@lru_cache(maxsize=12)
def create_debris_stamp(ground: TerrainStyle, variant: int) -> Stamp:
    """Return a tile of grit and small marks, which keeps the ground sharp at any zoom."""
    rng = random.Random(f"litter/{variant}")

    def sample_points(count: int) -> list[Point]:
        return [(rng.uniform(-4, 4), rng.uniform(-4, 4)) for _ in range(count)]

    def create_grit_path(count: int) -> Path:
        return join_paths(
            create_polygon_path(
                generate_irregular_polygon(rng, position, rng.uniform(0.012, 0.034), 3)
            )
            for position in sample_points(count)
        )

    is_stony = ground.landform == "crags"
    heaps = [
        compute_polar_point(abs(rng.gauss(0, 0.5)), rng.uniform(0, 7), position)
        for position in sample_points(6 if is_stony else 1)
        for _ in range(7)
    ]
    pebbles = [
        generate_irregular_polygon(rng, position, 0.03 + rng.random() ** 3 * 0.1, 5)
        for position in heaps + sample_points(45 if is_stony else 6)
    ]

    def generate_crusts(count: int) -> list[list[Point]]:
        return [
            generate_irregular_polygon(rng, position, 0.08 + rng.random() ** 2 * 0.42, 9)
            for position in sample_points(count)
        ]

    flakes = generate_crusts(60 if is_stony else 0)
    items: list[Item] = [
        fill_path(
            ground.dark,
            join_paths(map(create_polygon_path, generate_crusts(70 if is_stony else 0))),
            0.07,
        ),
        fill_path(
            ground.dark,
            join_paths(
                create_polygon_path(_offset_shadow(flake, 0.03)) + create_polygon_path(flake)
                for flake in flakes
            ),
            0.14,
        ),
        fill_path(ground.bright, join_paths(map(create_polygon_path, flakes)), 0.06),
        fill_path(ground.dark, create_grit_path(330 if is_stony else 110), 0.3),
        fill_path(ground.bright, create_grit_path(260), 0.3),
        fill_path(
            ground.dark,
            join_paths(create_polygon_path(_offset_shadow(pebble, 0.035)) for pebble in pebbles),
            0.5,
        ),
        fill_path(ground.stone, join_paths(map(create_polygon_path, pebbles))),
        fill_path(
            ground.bright, join_paths(create_polygon_path(pebble[:3]) for pebble in pebbles), 0.25
        ),
    ]
    if ground.landform == "growth":
        for colour in (ground.dark, ground.high, ground.bright):
            blades = [
                create_line_path(
                    position,
                    compute_polar_point(rng.uniform(0.1, 0.24), rng.uniform(-2.8, -0.3), position),
                )
                for position in sample_points(60)
                for _ in range(4)
            ]
            items.append(stroke_path(colour, join_paths(blades), 0.022, 0.55))
    elif ground.landform == "floes":
        crests = [(position, rng.uniform(0.5, 1.2)) for position in sample_points(7)]
        for colour, shift, opacity in ((ground.dark, 0.035, 0.1), (ground.bright, 0, 0.24)):
            drifts = (create_ripples_path((x + shift, y + shift), size) for (x, y), size in crests)
            items.append(stroke_path(colour, join_paths(drifts), 0.035, opacity))
    return create_stamp(f"litter-{variant}", items, DEBRIS_TILE_SIZE)


def create_ripples_path(position: Point, size: float) -> Path:
    """Return four parallel wind ripples."""
    steps: list[tuple[float, ...]] = []
    for row, fraction in enumerate((0.55, 0.9, 1, 0.7)):
        x, y, r = position[0] + row * 0.17, position[1] + row * 0.13, size * fraction
        steps += [
            (x - r * 0.6, y + r * 0.8),
            (x - r * 0.5, y + r * 0.1, x + r * 0.4, y, x + r * 0.6, y - r * 0.8),
            END_SUBPATH,
        ]
    return tuple(steps)
