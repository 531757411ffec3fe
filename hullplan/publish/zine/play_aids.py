"""Typeset the key's play aids: the distance chart and the notes on a hunter's tactics."""

import itertools
from collections.abc import Iterator

from hullplan.key.routes import RouteAnalysis, describe_distance_notation, format_turn_counts
from hullplan.key.text import (
    KeyText,
    compose_text,
    format_space_reference,
    join_texts,
    terminate_sentence,
)
from hullplan.model.site import Space
from hullplan.model.strings import format_string
from hullplan.publish.zine.flow_boxes import (
    FlowBox,
    keep_together,
    keep_with_next,
    set_space_before,
)
from hullplan.publish.zine.manuscript import Chapter
from hullplan.publish.zine.prose import (
    Heading,
    ProseTable,
    TextSpan,
    TextSpans,
    create_run_in_paragraph,
)
from hullplan.publish.zine.typesetter import KEY_SIZE, NOTE_SIZE, ProseTypesetter


def layout_play_aids(
    typesetter: ProseTypesetter, chapter: Chapter, analysis: RouteAnalysis, is_first: bool
) -> list[FlowBox]:
    """Lay out the distance chart and tactics. Reading instructions are added only if `is_first`."""
    boxes: list[FlowBox] = []
    titles = {section.topic: title for title, section in chapter.passages.items()}
    if "distances" in titles and len(analysis.landmarks) > 1:
        caption = [TextSpan(format_string("key.distances.chart_on_foot") + " ")]
        chart = _build_distance_table(chapter, analysis)
        if any(span.font == "italic" for row in chart.rows for cell in row for span in cell):
            caption.append(TextSpan(format_string("key.distances.chart_by_vent") + " ", "italic"))
        if is_first:
            caption.append(TextSpan(describe_distance_notation(analysis.rates)))
        boxes += keep_with_next(typesetter.create_nested(0, NOTE_SIZE + 0.4).layout_prose([chart]))
        boxes += keep_together(set_space_before(typesetter.layout_spans(caption, NOTE_SIZE), 4))
        if shortcuts := join_texts("; ", _describe_shortcuts(analysis)):
            boxes += layout_passage(
                typesetter,
                chapter,
                format_string("key.distances.shortcuts"),
                terminate_sentence(shortcuts),
            )
        for paragraph in analysis.describe_open_ground():
            boxes += layout_passage(typesetter, chapter, *paragraph)
        boxes = _prepend_heading(typesetter, titles["distances"], boxes)
    if "tactics" in titles:
        tactics = analysis.describe_tactics()
        notes = [box for note in tactics for box in layout_passage(typesetter, chapter, *note)]
        boxes += _prepend_heading(typesetter, titles["tactics"], keep_together(notes))
    return boxes


def layout_passage(
    typesetter: ProseTypesetter, chapter: Chapter, heading: str, text: KeyText
) -> list[FlowBox]:
    run_in_heading = create_run_in_paragraph(heading, "").spans
    spans = [*run_in_heading, *chapter.room_linker.convert_text(text)]
    return set_space_before(typesetter.layout_spans(spans, KEY_SIZE), 4)


def _prepend_heading(
    typesetter: ProseTypesetter, title: str, boxes: list[FlowBox]
) -> list[FlowBox]:
    return (
        typesetter.layout_prose([Heading(2, (TextSpan(title),))]) + set_space_before(boxes, 5)
        if boxes
        else []
    )


def _build_distance_table(chapter: Chapter, analysis: RouteAnalysis) -> ProseTable:
    landmarks = sorted(analysis.landmarks, key=lambda room: room.key or 0)

    def build_cell(start: Space, goal: Space) -> TextSpans:
        if start == goal:
            return (TextSpan("•", "prose", "muted"),)
        on_foot = landmarks.index(start) < landmarks.index(goal)
        walk, crawl, _ = analysis.routes.find_routes(start.id, goal.id)
        route = walk if on_foot else crawl
        if not (route and route.zone_count):
            return (TextSpan("–", "prose", "muted"),)
        count = TextSpan(str(route.zone_count), "strong" if on_foot else "strong_italic")
        turns = f" {format_turn_counts(route, analysis.rates)}"
        return count, TextSpan(turns, "prose" if on_foot else "italic")

    header = (
        (TextSpan(format_string("key.distances.chart_heading")),),
        *((TextSpan(str(room.key)),) for room in landmarks),
    )
    rows = (
        (
            tuple(chapter.room_linker.convert_text(format_space_reference(start))),
            *(build_cell(start, goal) for goal in landmarks),
        )
        for start in landmarks
    )
    return ProseTable((header, *rows), (0, *[0.5] * len(landmarks)))


def _describe_shortcuts(analysis: RouteAnalysis) -> Iterator[KeyText]:
    for start, goal in itertools.combinations(analysis.landmarks, 2):
        on_foot, _, by_hatch = analysis.routes.find_routes(start.id, goal.id)
        if by_hatch and (on_foot is None or by_hatch.zone_count < on_foot.zone_count):
            yield compose_text(
                "key.distances.shortcut",
                start=format_space_reference(start),
                goal=format_space_reference(goal),
                distance=f"{by_hatch.zone_count} {format_turn_counts(by_hatch, analysis.rates)}",
            )
