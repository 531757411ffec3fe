"""The frame of a ship's battle maps, and the clipping of exterior art to it."""

import itertools
import math

import shapely

from hullplan.geometry.polygons import compute_even_positions
from hullplan.geometry.rects import Rect
from hullplan.layout.ship.area import PlacedArea
from hullplan.layout.ship.exterior.canvas import ArtLayer, compute_layer_bounds

_MIN_FLOOR_FRACTION = 0.335  # of the frame, on the fullest deck
_ART_MARGIN = 1  # squares of empty space around exterior art that is shown whole
_MIN_HULL_MARGIN = 2  # squares around the hull, which keep its docks on the map
_BREAK_LINE_MARGIN = 3  # a sheet shows more than the frame, and so may show the break line
_BREAK_TOOTH_DEPTH = 0.55
_DRIVE_LENGTH = 7
_NEIGHBOUR_MARGIN = 4  # the most that is shown of the next area
_MAX_END_MARGIN = 12  # beyond this, art at the bow or stern belongs to a neighbour or runs off


def compute_frame(placed_area: PlacedArea, layers: list[ArtLayer], is_craft: bool) -> Rect:
    """Return the map rectangle of `placed_area`, in the ship frame.

    It shows as much of `layers` as leaves a third of it floor. A small craft is shown whole.
    """
    art_left, _, art_right, art_y = compute_layer_bounds(layers)
    left, _, right, hull_y = placed_area.outline.bounds
    hull = Rect(math.floor(left), -math.ceil(hull_y), math.ceil(right), math.ceil(hull_y))
    overhangs = [hull.left - art_left, art_y - hull.bottom, art_right - hull.right]
    aft, side, fore = (max(_MIN_HULL_MARGIN, math.ceil(o + _ART_MARGIN)) for o in overhangs)

    def create_frame(margins: tuple[int, ...]) -> Rect:
        y = hull.bottom + margins[1]
        return Rect(hull.left - margins[0], -y, hull.right + margins[2], y)

    if is_craft:
        return create_frame((aft, side, fore))
    directions = {direction for _, _, direction in placed_area.requirements.external_links}
    aft = min(aft, _NEIGHBOUR_MARGIN if -1 in directions else _MAX_END_MARGIN)
    fore = min(fore, _NEIGHBOUR_MARGIN if 1 in directions else _MAX_END_MARGIN)
    max_area = max(d.floor_area for d in placed_area.layout.decks.values()) / _MIN_FLOOR_FRACTION

    def compute_score(margins: tuple[int, ...]) -> float:
        """Favour the drives, then the flanks, and margins of similar size."""
        return (
            3 * math.log(min(margins[0], _DRIVE_LENGTH))
            + 0.05 * margins[0]
            + 3.5 * math.log(margins[1])
            + 0.3 * math.log(margins[2])
        )

    candidates = itertools.product(*(range(_MIN_HULL_MARGIN, m + 1) for m in (aft, side, fore)))
    fitting = (margins for margins in candidates if create_frame(margins).area <= max_area)
    minimum = (_MIN_HULL_MARGIN, _MIN_HULL_MARGIN, _MIN_HULL_MARGIN)
    return create_frame(max(fitting, key=compute_score, default=minimum))


def clip_layers(layers: list[ArtLayer], frame: Rect) -> list[ArtLayer]:
    """Return `layers` cut off along a zigzag break line outside `frame`."""
    edge = frame.expand(_BREAK_LINE_MARGIN).to_polygon().exterior
    teeth = shapely.line_interpolate_point(
        edge, compute_even_positions(0, edge.length, 2 * _BREAK_TOOTH_DEPTH)
    )
    notches = shapely.union_all(shapely.buffer(teeth, _BREAK_TOOTH_DEPTH, quad_segs=1))
    clip_shape = shapely.Polygon(edge) - notches
    shapely.prepare(clip_shape)
    shapes = [shape for _, shape in layers]
    # Bounding boxes decide most layers, and are far quicker to test.
    boxes = shapely.envelope(shapes)
    is_near, is_inside = shapely.intersects(clip_shape, boxes), shapely.covers(clip_shape, boxes)
    clipped: list[ArtLayer] = []
    for index in is_near.nonzero()[0]:
        role, shape = layers[index]
        if not is_inside[index]:
            parts = shapely.get_parts(shape)
            parts = parts[shapely.intersects(clip_shape, parts)]
            needs_clip = ~shapely.covers(clip_shape, parts)
            parts[needs_clip] = shapely.intersection(parts[needs_clip], clip_shape)
            shape = shapely.GeometryCollection(list(shapely.get_parts(parts)))
        if shapely.length(shape):
            clipped.append((role, shape))
    return clipped
