"""The background of the elevation: stars, and the limb of the planet that the station orbits."""

import math

import numpy as np
from numpy.typing import NDArray

from hullplan.geometry.paths import Path, create_circle_path, create_polylines_path, join_paths
from hullplan.geometry.points import Box, Point
from hullplan.model.base import create_rng
from hullplan.model.symbol import PaintRole
from hullplan.render.drawing import Group, Item, Paint, Picture, Shape
from hullplan.render.painter import ThemePainter
from hullplan.render.plan.canvas import RasterCanvas, compute_ramp
from hullplan.themes.theme import Theme

_IMAGE_SIZE = 1100  # pixels along the longer side
_PLANET_ROLES: tuple[tuple[PaintRole, PaintRole], ...] = (
    ("water", "linen"),
    ("paint", "crate"),
    ("water", "glass"),
    ("wood", "linen"),
)


def draw_sky(theme: Theme, frame: Box, clip: Path, texture: str, min_star_y: float = 0) -> Group:
    """Return the background of `frame`. No star lies above `min_star_y`, among the title's text."""
    left, top, right, bottom = frame
    width, height = right - left, bottom - top
    rng = create_rng(texture, "elevation/sky")
    radius = max(width, height) * rng.uniform(0.85, 1.2)
    centre = left + width * rng.choice((0.1, 0.25, 0.8, 0.95)), top + height * 0.66 + radius
    painter = ThemePainter(theme)
    items: list[Item] = []
    if painter.paints_space:
        surface = [painter.get_role_colour(role) for role in rng.choice(_PLANET_ROLES)]
        noise = np.random.default_rng(rng.getrandbits(32))
        items.append(
            Picture(_render_sky_pixels(theme, frame, centre, radius, surface, noise), frame)
        )
    else:
        for depth, weight in ((-5, 0.25), (0, 0.8), (4, 0.3), (11, 0.3), (23, 0.3), (44, 0.3)):
            dash = (rng.uniform(20, 90), 5, 2, 5 + depth) if depth > 0 else ()
            paint = Paint(stroke="muted", width=weight, dash=dash)
            items.append(Shape(create_circle_path(*centre, radius - depth), paint))

    stars: list[list[Point]] = [[], [], []]
    for _ in range(round(width * height / (700 if painter.paints_space else 4200))):
        star = rng.uniform(left, right), rng.uniform(top, bottom)
        if math.dist(star, centre) > radius + 14 and star[1] > min_star_y:
            stars[rng.choices(range(3), (14, 5, 1))[0]].append(star)
    colour = theme.grounds["space"].bright if painter.paints_space else "muted"
    for size, group in zip((0.3, 0.5, 0.8), stars, strict=True):
        dots = join_paths(create_circle_path(x, y, size) for x, y in group)
        items.append(
            Shape(dots, Paint(fill=colour, opacity=0.4 + 0.7 * size if painter.paints_space else 1))
        )
    rays = [[(x - u, y - v), (x + u, y + v)] for x, y in stars[2][:9] for u, v in ((3, 0), (0, 3))]
    items.append(Shape(create_polylines_path(*rays), Paint(stroke=colour, width=0.25)))
    return Group(tuple(i for i in items if not isinstance(i, Shape) or i.path), "sky", clip=clip)


def _render_sky_pixels(
    theme: Theme,
    frame: Box,
    centre: Point,
    radius: float,
    surface: list[str],
    rng: np.random.Generator,
) -> NDArray[np.uint8]:
    """Return an RGB image of nebulae and the planet at `centre`, in the `surface` colours."""
    left, top, right, bottom = frame
    pixel_size = max(right - left, bottom - top) / _IMAGE_SIZE
    canvas = RasterCanvas(
        (round((right - left) / pixel_size), round((bottom - top) / pixel_size)), max_scale=1
    )
    x, y = (
        (canvas.x * pixel_size + left - centre[0]) / radius,
        (canvas.y * pixel_size + top - centre[1]) / radius,
    )
    space, rgb = theme.grounds["space"], ThemePainter(theme).get_rgb
    pixels = rgb(space.high) * 0.8 + canvas.create_plane()[..., None]
    for colour in (space.patch, space.stone):
        pixels += compute_ramp(canvas.generate_noise(rng, 256, 0.62), -0.6, 3)[
            ..., None
        ] ** 2 * rgb(colour)

    sun_direction = -1 if centre[0] > (left + right) / 2 else 1
    sun = np.clip(0.7 + 0.7 * sun_direction * x, 0.2, 1)
    height = np.hypot(x, y) - 1
    row, column = np.nonzero(height < 0)
    # Clouds are foreshortened towards the limb, as on a sphere.
    depth = np.sqrt(1 - (height[row, column] + 1) ** 2)
    sample_points = np.column_stack([column, depth * canvas.shape[0]])
    weather = canvas.sample(canvas.generate_noise(rng, 64, 0.62), sample_points)[:, None]
    cloud = compute_ramp(weather, -0.1, 1.6)
    ground = rgb(surface[0]) * (0.8 + 0.12 * weather) * (1 - cloud) + rgb(surface[1]) * cloud
    light = 0.85 * sun[0, column] * np.exp(-2.1 * depth)
    pixels[row, column] = ground * light[:, None] + rgb(space.low)
    outer_glow = 0.8 * np.exp(-190 * abs(height)) + 0.2 * np.exp(-22 * abs(height))
    atmosphere = np.where(height < 0, np.exp(-70 * abs(height)), outer_glow) * sun * 0.7
    pixels += atmosphere[..., None] * (rgb(surface[0]) * 0.6 + rgb(space.bright) * 0.4)
    return np.asarray(np.clip(pixels * 255, 0, 255), np.uint8)
