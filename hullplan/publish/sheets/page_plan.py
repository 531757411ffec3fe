"""Draw a plan for a page, whose window may be larger than the level's frame."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from hullplan.geometry.points import Box
from hullplan.model.level_transform import transform_level
from hullplan.model.site import Level
from hullplan.model.view import View
from hullplan.render.drawing import Group, Text
from hullplan.render.plan import PlanOptions, draw_plan
from hullplan.themes import Theme


def draw_plan_for_windows(
    view: View, level: Level, theme: Theme, options: PlanOptions, windows: Sequence[Box]
) -> tuple[Group, ...]:
    """Return the plan's layers in level coordinates, with terrain under all of `windows`."""
    if not (theme.grounds and options.ground):
        return tuple(map(_outline_text, draw_plan(view, level, theme, options)))
    lefts, tops, rights, bottoms = zip(*windows, (0, 0, *level.frame), strict=True)
    left, top = math.floor(min(lefts)), math.floor(min(tops))
    frame = math.ceil(max(rights)) - left, math.ceil(max(bottoms)) - top
    levels = (
        transform_level(other, frame, lambda point: (point[0] - left, point[1] - top))
        if other.area == level.area
        else other
        for other in view.levels
    )
    reframed_view = replace(view, levels=tuple(levels))
    layers = draw_plan(reframed_view, reframed_view.get_level(level.id), theme, options)
    return tuple(replace(_outline_text(layer), position=(left, top)) for layer in layers)


def _outline_text(group: Group) -> Group:
    """Mark all text in `group` as outlined: floor lettering scales with the plan, unlike labels."""
    items = list(group.items)
    for index, item in enumerate(items):
        if isinstance(item, Text):
            items[index] = replace(item, outlined=True)
        elif isinstance(item, Group):
            items[index] = _outline_text(item)
    return replace(group, items=tuple(items))
