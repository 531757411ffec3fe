"""The small drawings that are scattered over a hazard, each about one square in radius.

Wall and door motifs have the wall along y = 0 and the room below.
"""

import math
import random
from typing import NamedTuple

import shapely

from hullplan.geometry.edges import Edge
from hullplan.geometry.paths import (
    Path,
    convert_to_path,
    create_bevelled_rect_path,
    create_circle_path,
    create_line_path,
    create_polygon_path,
    join_paths,
)
from hullplan.geometry.points import Point, compute_arc_points, compute_polar_point
from hullplan.render.plan.ground.scenery import generate_irregular_polygon


class HazardMotif(NamedTuple):
    """The paths of one motif, in drawing order."""

    lines: Path = ()  # in the hazard's colour, under the solids
    solids: tuple[Path, ...] = ()  # drawn in order
    details: Path = ()  # lines over the solids


def _sample_disc_point(rng: random.Random, radius: float, centre: Point = (0, 0)) -> Point:
    return compute_polar_point(radius * math.sqrt(rng.random()), rng.uniform(0, math.tau), centre)


def _create_wave_path(edge: Edge, amplitude: float, periods: float) -> Path:
    count = round(periods * 10)
    fractions = (i / count for i in range(count + 1))
    return create_line_path(
        *(
            edge.compute_point(t * edge.length, amplitude * math.sin(t * periods * math.tau))
            for t in fractions
        )
    )


def _create_spiral_path(centre: Point, radius: float, start: float, sweep: float) -> Path:
    return create_line_path(
        *(
            compute_polar_point(radius * (1 - i / 28), start + sweep * i / 24, centre)
            for i in range(25)
        )
    )


def _generate_zigzag(
    rng: random.Random, start: Point, angle: float, step_count: int, step_length: float
) -> list[Point]:
    points = [start]
    for i in range(step_count):
        angle_offset = (-1) ** i * rng.uniform(0.3, 0.9)
        points.append(
            compute_polar_point(
                step_length * rng.uniform(0.6, 1.3), angle + angle_offset, points[-1]
            )
        )
    return points


def _create_pool_path(circles: list[tuple[Point, float]]) -> Path:
    """Return the smoothed union of `circles`, each a (centre, radius) pair."""
    discs = shapely.union_all(
        [shapely.Point(position).buffer(radius + 0.12, 5) for position, radius in circles]
    )
    return convert_to_path(discs.buffer(-0.12, 4).simplify(0.006))


def _create_dots_path(
    rng: random.Random, count: int, spread: float, radius: float, centre: Point = (0, 0)
) -> Path:
    return join_paths(
        create_circle_path(*_sample_disc_point(rng, spread, centre), radius * rng.uniform(0.5, 1.2))
        for _ in range(count)
    )


def create_radiation_motif(rng: random.Random) -> HazardMotif:
    starts = (i * math.tau / 3 + math.tau / 6 for i in range(3))
    blades = join_paths(
        create_polygon_path(
            compute_arc_points((0, 0), 0.15, a, a + 1.05)
            + compute_arc_points((0, 0), 0.48, a + 1.05, a)
        )
        for a in starts
    )
    phase = rng.uniform(0, 1)
    rays = join_paths(
        create_line_path(*compute_arc_points((0, 0), 0.62, a + phase, a + phase + 0.7))
        for a in (i * math.tau / 6 for i in range(6))
    )
    return HazardMotif(rays, (blades + create_circle_path(0, 0, 0.09),))


def create_darkness_motif(rng: random.Random) -> HazardMotif:
    strokes = (
        (i * 0.13, math.sqrt(1 - (i / 5) ** 2) * rng.uniform(0.45, 0.7)) for i in range(-4, 5)
    )
    return HazardMotif(
        join_paths(
            create_line_path((x - r * 0.7, x + r * 0.7), (x + r * 0.7, x - r * 0.7))
            for x, r in strokes
        )
    )


def create_gas_motif(rng: random.Random) -> HazardMotif:
    puffs = [
        ((x, rng.uniform(-0.1, 0.1) - 0.2 * (1 - abs(x))), 0.36 - abs(x) * 0.22)
        for x in (-0.62, -0.22, 0.2, 0.6)
    ]
    discs = shapely.union_all(
        [shapely.Point(position).buffer(radius, 5) for position, radius in puffs]
    )
    return HazardMotif(convert_to_path(discs) + _create_spiral_path(puffs[1][0], 0.22, 0, 7))


def create_sparks_motif(rng: random.Random) -> HazardMotif:
    bolts = [
        _generate_zigzag(rng, (0, 0.15), a + rng.uniform(-0.2, 0.2), rng.randint(4, 7), 0.24)
        for a in (0.6, 1.5, 2.5)
    ]
    forks = [_generate_zigzag(rng, bolt[2], rng.uniform(0.3, 2.8), 3, 0.17) for bolt in bolts]
    return HazardMotif(
        join_paths(create_line_path(*points) for points in bolts + forks)
        + _create_dots_path(rng, 7, 0.9, 0.015, (0, 0.9))
    )


