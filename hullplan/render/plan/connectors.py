"""Draw connectors between levels, oriented to their rooms and tagged with up and down arrows."""

import shapely

from hullplan.geometry.paths import create_bevelled_rect_path, create_polygon_path
from hullplan.model.site import Connector
from hullplan.render.drawing import Item, Stamp, StampInstance
from hullplan.render.level_stack import VERTICAL_CONNECTOR_KINDS
from hullplan.render.painter import ThemePainter, create_stamp
from hullplan.render.plan.connector_symbols import CONNECTOR_DRAWERS
from hullplan.render.plan.floor_signs import draw_floor_signs
from hullplan.render.plan.scene import PlanScene

_TOP_DIRECTIONS = {0: (0, -1), 90: (1, 0), 180: (0, 1), 270: (-1, 0)}  # by rotation in degrees


def draw_connectors(scene: PlanScene) -> list[Item]:
    """Draw the connectors other than vents and secret ones, which have separate layers."""
    visible = (
        connector
        for connector in scene.level.connectors
        if connector.kind != "vent" and not connector.secret
    )
    symbols = [item for connector in visible for item in draw_connector(scene, connector)]
    return draw_floor_signs(scene) + symbols


def draw_connector(scene: PlanScene, connector: Connector) -> list[Item]:
    rotation_degrees, (width, depth) = _choose_rotation(scene, connector), connector.size
    size = (depth, width) if rotation_degrees % 180 else (width, depth)
    items: list[Item] = [
        StampInstance(
            create_connector_stamp(scene.painter, connector.kind, size),
            connector.position,
            rotation_degrees,
        )
    ]
    if directions := list_vertical_directions(scene, connector):
        scale = 1 if min(size) > 1 else 0.62
        inset_x, inset_y = (
            0.1 + half_size * scale for half_size in (0.26, 0.08 + 0.18 * len(directions))
        )
        corner = (
            connector.position[0] + width / 2 - inset_x,
            connector.position[1] - depth / 2 + inset_y,
        )
        items.append(
            StampInstance(create_direction_stamp(scene.painter, directions), corner, scale=scale)
        )
    return items


def list_vertical_directions(scene: PlanScene, connector: Connector) -> tuple[str, ...]:
    """Return which of "up" and "down" `connector` leads."""
    rises = [
        scene.connector_heights[destination_id] - scene.level.height
        for destination_id in connector.destination_ids
        if connector.kind in VERTICAL_CONNECTOR_KINDS
    ]
    signs = {"up": 1, "down": -1}
    return tuple(name for name, sign in signs.items() if any(rise * sign > 0 for rise in rises))


def _choose_rotation(scene: PlanScene, connector: Connector) -> int:
    """Return the rotation in degrees that points the top at a wall, preferably an outer one.

    Stairs and trams are aligned with their longer side.
    """
    if connector.kind not in ("stair", "tram", "passage", "shuttle"):
        return 0
    (x, y), (width, depth) = connector.position, connector.size
    room = next(shape for space, shape in scene.space_polygons if space.id == connector.space)

    def compute_cost(rotation_degrees: int) -> float:
        dx, dy = _TOP_DIRECTIONS[rotation_degrees]
        side = shapely.Point(x + dx * width / 2, y + dy * depth / 2)
        beyond = shapely.Point(side.x + dx * 0.3, side.y + dy * 0.3)
        is_outer = connector.kind in ("passage", "shuttle") and not scene.indoor_area.contains(
            beyond
        )
        is_near_door = side.distance(scene.door_lines) < 0.6
        # On a landing, stairs lead away from the door.
        approach = shapely.Point(x - dx * (width / 2 + 0.3), y - dy * (depth / 2 + 0.3))
        return (
            round(side.distance(room.exterior), 1)
            - (1 if is_outer else 0)
            + (2 if is_near_door else 0)
            + (0 if room.contains(approach) else 0.05)
        )

    lengthwise = connector.kind in ("stair", "tram") and width != depth
    rotations = [
        rotation_degrees
        for rotation_degrees in _TOP_DIRECTIONS
        if not lengthwise or bool(rotation_degrees % 180) == (width > depth)
    ]
    return min(rotations, key=compute_cost)


def create_connector_stamp(painter: ThemePainter, kind: str, size: tuple[int, int]) -> Stamp:
    items = CONNECTOR_DRAWERS[kind](painter, size[0] / 2 - 0.08, size[1] / 2 - 0.08)
    return create_stamp(f"{kind}-{size[0]}x{size[1]}", items, max(size) / 2 + 0.3)


def create_direction_stamp(painter: ThemePainter, directions: tuple[str, ...]) -> Stamp:
    half_height = 0.08 + 0.18 * len(directions)
    items = painter("mark", create_bevelled_rect_path(-0.26, -half_height, 0.26, half_height, 0.11))
    for index, direction in enumerate(directions):
        y, sign = (index - (len(directions) - 1) / 2) * 0.36, -1 if direction == "up" else 1
        base = y - sign * 0.12
        items += painter(
            "sign", create_polygon_path(((-0.17, base), (0.17, base), (0, y + sign * 0.16)))
        )
    return create_stamp("-".join(("way", *directions)), items, 0.6)
