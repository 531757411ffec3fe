"""A level on one sheet, with its title, key, legend and scale."""

import functools
import math
from collections.abc import Iterable, Iterator, Sequence

from hullplan.fonts import FontSet, load_font_set
from hullplan.geometry.paths import create_bevelled_rect_path
from hullplan.geometry.points import Box
from hullplan.model.site import Level
from hullplan.model.view import View
from hullplan.publish.sheets.arrangement import (
    PanelGrouping,
    SheetArrangement,
    SheetCandidate,
    find_best_arrangement,
)
from hullplan.publish.sheets.extent import LevelExtent
from hullplan.publish.sheets.ink_coverage import reduce_ink_coverage
from hullplan.publish.sheets.page_plan import draw_plan_for_windows
from hullplan.publish.sheets.room_list import build_room_list_rows
from hullplan.render.bare_map import TRUE_SCALE_POINTS
from hullplan.render.blocks import (
    GUTTER,
    LayoutBlock,
    arrange_in_columns,
    build_legend_rows,
    build_scale_block,
    build_title_block,
    convert_to_block,
    stack_horizontally,
    stack_vertically,
)
from hullplan.render.drawing import Drawing, Group, Item, Paint, Shape, StampInstance
from hullplan.render.figures import draw_level_locator
from hullplan.render.labels import build_label_layers, place_labels
from hullplan.render.page import (
    CONTENT_INSET,
    FRAME_PADDING,
    build_framed_page,
    compute_frame_box,
    compute_paper_size,
    create_frame_path,
    draw_footer,
    format_audience_caption,
)
from hullplan.render.plan import PlanOptions, build_legend_entries
from hullplan.themes import Theme

_MIN_TITLE_WIDTH = 150
_PANEL_PADDING = 9  # between a panel and the edge of its background
_SHEET_GROWTH_STEPS = (0, 30, 60, 90, 120, 150, 190, 240, 300, 380, 500, 800)


def draw_level_sheet(
    view: View, level: Level, theme: Theme, options: PlanOptions, show_names: bool = False
) -> Drawing:
    """Draw `level` at true scale on the smallest sheet that holds it and its panels, in squares."""
    fonts, extent = load_font_set(theme.fonts), LevelExtent(view, level)
    # Lay out panels as for an ordinary page, so that they stay in proportion to the map.
    square_size = min(18, max(7, 760 / max(extent.width, extent.height)))
    legend = build_legend_rows(fonts, build_legend_entries(view, level, theme, options))
    width, height = extent.width * square_size, extent.height * square_size
    groupings = list_panel_groupings(
        fonts, view, level, build_room_list_rows(fonts, level.spaces), legend, max(width, 340)
    )
    full_panel = groupings[0].panels[0]
    sizes = [(width + extra, height) for extra in _SHEET_GROWTH_STEPS]
    sizes += [(width, height + extra) for extra in _SHEET_GROWTH_STEPS[1:]]
    sizes += [
        (width + extra, max(height, 300)) for extra in _SHEET_GROWTH_STEPS[4:] if height < 300
    ]
    sizes.append(
        (width + full_panel.width + 90, max(height, full_panel.height + 260))
    )  # always fits
    candidates = [
        SheetCandidate((w, h), square_size, (w * h * max(1, h / w) ** 0.3) ** -0.5)
        for w, h in sizes
    ]
    layout = arrange_sheet(
        fonts, view, draw_level_locator(view, level, theme), extent, candidates, groupings
    )
    assert layout
    plan = draw_plan_for_windows(view, level, theme, options, [compute_map_window(layout)])
    labels = build_label_layers(place_labels(view, level, fonts, max(square_size, 8.5), show_names))
    page = build_sheet_page(view, level, theme, layout, (*plan, *labels))
    paper = compute_paper_size(layout.size)
    # The plan's origin becomes the drawing's, so that an editor's grid lies on the map's.
    left, top = (-(CONTENT_INSET + offset) / square_size for offset in layout.origin)
    map_group, *panels = page.items
    assert isinstance(map_group, Group)
    return Drawing(
        title=page.title,
        box=(left, top, left + paper[0] / square_size, top + paper[1] / square_size),
        points_per_unit=TRUE_SCALE_POINTS,
        items=(
            Group(map_group.items, clip=map_group.clip),
            Group(
                (*panels, draw_footer(fonts, view, paper)),
                position=(left, top),
                scale=1 / square_size,
            ),
        ),
    )


