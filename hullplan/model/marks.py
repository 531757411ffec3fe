"""Marks, keycards, hazards and key passages: a site's contents other than furniture."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from hullplan.geometry.points import Point
from hullplan.model.base import FrozenStruct
from hullplan.model.origin import MarkSource, Origin
from hullplan.model.strings import format_string

MarkKind = Literal[
    "label",  # words on the map; every other kind is a sign, with its words in the key
    "living",
    "dead",
    "undead",
    "weapon",
    "armour",
    "gear",
    "breach",  # a hole in the hull, at the mark
    "clue",
    "danger",
    "keycard",
]
HazardStyle = Literal[
    "radiation",
    "darkness",
    "gas",
    "sparks",
    "water",
    "sewage",
    "acid",
    "ooze",
    "fog",
    "heat",
    "frost",
    "collapse",
    "stench",
    "barricades",
    "firefight",
    "spores",
    "distortion",
    "growth",
    "lair",
]


class RolledContent(FrozenStruct, frozen=True, kw_only=True):
    """An item rolled for a room, before it has a position."""

    kind: MarkKind
    text: str


class Keycard(FrozenStruct, frozen=True, kw_only=True):
    """A keycard for some locked doors, or a pass for checkpoints."""

    name: Annotated[str, Meta(max_length=12)] = ""  # "A"; a pass has none
    opens: tuple[str, ...] = ()  # ids of doors
    clearance: Annotated[int, Meta(ge=0, le=99)] = 0  # opens checkpoints of this level and lower
    order: int = 0  # each can be reached with the lower ones
    is_sealed_in: bool = False  # it lies behind its own doors, and is reached by the underbelly

    @property
    def title(self) -> str:
        if self.name:
            return format_string("keycard.named", name=self.name)
        return format_string("keycard.pass", clearance=self.clearance)


_Coordinate = Annotated[float, Meta(ge=-10, le=2010)]
_Position = tuple[_Coordinate, _Coordinate]
_BreachSide = tuple[_Position, _Position]  # the jamb in the space's wall, then the outer end


class Breach(FrozenStruct, frozen=True, kw_only=True):
    """A gap through a space's wall and the hull. It can be crawled through, and passes sight."""

    mouth: _Position  # on the hull's outer face; the gap's axis runs there from the mark
    sides: tuple[_BreachSide, _BreachSide]
    dead_end: bool = False  # there is rock beyond it
    concealed: bool = False  # its space is hidden from players


class Mark(FrozenStruct, frozen=True, kw_only=True):
    """A label, or a sign whose text is in the key."""

    id: str
    kind: MarkKind
    text: str
    position: Point = msgspec.field(name="at")
    space: str | None = None
    secret: bool = True
    key: Keycard | None = None
    breach: Breach | None = None  # a mark of kind "breach" without one is a crater in the floor
    source: MarkSource = "contents"
    origin: Origin = "generated"


class Hazard(FrozenStruct, frozen=True, kw_only=True):
    """A hazard that fills a level or a room. It is a layer of the referee's copy only."""

    name: str
    text: str
    style: HazardStyle = msgspec.field(name="look")
    short_name: str = ""  # for a caption that `name` does not fit
    is_generated: bool = False  # a room's hazard that was rolled, so it is not the user's work


class KeyPassage(FrozenStruct, frozen=True, kw_only=True):
    """A headed paragraph of the key that is not about one room."""

    section: str  # passages with the same section stand together: "Connections"
    heading: str
    text: str
