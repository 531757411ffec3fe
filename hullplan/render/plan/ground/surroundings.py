"""Draw the ground, rock or stars around a building: painted if the theme defines it, or else line
art.
"""

import numpy as np
import shapely
from numpy.typing import NDArray

from hullplan.geometry.paths import (
    Path,
    convert_to_path,
    create_circle_path,
    create_line_path,
    create_polygon_path,
    create_rect_path,
    join_paths,
)
from hullplan.geometry.points import compute_polar_point
from hullplan.render.drawing import Group, Item, Stamp, StampInstance
from hullplan.render.painter import create_stamp, fill_path
from hullplan.render.plan.canvas import RasterCanvas, compute_ramp
from hullplan.render.plan.ground import scenery
from hullplan.render.plan.ground.terrain import TerrainPainter
from hullplan.render.plan.outdoors import compute_track_lines, draw_tracks
from hullplan.render.plan.sampling import (
    compute_grid_points,
    compute_voronoi_cells,
    sample_jittered_grid,
)
from hullplan.render.plan.scene import PlanScene
from hullplan.themes.theme import TerrainStyle

# For each magnitude of star: squares between them, radius and opacity.
_STAR_MAGNITUDES = ((1.1, 0.018, 0.45), (2.3, 0.028, 0.7), (5, 0.045, 0.95))

ROCK_BAND_WIDTH = 1.1  # squares of hatched rock around underground walls


def _create_sky_rng(scene: PlanScene) -> np.random.Generator:
    """Return a generator that is equal on every deck, so that stars do not move between levels."""
    return scene.create_numpy_rng("stars", same_on_all_levels=True)


def draw_starfield(scene: PlanScene, sky: TerrainStyle) -> list[Item]:
    """Draw a painted sky. The `patch` and `stone` colours of `sky` are those of the nebula."""
    rng, box = _create_sky_rng(scene), (0, 0, *scene.level.frame)
    canvas = RasterCanvas(scene.level.frame, 5)
    cloud, hue, dust = (canvas.generate_noise(rng, *n) for n in ((26, 0.58), (20, 0.4), (9, 0.68)))
    glow = compute_ramp(cloud, -0.4, 2.6) ** 1.5 * compute_ramp(dust, -2.4, 1.2)
    depth, hue_mix = compute_ramp(cloud, -2, 1), compute_ramp(hue, -1, 1)
    colours = [scene.painter.get_rgb(name) for name in (sky.low, sky.high, sky.patch, sky.stone)]
    channels = []
    for low, high, first, second in np.transpose(colours).tolist():
        background = depth * (high - low) + low
        channels.append(background + (hue_mix * (second - first) + first - background) * glow)
    items: list[Item] = [canvas.to_picture(channels)]
    for pitch, radius, opacity in _STAR_MAGNITUDES:
        positions = sample_jittered_grid(rng, box, pitch)
        positions = positions[
            rng.random(len(positions)) < 0.3 + canvas.sample(glow, positions) * 1.5
        ]
        positions = positions[~shapely.contains_xy(scene.hull, *positions.T)].round(2).tolist()
        items.append(
            fill_path(
                sky.bright,
                join_paths(_create_diamond_path(x, y, radius) for x, y in positions),
                opacity,
            )
        )
    bloom = [
        fill_path(sky.bright, create_circle_path(0, 0, 0.06 * step), 0.2 / step)
        for step in range(1, 6)
    ]
    rays = fill_path(sky.bright, _create_sparkle_path(0.45, 0.022), 0.8)
    star = create_stamp(
        "star", [*bloom, rays, fill_path(sky.bright, create_circle_path(0, 0, 0.055))], 0.5
    )
    for x, y in sample_jittered_grid(rng, box, 15).round(2).tolist():
        items.append(StampInstance(star, (x, y), scale=round(rng.uniform(0.5, 1.3), 1)))
    return [Group(tuple(items), clip=create_rect_path(*box))]


def _create_diamond_path(x: float, y: float, radius: float) -> Path:
    half_diagonal = radius * 1.25
    return create_polygon_path(
        (
            (x - half_diagonal, y),
            (x, y - half_diagonal),
            (x + half_diagonal, y),
            (x, y + half_diagonal),
        )
    )


def _create_sparkle_path(ray_length: float, inner_offset: float) -> Path:
    half = (
        (0, -ray_length),
        (inner_offset, -inner_offset),
        (ray_length, 0),
        (inner_offset, inner_offset),
    )
    return create_polygon_path((*half, *((-x, -y) for x, y in half)))


def draw_line_art_stars(scene: PlanScene) -> list[Item]:
    rng, (columns, rows) = _create_sky_rng(scene), scene.level.frame
    positions = sample_jittered_grid(rng, (0, 0, columns, rows), 7)
    positions = positions[
        (positions > 1).all(axis=1) & (positions < (columns - 1, rows - 1)).all(axis=1)
    ]
    kinds = rng.integers(4, size=len(positions))
    obstacles = shapely.GeometryCollection([scene.built_area, scene.outboard_area])
    is_clear = ~shapely.dwithin(obstacles, shapely.points(positions), 1.5)
    cross = create_line_path((-0.2, 0), (0.2, 0)) + create_line_path((0, -0.2), (0, 0.2))
    shapes = (
        cross,
        create_circle_path(0, 0, 0.03),
        create_circle_path(0, 0, 0.015),
        _create_sparkle_path(0.3, 0.05),
    )
    stars = [
        create_stamp(f"star-{i}", scene.painter("stone_line", s), 0.4) for i, s in enumerate(shapes)
    ]
    placements = zip(kinds[is_clear].tolist(), positions[is_clear].round(2).tolist(), strict=True)
    return [StampInstance(stars[kind], (x, y)) for kind, (x, y) in placements]


