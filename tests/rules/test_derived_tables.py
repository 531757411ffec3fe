"""Users' tables for colonies and stations, extended tables, and purposes as modules."""

from collections import Counter

import pytest

import hullplan
from hullplan.model.brief import AssetPaths, Brief
from hullplan.pipeline.generation.generator import generate_candidates, resolve_kind, roll_programme
from hullplan.rules.derived_tables import load_derived_tables
from hullplan.rules.settlement.catalogue import load_settlement_tables
from hullplan.rules.ship.table_files import load_ship_tables

SETTLEMENT_KINDS = ("colony", "station")


@pytest.fixture
def write_tables(tmp_path):
    def write_file(text):
        path = tmp_path / "tables.toml"
        path.write_text(text, encoding="utf-8")
        return path

    return write_file


def roll_with_tables(path, **options):
    asset_paths = AssetPaths(tables=(str(path),) if path else ())
    brief, _ = resolve_kind(Brief(**{"seed": "tables"} | options), asset_paths)
    return roll_programme(brief, asset_paths)[1]


def count_results(table):
    """Return the number of die faces for each result of a table of one die."""
    counts = Counter()
    for row in table.rows:
        counts[row.result] += max(0, row.max_roll - row.min_roll + 1)
    return counts


@pytest.mark.parametrize("kind", SETTLEMENT_KINDS)
def test_c8_a_replaced_module_table_gives_only_its_modules(kind, write_tables):
    path = write_tables(
        '[module]\nrows = ["garage", "Casino", { result = "Hall of Saints", like = "chapel" }]'
    )
    for seed in "abcd":
        programme = roll_with_tables(path, kind=kind, seed=seed, size="medium")

        assert set(programme.zones) - {"CC", "PS", "EA", "ML", "LP", "HO", "MH"} == {
            "G",
            "casino",
            "chapel",
        }
        names = {s.rooms[0].name for s in programme.suites if s.module == "chapel"}
        assert names == {"Hall of Saints"}


def test_g3_an_option_selects_a_row_that_the_table_dropped(write_tables):
    path = write_tables('[size]\nrows = ["Large"]\n[world]\nrows = ["ice"]')

    rolled = roll_with_tables(path, seed="a")
    chosen = roll_with_tables(path, seed="a", size="small")

    assert (rolled.kind, rolled.size, rolled.world) == ("colony", "large", "ice")
    assert chosen.size == "small"
    assert len(load_settlement_tables()["size"].rows) == 3


def test_c25_a_new_use_keeps_its_name_and_behaves_like_its_model(write_tables):
    path = write_tables('[main_use]\nrows = [{ result = "Salvage", like = "repairs" }]')

    programme = roll_with_tables(path, kind="colony")

    assert (programme.facts[0], programme.use) == ("Salvage colony", "repairs")


def test_g1_an_added_row_keeps_the_odds_between_built_in_rows(write_tables):
    path = write_tables('[bunk_style]\nextend = true\nrows = [{result = "Pods", like = "dorm"}]')

    table = load_derived_tables([path], load_settlement_tables())["bunk_style"]

    assert table.dice == "1d48"
    assert count_results(table) == {"Military": 18, "Dorm": 12, "Normal": 6, "Pods": 12}


def test_g1_a_row_with_a_range_takes_only_those_results(write_tables):
    path = write_tables('[world]\nextend = true\nrows = [{ roll = "2-3", result = "Jungle" }]')

    table = load_derived_tables([path], load_settlement_tables())["world"]

    assert table.dice == "1d6"
    assert count_results(table) == {"Rock": 1, "Ice": 1, "Desert": 1, "Jungle": 3}


def test_s5_a_ship_table_can_be_extended(write_tables):
    path = write_tables('[room_type]\nextend = true\nrows = [{result = "Spa", purpose = "gym"}]')

    results = [row.result for row in load_ship_tables([path])["room_type"].rows]

    assert results == [*(row.result for row in load_ship_tables([])["room_type"].rows), "Spa"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[size]\nrows = ["Vast"]', 'size, row 1: "Vast" is not a row.*like = "Small"'),
        ('[size]\nrows = [{ result = "Small", divisions = 2 }]', '"divisions" is not a column'),
        ('[size]\nrows = [{ like = "Small" }]', '"result" is missing'),
        ('[module]\nrows = ["Housing"]', "is built on every site"),
        ('[module]\nrows = ["Zzyzx"]', '"Zzyzx" is not a module or a room'),
        ('[size]\nextend = true\ndice = "1d4"\nrows = ["Small"]', "extends a table of d66"),
        ('[size]\nextend = true\nrows = [{ roll = 7, result = "Small" }]', "out of range"),
        ('[modul]\nrows = ["Garage"]', "Did you mean module"),
        ('[module]\nrows = ["Garage"]\n[station_shape]\nrows = ["tiny"]', "is not a table of this"),
    ],
)
def test_an_invalid_table_is_rejected_with_its_file(text, message, write_tables):
    with pytest.raises(hullplan.InputError, match=f"(?s)tables.toml.*{message}"):
        roll_with_tables(write_tables(text), kind="colony")


@pytest.mark.parametrize("kind", SETTLEMENT_KINDS)
def test_c9_any_purpose_is_a_module_with_zones(kind):
    brief = Brief(kind=kind, seed="chapel", rooms=10, with_=("chapel:3", "store"))

    site = next(generate_candidates(brief, AssetPaths()))

    spaces = [space for level in site.levels for space in level.spaces]
    assert sum(len(space.zones) for space in spaces if space.module == "chapel") == 3
    assert 2 <= site.programme.zones["store"] <= 7
    assert hullplan.check(site) == []


def test_s6_a_room_is_rolled_again_on_the_users_table(write_tables):
    site = hullplan.roll("colony", seed="again", rooms=8, with_=["exercise:2"])
    (gym,) = (space for space in site.levels[0].spaces if space.purpose == "gym")
    path = write_tables('[module]\nrows = ["Exercise", "Casino"]')

    edited = hullplan.edit(site, "reroll-purpose", room=gym.key, tables=[path])

    (room,) = (space for space in edited.levels[0].spaces if space.id == gym.id)
    assert (room.purpose, room.outline) == ("casino", gym.outline)
