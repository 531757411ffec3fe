"""Draw floor colours, materials and trim, dome ribs, the grid and zone boundaries."""

import math

import shapely
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.paths import (
    convert_to_path,
    create_circle_path,
    create_line_path,
    join_paths,
)
from hullplan.geometry.points import compute_polar_point
from hullplan.geometry.polygons import buffer_mitred
from hullplan.model.site import Level, Space
from hullplan.render.drawing import Group, Item
from hullplan.render.painter import fill_path
from hullplan.render.plan.materials import draw_material
from hullplan.render.plan.scene import PlanScene
from hullplan.themes.theme import FloorMaterial

TRIM_INSET = 0.27  # from a room's walls to the middle of its trim


def draw_floor_surfaces(
    scene: PlanScene, space_polygons: list[tuple[Space, shapely.Polygon]]
) -> list[Item]:
    """Fill each space with its colour and material.

    Equal floors with no wall between them are merged, so that no hairline shows.
    """
    shapes_by_style: dict[tuple[str, FloorMaterial, int], list[shapely.Polygon]] = {}
    for index, (space, shape) in enumerate(space_polygons):
        floor = scene.theme.get_floor_style(space.purpose, space.kind)
        colour = scene.create_rng(f"floor/{shape.bounds}").choice((floor.colour, *floor.others))
        room_index = index if space.kind == "room" and floor.material != "none" else -1
        shapes_by_style.setdefault((colour, floor.material, room_index), []).append(shape)
    items: list[Item] = []
    for (colour, material, _), shapes in shapes_by_style.items():
        area = shapely.simplify(shapely.union_all(shapes), 1e-6)
        items += [fill_path(colour, convert_to_path(area)), *draw_material(scene, material, area)]
    return items


def draw_floors(scene: PlanScene) -> list[Item]:
    items = draw_floor_surfaces(scene, scene.filter_spaces("room", "corridor", "duct"))
    compartment_floors = [
        (replace(space, purpose=compartment.floor), shapely.Polygon(compartment.outline))
        for space in scene.level.spaces
        for compartment in space.compartments
        if compartment.floor
    ]
    items += draw_floor_surfaces(scene, compartment_floors)
    rooms = scene.filter_spaces("room")
    if scene.painter.has_style("trim"):
        items += scene.painter(
            "trim",
            join_paths(convert_to_path(buffer_mitred(shape, -TRIM_INSET)) for _, shape in rooms),
        )
    show_domes = scene.setting != "underground"
    return items + [
        _draw_dome_ribs(scene, shape) for space, shape in rooms if space.dome and show_domes
    ]


def _draw_dome_ribs(scene: PlanScene, shape: shapely.Polygon) -> Item:
    centre = (shape.centroid.x, shape.centroid.y)
    radius = math.sqrt(shape.area / math.pi)
    angles = [(i + 0.5) * math.tau / 12 for i in range(12)]
    ribs = [
        create_line_path(
            compute_polar_point(radius * 0.3, a, centre), compute_polar_point(radius * 2, a, centre)
        )
        for a in angles
    ]
    rings = [create_circle_path(*centre, radius * fraction) for fraction in (0.3, 0.68)]
    return Group(
        tuple(scene.painter("dome", join_paths(ribs + rings))), clip=convert_to_path(shape)
    )


def draw_grid(scene: PlanScene, over_ground: bool) -> list[Item]:
    """Draw the grid on floors, and on painted open ground if `over_ground` is true."""
    covers_ground = over_ground and scene.level.kind == "floor" and scene.has_open_ground
    covers_ground = covers_ground and scene.setting in scene.theme.grounds
    outside = shapely.box(0, 0, *scene.level.frame) if covers_ground else scene.outdoor_area
    floor = shapely.union(scene.indoor_area, shapely.difference(outside, scene.hull))
    if floor.is_empty:
        return []
    left, top, right, bottom = floor.bounds
    left, top = math.floor(left), math.floor(top)
    vertical_lines = [
        create_line_path((x, top), (x, bottom)) for x in range(left, math.ceil(right))
    ]
    horizontal_lines = [
        create_line_path((left, y), (right, y)) for y in range(top, math.ceil(bottom))
    ]
    return [
        Group(
            tuple(scene.painter("grid", join_paths(vertical_lines + horizontal_lines))),
            clip=convert_to_path(floor),
        )
    ]


def compute_zone_boundaries(level: Level) -> BaseGeometry:
    """Return the lines between zones: open edges between spaces, and divisions inside them."""
    boundaries = [shapely.LineString(o.endpoints) for o in level.openings if o.kind == "open"]
    for space in level.spaces:
        if len(space.zones) > 1:
            edges = shapely.union_all([shapely.LinearRing(zone) for zone in space.zones])
            inner = shapely.buffer(space.to_polygon(), -0.02, join_style="mitre")
            boundaries += shapely.get_parts(shapely.line_merge(edges & inner)).tolist()
    return shapely.GeometryCollection(boundaries)
