"""Furniture and fittings as drawn from above."""

from typing import Literal

from hullplan.geometry.paths import Path
from hullplan.geometry.points import Point
from hullplan.model.base import FrozenStruct

# What a part is made of. Each theme gives every role a paint.
PaintRole = Literal[
    "body",  # light casing, outlined
    "panel",  # mid-tone casing, outlined
    "metal",  # bare steel, outlined
    "dark",  # rubber, recesses and openings, outlined
    "fabric",  # upholstery and blankets
    "linen",  # pillows, sheets, paper, porcelain
    "wood",  # warm table tops and shelves
    "crate",  # ochre packing and industrial yellow
    "paint",  # rust-red painted steel
    "drab",  # military green
    "glass",
    "water",
    "plant",
    "leaf",  # lighter growth, on top of plant
    "soil",
    "screen",  # lit display; no outline needed
    "glow",  # energy, lamps
    "alert",  # red lamps and crosses
    "hazard",  # the dark bars of a warning stripe, on top of crate
    "shine",  # a translucent highlight; line themes leave it out
    "shade",  # a translucent shadow; line themes leave it out
    "line",  # a thin stroke, not filled
    "bar",  # a heavy stroke, not filled: rails, bars, pipes
    "marking",  # a stroke painted on the floor
]

# flat: paint or a rug, under everything. low: a chair, stepped over.
# solid: blocks movement. tall: also blocks sight.
Bulk = Literal["flat", "low", "solid", "tall"]


class SymbolPart(FrozenStruct, frozen=True):
    """A path, and the role that selects its paint."""

    role: PaintRole
    path: Path


class Symbol(FrozenStruct, frozen=True, kw_only=True):
    """Drawn in true scale about its centre, with its back to the top (-y)."""

    name: str  # "Bunk bed"
    size: Point  # width, depth
    parts: tuple[SymbolPart, ...]
    bulk: Bulk = "solid"
    round: bool = False  # its footprint is the ellipse, not the box
    beds: int = 0
    seats: int = 0

    @property
    def is_solid(self) -> bool:
        """Whether it blocks movement."""
        return self.bulk in ("solid", "tall")
