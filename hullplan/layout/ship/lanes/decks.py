"""One deck of a ship area in the working frame: rooms, corridors, doors and hull."""

import math
import random
from collections import Counter

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.polygons import (
    buffer_mitred,
    extract_polygons,
    find_largest_polygon,
    union_with_mirror,
)
from hullplan.geometry.rects import GridSegment, Rect, compute_corridor_rect
from hullplan.layout.passes.corridors import build_corridor_spaces, build_runs
from hullplan.layout.ship.area import AXIS_Y, HULL_THICKNESS
from hullplan.layout.ship.doors import ShipDoorPlacer
from hullplan.layout.ship.lanes.corridor_routing import find_doorway_footprint, route_corridors
from hullplan.layout.ship.lanes.hull_lines import HullLines
from hullplan.layout.ship.lanes.room_shapes import build_room_shapes, reserve_outer_door
from hullplan.layout.ship.requirements import AreaRequirements
from hullplan.model.errors import NoFitError

_MIN_FLOOR_FRACTION = 0.68  # of a room's preferred area
_MAX_NARROW_AREA = 9  # squares in a part of a room that is only two squares wide
_MAX_BRIDGED_GAP = 7  # the longest gap between rooms that one hull spans


class LaneDeck:
    """The rooms, corridors and doors of one deck. Construction may raise NoFitError."""

    def __init__(
        self,
        level_id: str,
        area: AreaRequirements,
        number: int,
        boxes: list[Rect],
        hull_lines: HullLines,
        exit_rooms: list[int],
        rng: random.Random,
    ) -> None:
        self.id, self.number = level_id, number
        self.rooms = rooms = build_room_shapes(area, number, boxes, hull_lines, rng)
        exits = {
            i: reserve_outer_door(rooms[i], boxes[i], hull_lines, rng)
            for i in exit_rooms
            if i in rooms
        }
        links = [(a, b, link.kind) for a, b, link in area.links if a in rooms]
        doorways = {
            (a, b): find_doorway_footprint(boxes[a], boxes[b], (rooms[a].polygon, rooms[b].polygon))
            for a, b, kind in links
            if kind == "doorway"
        }
        corridor_links = [(a, b) for a, b, kind in links if kind == "corridor"]
        reserved = [*exits.values(), *doorways.values()]
        # Rooms constrained to be adjacent reserve a shared wall, even without a door.
        reserved += [
            find_doorway_footprint(boxes[a], boxes[b], (rooms[a].polygon, rooms[b].polygon))
            for a in rooms
            for b in area.rooms[a].adjoining
            if a < b and not {(a, b), (b, a)} & doorways.keys()
        ]
        self.runs, door_points = route_corridors(
            {i: boxes[i] for i in rooms}, corridor_links, reserved, hull_lines
        )
        self._subtract_corridors(self.runs)
        for index, builder in rooms.items():
            if builder.polygon.area < max(11, _MIN_FLOOR_FRACTION * area.rooms[index].room.squares):
                raise NoFitError
        corridors = build_corridor_spaces(self.runs, [], "corridor")
        for builder in corridors:
            builder.id = f"{level_id}-{builder.id}"
        self.builders = [*rooms.values(), *corridors]
        frame = max(box.right for box in boxes) + 8, 2 * AXIS_Y
        self.openings = ShipDoorPlacer(level_id, self.builders, (), frame, rng)
        self.openings.connect_corridors(bulkhead_fraction=0.6)
        for index, point in door_points:
            self.openings.add_corridor_door(rooms[index], point)
        for (a, b), footprint in doorways.items():
            self.openings.add_room_door(rooms[a], rooms[b], footprint, AXIS_Y)
        for index, footprint in exits.items():
            self.openings.add_outer_door(rooms[index], footprint)
        self._validate_dead_ends()
        self.owner_grid = self.openings.space_indices
        # The squares before doors and under connectors.
        self.reserved_mask = np.zeros(self.owner_grid.shape, bool)
        for gap, _ in (door for builder in self.builders for door in self.openings.doors[builder]):
            self.reserved_mask[gap.compute_rect(0, gap.length, -1, 1).slices] = True
        self.lift_shafts: list[Rect] = []  # where lifts pass through without stopping

    def _subtract_corridors(self, runs: list[GridSegment]) -> None:
        corridor_floor = shapely.union_all(
            [compute_corridor_rect(line).to_polygon() for line in runs]
        )
        for builder in self.rooms.values():
            if runs and builder.polygon.intersection(corridor_floor).area:
                remainder = find_largest_polygon(builder.polygon.difference(corridor_floor))
                # Strips too narrow to stand in become solid structure.
                for strip in extract_polygons(
                    remainder - buffer_mitred(buffer_mitred(remainder, -0.75), 0.75)
                ):
                    remainder = (
                        find_largest_polygon(remainder - strip) if strip.area > 0.3 else remainder
                    )
                builder.polygon = find_largest_polygon(shapely.set_precision(remainder, 0.001))
                if builder.polygon.interiors:
                    raise NoFitError

    def has_compact_rooms(self) -> bool:
        """Return whether the corridors left no room with a narrow part over `_MAX_NARROW_AREA`."""
        floors = [builder.polygon for builder in self.rooms.values()] if self.runs else []
        narrow_parts = (
            extract_polygons(floor - buffer_mitred(buffer_mitred(floor, -1.25), 1.25))
            for floor in floors
        )
        return all(part.area <= _MAX_NARROW_AREA for parts in narrow_parts for part in parts)

    def _validate_dead_ends(self) -> None:
        """Raise NoFitError if a corridor ends more than 3 squares from every door."""
        corridors = {builder.id for builder in self.builders if builder.kind == "corridor"}
        doors = [
            o.endpoints for o in self.openings.placed if len(corridors.intersection(o.spaces)) == 1
        ]
        endpoint_counts = Counter(
            run.points[end] for run in build_runs(self.runs, "corridor") for end in (0, -1)
        )
        dead_ends = [shapely.Point(point) for point, count in endpoint_counts.items() if count == 1]
        if not all(
            shapely.dwithin(shapely.MultiLineString(doors), point, 3) for point in dead_ends
        ):
            raise NoFitError

    def compute_room_mask(self, room_index: int) -> np.ndarray:
        """Return a Boolean grid of the squares that belong to the room."""
        return np.asarray(self.owner_grid == self.builders.index(self.rooms[room_index]))


