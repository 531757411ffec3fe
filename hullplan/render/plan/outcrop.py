"""Draw the hull of an excavated level as natural rock.

The slabs depend only on the hull, so the rock over a secret room looks like any other rock.
"""

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.affinity import translate

from hullplan.geometry.paths import convert_to_path
from hullplan.geometry.polygons import buffer_mitred
from hullplan.render.drawing import Group, Item
from hullplan.render.painter import fill_path, stroke_path
from hullplan.render.plan.ground.surroundings import hatch_slabs
from hullplan.render.plan.sampling import compute_voronoi_cells, roughen_edges, sample_jittered_grid
from hullplan.render.plan.scene import PlanScene
from hullplan.themes.theme import TerrainStyle

_SLAB_WIDTH = 1.25  # in squares
_LINING_THICKNESS = 0.3
_LINING_SCALE = 0.4  # of the theme's line width for the hull


def draw_outcrop(scene: PlanScene) -> list[Item]:
    """Draw the rock of `scene.hull`, and the rough lining of the spaces in it."""
    rng, painter = scene.create_numpy_rng("outcrop"), scene.painter
    sites = sample_jittered_grid(rng, (0, 0, *scene.level.frame), _SLAB_WIDTH)
    slabs, angles = compute_voronoi_cells(sites), rng.uniform(0, np.pi, len(sites))
    shapely.prepare(scene.structure)
    is_visible = shapely.intersects(scene.structure, slabs)
    slabs, sites, angles = slabs[is_visible], sites[is_visible], angles[is_visible]
    solid = convert_to_path(scene.structure)
    lining = convert_to_path(roughen_edges(buffer_mitred(scene.indoor_area, _LINING_THICKNESS)))
    base: list[Item]
    if style := scene.theme.grounds.get("underground"):
        shadow = translate(scene.hull, 0.3, 0.4) - scene.hull
        base = [fill_path(style.dark, convert_to_path(shadow), 0.4), fill_path(style.low, solid)]
        texture = _paint_slabs(style, slabs, angles / np.pi)
        texture += [
            stroke_path(style.bright, convert_to_path(scene.hull.boundary), 0.5, 0.55),
            fill_path(style.dark, lining, 0.85),
        ]
    else:
        base = painter("structure", solid)
        texture = painter("bedrock", hatch_slabs(slabs, sites, angles, scene.level.frame))
        texture += painter(
            "stone_line",
            convert_to_path(shapely.MultiLineString([slab.exterior for slab in slabs])),
        )
        texture += painter("structure", lining) + painter.paint_scaled(
            "hull", lining, _LINING_SCALE
        )
    cliff = shapely.line_merge(shapely.difference(scene.hull.boundary, scene.reveals))
    return [*base, Group(tuple(texture), clip=solid), *painter("hull", convert_to_path(cliff))]


def _paint_slabs(
    style: TerrainStyle, slabs: NDArray[np.object_], tones: NDArray[np.float64]
) -> list[Item]:
    """Fill each of `slabs` with the colour of `style` that its tone, from 0 to 1, selects."""
    colours = (style.low, style.high, style.stone, style.high, style.patch)
    indices = (tones * len(colours)).astype(int)
    items: list[Item] = [
        fill_path(colour, convert_to_path(shapely.multipolygons(slabs[indices == index])))
        for index, colour in enumerate(colours)
        if (indices == index).any()
    ]
    cracks = shapely.MultiLineString([slab.exterior for slab in slabs])
    return [
        *items,
        stroke_path(style.bright, convert_to_path(translate(cracks, 0.04, 0.05)), 0.035, 0.3),
        stroke_path(style.dark, convert_to_path(cracks), 0.06, 0.55),
    ]
