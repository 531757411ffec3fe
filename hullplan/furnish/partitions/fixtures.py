"""Furnishing of one compartment from the fixture lines of its kit."""

from collections.abc import Iterator, Sequence

from hullplan.furnish.partition_schemes import CompartmentKit, Fixture, parse_fixture
from hullplan.furnish.partitions.outlines import compute_doorway, convert_to_level_point
from hullplan.furnish.partitions.planner import Slot
from hullplan.furnish.pieces import KitPiece
from hullplan.furnish.placement.areas import build_areas, compute_facing
from hullplan.furnish.placement.floor import WALL_GAP, FloorOccupancy
from hullplan.furnish.placement.room import RoomFurnisher
from hullplan.geometry.points import Box, Point, Ring, compute_bounds
from hullplan.model.site import Opening, Space

_OPTIONAL_CHANCE = 0.55
_MAX_ATTEMPTS = 4  # pieces tried for one fixture: its first choices, and its last
_SPACING = 0.03  # between neighbouring fixtures
_DOOR_CLEARANCE = 0.42  # from the door's line; the rest of its square may hold low pieces
_SLANT_STEP = 0.25  # between the positions tried against a slanted wall
_FACING_BY_WALL = {
    "back": (0, 1),
    "front": (0, -1),
    "left": (1, 0),
    "right": (-1, 0),
    "floor": (0, 1),
}


