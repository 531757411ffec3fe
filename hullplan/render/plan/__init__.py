"""Draw one level of a view as named layers. Units are squares."""

from hullplan.render.plan.layers import draw_plan
from hullplan.render.plan.legend import build_legend_entries
from hullplan.render.plan.lights import LightSource, compute_level_lights
from hullplan.render.plan.scene import PlanOptions

__all__ = [
    "LightSource",
    "PlanOptions",
    "build_legend_entries",
    "compute_level_lights",
    "draw_plan",
]
