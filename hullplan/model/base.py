"""Units and the base of every struct. Lengths are squares; the origin is top left, y down."""

import random
from typing import Literal

import msgspec

METRES_PER_SQUARE = 1.5
SecurityLevel = Literal[0, 1, 2, 3]  # withheld, green (general), orange (special), red (high)
World = Literal["rock", "ice", "desert", "jungle", "space", "underground"]


class FrozenStruct(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Immutable, strict about unknown fields, and saved without its defaults."""


def create_rng(seed: str, stream_name: str) -> random.Random:
    """Return the generator for `seed` and `stream_name`; it is the same in every process."""
    return random.Random(f"{seed}/{stream_name}")
