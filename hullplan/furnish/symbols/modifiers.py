"""The modifiers of the symbol language, which move, repeat and shade a shape."""

import math
from typing import Any

from hullplan.geometry.paths import Matrix, Path, sample_path_points, transform_path
from hullplan.geometry.points import Box, Point, compute_bounds
from hullplan.geometry.transforms import IDENTITY, compose_matrices, create_rotation_matrix
from hullplan.model.errors import InputError
from hullplan.model.symbol import PaintRole

MAX_COPIES = 400  # per line; also the upper limit of any count

_GOLDEN_ANGLE = 137.508
_HALF_OUTLINE = 0.01  # shading stops this far inside a shape, to leave its outline crisp
_MIN_TWO_STEP_WIDTH = 0.7  # a shape this wide gets its shading in two steps

RolePaths = list[tuple[PaintRole, Path]]


def apply_modifier(copies: list[Matrix], keyword: str, values: list[Any]) -> list[Matrix]:
    """Return the matrices of a shape's `copies` after the modifier `keyword`.

    Raise InputError if there would be more than MAX_COPIES.
    """
    if keyword == "turn":
        return [
            (*compose_matrices(create_rotation_matrix(values[0]), copy)[:4], *copy[4:])
            for copy in copies
        ]
    multiplier = math.prod(n for n in values if isinstance(n, int)) if values else 2
    if len(copies) * multiplier > MAX_COPIES:
        raise InputError(f"makes over {MAX_COPIES} copies", "Split the copies over several lines.")
    transforms: list[Matrix]
    match keyword, values:
        case "scatter", [count, width, depth]:
            return [
                _compute_scatter_matrix(c, i, count, width, depth)
                for i in range(count)
                for c in copies
            ]
        case "spin", [degrees]:
            transforms = [create_rotation_matrix(degrees)]
        case "move", [x, y]:
            transforms = [(1, 0, 0, 1, x, y)]
        case "row", [count, x, y]:
            transforms = [(1, 0, 0, 1, i * x, i * y) for i in _compute_centred_offsets(count)]
        case "grid", [columns, rows, x, y]:
            transforms = [
                (1, 0, 0, 1, i * x, j * y)
                for j in _compute_centred_offsets(rows)
                for i in _compute_centred_offsets(columns)
            ]
        case "around", [count]:
            transforms = [create_rotation_matrix(i * 360 / count) for i in range(count)]
        case "around", [count, degrees]:
            transforms = [
                create_rotation_matrix(i * degrees) for i in _compute_centred_offsets(count)
            ]
        case "mirror", []:
            transforms = [IDENTITY, (-1, 0, 0, 1, 0, 0)]
        case "flip", []:
            transforms = [IDENTITY, (1, 0, 0, -1, 0, 0)]
        case _:
            raise ValueError(f"No modifier matches keyword={keyword!r} with values={values}.")
    return [compose_matrices(transform, copy) for transform in transforms for copy in copies]


def _compute_centred_offsets(count: int) -> list[float]:
    return [i - (count - 1) / 2 for i in range(count)]


def _compute_scatter_matrix(
    copy: Matrix, index: int, count: int, width: float, depth: float
) -> Matrix:
    """Return `copy` moved to point `index` of a sunflower spiral, counted from the rim.

    Its rotation and scale vary with `index`.
    """
    radius = math.sqrt((count - index - 0.5) / count) / 2
    cos, sin, *_ = create_rotation_matrix(index * _GOLDEN_ANGLE)
    scale = 1 - index * 0.381 % 0.35
    local_matrix = compose_matrices(
        create_rotation_matrix(index * index * 53), (scale, 0, 0, scale, 0, 0)
    )
    return compose_matrices(
        (1, 0, 0, 1, cos * radius * width, sin * radius * depth),
        compose_matrices(copy, local_matrix),
    )