def arrange_sheet(
    fonts: FontSet,
    view: View,
    locator: Drawing | None,
    extent: LevelExtent,
    candidates: Iterable[SheetCandidate],
    groupings: Sequence[PanelGrouping],
) -> SheetArrangement | None:
    """Return the best arrangement of the map, panels and scale bar, or None if none fits."""
    build_corner = functools.cache(functools.partial(build_scale_panel, fonts, view, locator))
    return find_best_arrangement(extent, candidates, groupings, build_corner)


def build_scale_panel(
    fonts: FontSet, view: View, locator: Drawing | None, square_size: float
) -> LayoutBlock:
    """Return the scale bar, below `locator` if there is one."""
    scale = build_scale_block(fonts, square_size, show_north=view.world != "space")
    return stack_vertically([convert_to_block(locator), scale], 8) if locator else scale


def list_panel_groupings(
    fonts: FontSet,
    view: View,
    level: Level,
    key: Sequence[LayoutBlock],
    legend: Sequence[LayoutBlock],
    sheet_width: float,
) -> list[PanelGrouping]:
    """Return the candidate groupings of a sheet's panels.

    The first is one narrow panel that holds everything. Another is a banner of `sheet_width`.
    """
    # Among many floors, the level's name is what the reader looks for.
    is_multi_floor = level.area or sum(other.kind == "floor" for other in view.levels) > 1
    subtitle, level_facts = (level.name, ()) if is_multi_floor else ("", (level.name,))
    facts = (*view.facts[:1], *level_facts, *view.facts[1:], format_audience_caption(view))
    title = functools.cache(
        lambda width: build_title_block(fonts, view.name, facts, width, subtitle=subtitle)
    )

    def add_title(body: LayoutBlock, min_width: float = _MIN_TITLE_WIDTH) -> LayoutBlock:
        return stack_vertically([title(max(min_width, math.ceil(body.width))), body], GUTTER)

    keys = [arrange_in_columns(key, count) for count in _list_column_counts(key, 5)]
    legends = [arrange_in_columns(legend, count) for count in _list_column_counts(legend, 3)]
    bodies = list(_iter_panel_bodies(keys, legends))
    titles = [title(width) for width in (300, 220, _MIN_TITLE_WIDTH)]
    single_panels = [(add_title(body),) for body in bodies] + [
        (add_title(bodies[-1], w),) for w in (270, 340)
    ]
    groupings = [PanelGrouping(panels, 1) for panels in single_panels]
    banners = [body for body in bodies if body.width <= sheet_width] or bodies[:1]
    groupings.append(
        PanelGrouping((add_title(min(banners, key=lambda body: body.height), sheet_width),), 1)
    )
    groupings += [
        PanelGrouping((header, body), 0.94) for header in titles for body in bodies if body.items
    ]
    if key and legend:
        headers = [add_title(body) for body in keys]
        groupings += [
            PanelGrouping((header, body), 0.965) for header in headers for body in legends
        ]
        groupings += [
            PanelGrouping((header, a, b), 0.9)
            for header in titles[1:]
            for a in keys
            for b in legends
        ]
    return [
        PanelGrouping(grouping.panels, grouping.score * _score_title_width(grouping.panels[0]))
        for grouping in groupings
    ]


