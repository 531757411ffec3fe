"""Finds, clues and dangers, and the tables that users write for them."""

from pathlib import Path

import pytest
import shapely
from msgspec.structs import replace

import hullplan
from hullplan.key.markdown import format_key_markdown
from hullplan.model.errors import InputError
from hullplan.pipeline.generation.postprocess import postprocess_site
from hullplan.rules.finds import load_find_tables, roll_finds
from hullplan.rules.rooms import load_all_purposes
from tests.support.ruined_sites import (
    SMALL_SITE_OPTIONS,
    create_site_view,
    roll_intact_site,
    roll_ruined_site,
)

EXAMPLE_FINDS_PATH = Path(__file__).parents[2] / "examples/finds.toml"


def list_finds(site):
    return [m for level in site.levels for m in level.marks if m.id.startswith("find-")]


def load_user_tables(directory, text):
    (directory / "mine.toml").write_text(text, encoding="utf-8")
    return load_find_tables([directory / "mine.toml"])


@pytest.mark.parametrize("kind", SMALL_SITE_OPTIONS)
def test_finds_are_inside_their_rooms_and_gm_only(kind):
    baseline = roll_intact_site(kind)
    site = postprocess_site(replace(baseline, brief=replace(baseline.brief, finds=True)))
    spaces = {space.id: space for level in site.levels for space in level.spaces}
    key = format_key_markdown(create_site_view(site), ()).replace("\\", "")

    assert list_finds(site)
    assert not list_finds(baseline)
    assert create_site_view(site, "player") == create_site_view(baseline, "player")
    for mark in list_finds(site):
        assert spaces[mark.space].to_polygon().contains(shapely.Point(mark.position))
        assert mark.text in key


@pytest.mark.parametrize("condition", [None, "infested"])
def test_finds_match_room_purpose_use_and_condition(condition):
    tables, site = load_find_tables(), roll_ruined_site("colony", condition)
    site = replace(site, programme=replace(site.programme, use="prison"))
    purposes = {space.id: space.purpose for level in site.levels for space in level.spaces}
    table_by_result = {row.result: name for name, table in tables.items() for row in table.rows}
    rolled_topics = {
        (purposes[space], table_by_result[content.text].partition("_")[2])
        for seed in range(20)
        for space, contents in roll_finds(site, tables, str(seed)).items()
        for content in contents
        if content.text in table_by_result
    }

    topics = {topic for purpose, topic in rolled_topics if purpose == "mess"}
    assert topics <= {"in_kitchens", "for_prison", f"when_{condition or 'intact'}", "anywhere"}
    assert {"in_kitchens", "for_prison", f"when_{condition or 'intact'}"} <= {
        t for _, t in rolled_topics
    }


def test_every_room_purpose_has_find_tables():
    from hullplan.rules.finds import _load_topics

    covered_purposes = {
        purpose
        for purpose_list in _load_topics().rooms.values()
        for purpose in purpose_list.split()
    }

    assert set(load_all_purposes()) - covered_purposes <= {"pad"}


def test_example_file_overrides_tables_and_enables_finds():
    site = hullplan.roll("ship", seed="1", tables=EXAMPLE_FINDS_PATH, size="4")
    evidence = {row.result for row in load_find_tables([EXAMPLE_FINDS_PATH])["evidence"].rows}
    clues = {mark.text for mark in list_finds(site) if mark.kind == "clue"}

    assert clues
    assert clues <= evidence


def test_purpose_table_overrides_group_table(tmp_path):
    tables = load_user_tables(
        tmp_path,
        '[Finds]\nrows = [{ result = "x", table = "Find" }]\n'
        '["Find in mess"]\nrows = [{ result = "Fork", many = "forks", quantity = 3 }]',
    )
    site = roll_intact_site("colony")
    mess = next(s.id for s in site.levels[0].spaces if s.purpose == "mess")
    texts = {c.text for seed in "abcdef" for c in roll_finds(site, tables, seed)[mess]}

    assert "3 forks" in texts
    assert texts.isdisjoint(row.result for row in tables["find_in_kitchens"].rows)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ('[find_in_mes]\nrows = ["a"]', "Did you mean find_in_mess"),
        ('[find_anywhere]\nrows = [{ result = "a", table = "clue" }]', "Only [finds]"),
        ('[finds]\nrows = [{ result = "a", table = "finds" }]', "leads back to itself"),
        ('[finds]\nrows = [{ result = "a", table = "clu" }]', "Did you mean clue"),
        ('[finds]\ndice = "1d6"\nrows = ["a"]', "no row has 2"),
        ('[clue_anywhere]\nrows = [{ result = "a", kind = "clu" }]', "Did you mean clue"),
        ("[clue_anywhere]\nrows = []", "clue_anywhere"),
    ],
)
def test_invalid_table_error_names_the_file_and_fix(tmp_path, text, expected_message):
    with pytest.raises(InputError) as raised:
        load_user_tables(tmp_path, text)

    assert "mine.toml" in str(raised.value)
    assert expected_message in str(raised.value)


def test_unknown_table_is_rejected_for_a_colony(tmp_path):
    (tmp_path / "mine.toml").write_text('[find_anywere]\nrows = ["a"]', encoding="utf-8")

    with pytest.raises(InputError, match="Did you mean find_anywhere"):
        hullplan.roll("colony", tables=tmp_path / "mine.toml")
