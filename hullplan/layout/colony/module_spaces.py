"""Conversion of a linked colony's packed modules into rooms, corridors and centre lines."""

import math
import random
from collections.abc import Iterator
from typing import NamedTuple

import shapely

from hullplan.geometry.polygons import find_single_polygon, translate_shape
from hullplan.geometry.rects import DIRECTIONS, Cell, GridSegment, Rect
from hullplan.layout.colony.lattice import LatticeNode
from hullplan.layout.colony.module_shapes import build_module_outline
from hullplan.layout.colony.ring_packing import RingItem, RingPacking, compute_spoke_rect
from hullplan.layout.colony.side_rooms import cut_side_room
from hullplan.layout.passes.placement import APRON_LENGTH, PlacementRequest, SuitePlacement
from hullplan.layout.passes.space_builder import SpaceBuilder, create_room_builder
from hullplan.layout.planner.plans import BuildingPlan
from hullplan.layout.planner.skeleton import SKELETON_MARGIN, list_rect_edges
from hullplan.layout.planner.spaces import translate_to_origin
from hullplan.layout.planner.voids import VOID_PURPOSE, create_void
from hullplan.model.errors import NoFitError

_DOOR_WIDTHS = {"airlock": 2, "bay": 4}  # by access


class PlacedModule(NamedTuple):
    """A packed lattice node at its final position."""

    node: LatticeNode
    packing: RingPacking
    centre: Cell
    stub: Cell | None  # the direction of the corridor to the annex

    @property
    def bounds(self) -> Rect:
        return self.packing.shape.bounds.translate(*self.centre)

    @property
    def core(self) -> Rect:
        return self.packing.shape.core.translate(*self.centre)

    @property
    def spokes(self) -> list[Cell]:
        return [*self.node.links, *([self.stub] if self.stub else [])]

    @property
    def is_hall(self) -> bool:
        return bool(self.node.requests) and not self.core.area


def create_ring_item(request: PlacementRequest) -> RingItem:
    main_room = request.suite.rooms[0]
    min_width = max(4, min(request.min_side, int(0.7 * math.sqrt(request.area))))
    if request.area < 18 and not (main_room.people or request.has_exterior_door):
        min_width = 3
    return RingItem(
        request.area,
        min_width,
        _DOOR_WIDTHS.get(request.suite.access, 0),
        main_room.zones == 1,
        main_room.allows_through_route,
    )


