"""The rolled spires of a station, and its elevation figure."""

from typing import Annotated, Literal, Self

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from hullplan.model.base import FrozenStruct
from hullplan.model.figure import Audience, Figure

MAX_SPIRE_LEVELS = 10  # in a spire (C15)
DECK_LETTERS = "ABCDEFGHIJ"
MIN_TWO_ROW_SPIRES = 4  # for any arrangement but a row
GRID_BRIDGE_HEIGHT_COUNT = 3  # between neighbouring towers of a grid

SpireShape = Literal["octagon", "round", "cross", "square"]
Arrangement = Literal["row", "ring", "cluster", "grid"]
DockKind = Literal["airlock", "bay", "clamps", "pods"]
RoomIds = tuple[str, ...]

# How a room of each purpose meets the vacuum. All but an airlock need open space to fly into.
DOCK_KIND_BY_PURPOSE: dict[str, DockKind] = {
    "airlock": "airlock",
    "hangar": "bay",
    "docking_bay": "bay",
    "pod_bay": "bay",
    "docking_clamps": "clamps",
    "escape": "pods",
}
PURPOSES_OVER_SERVICE_DECK = ("power", "pod_bay", "cargo")  # C23

_Index = Annotated[int, Meta(ge=0, le=200)]
_Coordinate = Annotated[int, Meta(ge=0, le=2000)]
_Radius = Annotated[int, Meta(ge=2, le=60)]
_ShortText = Annotated[str, Meta(max_length=60)]


class SpireRooms(FrozenStruct, frozen=True, kw_only=True):
    """The rooms of one spire, level by level from the lowest."""

    levels: tuple[RoomIds, ...]
    annex: bool = False  # the additional area, outside the rolled zones (C24)


class SpireAllocation(FrozenStruct, frozen=True, kw_only=True):
    """How the rolled zones are shared among spires and levels (C14, C15)."""

    zones_per_level: Annotated[int, Meta(ge=1, le=12)]
    stacks: tuple[SpireRooms, ...]
    orbital: RoomIds = ()  # an additional area that is reached by shuttle
    arrangement: Arrangement | None = None  # None if unknown, as in a site saved as format 1


class DockPort(FrozenStruct, frozen=True):
    """A dock on one side of a tier."""

    kind: DockKind
    side: Literal[0, 1, 2, 3]  # north, east, south, west


class SpireTier(FrozenStruct, frozen=True, kw_only=True):
    """One level of one spire."""

    radius: _Radius  # from the centre to the middle of a side, in squares
    modules: Annotated[tuple[_ShortText, ...], Meta(max_length=20)] = ()  # markers
    ports: Annotated[tuple[DockPort, ...], Meta(max_length=8)] = ()
    windows: bool = False


class ElevationSpire(FrozenStruct, frozen=True, kw_only=True):
    """A spire in the elevation. Its number is its index in `Elevation.towers` plus 1."""

    position: tuple[_Coordinate, _Coordinate] = msgspec.field(name="at")  # its centre on the decks
    family: SpireShape
    tiers: Annotated[tuple[SpireTier, ...], Meta(min_length=1, max_length=MAX_SPIRE_LEVELS)]
    reactor: bool = False
    command: bool = False
    service: bool = False  # the service deck runs under it
    has_flat_roof: bool = False


class ElevationBridge(FrozenStruct, frozen=True):
    """A bridge between two spires, by their indices."""

    towers: tuple[_Index, _Index]
    deck: Annotated[int, Meta(ge=-1, lt=MAX_SPIRE_LEVELS)]  # -1 is the service deck


class Elevation(Figure, frozen=True, kw_only=True, tag="elevation"):
    """The whole station, seen from the south."""

    towers: Annotated[tuple[ElevationSpire, ...], Meta(min_length=1, max_length=100)]
    bridges: Annotated[tuple[ElevationBridge, ...], Meta(max_length=1000)] = ()
    orbital: SpireTier | None = None
    names: Annotated[dict[_ShortText, _ShortText], Meta(max_length=30)] = {}  # noqa: RUF012 (by marker)

    def __post_init__(self) -> None:
        for bridge in self.bridges:
            for tower_index in bridge.towers:
                if tower_index >= len(self.towers) or bridge.deck >= len(
                    self.towers[tower_index].tiers
                ):
                    raise ValueError("A bridge ends at a level that is not there")

    def filter_for_audience(self, audience: Audience) -> Self:
        """Return the figure without modules for players, and without the service deck until
        revealed.
        """
        if audience == "gm":
            return self
        is_revealed = audience == "reveal"
        towers = tuple(
            replace(
                tower,
                tiers=tuple(replace(tier, modules=()) for tier in tower.tiers),
                service=tower.service and is_revealed,
            )
            for tower in self.towers
        )
        return replace(
            self,
            towers=towers,
            bridges=tuple(bridge for bridge in self.bridges if is_revealed or bridge.deck >= 0),
            orbital=self.orbital and replace(self.orbital, modules=()),
            names={},
        )


def format_deck_id(deck: int) -> str:
    return f"deck-{DECK_LETTERS[deck].lower()}" if deck >= 0 else "basement"