class CompartmentFloor:
    """One compartment, in coordinates with its door towards +x and its front wall at y = 0."""

    def __init__(self, room: FloorOccupancy, slot: Slot, outline: Ring, space_id: str) -> None:
        doorway = compute_doorway(room, slot)
        space = Space(
            id=space_id, kind="room", purpose=room.space.purpose, name="", outline=outline, zones=()
        )
        door = Opening(id="", kind="door", endpoints=doorway, spaces=(space_id, room.space.id))
        self.floor = floor = FloorOccupancy(space, [door], (), room.rng)
        floor.min_reachable_count = 1
        floor.window_boxes = room.window_boxes
        (tx, ty), (nx, ny) = slot.axes.tangent, slot.axes.normal
        centre_u = (slot.start + slot.end) / 2
        is_centred = slot.door + 0.5 == centre_u
        sign = room.rng.choice((-1, 1)) if is_centred else 1 if slot.door + 0.5 > centre_u else -1
        self.origin = convert_to_level_point(room, slot, centre_u, slot.front)
        self.x_axis, self.y_axis = (tx * sign, ty * sign), (nx, ny)
        self.is_mirrored = sign * (tx * ny - ty * nx) < 0
        door_x = (slot.door + 0.5 - centre_u) * sign
        corners = ((door_x - 0.3, -_DOOR_CLEARANCE), (door_x + 0.3, 0))
        floor.clearance_boxes = [compute_bounds([self._convert_to_level(*c) for c in corners])]
        self.bounds = compute_bounds([self._convert_to_local(point) for point in outline])
        self.is_rectangle = len(outline) == 4 and floor.square_count == (
            (self.bounds[2] - self.bounds[0]) * (self.bounds[3] - self.bounds[1])
        )
        self.piece_boxes: list[Box] = []
        self.doorway_box = (*corners[0], *corners[1])
        self.door_square = (door_x - 0.45, -0.95, door_x + 0.45, 0.0)

    def _convert_to_level(self, x: float, y: float) -> Point:
        (ox, oy), (ax, ay), (bx, by) = self.origin, self.x_axis, self.y_axis
        return ox + x * ax + y * bx, oy + x * ay + y * by

    def _convert_to_local(self, point: Point) -> Point:
        x, y = point[0] - self.origin[0], point[1] - self.origin[1]
        return x * self.x_axis[0] + y * self.x_axis[1], x * self.y_axis[0] + y * self.y_axis[1]

    def place_fixtures(self, furnisher: RoomFurnisher, lines: Sequence[str]) -> int:
        """Place the fixtures of `lines` that fit, and return how many did."""
        kits, rng, placed_count = furnisher.kits, self.floor.rng, 0
        for fixture in map(parse_fixture, lines):
            if not fixture.is_optional or rng.random() < _OPTIONAL_CHANCE:
                names = kits.expand_choices(fixture.expression, furnisher.use, rng)
                del names[_MAX_ATTEMPTS - 1 : -1]
                placed_count += any(self._try_place(fixture, kits.get_piece(n)) for n in names)
        return placed_count

    def _try_place(self, fixture: Fixture, piece: KitPiece) -> bool:
        (fx, fy), (ax, ay), (bx, by) = _FACING_BY_WALL[fixture.wall], self.x_axis, self.y_axis
        rotation = compute_facing(fx * ax + fy * bx, fx * ay + fy * by)
        half_x, half_y = (piece.width / 2, piece.depth / 2)[:: -1 if fx else 1]
        # FloorOccupancy would reject these overlaps too, but more slowly.
        is_all_solid = len(piece.members) == len(piece.solid_boxes)
        door_box = self.door_square if is_all_solid else self.doorway_box
        door_boxes = [] if piece.is_flat else [door_box]
        obstacles = door_boxes + self.piece_boxes
        for x, y in self._iter_positions(fixture, half_x, half_y):
            left, top, right, bottom = box = x - half_x, y - half_y, x + half_x, y + half_y
            if not any(
                x0 < right and left < x1 and y0 < bottom and top < y1
                for x0, y0, x1, y1 in obstacles
            ) and self.floor.try_place(
                piece, *self._convert_to_level(x, y), rotation, self.is_mirrored
            ):
                self.piece_boxes.append(box)
                return True
        return False

    def _iter_positions(self, fixture: Fixture, half_x: float, half_y: float) -> Iterator[Point]:
        """Yield the centres to try: against the wall, from the aligned end towards the other."""
        left, top, right, bottom = self.bounds
        x_range = left + WALL_GAP + half_x, right - WALL_GAP - half_x
        y_range = top + WALL_GAP + half_y, bottom - WALL_GAP - half_y
        if x_range[0] > x_range[1] + 1e-6 or y_range[0] > y_range[1] + 1e-6:
            return
        axis = int(fixture.wall in ("left", "right"))  # along the wall
        (low, high), wall_range = (y_range, x_range) if axis else (x_range, y_range)
        gap = (half_y if axis else half_x) + _SPACING
        target = {"left": low, "back": low, "centre": (low + high) / 2}.get(fixture.alignment, high)
        stops = {target, low, high}
        for box in self.piece_boxes:
            stops |= {box[axis] - gap, box[axis + 2] + gap}
        direction = -1 if fixture.wall in ("right", "front") else 1
        offsets = [sum(wall_range) / 2 if fixture.wall == "floor" else wall_range[direction < 0]]
        if not self.is_rectangle:
            stops |= {low + i * _SLANT_STEP for i in range(int((high - low) / _SLANT_STEP) + 1)}
            if fixture.wall not in ("front", "floor"):
                step_count = min(int((wall_range[1] - wall_range[0]) / _SLANT_STEP), 6)
                offsets += [
                    offsets[0] + direction * _SLANT_STEP * (i + 1) for i in range(step_count)
                ]
                offsets.append(
                    wall_range[direction > 0] if step_count < 4 else offsets[-1] + direction / 2
                )
        for stop in sorted(stops, key=lambda stop: (abs(stop - target), stop)):
            if low - 1e-6 <= stop <= high + 1e-6:
                for offset in offsets:
                    yield (offset, stop) if axis else (stop, offset)


def furnish_compartment(
    furnisher: RoomFurnisher,
    room: FloorOccupancy,
    slot: Slot,
    outline: Ring,
    kit: CompartmentKit,
    number: int,
) -> FloorOccupancy | None:
    """Return the compartment with the first arrangement from index `number` that fits, or None."""
    arrangements = list(kit.arrangements.values())
    for offset in range(len(arrangements)):
        lines = arrangements[(number + offset) % len(arrangements)]
        compartment = CompartmentFloor(room, slot, outline, f"compartment{number}")
        if compartment.place_fixtures(furnisher, lines[:1]):
            compartment.place_fixtures(furnisher, (*lines[1:], *kit.finish))
            if compartment.floor.bed_count >= kit.beds:
                steps, square_count = (
                    furnisher.kits.parse_steps(kit.steps),
                    compartment.floor.square_count,
                )
                if any(
                    s.is_applicable(square_count, furnisher.use, furnisher.world) for s in steps
                ):
                    area, _ = build_areas(compartment.floor, False, furnisher.is_outdoors)
                    furnisher.run_steps(area, kit.steps)
                return compartment.floor
    return None