def create_water_motif(rng: random.Random) -> HazardMotif:
    rows = ((-0.2, 0.4), (0, 0.7), (0.2, 0.5))
    shift = rng.uniform(-0.2, 0.2)
    return HazardMotif(
        join_paths(
            _create_wave_path(Edge((shift * y * 5 - r, y), (shift * y * 5 + r, y)), 0.04, r * 4)
            for y, r in rows
        )
    )


def create_sewage_motif(rng: random.Random) -> HazardMotif:
    flotsam = (
        generate_irregular_polygon(
            rng, compute_polar_point(0.65, rng.uniform(0, 7)), rng.uniform(0.06, 0.14), 6
        )
        for _ in range(4)
    )
    return HazardMotif(
        _create_spiral_path((0, 0), 0.5, rng.uniform(0, 7), 10),
        tuple(map(create_polygon_path, flotsam)),
    )


def create_acid_motif(rng: random.Random) -> HazardMotif:
    circles = [(_sample_disc_point(rng, 0.55), rng.uniform(0.2, 0.42)) for _ in range(6)]
    drops = [
        (compute_polar_point(1.05, rng.uniform(0, 7)), rng.uniform(0.04, 0.1)) for _ in range(4)
    ]
    bubbles = join_paths(
        create_circle_path(*position, radius * 0.25) for position, radius in circles
    )
    return HazardMotif((), (_create_pool_path(circles + drops),), bubbles)


def create_ooze_motif(rng: random.Random) -> HazardMotif:
    circles = [((x / 4, 0.08), rng.uniform(0.2, 0.4) * (1 - abs(x) / 8)) for x in range(-5, 6)]
    highlights = []
    for x in (-0.7, 0, 0.65):
        x, length = x + rng.uniform(-0.15, 0.15), rng.uniform(0.6, 1.3)
        circles += [((x, length * i / 8), 0.08) for i in range(8)] + [((x, length), 0.17)]
        highlights.append(create_line_path(*compute_arc_points((x, length), 0.1, 0.2, 2)))
    return HazardMotif((), (_create_pool_path(circles),), join_paths(highlights))


def create_fog_motif(rng: random.Random) -> HazardMotif:
    rows = [(y, rng.uniform(-1.1, -0.5), rng.uniform(0.5, 1.1)) for y in (-0.2, 0, 0.2)]
    gaps = [rng.uniform(-0.3, 0.3) for _ in rows]
    return HazardMotif(
        join_paths(
            create_line_path((a, y), (gap - 0.08, y)) + create_line_path((gap + 0.08, y), (b, y))
            for (y, a, b), gap in zip(rows, gaps, strict=True)
        )
    )


def create_heat_motif(rng: random.Random) -> HazardMotif:
    lean = rng.uniform(-0.12, 0.12)

    def create_flame_path(size: float) -> Path:
        steps = (
            (0, 0),
            (-0.42, 0, -0.42, -0.38, -0.24, -0.62),
            (-0.2, -0.52, -0.16, -0.48, -0.11, -0.46),
            (-0.14, -0.7, lean - 0.05, -0.85, lean + 0.08, -1),
            (0.06, -0.7, 0.34, -0.58, 0.34, -0.3),
            (0.34, -0.1, 0.2, 0, 0, 0),
        )
        return (*(tuple(n * size + 0.42 * (i % 2) for i, n in enumerate(s)) for s in steps), ())

    return HazardMotif((), (create_flame_path(0.95),), create_flame_path(0.45))


def create_frost_motif(rng: random.Random) -> HazardMotif:
    fork = rng.uniform(0.24, 0.34)
    arms = (Edge((0, 0), compute_polar_point(0.5, i * math.tau / 6)) for i in range(6))
    return HazardMotif(
        join_paths(
            create_line_path(*arm)
            + create_line_path(
                arm.compute_point(fork + 0.11, -0.11),
                arm.compute_point(fork),
                arm.compute_point(fork + 0.11, 0.11),
            )
            for arm in arms
        )
    )


def create_collapse_motif(rng: random.Random) -> HazardMotif:
    cracks = join_paths(
        create_line_path(*_generate_zigzag(rng, (0, 0), i * 1.6 + rng.random(), 6, 0.27))
        for i in range(4)
    )
    sizes = (*(0.08,) * 7, 0.15, 0.17, 0.2, 0.24, 0.3, 0.36)
    stones = [
        generate_irregular_polygon(rng, _sample_disc_point(rng, 1.15 - size * 2.2), size, 6)
        for size in sizes
    ]
    return HazardMotif(
        cracks, tuple(map(create_polygon_path, stones)), create_line_path(*stones[-1][:4:3])
    )


