"""Rotated boxes: their bounds, and tests for intersection."""

from hullplan.geometry.points import Box

# A rotated box: centre x and y, half width, half depth, cosine, sine.
OrientedBox = tuple[float, float, float, float, float, float]


def convert_to_oriented_box(box: Box) -> OrientedBox:
    left, top, right, bottom = box
    return (left + right) / 2, (top + bottom) / 2, (right - left) / 2, (bottom - top) / 2, 1, 0


def compute_box_bounds(shape: OrientedBox) -> Box:
    """Return the axis-aligned bounds of `shape`."""
    x, y, half_width, half_depth, cos, sin = shape
    x_extent, y_extent = (
        abs(half_width * cos) + abs(half_depth * sin),
        abs(half_width * sin) + abs(half_depth * cos),
    )
    return x - x_extent, y - y_extent, x + x_extent, y + y_extent


def has_intersection(first: OrientedBox, second: OrientedBox) -> bool:
    """Return whether two oriented boxes intersect, by the separating axis test."""
    x, y, w, d, cos, sin = first
    other_x, other_y, other_w, other_d, other_cos, other_sin = second
    dx, dy = other_x - x, other_y - y
    dot, cross = abs(cos * other_cos + sin * other_sin), abs(cos * other_sin - sin * other_cos)
    return (
        abs(dx * cos + dy * sin) < w + other_w * dot + other_d * cross
        and abs(dy * cos - dx * sin) < d + other_w * cross + other_d * dot
        and abs(dx * other_cos + dy * other_sin) < other_w + w * dot + d * cross
        and abs(dy * other_cos - dx * other_sin) < other_d + w * cross + d * dot
    )
