"""Kit pieces: single symbols or groups of symbols, which are placed as a unit."""

import itertools
import math
from collections.abc import Iterable, Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from hullplan.geometry.points import Box
from hullplan.model.site import Prop
from hullplan.model.symbol import Symbol

SEAT_OVERLAP = 0.04  # how far a seat goes under its table
MAX_SEAT_OVERLAP_FRACTION = 0.25  # of a seat, under another member of its group
MEMBER_SPACING = 0.04  # between the members of a joined piece
_RIGHT_ANGLE_COS_SIN: dict[float, tuple[float, float]] = {
    0: (1, 0),
    90: (0, 1),
    180: (-1, 0),
    270: (0, -1),
}


def compute_cos_sin(rotation: float) -> tuple[float, float]:
    """Return the cosine and sine of `rotation` degrees, exact at multiples of 90."""
    return _RIGHT_ANGLE_COS_SIN.get(rotation % 360) or (
        math.cos(math.radians(rotation)),
        math.sin(math.radians(rotation)),
    )


def compute_half_extents(width: float, depth: float, rotation: float) -> tuple[float, float]:
    """Return half the width and depth of the bounds of a box rotated by `rotation` degrees."""
    cos, sin = map(abs, compute_cos_sin(rotation))
    return (width * cos + depth * sin) / 2, (width * sin + depth * cos) / 2


class PieceMember(Struct):
    """One slot of a piece, filled by one of `names`. An `optional` slot may stay empty."""

    names: tuple[str, ...]
    symbols: tuple[Symbol, ...]
    x: float = 0
    y: float = 0
    rotation_degrees: float = 0
    optional: bool = False
    scale: float = 1

    @property
    def size(self) -> tuple[float, float]:
        width, depth = (max(symbol.size[side] for symbol in self.symbols) for side in (0, 1))
        return width * self.scale, depth * self.scale

    @property
    def is_solid(self) -> bool:
        return any(symbol.bulk in ("solid", "tall") for symbol in self.symbols)

    @property
    def is_round(self) -> bool:
        """Whether it is a circle, whose footprint does not depend on its rotation."""
        return all(symbol.round and symbol.size[0] == symbol.size[1] for symbol in self.symbols)

    def compute_bounds(self) -> Box:
        half_width, half_depth = compute_half_extents(
            *self.size, 0 if self.is_round else self.rotation_degrees
        )
        return self.x - half_width, self.y - half_depth, self.x + half_width, self.y + half_depth


def has_overlap(first: PieceMember, second: PieceMember) -> bool:
    """Return whether two members can overlap by more than a seat may under its table."""
    (left, top, right, bottom), (x0, y0, x1, y1) = first.compute_bounds(), second.compute_bounds()
    if x0 >= right or left >= x1 or y0 >= bottom or top >= y1:
        return False
    for a, b in itertools.product(first.symbols, second.symbols):
        if "flat" not in (a.bulk, b.bulk):
            first_shape, second_shape = (
                Prop(
                    id="",
                    symbol="",
                    space=None,
                    position=(m.x, m.y),
                    rotation_degrees=m.rotation_degrees,
                ).compute_footprint(symbol)
                for m, symbol in ((first, a), (second, b))
            )
            has_seat = any(symbol.bulk == "low" and symbol.seats for symbol in (a, b))
            if (first_shape & second_shape).area > (
                MAX_SEAT_OVERLAP_FRACTION * min(first_shape.area, second_shape.area)
                if has_seat
                else 1e-6
            ):
                return True
    return False


