"""Draw landing pads, walkways, vehicle tracks and the zones of open ground."""

import math

import shapely

from hullplan.geometry.edges import create_warning_stripes, extract_edges
from hullplan.geometry.paths import (
    convert_to_path,
    create_circle_path,
    create_polygon_path,
    create_rect_path,
    join_paths,
)
from hullplan.geometry.points import Point, compute_arc_points, compute_polar_point
from hullplan.geometry.polygons import buffer_mitred, extract_parts
from hullplan.model.ground_zones import compute_ground_zone_boundaries
from hullplan.render.drawing import Item, StampInstance
from hullplan.render.painter import create_stamp
from hullplan.render.plan.floors import draw_floor_surfaces
from hullplan.render.plan.scene import PlanScene

KERB_WIDTH = 0.45
TRACK_GAUGE = 1.5


def draw_outdoor_spaces(scene: PlanScene) -> list[Item]:
    space_polygons = scene.filter_spaces("outdoor")
    if not space_polygons:
        return []
    items = draw_floor_surfaces(scene, space_polygons)
    for space, shape in space_polygons:
        if space.purpose == "pad":
            items += _draw_pad(scene, shape)
    door_gaps = shapely.buffer(scene.door_lines, 0.05)
    rails = shapely.line_merge(shapely.difference(scene.outdoor_area.boundary, door_gaps))
    walkways = [shape for space, shape in space_polygons if space.purpose != "pad"]
    posts = [
        edge.compute_point(distance)
        for edge in extract_edges(rails & shapely.union_all(walkways))
        for distance in range(1, math.ceil(edge.length), 2)
    ]
    post = create_stamp(
        "rail-post",
        scene.painter.paint_role("metal", create_rect_path(-0.09, -0.09, 0.09, 0.09)),
        0.3,
    )
    return [
        *items,
        *scene.painter.paint_role("bar", convert_to_path(rails)),
        *(StampInstance(post, position) for position in posts),
    ]


def draw_ground_zones(scene: PlanScene, has_ground: bool) -> list[Item]:
    """Draw the limits of the zones of open ground, unless the ground itself is left out."""
    if not has_ground:
        return []
    boundaries = compute_ground_zone_boundaries(scene.level, scene.view.world)
    return scene.painter("zone", convert_to_path(boundaries))


def compute_pad_lamp_positions(pad: shapely.Polygon) -> list[Point]:
    return [edge.start for edge in extract_edges(buffer_mitred(pad, -KERB_WIDTH - 0.4))]


def _draw_pad(scene: PlanScene, pad: shapely.Polygon) -> list[Item]:
    painter = scene.painter
    centre = (pad.centroid.x, pad.centroid.y)
    radius = max(1, pad.exterior.distance(pad.centroid) - KERB_WIDTH - 0.9)

    def compute_arc_band(
        start_radius: float, end_radius: float, start_degrees: float, end_degrees: float
    ) -> list[Point]:
        start, end = math.radians(start_degrees), math.radians(end_degrees)
        return [
            *compute_arc_points(centre, start_radius, start, end, 8),
            *compute_arc_points(centre, end_radius, end, start, 8),
        ]

    markings = [
        create_polygon_path(compute_arc_band(radius, radius - 0.16, a + 6, a + 39))
        for a in range(0, 360, 45)
    ]
    markings += [
        create_circle_path(*centre, radius * 0.5),
        create_circle_path(*centre, radius * 0.5 - 0.07),
    ]
    for angle in (i * math.tau / 4 for i in range(4)):
        wings = (
            compute_polar_point(radius - 0.35, angle + side * 0.35 / radius, centre)
            for side in (-1, 1)
        )
        markings.append(
            create_polygon_path((*wings, compute_polar_point(radius * 0.75 - 0.1, angle, centre)))
        )
    lamp = painter.paint_role("metal", create_circle_path(0, 0, 0.2)) + painter.paint_role(
        "glow", create_circle_path(0, 0, 0.11)
    )
    beacon = create_stamp("pad-lamp", lamp, 0.4)
    inner = buffer_mitred(pad, -KERB_WIDTH)
    return [
        *painter("stripe_band", convert_to_path(shapely.difference(pad, inner))),
        *painter(
            "stripe",
            join_paths(
                create_warning_stripes(edge, 0, -KERB_WIDTH, 0.7) for edge in extract_edges(inner)
            ),
        ),
        *painter("stencil", join_paths(markings)),
        *(StampInstance(beacon, position) for position in compute_pad_lamp_positions(pad)),
    ]


def compute_track_lines(scene: PlanScene) -> list[shapely.LineString]:
    """Return the centre lines of vehicle tracks, with smoothed corners."""
    lines = []
    for run in scene.level.runs:
        if run.kind == "track":
            points = shapely.get_coordinates(
                shapely.segmentize(shapely.LineString(run.points), 0.5)
            )
            for _ in range(16):
                points[1:-1] = (points[:-2] + points[1:-1] + points[2:]) / 3
            lines.append(shapely.LineString(points[::2].tolist() + points[-1:].tolist()))
    return lines


def draw_tracks(scene: PlanScene) -> list[Item]:
    ruts = [
        line.offset_curve(side * TRACK_GAUGE / 2)
        for line in compute_track_lines(scene)
        for side in (-1, 1)
    ]
    return scene.painter(
        "track", join_paths(convert_to_path(part) for rut in ruts for part in extract_parts(rut))
    )
