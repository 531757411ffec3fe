"""Draw partitions and their doorways, in lighter forms of the theme's walls and doors."""

import math
from collections import defaultdict

from hullplan.geometry.edges import Edge
from hullplan.geometry.paths import (
    Path,
    create_circle_path,
    create_line_path,
    create_polygon_path,
    create_rect_path,
    join_paths,
)
from hullplan.render.drawing import Item, StampInstance
from hullplan.render.painter import ThemePainter, create_stamp
from hullplan.render.plan.scene import PlanScene

LINE_SCALE = 0.66  # of the theme's line widths for walls and doors
_SCREEN_LINE_SCALE = 0.42
_JAMB_LENGTH = 0.17  # of wall at each end of a doorway
_BARS_PER_SQUARE = 6
_CURTAIN_PLEAT = 0.07


def draw_partitions(scene: PlanScene) -> list[Item]:
    """Draw every partition. Solid walls come last, and so cover the ends of the others."""
    painter, edges = scene.painter, defaultdict[str, list[Edge]](list)
    for partition in scene.level.partitions:
        edges[partition.kind].append(Edge(*partition.endpoints))
    items = painter.paint_scaled("wall", _create_line_path(edges["screen"]), _SCREEN_LINE_SCALE)
    items += painter.paint_scaled("window", _create_band_path(edges["glass"], 0.042), LINE_SCALE)
    items += painter("post", join_paths(map(_create_mullion_path, edges["glass"])))
    for kind, draw_unit in (("bars", _draw_bars), ("gate", _draw_gate), ("curtain", _draw_curtain)):
        for length in sorted({round(edge.length, 2) for edge in edges[kind]}):
            stamp = create_stamp(
                f"{kind}-{length:g}", draw_unit(painter, length / 2), length / 2 + 0.3
            )
            items += [
                StampInstance(stamp, edge.compute_point(edge.length / 2), edge.rotation_degrees)
                for edge in edges[kind]
                if round(edge.length, 2) == length
            ]
    leaves = [
        Edge(door.compute_point(_JAMB_LENGTH), door.compute_point(door.length - _JAMB_LENGTH))
        for door in edges["door"]
    ]
    jambs = [
        Edge(door_end, leaf_end)
        for door, leaf in zip(edges["door"], leaves, strict=True)
        for door_end, leaf_end in zip(door, leaf, strict=True)
    ]
    items += painter.paint_scaled("wall", _create_line_path(edges["wall"] + jambs), LINE_SCALE)
    return items + painter.paint_scaled("leaf", _create_band_path(leaves, 0.062), LINE_SCALE)


def _create_line_path(edges: list[Edge]) -> Path:
    """Return `edges`, each extended by about half a line's width so that corners are square."""
    return join_paths(
        create_line_path(edge.compute_point(-0.025), edge.compute_point(edge.length + 0.025))
        for edge in edges
    )


def _create_band_path(edges: list[Edge], half_width: float) -> Path:
    return join_paths(
        create_polygon_path(edge.compute_band(0, edge.length, -half_width, half_width))
        for edge in edges
    )


def _create_mullion_path(edge: Edge) -> Path:
    pane_count = max(1, round(edge.length))
    points = (edge.compute_point(edge.length * i / pane_count) for i in range(pane_count + 1))
    return join_paths(create_rect_path(x - 0.05, y - 0.05, x + 0.05, y + 0.05) for x, y in points)


def _draw_bars(painter: ThemePainter, half_length: float) -> list[Item]:
    count = max(1, round(2 * half_length * _BARS_PER_SQUARE))
    bars = (
        create_circle_path(half_length * (2 * i / count - 1), 0, 0.036) for i in range(count + 1)
    )
    rail = create_line_path((-half_length, 0), (half_length, 0))
    return painter.paint_scaled("wall", rail, 0.2) + painter("post", join_paths(bars))


def _draw_gate(painter: ThemePainter, half_length: float) -> list[Item]:
    half_leaf = half_length - 0.09
    posts = (
        create_rect_path(x - 0.06, -0.06, x + 0.06, 0.06)
        for x in (-half_leaf - 0.04, half_leaf + 0.04)
    )
    leaf = create_rect_path(-half_leaf, -0.062, half_leaf, 0.062)
    bars = (create_circle_path(half_leaf * i / 3, 0, 0.028) for i in range(-2, 3))
    return (
        painter.paint_scaled("leaf", leaf, LINE_SCALE)
        + painter("post", join_paths(posts))
        + painter.paint_scaled("post", join_paths(bars), LINE_SCALE)
    )


def _draw_curtain(painter: ThemePainter, half_length: float) -> list[Item]:
    """Draw a track, and a pleated curtain that is drawn over the first part of it."""
    count = math.floor(half_length * 0.95 / _CURTAIN_PLEAT)
    pleats = [
        (i * _CURTAIN_PLEAT - half_length, 0.05 if i % 2 else -0.05) for i in range(count + 1)
    ]
    track = create_line_path((-half_length, 0), (half_length, 0))
    return painter.paint_role("line", track) + painter.paint_scaled(
        "wall", create_line_path(*pleats), 0.22
    )
