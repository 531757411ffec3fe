"""A level's map without page decoration, for virtual tabletops and true-scale print."""

from hullplan.fonts import load_font_set
from hullplan.model.site import Level
from hullplan.model.view import View
from hullplan.render.drawing import Drawing
from hullplan.render.labels import build_label_layers, place_labels
from hullplan.render.plan import PlanOptions, draw_plan
from hullplan.themes import Theme

TRUE_SCALE_POINTS = 72  # points per square: one inch, the scale of miniatures


def draw_bare_map(
    view: View, level: Level, theme: Theme, options: PlanOptions, show_names: bool = False
) -> Drawing:
    """Return the plan and labels of `level`, sized exactly to its frame. Units are squares."""
    labels = place_labels(view, level, load_font_set(theme.fonts), TRUE_SCALE_POINTS, show_names)
    return Drawing(
        title=f"{view.name}: {level.name}",
        box=(0, 0, *level.frame),
        points_per_unit=TRUE_SCALE_POINTS,
        items=(*draw_plan(view, level, theme, options), *build_label_layers(labels)),
    )