def build_module_plan(modules: list[PlacedModule], rng: random.Random) -> BuildingPlan:
    """Return the plan of `modules` with its spaces prebuilt, or raise NoFitError."""
    modules_by_cell = {module.node.cell: module for module in modules}
    lines: list[GridSegment] = []
    spaces: list[SpaceBuilder] = []
    placements: list[SuitePlacement] = []
    annex_origin = None
    for index, module in enumerate(modules):
        corridors = _build_corridors(module, index + 1)
        rooms = []
        for placement, suite_rooms in _iter_suites(module, corridors, rng):
            rooms += suite_rooms
            placements += [placement] if placement else []
        lines += _list_core_lines(module, rooms)
        spaces += corridors + rooms
        x, y = module.node.cell
        for dx, dy in module.node.links:
            if dx + dy > 0:
                neighbour = modules_by_cell[x + dx, y + dy]
                lines.append(
                    (_find_terminal(module, (dx, dy)), _find_terminal(neighbour, (-dx, -dy)))
                )
        if module.stub:
            face = module.bounds.get_face(module.stub)
            annex_origin = face._replace(start=face.compute_point(face.length // 2))
            terminal, end = _find_terminal(module, module.stub), annex_origin.compute_point(0, -1)
            lines += [] if module.is_hall or terminal == end else [(terminal, end)]
    aprons = [
        face.compute_rect(-1, face.length + 1, 0, APRON_LENGTH)
        for placement in placements
        if placement.request.has_exterior_door
        for face in [placement.rect.get_face(placement.back_direction)]
    ]
    if any(apron.intersects(module.bounds) for apron in aprons for module in modules):
        raise NoFitError
    plan = BuildingPlan(
        0, lines, placements, aprons, prebuilt=tuple(spaces), annex_origin=annex_origin
    )
    return translate_to_origin(plan, SKELETON_MARGIN)[0]


def _find_terminal(module: PlacedModule, direction: Cell) -> Cell:
    """Return where the centre line of a link in `direction` ends in `module`."""
    if module.is_hall:
        face = module.bounds.get_face(direction)
        return face.compute_point(face.length // 2, 1)
    if not module.core.area:
        return module.centre
    face = module.core.get_face(direction)
    return face.compute_point(face.length // 2, -1)


def _list_core_lines(module: PlacedModule, rooms: list[SpaceBuilder]) -> list[GridSegment]:
    """Return the centre lines of the core, and aim the door of a room at each dead end."""
    if not module.core.area:
        return []
    centre_rect = module.core.expand(-1)
    if not centre_rect.area:
        main_rooms = [room for room in rooms if room.room and not room.parent_room]
        for end in dict.fromkeys((centre_rect[:2], centre_rect[2:])):
            end_box = Rect.from_corners(end, end).expand(1).to_polygon()
            room = max(main_rooms, key=lambda room: room.polygon.intersection(end_box).length)
            if all(_find_terminal(module, spoke) != end for spoke in module.spokes) or (
                len(module.spokes) == 1 and centre_rect.width == centre_rect.height
            ):
                room.door_target = end
    return list_rect_edges(centre_rect)


def _build_corridors(module: PlacedModule, number: int) -> list[SpaceBuilder]:
    """Return the core and spokes of `module`, or all of it if it is a junction."""
    shape = module.packing.shape
    outline = translate_shape(build_module_outline(shape), *module.centre)
    if module.is_hall:
        return []
    core = _clip_outline(outline, [module.core if module.core.area else module.bounds])
    is_hub = shape.core_half_width == shape.core_half_height != 1
    purpose = "hub" if is_hub else "corridor"
    corridors = [SpaceBuilder(f"core{number}", "corridor", purpose, purpose.capitalize(), core)]
    spoke_rects = [
        compute_spoke_rect(shape, direction).translate(*module.centre)
        for direction in (module.spokes if module.core.area else ())
    ]
    return corridors + [
        SpaceBuilder(f"spoke{number}-{index + 1}", "corridor", "corridor", "Corridor", polygon)
        for index, polygon in enumerate(rect.to_polygon() for rect in spoke_rects if rect.area)
    ]


def _clip_outline(outline: shapely.Geometry, rects: list[Rect]) -> shapely.Polygon:
    region = shapely.union_all([rect.to_polygon() for rect in rects]).simplify(0)
    polygon = find_single_polygon(shapely.intersection(outline, region, grid_size=0.001))
    if polygon is None or polygon.interiors:
        raise NoFitError
    return shapely.set_precision(polygon, 0)


def _iter_suites(
    module: PlacedModule, corridors: list[SpaceBuilder], rng: random.Random
) -> Iterator[tuple[SuitePlacement | None, list[SpaceBuilder]]]:
    """Yield the placement and the rooms of each sector of `module`. A void has no placement."""
    outline = translate_shape(build_module_outline(module.packing.shape), *module.centre)
    pending = list(module.node.requests)
    for item, rects, exit_direction in module.packing.sectors:
        floor = _clip_outline(outline, [rect.translate(*module.centre) for rect in rects])
        if item is None:
            yield None, [create_void(floor)]
            continue
        request = next(request for request in pending if create_ring_item(request) == item)
        pending.remove(request)
        if module.is_hall:
            faces = map(module.bounds.get_face, module.spokes)
            entrances = [
                [face.compute_rect(face.length // 2 - 1, face.length // 2 + 1, 0, 1).to_polygon()]
                for face in faces
            ]
        else:
            entrances = [[corridor.polygon for corridor in corridors]]
        rect = Rect.from_shape(floor)
        if exit_direction:
            rect = _find_exit_rect(floor, module.bounds, exit_direction)
            face = rect.get_face(exit_direction)
            entrances += [
                [face.compute_rect(u, u + 2, 0, 1).to_polygon()] for u in (0, face.length - 2)
            ]
        rooms = _divide_suite(request, floor, entrances, rng)
        rooms[0].exit_direction = exit_direction
        rooms[0].is_route_hall = module.is_hall
        rooms[0].is_dome = (
            len(rooms) == 1 and module.is_hall and module.packing.shape.style == "dome"
        )
        yield SuitePlacement(request, rect, exit_direction or DIRECTIONS[0]), rooms


def _find_exit_rect(floor: shapely.Polygon, bounds: Rect, direction: Cell) -> Rect:
    """Return the squares of `floor` along its straight wall on the side `direction` of `bounds`."""
    side = bounds.get_face(direction)
    squares = (side.compute_rect(u, u + 1, -1, 0) for u in range(side.length))
    return Rect.from_union(square for square in squares if floor.covers(square.to_polygon()))


def _divide_suite(
    request: PlacementRequest,
    floor: shapely.Polygon,
    entrances: list[list[shapely.Polygon]],
    rng: random.Random,
) -> list[SpaceBuilder]:
    """Return the hall of `request`, then its side rooms and voids, or raise NoFitError."""
    suite = request.suite
    hall = create_room_builder(suite.rooms[0], floor, suite.module, suite.district)
    rooms = [hall]
    for room in sorted(suite.rooms[1:], key=lambda room: -room.squares):
        cut = cut_side_room(hall.polygon, room.squares, entrances, rng)
        if cut is None:
            raise NoFitError
        hall.polygon, outline = cut
        entrances = [*entrances, [outline]]
        if room.purpose == VOID_PURPOSE:
            rooms.append(create_void(outline))
        else:
            rooms.append(create_room_builder(room, outline, suite.module, suite.district))
            rooms[-1].parent_room = hall
    return rooms
