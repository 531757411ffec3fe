"""The unbreakable boxes that are stacked into columns, and the rules for breaking between them."""

import itertools
from collections.abc import Iterable, Sequence

import msgspec
from msgspec.structs import replace

from hullplan.geometry.points import Box
from hullplan.model.errors import InputError
from hullplan.render.drawing import Group, Item
from hullplan.render.page import MILLIMETRE

_MIN_STRETCHABLE_SPACE = 7  # smaller spaces are those between paragraphs, which must stay even

LinkTarget = str | int  # an anchor, or the index of a page


class FlowBox(msgspec.Struct, frozen=True):
    """An unbreakable slice of a column, such as a line of text.

    The origin is its top left corner.
    """

    height: float
    items: tuple[Item, ...] = ()
    space_before: float = 0  # omitted at the top of a column
    keep_with_next: bool = False
    links: tuple[tuple[Box, LinkTarget], ...] = ()
    anchors: tuple[str, ...] = ()
    bookmark: tuple[int, str] | None = None  # 0 is a chapter, 1 a level and 2 a section
    continuation_header: "FlowBox | None" = None  # inserted at the top of a column


PlacedBoxes = tuple[tuple[float, FlowBox], ...]  # each with its distance from the top


def offset_box(box: FlowBox, x: float, y: float = 0) -> FlowBox:
    """Return `box` with its content moved by (`x`, `y`) and its height increased by `y`."""
    return replace(
        box,
        height=box.height + y,
        items=(Group(box.items, position=(x, y)),),
        links=tuple(((a + x, b + y, c + x, d + y), target) for (a, b, c, d), target in box.links),
        continuation_header=box.continuation_header and offset_box(box.continuation_header, x),
    )


def measure_height(boxes: Sequence[FlowBox]) -> float:
    """Return the height of stacked `boxes`, excluding the space before the first."""
    return sum(p.space_before + p.height for p in boxes) - (boxes[0].space_before if boxes else 0)


def stack_boxes(boxes: Sequence[FlowBox]) -> FlowBox:
    """Stack `boxes` into one unbreakable box."""
    shifted, y = [], -boxes[0].space_before if boxes else 0
    for box in boxes:
        shifted.append(offset_box(box, 0, y + box.space_before))
        y = shifted[-1].height
    return overlay_boxes(shifted)


def overlay_boxes(boxes: Sequence[FlowBox]) -> FlowBox:
    return FlowBox(
        max((box.height for box in boxes), default=0),
        tuple(item for box in boxes for item in box.items),
        links=tuple(link for box in boxes for link in box.links),
    )


def set_space_before(boxes: Sequence[FlowBox], space: float) -> list[FlowBox]:
    """Return `boxes` with `space` points before the first."""
    return [replace(box, space_before=space) for box in boxes[:1]] + list(boxes[1:])


def tighten_spacing(boxes: Iterable[FlowBox]) -> list[FlowBox]:
    """Return `boxes` with less space between them, which may avoid a nearly empty page."""
    return [replace(box, space_before=box.space_before * 0.72) for box in boxes]


def keep_with_next(boxes: Iterable[FlowBox]) -> list[FlowBox]:
    """Return `boxes` kept in one column with each other and with the box that follows."""
    return [replace(box, keep_with_next=True) for box in boxes]


def keep_together(boxes: Sequence[FlowBox]) -> list[FlowBox]:
    """Return `boxes` kept in one column with each other."""
    return keep_with_next(boxes[:-1]) + list(boxes[-1:])


def compute_bottom(placed: PlacedBoxes) -> float:
    return placed[-1][0] + placed[-1][1].height if placed else 0


def justify_column(placed: PlacedBoxes, column_height: float) -> PlacedBoxes:
    """Stretch the larger spaces of a slightly short column towards `column_height`."""
    if not placed:
        return placed
    spaces = [0.0] + [
        min(box.space_before, _MIN_STRETCHABLE_SPACE + 2)
        if box.space_before >= _MIN_STRETCHABLE_SPACE and not previous.keep_with_next
        else 0.0
        for (_, previous), (_, box) in itertools.pairwise(placed)
    ]
    stretch = min(1, (column_height - compute_bottom(placed)) / (sum(spaces) or 1))
    shifts = itertools.accumulate(space * stretch for space in spaces)
    return tuple((top + shift, box) for (top, box), shift in zip(placed, shifts, strict=True))


def fill_column(
    boxes: Sequence[FlowBox], column_height: float, existing: PlacedBoxes = ()
) -> tuple[PlacedBoxes, int]:
    """Append as many `boxes` as fit to `existing`. Return the column and the number appended.

    Raise InputError if one box is taller than an empty column.
    """
    placed, y = list(existing), compute_bottom(existing)
    if boxes and boxes[0].continuation_header and not existing:
        placed.append((0, boxes[0].continuation_header))
        y = boxes[0].continuation_header.height
    start, count = len(placed), 0
    for index, box in enumerate(boxes, 1):
        top = y + box.space_before if placed else y
        if top + box.height > column_height + 0.01:
            break
        placed.append((top, box))
        y = top + box.height
        if not box.keep_with_next or index == len(boxes):
            count = index
    if boxes and not count and not existing:  # the boxes to keep together are taller than a column
        count = len(placed) - start
        if not count:
            excess = (y + boxes[0].height - column_height) / MILLIMETRE
            problem = f"a table row, title or map is {excess:.0f} mm taller than the page"
            raise InputError(problem, "Shorten it, or split it in two.")
    return tuple(placed[: start + count]), count
