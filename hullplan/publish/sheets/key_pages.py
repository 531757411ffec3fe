"""Typeset the referee's key in columns."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

import msgspec

from hullplan.fonts import FontRole, FontSet
from hullplan.geometry.paths import create_bevelled_rect_path, create_polygon_path
from hullplan.geometry.points import Point
from hullplan.key.entries import (
    KeyEntry,
    build_key_entries,
    build_level_notes,
    format_other_numbers,
    list_key_conventions,
    sort_numbered_spaces,
    split_number_ranges,
    summarize_level,
)
from hullplan.key.passages import build_passage_sections
from hullplan.key.text import (
    KeyParagraph,
    KeySection,
    KeyText,
    compose_text,
)
from hullplan.model.strings import format_string
from hullplan.model.text import format_number_ranges, group_number_ranges, pluralize
from hullplan.model.view import View
from hullplan.render.blocks import (
    LayoutBlock,
    build_title_block,
    draw_horizontal_rule,
    stack_vertically,
)
from hullplan.render.drawing import Drawing, Group, Item, Paint, Shape, Text
from hullplan.render.page import (
    CONTENT_INSET,
    build_framed_page,
    compute_content_size,
    format_audience_caption,
)
from hullplan.render.text_layout import (
    convert_to_uppercase,
    draw_badge,
    measure_badge,
    wrap_and_truncate,
)

_EXTRA_MARGIN = 6  # in addition to the frame's padding
_GUTTER = 16
_MIN_COLUMN_WIDTH = 140
_ENTRY_SPACING = 9
_EXIT_FONT_SIZE = 7.2
_TEXT_SCALES = (1.25, 1.1, 1.0, 0.94)  # the largest that adds no page is used


class _LineGroup(msgspec.Struct, frozen=True):
    """Lines that are kept in one column if possible."""

    lines: list[LayoutBlock]
    space_before: float = 0  # omitted at the top of a column
    continuation_header: LayoutBlock | None = None  # inserted above it at the top of a column

    @property
    def height(self) -> float:
        return sum(line.height for line in self.lines)


def build_key_pages(
    fonts: FontSet, view: View, paper: Point, references: Mapping[str, str]
) -> list[Drawing]:
    """Return the key's pages. `references` maps each level id to the page reference of its map."""
    entries = build_key_entries(view)
    notes = {level: build_level_notes(view, view.get_level(level)) for level in references}
    sections = build_passage_sections(view)
    layouts = [
        _layout_key_pages(fonts, view, sections, entries, notes, paper, references, text_scale)
        for text_scale in _TEXT_SCALES
    ]
    return min(layouts, key=len)


