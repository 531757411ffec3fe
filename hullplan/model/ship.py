"""The rolled decks and links of a ship, and its figures.

The profile's units are squares, and x runs from stern to bow in both views.
"""

from typing import Annotated, Literal, Self

import msgspec

from hullplan.geometry.points import Box, Ring
from hullplan.model.base import FrozenStruct
from hullplan.model.figure import Audience, Figure
from hullplan.model.marks import RolledContent
from hullplan.model.symbol import SymbolPart

LinkKind = Literal["doorway", "corridor", "stairwell", "hatchway", "elevator"]
STERN_PURPOSES = ("engine_room", "power")  # the first such room of the last area lies astern


class ShipPart(FrozenStruct, frozen=True, kw_only=True):
    """A part of a hull, such as aft-starboard, that was rolled as an area of its own (S4)."""

    name: str
    side: Literal[-1, 0, 1] = 0  # -1 is port, 1 starboard, and 0 either
    position: float | None = None  # the length fraction from the stern that it centres on


class ShipExit(FrozenStruct, frozen=True, kw_only=True):
    """A link from an area that was rolled alone to the rest of its ship (S4)."""

    deck: int
    direction: Literal[-1, 1]  # 1 is fore
    kind: LinkKind
    label: str
    area_count: Annotated[int, msgspec.Meta(ge=1, le=9)]  # the areas that lie beyond it


class ShipBerth(FrozenStruct, frozen=True, kw_only=True):
    """The area, deck and contents of one of the programme's rooms."""

    room: str
    area: int  # from 0
    deck: int  # from 0 at the bottom of its area
    contents: tuple[RolledContent, ...] = ()
    part: ShipPart | None = None


class ShipLink(FrozenStruct, frozen=True, kw_only=True):
    """A connection between two rooms, which may lie in different areas (S4)."""

    rooms: tuple[str, str]
    kind: LinkKind
    added: bool = False  # by a repair, not by the dice or the author


class Ship(FrozenStruct, frozen=True, kw_only=True):
    """The areas, berths and links of a ship."""

    type: str  # as in the tables: "Scout Ship"
    size: int
    areas: tuple[str, ...]  # their names, fore to aft
    berths: tuple[ShipBerth, ...]
    links: tuple[ShipLink, ...]
    has_shared_shafts: bool = False  # vertical links share the shafts of a lobby (S19)
    exits: tuple[ShipExit, ...] = ()


class LinkDiagram(Figure, frozen=True, kw_only=True, tag="diagram"):
    """The rooms and their links, on one page."""

    ship: Ship
    names: dict[str, str]  # of the rooms, by id


class DeckBand(FrozenStruct, frozen=True, kw_only=True):
    """A deck in the side view."""

    level: str
    letter: str
    boxes: tuple[Box, ...]  # one for each of its pieces
    rooms: int


class ProfileArea(FrozenStruct, frozen=True, kw_only=True):
    """An area: its outline from above, and its decks from the top down."""

    name: str
    outline: Ring
    decks: tuple[DeckBand, ...]


class ProfileLink(FrozenStruct, frozen=True, kw_only=True):
    """A link between decks or areas, in the side view."""

    kind: LinkKind
    levels: tuple[str, str]
    xs: tuple[float, float]


class Profile(Figure, frozen=True, kw_only=True, tag="profile"):
    """The hull from above and from the side, with its areas and decks."""

    family: str
    above: tuple[SymbolPart, ...]
    above_box: Box
    side: tuple[SymbolPart, ...]
    side_box: Box
    side_outline: Ring
    areas: tuple[ProfileArea, ...]
    links: tuple[ProfileLink, ...] = msgspec.field(name="ways")

    def filter_for_audience(self, audience: Audience) -> Self:
        return self
