"""The key as data and as Markdown."""

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from hullplan.key.entries import build_key_entries, summarize_level
from hullplan.key.markdown import format_key_markdown
from hullplan.model.programme import RollRecord
from hullplan.model.text import format_number_ranges, pluralize
from tests.support.key_view import BASEMENT_LEVEL, MAIN_LEVEL, SAMPLE_VIEW

MARKUP_TEXT = r"1. <b>*A*</b> | [x](y) `z` &amp; \ _u_ ~~s~~ #"


def test_identical_rooms_share_an_entry():
    entry = build_key_entries(SAMPLE_VIEW)[0]
    assert (entry.numbers, entry.title) == ("1–2", "Dormitories")
    assert entry.facts == "1 zone each, general access"
    assert entry.format_exit_lines() == [("1–2", "South: door to corridor.")]


def test_exits_give_direction_destination_and_state():
    _, armoury, pumps = build_key_entries(SAMPLE_VIEW)
    assert armoury.format_exit_lines()[0][1] == (
        "North: locked door to corridor (high security). South: secret door to outside. "
        "Down: hatch to #4 Pump room."
    )
    assert pumps.format_exit_lines()[0][1] == "Up: hatch to #3 Armoury."


def test_level_note_summarizes_corridors_and_connectors():
    assert summarize_level(MAIN_LEVEL) == "Corridors make up 1 zone. To other levels: 1 hatch."


def test_consecutive_numbers_are_formatted_as_ranges():
    assert format_number_ranges([9, 2, 4, 3, 11, 12]) == ["2–4", "9", "11–12"]


@pytest.mark.parametrize(
    "pair", ["Bay/Bays", "Mess/Messes", "Barracks/Barracks", "Armoury/Armouries", "Склад/Склад"]
)
def test_room_names_are_pluralized(pair):
    singular, expected_plural = pair.split("/")
    assert pluralize(singular, 2) == expected_plural


def test_user_text_is_escaped_in_markdown():
    spaces = tuple(
        replace(s, name=MARKUP_TEXT, description=f"{MARKUP_TEXT}\n\n- x") for s in MAIN_LEVEL.spaces
    )
    view = replace(
        SAMPLE_VIEW,
        name=MARKUP_TEXT,
        facts=(MARKUP_TEXT,),
        levels=(replace(MAIN_LEVEL, spaces=spaces), BASEMENT_LEVEL),
    )
    log = [
        RollRecord(rule="C1", subject="name", result=MARKUP_TEXT, how="chosen", dice="d6", value=4)
    ]
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(format_key_markdown(view, log))
    lines = [token.children for token in tokens if token.type == "inline"]
    kinds = {child.type.split("_")[0] for line in lines for child in line}
    assert kinds == {"text", "em", "strong"}
    texts = ["".join(child.content for child in line) for line in lines]
    assert texts[:2] == [MARKUP_TEXT, MARKUP_TEXT]
    assert texts[-6:] == ["C1", "name", "d6", "4", MARKUP_TEXT, "chosen"]
    assert "ordered_list_open" not in {token.type for token in tokens}
