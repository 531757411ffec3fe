"""An entity's state is in its fields, so edits work whatever its id is."""

import json
from pathlib import Path
from typing import get_args

import pytest

import hullplan
from hullplan.model import edits
from hullplan.pipeline.generation.postprocess import postprocess_site, remove_damage
from hullplan.storage.site_file import decode_site, encode_site
from tests.support.random_edits import list_entities
from tests.support.sites import generate_cached_site

SAVED_DIRECTORY = Path(__file__).parents[1] / "saved"


def replace_ids(site, *fields):
    """Return `site` with a meaningless id for each entity in the level `fields`."""
    entities = [entity for field in fields for entity in list_entities(site, field)]
    id_map = {entity.id: f"e{number}" for number, entity in enumerate(entities)}

    def convert_value(value):
        if isinstance(value, dict):
            return {key: convert_value(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(convert_value, value))
        return id_map.get(value, value)

    return decode_site(json.dumps(convert_value(json.loads(encode_site(site)))).encode(), None)


def roll_colony(**options):
    return generate_cached_site(1, kind="colony", rooms=9, underbelly="both", **options)


def list_poses(site):
    return [(prop.symbol, prop.position) for prop in list_entities(site, "props")]


def test_operation_table_names_each_edit_type_once():
    assert tuple(edits.OPERATIONS.values()) == get_args(edits.Edit)


def test_ruin_and_finds_are_identified_by_source():
    site = replace_ids(roll_colony(condition="breached", finds=True), "props", "marks")
    assert list_poses(site) != list_poses(roll_colony())
    assert list_poses(remove_damage(site)) == list_poses(roll_colony())
    old_ids = {mark.id for mark in list_entities(site, "marks") if mark.source == "finds"}
    assert old_ids
    assert old_ids.isdisjoint(mark.id for mark in list_entities(postprocess_site(site), "marks"))


@pytest.mark.parametrize("kind", ["vent", "hatch"])
def test_an_added_connector_pair_is_restored_once(kind):
    site = replace_ids(hullplan.edit(roll_colony(), f"add-{kind}", room=2), "connectors")
    site = hullplan.edit(site, "reroll", stage="underbelly", seed="x")
    added = [c for c in list_entities(site, "connectors") if c.origin == "added"]
    assert [connector.kind for connector in added] == [kind]


def test_an_added_room_joins_the_sector_of_its_level():
    site = hullplan.load(SAVED_DIRECTORY / "facility-1.json")
    level = [level for level in site.levels if level.kind == "floor"][-1]
    site = hullplan.edit(site, "add-room", purpose="office", level=level.id)
    (room,) = (space for space in list_entities(site, "spaces") if space.origin == "added")
    (suite,) = (suite for suite in site.programme.suites if suite.rooms[0].id == room.id)
    assert suite.sector_id == level.id


def test_format_1_facility_gets_sectors_and_keeps_its_fittings():
    site = hullplan.load(SAVED_DIRECTORY / "facility-1.json")
    level_ids = {space.id: level.id for level in site.levels for space in level.spaces}
    assert all(suite.sector_id == level_ids[suite.rooms[0].id] for suite in site.programme.suites)
    fitting = next(prop for prop in list_entities(site, "props") if prop.source == "layout")
    site = replace_ids(site, "props")
    site = hullplan.edit(site, "reroll-room", room=fitting.space, seed="x")
    fittings = [prop for prop in list_entities(site, "props") if prop.source == "layout"]
    assert (fitting.symbol, fitting.position) in [(p.symbol, p.position) for p in fittings]


@pytest.mark.parametrize(
    ("field", "prefix", "source"),
    [("props", "ruin-", "ruin"), ("marks", "ruin-", "ruin"), ("marks", "find-", "finds")],
)
def test_format_1_id_prefixes_become_sources(field, prefix, source):
    sites = [hullplan.load(path) for path in SAVED_DIRECTORY.rglob("colony-1.json")]
    entities = [entity for site in sites for entity in list_entities(site, field)]
    expected_ids = [entity.id for entity in entities if entity.id.startswith(prefix)]
    assert expected_ids
    assert [entity.id for entity in entities if entity.source == source] == expected_ids
