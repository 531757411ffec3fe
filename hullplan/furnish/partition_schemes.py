"""The `[partitions]` and `[compartments]` tables of kit files, and the lines that they hold."""

import functools
from typing import Annotated, Literal, NamedTuple

import msgspec

from hullplan.furnish.kit_steps import validate_choice
from hullplan.model.base import FrozenStruct
from hullplan.model.errors import InputError
from hullplan.model.partitions import BarrierKind
from hullplan.storage.files import normalize_key

SideLength = Annotated[int, msgspec.Meta(ge=1, le=12)]
Line = Annotated[str, msgspec.Meta(max_length=500)]
Lines = Annotated[tuple[Line, ...], msgspec.Meta(max_length=100)]

_ALIGNMENTS_BY_WALL = {
    "back": ("left", "right", "centre"),
    "front": ("left", "right", "centre"),
    "left": ("back", "front", "centre"),
    "right": ("back", "front", "centre"),
    "floor": ("centre",),
}


class CompartmentKit(FrozenStruct, frozen=True, kw_only=True):
    """One type of compartment. Its door is in its front wall, at the right or in the centre."""

    name: Annotated[str, msgspec.Meta(max_length=60)]
    width: tuple[SideLength, SideLength]  # the minimum and maximum, in squares
    depth: tuple[SideLength, SideLength]
    beds: Annotated[int, msgspec.Meta(ge=0, le=100)] = 0  # in each of its arrangements
    sides: BarrierKind = "wall"
    front: BarrierKind = "wall"
    door: Literal["door", "gate", "curtain", "gap"] = "door"  # a curtain is the whole front
    door_at: Literal["right", "centre"] = "right"
    floor: Annotated[str, msgspec.Meta(max_length=60)] = ""
    arrangements: dict[str, Lines]  # fixture lines; the first of each must fit
    finish: Lines = ()  # fixture lines after the arrangement
    steps: Lines = ()  # kit steps after the fixtures

    def __post_init__(self) -> None:
        if self.width[0] > self.width[1] or self.depth[0] > self.depth[1]:
            raise ValueError("In width and depth, the minimum must not exceed the maximum")
        if not (self.arrangements and all(self.arrangements.values())):
            raise ValueError("It needs at least one arrangement, and none may be empty")


class PartitionScheme(FrozenStruct, frozen=True, kw_only=True):
    """One way to divide rooms of a purpose."""

    only: Line = ""  # the options of an `only` step: "min=30 use=!prison"
    # Compartment names. The first that fits, and has a bed for everyone, is used.
    main: Annotated[tuple[str, ...], msgspec.Meta(min_length=1, max_length=8)]
    # How many: enough for the room's people, as many as fit, or a number.
    count: Literal["beds", "fill"] | Annotated[int, msgspec.Meta(ge=1, le=500)] = "fill"
    min_count: Annotated[int, msgspec.Meta(ge=1, le=500)] = 1
    extras: Annotated[tuple[str, ...], msgspec.Meta(max_length=8)] = ()  # one each, if it fits
    upto: Annotated[float, msgspec.Meta(gt=0, le=0.9)] = 0.65  # max fraction of the floor
    shared: Annotated[tuple[str, ...], msgspec.Meta(max_length=20)] = ()  # names in `[areas]`


class Fixture(NamedTuple):
    """A piece with its back to `wall`, as near to `alignment` as it fits."""

    expression: str
    wall: str
    alignment: str
    is_optional: bool


@functools.cache
def parse_fixture(line: str) -> Fixture:
    """Parse a `line` such as "desk+chair? back right". Raise InputError if it is invalid."""
    tokens = line.lower().replace("center", "centre").split()
    if len(tokens) != 3:
        fix = 'Give a piece, a wall and an alignment: "bed back left".'
        raise InputError(f'"{line}" is not a fixture', fix)
    expression, wall, alignment = tokens
    validate_choice(wall, tuple(_ALIGNMENTS_BY_WALL), "wall of a compartment")
    validate_choice(alignment, _ALIGNMENTS_BY_WALL[wall], f'position on "{wall}"')
    return Fixture(normalize_key(expression.rstrip("?")), wall, alignment, expression.endswith("?"))
