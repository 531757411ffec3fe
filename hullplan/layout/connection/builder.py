"""The spaces, openings, floor features and fittings of a link's battle map, from west to east."""

import itertools
import math
import random
from collections.abc import Mapping, Sequence
from typing import Literal

import shapely
from msgspec.structs import replace
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.graph import KeyedGraph
from hullplan.geometry.points import Point, Ring
from hullplan.geometry.polygons import convert_to_ring, extract_parts
from hullplan.layout.connection.outlines import (
    CentreCurve,
    build_cavern_drops,
    build_outline,
    create_rock_profile,
    extract_main_polygon,
    list_drop_parts,
    list_poses,
    split_into_zones,
)
from hullplan.model.floor_features import RAILING_HEIGHT, FloorFeature
from hullplan.model.programme import ProgrammeRoom
from hullplan.model.site import Opening, Prop, Space
from hullplan.model.symbol import Symbol
from hullplan.rules.connections import (
    CONNECTION_MODULE,
    ConnectionPlan,
    create_connection_room,
    load_connection_catalogue,
)
from hullplan.rules.sectors import RoomVariant

MAP_MARGIN = 3
_MAX_ROUTE_SPACES = 40
_CENTRE_Y = 40  # the finished level is moved up to its margin
_SIDING_TUNNEL_LENGTH = 20
_LAY_BY_DEPTH = 3
_MAZE_CELL_SIZE, _MAZE_COLUMNS = 4, 5
_HEADING_LENGTH = 8
_CHAMBER_RADIUS = 9
_ZONE_STRIP_WIDTH = 7
_DROP_HEIGHTS = {"void": -6, "basin": -1}
_SURFACE_SYMBOLS = {"track": "track_section", "road": "road_section"}
_ROUTE_HALF_WIDTHS = {"track": 3, "road": 3, "catwalk": 1, "rock": 2}
_LEDGE_SYMBOLS = ("rubble_spill", "mould", "rock_spire", "rubble_spill", "mould", "rubble_spill")
_SCATTER_ATTEMPTS = 40


