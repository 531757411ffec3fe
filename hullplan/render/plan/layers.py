"""Assemble the layers of a plan in drawing order."""

from hullplan.geometry.paths import convert_to_path
from hullplan.model.site import Level
from hullplan.model.view import View
from hullplan.render.drawing import Group, Item
from hullplan.render.plan.breach import clip_breaches
from hullplan.render.plan.connectors import draw_connectors
from hullplan.render.plan.corridors import draw_corridor_details
from hullplan.render.plan.floor_features import (
    draw_drops_and_walkways,
    draw_floor_levels,
    draw_railings_and_columns,
)
from hullplan.render.plan.floors import compute_zone_boundaries, draw_floors, draw_grid
from hullplan.render.plan.furniture import draw_furniture
from hullplan.render.plan.ground.surroundings import draw_ground
from hullplan.render.plan.hazards import draw_hazards
from hullplan.render.plan.hull import draw_hull, draw_lower_decks
from hullplan.render.plan.marks import draw_marks, draw_secrets
from hullplan.render.plan.outdoors import draw_ground_zones, draw_outdoor_spaces
from hullplan.render.plan.ruin.layers import RuinPainter
from hullplan.render.plan.scene import PlanOptions, PlanScene
from hullplan.render.plan.shading import ShadingPainter
from hullplan.render.plan.underbelly import draw_basement_overlay, draw_floor_outline, draw_vents
from hullplan.render.plan.walls import draw_doors, draw_walls, draw_warning_stripes
from hullplan.themes import Theme


def draw_plan(view: View, level: Level, theme: Theme, options: PlanOptions) -> tuple[Group, ...]:
    """Return the named layers of `level`, lowest first.

    On a floor, referee-only content is confined to "hazard", "basement", "vents" and "secrets".
    """
    scene = PlanScene(view, level, theme)
    layers = _draw_building_layers(scene, options) if options.building else {}
    if view.audience == "gm":
        layers["hazard"] = draw_hazards(scene)
        layers["basement"] = draw_basement_overlay(scene) if options.ghost else []
    if view.audience != "player":
        layers["vents"] = draw_vents(scene) if options.vents or level.kind == "vents" else []
    if view.audience == "gm":
        layers["secrets"] = draw_secrets(scene) + draw_marks(scene, secret=True)
    return tuple(Group(tuple(items), name) for name, items in layers.items())


def _draw_building_layers(scene: PlanScene, options: PlanOptions) -> dict[str, list[Item]]:
    shading = ShadingPainter(scene)
    on_floors, over_furniture = _draw_ruin(scene)
    painter, halls = scene.painter, [space for space in scene.level.spaces if space.features]
    layers: dict[str, list[Item]] = {
        "ground": (draw_ground(scene) + draw_lower_decks(scene) if options.ground else [])
        + draw_floor_outline(scene),
        "outdoors": draw_outdoor_spaces(scene),
        "hull": draw_hull(scene),
        "floors": draw_floors(scene)
        + draw_floor_levels(painter, halls)
        + draw_corridor_details(scene)
        + on_floors,
        "grid": draw_grid(scene, options.ground) if options.grid else [],
        "zones": scene.painter("zone", convert_to_path(compute_zone_boundaries(scene.level)))
        + draw_ground_zones(scene, options.ground)
        if options.zones
        else [],
        "furniture": draw_drops_and_walkways(painter, halls)
        + draw_furniture(scene, "flat")
        + draw_warning_stripes(scene)
        + shading.draw_under_furniture()
        + draw_connectors(scene)
        + draw_furniture(scene, "low", "solid", "tall")
        + draw_railings_and_columns(painter, halls),
        "light": over_furniture + shading.draw_over_furniture(),
        "walls": draw_walls(scene),
        "doors": draw_doors(scene),
        "marks": draw_marks(scene, secret=False),
    }
    for name in ("hull", "floors", "furniture", "light", "walls", "doors"):
        layers[name] = clip_breaches(scene, layers[name])
    return layers


def _draw_ruin(scene: PlanScene) -> tuple[list[Item], list[Item]]:
    """Return the ruin items on floors and over furniture."""
    if not any(space.damage for space in scene.level.spaces):
        return [], []
    ruin = RuinPainter(scene)
    return ruin.draw_on_floors(), ruin.draw_over_furniture()
