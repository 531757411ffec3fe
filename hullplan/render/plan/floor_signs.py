"""Paint the destinations of connectors on the floor beside them, aboard ships and stations."""

import math

import shapely
from msgspec.structs import replace

from hullplan.fonts import FontSet, load_font_set
from hullplan.model.site import Connector, compute_footprints
from hullplan.render.drawing import Item, Text
from hullplan.render.level_stack import has_floor_sign
from hullplan.render.plan.scene import PlanScene

_MAX_FONT_SIZE = 0.5
_MIN_ONE_LINE_SIZE = 0.3  # a sign that would be smaller is broken into two lines
_MAX_TWO_LINE_SIZE = 0.36
_TEXT_MARGIN = 0.22  # at each end of a sign


def draw_floor_signs(scene: PlanScene) -> list[Item]:
    connectors = [c for c in scene.level.connectors if has_floor_sign(scene.view, c)]
    if not connectors:
        return []
    fonts = load_font_set(scene.theme.fonts)
    floors = {space.id: polygon for space, polygon in scene.space_polygons}
    obstacles = [
        *compute_footprints(scene.level.props, scene.view.symbols),
        *(connector.to_polygon() for connector in scene.level.connectors if not connector.secret),
    ]
    items: list[Item] = []
    for connector in connectors:
        strip = _choose_strip(connector, floors[connector.space], obstacles)
        obstacles.append(strip)
        items += _draw_sign(scene, fonts, connector.label.upper(), strip)
    return items


def _choose_strip(
    connector: Connector, floor: shapely.Polygon, obstacles: list[shapely.Polygon]
) -> shapely.Polygon:
    """Return the clearest strip of `floor`, one square deep, along a side of `connector`."""
    left, top, right, bottom = connector.to_polygon().bounds
    strips = []
    for before, after in ((0, 0), (1, 0), (0, 1), (0.5, 0.5)):
        strips += [shapely.box(left - before, y, right + after, y + 1) for y in (bottom, top - 1)]
        strips += [shapely.box(x, top - before, x + 1, bottom + after) for x in (left - 1, right)]
    tree = shapely.STRtree(obstacles)

    def compute_cost(strip: shapely.Polygon) -> float:
        covered_area = sum((obstacles[index] & strip).area for index in tree.query(strip))
        return 4 * (strip - floor).area + covered_area + (1 if strip.area < 2 else 0)

    return min(strips, key=compute_cost)


def _draw_sign(scene: PlanScene, fonts: FontSet, text: str, strip: shapely.Polygon) -> list[Item]:
    left, top, right, bottom = strip.bounds
    is_vertical, length = bottom - top > right - left, max(right - left, bottom - top)

    def fit_size(lines: list[str]) -> float:
        width = max(fonts.measure_width(line, "title", 1) for line in lines)
        return (length - 2 * _TEXT_MARGIN) / max(width, 0.1)

    words = text.split()
    lines, size = [" ".join(words)], min(_MAX_FONT_SIZE, fit_size([text]))
    if size < _MIN_ONE_LINE_SIZE and len(words) > 1:
        breaks = ([" ".join(words[:n]), " ".join(words[n:])] for n in range(1, len(words)))
        lines = max(breaks, key=fit_size)
        size = min(_MAX_TWO_LINE_SIZE, fit_size(lines))
    x, y = strip.centroid.coords[0]
    items: list[Item] = []
    for row, line in enumerate(lines):
        offset = (row - (len(lines) - 1) / 2) * size
        for item in scene.painter.draw_stencil(line, (x, y + offset), math.floor(size * 100) / 100):
            if is_vertical and isinstance(item, Text):
                item = replace(item, position=(x + item.position[1] - y, y), rotation_degrees=-90)
            items.append(item)
    return items
