"""The station elevation: the labelled sheet, the picture alone, and each deck's locator."""

import functools
import math
from collections.abc import Callable

from msgspec.structs import replace

from hullplan.fonts import FontSet, load_font_set
from hullplan.geometry.paths import (
    create_bevelled_rect_path,
    create_polylines_path,
    create_rect_path,
    create_symmetric_path,
)
from hullplan.geometry.points import Box, Point
from hullplan.model.site import Level
from hullplan.model.station import Elevation
from hullplan.model.strings import format_string
from hullplan.model.view import View
from hullplan.render import page
from hullplan.render.blocks import (
    LayoutBlock,
    arrange_in_columns,
    build_legend_rows,
    build_title_block,
    stack_vertically,
)
from hullplan.render.drawing import Drawing, Group, Item, Paint, Shape
from hullplan.render.figures.elevation import equipment
from hullplan.render.figures.elevation import labels as captions
from hullplan.render.figures.elevation.canvas import ElevationCanvas, place_path
from hullplan.render.figures.elevation.scene import ElevationScene
from hullplan.render.figures.elevation.sky import draw_sky
from hullplan.render.painter import ThemePainter
from hullplan.themes import Theme

A4, A3 = (841.89, 595.28), (1190.55, 841.89)
_MAX_SEPARATED_SPIRES = 7  # side by side, with their levels labelled
_MAX_SPIRES_ON_A4 = 16
_LOCATOR_SIZE = (130, 60)


def draw_sheet(view: View, figure: Elevation, theme: Theme) -> Drawing:
    """Return the labelled sheet. Levels are labelled in place if they fit, or else in a table."""
    fonts, spire_count = load_font_set(theme.fonts), len(figure.towers)
    total_width = sum(2 * tower.tiers[0].radius + 6 for tower in figure.towers)
    is_portrait = total_width < 4.5 * max(len(tower.tiers) for tower in figure.towers) + 34
    paper = A4[::-1] if is_portrait else A4 if spire_count <= _MAX_SPIRES_ON_A4 else A3
    width = page.compute_content_size(paper)[0]
    facts = (*view.facts, figure.name, page.format_audience_caption(view))
    title = build_title_block(fonts, view.name, facts, width if is_portrait else width * 0.6)
    legend = _build_legend(fonts, theme, figure, width, include_markers=True)

    def compute_scene_box(legend: LayoutBlock) -> Box:
        left, _, right, bottom = page.compute_frame_box(paper)
        top = page.CONTENT_INSET + title.height + 14
        return left + 12, top, right - 12, max(top + 100, bottom - legend.height - 26)

    scene = ElevationScene(
        figure, compute_scene_box(legend), is_separated=spire_count <= _MAX_SEPARATED_SPIRES
    )
    level_labels = captions.draw_level_labels(fonts, scene) if scene.is_separated else None
    labels, uses_markers = level_labels or ([], True)
    if not uses_markers:
        legend = _build_legend(fonts, theme, figure, width, include_markers=False)
    if not level_labels and figure.names:
        legend = stack_vertically([captions.build_module_table(fonts, figure, width), legend], 8)
        scene = ElevationScene(figure, compute_scene_box(legend), is_separated=False)
    left, top, right, bottom = frame = page.compute_frame_box(paper)
    legend_top = bottom - legend.height - 20
    clip = page.create_frame_path(frame)
    panel = (
        Shape(create_rect_path(left, legend_top, right, bottom), Paint(fill="paper")),
        Shape(
            create_polylines_path([(left, legend_top), (right, legend_top)]),
            Paint(stroke="rule", width=0.5),
        ),
    )
    items = (
        draw_sky(
            theme,
            (left, top, right, legend_top),
            clip,
            view.texture,
            page.CONTENT_INSET + title.height + 6,
        ),
        scene.draw_station(theme, view.texture),
        Group((*labels, *captions.draw_spire_numbers(fonts, scene)), "labels"),
        Group((title.translate(page.CONTENT_INSET, page.CONTENT_INSET),), "title"),
        Group((*panel, legend.translate(page.CONTENT_INSET, legend_top + 10)), "legend", clip=clip),
        page.draw_footer(fonts, view, paper),
    )
    return page.build_framed_page(f"{view.name}: {figure.name}", paper, items)


def draw_illustration(view: View, figure: Elevation, theme: Theme) -> Drawing:
    """Return the station against the sky, without title or labels."""
    width, height = A4[::-1] if len(figure.towers) <= 9 else A4
    frame = 0.0, 0.0, width, height
    scene = ElevationScene(figure, (20, 30, width - 20, height - 30), is_separated=False)
    items = (
        draw_sky(theme, frame, create_rect_path(*frame), view.texture),
        scene.draw_station(theme, view.texture),
    )
    return Drawing(title=view.name, box=frame, points_per_unit=1, items=items)