class KitPiece(Struct):
    """Members positioned about a common centre, with the back to the top (-y)."""

    members: tuple[PieceMember, ...]
    width: float
    depth: float
    solid_boxes: tuple[Box, ...]
    covered_area: float  # floor under its solid and low members
    beds: int
    seats: int
    is_flat: bool
    is_round: bool
    hides_windows: bool  # tall, or thin enough to hang on the wall
    _rotated_box_cache: dict[tuple[float, bool], tuple[Box, ...]] = field(default_factory=dict)

    def compute_solid_boxes(self, rotation: float, mirror: bool) -> tuple[Box, ...]:
        """Return `solid_boxes` mirrored if `mirror`, then rotated by a multiple of 90 degrees."""
        if (rotation, mirror) not in self._rotated_box_cache:
            cos, sin = compute_cos_sin(rotation)
            boxes = []
            for left, top, right, bottom in self.solid_boxes:
                u, v = (left + right) / (-2 if mirror else 2), (top + bottom) / 2
                x, y = u * cos - v * sin, u * sin + v * cos
                half_width, half_depth = compute_half_extents(right - left, bottom - top, rotation)
                boxes.append((x - half_width, y - half_depth, x + half_width, y + half_depth))
            self._rotated_box_cache[rotation, mirror] = tuple(boxes)
        return self._rotated_box_cache[rotation, mirror]


def build_piece(members: Sequence[PieceMember]) -> KitPiece:
    """Return the piece that consists of `members`, centred on their bounds."""
    lefts, tops, rights, bottoms = zip(
        *(member.compute_bounds() for member in members), strict=True
    )
    left, top, right, bottom = min(lefts), min(tops), max(rights), max(bottoms)
    centred = tuple(_translate_members(members, -(left + right) / 2, -(top + bottom) / 2))
    required_symbols = [member.symbols for member in members if not member.optional]
    bulks = {symbol.bulk for member in members for symbol in member.symbols}
    return KitPiece(
        members=centred,
        width=right - left,
        depth=bottom - top,
        solid_boxes=tuple(member.compute_bounds() for member in centred if member.is_solid),
        covered_area=sum(
            _compute_covered_area(member.symbols[0]) * member.scale**2 for member in members
        ),
        beds=sum(min(symbol.beds for symbol in symbols) for symbols in required_symbols),
        seats=sum(min(symbol.seats for symbol in symbols) for symbols in required_symbols),
        is_flat=bulks == {"flat"},
        is_round=len(members) == 1 and members[0].is_round,
        hides_windows="tall" in bulks
        or any(m.size[1] < 0.23 and not m.rotation_degrees for m in members),
    )


def _compute_covered_area(symbol: Symbol) -> float:
    fraction = 0 if symbol.bulk == "flat" else math.pi / 4 if symbol.round else 1
    return symbol.size[0] * symbol.size[1] * fraction


def _translate_members(members: Iterable[PieceMember], x: float, y: float) -> list[PieceMember]:
    return [
        PieceMember(m.names, m.symbols, m.x + x, m.y + y, m.rotation_degrees, m.optional, m.scale)
        for m in members
    ]


def rotate_piece(piece: KitPiece, rotation: float) -> KitPiece:
    cos, sin = compute_cos_sin(rotation)
    return build_piece(
        [
            replace(
                m,
                x=m.x * cos - m.y * sin,
                y=m.x * sin + m.y * cos,
                rotation_degrees=m.rotation_degrees + rotation,
            )
            for m in piece.members
        ]
    )


def scale_piece(piece: KitPiece, scale: float) -> KitPiece:
    return build_piece(
        [
            replace(m, x=m.x * scale, y=m.y * scale, scale=round(m.scale * scale, 6))
            for m in piece.members
        ]
    )


def join_in_front(back: KitPiece, front: KitPiece) -> KitPiece:
    """Return `front` joined to the front of `back`.

    A seat is rotated to face it and moved close.
    """
    gap = MEMBER_SPACING
    if all(symbol.seats for member in front.members for symbol in member.symbols):
        front, gap = rotate_piece(front, 180), 0.15 if front.solid_boxes else -SEAT_OVERLAP
    offset = (back.depth + front.depth) / 2 + gap
    return build_piece([*back.members, *_translate_members(front.members, 0, offset)])


def join_side_by_side(left: KitPiece, right: KitPiece) -> KitPiece:
    """Return `left` and `right` side by side, with their backs aligned."""
    x, y = (left.width + right.width) / 2 + MEMBER_SPACING, (right.depth - left.depth) / 2
    return build_piece([*left.members, *_translate_members(right.members, x, y)])


def join_back_to_back(piece: KitPiece) -> KitPiece:
    return build_piece(
        [
            *piece.members,
            *_translate_members(rotate_piece(piece, 180).members, 0, -piece.depth - 0.02),
        ]
    )
