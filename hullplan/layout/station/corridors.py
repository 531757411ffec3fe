"""The corridors and bridges of a station deck, and the openings specific to spires."""

import itertools
import math

import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.grid import list_ring_edges
from hullplan.geometry.polygons import convert_to_ring, find_largest_polygon, translate_shape
from hullplan.geometry.rects import DIRECTIONS, Cell, GridSegment
from hullplan.layout.passes.openings import OpeningPlacer
from hullplan.layout.passes.space_builder import SpaceBuilder
from hullplan.layout.station.circulation import CORRIDOR_WIDTH
from hullplan.layout.station.outline import (
    compute_side_point,
    compute_side_rect,
    create_chamfered_square,
)
from hullplan.layout.station.spires import Spire, SpireLevel
from hullplan.model.errors import NoFitError
from hullplan.model.site import Opening
from hullplan.model.station import DOCK_KIND_BY_PURPOSE

LOBBY_PURPOSE, BRIDGE_PURPOSE = "spire_lobby", "spire_bridge"
_MAX_TWO_DOOR_CORE_AREA = 16  # a larger core has a bulkhead on each side
_MAX_BAY_DOOR_WIDTHS = {"pod_bay": 4, "hangar": 9, "docking_bay": 9}


def translate_polygon(shape: BaseGeometry, offset: Cell) -> shapely.Polygon:
    polygon = translate_shape(shape, *offset)
    assert isinstance(polygon, shapely.Polygon)
    return polygon


def build_level_corridors(
    spire_level: SpireLevel, position: Cell, prefix: str, is_service: bool
) -> tuple[list[SpaceBuilder], list[GridSegment]]:
    """Return the corridor spaces, hub first, and the centre lines of a ring corridor."""
    circulation, shapes = spire_level.plan.circulation, spire_level.plan.corridors
    hub, passages, lines = shapes.hub, list(shapes.spokes), []
    if circulation.style == "ring":
        hub_radius = circulation.hub.right
        core_radius = hub_radius - CORRIDOR_WIDTH
        bevel = int(core_radius > 2)  # the smallest core has its ladder in a corner
        hub = create_chamfered_square(core_radius, bevel)
        ring_floor, inner_radius = shapes.hub - hub, core_radius - bevel
        for side in range(4):
            half_length = inner_radius if side % 2 else hub_radius
            box = compute_side_rect(side, (-half_length, half_length), (inner_radius, hub_radius))
            passages.append(find_largest_polygon(ring_floor & box.to_polygon()))
        corners = [compute_side_point(s, hub_radius - 1, hub_radius - 1) for s in range(4)]
        points = [(x + position[0], y + position[1]) for x, y in (*corners, corners[0])]
        lines = list(itertools.pairwise(points))
    hub_name = "Concourse" if circulation.style in ("concourse", "atrium") else "Lobby"
    hub_name = "Atrium" if spire_level.hub_features else hub_name
    parts = [
        ("lobby", LOBBY_PURPOSE, hub_name, hub),
        *((f"c{n}", "corridor", "Corridor", shape) for n, shape in enumerate(passages, 1)),
        *((f"g{n}", LOBBY_PURPOSE, "Gallery", s) for n, s in enumerate(shapes.galleries, 1)),
    ]
    return [
        SpaceBuilder(
            f"{prefix}-{suffix}",
            "corridor",
            "tunnel" if is_service else purpose,
            "Tunnel" if is_service else name,
            translate_polygon(shape, position),
        )
        for suffix, purpose, name, shape in parts
    ], lines


def compute_spoke_endpoint(spire: Spire, side: int, deck: int) -> Cell:
    """Return where a bridge's centre line ends: at the lift's landing or on a ring corridor."""
    spire_level = spire.get_level(deck)
    assert spire_level
    circulation = spire_level.plan.circulation
    # The service deck has no lift to avoid.
    distance = 2 + DIRECTIONS[side][1] * spire.core_offset if deck >= 0 else 0
    if circulation.style == "ring":
        distance = circulation.hub.right - 1
    x, y = compute_side_point(side, 0, distance)
    return x + spire.position[0], y + spire.position[1]


