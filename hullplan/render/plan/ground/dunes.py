"""Generate dunes as vector geometry, so that their crests stay sharp."""

import math
from typing import NamedTuple

import numpy as np
import shapely

from hullplan.render.plan.canvas import PixelPlane, RasterCanvas

CREST_SPACING = 7.5  # squares from crest to crest
CREST_SAMPLE_STEP = 0.3
WIND_AXES = np.array([[0.8, 0.6], [-0.6, 0.8]])  # downwind, and along the crests


class DuneField(NamedTuple):
    """The slip faces, crests and ripples of a level's dunes."""

    faces: list[shapely.Polygon]  # the steep sides, in shade
    crests: list[shapely.LineString]
    ripples: list[shapely.LineString]


def generate_dunes(
    rng: np.random.Generator, canvas: RasterCanvas, openness: PixelPlane
) -> DuneField:
    """Return dunes whose width scales with `openness`, a plane of values from 0 to 1."""
    columns, rows = canvas.frame
    distances = np.arange(-columns * 0.6 - 4, rows * 0.8 + 4, CREST_SAMPLE_STEP)
    field = DuneField([], [], [])
    for row in range(math.ceil((columns * 0.8 + rows * 0.6) / CREST_SPACING) + 1):
        a, b, c, d = rng.uniform(0, math.tau, 4)
        crest = (
            row * CREST_SPACING
            + 1.7 * np.sin(distances * 0.27 + a)
            + 0.55 * np.sin(distances * 0.7 + b)
        )
        points = np.stack([crest, distances], axis=1) @ WIND_AXES
        smoothed_openness = np.convolve(canvas.sample(openness, points), np.hanning(15) / 7, "same")
        width = (
            1.2 * np.sin(distances * 0.2 + c) + 0.3 * np.sin(distances * 0.6 + d) + 2.3
        ) * smoothed_openness - 0.9
        width[((points < -4) | (points > (columns + 4, rows + 4))).any(axis=1)] = 0
        for span in _find_true_runs(width > 0):
            top = points[span]
            taper = np.sin(np.linspace(0, np.pi, len(top))) ** 0.6
            foot = top + (width[span] * taper)[:, None] * WIND_AXES[0]
            field.faces.append(shapely.Polygon([*top, *foot[-2:0:-1]]))
            field.crests.append(shapely.LineString(top))
        for upwind_distance in np.arange(0.5, 4.6, 0.3):
            sway = 0.07 * np.sin(
                distances * 2.1 + upwind_distance * 4
            ) + 0.25 * upwind_distance / 4 * np.sin(distances * 0.9 + d)
            ripple = points + (sway - upwind_distance)[:, None] * WIND_AXES[0]
            is_visible = (width > upwind_distance * 0.3 - 0.3) & (
                np.sin(distances * 1.1 + rng.uniform(0, 7)) > -0.6
            )
            is_visible &= (width != 0) & (smoothed_openness > 0.5)
            field.ripples.extend(
                shapely.LineString(ripple[span]) for span in _find_true_runs(is_visible)
            )
    return field


def _find_true_runs(flags: np.typing.NDArray[np.bool_]) -> list[slice]:
    """Return a slice for each run of more than four true `flags`."""
    bounds = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
    return [slice(first, last) for first, last in bounds.tolist() if last - first > 4]
