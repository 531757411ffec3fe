"""Text of the key that records which of its parts are labels and room references."""

import string
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, Self

from hullplan.model.site import Space
from hullplan.model.strings import format_string, get_template
from hullplan.model.text import format_number_ranges

# A "label" starts a statement, as in "North:". A "keycard" is a label that names one card.
SpanRole = Literal["text", "label", "keycard", "room"]


class KeySpan(NamedTuple):
    """A run of text with one role."""

    text: str
    role: SpanRole = "text"
    space_id: str = ""  # of the numbered space that a "room" span refers to


class KeyText(str):
    """A string with the spans that it consists of, for formats that style or link them.

    `str` operations return plain strings: use `compose_text` and `join_texts` to keep the spans.
    """

    spans: tuple[KeySpan, ...]

    def __new__(cls, *parts: str | KeySpan) -> Self:
        spans: list[KeySpan] = []
        for part in parts:
            if isinstance(part, KeyText):
                spans += part.spans
            else:
                spans.append(part if isinstance(part, KeySpan) else KeySpan(part))
        text = super().__new__(cls, "".join(span.text for span in spans))
        text.spans = tuple(span for span in spans if span.text)
        return text


class KeyParagraph(NamedTuple):
    """A paragraph of the key with its heading."""

    heading: str
    text: KeyText


# "stored" sections are the passages that a site file holds; the others are computed from the site.
SectionTopic = Literal["stored", "condition", "keycards", "distances", "tactics"]


class KeySection(NamedTuple):
    """A titled part of the key that is not about one level."""

    topic: SectionTopic
    paragraphs: list[KeyParagraph]


def compose_text(string_id: str, /, **values: object) -> KeyText:
    """Return what `format_string` does, with the spans of any `KeyText` in `values`."""
    parts = []
    template = get_template(string_id, values.get("count"))
    for literal, name, _, _ in string.Formatter().parse(template):
        value = "" if name is None else values[name]
        parts += [literal, value if isinstance(value, str) else str(value)]
    return KeyText(*parts)


def join_texts(separator: str, texts: Iterable[str]) -> KeyText:
    """Join the non-empty `texts` with `separator`."""
    parts = [part for text in texts if text for part in (separator, text)]
    return KeyText(*parts[1:])


def join_list(items: Sequence[str]) -> KeyText:
    """Return `items` as "a, b and c"."""
    if len(items) < 2:
        return KeyText(*items)
    return compose_text("list.conjunction", first=join_texts(", ", items[:-1]), last=items[-1])


def prepend_label(label: str, text: str, role: SpanRole = "label") -> KeyText:
    """Return "`label`: `text`"."""
    return KeyText(KeySpan(format_string("key.label", label=label), role), " ", text)


def capitalize_first(text: str) -> str:
    """Return `text` with its first letter in upper case, and the others unchanged."""
    return text[:1].upper() + text[1:]


def terminate_sentence(text: str) -> KeyText:
    """Return `text` with a full stop, unless it is empty or ends a sentence already."""
    if not text or text.rstrip('"”’').endswith((".", "!", "?")):
        return KeyText(text)
    return compose_text("key.sentence", text=text)


def format_space_reference(space: Space | None) -> KeyText:
    """Return "#2 Stores", a lower-case name if unnumbered, or "outside" for None.

    The "#" stops a room number from being read as a count.
    """
    if space is None:
        return compose_text("key.exit.outside")
    if space.key is None:
        return KeyText(space.name.lower())
    text = format_string("key.room_reference", number=space.key, name=space.name)
    return KeyText(KeySpan(text, "room", space.id))


def format_room_numbers(spaces: Iterable[Space]) -> str:
    return ", ".join(format_number_ranges(space.key for space in spaces if space.key is not None))
