"""Several small levels on one page, under one title and legend."""

import itertools
from collections.abc import Iterator, Sequence

import msgspec

from hullplan.fonts import load_font_set
from hullplan.geometry.paths import create_rect_path
from hullplan.geometry.points import Point
from hullplan.model.site import Level
from hullplan.model.strings import format_string
from hullplan.model.view import View
from hullplan.publish.sheets.extent import LevelExtent
from hullplan.publish.sheets.level_sheet import build_scale_panel
from hullplan.publish.sheets.page_plan import draw_plan_for_windows
from hullplan.render.blocks import (
    GUTTER,
    arrange_in_columns,
    build_legend_rows,
    build_title_block,
    draw_horizontal_rule,
    stack_horizontally,
)
from hullplan.render.drawing import Drawing, Group, Item, Text
from hullplan.render.labels import build_label_layers, place_labels
from hullplan.render.page import (
    CONTENT_INSET,
    build_framed_page,
    compute_content_size,
    format_audience_caption,
)
from hullplan.render.plan import PlanOptions, build_legend_entries
from hullplan.render.text_layout import wrap_and_truncate
from hullplan.themes import Theme

_HEADER_HEIGHT = 76  # points for the title, legend and scale
_CAPTION_HEIGHT = 18
_GRIDS = ((1, 2), (2, 1), (1, 3), (3, 1), (2, 2), (1, 4), (4, 1), (2, 3), (3, 2), (3, 3))
_MAX_SQUARE_SIZE = 12  # points per square
_MIN_SQUARE_SIZE = 3.6
_MIN_PAIR_SQUARE_SIZE = 2.4  # for a page of only two levels


class LevelGallery(msgspec.Struct, frozen=True):
    """The levels of one page, all at the same scale."""

    levels: Sequence[Level]
    extents: Sequence[LevelExtent]
    paper: Point
    grid: tuple[int, int]
    square_size: float


def iter_galleries(
    view: View, levels: Sequence[Level], paper: Point
) -> Iterator[LevelGallery | Level]:
    """Group `levels` into pages of as many as stay legible.

    Yield a level that fits no group alone.
    """
    extents = [LevelExtent(view, level) for level in levels]
    start = 0
    while start < len(levels):
        candidates = []
        for size, grid in itertools.product((paper[::-1], paper), _GRIDS):
            level_slice = slice(start, start + grid[0] * grid[1])
            width, height = _compute_cell_size(size, grid)
            square_size = min(
                min(width / e.width, (height - _CAPTION_HEIGHT) / e.height, _MAX_SQUARE_SIZE)
                for e in extents[level_slice]
            )
            count = len(extents[level_slice])
            if count > 1 and square_size >= (
                _MIN_SQUARE_SIZE if count > 2 else _MIN_PAIR_SQUARE_SIZE
            ):
                candidates.append(
                    LevelGallery(levels[level_slice], extents[level_slice], size, grid, square_size)
                )
        best = max(candidates, key=lambda page: (len(page.levels), page.square_size), default=None)
        yield best or levels[start]
        start += len(best.levels) if best else 1


def _compute_cell_size(paper: Point, grid: tuple[int, int]) -> Point:
    width, height = compute_content_size(paper)
    return (width + GUTTER) / grid[0] - GUTTER, (height - _HEADER_HEIGHT) / grid[1] - GUTTER


def build_gallery_page(
    view: View, gallery: LevelGallery, theme: Theme, options: PlanOptions, show_names: bool
) -> Drawing:
    fonts, square_size = load_font_set(theme.fonts), gallery.square_size
    width, height = _compute_cell_size(gallery.paper, gallery.grid)
    items: list[Item] = []
    legend: dict[str, tuple[Item, ...]] = {}
    for index, (level, extent) in enumerate(zip(gallery.levels, gallery.extents, strict=True)):
        row, column = divmod(index, gallery.grid[0])
        x = CONTENT_INSET + column * (width + GUTTER)
        y = CONTENT_INSET + _HEADER_HEIGHT + GUTTER + row * (height + GUTTER)
        name = wrap_and_truncate(fonts, level.name, "bold", 9, width)[0]
        left, top, right, bottom = extent.box
        origin = (
            x + (width - (left + right) * square_size) / 2,
            y + (height + _CAPTION_HEIGHT - (top + bottom) * square_size) / 2,
        )
        plan = draw_plan_for_windows(view, level, theme, options, [extent.box])
        labels = build_label_layers(place_labels(view, level, fonts, square_size, show_names))
        items += [
            Group(
                (Group(plan, clip=create_rect_path(*extent.box)), *labels),
                position=origin,
                scale=square_size,
            ),
            draw_horizontal_rule(x, x + width, y + 12, 0.4, "muted"),
            Text(text=name, position=(x, y + 8), size=9, colour="ink", font="bold"),
        ]
        legend |= build_legend_entries(view, level, theme, options)
    rows = build_legend_rows(fonts, list(legend.items()))
    legend_and_scale = stack_horizontally(
        [
            arrange_in_columns(rows, 1 + len(rows) // 7),
            build_scale_panel(fonts, view, None, square_size),
        ],
        18,
    )
    page_width = compute_content_size(gallery.paper)[0]
    name = wrap_and_truncate(fonts, view.name, "title", 12, 240)[0]
    title = build_title_block(
        fonts,
        name,
        (format_string("page.vents"), format_audience_caption(view)),
        min(300, page_width - legend_and_scale.width - 18),
        22,
    )
    items += [
        title.translate(CONTENT_INSET, CONTENT_INSET),
        legend_and_scale.translate(
            CONTENT_INSET + page_width - legend_and_scale.width, CONTENT_INSET
        ),
    ]
    return build_framed_page(
        format_string(
            "page.level_range", first=gallery.levels[0].name, last=gallery.levels[-1].name
        ),
        gallery.paper,
        items,
    )
