"""The damage to a site. It is stored on top of the intact site, so it can be removed."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from hullplan.model.base import FrozenStruct

Condition = Literal["abandoned", "breached", "infested"]
Lighting = Literal["on", "failing", "emergency", "dead"]

NARROW_BARRICADE, WIDE_BARRICADE = BARRICADE_SYMBOLS = ("barricade_heap", "barricade_wall")
MAX_DAMAGE_GRADE = 3
WALL_HOLE_TEXT = "a hole torn through the wall, wide enough to crawl through"
FLOOR_HOLE_TEXT = "a crater in the floor, which leads nowhere"

_Coordinate = Annotated[float, Meta(ge=0, le=2000)]


class Damage(FrozenStruct, frozen=True, kw_only=True):
    """The state of one space. Players see it."""

    condition: Condition
    grade: Annotated[int, Meta(ge=0, le=MAX_DAMAGE_GRADE)]  # highest at the origin
    lights: Lighting = "on"


class IntactPose(FrozenStruct, frozen=True, kw_only=True):
    """The symbol and transform of a prop before it was damaged."""

    symbol: str
    position: tuple[_Coordinate, _Coordinate] = msgspec.field(name="at")
    rotation_degrees: Annotated[float, Meta(ge=-3600, le=3600)] = msgspec.field(
        default=0, name="turn"
    )
    scale: Annotated[float, Meta(gt=0, le=200)] = 1
