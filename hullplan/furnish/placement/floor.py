"""The occupancy of one space during furnishing.

Every piece goes through `FloorOccupancy.try_place`, which keeps doors, zones and furniture
reachable.
"""

import math
import random
from bisect import bisect
from collections.abc import Sequence

from hullplan.furnish.pieces import KitPiece, compute_cos_sin
from hullplan.geometry.grid import WalkableGrid, find_scanline_crossings, list_ring_edges
from hullplan.geometry.oriented_boxes import (
    OrientedBox,
    compute_box_bounds,
    convert_to_oriented_box,
    has_intersection,
)
from hullplan.geometry.points import Box, Point
from hullplan.geometry.rects import Rect
from hullplan.model.floor_features import (
    list_blocked_edges,
    list_obstacle_shapes,
    list_railing_segments,
)
from hullplan.model.site import Connector, Opening, Prop, Space

WALL_GAP = 0.125  # from a wall's centre line to the nearest furniture
WINDOW_GAP = 1.05
RAILING_GAP = 0.06
MIN_APPROACH_SQUARES = 48  # in a room this large, doors get two clear squares
MIN_BULKY_AREA = 3.5  # a piece this large may occupy the second of them
LARGE_DISC_WIDTH = 2.5  # a round piece wider than this leaves the corners of its box free
_DISC_COVER_SCALES = ((1, 0.5), (0.5, 1), (0.87, 0.87))  # three boxes that together cover a circle
MIN_OPEN_FRACTION = 0.25  # of a room's squares stay free and reachable

SymbolPlacement = tuple[str, Point, float, bool, float]  # id, position, rotation, mirror, scale


def create_oriented_box(
    x: float, y: float, width: float, depth: float, rotation: float
) -> OrientedBox:
    return x, y, width / 2, depth / 2, *compute_cos_sin(rotation)


def expand_piece(
    piece: KitPiece, position: Point, rotation: float, mirror: bool, rng: random.Random
) -> list[SymbolPlacement]:
    """Return the placements of the members of `piece`, choosing alternatives with `rng`."""
    (x, y), (cos, sin), x_sign = position, compute_cos_sin(rotation), -1 if mirror else 1
    return [
        (
            m.names[0] if len(m.names) == 1 else rng.choice(m.names),
            (
                round(x + x_sign * m.x * cos - m.y * sin, 3),
                round(y + x_sign * m.x * sin + m.y * cos, 3),
            ),
            round((rotation + x_sign * m.rotation_degrees) % 360.0, 3),
            mirror,
            m.scale,
        )
        for m in piece.members
        if not m.optional or rng.random() < 0.55
    ]


def create_props(
    placements: Sequence[SymbolPlacement], prefix: str, space: str | None
) -> list[Prop]:
    """Return `placements` as props with the ids `prefix`-p1, `prefix`-p2 and so on."""
    return [
        Prop(
            id=f"{prefix}-p{n}",
            symbol=name,
            space=space,
            position=position,
            rotation_degrees=rotation,
            mirror=mirror,
            scale=scale,
        )
        for n, (name, position, rotation, mirror, scale) in enumerate(placements, 1)
    ]


def find_largest_rect(grid: WalkableGrid, mask: int) -> Rect:
    """Return the largest rectangle of the squares in `mask`; an empty one if there are none."""
    best_rect, height = Rect(0, 0, 0, 0), 1
    while mask:
        # `mask` now holds the squares that start a column of `height` squares.
        starts, width = mask, 1
        while longer_starts := starts & starts >> 1:
            starts, width = longer_starts, width + 1
        if width * height > best_rect.area:
            row, column = divmod(starts.bit_length() - 1, grid.stride)
            best_rect = Rect(0, 0, width, height).translate(grid.left + column, grid.top + row)
        mask, height = mask & mask >> grid.stride, height + 1
    return best_rect