def create_stench_motif(rng: random.Random) -> HazardMotif:
    fumes = join_paths(
        _create_wave_path(Edge((x, 0.45 - abs(x) / 2), (x, abs(x) / 2 - 0.45)), 0.06, 1.5)
        for x in (-0.24, 0, 0.24)
    )
    flies = (compute_polar_point(0.62, i * 2.1 + rng.random()) for i in range(3))
    return HazardMotif(
        fumes,
        tuple(
            create_circle_path(x - 0.045, y, 0.04) + create_circle_path(x + 0.045, y, 0.04)
            for x, y in flies
        ),
    )


def create_barricade_motif(rng: random.Random) -> HazardMotif:
    bags = [
        create_bevelled_rect_path(x - 0.21, 0.82, x + 0.21, 1.1, 0.08)
        for x in (-0.66, -0.22, 0.22, 0.66)
    ]
    planks = [
        Edge((-0.9, 0.55 + s * rng.uniform(0.1, 0.2)), (0.9, 0.55 - s * 0.17)) for s in (-1, 1)
    ]
    nails = join_paths(
        create_circle_path(*plank.compute_point(distance), 0.015)
        for plank in planks
        for distance in (0.15, 1.65)
    )
    return HazardMotif(
        (),
        (*bags, *(create_polygon_path(p.compute_band(0, p.length, -0.085, 0.085)) for p in planks)),
        nails,
    )


def create_firefight_motif(rng: random.Random) -> HazardMotif:
    def create_impact_path(position: Point) -> Path:
        return create_polygon_path(
            compute_polar_point(
                (0.2 if i % 2 else 0.07) * rng.uniform(0.7, 1.3), i * math.tau / 14, position
            )
            for i in range(14)
        )

    hits = [(x, rng.uniform(-0.25, 0.25)) for x in (0.1, 0.5, 0.9)]
    tracers = join_paths(create_line_path((-1.2, y * 0.2), (x - 0.45, y * 0.8)) for x, y in hits)
    return HazardMotif(tracers, tuple(map(create_impact_path, hits)))


def create_spores_motif(rng: random.Random) -> HazardMotif:
    caps = [
        ((rng.uniform(-0.8, 0.8) * (1 - r), rng.uniform(0.2, 0.75)), r)
        for r in (0.09, 0.1, 0.13, 0.16, 0.2, 0.3)
    ]
    (position, radius), cloud = caps[-1], _create_dots_path(rng, 22, 1.1, 0.018, (0, 1))
    circles = join_paths(
        create_circle_path(*compute_polar_point(radius * 0.55, i * 1.26, position), 0.04)
        for i in range(5)
    )
    return HazardMotif(
        cloud, tuple(create_circle_path(*position, radius) for position, radius in caps), circles
    )


def create_distortion_motif(rng: random.Random) -> HazardMotif:
    phase, lobes = rng.uniform(0, 7), rng.choice((2, 3))
    angles = [i * math.tau / 36 for i in range(36)]
    return HazardMotif(
        join_paths(
            create_polygon_path(
                compute_polar_point(r * (1 + 0.17 * math.sin(a * lobes + phase + r * 4)), a)
                for a in angles
            )
            for r in (0.14, 0.32, 0.55, 0.85)
        )
    )


def create_growth_motif(rng: random.Random) -> HazardMotif:
    stems, leaves = [], []
    for heading in (0.3, 1.5, 2.8):
        points, curl = [(0.0, 0.15)], rng.uniform(-0.16, 0.16)
        for step in range(rng.randint(6, 9)):
            heading += curl + rng.uniform(-0.2, 0.2)
            points.append(compute_polar_point(0.19, heading, points[-1]))
            leaf = Edge(
                points[-1], compute_polar_point(1, heading + (-1) ** step * 0.9, points[-1])
            )
            outline = ((0, 0), (0.08, 0.08), (0.19, 0.08), (0.34, 0), (0.19, -0.08), (0.08, -0.08))
            leaves.append(create_polygon_path(leaf.compute_point(*corner) for corner in outline))
        stems.append(create_line_path(*points))
    return HazardMotif(join_paths(stems), (join_paths(leaves[::2]), join_paths(leaves[1::2])))


def create_lair_motif(rng: random.Random) -> HazardMotif:
    spokes = [(i * math.pi / 7, rng.uniform(1.2, 1.6)) for i in range(8)]
    web = join_paths(
        create_line_path((0, 0.1), compute_polar_point(length, a, (0, 0.1))) for a, length in spokes
    )
    web += join_paths(
        create_line_path(*(compute_polar_point(length * t, a, (0, 0.1)) for a, length in spokes))
        for t in (0.45, 0.65, 0.85)
    )
    eggs = [(x + rng.uniform(-0.05, 0.05), y) for x, y in ((-0.3, 0.3), (0.32, 0.32), (0, 0.55))]
    slits = join_paths(create_line_path(*compute_arc_points(egg, 0.11, 3.4, 5)) for egg in eggs)
    return HazardMotif(web, tuple(create_circle_path(x, y, 0.19) for x, y in eggs), slits)
