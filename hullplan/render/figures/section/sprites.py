"""The sprites of a section, which are written in the symbol language."""

from pathlib import Path
from typing import TypeVar

from hullplan.furnish.symbols.compiler import LazySymbolMap, compile_parts
from hullplan.geometry.points import Point
from hullplan.model.base import FrozenStruct
from hullplan.model.facility import STOREY_HEIGHT
from hullplan.model.symbol import Symbol
from hullplan.render.drawing import Item, StampInstance
from hullplan.render.painter import ThemePainter
from hullplan.storage.files import read_builtin_toml

T = TypeVar("T")


class InteriorArt(FrozenStruct, frozen=True):
    """One table of interiors.toml. A `hall` has galleries instead of full floors."""

    tint: str
    parts: str
    hall: bool = False


class HazardArt(FrozenStruct, frozen=True):
    """One table of hazards.toml: a sprite, a tint, and the depth of a flood in storeys."""

    parts: str = ""
    wash: str = ""
    strength: float = 0.18
    depth: float = 0


def _read_art_file(name: str, result_type: type[T]) -> T:
    return read_builtin_toml(Path(__file__).with_name(f"{name}.toml"), result_type)


INTERIOR_ART = _read_art_file("interiors", dict[str, InteriorArt])
HAZARD_ART = _read_art_file("hazards", dict[str, HazardArt])
_SPRITE_SOURCES = (
    _read_art_file("props", dict[str, str])
    | {f"inside-{name}": interior.parts for name, interior in INTERIOR_ART.items()}
    | {f"hazard-{name}": hazard.parts for name, hazard in HAZARD_ART.items()}
)


def _compile_sprite(name: str) -> Symbol:
    return Symbol(name=name, size=(0, 0), parts=compile_parts(_SPRITE_SOURCES[name], SPRITES))


SPRITES = LazySymbolMap(_SPRITE_SOURCES, _compile_sprite)


def draw_sprite(
    painter: ThemePainter,
    name: str,
    position: Point,
    scale: float = 1,
    rotation_degrees: float = 0,
    mirror: bool = False,
) -> Item:
    """Draw the sprite `name`. At `scale` 1, one unit of its source is a storey."""
    stamp = painter.get_symbol_stamp(f"section-{name}", SPRITES[name])
    return StampInstance(stamp, position, rotation_degrees, scale * STOREY_HEIGHT, mirror)