def _layout_key_pages(
    fonts: FontSet,
    view: View,
    sections: Mapping[str, KeySection],
    entries: Sequence[KeyEntry],
    notes: Mapping[str, list[KeyParagraph]],
    paper: Point,
    references: Mapping[str, str],
    text_scale: float,
) -> list[Drawing]:
    width, height = (
        (side - 2 * _EXTRA_MARGIN) / text_scale for side in compute_content_size(paper)
    )
    column_count = int((width + _GUTTER) // (_MIN_COLUMN_WIDTH + _GUTTER))
    column_width = (width + _GUTTER) / column_count - _GUTTER
    typesetter = _KeyTypesetter(fonts, column_width)
    chunks: list[_LineGroup] = []
    for title, section in sections.items():
        section_chunks = [typesetter.layout_passage(*note) for note in section.paragraphs]
        chunks += _prepend_heading(typesetter.layout_heading(title, ""), section_chunks)
    levels = list(map(view.get_level, references))
    vents = [
        level
        for level in levels
        if level.kind == "vents" and not sort_numbered_spaces(level.spaces)
    ]
    grouped_ids = {level.id for level in vents if len(vents) > 1 and not notes[level.id]}
    for level in (level for level in levels if level.id not in grouped_ids):
        section_chunks = [typesetter.layout_passage(*note) for note in notes[level.id]]
        section_chunks += typesetter.layout_entries(
            [entry for entry in entries if entry.level == level.id]
        )
        heading = typesetter.layout_heading(level.name, references[level.id])
        chunks += _prepend_heading(
            heading + typesetter.layout_paragraph(summarize_level(level), 8), section_chunks
        )
    if grouped_ids:
        section_chunks = [
            typesetter.layout_passage(
                f"{level.name}, {references[level.id].lower()}", summarize_level(level)
            )
            for level in levels
            if level.id in grouped_ids
        ]
        chunks += _prepend_heading(
            typesetter.layout_heading(format_string("page.vents"), ""), section_chunks
        )
    facts = (*view.facts, format_audience_caption(view), *list_key_conventions(view))
    name = wrap_and_truncate(fonts, view.name, "title", 12, width * 0.6)[0]
    header = build_title_block(fonts, format_string("key.title", site=view.name), facts, width, 26)
    pages: list[Drawing] = []
    while chunks:
        top = header.height + 16
        filled, overflow = _fill_columns(chunks, column_count, height - top)
        if not overflow:  # balance the columns of the last page
            min_height = int(sum(chunk.height for chunk in chunks) / column_count)
            heights = range(max(min_height, 160), int(height - top), 4)
            balanced = (
                _fill_columns(chunks, column_count, column_height) for column_height in heights
            )
            filled = next((columns for columns, excess in balanced if not excess), filled)
        items = [header.translate(0, 0)]
        items += [
            block.translate(index * (column_width + _GUTTER), top)
            for index, block in enumerate(filled)
        ]
        text = Group(
            tuple(items),
            position=(CONTENT_INSET + _EXTRA_MARGIN, CONTENT_INSET + _EXTRA_MARGIN),
            scale=text_scale,
        )
        title = format_string("key.later_page" if pages else "key.first_page", part=len(pages) + 1)
        pages.append(build_framed_page(title, paper, [text]))
        chunks, header = (
            overflow,
            build_title_block(fonts, format_string("key.title", site=name), (), width, 12),
        )
    return pages


def _prepend_heading(heading: list[LayoutBlock], chunks: Sequence[_LineGroup]) -> list[_LineGroup]:
    """Return `chunks` with `heading` merged into the first, so that they share a column."""
    first_lines = [LayoutBlock(0, _ENTRY_SPACING, ()), *chunks[0].lines] if chunks else []
    return [_LineGroup(heading + first_lines, 2 * _ENTRY_SPACING), *chunks[1:]]


def _fill_columns(
    chunks: Sequence[_LineGroup], column_count: int, column_height: float
) -> tuple[list[LayoutBlock], list[_LineGroup]]:
    """Return up to `column_count` filled columns, and the `chunks` that did not fit."""
    pending = list(reversed(chunks))
    columns: list[LayoutBlock] = []
    while pending and len(columns) < column_count:
        items: list[Item] = []
        y = 0.0
        while pending:
            chunk = pending[-1]
            if y and y + chunk.space_before + chunk.height > column_height:
                break
            pending.pop()
            lines = (
                [chunk.continuation_header, *chunk.lines]
                if chunk.continuation_header and not y
                else chunk.lines
            )
            y += chunk.space_before if y else 0
            for index, line in enumerate(lines):
                if y + line.height > column_height:  # taller than a whole column
                    pending.append(_LineGroup(lines[index:]))
                    break
                items.append(line.translate(0, y))
                y += line.height
        columns.append(LayoutBlock(0, y, tuple(items)))
    return columns, pending[::-1]


class _KeyTypesetter:
    """Lays out the parts of the key in a column of `width` points."""

    def __init__(self, fonts: FontSet, width: float) -> None:
        self.fonts, self.width = fonts, width

    def layout_heading(self, name: str, reference: str) -> list[LayoutBlock]:
        fonts, width = self.fonts, self.width
        max_width = width - 20 - fonts.measure_width(reference, "body", 7)
        lines = wrap_and_truncate(
            fonts, convert_to_uppercase(fonts, name), "title", 10, max_width, 4, 0.07
        )
        height = 6 + 11 * len(lines)
        band: tuple[Item, ...] = (
            # Outlined, since a page of solid bands would use more ink than a map.
            Shape(
                create_bevelled_rect_path(0, 0, width, height, 3), Paint(stroke="ink", width=0.9)
            ),
            Shape(
                create_polygon_path(
                    ((0, 3), (3, 0), (5, 0), (5, height), (3, height), (0, height - 3))
                ),
                Paint(fill="ink"),
            ),
            *(
                Text(
                    text=line,
                    position=(10, 12 + 11 * row),
                    size=10,
                    colour="ink",
                    font="title",
                    tracking=0.07,
                )
                for row, line in enumerate(lines)
            ),
            Text(text=reference, position=(width - 6, 11.4), size=7, colour="ink", anchor="end"),
        )
        return [LayoutBlock(width, height + 3, band)]

    def layout_passage(self, heading: str, text: str) -> _LineGroup:
        lines = self.layout_paragraph(heading, 8.6, font="bold") + self.layout_paragraph(text, 8)
        return _LineGroup(lines, _ENTRY_SPACING * 0.7)

    def layout_entries(self, entries: Sequence[KeyEntry]) -> Iterator[_LineGroup]:
        """Yield `entries` by room number.

        An entry stands at its first range of numbers, and its other ranges get cross-references.
        """
        runs = [
            (run, entry)
            for entry in entries
            for run in group_number_ranges(room.number for room in entry.rooms)
        ]
        follows_reference = False
        for run, entry in sorted(runs, key=lambda pair: pair[0].start):
            is_reference = run.start != entry.rooms[0].number
            if is_reference:
                lines = self._layout_cross_reference(run, entry)
                yield _LineGroup(lines, 1 if follows_reference else _ENTRY_SPACING)
            else:
                yield from self.layout_entry(entry)
            follows_reference = is_reference

    def _layout_cross_reference(self, numbers: range, entry: KeyEntry) -> list[LayoutBlock]:
        name = pluralize(entry.name, len(numbers))
        name = wrap_and_truncate(self.fonts, name, "body", _EXIT_FONT_SIZE, self.width * 0.6)[0]
        text = compose_text("key.cross_reference", name=name, number=entry.rooms[0].number)
        return self.layout_exit_lines(format_number_ranges(numbers)[0], text)

    def layout_entry(self, entry: KeyEntry) -> Iterator[_LineGroup]:
        fonts, width = self.fonts, self.width
        is_shared = len(entry.rooms) > 1
        number, other_numbers = split_number_ranges(room.number for room in entry.rooms)
        badge_width, badge_height = measure_badge(fonts, number, 7.6)
        indent = badge_width + 5
        names = wrap_and_truncate(fonts, entry.title, "bold", 9.6, width - indent, 4)
        header: list[Item] = [*draw_badge(fonts, number, (badge_width / 2, badge_height / 2), 7.6)]
        header += [
            Text(text=line, position=(indent, 9.3 + 11 * row), size=9.6, colour="ink", font="bold")
            for row, line in enumerate(names)
        ]
        height = 3.5 + 11 * len(names)
        facts = format_other_numbers(other_numbers) + entry.facts
        lines = [
            LayoutBlock(width, height, tuple(header)),
            *self.layout_paragraph(facts, 7, "muted"),
            *self.layout_paragraph(entry.description, 8.2),
            *(
                line
                for numbers, text in entry.format_content_lines()
                for line in (
                    LayoutBlock(width, 2, ()),
                    *self.layout_exit_lines(
                        format_string(
                            "key.label", label=format_string("key.in_rooms", numbers=numbers)
                        )
                        if is_shared
                        else "",
                        text,
                    ),
                )
            ),
            LayoutBlock(width, 3.5, (draw_horizontal_rule(0, width, 3, 0.25, "muted"),)),
        ]
        first, *other_exits = (
            self.layout_exit_lines(numbers if is_shared else "", text)
            for numbers, text in entry.format_exit_lines()
        )
        yield _LineGroup(lines + first, _ENTRY_SPACING)
        title = wrap_and_truncate(fonts, entry.title, "body", 7, width * 0.7)[0]
        continuation = stack_vertically(
            self.layout_paragraph(format_string("key.continued", title=title), 7, "muted")
        )
        yield from (_LineGroup(lines, 1, continuation) for lines in other_exits)

    def layout_paragraph(
        self, text: str, size: float, colour: str = "ink", font: FontRole = "body"
    ) -> list[LayoutBlock]:
        return [
            LayoutBlock(
                self.width,
                size * 1.3,
                (Text(text=line, position=(0, size), size=size, colour=colour, font=font),),
            )
            for line in self.fonts.wrap_text(text, font, size, self.width)
        ]

    def layout_exit_lines(self, prefix: str, text: KeyText) -> list[LayoutBlock]:
        """Wrap `text` after `prefix` with a hanging indent.

        `prefix` is bold. If it is empty, the labels in `text` are.
        """
        fonts, indent = self.fonts, 8.0 if prefix else 0.0
        tokens: list[tuple[str, FontRole]] = [(token, "bold") for token in prefix.split()]
        for is_bold, spans in itertools.groupby(
            text.spans, lambda span: span.role == "label" and not prefix
        ):
            run = "".join(span.text for span in spans)
            tokens += [
                (token, "bold" if is_bold else "body")
                for line in fonts.wrap_text(run, "body", _EXIT_FONT_SIZE, self.width - indent)
                for token in line.split()
            ]
        rows: list[list[tuple[float, str, FontRole]]] = [[]]
        x = 0.0
        for (token, font), (next_token, _) in itertools.pairwise([*tokens, ("", "body")]):
            length = fonts.measure_width(token, font, _EXIT_FONT_SIZE)
            next_width = (
                fonts.measure_width(f" {next_token}", "body", _EXIT_FONT_SIZE)
                if token.endswith(":")
                else 0
            )
            if rows[-1] and x + length + next_width > self.width:
                rows.append([])
                x = indent
            row = rows[-1]
            if row and row[-1][2] == font:
                row[-1] = row[-1][0], f"{row[-1][1]} {token}", font
            else:
                row.append((x, token, font))
            x += length + fonts.measure_width(" ", font, _EXIT_FONT_SIZE)
        return [
            LayoutBlock(
                self.width,
                _EXIT_FONT_SIZE * 1.3,
                tuple(
                    Text(
                        text=run,
                        position=(x, _EXIT_FONT_SIZE),
                        size=_EXIT_FONT_SIZE,
                        colour="ink",
                        font=font,
                    )
                    for x, run, font in row
                ),
            )
            for row in rows
        ]