def group_disjoint_copies(role_paths: RolePaths, copies: list[Matrix]) -> list[list[Matrix]]:
    """Split `copies` into layers without overlaps, in which an even-odd fill would leave holes."""
    left, top, right, bottom = compute_bounds(
        [point for _, path in role_paths for point in sample_path_points(path)]
    )
    x, y, u, v = (left + right) / 2, (top + bottom) / 2, (right - left) / 2, (bottom - top) / 2
    layers: list[list[Matrix]] = []
    layer_boxes: list[list[Box]] = []
    for copy in copies:
        a, b, c, d, e, f = copy
        centre_x, centre_y = a * x + c * y + e, b * x + d * y + f
        half_w, half_h = abs(a * u) + abs(c * v) - 1e-4, abs(b * u) + abs(d * v) - 1e-4
        for layer, boxes in zip(layers, layer_boxes, strict=True):
            for s, t, other_w, other_h in boxes:
                if abs(s - centre_x) < other_w + half_w and abs(t - centre_y) < other_h + half_h:
                    break
            else:
                layer.append(copy)
                boxes.append((centre_x, centre_y, half_w, half_h))
                break
        else:
            layers.append([copy])
            layer_boxes.append([(centre_x, centre_y, half_w, half_h)])
    return layers


def create_shading(kind: str, path: Path) -> RolePaths:
    """Return highlights and shadows for the convex `path`, made of shrunken copies of it."""
    points = sample_path_points(path)
    left, top, right, bottom = compute_bounds(points)
    width, depth = max(right - left, 0.05), max(bottom - top, 0.05)
    x, y = (left + right) / 2, (top + bottom) / 2
    inset_x, inset_y = 1 - 2 * _HALF_OUTLINE / width, 1 - 2 * _HALF_OUTLINE / depth

    def shrink_outline(x_scale: float, y_scale: float, target: Point, strength: float = 1) -> Path:
        u, v = (target[0] - x) * inset_x * strength, (target[1] - y) * inset_y * strength
        a, d = x_scale * inset_x, y_scale * inset_y
        e, f = x - a * x + u * (1 - x_scale), y - d * y + v * (1 - y_scale)
        return transform_path(path, (a, 0, 0, d, e, f))

    def measure_light_distance(point: Point) -> float:
        return point[0] / width + point[1] / depth

    edge = shrink_outline(1, 1, (x, y))
    lit_point = min(points, key=measure_light_distance)
    if kind == "bevel":
        bevel_width = min(0.09, 0.02 + 0.04 * min(width, depth))
        x_scale, y_scale = max(0.5, 1 - bevel_width / width), max(0.5, 1 - bevel_width / depth)
        unlit_point = max(points, key=measure_light_distance)
        return [
            ("shade", edge + shrink_outline(x_scale, y_scale, lit_point)),
            ("shine", edge + shrink_outline(x_scale, y_scale, unlit_point)),
        ]
    steps = (
        ((0.92, 0.6), (0.78, 0.3)) if min(width, depth) >= _MIN_TWO_STEP_WIDTH else ((0.84, 0.55),)
    )
    role_paths: RolePaths = []
    for shade_scale, shine_scale in steps:
        if kind == "dome":
            unshaded, highlight = (
                shrink_outline(shade_scale, shade_scale, lit_point, 0.8),
                shrink_outline(shine_scale, shine_scale, lit_point, 0.45),
            )
        elif depth >= width:
            highlight_point = (_find_highlight_x(points), y)
            unshaded, highlight = (
                shrink_outline(shade_scale**1.5, 1, highlight_point),
                shrink_outline(shine_scale / 2, 1, highlight_point),
            )
        else:
            highlight_point = (x, _find_highlight_x([(v, u) for u, v in points]))
            unshaded, highlight = (
                shrink_outline(1, shade_scale**1.5, highlight_point),
                shrink_outline(1, shine_scale / 2, highlight_point),
            )
        role_paths += [("shade", edge + unshaded), ("shine", highlight)]
    return role_paths


def _find_highlight_x(points: list[Point]) -> float:
    """Return the x of an upright cylinder's highlight: left of centre, as far as its ends allow."""
    left, top, right, bottom = compute_bounds(points)
    end_xs = [min(x for x, y in points if abs(y - end) < 1e-6) for end in (top, bottom)]
    return max((2 * left + right) / 3, *end_xs)
