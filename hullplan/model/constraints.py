"""User-defined rooms, links and dice, and the room constraints derived from them."""

from typing import Annotated

import msgspec

from hullplan.model.base import FrozenStruct

MAX_USER_ROOM_SQUARES = 200


class RoomSpec(FrozenStruct, frozen=True, kw_only=True):
    """One user-defined room, as entered."""

    name: str
    purpose: str | None = None  # by default, told from the name
    area: str | None = None  # by default, that of the room before
    size: str | None = None  # a word, measured against what is usual for its purpose
    squares: Annotated[int, msgspec.Meta(ge=9, le=MAX_USER_ROOM_SQUARES)] | None = None
    key: Annotated[int, msgspec.Meta(ge=1, le=9999)] | None = None
    next_to: tuple[str, ...] = ()
    through: str | None = None
    secret: bool = False
    description: str | None = None
    contents: str | None = None  # by default, rolled


class RoomConstraint(FrozenStruct, frozen=True, kw_only=True):
    """The normalized constraints on one room. Other rooms are referenced by exact name."""

    room: str = ""  # its id, once it is in a programme
    name: str
    purpose: str
    squares: int | None = None
    key: int | None = None
    next_to: tuple[str, ...] = ()
    through: str | None = None
    secret: bool = False

    def describe_layout_constraints(self) -> list[str]:
        """Return a phrase for each constraint that affects the layout."""
        return [
            *(f"{self.name} next to {other}" for other in self.next_to),
            *([f"{self.name} only through {self.through}"] if self.through else []),
            *([f"{self.name} secret"] if self.secret else []),
            *([f"{self.name} of {self.squares} squares"] if self.squares else []),
        ]


class LinkSpec(FrozenStruct, frozen=True, kw_only=True):
    """One user-defined link between two rooms, as entered."""

    start: str = msgspec.field(name="from")
    to: str
    via: str | None = None  # a corridor


class Die(FrozenStruct, frozen=True, kw_only=True):
    """A dropped die: its type, its face and its position on the sheet."""

    sides: int
    face: int
    x: float
    y: float  # down the sheet