def build_deck_hull(deck: LaneDeck, hull_lines: HullLines) -> BaseGeometry:
    """Return a symmetric, smoothed hull that fits closely around the rooms of `deck`.

    Raise NoFitError if the hull would block an outer door.
    """
    shapes = [builder.polygon for builder in deck.builders] + [
        rect.to_polygon() for rect in deck.lift_shafts
    ]
    floor = union_with_mirror(shapely.union_all(shapes), AXIS_Y)
    groups: list[list[shapely.Polygon]] = []
    max_x = -math.inf
    for part in sorted(extract_polygons(floor), key=lambda part: part.bounds):
        if part.bounds[0] - max_x > _MAX_BRIDGED_GAP:
            groups.append([])
        groups[-1].append(part)
        max_x = max(max_x, part.bounds[2])
    envelope = shapely.union_all([shapely.MultiPolygon(group).convex_hull for group in groups])
    raw_hull = buffer_mitred(
        shapely.union(floor, envelope.intersection(hull_lines.to_polygon())), HULL_THICKNESS
    )
    # Fill concavities, except in front of an outer door.
    smoothed: BaseGeometry = shapely.buffer(buffer_mitred(raw_hull, 2.5), -2.5, join_style="bevel")
    smoothed = shapely.union(
        raw_hull, smoothed.intersection(buffer_mitred(envelope, HULL_THICKNESS))
    )
    for builder in deck.rooms.values():
        for gap, other in deck.openings.doors[builder]:
            if other is None:
                dock = union_with_mirror(
                    gap.compute_rect(-1, gap.length + 1, 1, AXIS_Y).to_polygon(), AXIS_Y
                )
                probe = shapely.Point(gap.compute_rect(0, gap.length, 1, 3).centre).buffer(0.2)
                if smoothed.intersects(probe):
                    smoothed = smoothed.difference(
                        dock.difference(buffer_mitred(floor, HULL_THICKNESS))
                    )
                if smoothed.intersects(probe):
                    raise NoFitError
    solid = shapely.union_all(
        [shapely.Polygon(part.exterior) for part in extract_polygons(smoothed)]
    )
    port_half = solid.intersection(shapely.box(-9, -9, 9999, AXIS_Y)).simplify(0.04)
    return union_with_mirror(shapely.set_precision(port_half, 0.01), AXIS_Y).simplify(0.001)
