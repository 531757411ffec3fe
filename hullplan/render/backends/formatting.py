"""Compact number formatting and glyph positioning, shared by the SVG and PDF back ends."""

import itertools
from collections.abc import Iterator

from hullplan.fonts import FontFace, FontSet
from hullplan.render.drawing import Text

_ANCHOR_FRACTIONS = {"start": 0.0, "middle": 0.5, "end": 1.0}


class NumberFormatter(dict[float, str]):
    """Maps a number to its shortest text. Results are cached, because maps repeat few values."""

    def __init__(self, decimal_places: int) -> None:
        self.decimal_places = decimal_places

    def __missing__(self, value: float) -> str:
        text = f"{value:.{self.decimal_places}f}".rstrip("0").rstrip(".")
        if text in ("0", "-0"):
            text = "0"
        elif text.startswith(("0.", "-0.")):
            text = text.replace("0.", ".", 1)
        self[value] = text
        return text

    def format_values(self, *values: float) -> str:
        """Return `values` formatted and separated by spaces."""
        return " ".join(map(self.__getitem__, values))


def iter_glyphs(text: Text, fonts: FontSet) -> Iterator[tuple[FontFace, str, float]]:
    """Yield (face, letter, x) for `text`; x is the offset from its position, in ems."""
    x = -_ANCHOR_FRACTIONS[text.anchor] * fonts.measure_width(
        text.text, text.font, 1, text.tracking
    )
    for face, run in fonts.split_runs(text.text, text.font):
        for letter in run:
            yield face, letter, x
            x += face.widths[letter] + text.tracking


def iter_text_runs(text: Text, fonts: FontSet) -> Iterator[tuple[FontFace, str, float]]:
    """Yield (face, substring, x) as `iter_glyphs` does, joining adjacent letters of one face."""
    for face, group in itertools.groupby(iter_glyphs(text, fonts), key=lambda glyph: glyph[0]):
        run = list(group)
        yield face, "".join(letter for _, letter, _ in run), run[0][2]
