"""Build the pages of a site's PDF: its figures, its maps, then the referee's key."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from hullplan.fonts import load_font_set
from hullplan.geometry.points import Point
from hullplan.model.site import AnyFigure, Level
from hullplan.model.strings import format_string
from hullplan.model.text import match_choice
from hullplan.model.view import View
from hullplan.publish.sheets.arrangement import SheetCandidate
from hullplan.publish.sheets.detail_pages import (
    build_detail_page,
    draw_region_outlines,
    plan_level_atlas,
)
from hullplan.publish.sheets.extent import LevelExtent
from hullplan.publish.sheets.gallery import LevelGallery, build_gallery_page, iter_galleries
from hullplan.publish.sheets.ink_coverage import reduce_ink_coverage
from hullplan.publish.sheets.key_pages import build_key_pages
from hullplan.publish.sheets.level_sheet import (
    arrange_sheet,
    build_sheet_page,
    compute_map_window,
    list_panel_groupings,
)
from hullplan.publish.sheets.page_plan import draw_plan_for_windows
from hullplan.publish.sheets.room_list import build_room_list_rows
from hullplan.render.blocks import (
    BODY_FONT_SIZE,
    ROW_HEIGHT,
    LayoutBlock,
    build_legend_rows,
    convert_to_block,
)
from hullplan.render.drawing import Drawing, Group, Item, Text
from hullplan.render.figures import draw_figure, draw_level_locator
from hullplan.render.labels import build_label_layers, place_labels
from hullplan.render.page import PAPER_SIZES, compute_content_size, draw_footer
from hullplan.render.plan import PlanOptions, build_legend_entries
from hullplan.themes import Theme

_MIN_FONT_SIZE = 6  # points

# Points per square. A floor needs 3 mm for its furniture; tunnels and ducts need less.
MIN_SQUARE_SIZES = {"floor": 8.0, "basement": 3.6, "vents": 2.0}
MAX_SQUARE_SIZE = 24.0


def build_figure_page(sheet: Drawing, paper: Point, other_papers: Iterable[Point]) -> Drawing:
    """Fit `sheet` to `paper`, or to the smallest of `other_papers` that keeps its text legible.

    The sheet's footer is removed, because the book adds one to every page.
    """
    body_items = (
        item for item in sheet.items if not (isinstance(item, Group) and item.name == "footer")
    )
    art = convert_to_block(replace(sheet, items=tuple(body_items)))
    min_scale = min(1, _MIN_FONT_SIZE / _find_min_font_size(art.items))
    sizes = [paper, *sorted(other_papers, key=lambda size: size[1])]
    sizes = [size[::-1] if art.width > art.height else size for size in sizes]
    for width, height in (*sizes, (art.width, art.height)):
        scale = min(width / art.width, height / art.height)
        if scale >= min_scale - 1e-3:  # paper sizes are rounded in many ways
            break
    position = (width - art.width * scale) / 2, (height - art.height * scale) / 2
    items = (Group(art.items, position=position, scale=scale),)
    return Drawing(title=sheet.title, box=(0, 0, width, height), points_per_unit=1, items=items)


def _find_min_font_size(items: Iterable[Item]) -> float:
    sizes = [1000.0]
    for item in items:
        if isinstance(item, Text) and not item.outlined:
            sizes.append(item.size)
        elif isinstance(item, Group):
            sizes.append(_find_min_font_size(item.items) * item.scale)
    return min(sizes)


def build_book_pages(
    view: View,
    levels: Sequence[Level],
    theme: Theme,
    options: PlanOptions,
    paper: str,
    show_names: bool = False,
    figures: Sequence[AnyFigure] = (),
) -> list[Drawing]:
    """Return the pages for `figures` and `levels`, followed by the key if `view` is the
    referee's.
    """
    size, fonts = PAPER_SIZES[match_choice(paper, PAPER_SIZES, "paper")], load_font_set(theme.fonts)
    pages = [
        build_figure_page(draw_figure(view, f, theme), size, PAPER_SIZES.values()) for f in figures
    ]
    references: dict[str, str] = {}
    vents = [level for level in levels if level.kind == "vents"]
    other_levels = [level for level in levels if level.kind != "vents"]
    for entry in levels if len(vents) < 2 else (*other_levels, *iter_galleries(view, vents, size)):
        first_page = len(pages) + 1
        if isinstance(entry, LevelGallery):
            pages.append(build_gallery_page(view, entry, theme, options, show_names))
            references |= {
                level.id: format_string("page.reference", page=first_page) for level in entry.levels
            }
        else:
            pages += _build_level_pages(view, entry, theme, options, size, show_names, first_page)
            has_several_pages = len(pages) > first_page
            references[entry.id] = (
                format_string("page.range_reference", first=first_page, last=len(pages))
                if has_several_pages
                else format_string("page.reference", page=first_page)
            )
    if view.audience == "gm":
        pages += build_key_pages(fonts, view, size, references)
    if len(pages) == 1:
        return pages
    return [
        replace(page, items=(*page.items, draw_footer(fonts, view, page.box[2:], number)))
        for number, page in enumerate(pages, 1)
    ]


def _build_level_pages(
    view: View,
    level: Level,
    theme: Theme,
    options: PlanOptions,
    paper: Point,
    show_names: bool,
    first_page: int,
) -> list[Drawing]:
    """Return one sheet for `level`, or an overview and detail pages if it is too large."""
    fonts, extent = load_font_set(theme.fonts), LevelExtent(view, level)
    legend = build_legend_rows(fonts, build_legend_entries(view, level, theme, options))
    min_square_size, page_width = MIN_SQUARE_SIZES[level.kind], compute_content_size(paper)[0]
    groupings = list_panel_groupings(
        fonts, view, level, build_room_list_rows(fonts, level.spaces), legend, page_width
    )
    locator = draw_level_locator(view, level, theme)
    layout = arrange_sheet(
        fonts,
        view,
        locator,
        extent,
        _list_sheet_candidates(extent, paper, min_square_size),
        groupings,
    )
    atlas = (
        None
        if layout
        else plan_level_atlas(extent, paper, legend, min_square_size * 1.06, min_square_size * 2)
    )
    if atlas and len(atlas.regions) == 1:
        # Only the key or outboard fittings did not fit: one region would duplicate the overview.
        layout = arrange_sheet(
            fonts,
            view,
            locator,
            extent,
            _list_sheet_candidates(extent, paper, min_square_size * 0.7),
            groupings,
        )
    if layout:
        plan = draw_plan_for_windows(view, level, theme, options, [compute_map_window(layout)])
        labels = place_labels(view, level, fonts, layout.square_size, show_names)
        return [build_sheet_page(view, level, theme, layout, (*plan, *build_label_layers(labels)))]

    assert atlas
    contents = [
        _build_contents_row(region.name, page)
        for page, region in enumerate(atlas.regions, first_page + 1)
    ]
    layout = arrange_sheet(
        fonts,
        view,
        locator,
        extent,
        _list_sheet_candidates(extent, paper, 0),
        list_panel_groupings(fonts, view, level, contents, legend, page_width),
    )
    assert layout
    plan = draw_plan_for_windows(
        view,
        level,
        theme,
        options,
        [compute_map_window(layout), *(region.window for region in atlas.regions)],
    )
    marks = draw_region_outlines(fonts, atlas, extent, layout.square_size)
    labels = place_labels(view, level, fonts, atlas.square_size, show_names)
    return [
        build_sheet_page(view, level, theme, layout, (*plan, marks)),
        *(
            build_detail_page(fonts, view, level, extent, atlas, region, layers, labels, locator)
            for region in atlas.regions
            for layers in [
                reduce_ink_coverage(
                    plan, level, theme, region.window, atlas.square_size, atlas.paper
                )
            ]
        ),
    ]


def _list_sheet_candidates(
    extent: LevelExtent, paper: Point, min_square_size: float
) -> list[SheetCandidate]:
    """Return candidates in both orientations, from the page-filling scale to `min_square_size`."""
    candidates = []
    for (width, height), score in (
        (compute_content_size(paper[::-1]), 1.0),
        (compute_content_size(paper), 0.99),
    ):
        max_square_size = min(MAX_SQUARE_SIZE, width / extent.width, height / extent.height)
        squares = (max_square_size * 0.97**step for step in range(60))
        candidates += [
            SheetCandidate((width, height), s, s * score) for s in squares if s >= min_square_size
        ]
    return candidates


def _build_contents_row(name: str, page: int) -> LayoutBlock:
    area = Text(
        text=format_string("page.part", part=name),
        position=(0, 8.5),
        size=BODY_FONT_SIZE,
        colour="ink",
        font="bold",
    )
    page_label = Text(
        text=format_string("page.part_reference", page=page),
        position=(44, 8.5),
        size=BODY_FONT_SIZE,
        colour="ink",
    )
    return LayoutBlock(76, ROW_HEIGHT, (area, page_label))
