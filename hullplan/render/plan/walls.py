"""Draw walls, doors and windows."""

import shapely

from hullplan.geometry.edges import Edge, create_warning_stripes
from hullplan.geometry.paths import (
    Path,
    convert_to_path,
    create_bevelled_rect_path,
    create_line_path,
    create_polygon_path,
    create_rect_path,
    join_paths,
)
from hullplan.geometry.polygons import mark_near_points
from hullplan.render.drawing import Item, Stamp, StampInstance
from hullplan.render.painter import ThemePainter, create_stamp
from hullplan.render.plan.partitions import draw_partitions
from hullplan.render.plan.scene import PlanScene

# Half the thickness of the leaf and of the jamb, by kind of opening.
HALF_THICKNESSES = {
    "door": (0.155, 0.23),
    "bulkhead": (0.18, 0.3),
    "airlock": (0.18, 0.27),
    "bay": (0.17, 0.27),
    "window": (0.07, 0.14),
}
JAMB_INSET = 0.1  # how far a jamb extends into the opening


def draw_walls(scene: PlanScene) -> list[Item]:
    """Draw partitions, then walls with a post at each end or junction that has no door jamb."""
    lines = [line for line in shapely.get_parts(scene.walls) if not line.is_closed]
    endpoints = sorted({line.coords[end] for line in lines for end in (0, -1)})
    post = create_stamp(
        "post",
        scene.painter("post", create_bevelled_rect_path(-0.14, -0.14, 0.14, 0.14, 0.06)),
        0.5,
    )
    near_door = mark_near_points(scene.door_lines, endpoints, 0.01)
    return [
        *draw_partitions(scene),
        *scene.painter("wall", convert_to_path(scene.walls)),
        *(
            StampInstance(post, position)
            for position, has_jamb in zip(endpoints, near_door, strict=True)
            if not has_jamb
        ),
    ]


def draw_doors(scene: PlanScene) -> list[Item]:
    """Draw every door and window that is not secret."""
    stamps: dict[tuple[str, float, float], Stamp] = {}
    items: list[Item] = []
    for opening, edge, depth in scene.doorways:
        key = (opening.kind, round(edge.length, 2), depth)
        if key not in stamps:
            stamps[key] = create_door_stamp(scene.painter, *key)
        items.append(StampInstance(stamps[key], opening.midpoint, edge.rotation_degrees))
    return items


def draw_warning_stripes(scene: PlanScene) -> list[Item]:
    """Draw stripes on the floor inside exterior doors and bay doors."""
    edges = [
        Edge(edge.compute_point(0.15), edge.compute_point(edge.length - 0.15))
        for opening, edge, depth in scene.doorways
        if opening.is_door and (depth or opening.kind == "bay")
    ]
    bands = join_paths(
        create_polygon_path(edge.compute_band(0, edge.length, 0.38, 0.7)) for edge in edges
    )
    bars = join_paths(create_warning_stripes(edge, 0.38, 0.7, 0.42) for edge in edges)
    return scene.painter("stripe_band", bands) + scene.painter("stripe", bars)


def create_leaf_path(kind: str, width: float) -> Path:
    half_width, half_thickness = width / 2 - JAMB_INSET, HALF_THICKNESSES[kind][0]
    return create_rect_path(-half_width, -half_thickness, half_width, half_thickness)


