"""Thin walls inside a space, and the compartments that they enclose."""

from typing import Literal

import msgspec

from hullplan.geometry.points import Point, Ring
from hullplan.model.base import FrozenStruct
from hullplan.model.origin import Origin

# These stop a token. A "screen" is chest high, so only a "wall" also blocks sight.
BarrierKind = Literal["wall", "glass", "bars", "screen"]
# A token passes these. A "gate" is barred, and so does not block sight.
DoorwayKind = Literal["door", "gate", "curtain"]


class Partition(FrozenStruct, frozen=True, kw_only=True):
    """One straight piece of inner wall, or one doorway in it. It lies on a grid line."""

    id: str
    kind: BarrierKind | DoorwayKind
    space: str
    # A doorway opens towards the right, as seen from the first endpoint towards the second.
    endpoints: tuple[Point, Point] = msgspec.field(name="ends")
    origin: Origin = "generated"

    @property
    def is_doorway(self) -> bool:
        return self.kind in ("door", "gate", "curtain")


class Compartment(FrozenStruct, frozen=True, kw_only=True):
    """A part of a room that partitions divide from the rest: a cabin, a cell, a bay or a stall."""

    name: str  # "Cabin"
    outline: Ring
    is_enclosed: bool = False  # light does not pass its partitions, so it has its own lamp
    floor: str = ""  # the purpose whose floor style it has, if not that of its room
