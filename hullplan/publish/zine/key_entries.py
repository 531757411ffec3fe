"""Typeset a level's key: one entry for each room, or for each group of identical rooms."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from hullplan.key.entries import KeyEntry, format_other_numbers, split_number_ranges
from hullplan.key.text import terminate_sentence
from hullplan.model.strings import format_string
from hullplan.publish.zine.flow_boxes import (
    FlowBox,
    keep_together,
    keep_with_next,
    measure_height,
    offset_box,
    set_space_before,
)
from hullplan.publish.zine.manuscript import Chapter
from hullplan.publish.zine.maps import ZineMapBuilder
from hullplan.publish.zine.prose import Paragraph, Prose, TextSpan
from hullplan.publish.zine.references import format_room_anchor
from hullplan.publish.zine.typesetter import KEY_SIZE, NOTE_SIZE, ProseTypesetter
from hullplan.render.blocks import LayoutBlock, draw_horizontal_rule
from hullplan.render.text_layout import draw_badge, measure_badge

_GUTTER = 10
_MAX_UNBROKEN_HEIGHT = 170  # an entry no taller than this stays in one column


def split_authored_rooms(chapter: Chapter, entries: Iterable[KeyEntry]) -> Iterator[KeyEntry]:
    """Yield `entries` with a separate entry for each room that has an author's text."""
    for entry in entries:
        authored = [
            r for r in entry.rooms if format_room_anchor(chapter.id, r.space) in chapter.room_texts
        ]
        yield from (replace(entry, rooms=(room,)) for room in authored)
        if other_rooms := tuple(room for room in entry.rooms if room not in authored):
            yield replace(entry, rooms=other_rooms)


def layout_key_entries(
    typesetter: ProseTypesetter,
    chapter: Chapter,
    builder: ZineMapBuilder,
    entries: Sequence[KeyEntry],
    plan_width: float,
    map_anchor: str,
) -> list[FlowBox]:
    """Lay out `entries`, each with a link to `map_anchor`.

    Each has a room plan `plan_width` wide, or none if that is 0.
    """
    spaces = {space.id: space for space in builder.level.spaces}
    indent = plan_width + _GUTTER if plan_width else 0
    inner, boxes = typesetter.create_nested(indent, KEY_SIZE), []
    for entry in sorted(entries, key=lambda entry: entry.rooms[0].number):
        crop = (
            builder.crop_room(spaces[entry.rooms[0].space], plan_width)
            if plan_width
            else LayoutBlock(0, 0, ())
        )
        first, *rest = (
            offset_box(box, indent) for box in _layout_entry_text(inner, chapter, entry)
        )
        first = offset_box(first, 0, 5 if plan_width else 3.5)
        top_rule = draw_horizontal_rule(0, typesetter.width, 0, 0.3, "muted")
        lines = [
            replace(
                first,
                items=(top_rule, crop.translate(0, 6), *first.items),
                links=(((0, 0, typesetter.width, first.height), map_anchor), *first.links),
                anchors=tuple(format_room_anchor(chapter.id, room.space) for room in entry.rooms),
            ),
            *rest,
        ]
        if (shortfall := crop.height + 7 - measure_height(lines)) > 0:
            lines.append(FlowBox(shortfall))
        beside_count = sum(
            measure_height(lines[: n + 1]) < crop.height + 7 for n in range(len(lines[:40]))
        )
        if measure_height(lines) <= _MAX_UNBROKEN_HEIGHT or beside_count >= len(lines) - 1:
            lines = keep_together(lines)
        else:
            text = TextSpan(
                format_string("key.continued", title=f"{entry.numbers} {entry.title}"),
                "italic",
                "muted",
            )
            continuation = offset_box(inner.layout_spans([text], NOTE_SIZE)[0], indent)
            lines = keep_with_next(lines[:beside_count]) + [
                replace(line, continuation_header=line.continuation_header or continuation)
                for line in lines[beside_count:]
            ]
        boxes += set_space_before(lines, 7 if plan_width else 3.5)
    return boxes


def _layout_entry_text(
    typesetter: ProseTypesetter, chapter: Chapter, entry: KeyEntry
) -> list[FlowBox]:
    omit, is_shared = chapter.omit, len(entry.rooms) > 1
    generated: Prose = (
        () if "descriptions" in omit else (Paragraph((TextSpan(entry.description),)),)
    )
    text = typesetter.layout_prose(
        chapter.room_texts.get(format_room_anchor(chapter.id, entry.rooms[0].space), generated)
    )
    boxes = set_space_before(text, 2)
    for numbers, line_text in () if "finds" in omit else entry.format_content_lines():
        heading = terminate_sentence(format_string("key.in_rooms", numbers=numbers))
        prefix = [TextSpan(f"{heading} ", "strong")] if is_shared else []
        boxes += set_space_before(
            typesetter.layout_spans(
                [*prefix, *chapter.room_linker.convert_text(line_text, "accent")]
            ),
            2,
        )
    exits = []
    for numbers, line_text in () if "exits" in omit else entry.format_exit_lines():
        prefix = [TextSpan(f"{numbers} ", "strong", "accent")] if numbers != entry.numbers else []
        exits += typesetter.layout_spans(
            [*prefix, *chapter.room_linker.convert_text(line_text, "ink")], NOTE_SIZE
        )
    boxes += set_space_before(exits, 3)
    title = _layout_entry_title(typesetter, entry, "" if "facts" in omit else entry.facts)
    return [*keep_with_next(title), *boxes] if boxes else keep_together(title)


def _layout_entry_title(
    typesetter: ProseTypesetter, entry: KeyEntry, facts_text: str
) -> list[FlowBox]:
    number, other_numbers = split_number_ranges(room.number for room in entry.rooms)
    badge_width, badge_height = measure_badge(typesetter.fonts, number, 7.4)
    inner = typesetter.create_nested(badge_width + 5)
    first, *rest = (
        offset_box(p, badge_width + 5)
        for p in inner.layout_spans([TextSpan(entry.title, "bold")], 9.8)
    )
    number_badge = draw_badge(
        typesetter.fonts, number, (badge_width / 2, badge_height / 2 + 0.8), 7.4
    )
    facts = [TextSpan(format_other_numbers(other_numbers) + facts_text, "prose", "muted")]
    free_width = inner.width - typesetter.fonts.measure_width(entry.title, "bold", 9.8) - 8
    if not rest and typesetter.fonts.measure_width(facts[0].text, "prose", NOTE_SIZE) <= free_width:
        (line,) = typesetter.layout_spans(facts, NOTE_SIZE)
        note = offset_box(
            line,
            typesetter.width - typesetter.fonts.measure_width(facts[0].text, "prose", NOTE_SIZE),
            2.8,
        )
        return [replace(first, items=(*number_badge, *first.items, *note.items))]
    return [
        replace(first, items=(*number_badge, *first.items)),
        *rest,
        *typesetter.layout_spans(facts, NOTE_SIZE),
    ]