def create_door_stamp(painter: ThemePainter, kind: str, width: float, depth: float) -> Stamp:
    """Return a door or window along x, with the interior below and `depth` of hull above."""
    half_width, (half_thickness, jamb) = width / 2, HALF_THICKNESSES[kind]
    outer_y = -max(jamb, depth + (0.12 if kind == "window" else 0.2)) if depth else -jamb
    items = (
        painter("sill", create_rect_path(-half_width, -depth - 0.04, half_width, 0))
        if depth
        else []
    )
    if kind == "window":
        items += _draw_glazing(painter, half_width, depth)
    else:
        items += painter("leaf", create_leaf_path(kind, width))
        items += _draw_leaf_relief(painter, kind, half_width - JAMB_INSET, half_thickness)
        items += painter(
            "leaf_detail", _create_leaf_seam_path(kind, half_width - JAMB_INSET, half_thickness)
        )
        lamps = (create_rect_path(x - 0.07, -0.035, x + 0.07, 0.035) for x in (-0.21, 0.21))
        items += painter("leaf_lamp", join_paths(lamps))
    jamb_overhang = 0.1 if kind in ("door", "window") else 0.13
    spans = (
        (-half_width - jamb_overhang, -half_width + JAMB_INSET),
        (half_width - JAMB_INSET, half_width + jamb_overhang),
    )
    items += painter(
        "jamb", join_paths(create_bevelled_rect_path(a, outer_y, b, jamb, 0.05) for a, b in spans)
    )
    return create_stamp(f"{kind}-{width:g}-{depth:g}", items, max(half_width, depth) + 0.6)


def _draw_glazing(painter: ThemePainter, half_width: float, depth: float) -> list[Item]:
    top, bottom = (-depth + 0.04, -0.1) if depth > 0.3 else (-0.1, 0.1)
    middle = (top + bottom) / 2
    pane_count = max(1, round(half_width * 2))
    posts = [-half_width + 2 * half_width * i / pane_count for i in range(1, pane_count)]
    return [
        *painter("window", create_rect_path(-half_width, top, half_width, bottom)),
        *painter.paint_role(
            "shine",
            create_warning_stripes(Edge((-half_width, 0), (half_width, 0)), top, bottom, 0.8),
        ),
        *painter("leaf_detail", create_line_path((-half_width, middle), (half_width, middle))),
        *painter(
            "jamb",
            join_paths(
                create_rect_path(x - 0.035, top - 0.04, x + 0.035, bottom + 0.04) for x in posts
            ),
        ),
    ]


def _draw_leaf_relief(
    painter: ThemePainter, kind: str, half_width: float, half_thickness: float
) -> list[Item]:
    items = painter.paint_role(
        "shine",
        create_rect_path(-half_width, 0.02 - half_thickness, half_width, 0.07 - half_thickness),
    )
    items += painter.paint_role(
        "shade", create_rect_path(-half_width, half_thickness - 0.08, half_width, half_thickness)
    )
    if kind == "bulkhead" and half_width > 0.8:
        wings = (Edge((0.15 - half_width, 0), (-0.3, 0)), Edge((0.3, 0), (half_width - 0.15, 0)))
        items += painter(
            "leaf_stripe",
            join_paths(create_warning_stripes(wing, -0.09, 0.09, 0.18) for wing in wings),
        )
    return items


def _create_leaf_seam_path(kind: str, half_width: float, half_thickness: float) -> Path:
    """Return the seam that identifies `kind`: straight, toothed, doubled or slatted."""
    if kind == "door":
        return create_line_path((0, -half_thickness), (0, half_thickness))
    if kind == "bay":
        count = max(2, round(half_width * 2))
        joints = [-half_width + 2 * half_width * i / count for i in range(1, count)]
        return join_paths(
            create_line_path((x, -half_thickness), (x, half_thickness)) for x in joints
        ) + create_line_path((-half_width, 0), (half_width, 0))
    tooth = create_line_path(
        (-0.06, -half_thickness), (-0.06, -0.05), (0.06, 0.05), (0.06, half_thickness)
    )
    if kind == "bulkhead":
        braces = (side * (half_width - 0.14) for side in (-1, 1))
        return tooth + join_paths(
            create_line_path((x, -half_thickness), (x, half_thickness)) for x in braces
        )
    seals = ((side, y) for side in (-1, 1) for y in (-half_thickness / 2.4, half_thickness / 2.4))
    return tooth + join_paths(
        create_line_path((side * 0.16, y), (side * half_width, y)) for side, y in seals
    )
