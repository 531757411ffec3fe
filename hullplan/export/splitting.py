"""Split a level that is too large for one image into overlapping, grid-aligned parts."""

import math
import string
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from hullplan.geometry.paths import create_bevelled_rect_path, create_rect_path
from hullplan.geometry.points import compute_centred_box
from hullplan.render.drawing import Drawing, Group, Item, Paint, Shape, Text

MAX_IMAGE_PIXELS = 8192  # pixels; many graphics cards hold no larger texture
GRID_SCALES = (100, 70, 50)
ROLL20_SCALE = 70
PART_OVERLAP = 6  # squares that neighbouring parts share
_OVERVIEW_PIXELS = 3000

FrameSize = tuple[int, int]


class ScenePart(NamedTuple):
    """The squares that one scene shows."""

    name: str  # "b1": a letter for its column, a number for its row; "" for a whole level
    box: tuple[int, int, int, int]

    @property
    def size(self) -> FrameSize:
        left, top, right, bottom = self.box
        return right - left, bottom - top

    def measure_margin(self, box: Sequence[float]) -> float:
        """Return the least distance from `box` to this part's edges; negative if it protrudes."""
        left, top, right, bottom = self.box
        return min(box[0] - left, box[1] - top, right - box[2], bottom - box[3])


class LevelSplit(NamedTuple):
    """The parts of a level and their scale in pixels per square."""

    px: int
    parts: tuple[ScenePart, ...]


def create_full_part(frame: FrameSize, name: str = "") -> ScenePart:
    return ScenePart(name, (0, 0, *frame))


def split_level(
    frame: FrameSize, px: int | None = None, scales: Sequence[int] = GRID_SCALES
) -> LevelSplit:
    """Return the fewest parts at the finest of `scales` that fits. With `px`, return one part."""
    if px is not None:
        return LevelSplit(px, (create_full_part(frame),))
    columns, rows = (_compute_spans(side, MAX_IMAGE_PIXELS // min(scales)) for side in frame)
    parts = tuple(
        ScenePart(f"{_format_column_letters(column)}{row}", (left, top, right, bottom))
        for row, (top, bottom) in enumerate(rows, 1)
        for column, (left, right) in enumerate(columns)
    )
    max_side = max(side for part in parts for side in part.size)
    px = max(scale for scale in scales if scale * max_side <= MAX_IMAGE_PIXELS)
    return LevelSplit(px, parts if len(parts) > 1 else (create_full_part(frame),))


def _compute_spans(length: int, max_length: int) -> list[tuple[int, int]]:
    stride = length - PART_OVERLAP
    count = max(1, math.ceil(stride / (max_length - PART_OVERLAP)))
    return [(stride * i // count, stride * (i + 1) // count + PART_OVERLAP) for i in range(count)]


def _format_column_letters(index: int) -> str:
    prefix_length, letter = divmod(index, 26)
    return "z" * prefix_length + string.ascii_lowercase[letter]


def compute_overview_scale(frame: FrameSize) -> int:
    return max(1, _OVERVIEW_PIXELS // max(frame))


def draw_overview(drawing: Drawing, parts: Sequence[ScenePart]) -> Drawing:
    """Return `drawing` with each of `parts` outlined and labelled."""
    unit = max(drawing.box) / 100
    marks: list[Item] = []
    for part in parts:
        left, top, right, bottom = part.box
        outline = create_rect_path(
            left + unit / 4, top + unit / 4, right - unit / 4, bottom - unit / 4
        )
        x, y = (left + right) / 2, top + unit * 3
        marks += [
            Shape(outline, Paint(stroke="badge", width=unit / 2)),
            Shape(outline, Paint(stroke="badge_text", width=unit / 5)),
            Shape(
                create_bevelled_rect_path(*compute_centred_box((x, y), (unit * 6, unit * 4)), unit),
                Paint(fill="badge"),
            ),
            Text(
                text=part.name.upper(),
                position=(x, y + unit),
                size=unit * 3,
                colour="badge_text",
                font="label",
                anchor="middle",
            ),
        ]
    return replace(drawing, items=(*drawing.items, Group(tuple(marks), "parts")))