def _list_column_counts(rows: Sequence[LayoutBlock], max_count: int) -> range:
    """Return the column counts that leave at least three `rows` in each column."""
    return range(1, max(1, min(max_count, len(rows) // 3)) + 1)


def _iter_panel_bodies(
    keys: list[LayoutBlock], legends: list[LayoutBlock]
) -> Iterator[LayoutBlock]:
    """Yield the stacked and side-by-side combinations of `keys` and `legends`."""
    for index, key in enumerate(keys[:2]):
        yield stack_vertically([key, legends[min(index, len(legends) - 1)]], GUTTER)
    if not keys[0].items:
        yield from legends[1:]
    elif legends[0].items:
        for key in keys:
            short_legends = (legend for legend in legends if legend.height <= key.height + 40)
            yield stack_horizontally([key, next(short_legends, legends[-1])], 1.5 * GUTTER)
    else:
        yield from keys[2:]


def _score_title_width(header: LayoutBlock) -> float:
    """Return a score factor that prefers a wide title to a slightly larger map."""
    return 0.94 + 0.05 * min(1, header.width / 340) + 0.01 * min(1, header.width / 500)


def compute_map_window(layout: SheetArrangement) -> Box:
    """Return the box, in level coordinates, that lies inside the page frame."""
    x, y = (CONTENT_INSET + offset for offset in layout.origin)
    left, top, right, bottom = compute_frame_box(compute_paper_size(layout.size))
    square_size = layout.square_size
    return (
        (left - x) / square_size,
        (top - y) / square_size,
        (right - x) / square_size,
        (bottom - y) / square_size,
    )


def build_sheet_page(
    view: View, level: Level, theme: Theme, layout: SheetArrangement, layers: Iterable[Group]
) -> Drawing:
    """Compose `layers` and the panels of `layout` into a page in points.

    Its first item is the map.
    """
    x, y = layout.origin
    layers = reduce_ink_coverage(
        layers,
        level,
        theme,
        compute_map_window(layout),
        layout.square_size,
        compute_paper_size(layout.size),
    )
    map_group = Group(
        tuple(layer if theme.grounds else _remove_clipped_rocks(layer, layout) for layer in layers),
        clip=create_frame_path(compute_map_window(layout), layout.square_size),
        position=(CONTENT_INSET + x, CONTENT_INSET + y),
        scale=layout.square_size,
    )
    panels: list[Item] = []
    for block, (left, top, right, bottom) in layout.panels:
        background = create_bevelled_rect_path(
            left - _PANEL_PADDING,
            top - _PANEL_PADDING,
            right + _PANEL_PADDING,
            bottom + _PANEL_PADDING,
            3,
        )
        panels += [Shape(background, Paint(fill="paper")), block.translate(left, top)]
    items = map_group, Group(tuple(panels), "panels", position=(CONTENT_INSET, CONTENT_INSET))
    return build_framed_page(f"{view.name}: {level.name}", compute_paper_size(layout.size), items)


def _remove_clipped_rocks(layer: Group, layout: SheetArrangement) -> Group:
    """Remove from a "ground" `layer` the stamps that a panel or the frame would cut."""
    if layer.name != "ground":
        return layer
    (x, y), (width, height), square_size = layout.origin, layout.size, layout.square_size

    def is_clear(instance: StampInstance) -> bool:
        page_x, page_y = (
            x + instance.position[0] * square_size,
            y + instance.position[1] * square_size,
        )
        radius = max(map(abs, instance.stamp.box)) * instance.scale * square_size
        if min(page_x, page_y, width - page_x, height - page_y) + FRAME_PADDING < radius:
            return False
        return all(
            max(left - page_x, page_x - right, top - page_y, page_y - bottom)
            > radius + _PANEL_PADDING
            for _, (left, top, right, bottom) in layout.panels
        )

    visible_items = (
        item for item in layer.items if not isinstance(item, StampInstance) or is_clear(item)
    )
    return Group(tuple(visible_items), layer.name)
