"""Build the spaces, doors and hull of a deck from its plan."""

import itertools
import math
import random
from collections import Counter

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.polygons import (
    buffer_mitred,
    create_revolved_outline,
    extract_polygons,
    find_largest_polygon,
    translate_shape,
)
from hullplan.geometry.rects import Cell, GridSegment, Rect
from hullplan.layout.passes.corridors import merge_collinear_lines
from hullplan.layout.passes.space_builder import SpaceBuilder, create_room_builder
from hullplan.layout.ship.area import AXIS_Y, HULL_THICKNESS, STERN_X, DeckLayout, ShaftStop
from hullplan.layout.ship.doors import OUTER_DOOR_WIDTHS, ShipDoorPlacer
from hullplan.layout.ship.fitted.deck_plan import DeckPlan
from hullplan.layout.ship.requirements import AreaRequirements
from hullplan.model.errors import NoFitError

_MIN_ROOM_AREA = 9.5
_MAX_STUB_LENGTH = 3  # from the end of a corridor's centre line to a door or connector
_SPONSON_SHOULDER = 2  # squares in which the hull slopes back from a wall with an outer door
_CELL_NAMES = {"stairwell": "Stairwell", "elevator": "Lift", "hatchway": "Ladder well"}


def build_deck(
    level_id: str, number: int, area: AreaRequirements, plan: DeckPlan, rng: random.Random
) -> DeckLayout:
    """Return the deck that `plan` describes, in the working frame. May raise NoFitError."""
    dock_ys = _compute_dock_ys(plan)
    interior = _build_interior(plan, dock_ys)
    corridor_floor = _build_corridor_floor(plan)
    rooms = {}
    for index, box in plan.boxes.items():
        max_y = dock_ys.get(index, AXIS_Y)
        clipped_box = box._replace(top=max(box.top, -max_y), bottom=min(box.bottom, max_y))
        floor = find_largest_polygon((clipped_box.to_polygon() & interior) - corridor_floor)
        if floor.area < _MIN_ROOM_AREA:
            raise NoFitError(f"room {area.rooms[index].room.id} is too small")
        rooms[index] = create_room_builder(area.rooms[index].room, _convert_to_frame(floor))
    corridors = _split_corridors(level_id, plan, corridor_floor)
    cells = [
        SpaceBuilder(
            f"{level_id}-landing{cell_number}",
            "corridor",
            "corridor",
            _CELL_NAMES.get(cell.kind, "Vestibule"),
            _convert_to_frame(cell.box.to_polygon()),
        )
        for cell_number, cell in enumerate(plan.cells, 1)
    ]
    builders = [*rooms.values(), *corridors, *cells]
    frame = STERN_X + math.ceil(plan.profile[-1][0]) + 4, 2 * AXIS_Y
    openings = ShipDoorPlacer(level_id, builders, (), frame, rng)
    openings.join_corridor_zones(corridors)
    for builder, cell in zip(cells, plan.cells, strict=True):
        openings.add_landing_door(builder, cell.direction, is_wide=cell.kind != "hatchway")
    for index in plan.corridor_rooms:
        openings.add_centred_doors(rooms[index], corridors)
    for a, b, link in area.links:
        if link.kind == "doorway" and a in rooms:
            openings.add_centred_doorway(rooms[a], rooms[b])
    for index, span in plan.dock_spans.items():
        _add_outer_doors(openings, rooms[index], plan.boxes[index], span, dock_ys[index], rng)
    if any(len({other for _, other in openings.doors[space]}) < 2 for space in corridors):
        raise NoFitError(f"a corridor of {level_id} leads nowhere")
    stops = [
        ShaftStop(
            f"{level_id}-shaft{cell_number}",
            cell.shaft_id,
            cell.kind,
            builder.id,
            cell.footprint.translate(STERN_X, AXIS_Y),
        )
        for cell_number, (builder, cell) in enumerate(zip(cells, plan.cells, strict=True), 1)
    ]
    hull = _convert_to_frame(buffer_mitred(interior, HULL_THICKNESS))
    runs = _trim_runs(plan.runs, openings, stops)
    return DeckLayout(level_id, number, rooms, builders, runs, openings, hull, stops)


def _convert_to_frame(shape: BaseGeometry) -> shapely.Polygon:
    translated = shapely.set_precision(translate_shape(shape, STERN_X, AXIS_Y), 0.001)
    return find_largest_polygon(shapely.set_precision(translated, 0))


def _compute_dock_ys(plan: DeckPlan) -> dict[int, int]:
    """Return the half-breadth of each wall with an outer door. Adjacent walls are in line."""
    xs, ys = zip(*plan.profile, strict=True)
    dock_ys = {
        index: max(2, math.ceil(np.interp(np.arange(start, stop + 1), xs, ys).max() - 0.01))
        for index, (start, stop) in plan.dock_spans.items()
    }
    spans = sorted(plan.dock_spans.items(), key=lambda item: item[1])
    pairs = list(itertools.combinations(spans, 2))
    for (a, (_, stop)), (b, (start, _)) in (*pairs, *reversed(pairs)):
        if start <= stop:
            dock_ys[a] = dock_ys[b] = max(dock_ys[a], dock_ys[b])
    return dock_ys


