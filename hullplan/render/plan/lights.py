"""Lamp positions, shared by plan shading and tabletop export."""

import itertools
import math
from typing import NamedTuple

import shapely

from hullplan.geometry.points import Point
from hullplan.geometry.polygons import find_largest_polygon
from hullplan.model.site import Level, Space
from hullplan.render.plan.outdoors import compute_pad_lamp_positions
from hullplan.themes import Theme

LAMP_PITCH = 5  # squares


class LightSource(NamedTuple):
    """A point light on a level."""

    at: Point
    radius: float  # squares, to where it fades out
    colour: str  # #rrggbb
    intensity: float  # 0 to 1
    failing: bool = False


def compute_level_lights(level: Level, theme: Theme) -> list[LightSource]:
    return [light for space in level.spaces for light in compute_space_lights(space, theme)]


def compute_space_lights(space: Space, theme: Theme) -> list[LightSource]:
    """Return the lamps of `space` that still work after its damage is applied."""
    lights, state = _place_lamps(space, theme), space.damage.lights if space.damage else "on"
    if state == "on":
        return lights
    remaining = [] if state == "dead" else lights[len(lights) // 2 % 3 :: 3]
    if state == "emergency":
        return [
            lamp._replace(colour=theme.palette["emergency"], intensity=0.5) for lamp in remaining
        ]
    return [lamp._replace(intensity=0.55, failing=True) for lamp in remaining]


def _place_lamps(space: Space, theme: Theme) -> list[LightSource]:
    """Return lamps in an even grid indoors and one per enclosed compartment, or round a pad."""
    colour = theme.palette[theme.get_floor_style(space.purpose, space.kind).light]
    shape = space.to_polygon()
    if space.purpose == "pad":
        return [
            LightSource(position, 1.8, colour, 0.7)
            for position in compute_pad_lamp_positions(shape)
        ]
    if space.kind in ("duct", "outdoor"):
        return []
    enclosed_shapes = [shapely.Polygon(c.outline) for c in space.compartments if c.is_enclosed]
    lights = [_place_compartment_lamp(enclosed, colour) for enclosed in enclosed_shapes]
    if enclosed_shapes:
        shape = find_largest_polygon(shape - shapely.union_all(enclosed_shapes)) or shape
    lamps = _place_lamp_grid(shape, colour, 0.8 if space.kind == "room" else 0.7)
    if chasms := [
        f.to_geometry() for f in space.features if (f.kind, f.source) == ("void", "layout")
    ]:
        lamps = [lamp for lamp in lamps if not shapely.contains_xy(chasms, *lamp.at).any()] or lamps
    return lamps + lights


def _place_compartment_lamp(shape: shapely.Polygon, colour: str) -> LightSource:
    centre = shape.centroid if shape.contains(shape.centroid) else shape.point_on_surface()
    radius = round(float(shapely.hausdorff_distance(centre, shape)) * 1.2, 2)
    return LightSource((round(centre.x, 2), round(centre.y, 2)), radius, colour, 0.55)


def _place_lamp_grid(shape: shapely.Polygon, colour: str, intensity: float) -> list[LightSource]:
    left, top, right, bottom = shape.bounds
    columns, rows = (max(1, round(side / LAMP_PITCH)) for side in (right - left, bottom - top))
    pitch_x, pitch_y = (right - left) / columns, (bottom - top) / rows
    inner = shape.buffer(-0.9, join_style="mitre") or shape.point_on_surface()
    radius = round(math.hypot(pitch_x, pitch_y) * 0.7, 2)
    lights: list[LightSource] = []
    for i, j in itertools.product(range(columns), range(rows)):
        grid_point = shapely.Point(left + (i + 0.5) * pitch_x, top + (j + 0.5) * pitch_y)
        # A lamp in a cut corner is moved inside the room or dropped.
        offset_line = shapely.shortest_line(inner, grid_point)
        if offset_line.length < 1.5 or (not lights and (i + 1, j + 1) == (columns, rows)):
            x, y = offset_line.coords[0]
            lights.append(LightSource((round(x, 2), round(y, 2)), radius, colour, intensity))
    return lights
