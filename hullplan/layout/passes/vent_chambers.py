"""Placement of the chambers in which ducts widen: fans, junction boxes and filter banks (C22)."""

import math
import random
from collections.abc import Collection, Iterator
from typing import NamedTuple

from hullplan.geometry.graph import KeyedGraph
from hullplan.geometry.rects import DIRECTIONS, Cell, Rect

_MIN_CHAMBER_GAP = 3  # squares
_MIN_DUCT_SQUARES = 3  # inside a chamber


class ChamberType(NamedTuple):
    """A kind of chamber. `purpose` selects its kit."""

    purpose: str
    name: str
    description: str
    sizes: tuple[Cell, ...]  # in order of preference
    entries_per_chamber: int
    min_entry_count: int
    min_branch_count: int  # of the duct square that it is built on


class VentChamber(NamedTuple):
    """A rectangle that replaces the duct squares inside it. The runs continue through it."""

    rect: Rect
    purpose: str
    name: str
    description: str


CHAMBER_TYPES = (
    ChamberType(
        "duct_fan",
        "Fan chamber",
        "There is room to stand, and the noise covers any other.",
        ((5, 4), (4, 4), (4, 3), (3, 3)),
        entries_per_chamber=30,
        min_entry_count=2,
        min_branch_count=2,
    ),
    ChamberType(
        "duct_junction",
        "Junction box",
        "There is room to turn round or pass. Each damper can be wound shut in a turn.",
        ((3, 3),),
        entries_per_chamber=11,
        min_entry_count=3,
        min_branch_count=3,
    ),
    ChamberType(
        "duct_filter",
        "Filter bank",
        "The dust shows what has crawled through, and a sneeze carries.",
        ((4, 3), (3, 3)),
        entries_per_chamber=22,
        min_entry_count=8,
        min_branch_count=2,
    ),
)


def place_chambers(
    ducts: Collection[Cell],
    entry_count: int,
    available_squares: set[Cell],
    rng: random.Random,
) -> list[VentChamber]:
    """Return as many chambers as fit on `ducts`, up to the counts that `entry_count` gives.

    A chamber covers only `available_squares`.
    """
    branch_counts = {
        (x, y): sum((x + dx, y + dy) in ducts for dx, dy in DIRECTIONS)
        for x, y in rng.sample(list(ducts), len(ducts))
    }
    chambers: list[VentChamber] = []
    for chamber_type in (t for t in CHAMBER_TYPES if entry_count >= t.min_entry_count):
        squares = [
            s for s, count in branch_counts.items() if count >= chamber_type.min_branch_count
        ]
        rects = (
            rect
            for size in chamber_type.sizes
            for square in squares
            if square in available_squares
            for rect in _iter_rects(square, size, chamber_type.min_branch_count > 2)
            if available_squares.issuperset(rect.list_squares())
            and not any(rect.expand(_MIN_CHAMBER_GAP).intersects(c.rect) for c in chambers)
            and has_clean_inlets(rect, ducts)
            and not _contains_loop(rect, ducts)
        )
        max_count = math.ceil(entry_count / chamber_type.entries_per_chamber)
        for _, rect in zip(range(max_count), rects, strict=False):
            chambers.append(
                VentChamber(rect, chamber_type.purpose, chamber_type.name, chamber_type.description)
            )
    return chambers


def _iter_rects(square: Cell, size: Cell, is_centred: bool) -> Iterator[Rect]:
    """Yield rectangles of `size` with `square` at the centre, or else at the middle of a side."""
    (x, y), (length, depth) = square, size
    start = -(length // 2)
    for offset in (-(depth // 2),) if is_centred else (0, 1 - depth):
        yield Rect(x + start, y + offset, x + start + length, y + offset + depth)
        yield Rect(x + offset, y + start, x + offset + depth, y + start + length)


def _contains_loop(rect: Rect, ducts: Collection[Cell]) -> bool:
    """Return whether `ducts` form a cycle inside `rect`. A chamber would merge its two routes."""
    squares = [square for square in rect.list_squares() if square in ducts]
    edges = [((x, y), s) for x, y in squares for s in ((x + 1, y), (x, y + 1)) if s in squares]
    return len(edges) > len(squares) - len(KeyedGraph(squares, edges).find_components())


def has_clean_inlets(rect: Rect, ducts: Collection[Cell]) -> bool:
    """Return whether `rect` lies on `ducts`, and every duct beside it enters it head-on."""
    for normal in DIRECTIONS:
        face = rect.get_face(normal)
        for x, y in face.compute_rect(0, face.length, 0, 1).list_squares():
            if (x, y) in ducts and (
                (x - normal[0], y - normal[1]) not in ducts
                or (x + normal[1], y + normal[0]) in ducts
                or (x - normal[1], y - normal[0]) in ducts
            ):
                return False
    return sum(square in ducts for square in rect.list_squares()) >= _MIN_DUCT_SQUARES
