"""The contents of designs.toml: which floor features and cover suit each purpose."""

import functools
from pathlib import Path
from typing import Literal

from hullplan.model.base import FrozenStruct
from hullplan.storage.files import read_builtin_toml


class PlatformDesign(FrozenStruct, frozen=True, kw_only=True):
    """A strip of floor along one wall, which is raised or lies beyond a drop."""

    surface: Literal["dais", "catwalk", "pit"] | None = None  # None is the main floor
    height: float = 0
    depths: tuple[int, ...]  # in order of preference
    wall: Literal["far", "long", "short"] = "far"  # the preferred one
    access: Literal["steps", "ramp"] = "steps"
    drop: Literal["void", "basin"] | None = None  # between it and the main floor, with two bridges
    stage_width: int = 0  # if not 0, it is centred, at most this wide, and has no railing
    has_aisle: bool = True  # the row of floor in front of it stays clear
    min_floor_depth: int = 6  # of the main floor that remains
    furniture: tuple[str, ...] = ()  # kit steps for the platform
    floor_furniture: tuple[str, ...] = ()  # kit steps that replace the room's kit


class CourtDesign(FrozenStruct, frozen=True, kw_only=True):
    """A railed area away from the walls: another floor level, or a drop with a bridge."""

    surface: Literal["dais", "pit", "void", "basin"]
    height: float
    min_side: int = 4
    max_side: int = 7
    margin: int = 3  # squares to the walls
    furniture: tuple[str, ...] = ()


class ColumnDesign(FrozenStruct, frozen=True, kw_only=True):
    """Two rows of columns along the room."""

    shape: Literal["round", "square"]


class SurroundDesign(FrozenStruct, frozen=True, kw_only=True):
    """A change of level that is fitted round the largest furniture away from the walls."""

    surface: Literal["dais", "pit"]
    height: float
    has_railing: bool = True


class HallDesign(FrozenStruct, frozen=True, kw_only=True):
    """The choices for halls of `purposes`."""

    purposes: tuple[str, ...] = ()
    plans: tuple[str, ...] = ()  # each names platforms, courts and columns, joined by " + "
    surrounds: tuple[str, ...] = ()
    cover: str  # a piece expression, as in a kit step
    marking: str = "floor_grate"  # a flat piece, for floor that must stay clear


class HallDesigns(FrozenStruct, frozen=True, kw_only=True):
    """The tables of designs.toml."""

    platforms: dict[str, PlatformDesign]
    courts: dict[str, CourtDesign]
    columns: dict[str, ColumnDesign]
    surrounds: dict[str, SurroundDesign]
    default: HallDesign
    halls: tuple[HallDesign, ...]

    def get_hall_design(self, purpose: str) -> HallDesign:
        return next((hall for hall in self.halls if purpose in hall.purposes), self.default)


@functools.cache
def load_hall_designs() -> HallDesigns:
    return read_builtin_toml(Path(__file__).with_name("designs.toml"), HallDesigns)
