"""Every style of link that has a battle map gives a valid one, which survives edits."""

import functools
import itertools

import pytest
from msgspec.structs import replace

import hullplan
from hullplan.model.brief import AssetPaths, Brief
from hullplan.model.view import create_view
from hullplan.pipeline.generation.dice_moves import move_dice
from hullplan.pipeline.generation.generator import collect_site_symbols, generate_candidates
from hullplan.rules.connections import load_connection_catalogue
from hullplan.rules.facility import roll_facility
from tests.kinds.test_dice_moves import list_dice
from tests.support.broken_sites import audit_site

pytestmark = pytest.mark.slow

PLAN_NAMES = list(load_connection_catalogue().plans)
SECTOR_COUNTS = {"cavern-cavern": 7, "stub": 4, "zipline": 4, "ravine": 3}  # otherwise 2


@functools.cache
def generate_first_candidate(plan_name):
    """Return an unaudited facility that has a link with `plan_name`, and that link."""
    for seed in itertools.count():
        brief = Brief(kind="facility", seed=str(seed), rooms=SECTOR_COUNTS.get(plan_name, 2))
        brief = replace(brief, connection_maps=("all",))
        for link in roll_facility(brief)[1].facility.links:
            if link.style + "-cavern" * link.cavern == plan_name:
                return next(generate_candidates(brief, AssetPaths())), link


@pytest.mark.parametrize("plan_name", PLAN_NAMES)
def test_f8_f10_link_has_a_valid_map_that_leads_to_its_exits(plan_name):
    site, link = generate_first_candidate(plan_name)
    assert audit_site(site) == []
    level = create_view(site, "reveal", collect_site_symbols(site)).get_level(link.level_id)
    assert sorted(c.destination_ids[0] for c in level.connectors) == sorted(link.exits)
    assert level.name.startswith("Connection") == (link.kind == "anomaly")


def test_f11_zipline_map_cannot_be_entered_from_below():
    site, link = generate_first_candidate("zipline")
    connectors = {c.id: c for level in site.levels for c in level.connectors}
    assert [len(connectors[name].destination_ids) for name in link.exits] == [1, 0]


@pytest.mark.parametrize("stage", ["layout", "furniture", "underbelly", "contents"])
def test_link_map_keeps_a_note_through_a_reroll(stage):
    site, link = generate_first_candidate("tramway-cavern")
    site = hullplan.edit(site, "note", room=site.levels[-1].spaces[0].id, text="Ambush")
    level = hullplan.edit(site, "reroll", stage=stage, seed="2").levels[-1]
    assert (level.id, [s.note for s in level.spaces if s.note]) == (link.level_id, ["Ambush"])


def test_link_map_keeps_a_note_when_its_sectors_are_renumbered():
    site, _ = generate_first_candidate("roadway")
    site = hullplan.edit(site, "note", room=site.levels[-1].spaces[0].id, text="Ambush")
    first, second = list_dice(site)
    site = move_dice(site, [replace(first, y=second.y), replace(second, y=first.y)])
    assert [s.note for s in site.levels[-1].spaces if s.note] == ["Ambush"]
