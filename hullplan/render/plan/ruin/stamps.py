"""Stamps of the cracks, drifts, bullet holes and soot that are scattered over ruined floors."""

import math
import random

import numpy as np

from hullplan.geometry.paths import Path, create_line_path, create_polygon_path, join_paths
from hullplan.geometry.points import Point, compute_polar_point
from hullplan.render.drawing import Item, Picture, Stamp
from hullplan.render.painter import ThemePainter, create_stamp
from hullplan.render.plan.canvas import RasterCanvas, compute_ramp
from hullplan.render.plan.ground.scenery import generate_irregular_polygon
from hullplan.render.plan.ruin.spaces import generate_branches

VARIANT_COUNT = 5


def create_specks_path(points: list[Point]) -> Path:
    """Return a very short stroke at each of `points`. Round caps draw them as dots."""
    return join_paths(create_line_path((x, y), (x + 0.004, y)) for x, y in points)


def create_crack_stamp(painter: ThemePainter, variant: int) -> Stamp:
    """Return a crack that runs from the origin along x."""
    rng = random.Random(f"crack/{variant}")
    trunk, *branches = generate_branches(rng, (0, 0), 0, 11, 0.2, smooth=False)
    sides = [
        (x, y + 0.05 * (1 - n / 7) * rng.uniform(0.4, 1)) for n, (x, y) in enumerate(trunk[:7])
    ]
    art = painter("crack", join_paths(create_line_path(*points) for points in (trunk, *branches)))
    art += painter("fissure", create_polygon_path(trunk[:8] + sides[::-1]))
    return create_stamp(f"crack-{variant}", art, 3.4)


def create_drift_stamp(painter: ThemePainter, variant: int) -> Stamp:
    """Return stipple that thins out along x from a wall at the origin."""
    rng = random.Random(f"drift/{variant}")
    points = [
        (0.1 + min(1.2, rng.expovariate(3.6)) * (1 - y * y), y)
        for y in (rng.triangular(-1, 1) for _ in range(80))
    ]
    return create_stamp(f"drift-{variant}", painter("stipple", create_specks_path(points)), 1.5)


def create_bullet_holes_stamp(painter: ThemePainter, variant: int) -> Stamp:

    rng = random.Random(f"pocks/{variant}")
    hits = [(i * 0.24 - 0.7 + rng.uniform(-0.1, 0.1), rng.gauss(0, 0.12)) for i in range(7)]
    chips = join_paths(
        create_line_path(
            position,
            compute_polar_point(rng.uniform(0.07, 0.15), rng.uniform(0, math.tau), position),
        )
        for position in hits * 3
    )
    holes = join_paths(
        create_polygon_path(generate_irregular_polygon(rng, position, 0.05, 6)) for position in hits
    )
    return create_stamp(
        f"pocks-{variant}", painter("crack", chips) + painter("fissure", holes), 1.2
    )


def create_blast_stamp(painter: ThemePainter, variant: int) -> Stamp:
    """Return a soot mark about 2 squares in radius."""
    return create_stamp(f"blast-{variant}", draw_soot(painter, variant), 2.2)


def draw_soot(painter: ThemePainter, variant: int) -> list[Item]:
    rng = random.Random(f"blast/{variant}")
    if not painter.theme.has_effects:
        angles = [rng.uniform(0, math.tau) for _ in range(46)]
        ray_lengths = [
            1.25 + 0.4 * math.sin(a * 5 + variant) + rng.uniform(-0.3, 0.3) for a in angles
        ]
        rays = join_paths(
            create_line_path(
                compute_polar_point(ray_length * rng.uniform(0.2, 0.55), a),
                compute_polar_point(ray_length, a),
            )
            for a, ray_length in zip(angles, ray_lengths, strict=True)
        )
        grit = [
            compute_polar_point(min(2, abs(rng.gauss(0, 0.6))), rng.uniform(0, 7))
            for _ in range(170)
        ]
        stain = create_polygon_path(generate_irregular_polygon(rng, (0, 0), 0.95, 17))
        return (
            painter("scorch", stain)
            + painter("crack", rays)
            + painter("stipple", create_specks_path(grit))
        )
    canvas, noise_rng = RasterCanvas((8, 8), 12), np.random.default_rng(variant)
    angle = np.arctan2(canvas.y - 4, canvas.x - 4)
    spikes = sum(np.sin(angle * n + rng.uniform(0, 7)) / n**0.45 for n in (3, 5, 8, 13, 21, 34, 47))
    distance = np.hypot(canvas.x - 4, canvas.y - 4) / 4
    spread = distance * (1.25 + spikes * 0.24) + canvas.generate_noise(noise_rng, 1, 0.8) * 0.05
    pixels = np.empty((*canvas.shape, 4), np.uint8)
    pixels[..., :3] = painter.get_rgb("soot") * 255
    pixels[..., 3] = compute_ramp(spread, 1, 0.15) ** 1.4 * compute_ramp(distance, 1, 0.8) * 225
    return [Picture(pixels, (-2.1, -2.1, 2.1, 2.1))]
