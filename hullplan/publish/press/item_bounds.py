"""Traverse a drawing's items and compute their bounding boxes on the page."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from hullplan.fonts import FontSet
from hullplan.geometry.paths import compute_path_box
from hullplan.geometry.points import Box, Point, intersect_boxes
from hullplan.geometry.transforms import compute_transformed_box, create_placement_matrix
from hullplan.render.backends.formatting import iter_glyphs
from hullplan.render.drawing import Group, Item, Picture, Shape, StampInstance, Text

LeafItem = Shape | Text | Picture | StampInstance


class PageTransform(NamedTuple):
    """The accumulated translation, scale and clip of the groups that enclose an item."""

    clip_box: Box  # in page coordinates; bounds the intersection of the clips
    offset: Point = (0, 0)
    scale: float = 1

    def transform_box(self, box: Box) -> Box:
        (x, y), scale = self.offset, self.scale
        return x + box[0] * scale, y + box[1] * scale, x + box[2] * scale, y + box[3] * scale

    def enter_group(self, group: Group) -> "PageTransform":
        x, y, _, _ = self.transform_box((*group.position, *group.position))
        inner = PageTransform(self.clip_box, (x, y), self.scale * group.scale)
        if not group.clip:
            return inner
        return inner._replace(
            clip_box=intersect_boxes(
                self.clip_box, inner.transform_box(compute_path_box(group.clip))
            )
        )


def iter_leaf_items(
    items: Iterable[Item], transform: PageTransform
) -> Iterator[tuple[LeafItem, PageTransform]]:
    """Yield each non-group item with its transform, in paint order."""
    for item in items:
        if isinstance(item, Group):
            yield from iter_leaf_items(item.items, transform.enter_group(item))
        else:
            yield item, transform


def map_leaf_items(
    items: tuple[Item, ...],
    transform: PageTransform,
    convert: Callable[[LeafItem, PageTransform], LeafItem | None],
) -> tuple[Item, ...]:
    """Apply `convert` to each non-group item in paint order. A None result drops the item.

    Unchanged items keep their identity, so that a file still stores them once.
    """
    results: list[Item] = []
    for item in items:
        if isinstance(item, Group):
            inner = map_leaf_items(item.items, transform.enter_group(item), convert)
            results.append(item if inner is item.items else replace(item, items=inner))
        elif (converted := convert(item, transform)) is not None:
            results.append(converted)
    is_unchanged = len(results) == len(items) and all(
        a is b for a, b in zip(results, items, strict=True)
    )
    return items if is_unchanged else tuple(results)


def compute_text_box(text: Text, fonts: FontSet) -> Box:
    start = next(iter_glyphs(text, fonts), (None, "", 0.0))[2] * text.size
    width = fonts.measure_width(text.text, text.font, text.size, text.tracking)
    return compute_transformed_box(
        (start, -0.75 * text.size, start + width, 0.2 * text.size),
        create_placement_matrix(text.position, text.rotation_degrees),
    )


def compute_stamp_box(instance: StampInstance) -> Box:
    left, top, right, bottom = (side * instance.scale for side in instance.stamp.box)
    box = (-right, top, -left, bottom) if instance.mirror else (left, top, right, bottom)
    return compute_transformed_box(
        box, create_placement_matrix(instance.position, instance.rotation_degrees)
    )
