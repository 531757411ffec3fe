"""Typeset prose as flow boxes in a column of fixed width."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from hullplan.fonts import FontRole, FontSet
from hullplan.geometry.paths import create_bevelled_rect_path, create_rect_path
from hullplan.model.errors import InputError
from hullplan.publish.zine import prose
from hullplan.publish.zine.flow_boxes import (
    FlowBox,
    keep_together,
    keep_with_next,
    measure_height,
    offset_box,
    overlay_boxes,
    set_space_before,
    stack_boxes,
)
from hullplan.publish.zine.line_breaking import LEADING, break_lines, measure_word, split_words
from hullplan.publish.zine.prose import ProseNode, TextSpan, TextSpans, extract_plain_text
from hullplan.render.blocks import build_title_block, draw_horizontal_rule
from hullplan.render.drawing import Item, Paint, Shape, Text
from hullplan.render.text_layout import convert_to_uppercase

# Font sizes in points.
CHAPTER_SIZE, SECTION_SIZE, BODY_SIZE, KEY_SIZE, NOTE_SIZE = 26.0, 11.5, 9.0, 8.2, 7.0
TRACKING = 0.07
PICTURE_DPI = 300
_MAX_PICTURE_HEIGHT = 400
_MAX_UNBROKEN_HEIGHT = 130  # for a shaded box; a table may be half as tall again
_CELL_PADDING = 4
_READ_ALOUD_FONTS: dict[FontRole, FontRole] = {
    "prose": "italic",
    "italic": "prose",
    "strong": "strong_italic",
}
_BOLD_FONTS: dict[FontRole, FontRole] = {"prose": "strong", "italic": "strong_italic"}


@dataclass(frozen=True)
class ProseTypesetter:
    """Lays out prose in a column of `width` points, with a body font of `size` points."""

    fonts: FontSet
    width: float
    size: float = BODY_SIZE
    is_read_aloud: bool = False

    def create_nested(
        self, inset: float, size: float | None = None, read_aloud: bool = False
    ) -> "ProseTypesetter":
        """Return a typesetter that is `inset` points narrower, optionally with another font
        `size`.
        """
        return ProseTypesetter(
            self.fonts, self.width - inset, size or self.size, read_aloud or self.is_read_aloud
        )

    def layout_spans(self, spans: Iterable[TextSpan], size: float | None = None) -> list[FlowBox]:
        return break_lines(self.fonts, spans, size or self.size, self.width)

    def layout_prose(self, nodes: Iterable[ProseNode]) -> list[FlowBox]:
        boxes: list[FlowBox] = []
        previous: ProseNode | None = None
        for node in nodes:
            node_boxes = self._layout_node(node)
            if isinstance(previous, prose.Heading):
                node_boxes = set_space_before(node_boxes, 3 + 3 * (previous.rank < 3))
            elif isinstance(
                previous, prose.BlockQuote | prose.ProseTable | prose.CodeBlock | prose.Illustration
            ):
                node_boxes = set_space_before(
                    node_boxes, max(self.size, node_boxes[0].space_before if node_boxes else 0)
                )
            elif isinstance(previous, prose.Paragraph) and _is_introduction(
                extract_plain_text(previous.spans), node
            ):
                boxes[-1:] = keep_with_next(boxes[-1:])
            boxes += node_boxes
            previous = node
        return boxes

    def layout_chapter_title(self, title: str, facts: Sequence[str] = ()) -> list[FlowBox]:
        block = build_title_block(self.fonts, title, facts, self.width, CHAPTER_SIZE)
        return [FlowBox(block.height + 5, block.items, 24, True, bookmark=(0, title))]

    def layout_section_title(self, title: str) -> list[FlowBox]:
        size = SECTION_SIZE * self.size / BODY_SIZE
        lines = self.fonts.wrap_text(
            convert_to_uppercase(self.fonts, title), "title", size, self.width, TRACKING
        )
        items: list[Item] = [
            create_title_text(line, 0, size * (1.2 * row + 0.8), size, "accent")
            for row, line in enumerate(lines)
        ]
        height = size * 1.2 * len(lines)
        items.append(draw_horizontal_rule(0, self.width, height, 0.5, "accent"))
        return [FlowBox(height, tuple(items), size * 1.4, True, bookmark=(2, title))]

    def layout_level_heading(self, title: str, note: str = "") -> FlowBox:

        max_width = self.width - 20 - self.fonts.measure_width(note, "body", NOTE_SIZE)
        lines = self.fonts.wrap_text(
            convert_to_uppercase(self.fonts, title), "title", 10, max_width, TRACKING
        )
        height = 6 + 11 * max(1, len(lines))
        position = self.width - 6, 11.2
        items: tuple[Item, ...] = (
            Shape(create_bevelled_rect_path(0, 0, self.width, height, 3), Paint(fill="badge")),
            *(
                create_title_text(line, 7, 11.8 + 11 * row, 10, "badge_text")
                for row, line in enumerate(lines)
            ),
            Text(text=note, position=position, size=NOTE_SIZE, colour="badge_text", anchor="end"),
        )
        return FlowBox(height, items, 18, True)

    def _layout_node(self, node: ProseNode) -> list[FlowBox]:
        half_line = self.size * LEADING / 2
        match node:
            case prose.Paragraph(spans):
                return set_space_before(
                    self.layout_spans(
                        _substitute_fonts(spans, _READ_ALOUD_FONTS) if self.is_read_aloud else spans
                    ),
                    half_line,
                )
            case prose.Heading(1, spans):
                return self.layout_chapter_title(extract_plain_text(spans))
            case prose.Heading(2, spans):
                return self.layout_section_title(extract_plain_text(spans))
            case prose.Heading(_, spans):
                return set_space_before(
                    keep_with_next(
                        self.layout_spans(_substitute_fonts(spans, _BOLD_FONTS), self.size * 1.08)
                    ),
                    2 * half_line,
                )
            case prose.BlockQuote(body):
                return self._add_shading(
                    self.create_nested(20, read_aloud=True).layout_prose(body), "accent"
                )
            case prose.CodeBlock(code_lines):
                inner = self.create_nested(20, KEY_SIZE)
                rows = (
                    inner.layout_spans([TextSpan(_preserve_spaces(line), "body")])
                    for line in code_lines
                )
                return self._add_shading([box for row in rows for box in row], "ink")
            case prose.ListBlock():
                lines = self._layout_list(node)
                return set_space_before(
                    keep_together(lines) if measure_height(lines) < 90 else lines, half_line * 0.7
                )
            case prose.ProseTable():
                return set_space_before(self._layout_table(node), self.size)
            case prose.Illustration():
                return [self._layout_illustration(node)]
            case prose.Divider():
                middle = self.width / 2
                return [
                    FlowBox(
                        half_line,
                        (draw_horizontal_rule(middle - 24, middle + 24, 2, 0.8),),
                        2 * half_line,
                        True,
                    )
                ]

    def _add_shading(self, boxes: list[FlowBox], colour: str) -> list[FlowBox]:
        """Give each of `boxes` its own slice of a shaded background, so that the block can
        break.
        """
        shaded = []
        for index, box in enumerate(boxes):
            inner = offset_box(box, 12, box.space_before if index else 6)
            height = inner.height + 6 * (index == len(boxes) - 1)
            # Slices overlap a little, or viewers would show a seam between them.
            background = (
                Shape(create_rect_path(0, -0.3, self.width, height), Paint(fill="pale")),
                Shape(create_rect_path(0, -0.3, 2.5, height), Paint(fill=colour)),
            )
            shaded.append(
                replace(inner, height=height, items=(*background, *inner.items), space_before=0)
            )
        return set_space_before(
            keep_together(shaded) if measure_height(shaded) <= _MAX_UNBROKEN_HEIGHT else shaded,
            self.size,
        )

    def _layout_list(self, listing: prose.ListBlock) -> list[FlowBox]:
        size, start, boxes = self.size, listing.start, []
        last = f"{(start or 0) + len(listing.entries) - 1}."
        indent = size * 1.3 if start is None else self.fonts.measure_width(last, "strong", size) + 6
        for index, entry in enumerate(listing.entries):
            first, *rest = [
                offset_box(p, indent) for p in self.create_nested(indent).layout_prose(entry)
            ] or [FlowBox(size * LEADING)]
            marker: Item = Shape(
                create_rect_path(2, size * 0.58, 5, size * 0.58 + 3), Paint(fill="accent")
            )
            if start is not None:
                marker = Text(
                    text=f"{start + index}.",
                    position=(indent - 4, size * 1.02),
                    size=size,
                    colour="accent",
                    font="strong",
                    anchor="end",
                )
            boxes += [replace(first, items=(marker, *first.items), space_before=size * 0.28), *rest]
        return boxes

    def _layout_table(self, table: prose.ProseTable) -> list[FlowBox]:
        size = min(self.size, KEY_SIZE)
        header = [tuple(TextSpan(s.text, "strong", "badge_text") for s in c) for c in table.rows[0]]
        cells = [header, *table.rows[1:]]
        widths = self._compute_column_widths(cells, size)
        rows = []
        for index, row in enumerate(cells):
            columns, x = [], 0.0
            for cell, width, align in zip(row, widths, table.alignments, strict=True):
                lines = break_lines(self.fonts, cell, size, width - 2 * _CELL_PADDING, align)
                columns.append(offset_box(stack_boxes(lines), x + _CELL_PADDING, 2.4))
                x += width
            text = overlay_boxes(columns)
            height = text.height + 2.4
            backdrop = draw_horizontal_rule(0, self.width, height, 0.3, "muted")
            if not index:
                backdrop = Shape(create_rect_path(0, 0, self.width, height), Paint(fill="badge"))
            keep = index < len(cells) - 1 and index in (0, 1, len(cells) - 2)
            rows.append(
                FlowBox(height, (backdrop, *text.items), keep_with_next=keep, links=text.links)
            )
        rows[1:] = [replace(row, continuation_header=rows[0]) for row in rows[1:]]
        return keep_together(rows) if measure_height(rows) <= _MAX_UNBROKEN_HEIGHT * 1.5 else rows

    def _compute_column_widths(
        self, rows: Sequence[Sequence[TextSpans]], size: float
    ) -> list[float]:
        """Give short columns their full width, and divide the remainder among the others."""
        gap = self.fonts.measure_width(" ", "prose", size)
        min_widths, max_widths = [], []
        for column in zip(*rows, strict=True):
            cells = [
                [measure_word(self.fonts, w, size) for w in split_words(cell)] for cell in column
            ]
            line_width = max(sum(cell) + gap * len(cell) for cell in cells)
            word_width = max(max(cell, default=size) for cell in cells)
            max_widths.append(max(line_width, size) + 2 * _CELL_PADDING)
            min_widths.append(
                min(line_width if line_width < 5 * size else word_width, 9 * size)
                + 2 * _CELL_PADDING
                + 1
            )
        if sum(min_widths) > self.width * 1.5:
            problem = (
                f'the table headed "{extract_plain_text(rows[0][0])}" is too wide for the page'
            )
            raise InputError(problem, "Give it fewer columns.")
        if sum(max_widths) <= self.width:
            free_width = self.width - sum(max_widths)
            return [
                width + free_width * width**2 / sum(w**2 for w in max_widths)
                for width in max_widths
            ]
        if sum(min_widths) >= self.width:
            return [width * self.width / sum(min_widths) for width in min_widths]
        deficits = [
            max(0, max_width - min_width)
            for max_width, min_width in zip(max_widths, min_widths, strict=True)
        ]
        fraction = (self.width - sum(min_widths)) / sum(deficits)
        return [
            min_width + deficit * fraction
            for min_width, deficit in zip(min_widths, deficits, strict=True)
        ]

    def _layout_illustration(self, node: prose.Illustration) -> FlowBox:
        """Lay out the image and its caption, at a resolution of at least `PICTURE_DPI`."""
        rows, columns, _ = node.picture.pixels.shape
        scale = min(self.width / columns, _MAX_PICTURE_HEIGHT / rows, 72 / PICTURE_DPI)
        left, height = (self.width - columns * scale) / 2, rows * scale
        picture = replace(node.picture, box=(left, 0, self.width - left, height))
        caption = break_lines(self.fonts, node.caption, NOTE_SIZE, self.width, 0.5)
        return replace(
            stack_boxes([FlowBox(height, (picture,)), *set_space_before(caption, 3)]),
            space_before=self.size,
        )


def create_title_text(text: str, x: float, y: float, size: float, colour: str) -> Text:
    return Text(
        text=text, position=(x, y), size=size, colour=colour, font="title", tracking=TRACKING
    )


def _is_introduction(text: str, node: ProseNode) -> bool:
    is_short_caption = len(text) < 160 and isinstance(node, prose.ProseTable | prose.ListBlock)
    return is_short_caption or text.endswith(":")


def _substitute_fonts(spans: TextSpans, font_map: dict[FontRole, FontRole]) -> list[TextSpan]:
    return [replace(span, font=font_map.get(span.font, span.font)) for span in spans]


def _preserve_spaces(line: str) -> str:
    return line.replace("  ", "\xa0\xa0") or "\xa0"
