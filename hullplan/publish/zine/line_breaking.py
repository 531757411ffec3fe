"""Break spans of mixed fonts into lines."""

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from hullplan.fonts import FontSet
from hullplan.publish.zine.flow_boxes import FlowBox
from hullplan.publish.zine.prose import TextSpan
from hullplan.render.drawing import Text

LEADING = 1.38
_MIN_LAST_LINE_EMS = 3.2  # a shorter last line takes a word from the previous line
_APOSTROPHE = re.compile(r"(?<=\w)'")

_WordSpans = list[TextSpan]


def split_words(spans: Iterable[TextSpan]) -> Iterator[_WordSpans]:
    """Yield the spans of each word. An empty word is a forced line break."""
    word: _WordSpans = []
    for span in spans:
        for part in re.split(r"([ \t\n])", _APOSTROPHE.sub("’", span.text)):
            if part not in ("", " ", "\t", "\n"):
                word.append(replace(span, text=part))
            elif part:
                if word:
                    yield word
                if part == "\n":
                    yield []
                word = []
    if word:
        yield word


def measure_word(fonts: FontSet, word: _WordSpans, size: float) -> float:
    return sum(fonts.measure_width(span.text, span.font, size) for span in word)


def break_lines(
    fonts: FontSet, spans: Iterable[TextSpan], size: float, width: float, align: float = 0
) -> list[FlowBox]:
    """Return ragged lines of at most `width`, with widow and orphan control.

    `align` is 0 for left, 0.5 for centred and 1 for right.
    """
    space_width = fonts.measure_width(" ", "prose", size)

    def measure_row(row: list[_WordSpans]) -> float:
        return sum(measure_word(fonts, word, size) + space_width for word in row) - space_width

    rows: list[list[_WordSpans]] = [[]]
    is_forced = False
    for long_word in split_words(spans):
        for word in _split_long_word(fonts, long_word, size, width):
            if not word or (rows[-1] and measure_row([*rows[-1], word]) > width + 0.01):
                rows.append([])
                is_forced = not word
            if word:
                rows[-1].append(word)
    is_too_short = (
        rows[1:]
        and not is_forced
        and len(rows[-2]) > 3
        and measure_row(rows[-1]) < _MIN_LAST_LINE_EMS * size
    )
    if is_too_short and measure_row([rows[-2][-1], *rows[-1]]) <= width:
        rows[-1].insert(0, rows[-2].pop())
    return [
        replace(
            _build_line_box(fonts, row, size, (width - measure_row(row)) * align),
            keep_with_next=len(rows) > 1 and index in (0, len(rows) - 2),
        )
        for index, row in enumerate(rows if rows != [[]] else ())
    ]


def _split_long_word(
    fonts: FontSet, word: _WordSpans, size: float, width: float
) -> list[_WordSpans]:
    if measure_word(fonts, word, size) <= width + 0.01:
        return [word]
    return [
        [replace(span, text=part)]
        for span in word
        for part in fonts.wrap_text(span.text, span.font, size, width)
    ]


def _build_line_box(fonts: FontSet, row: list[_WordSpans], size: float, x: float) -> FlowBox:
    runs: list[TextSpan] = []
    for word in row:
        if runs:
            runs[-1] = replace(runs[-1], text=runs[-1].text + " ")
        for span in word:
            if runs and replace(runs[-1], text=span.text) == span:
                runs[-1] = replace(span, text=runs[-1].text + span.text)
            else:
                runs.append(span)
    items, links, height = [], [], size * LEADING
    for run in runs:
        position, length = (x, size * 1.02), fonts.measure_width(run.text, run.font, size)
        items.append(
            Text(text=run.text, position=position, size=size, colour=run.colour, font=run.font)
        )
        if run.room_anchor:
            links.append(((x, 0.0, x + length, height), run.room_anchor))
        x += length
    return FlowBox(height, tuple(items), links=tuple(links))
