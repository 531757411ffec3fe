"""The link diagram of a ship's rooms: decks are rows, and each area has a panel."""

from collections.abc import Iterator, Sequence

from hullplan.fonts import FontSet, load_font_set
from hullplan.geometry.paths import create_rect_path
from hullplan.geometry.points import Point
from hullplan.model.ship import LinkDiagram, Ship
from hullplan.model.strings import format_string
from hullplan.model.view import View
from hullplan.render.blocks import (
    LayoutBlock,
    build_title_block,
    stack_horizontally,
    stack_vertically,
)
from hullplan.render.drawing import Drawing, Group, Item, Paint, Shape, Text
from hullplan.render.figures.diagram.layout import build_diagram_grid
from hullplan.render.figures.diagram.panel import (
    LINK_PAINTS,
    PanelRenderer,
    draw_link,
    draw_repair_marker,
)
from hullplan.render.page import (
    CONTENT_INSET,
    build_framed_page,
    compute_content_size,
    draw_footer,
    format_audience_caption,
)
from hullplan.themes import Theme

_A4, _A3 = (595.28, 841.89), (841.89, 1190.55)
# In order of preference: the paper and the size of a room's box. The last has numbers alone.
_FORMATS = ((_A4, (52, 24)), (_A3, (52, 24)), (_A3, (37, 24)), (_A3, (20, 12)))
_MAX_SCALE = 2.1
_CHANNEL_SCALES = (2.2, 1.5, 1)
_BLOCK_GAP = 14


def draw_sheet(view: View, figure: LinkDiagram, theme: Theme) -> Drawing:
    """Return the diagram in the first format that fits it, or else at the largest scale."""
    fonts = load_font_set(theme.fonts)
    layouts = []
    for layout in _iter_layouts(view, figure, fonts):
        layouts.append(layout)
        if layout[0] >= 1:
            break
    scale, paper, title, body, legend = max(layouts, key=lambda layout: layout[0])
    width, height = compute_content_size(paper)
    top = title.height + (height - title.height - legend.height - body.height * scale) / 2
    position = CONTENT_INSET + (width - body.width * scale) / 2, CONTENT_INSET + top
    layers = (
        Group(title.items, "title", position=(CONTENT_INSET, CONTENT_INSET)),
        Group(body.items, "diagram", position=position, scale=scale),
        Group(
            legend.items, "legend", position=(CONTENT_INSET, CONTENT_INSET + height - legend.height)
        ),
        draw_footer(fonts, view, paper),
    )
    return build_framed_page(f"{view.name}: {figure.name}", paper, layers)


def _iter_layouts(
    view: View, figure: LinkDiagram, fonts: FontSet
) -> Iterator[tuple[float, Point, LayoutBlock, LayoutBlock, LayoutBlock]]:
    """Yield, for each format, the orientation and packing that give the largest scale.

    Each item is (scale, paper size, title, body, legend).
    """
    ship, panels = figure.ship, PanelRenderer(view, figure, fonts)
    charts = [build_diagram_grid(ship, area) for area in range(len(ship.areas))]
    facts = figure.name, *view.facts, format_audience_caption(view)
    legend = _build_legend(ship, fonts)
    for sheet, box_size in _FORMATS:
        bodies = [
            body
            for channel_scale in _CHANNEL_SCALES
            for body in _iter_packings(
                [panels.draw_panel(chart, box_size, channel_scale) for chart in charts]
            )
        ]
        candidates = []
        for paper in (sheet, sheet[::-1]):
            width, height = compute_content_size(paper)
            title = build_title_block(fonts, view.name, facts, width, 26)
            height -= title.height + legend.height + 2 * _BLOCK_GAP
            for body in bodies:
                scale = min(width / body.width, height / body.height, _MAX_SCALE)
                candidates.append((scale, paper, title, body, legend))
        yield max(candidates, key=lambda candidate: candidate[0])


def _iter_packings(blocks: Sequence[LayoutBlock]) -> Iterator[LayoutBlock]:
    """Yield every split of `blocks`, in order, into rows or into columns."""
    for break_mask in range(2 ** (len(blocks) - 1)):
        groups: list[list[LayoutBlock]] = [[blocks[0]]]
        for index, block in enumerate(blocks[1:]):
            if break_mask >> index & 1:
                groups.append([])
            groups[-1].append(block)
        yield stack_horizontally(
            (stack_vertically(group, _BLOCK_GAP) for group in groups), _BLOCK_GAP
        )
        yield stack_vertically(
            (stack_horizontally(group, _BLOCK_GAP) for group in groups), _BLOCK_GAP
        )


def _build_legend(ship: Ship, fonts: FontSet) -> LayoutBlock:
    def build_entry(label: str, sample: list[Item], width: float) -> LayoutBlock:
        text = Text(text=label, position=(width + 4, 7.5), size=7, colour="ink")
        return LayoutBlock(width + 4 + fonts.measure_width(label, "body", 7), 10, (*sample, text))

    kinds = [kind for kind in LINK_PAINTS if any(link.kind == kind for link in ship.links)]
    entries = [
        build_entry(format_string(f"diagram.link.{kind}"), draw_link(kind, ((0, 5), (20, 5))), 20)
        for kind in kinds
    ]
    if any(link.added for link in ship.links):
        entries.append(build_entry(format_string("diagram.repair"), draw_repair_marker((3, 5)), 6))
    if len(ship.areas) > 1:
        card = Shape(create_rect_path(0, 1, 14, 9), Paint(stroke="ink", width=0.7, dash=(2, 1.4)))
        entries.append(build_entry(format_string("diagram.other_area"), [card], 14))
    return stack_horizontally(entries, 9)
