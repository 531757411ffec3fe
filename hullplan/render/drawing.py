"""The drawing primitives that every back end renders. They are independent of the site model."""

from typing import Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from hullplan.fonts import FontRole
from hullplan.geometry.paths import Path
from hullplan.geometry.points import Box, Point


class Paint(msgspec.Struct, frozen=True, kw_only=True):
    """Fill and stroke settings. Colours are palette names; lengths are in the item's units."""

    fill: str | None = None
    stroke: str | None = None
    width: float = 0
    dash: tuple[float, ...] = ()
    cap: Literal["butt", "round", "square"] = "butt"
    join: Literal["miter", "round"] = "miter"
    opacity: float = 1  # applies separately to the fill and the stroke


class Shape(msgspec.Struct, frozen=True):
    """A painted path, filled by the even-odd rule."""

    path: Path
    paint: Paint


class Text(msgspec.Struct, frozen=True, kw_only=True):
    """One line of text, with its baseline at `position`."""

    text: str
    position: Point
    size: float
    colour: str
    font: FontRole = "body"
    anchor: Literal["start", "middle", "end"] = "start"
    tracking: float = 0  # extra space after each letter, as a fraction of `size`
    rotation_degrees: float = 0  # clockwise about `position`
    opacity: float = 1
    outlined: bool = False  # always drawn as paths, never as selectable text


class Picture(msgspec.Struct, frozen=True):
    """An RGB or RGBA image, scaled with interpolation to fill `box`."""

    pixels: NDArray[np.uint8]
    box: Box


class Stamp(msgspec.Struct, frozen=True):
    """Items that are stored once and drawn many times. Equal names must mean equal items."""

    name: str
    items: "tuple[Item, ...]"
    box: Box  # bounding box, including strokes


class StampInstance(msgspec.Struct, frozen=True):
    """A stamp that is mirrored left to right, scaled, rotated clockwise, then translated."""

    stamp: Stamp
    position: Point
    rotation_degrees: float = 0
    scale: float = 1
    mirror: bool = False


class Group(msgspec.Struct, frozen=True):
    """Items that are clipped in local units, then scaled and translated.

    A named group is a layer.
    """

    items: "tuple[Item, ...]"
    name: str = ""
    clip: Path = ()  # even-odd
    position: Point = (0, 0)
    scale: float = 1


Item = Shape | Text | Picture | StampInstance | Group


class Drawing(msgspec.Struct, frozen=True, kw_only=True):
    """One page or image. The y axis points down."""

    title: str
    box: Box
    points_per_unit: float  # print scale
    items: tuple[Item, ...]
    background: str | None = "paper"  # None is transparent


class UserPicture(Picture, frozen=True):
    """An image supplied by the user. Its resolution matters, unlike that of generated shading."""

    source: str = "a picture"  # name used in messages
    zoom: float = 1  # factor by which resampling has enlarged it
