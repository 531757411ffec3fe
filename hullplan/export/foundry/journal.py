"""Convert the key to journal pages and map notes."""

import html
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import shapely

from hullplan.export.foundry import documents
from hullplan.export.foundry.documents import FoundryDocument, compute_document_id
from hullplan.fonts import normalize_display_text
from hullplan.geometry.points import Point
from hullplan.key.entries import KeyEntry, build_level_notes, summarize_level
from hullplan.key.passages import build_passage_sections
from hullplan.key.text import terminate_sentence
from hullplan.model.site import Level
from hullplan.model.strings import format_string
from hullplan.model.view import View

# Foundry converts @Name[…], [[…]] and URLs to links and rolls, unless a tag splits them.
_ENRICHER_PATTERN = re.compile(r"[@\[]|:(?=//)|(?<=www)\.")


class JournalNote(NamedTuple):
    """A map note that opens a journal page."""

    position: Point
    text: str
    page_id: str


def escape_html(text: str) -> str:
    return _ENRICHER_PATTERN.sub(r"\g<0><wbr>", html.escape(normalize_display_text(text)))


def build_level_pages(
    view: View, level: Level, key: Sequence[KeyEntry], journal_id: str
) -> tuple[list[FoundryDocument], list[JournalNote]]:
    """Return the journal pages of `level` and their map notes."""
    spaces = {space.id: space for space in level.spaces}
    note = f"{summarize_level(level)} {terminate_sentence(format_string('key.default_security'))}"
    introduction = (
        f"<p>{escape_html(note.strip())}</p>{_format_paragraphs(build_level_notes(view, level))}"
    )
    pages = [documents.build_page(compute_document_id(journal_id, 0), level.name, 0, introduction)]
    notes = []
    for number, entry in enumerate((entry for entry in key if entry.level == level.id), 1):
        page = compute_document_id(journal_id, number)
        pages.append(
            documents.build_page(
                page, f"{entry.numbers}. {entry.title}", number, _format_entry_html(entry)
            )
        )
        for room in entry.rooms:
            centre_line = shapely.maximum_inscribed_circle(spaces[room.space].to_polygon(), 0.25)
            x, y = centre_line.coords[0]
            notes.append(JournalNote((x, y), f"{room.number}. {entry.name}", page))
    return pages, notes


def build_passage_pages(view: View, journal_id: str) -> list[FoundryDocument]:
    """Return one page for each section of the key's site-wide passages."""
    return [
        documents.build_page(
            compute_document_id(journal_id, number),
            title,
            number,
            _format_paragraphs(section.paragraphs),
        )
        for number, (title, section) in enumerate(build_passage_sections(view).items())
    ]


def _format_entry_html(entry: KeyEntry) -> str:
    facts, description = terminate_sentence(entry.facts), entry.description
    lines = _format_paragraphs(entry.list_headed_lines())
    return f"<p><em>{escape_html(facts)}</em> {escape_html(description)}</p>{lines}"


def _format_paragraphs(notes: Iterable[tuple[str, str]]) -> str:
    return "".join(
        f"<p><strong>{escape_html(heading)}</strong> {escape_html(body)}</p>"
        for heading, body in notes
    )
