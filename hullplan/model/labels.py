"""Format entities and positions for messages, so that a user can locate them."""

import shapely

from hullplan.geometry.points import Point
from hullplan.model.site import Connector, Opening, Prop, Space

LabelledEntity = Space | Opening | Connector | Prop
SECURITY_COLOURS = ("withheld", "green", "orange", "red")  # by security level


def format_point(position: Point) -> str:
    return f"({round(position[0], 1):g}, {round(position[1], 1):g})"


def format_interior_point(shape: shapely.Geometry) -> str:
    interior_point = shapely.point_on_surface(shape)
    return format_point((interior_point.x, interior_point.y))


def format_space_title(space: Space) -> str:
    """Return a label without a position: `room 7 (Mess hall)`, or `corridor "c12"`."""
    if space.key is None:
        return f'{space.purpose} "{space.id}"'
    return f"{'room' if space.kind == 'room' else space.purpose} {space.key} ({space.name})"


def format_entity(entity: LabelledEntity) -> str:
    """Return a label for `entity` that includes its position."""
    match entity:
        case Space():
            return f"{format_space_title(entity)} at {format_interior_point(entity.to_polygon())}"
        case Opening():
            kind = "opening" if entity.kind == "open" else entity.kind
            return f'{kind} "{entity.id}" at {format_point(entity.midpoint)}'
        case Connector():
            return f'{entity.kind} "{entity.id}" at {format_point(entity.position)}'
        case Prop():
            return f'{entity.symbol} "{entity.id}" at {format_point(entity.position)}'