class FloorOccupancy:
    """The pieces placed in a space, and the floor that must stay clear. Masks belong to `grid`."""

    def __init__(
        self,
        space: Space,
        openings: Sequence[Opening],
        connectors: Sequence[Connector],
        rng: random.Random,
    ) -> None:
        self.space, self.openings, self.rng = space, openings, rng
        self.grid = grid = WalkableGrid(
            Rect.from_points(space.outline), list_blocked_edges(space.features)
        )
        self.edges = list_ring_edges(space.outline)
        self.edge_boxes = [_create_segment_box(a, b, 0) for a, b in self.edges if a != b]
        self.interior_mask = grid.rasterize_interior(space.outline)
        self.square_count = self.interior_mask.bit_count()
        self.min_reachable_count = max(3, self.square_count * MIN_OPEN_FRACTION)
        self.placements: list[SymbolPlacement] = []
        self.covered_area = 0.0
        self.bed_count = self.seat_count = 0
        self.footprints: list[tuple[Box, OrientedBox | None]] = []  # bounds; shape if rotated
        self.occupied_mask = 0  # squares under any piece
        self.clearance_boxes: list[Box] = []  # in front of doors and furniture
        self.approach_boxes: list[Box] = []
        self.window_boxes = [
            compute_box_bounds(_create_segment_box(*o.endpoints, WINDOW_GAP))
            for o in openings
            if o.kind == "window"
        ]
        self.reserved_mask = 0  # squares that stay free and connected
        for opening in openings:
            if opening.kind != "window":
                self.reserved_mask |= (
                    grid.rasterize_oriented_box(_create_segment_box(*opening.endpoints, 0.5))
                    & self.interior_mask
                )
                self.clearance_boxes.append(
                    compute_box_bounds(_create_segment_box(*opening.endpoints, 1))
                )
                if self.square_count >= MIN_APPROACH_SQUARES and opening.kind in (
                    "door",
                    "bulkhead",
                ):
                    self.approach_boxes.append(
                        compute_box_bounds(_create_segment_box(*opening.endpoints, 2))
                    )
        for connector in connectors:
            (x, y), (width, depth) = connector.position, connector.size
            self.clearance_boxes.append(
                compute_box_bounds(create_oriented_box(x, y, width, depth, 0))
            )
            self.reserved_mask |= grid.rasterize_box(*self.clearance_boxes[-1]) & self.interior_mask
        free_mask = self.interior_mask & ~(self._reserve_features() if space.features else 0)
        self.start_mask = self.reserved_mask & -self.reserved_mask or free_mask & -free_mask
        self.reachable_mask = grid.flood_fill(self.start_mask, free_mask)
        self.reserved_mask = (self.reserved_mask | self.start_mask) & self.reachable_mask
        zones = (
            [grid.rasterize_interior(zone) for zone in space.zones] if len(space.zones) > 1 else []
        )
        # Each mask must keep a reachable square: the zones, then each piece's neighbours.
        self.access_masks = [zone for zone in zones if zone & self.reachable_mask]

    def _reserve_features(self) -> int:
        """Keep furniture off the floor features, and return the squares that they block."""
        grid, features = self.grid, self.space.features
        shapes = [feature.to_geometry() for feature in features if feature.kind != "railing"]
        remaining_mask = grid.rasterize_shapes(shapes) if shapes else 0
        self.occupied_mask |= remaining_mask
        while remaining_mask:
            rect = find_largest_rect(grid, remaining_mask)
            self.footprints.append((rect, None))
            remaining_mask &= ~grid.rasterize_box(*rect)
        for segment in list_railing_segments(features):
            shape = _create_segment_box(*segment, RAILING_GAP)
            self.footprints.append((compute_box_bounds(shape), shape))
        obstacles = list_obstacle_shapes(features)
        return grid.rasterize_shapes(obstacles) if obstacles else 0

    def contains_point(self, x: float, y: float) -> bool:
        return bisect(find_scanline_crossings(self.edges, y), x) % 2 == 1

    def compute_inward_normal(self, opening: Opening) -> Point:
        """Return the unit vector from `opening` into this space."""
        x, y, _, _, cos, sin = _create_segment_box(*opening.endpoints, 0)
        return (-sin, cos) if self.contains_point(x - sin * 0.3, y + cos * 0.3) else (sin, -cos)

    def list_forbidden_boxes(self, piece: KitPiece) -> list[Box]:
        """Return the boxes of empty floor that `piece` may not overlap."""
        if piece.is_flat:
            return []
        boxes = (
            self.clearance_boxes + self.window_boxes
            if piece.hides_windows
            else self.clearance_boxes
        )
        return boxes + self.approach_boxes if piece.covered_area < MIN_BULKY_AREA else boxes

    def can_fit(self, piece: KitPiece, x: float, y: float, rotation: float) -> bool:
        """Return whether `piece` would lie inside the walls, clear of furniture and clearances."""
        shape = create_oriented_box(
            x, y, piece.width, piece.depth, 0 if piece.is_round else rotation
        )
        return self._can_fit_shape(piece, shape, compute_box_bounds(shape))

    def _can_fit_shape(self, piece: KitPiece, shape: OrientedBox, bounds: Box) -> bool:
        (x, y, half_width, half_depth, cos, sin), (left, top, right, bottom) = shape, bounds
        left, top, right, bottom = left + 1e-6, top + 1e-6, right - 1e-6, bottom - 1e-6
        is_axis_aligned = not cos * sin
        for box, other in self.footprints:
            bounds_overlap = box[0] < right and left < box[2] and box[1] < bottom and top < box[3]
            if bounds_overlap and has_intersection(shape, other or convert_to_oriented_box(box)):
                return False
        for box in self.list_forbidden_boxes(piece):
            bounds_overlap = box[0] < right and left < box[2] and box[1] < bottom and top < box[3]
            if bounds_overlap and has_intersection(shape, convert_to_oriented_box(box)):
                return False
        grid, gap = self.grid, WALL_GAP - 0.004
        if is_axis_aligned and (
            left - gap < grid.left
            or top - gap < grid.top
            or right + gap > grid.right
            or bottom + gap > grid.bottom
        ):
            return False
        if (
            is_axis_aligned
            and not grid.rasterize_box(left - 0.17, top - 0.17, right + 0.17, bottom + 0.17)
            & ~self.interior_mask
        ):
            return True
        padded = (x, y, half_width + gap, half_depth + gap, cos, sin)
        return not any(
            has_intersection(padded, edge) for edge in self.edge_boxes
        ) and self.contains_point(x, y)

    def try_place(
        self,
        piece: KitPiece,
        x: float,
        y: float,
        rotation: float,
        mirror: bool = False,
        front_clearance: float = 0,
    ) -> bool:
        """Place `piece` if it fits and keeps the floor reachable, and return whether it was placed.

        `front_clearance` is the depth, in squares, to keep clear in front of it.
        """
        shape = create_oriented_box(
            x, y, piece.width, piece.depth, 0 if piece.is_round else rotation
        )
        grid, box, is_axis_aligned = self.grid, compute_box_bounds(shape), not shape[4] * shape[5]
        if not self._can_fit_shape(piece, shape, box):
            return False
        footprint_mask = (
            grid.rasterize_box(*box) if is_axis_aligned else grid.rasterize_oriented_box(shape)
        )
        boxes = [box]
        if piece.is_round and piece.width > LARGE_DISC_WIDTH:
            boxes = [
                compute_box_bounds(create_oriented_box(x, y, piece.width * u, piece.depth * v, 0))
                for u, v in _DISC_COVER_SCALES
            ]
            footprint_mask = grid.rasterize_disc(x, y, piece.width / 2)
        if not piece.is_flat:
            blocked_mask = footprint_mask if piece.solid_boxes else 0
            if rotation % 90 == 0 and len(piece.members) > 1:
                blocked_mask = 0
                for left, top, right, bottom in piece.compute_solid_boxes(rotation % 360, mirror):
                    blocked_mask |= grid.rasterize_box(x + left, y + top, x + right, y + bottom)
            if not self._try_block_squares(blocked_mask, footprint_mask):
                return False
            self.occupied_mask |= footprint_mask
        elif piece.width * piece.depth > 3:
            self.occupied_mask |= footprint_mask
        self.footprints += [(part, None if is_axis_aligned else shape) for part in boxes]
        if front_clearance and rotation % 90 == 0:
            (cos, sin), offset = compute_cos_sin(rotation), (piece.depth + front_clearance) / 2
            self.clearance_boxes.append(
                compute_box_bounds(
                    create_oriented_box(
                        x - sin * offset, y + cos * offset, piece.width, front_clearance, rotation
                    )
                )
            )
        self.placements += expand_piece(piece, (x, y), rotation, mirror, self.rng)
        self.covered_area += piece.covered_area
        self.bed_count += piece.beds
        self.seat_count += piece.seats
        return True

    def _try_block_squares(self, blocked_mask: int, footprint_mask: int) -> bool:
        """Remove `blocked_mask` from the reachable squares, unless that would cut off access.

        Return False, and change nothing, if it would or if too little open floor would remain.
        """
        reachable = self.reachable_mask
        if blocked_mask & reachable:
            if blocked_mask & self.reserved_mask:
                return False
            remaining = reachable & ~blocked_mask
            reachable = self.grid.flood_fill(self.start_mask, remaining)
            # One square may be cut off at a time: the corner where two runs meet.
            if self.reserved_mask & ~reachable or (remaining ^ reachable).bit_count() > 1:
                return False
            if reachable.bit_count() < self.min_reachable_count:
                return False
            if not all(reachable & mask for mask in self.access_masks):
                return False
        open_count = (
            reachable & ~(self.occupied_mask | footprint_mask | self.reserved_mask)
        ).bit_count()
        if self.space.kind == "room" and open_count < min(
            3, self.square_count // 7 + (self.square_count >= 12)
        ):
            return False
        if blocked_mask:
            adjacent_mask = self.grid.dilate(footprint_mask)
            if not adjacent_mask & reachable:
                return False
            self.access_masks.append(adjacent_mask)
        self.reachable_mask = reachable
        return True


def _create_segment_box(start: Point, end: Point, half_thickness: float) -> OrientedBox:
    """Return the segment from `start` to `end`, thickened by `half_thickness` on each side."""
    (ax, ay), (bx, by) = start, end
    length = math.hypot(bx - ax, by - ay)
    return (
        (ax + bx) / 2,
        (ay + by) / 2,
        length / 2,
        half_thickness,
        (bx - ax) / length,
        (by - ay) / length,
    )