def draw_locator(view: View, figure: Elevation, level: Level, theme: Theme) -> Drawing:
    """Return the station's silhouette with the deck of `level` highlighted."""
    deck = None if level.area else math.floor(level.height)
    skyline: dict[int, list[int]] = {}
    for tower in figure.towers:
        radii = skyline.setdefault(tower.position[0], [])
        for index, tier in enumerate(tower.tiers):
            radii[index : index + 1] = [max([tier.radius, *radii[index : index + 1]])]
    first, last = min(skyline), max(skyline)
    start, stop = first - skyline[first][0], last + skyline[last][0]
    decks = max(map(len, skyline.values()))
    storey_height = min(6.5, _LOCATOR_SIZE[1] / (decks + 4.2))
    scale = min(
        (_LOCATOR_SIZE[0] - 2) / (stop - start + (14 if figure.orbital else 0)), storey_height / 3.2
    )
    base_y = (decks + 1.6) * storey_height
    outline = Paint(fill="paper", stroke="ink", width=0.45, join="round")
    highlight = Paint(fill="accent", stroke="ink", width=0.45, join="round")

    def compute_x(column: float) -> float:
        return 1 + (column - start) * scale

    items: list[Item] = []
    for bridge in figure.bridges:
        a, b = (compute_x(figure.towers[end].position[0]) for end in bridge.towers)
        y = base_y - (bridge.deck + 0.5) * storey_height
        if a != b:
            span = create_rect_path(a, y - storey_height / 5, b, y + storey_height / 5)
            items.append(Shape(span, highlight if bridge.deck == deck else outline))
    for column, radii in skyline.items():
        x, roof = compute_x(column), base_y - len(radii) * storey_height
        cap = [(0, -1.5 * storey_height), (0, -0.6 * storey_height), (radii[-1] * scale * 0.6, 0)]
        keel = [
            (radii[0] * scale * 0.85, 0),
            (radii[0] * scale * 0.2, storey_height * 1.4),
            (0, storey_height * 2.5),
        ]
        items += [
            Shape(place_path(create_symmetric_path(cap), (x, roof)), outline),
            Shape(place_path(create_symmetric_path(keel), (x, base_y)), outline),
        ]
        has_service_deck = any(
            tower.service for tower in figure.towers if tower.position[0] == column
        )
        service_deck = [(-1, radii[0] * 0.85)] if has_service_deck else []
        for index, radius in (*service_deck, *enumerate(radii)):
            storey_box = create_rect_path(
                x - radius * scale,
                base_y - (index + 1) * storey_height,
                x + radius * scale,
                base_y - index * storey_height,
            )
            items.append(Shape(storey_box, highlight if index == deck else outline))
    right = compute_x(stop)
    if figure.orbital:
        right += 14 * scale
        pod = create_bevelled_rect_path(
            right - 10 * scale,
            storey_height,
            right,
            2 * storey_height,
            min(storey_height / 3, scale * 3),
        )
        items.append(Shape(pod, highlight if deck is None else outline))
    frame = 0, 0, right + 1, base_y + 2.6 * storey_height
    return Drawing(
        title="Locator", box=frame, points_per_unit=1, items=tuple(items), background=None
    )


def _build_legend(
    fonts: FontSet, theme: Theme, figure: Elevation, width: float, include_markers: bool
) -> LayoutBlock:
    def draw_sample(
        draw: Callable[[ElevationCanvas], None], position: Point, scale: float
    ) -> tuple[Item, ...]:
        canvas = ElevationCanvas(ThemePainter(theme), 0.05 / scale)
        draw(canvas)
        return (Group(tuple(canvas.items), position=position, scale=scale),)

    def draw_lift(canvas: ElevationCanvas) -> None:
        canvas.draw_patch("metal", create_rect_path(-0.5, -1.4, 0.5, 1.4))
        canvas.draw_lift_cars(create_rect_path(-0.36, -0.62, 0.36, 0.62))

    entries = [(format_string("elevation.lift"), draw_sample(draw_lift, (1, 0.5), 0.3))]
    if figure.bridges:
        entries.append(
            (
                format_string("elevation.bridge"),
                draw_sample(
                    lambda canvas: equipment.draw_bridge(canvas, (0, 0), (6, 0), 0.72),
                    (0.1, 0.35),
                    0.3,
                ),
            )
        )
    visible_kinds = {
        port.kind for t in figure.towers for tier in t.tiers for port in tier.ports if port.side
    }
    for kind in equipment.PORT_KINDS:
        name = format_string(f"elevation.port.{kind}")
        if kind in visible_kinds:
            draw = functools.partial(
                equipment.draw_front_port, kind=kind, position=(0, 0), height=4
            )
            entries.append((name, draw_sample(draw, (1, 0.5), 0.36)))
    rows = [replace(row, height=11) for row in build_legend_rows(fonts, entries)]
    rows += captions.build_marker_rows(fonts, figure) if include_markers else []
    layouts = (arrange_in_columns(rows, count) for count in range(len(rows), 0, -1))
    return next((block for block in layouts if block.width <= width), stack_vertically(rows))