class ConnectionBuilder:
    """Builds one link's level.

    `rock_ids` are the spaces that have no lining, and `rooms` the spaces' programme records.
    """

    def __init__(
        self,
        level_id: str,
        plan: ConnectionPlan,
        planned_rooms: Sequence[ProgrammeRoom],
        symbols: Mapping[str, Symbol],
        rng: random.Random,
    ) -> None:
        self.level_id, self.plan, self.symbols, self.rng = level_id, plan, symbols, rng
        route_ids = [f"{level_id}-route{number}" for number in range(1, _MAX_ROUTE_SPACES + 1)]
        self.route_ids, self.planned_rooms = iter(route_ids), {r.id: r for r in planned_rooms}
        side_rooms = [room for room in planned_rooms if room.id not in route_ids]
        self.has_rock_ends = plan.has_rock_ends and not side_rooms
        self.rooms: list[ProgrammeRoom] = []
        self.spaces: list[Space] = []
        self.openings: list[Opening] = []
        self.fittings: list[Prop] = []
        self.rock_ids: set[str] = set()
        self.middle_ids: list[str] = []
        self.branch_mouth: Point | None = None  # the centre of a third exit's wall
        self.has_traffic = plan.surface in _SURFACE_SYMBOLS
        lengths = [rng.randint(12, 15), rng.randint(12, 15)]
        self.lay_by_index = rng.randrange(2) if self.has_traffic else None
        if self.lay_by_index is not None:
            lengths[self.lay_by_index] = _SIDING_TUNNEL_LENGTH
        split_index = (len(side_rooms) + (lengths[0] > lengths[1])) // 2
        self.side_rooms = side_rooms[:split_index], side_rooms[split_index:]
        lengths = [
            max(length, sum(map(_compute_room_width, rooms)) + 3)
            for length, rooms in zip(lengths, self.side_rooms, strict=True)
        ]
        left = MAP_MARGIN + lengths[0]
        right = left + self._choose_middle_length()
        is_straight = plan.surface in ("catwalk", "cable") or plan.form == "maze"
        shift = rng.randint(6, 9) if plan.form == "bend" else rng.randint(2, 4)
        self.curve = CentreCurve(
            left, right, _CENTRE_Y, 0 if is_straight else shift * self._roll_side()
        )
        self.east_x = right + lengths[1]

    def _roll_side(self) -> int:
        return self.rng.choice((-1, 1))

    def _choose_middle_length(self) -> int:
        lengths = {
            "chamber": 2 * _CHAMBER_RADIUS,
            "maze": _MAZE_COLUMNS * _MAZE_CELL_SIZE,
            "headings": 2 * _HEADING_LENGTH + 3,
            "cavern": 20 if self.plan.surface == "cable" else 2 * self.rng.randint(13, 15),
        }
        return lengths.get(self.plan.form) or self.rng.randint(20, 24)

    def build(self, has_branch: bool) -> tuple[Space, Space]:
        """Build every part, and return the west and east tunnels."""
        curve, side = self.curve, self._roll_side()
        west = self._add_end(MAP_MARGIN, curve.left, side, 0)
        first, last = self._add_middle(has_branch)
        east = self._add_end(curve.right, self.east_x, -side, 1)
        is_maze = self.plan.form == "maze"
        half_width = 1 if is_maze else self.plan.half_width
        for tunnel, middle, x in ((west, first, curve.left), (east, last, curve.right)):
            y = curve.compute_y(x)
            endpoints = (x, y - half_width), (x, y + half_width)
            self._add_opening("door" if is_maze else "open", tunnel, middle, endpoints)
            if self.plan.end_symbol:
                self.add_fitting(
                    self.plan.end_symbol,
                    tunnel,
                    (x + (-2.5 if tunnel is west else 2.5), y),
                    0,
                    0.85,
                )
        if self.has_traffic:
            for space in (west, first, east):
                left, _, right, _ = map(round, space.to_polygon().bounds)
                self._add_surface(space, curve.create_line(left, right))
            self._add_lineside_fittings(first)
        self._scatter_floor_symbols(
            [west, east, *(s for s in self.spaces if s.id in self.middle_ids)]
        )
        return west, east

    def _add_space(
        self, variant: RoomVariant, outline: shapely.Polygon, *, is_rock: bool = False
    ) -> Space:
        """Add the next space of the route, as the programme has it or else as `variant`."""
        room_id = next(self.route_ids)
        room = self.planned_rooms.get(room_id) or create_connection_room(room_id, variant, self.rng)
        strip_width = 10 if self.plan.surface == "cable" else _ZONE_STRIP_WIDTH
        if is_rock:
            self.rock_ids.add(room_id)
        return self._add_room(room, outline, split_into_zones(outline, self.curve, strip_width))

    def _add_room(
        self, room: ProgrammeRoom, outline: shapely.Polygon, zones: tuple[Ring, ...]
    ) -> Space:
        space = Space(
            id=room.id,
            kind="room",
            purpose=room.purpose,
            name=room.name,
            outline=convert_to_ring(outline),
            zones=zones,
            module=CONNECTION_MODULE,
            description=room.description,
            people=room.people,
        )
        self.spaces.append(space)
        self.rooms.append(replace(room, zones=len(zones), security=space.security))
        return space

    def _add_opening(
        self, kind: Literal["door", "open"], first: Space, second: Space, ends: tuple[Point, Point]
    ) -> None:
        opening_id = f"{self.level_id}-o{len(self.openings) + 1}"
        self.openings.append(
            Opening(id=opening_id, kind=kind, endpoints=ends, spaces=(first.id, second.id))
        )

    def add_fitting(
        self, symbol: str, space: Space, position: Point, degrees: float = 0, scale: float = 1
    ) -> None:
        self.fittings.append(
            Prop(
                id=f"{self.level_id}-fitting{len(self.fittings) + 1}",
                symbol=symbol,
                space=space.id,
                position=(round(position[0], 3), round(position[1], 3)),
                rotation_degrees=round(degrees % 360, 2),
                scale=scale,
                source="layout",
            )
        )

    def _add_surface(self, space: Space, line: shapely.LineString) -> None:
        for position, degrees in list_poses(line, 1):
            self.add_fitting(_SURFACE_SYMBOLS[self.plan.surface], space, position, degrees)

    def _add_lineside_fittings(self, middle: Space) -> None:
        """Add lamps on both sides of the way through `middle`, and cables along a tunnel's wall."""
        line = self.curve.create_line(self.curve.left + 1, self.curve.right - 1)
        offset = (self.plan.half_width if self.plan.form == "bend" else 3) - 0.5
        for side in (-1, 1):
            for position, degrees in list_poses(line.offset_curve(side * offset), 4):
                self.add_fitting("tunnel_lamp", middle, position, degrees + 90 + 90 * side)
        if self.plan.surface == "track":
            for position, degrees in list_poses(line.offset_curve(1.65 * self._roll_side()), 1):
                self.add_fitting("cable_trough", middle, position, degrees)

    def _add_end(self, left: int, right: int, side: int, end_index: int) -> Space:
        """Add an end tunnel, with side rooms on `side`, and refuges or a lay-by opposite."""
        room, half_width = load_connection_catalogue().rooms[self.plan.ends], self.plan.half_width
        side_rooms, has_lay_by = self.side_rooms[end_index], end_index == self.lay_by_index
        if self.has_rock_ends:
            profiles = [create_rock_profile(half_width, b, self.rng) for b in (1.6, 5.5)[::side]]
            return self._add_space(
                room, build_outline(self.curve, left, right, profiles), is_rock=True
            )
        y = round(self.curve.compute_y(left))
        wall_y, outline = (
            y - side * half_width,
            shapely.box(left, y - half_width, right, y + half_width),
        )
        if has_lay_by:
            recesses = [(left + 1, right - 1, _LAY_BY_DEPTH)]
        else:
            refuges = [(x, x + 4, 1) for x in range(left + 1, right - 4, 6)]
            recesses = self.rng.choice((refuges, [(left + 2, right - 2, 2)]))
        for start, stop, depth in recesses:
            back_y = wall_y - side * depth
            corners = (
                (start, wall_y),
                (start + depth, back_y),
                (stop - depth, back_y),
                (stop, wall_y),
            )
            outline = extract_main_polygon(outline | shapely.Polygon(corners))
        if not (side_rooms or has_lay_by):
            outline = extract_main_polygon(outline | affinity.scale(outline, 1, -1, origin=(0, y)))
        tunnel = self._add_space(room, outline)
        if has_lay_by and self.plan.surface == "track":
            siding = CentreCurve(left, left + 10, y, -4 * side)
            self._add_surface(tunnel, siding.create_line(left + 2, right - 4))
            self.add_fitting("tram_car", tunnel, (left + 12.6, y - 4 * side), 90)
        elif has_lay_by:
            vehicle = self.rng.choice(("hauler", "armoured_car", "rover"))
            offset = half_width + _LAY_BY_DEPTH - self.symbols[vehicle].size[0] / 2 - 0.2
            self.add_fitting(vehicle, tunnel, ((left + right) / 2, y - side * offset), 90 * side)
        start = (left + right - sum(map(_compute_room_width, side_rooms))) // 2
        self._add_side_rooms(tunnel, side_rooms, start, y + side * half_width, side)
        return tunnel

    def _add_side_rooms(
        self, tunnel: Space, rooms: Sequence[ProgrammeRoom], left: int, wall_y: int, side: int
    ) -> None:
        """Add a row of `rooms`, whose doors make a second route past part of `tunnel`."""
        start, previous = left, None
        for room in rooms:
            stop, back_y = start + _compute_room_width(room), wall_y + side * self.rng.randint(4, 6)
            west_cut, east_cut = int(room is rooms[0]), int(room is rooms[-1])
            corners = [
                (start, wall_y),
                (start, back_y - side * west_cut),
                (start + west_cut, back_y),
            ]
            corners += [(stop - east_cut, back_y), (stop, back_y - side * east_cut), (stop, wall_y)]
            outline = shapely.Polygon(list(dict.fromkeys(corners)))
            space = self._add_room(room, outline, (convert_to_ring(outline),))
            door_x = start + 1 if west_cut else stop - 2
            self._add_opening("door", space, tunnel, ((door_x, wall_y), (door_x + 1, wall_y)))
            if room.secret:
                self.openings[-1] = replace(self.openings[-1], secret=True)
            elif previous:
                endpoints = (start, wall_y + side), (start, wall_y + 2 * side)
                self._add_opening("door", previous, space, endpoints)
            start, previous = stop, None if room.secret else space

    def _add_middle(self, has_branch: bool) -> tuple[Space, Space]:
        """Add the middle part, and return its westernmost and easternmost spaces on the route."""
        plan, curve, first_index = self.plan, self.curve, len(self.spaces)
        room, half_width = load_connection_catalogue().rooms[plan.middle], plan.half_width
        if plan.form == "maze":
            first, last = self._add_maze(room)
        elif plan.form == "headings":
            first, last = (
                self._add_heading(room, left, is_west)
                for left, is_west in ((curve.left, True), (curve.right - _HEADING_LENGTH, False))
            )
        elif plan.form == "cavern":
            first = last = self._add_cavern(room, has_branch)
        elif plan.form == "chamber":
            first = last = self._add_chamber(room)
        else:
            swell = 2.4 if plan.form == "gullet" else 0

            def compute_distance(fraction: float) -> float:
                widening = 0.5 * math.sin(math.pi * fraction) ** 2
                return half_width + widening + swell * abs(math.sin(4 * math.pi * fraction))

            outline = build_outline(curve, curve.left, curve.right, [compute_distance] * 2)
            first = last = self._add_space(room, outline, is_rock=plan.form == "gullet")
            line = curve.create_line(curve.left, curve.right)
            for position, degrees in list_poses(line, line.length / 4) if swell else ():
                self.add_fitting("gullet_lining", first, position, degrees)
        self.middle_ids = [space.id for space in self.spaces[first_index:]]
        return first, last

    def _add_heading(self, room: RoomVariant, left: int, is_west: bool) -> Space:
        y = round(self.curve.compute_y(self.curve.left if is_west else self.curve.right))
        profiles = [create_rock_profile(self.plan.half_width, 1.6, self.rng) for _ in range(2)]
        right = left + _HEADING_LENGTH
        outline = build_outline(CentreCurve(left, right, y, 0), left, right, profiles)
        space = self._add_space(room, outline, is_rock=True)
        self.add_fitting("rock_fall", space, (right - 2 if is_west else left + 2, y), 0, 0.9)
        return space

    def _add_maze(self, room: RoomVariant) -> tuple[Space, Space]:
        """Add a grid of rooms without its corners, joined by a random tree and a few loops."""
        size, max_row = _MAZE_CELL_SIZE, self.plan.maze_rows // 2
        cells: dict[tuple[int, int], Space] = {}
        for column, row in itertools.product(range(_MAZE_COLUMNS), range(-max_row, max_row + 1)):
            if not (row and abs(row) == max_row and column in (0, _MAZE_COLUMNS - 1)):
                x, y = self.curve.left + column * size, self.curve.y + row * size - size // 2
                cells[column, row] = self._add_space(room, shapely.box(x, y, x + size, y + size))
        pairs = [
            (cell, other)
            for cell in cells
            for other in ((cell[0] + 1, cell[1]), (cell[0], cell[1] + 1))
            if other in cells
        ]
        graph = KeyedGraph(cells)
        graph.add_weighted_edges((*pair, self.rng.random()) for pair in pairs)
        tree = {(min(pair), max(pair)) for pair in graph.find_minimum_spanning_edges()}
        for cell, other in pairs:
            if (cell, other) in tree or self.rng.random() < 0.15:
                (x, y, _, _), offset = (
                    map(round, cells[other].to_polygon().bounds),
                    self.rng.randint(1, 2),
                )
                endpoints = (
                    ((x, y + offset), (x, y + offset + 1))
                    if cell[1] == other[1]
                    else ((x + offset, y), (x + offset + 1, y))
                )
                is_open = max_row and self.rng.random() < 0.5
                self._add_opening(
                    "open" if is_open else "door", cells[cell], cells[other], endpoints
                )
        return cells[0, 0], cells[_MAZE_COLUMNS - 1, 0]

    def _build_route_band(self) -> BaseGeometry:
        """Return the floor that crosses the drop; it is empty under a cable."""
        curve, half_width = self.curve, _ROUTE_HALF_WIDTHS.get(self.plan.surface, 0)
        if self.plan.surface == "rock":
            profiles = [create_rock_profile(half_width - 0.4, 0, self.rng) for _ in range(2)]
            return build_outline(curve, curve.left, curve.right, profiles)
        return curve.create_line(curve.left, curve.right).buffer(half_width, cap_style="flat")

    def _add_cavern(self, room: RoomVariant, has_branch: bool) -> Space:
        curve, half_width, is_cable = self.curve, self.plan.half_width, self.plan.surface == "cable"
        centre_x = (curve.left + curve.right) // 2
        bulges = (
            [3.5, 3.5] if is_cable else [self.rng.uniform(11, 13) - half_width for _ in range(2)]
        )
        profiles = [create_rock_profile(half_width, bulge, self.rng) for bulge in bulges]
        outline, route = (
            build_outline(curve, curve.left, curve.right, profiles),
            self._build_route_band(),
        )
        if has_branch:
            y = round(curve.compute_y(centre_x))
            above = shapely.box(centre_x - 2, 0, centre_x + 2, y)
            top = math.floor((outline & above).bounds[1])
            spur = shapely.box(centre_x - 2, top, centre_x + 2, y)
            outline, self.branch_mouth = extract_main_polygon(outline | spur), (centre_x, top)
            edges = (
                [(centre_x + sign * self.rng.uniform(1.6, 2.4), v) for v in range(top, y + 1)]
                for sign in (-1, 1)
            )
            route |= shapely.Polygon([*next(edges), *reversed(next(edges))])
        space = self._add_space(room, outline, is_rock=True)
        ledge_side = 0 if is_cable or has_branch else self._roll_side()
        drops = build_cavern_drops(outline, route, ledge_side, self.rng)
        if is_cable:
            cable = curve.create_line(curve.left + 3, curve.right - 3)
            for position, _ in list_poses(cable, 1):
                self.add_fitting("cable_section", space, position)
            for x, degrees in ((curve.left + 2.4, 90), (curve.right - 2.4, 270)):
                self.add_fitting("bridge_anchor", space, (x, curve.y), degrees, 0.6)
        if self.plan.surface == "catwalk":
            for x, degrees in ((curve.left + 2.6, 90), (curve.right - 2.6, 270)):
                self.add_fitting("bridge_anchor", space, (x, curve.y), degrees)
        ledges = outline - shapely.union_all([*drops, route.buffer(0.5)])
        for symbol in _LEDGE_SYMBOLS if not is_cable else ():
            ledges -= self._scatter_symbol(symbol, space, ledges)
        return self._add_drops(space, drops, route)

    def _add_chamber(self, room: RoomVariant) -> Space:
        """Add a round chamber, with a ring-shaped drop between its rim and its apparatus."""
        curve = self.curve
        centre = shapely.Point((curve.left + curve.right) / 2, curve.y)
        disc = centre.buffer(_CHAMBER_RADIUS - 0.4, quad_segs=6)
        entries = curve.create_line(curve.left, curve.right).buffer(
            self.plan.half_width, cap_style="flat"
        )
        outline = extract_main_polygon(shapely.set_precision(disc | entries, 0.01))
        space = self._add_space(room, outline)
        route = self._build_route_band() | centre.buffer(3.2, quad_segs=6)
        self.add_fitting(self.plan.centre_symbol, space, (centre.x, centre.y))
        return self._add_drops(
            space, list_drop_parts(centre.buffer(5.9, quad_segs=6) - route), route
        )

    def _add_drops(self, space: Space, drops: list[shapely.Polygon], route: BaseGeometry) -> Space:
        """Return the newest `space` with `drops`, and railings where a built `route` meets them."""
        plan = self.plan
        assert plan.drop
        features = [
            FloorFeature(
                kind=plan.drop, points=convert_to_ring(drop), height=_DROP_HEIGHTS[plan.drop]
            )
            for drop in drops
        ]
        edges = shapely.union_all([drop.exterior for drop in drops])
        if plan.form == "cavern":
            edges = shapely.line_merge(edges & route.buffer(0.02))
        if plan.surface not in ("rock", "cable"):
            features += [
                FloorFeature(kind="railing", points=_round_points(edge), height=RAILING_HEIGHT)
                for edge in extract_parts(edges)
                if edge.length > 2
            ]
        if plan.surface == "catwalk":
            left, _, right, _ = shapely.union_all(drops).bounds
            span: BaseGeometry = shapely.box(left, self.curve.y - 1, right, self.curve.y + 1)
            if plan.form == "chamber":
                span -= span.centroid.buffer(3.2, quad_segs=6)
            features += [
                FloorFeature(kind="catwalk", points=convert_to_ring(part), height=0)
                for part in list_drop_parts(span, min_area=1)
            ]
        space = self.spaces[-1] = replace(
            space, features=tuple(replace(feature, source="layout") for feature in features)
        )
        free_area = shapely.union_all(drops) - self.curve.create_line(
            self.curve.left, self.curve.right
        ).buffer(1)
        is_cave = plan.form == "cavern"
        for symbol in plan.drop_symbols or ("rock_spire",) * 4 * is_cave:
            free_area -= self._scatter_symbol(symbol, space, free_area)
        return space

    def _scatter_floor_symbols(self, spaces: list[Space]) -> None:
        names, weights = (
            self.plan.floor_symbols,
            [1 + 2 * (s.id in self.middle_ids) for s in spaces],
        )
        for index in range(self.plan.floor_symbol_count if names else 0):
            (space,) = self.rng.choices(spaces, weights)
            drops = [f.to_geometry() for f in space.features if f.kind == self.plan.drop]
            floor = space.to_polygon() - shapely.union_all(drops)
            self._scatter_symbol(names[index % len(names)], space, floor)

    def _scatter_symbol(self, name: str, space: Space, area: BaseGeometry) -> BaseGeometry:
        """Add the symbol `name` within `area` if it fits, and return the shape that it covers."""
        left, top, right, bottom = area.bounds
        for attempt in range(_SCATTER_ATTEMPTS):
            position = self.rng.uniform(left, right), self.rng.uniform(top, bottom)
            scale = round(1 - 0.5 * attempt / _SCATTER_ATTEMPTS, 2)
            self.add_fitting(name, space, position, self.rng.uniform(0, 360), scale)
            if area.contains(footprint := self.fittings[-1].compute_footprint(self.symbols[name])):
                return footprint
            self.fittings.pop()
        return shapely.Polygon()


def _compute_room_width(room: ProgrammeRoom) -> int:
    return max(4, min(14, round(room.squares / 5)))


def _round_points(line: BaseGeometry) -> tuple[Point, ...]:
    """Return the vertices of `line`, without the short hooks that clipping leaves at its ends."""
    points = shapely.get_coordinates(line.simplify(0.03)).round(2).tolist()
    return tuple((x, y) for x, y in points)