def draw_ground(scene: PlanScene) -> list[Item]:
    if scene.level.kind == "vents" or scene.built_area.is_empty:
        return []
    ground_style = scene.theme.grounds.get(scene.setting)
    if ground_style and ground_style.landform == "stars":
        return draw_starfield(scene, ground_style)
    if ground_style:
        return TerrainPainter(scene, ground_style).draw() + draw_tracks(scene)
    if scene.setting == "space":
        return draw_line_art_stars(scene)
    return (
        _draw_line_art_scenery(scene) + draw_tracks(scene)
        if scene.has_open_ground
        else _draw_line_art_rock(scene)
    )


def _draw_line_art_scenery(scene: PlanScene) -> list[Item]:
    """Draw small clusters near the building, leaving the rest of a sheet free for the key."""
    rng, (columns, rows) = scene.create_rng("scenery"), scene.level.frame
    obstacles = shapely.GeometryCollection(
        [scene.built_area, *scene.ground_prop_footprints, *compute_track_lines(scene)]
    )
    # Importing numpy.random takes longer than generating these few numbers.
    positions = compute_grid_points((0, 0, columns, rows), 3).astype(float)
    positions += [(rng.uniform(0.15, 2.85), rng.uniform(0.15, 2.85)) for _ in positions]
    positions = positions[
        (positions > 1.5).all(axis=1) & (positions < (columns - 1.5, rows - 1.5)).all(axis=1)
    ]
    shapely.prepare([scene.built_area, obstacles])
    points = shapely.points(positions)
    positions = positions[
        shapely.dwithin(scene.built_area, points, 3.5) & ~shapely.dwithin(obstacles, points, 1.9)
    ]
    stones = [scenery.create_line_art_boulder_stamp(scene.painter, variant) for variant in range(4)]
    features = stones + _create_world_stamps(scene) * 3
    items: list[Item] = []
    for x, y in positions.round(2).tolist():
        items.append(
            StampInstance(
                rng.choice(features),
                (x, y),
                rng.randrange(-20, 20),
                round(rng.uniform(0.4, 0.72), 2),
            )
        )
        for _ in range(rng.randrange(4)):
            position = compute_polar_point(rng.uniform(0.85, 1.15), rng.uniform(0, 7), (x, y))
            pebble = create_polygon_path(
                scenery.generate_irregular_polygon(rng, position, rng.uniform(0.07, 0.2), 6)
            )
            items += scene.painter("stone_line", pebble)
    return items


def _create_world_stamps(scene: PlanScene) -> list[Stamp]:
    """Return the line-art scenery specific to the view's world: ferns, ripples or cracks."""
    painter = scene.painter
    if scene.view.world == "jungle":
        return [scenery.create_line_art_fern_stamp(painter, variant) for variant in range(3)]
    if scene.view.world == "desert":
        crests = create_stamp(
            "crests", painter("stone_line", scenery.create_ripples_path((-0.2, -0.2), 1.2)), 2
        )
        return [create_stamp("ripples", [StampInstance(crests, (0, 0), 55, 1.5)], 3)]
    if scene.view.world == "ice":
        crack = create_line_path((-1.6, 0.5), (-0.8, 0.1), (-0.3, 0.3), (0.4, -0.3), (1.5, -0.4))
        crack += create_line_path((-0.3, 0.3), (0, 0.9), (0.6, 1.2)) + create_line_path(
            (0.4, -0.3), (0.5, -1), (0.2, -1.4)
        )
        return [create_stamp("crack", painter("stone_line", crack), 2)] * 2
    return []


def _draw_line_art_rock(scene: PlanScene) -> list[Item]:
    """Draw Voronoi slabs around the walls, each hatched at a random angle."""
    rng = scene.create_numpy_rng("rock")
    sites = sample_jittered_grid(rng, (0, 0, *scene.level.frame), 1.05)
    shapely.prepare(scene.built_area)
    sites = sites[shapely.dwithin(scene.built_area, shapely.points(sites), ROCK_BAND_WIDTH + 1.6)]
    points = shapely.points(sites)
    is_visible = shapely.dwithin(scene.built_area, points, ROCK_BAND_WIDTH)
    is_visible &= ~shapely.contains(scene.hull_core, points)
    slabs, sites = compute_voronoi_cells(sites)[is_visible], sites[is_visible]
    angles = rng.uniform(0, np.pi, len(sites))
    return scene.painter("bedrock", hatch_slabs(slabs, sites, angles, scene.level.frame))


def hatch_slabs(
    slabs: NDArray[np.object_],
    sites: NDArray[np.float64],
    angles: NDArray[np.float64],
    frame: tuple[int, int],
) -> Path:
    """Return parallel strokes in each of `slabs` at its angle in radians, inside `frame`."""
    directions = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    midpoints = sites + np.arange(-3, 4)[:, None, None] * 0.23 * directions[:, ::-1] * (-1, 1)
    strokes = shapely.linestrings(
        np.stack([midpoints - directions, midpoints + directions], axis=2)
    )
    hatch = shapely.intersection(strokes, slabs).ravel()
    is_inside = shapely.within(hatch, shapely.box(0, 0, *frame))
    return convert_to_path(shapely.GeometryCollection(hatch[is_inside].tolist()))
