"""The document tree that the typesetter takes: text and structure, without markup."""

from collections.abc import Iterable

import msgspec

from hullplan.fonts import FontRole
from hullplan.render.drawing import Picture


class TextSpan(msgspec.Struct, frozen=True):
    """A run of text in one font and colour."""

    text: str  # a newline is a forced break
    font: FontRole = "prose"
    colour: str = "ink"
    room_anchor: str = ""  # the anchor of the room that it refers to


TextSpans = tuple[TextSpan, ...]


class Paragraph(msgspec.Struct, frozen=True):
    """A block of running text."""

    spans: TextSpans


class Heading(msgspec.Struct, frozen=True):
    """A chapter, section or subsection heading."""

    rank: int  # from 1
    spans: TextSpans


class BlockQuote(msgspec.Struct, frozen=True):
    """Text to read aloud."""

    body: "Prose"


class ListBlock(msgspec.Struct, frozen=True):
    """A bulleted or numbered list."""

    entries: "tuple[Prose, ...]"
    start: int | None  # the first number, or None for bullets


class ProseTable(msgspec.Struct, frozen=True):
    """A table with a header row."""

    rows: tuple[tuple[TextSpans, ...], ...]  # the first is the header
    alignments: tuple[float, ...]  # 0 is left, 1 is right


class CodeBlock(msgspec.Struct, frozen=True):
    """Preformatted lines, as on a terminal."""

    lines: tuple[str, ...]


class Illustration(msgspec.Struct, frozen=True):
    """An image with its caption."""

    picture: Picture
    caption: TextSpans


class Divider(msgspec.Struct, frozen=True):
    """A horizontal rule."""

    pass


ProseNode = (
    Paragraph | Heading | BlockQuote | ListBlock | ProseTable | CodeBlock | Illustration | Divider
)
Prose = tuple[ProseNode, ...]


def extract_plain_text(spans: Iterable[TextSpan]) -> str:
    return " ".join("".join(span.text for span in spans).split())


def create_run_in_paragraph(heading: str, text: str) -> Paragraph:
    """Return a paragraph of `text` that starts with `heading` in bold."""
    stop = "" if heading.endswith((".", ":", "?", "!")) else "."
    return Paragraph((TextSpan(f"{heading}{stop} ", "strong"), TextSpan(text)))