def _build_interior(plan: DeckPlan, dock_ys: dict[int, int]) -> BaseGeometry:
    """Return the space inside the plating, widened to a straight wall at each outer door."""
    shapes = [create_revolved_outline(plan.profile)]
    stern_x, bow_x = plan.profile[0][0], plan.profile[-1][0]
    for index, (start, stop) in plan.dock_spans.items():
        y = dock_ys[index]
        shoulder = min(_SPONSON_SHOULDER, y - 1)
        sponson = create_revolved_outline(
            [
                (start - shoulder, y - shoulder),
                (start, y),
                (stop, y),
                (stop + shoulder, y - shoulder),
            ]
        )
        shapes.append(find_largest_polygon(sponson & shapely.box(stern_x, -y, bow_x, y)))
    for box in (*plan.corridors, *(cell.box for cell in plan.cells)):
        y = max(-box.top, box.bottom)
        shapes.append(shapely.box(box.left, -y, box.right, y))
    return shapely.union_all(shapes).simplify(0.002)


def _build_corridor_floor(plan: DeckPlan) -> BaseGeometry:
    """Return the union of the corridors, with the corners of rooms at junctions cut off."""
    floor = shapely.union_all([box.to_polygon() for box in plan.corridors])
    # Just under 1, so that the offset walls of an island do not collapse.
    chamfered = shapely.buffer(buffer_mitred(floor, 0.99), -0.99, join_style="bevel")
    return shapely.set_precision(shapely.set_precision(chamfered, 1), 0).simplify(0)


def _split_corridors(level_id: str, plan: DeckPlan, floor: BaseGeometry) -> list[SpaceBuilder]:
    """Return the zones of the corridor `floor`. The one that holds the lobby is a hub."""
    if plan.lobby is None:
        return []
    builders: list[SpaceBuilder] = []
    for left, right in itertools.pairwise([-1, *sorted(plan.cut_xs), plan.profile[-1][0] + 1]):
        for part in extract_polygons(floor & shapely.box(left, -AXIS_Y, right, AXIS_Y)):
            is_lobby = left < plan.lobby.centre[0] < right
            purpose, name = ("hub", "Lobby") if is_lobby else ("corridor", "Corridor")
            space_id = f"{level_id}-corridor{len(builders) + 1}"
            builders.append(
                SpaceBuilder(space_id, "corridor", purpose, name, _convert_to_frame(part))
            )
    return builders


def _add_outer_doors(
    openings: ShipDoorPlacer,
    room: SpaceBuilder,
    box: Rect,
    span: tuple[int, int],
    dock_y: int,
    rng: random.Random,
) -> None:
    """Add an outer door to `room`. A bay that spans the hull gets one on each side."""
    sides = [side for side, y in ((-1, -box.top), (1, box.bottom)) if y >= dock_y]
    start, stop = span
    max_width = OUTER_DOOR_WIDTHS.get(room.purpose, 1)
    width = min(max_width, max(min(2, stop - start), stop - start - 2))
    if width > 3 and (stop - start - width) % 2:
        width -= 1
    left = STERN_X + start + (stop - start - width) // 2
    if not sides:
        raise NoFitError(f"room {room.id} does not reach the hull")
    for side in sides if max_width > 2 else [rng.choice(sides)]:
        room.exit_direction, y = (0, side), AXIS_Y + side * dock_y
        openings.add_outer_door(room, Rect.from_corners((left, y), (left + width, y - side)))


def _trim_runs(
    runs: list[GridSegment], openings: ShipDoorPlacer, stops: list[ShaftStop]
) -> list[GridSegment]:
    """Return `runs` in the working frame, shortened until each free end is near a destination."""
    room_ids = {room.id for room in openings.rooms}
    doors = [
        shapely.LineString(opening.endpoints)
        for opening in openings.placed
        if opening.spaces[1] and len(room_ids.intersection(opening.spaces)) == 1
    ]
    destinations = shapely.GeometryCollection([*doors, *(s.footprint.to_polygon() for s in stops)])
    steps: set[GridSegment] = set()
    for run in runs:
        box = Rect.from_corners(*run).translate(STERN_X, AXIS_Y)
        points: list[Cell] = [
            (x, y) for x in range(box.left, box.right + 1) for y in range(box.top, box.bottom + 1)
        ]
        steps.update(itertools.pairwise(points))
    while stubs := {
        point
        for point, count in Counter(itertools.chain.from_iterable(steps)).items()
        if count == 1 and not destinations.dwithin(shapely.Point(point), _MAX_STUB_LENGTH)
    }:
        steps = {step for step in steps if stubs.isdisjoint(step)}
    return merge_collinear_lines(sorted(steps))
