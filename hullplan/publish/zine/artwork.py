"""Combine artwork from several sites and two themes in one document, and crop and frame it."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from hullplan.geometry.paths import Path, compute_path_box, create_rect_path
from hullplan.geometry.points import Box, expand_box
from hullplan.render.drawing import Group, Item, Paint, Picture, Shape, Stamp, StampInstance, Text
from hullplan.render.page import create_frame_path

ART_COLOR_PREFIX = "art_"  # for the art theme's colours in a publication's palette
_UNBOUNDED_BOX: Box = (-math.inf, -math.inf, math.inf, math.inf)
_MAX_INLINE_STEPS = 12  # a longer path is stored once, however many windows show it


class ArtworkPrefixer:
    """Prefixes one site's stamp names, and optionally its colour names, to make them unique."""

    def __init__(self, site_id: str, color_prefix: str = "", outline_text: bool = True) -> None:
        self.site_id, self.color_prefix, self.outline_text = site_id, color_prefix, outline_text
        self._stamps: dict[str, Stamp] = {}

    def __call__(self, items: Iterable[Item]) -> tuple[Item, ...]:
        return tuple(map(self._prefix_item, items))

    def _prefix_item(self, item: Item) -> Item:
        prefix = self.color_prefix
        match item:
            case Shape(path, paint) if prefix:
                fill, stroke = (name and prefix + name for name in (paint.fill, paint.stroke))
                return Shape(path, replace(paint, fill=fill, stroke=stroke))
            case Text() if prefix:
                return replace(item, colour=prefix + item.colour, outlined=self.outline_text)
            case Group():
                return replace(item, items=self(item.items))
            case StampInstance(stamp):
                if stamp.name not in self._stamps:
                    name = f"{prefix}{self.site_id}/{stamp.name}"
                    self._stamps[stamp.name] = Stamp(name, self(stamp.items), stamp.box)
                return replace(item, stamp=self._stamps[stamp.name])
        return item


class IndexedPlan:
    """A plan's items with their bounds, so that a small window draws only what it shows."""

    def __init__(self, layers: Iterable[Item]) -> None:
        self._parts = [part for layer in layers for part in _iter_bounded_items(layer)]
        self._bounds = np.array([bounds for _, _, bounds in self._parts]).reshape(-1, 4)

    def select_items(self, window: Box, excluded_layers: Sequence[str] = ()) -> tuple[Item, ...]:
        """Return the items that may intersect `window`, except those of `excluded_layers`."""
        overlaps = (self._bounds[:, :2] < window[2:]) & (self._bounds[:, 2:] > window[:2])
        parts = (self._parts[index] for index in np.flatnonzero(overlaps.all(axis=1)))
        return tuple(item for layer, item, _ in parts if layer not in excluded_layers)


def _iter_bounded_items(layer: Item) -> Iterator[tuple[str, Item, Box]]:
    assert isinstance(layer, Group)
    x, y = layer.position
    for item in layer.items:
        left, top, right, bottom = _estimate_item_bounds(item)
        if isinstance(item, Group) or (
            isinstance(item, Shape) and len(item.path) > _MAX_INLINE_STEPS
        ):
            item = Group((item,), layer.name)
        translated = Group((item,), position=layer.position) if x or y else item
        yield layer.name, translated, (left + x, top + y, right + x, bottom + y)


def _estimate_item_bounds(item: Item) -> Box:
    match item:
        case StampInstance(stamp, (x, y), _, scale):
            radius = max(map(abs, stamp.box)) * scale * math.sqrt(2)
            return x - radius, y - radius, x + radius, y + radius
        case Shape(path, paint) if path:
            return _compute_path_bounds(path, 2 * paint.width)
        case Group(clip=clip, position=(0, 0), scale=1) if clip:
            return _compute_path_bounds(clip, 0)
        case Picture():
            return item.box
    return _UNBOUNDED_BOX


def _compute_path_bounds(path: Path, margin: float) -> Box:
    has_points = any(len(step) > 1 for step in path)
    return expand_box(compute_path_box(path) if has_points else (0, 0, 0, 0), margin)


def frame_artwork(art: Item, box: Box) -> Group:
    border = Shape(create_frame_path(box), Paint(stroke="rule", width=0.6))
    return Group((Group((art,), clip=create_frame_path(box)), border))


def scale_to_cover(picture: Picture, box: Box) -> Group:
    """Return `picture` scaled to fill `box`, and cropped about its centre."""
    left, top, right, bottom = box
    rows, columns, _ = picture.pixels.shape
    scale = max((right - left) / columns, (bottom - top) / rows) / 2
    x, y = (left + right) / 2, (top + bottom) / 2
    image_box = x - columns * scale, y - rows * scale, x + columns * scale, y + rows * scale

    return Group((replace(picture, box=image_box),), clip=create_rect_path(*box))
