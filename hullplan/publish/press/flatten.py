"""Flatten a page's transparency into one opaque image below the items that can stay vector."""

import itertools
import math
from collections.abc import Iterator, Mapping

import numpy as np
from msgspec.structs import replace

from hullplan.fonts import FontSet
from hullplan.geometry.paths import compute_path_box
from hullplan.geometry.points import Box, expand_box, intersect_boxes, is_box_empty
from hullplan.publish.press.item_bounds import (
    LeafItem,
    PageTransform,
    compute_stamp_box,
    compute_text_box,
    iter_leaf_items,
    map_leaf_items,
)
from hullplan.render.backends.raster import render_pixels
from hullplan.render.drawing import (
    Drawing,
    Group,
    Item,
    Picture,
    Shape,
    StampInstance,
    Text,
    UserPicture,
)

PRESS_PPI = 300
_PIXELS_PER_POINT = PRESS_PPI / 72

_MaskSlices = tuple[slice, slice]


def flatten_transparency(page: Drawing, palette: Mapping[str, str], fonts: FontSet) -> Drawing:
    """Rasterize the translucent items of `page` and the items below them, keeping the paint
    order.
    """
    root = PageTransform(page.box)
    leaf_items = list(iter_leaf_items(page.items, root))
    if not any(_needs_flattening(item) for item, _ in leaf_items):
        return page
    coverage = _RasterCoverage(page.box, fonts)
    raster_flags = [
        coverage.add_if_rasterized(item, transform) for item, transform in reversed(leaf_items)
    ][::-1]

    def select_items(rasterized: bool) -> tuple[Item, ...]:
        flags = iter(raster_flags)
        return map_leaf_items(
            page.items, root, lambda item, _: item if next(flags) == rasterized else None
        )

    box = coverage.compute_bounds()
    if box is None:
        return replace(page, items=select_items(False))
    raster_page = replace(
        page, box=box, items=select_items(True), background=page.background or "paper"
    )
    image = Picture(render_pixels(raster_page, palette, fonts, _PIXELS_PER_POINT), box)
    photos = [
        (_compute_upscale_factor(item, transform), item.source)
        for item, transform in itertools.compress(leaf_items, raster_flags)
        if isinstance(item, UserPicture)
    ]
    if photos:  # resampling adds no detail, so report the lowest-resolution source
        zoom, source = max(photos)
        image = UserPicture(image.pixels, box, source, zoom)
    return replace(page, items=(image, *select_items(False)))


def _compute_upscale_factor(photo: UserPicture, transform: PageTransform) -> float:
    left, top, right, bottom = transform.transform_box(photo.box)
    rows, columns, _ = photo.pixels.shape
    return float(max((right - left) / columns, (bottom - top) / rows) * _PIXELS_PER_POINT)


def _needs_flattening(item: Item) -> bool:
    match item:
        case Shape():
            return item.paint.opacity < 1
        case Text():
            return item.opacity < 1
        case UserPicture():
            return bool(item.pixels.shape[2] == 4)
        case Picture():  # even if opaque: a printer's preflight would reject its resolution
            return True
        case StampInstance():
            return any(map(_needs_flattening, item.stamp.items))
        case Group():
            return any(map(_needs_flattening, item.items))


class _RasterCoverage:
    """Masks, at one cell per point, of the page area to rasterize. Add items topmost first."""

    def __init__(self, page: Box, fonts: FontSet) -> None:
        self.page_box, self.fonts = page, fonts
        size = math.ceil(page[3] - page[1]), math.ceil(page[2] - page[0])
        self.painted_mask, self.occluding_mask = np.zeros(size, bool), np.zeros(size, bool)

    def add_if_rasterized(self, item: LeafItem, transform: PageTransform) -> bool:
        """Add `item` and return True if it is translucent or lies below a rasterized item."""
        is_line = isinstance(item, Shape) and not item.paint.fill
        translucent = _needs_flattening(item)
        cells = list(self._iter_mask_slices(item, transform))
        # A translucent line may be drawn below an opaque line or text that it crosses.
        above = self.occluding_mask if is_line or isinstance(item, Text) else self.painted_mask
        if not translucent and not any(above[slices].any() for slices in cells):
            return False
        for slices in cells:
            self.painted_mask[slices] = True
            if not (is_line and translucent):
                self.occluding_mask[slices] = True
        return True

    def compute_bounds(self) -> Box | None:
        """Return the box to rasterize, or None if it is empty."""
        rows, columns = (np.flatnonzero(self.painted_mask.any(axis)) for axis in (1, 0))
        if not len(rows):
            return None
        # Six points are a whole number of pixels.
        left, top = (
            self.page_box[i] + int(indexes[0]) // 6 * 6 for i, indexes in enumerate((columns, rows))
        )
        right, bottom = (
            self.page_box[i] + int(indexes[-1]) // 6 * 6 + 6
            for i, indexes in enumerate((columns, rows))
        )
        return left, top, right, bottom

    def _iter_mask_slices(self, item: LeafItem, transform: PageTransform) -> Iterator[_MaskSlices]:
        x, y = self.page_box[:2]
        for box in self._iter_bounding_boxes(item):
            visible_box = intersect_boxes(transform.transform_box(box), transform.clip_box)
            if not is_box_empty(visible_box):
                left, top, right, bottom = visible_box
                yield (
                    slice(int(top - y), math.ceil(bottom - y)),
                    slice(int(left - x), math.ceil(right - x)),
                )

    def _iter_bounding_boxes(self, item: LeafItem) -> Iterator[Box]:
        match item:
            case Text():
                yield compute_text_box(item, self.fonts)
            case Picture():
                yield item.box
            case StampInstance():
                yield compute_stamp_box(item)
            case Shape(path, paint):
                for is_drawn, steps in itertools.groupby(path, lambda step: len(step) > 1):
                    if is_drawn:
                        subpath = tuple(steps)
                        sides = zip((subpath[-1], *subpath), subpath, strict=False)
                        segments = [subpath] if paint.fill else [(a[-2:], b) for a, b in sides]
                        yield from (
                            expand_box(compute_path_box(segment), paint.width)
                            for segment in segments
                        )
