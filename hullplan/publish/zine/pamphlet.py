"""Typeset one small site on one sheet, folded in three.

The inside has the maps across two panels, and the key. The prose starts on the flap, which is seen
first on opening, and continues on the back.
"""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from hullplan.fonts import load_font_set
from hullplan.model.errors import InputError
from hullplan.publish.press.publication import BLEED, PANEL_MARGIN, Publication, PublicationPage
from hullplan.publish.zine import cover, generated_parts
from hullplan.publish.zine.artwork import frame_artwork
from hullplan.publish.zine.chapters import MIN_SQUARE_SIZES, ChapterTypesetter
from hullplan.publish.zine.flow_boxes import (
    FlowBox,
    PlacedBoxes,
    compute_bottom,
    fill_column,
    keep_together,
    measure_height,
    offset_box,
    overlay_boxes,
    set_space_before,
    stack_boxes,
)
from hullplan.publish.zine.illustrations import SiteIllustrator
from hullplan.publish.zine.key_entries import layout_key_entries
from hullplan.publish.zine.manuscript import Article, Chapter, Manuscript
from hullplan.publish.zine.maps import layout_retouched_map
from hullplan.publish.zine.prose import Heading, Illustration
from hullplan.publish.zine.typesetter import KEY_SIZE, ProseTypesetter
from hullplan.render.drawing import Drawing, Group, Item, Picture
from hullplan.render.page import MILLIMETRE, PAPER_SIZES

_FLAP_WIDTHS = {
    "a4": 97 * MILLIMETRE,
    "letter": 261.0,
}  # narrower than the others, so that it tucks in
_MARGIN = PANEL_MARGIN + 2
_GAP = 10
# (fraction of the height for the maps, width of the room plans), largest first.
_LAYOUT_SIZES = ((1, 60), (0.66, 60), (1, 0), (0.8, 0), (0.66, 0), (0.54, 0), (0.44, 0))


def typeset_pamphlet(manuscript: Manuscript) -> Publication:
    """Return `manuscript` as a pamphlet.

    Raise InputError if it has several sites or does not fit.
    """
    if len(manuscript.chapters) > 1:
        problem = f"a pamphlet holds one site, and this zine has {len(manuscript.chapters)}"
        raise InputError(problem, "Give the pamphlet a file of its own.", field="editions")
    builder = _PamphletBuilder(manuscript, manuscript.chapters[0])
    box = 0, 0, builder.width, builder.height
    pages = (
        PublicationPage(
            drawing=Drawing(title=manuscript.title, box=box, points_per_unit=1, items=items)
        )
        for items in builder.layout_sides()
    )
    return Publication(
        title=manuscript.title,
        author=manuscript.author,
        paper=manuscript.paper,
        pages=tuple(pages),
        palette=manuscript.palette,
        fonts=builder.fonts,
    )