class StationOpeningBuilder(OpeningPlacer):
    """Adds the doors and windows of one station deck."""

    def connect_station_corridors(self, walled_cores: list[SpaceBuilder]) -> None:
        """Add bulkheads at bridges and `walled_cores`; join other corridors with no wall."""
        for builder in (builder for builder in self.spaces if builder.kind == "corridor"):
            for other, wall in self.list_shared_walls(builder):
                if (
                    other.kind != "corridor"
                    or self.index_by_space[other] < self.index_by_space[builder]
                ):
                    continue
                if builder in walled_cores:
                    if wall.normal[1] or builder.polygon.area > _MAX_TWO_DOOR_CORE_AREA:
                        self.add_opening("bulkhead", builder, other, wall, wall.length // 2 - 1, 2)
                else:
                    is_bridge = BRIDGE_PURPOSE in (builder.purpose, other.purpose)
                    self.add_opening(
                        "bulkhead" if is_bridge else "open", builder, other, wall, 0, wall.length
                    )

    def assign_side_rooms(self, hall: SpaceBuilder, side_rooms: list[SpaceBuilder]) -> None:
        """Make each side room open off `hall` if they share a wall, and otherwise off the lobby."""
        neighbours = [other for other, wall in self.list_shared_walls(hall) if wall.length > 1]
        for side_room in side_rooms:
            side_room.parent_room = hall if side_room in neighbours else None

    def add_berth_door(
        self, builder: SpaceBuilder, side: int, position: Cell, radius: int
    ) -> tuple[float, float]:
        """Add a berth's outer door, and return its centre along `side` and its width.

        A pod bay gets no door. Raise NoFitError if the room has no outer wall on `side`.
        """
        normal = DIRECTIONS[side]
        walls = [
            wall
            for wall in self.get_exterior_walls(builder)
            if wall.normal == normal
            and sum((p - c) * o for p, c, o in zip(wall.start, position, normal, strict=True))
            == radius
        ]
        if not walls:
            raise NoFitError(f"{builder.name} has no outer wall")
        wall = max(walls, key=lambda wall: wall.length)
        kind = DOCK_KIND_BY_PURPOSE[builder.purpose]
        width = (
            wall.length
            if kind == "pods"
            else min(wall.length, _MAX_BAY_DOOR_WIDTHS.get(builder.purpose, 2))
        )
        start = (wall.length - width) // 2
        if kind != "pods":
            self.add_opening(
                "bay" if kind == "bay" else "airlock", builder, None, wall, start, width
            )
        (ax, ay), (bx, by) = wall.compute_segment(start, width).endpoints
        x, y = (ax + bx) / 2 - position[0], (ay + by) / 2 - position[1]
        return y * normal[0] - x * normal[1], width

    def add_diagonal_windows(self, builder: SpaceBuilder, outer_walls: BaseGeometry) -> None:
        """Add windows to the room's outer walls that are not axis-aligned."""
        ring = convert_to_ring(builder.polygon)
        edges = [
            (a, b)
            for a, b in list_ring_edges(ring)
            if a[0] != b[0] and a[1] != b[1] and math.dist(a, b) > 1.1
        ]
        lines = [shapely.LineString(edge) for edge in edges]
        outer_edges = [line for line in lines if outer_walls.distance(line.centroid) < 0.01]
        is_panoramic = builder.purpose in ("command", LOBBY_PURPOSE)
        for line in outer_edges if is_panoramic or len(outer_edges) < 2 else outer_edges[1::2]:
            half_width = min(line.length / 2 - 0.2, 2.5 if is_panoramic else 1)
            a, b = (
                line.interpolate(line.length / 2 + offset) for offset in (-half_width, half_width)
            )
            self.placed.append(
                Opening(
                    id=f"{self.level_id}-o{len(self.placed) + 1}",
                    kind="window",
                    endpoints=((round(a.x, 3), round(a.y, 3)), (round(b.x, 3), round(b.y, 3))),
                    spaces=(builder.id, None),
                )
            )
