"""The table of fixed words: every entry is used, and output takes its words from it."""

import ast
import re
from functools import cache
from pathlib import Path
from typing import get_args, get_type_hints

import pytest
from msgspec import Struct
from msgspec.structs import replace

import hullplan
from hullplan.export.foundry.journal import build_level_pages, build_passage_pages
from hullplan.key.entries import build_key_entries
from hullplan.key.markdown import format_key_markdown
from hullplan.key.text import KeySpan, compose_text, format_space_reference, prepend_label
from hullplan.kinds import SITE_KINDS
from hullplan.model.marks import MarkKind
from hullplan.model.ship import Profile
from hullplan.model.site import Connector, Opening
from hullplan.model.strings import format_string, load_default_strings, use_strings
from hullplan.publish.sheets.book import build_book_pages
from hullplan.publish.tiles.grid import choose_tile_layout
from hullplan.publish.tiles.pages import build_tile_pages
from hullplan.publish.tiles.printable_map import build_printable_map
from hullplan.render.drawing import Group, Text
from hullplan.render.figures import draw_figure
from hullplan.render.page import PAPER_SIZES
from hullplan.render.plan import PlanOptions
from hullplan.render.plan.legend import build_legend_entries
from hullplan.themes import load_theme
from tests.support.ruined_sites import create_site_view, roll_ruined_site

INK = load_theme("ink")
# Every letter outside a placeholder becomes "q".
PSEUDO_STRINGS = {
    string_id: re.sub(r"(\{\w+\})|[A-Za-z]", lambda match: match[1] or "q", template)
    for string_id, template in load_default_strings().items()
}
STORED_TEXT_FIELDS = {
    "short_name",
    "name",
    "names",
    "public_name",
    "description",
    "text",
    "note",
    "label",
    "detail",
}
STORED_TEXT_FIELDS |= {"heading", "section", "facts", "seed", "lines", "areas"}


def mask_stored_text(value, is_text=False):
    """Replace the letters of a site's own names and prose with "q", so only fixed words remain."""
    if isinstance(value, Profile):  # only a ship's family is printed
        value = replace(value, family="q")
    if isinstance(value, Struct):
        fields = {
            name: mask_stored_text(getattr(value, name), name in STORED_TEXT_FIELDS)
            for name in value.__struct_fields__
        }
        return replace(value, **fields)
    if type(value) is tuple:
        return tuple(mask_stored_text(item, is_text) for item in value)
    if is_text and isinstance(value, dict):
        return {key: mask_stored_text(item, is_text) for key, item in value.items()}
    return re.sub("[A-Za-z]", "q", value) if is_text and isinstance(value, str) else value


@cache
def create_masked_view(kind):
    return mask_stored_text(create_site_view(roll_ruined_site(kind, "infested")))


def find_english_words(texts):
    """Return the words of `texts` that are not pseudo-language, its plurals, or part numerals."""
    words = {word for text in texts for word in re.findall("[A-Za-z]{2,}", text)}
    assert words
    return {word for word in words if not re.fullmatch("(?i:q+s?)|[IVX]+", word)}


def iter_texts(items):
    for item in items:
        if isinstance(item, Text):
            yield item.text
        elif isinstance(item, Group):
            yield from iter_texts(item.items)


def iter_page_texts(pages):
    for page in pages:
        yield page.title
        yield from iter_texts(page.items)


def test_every_entry_is_used_and_every_literal_id_exists():
    string_ids = {re.sub(r"\.(zero|one|other)$", "", name) for name in load_default_strings()}
    literal_ids, prefixes, called_ids = set(), set(), set()
    for path in Path(hullplan.__file__).parent.rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        if "format_string" not in source and "compose_text" not in source:
            continue
        called_ids.update(re.findall(r'(?:format_string|compose_text)\(\s*"([\w.]+)"', source))
        for node in ast.walk(ast.parse(source)):
            match node:
                case ast.Constant(value=str(text)):
                    literal_ids.add(text)
                case ast.JoinedStr(values=[ast.Constant(value=text), *_]) if text.endswith("."):
                    prefixes.add(text)
    assert {name for name in string_ids - literal_ids if not name.startswith((*prefixes,))} == set()
    assert called_ids - string_ids == set()


def test_every_kind_of_exit_and_mark_has_exactly_one_entry():
    def list_names(prefix):
        ids = (name for name in load_default_strings() if name.startswith(prefix))
        return {name.removeprefix(prefix).partition(".")[0] for name in ids}

    openings, connectors = (set(get_args(get_type_hints(t)["kind"])) for t in (Opening, Connector))
    assert list_names("key.exit.kind.") == (openings - {"window"}) | connectors | {"breach"}
    assert list_names("legend.door.") == openings - {"open"}
    assert list_names("legend.connector.") == connectors - {"vent"}
    assert list_names("mark.") == set(get_args(MarkKind)) - {"label"}


def test_count_selects_the_form_and_overrides_end_with_their_block():
    with use_strings({"key.zones.one": "une zone"}):
        texts = [format_string("key.zones", count=count) for count in range(3)]
    assert texts == ["no zones", "une zone", "2 zones"]
    assert format_string("key.zones", count=1) == "1 zone"


def test_spans_follow_their_placeholders_and_values_stay_text():
    spaces = roll_ruined_site("colony", "infested").levels[0].spaces
    room = replace(next(space for space in spaces if space.key), key=7, name="{exit}: #2 Hold")
    with use_strings({"key.exit.destination": "{destination} via {exit}"}):
        text = compose_text(
            "key.exit.destination", exit="door", destination=format_space_reference(room)
        )
    text = prepend_label("Up", text)
    assert text == "Up: #7 {exit}: #2 Hold via door"
    assert [span for span in text.spans if span.role != "text"] == [
        KeySpan("Up:", "label"),
        KeySpan("#7 {exit}: #2 Hold", "room", room.id),
    ]


@pytest.mark.parametrize("kind", SITE_KINDS)
def test_legends_and_keys_have_no_words_outside_the_table(kind):
    view = create_masked_view(kind)
    with use_strings(PSEUDO_STRINGS):
        texts = [format_key_markdown(view, ())]
        entries = build_key_entries(view)
        pages = build_passage_pages(view, "journal")
        for level in view.levels:
            texts += [label for label, _ in build_legend_entries(view, level, INK, PlanOptions())]
            pages += build_level_pages(view, level, entries, "journal")[0]
    texts += [re.sub(r"<\w+>|</\w+>|&#?\w+;", " ", page["text"]["content"]) for page in pages]
    assert find_english_words([*texts, *(page["name"] for page in pages)]) == set()


@pytest.mark.parametrize("kind", ["station", "ship", "facility"])
def test_figures_have_no_words_outside_the_table(kind):
    view = create_masked_view(kind)
    with use_strings(PSEUDO_STRINGS):
        pages = [draw_figure(view, figure, INK) for figure in view.figures]
    assert find_english_words(iter_page_texts(pages)) == set()


def test_sheets_key_pages_and_tiles_have_no_words_outside_the_table():
    view = create_masked_view("colony")
    with use_strings(PSEUDO_STRINGS):
        pages = build_book_pages(view, view.levels, INK, PlanOptions(), "a4")
        print_map = build_printable_map(view, view.levels[0], INK, PlanOptions(), False, False)
        layout = choose_tile_layout(print_map.print_mask, PAPER_SIZES["a4"], 36, None)
        pages += build_tile_pages(print_map, layout)
    assert len(layout.tiles) > 1
    assert find_english_words(iter_page_texts(pages)) == set()