class _PamphletBuilder:
    """Lays out the six panels of a pamphlet."""

    def __init__(self, manuscript: Manuscript, chapter: Chapter) -> None:
        self.manuscript, self.chapter = manuscript, chapter
        self.fonts = load_font_set(manuscript.theme.fonts)
        self.height, self.width = PAPER_SIZES[manuscript.paper]
        self.flap_width = _FLAP_WIDTHS[manuscript.paper]
        self.panel_width = (self.width - self.flap_width) / 2
        self.text_height = self.height - 2 * _MARGIN
        self.typesetter = ProseTypesetter(self.fonts, self.flap_width - 2 * _MARGIN, KEY_SIZE)
        self.chapter_typesetter = ChapterTypesetter(
            chapter, self.typesetter, self.text_height, manuscript.theme
        )
        self.illustrator = SiteIllustrator(chapter, manuscript.art_theme)

    def layout_sides(self) -> tuple[tuple[Item, ...], tuple[Item, ...]]:
        """Return the items of the outside and the inside, with the largest maps that leave room."""
        story, closing, excess = list(self._layout_prose()), self._layout_credits(), 0.0
        for fraction, plan_width in _LAYOUT_SIZES:
            maps = self._layout_maps(fraction)
            if maps is None:
                continue
            free_height = self.text_height - maps.height - _GAP
            inside, overflow = _fill_columns(
                list(self._layout_key(plan_width)), (free_height, free_height, self.text_height)
            )
            outside, overflow = _fill_columns(
                [*story, *overflow, *closing], (self.text_height, self.text_height)
            )
            if not overflow:
                return self._draw_outside(outside), self._draw_inside(maps, inside)
            excess = measure_height(overflow)
        problem = (
            f"the text overruns the pamphlet by {excess / MILLIMETRE:.0f} mm, "
            f"or {excess / self.text_height:.1f} panels"
        )
        fix = 'Cut some text, pick fewer levels, or omit some of "exits", "passages", "briefing".'
        raise InputError(problem, fix, field="editions")

    def _layout_prose(self) -> Iterator[FlowBox]:
        for part in self.manuscript.parts:
            if isinstance(part, Chapter | Article):
                # The cover has the only title; a panel is too narrow for another.
                yield from self.typesetter.layout_prose(
                    replace(node, rank=max(2, node.rank)) if isinstance(node, Heading) else node
                    for node in part.text
                )
            if isinstance(part, Picture):
                yield from self.typesetter.layout_prose([Illustration(part, ())])
            if isinstance(part, Chapter):
                yield from self.chapter_typesetter.layout_passages()

    def _layout_credits(self) -> list[FlowBox]:
        manuscript = self.manuscript
        credits = generated_parts.build_credits(manuscript) if "credits" in manuscript.parts else []
        return keep_together(
            set_space_before(
                self.typesetter.create_nested(0, 6.4).layout_prose(
                    [*manuscript.copyright, *credits]
                ),
                14,
            )
        )

    def _layout_key(self, plan_width: float) -> Iterator[FlowBox]:
        plan_width *= "plans" not in self.chapter.omit
        for builder in self.chapter_typesetter.map_builders:
            level = builder.level
            entries = [
                entry for entry in self.chapter_typesetter.entries if entry.level == level.id
            ]
            yield replace(self.typesetter.layout_level_heading(level.name), space_before=10)
            yield from self.chapter_typesetter.layout_level_notes(level)
            yield from layout_key_entries(
                self.typesetter, self.chapter, builder, entries, plan_width, ""
            )
            yield from self.chapter_typesetter.layout_aids(level)

    def _layout_maps(self, fraction: float) -> FlowBox | None:
        """Lay out the maps in the grid with the largest scale. Return None if that is illegible."""
        map_typesetter = ProseTypesetter(self.fonts, 2 * self.panel_width - 2 * _MARGIN, KEY_SIZE)
        builders = self.chapter_typesetter.map_builders
        legend = (
            generated_parts.layout_legend(map_typesetter, [self.chapter_typesetter])[1:]
            if "legend" in self.manuscript.parts
            else []
        )
        height = self.text_height * fraction - measure_height(legend) - 6
        heading = 23 if len(builders) > 1 else 0

        def fit_cell(grid_columns: int) -> tuple[float, float]:
            grid_rows = -(-len(builders) // grid_columns)
            return (map_typesetter.width + _GAP) / grid_columns - _GAP, (
                height + _GAP
            ) / grid_rows - _GAP - heading

        def score_grid(grid_columns: int) -> float:
            return min(
                m.fit_window(fit_cell(grid_columns)).square_size / MIN_SQUARE_SIZES[m.level.kind]
                for m in builders
            )

        grid_columns = max(range(1, len(builders) + 1), key=score_grid)
        if score_grid(grid_columns) < 1:
            if fraction < 1:
                return None
            excess = 1 / max(score_grid(grid_columns), 0.01) - 1
            problem = f"the maps are {excess:.0%} too large for a pamphlet"
            raise InputError(problem, "Pick fewer levels, or a smaller site.", field="editions")
        cells = []
        for index, builder in enumerate(builders):
            picture = self.chapter.maps.get(builder.level.id)
            art = (
                layout_retouched_map(picture, fit_cell(grid_columns))
                if picture
                else builder.layout_fitted_map(fit_cell(grid_columns))[1]
            )
            title = (
                [
                    ProseTypesetter(self.fonts, fit_cell(grid_columns)[0]).layout_level_heading(
                        builder.level.name
                    )
                ]
                if heading
                else []
            )
            cells.append(
                offset_box(
                    stack_boxes([*title, art]),
                    index % grid_columns * (fit_cell(grid_columns)[0] + _GAP),
                )
            )
        rows = (
            overlay_boxes(cells[n : n + grid_columns]) for n in range(0, len(cells), grid_columns)
        )
        return stack_boxes([*(replace(row, space_before=_GAP) for row in rows), *legend])

    def _draw_inside(self, maps: FlowBox, columns: Sequence[PlacedBoxes]) -> tuple[Item, ...]:
        text_top = _MARGIN + maps.height + _GAP
        origins = (0, text_top), (self.panel_width, text_top), (2 * self.panel_width, _MARGIN)
        panels = (
            self._draw_panel(column, x, y, art_index)
            for art_index, (column, (x, y)) in enumerate(zip(columns, origins, strict=True), 2)
        )
        return Group(maps.items, position=(_MARGIN, _MARGIN)), *panels

    def _draw_outside(self, columns: Sequence[PlacedBoxes]) -> tuple[Item, ...]:
        size, bleed = (
            (self.panel_width, self.height),
            (0, -BLEED, self.panel_width + BLEED, self.height + BLEED),
        )
        front = cover.draw_front_cover(
            self.manuscript, self.illustrator, self.fonts, size, bleed, _MARGIN + 4
        )
        return (
            self._draw_panel(columns[0], 0, _MARGIN, 0),
            self._draw_panel(columns[1], self.flap_width, _MARGIN, 1),
            Group(front, position=(self.flap_width + self.panel_width, 0)),
        )

    def _draw_panel(self, column: PlacedBoxes, x: float, y: float, art_index: int) -> Group:
        items = [Group(box.items, position=(0, top)) for top, box in column]
        used_height = compute_bottom(column) + (14 if column else 0)
        box = 0, used_height, self.typesetter.width, self.height - _MARGIN - y
        if box[3] - used_height > 70 and "art" not in self.chapter.omit:
            items.append(frame_artwork(self.illustrator.draw_close_up(box, art_index)[0], box))
        return Group(tuple(items), position=(x + _MARGIN, y))


def _fill_columns(
    boxes: Sequence[FlowBox], heights: Sequence[float]
) -> tuple[list[PlacedBoxes], list[FlowBox]]:
    """Return the filled columns and the `boxes` that did not fit.

    A very short column stays empty.
    """
    columns: list[PlacedBoxes] = []
    for height in heights:
        placed, count = fill_column(boxes, height) if height >= 100 else ((), 0)
        columns.append(placed)
        boxes = boxes[count:]
    return columns, list(boxes)
