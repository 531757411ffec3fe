"""The underbelly's options and chambers survive re-rolls and edits (C20 to C24)."""

import pytest
import shapely

import hullplan
from hullplan.layout.passes.free_floor import FreeFloorGrid
from hullplan.pipeline.generation.generator import collect_site_symbols
from tests.layout.test_underbelly import (
    SMALL_OPTIONS,
    generate_full_colony,
    get_level,
    list_chambers,
    list_sealed_cards,
)
from tests.support.sites import generate_cached_site

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("stage", ["layout", "furniture", "underbelly", "contents"])
def test_reroll_keeps_the_levels_and_the_sealed_rooms(stage):
    site = generate_full_colony()
    edited = hullplan.edit(site, "reroll", stage=stage, seed="again")
    assert [level.id for level in edited.levels] == [level.id for level in site.levels]
    assert {m.id for m in list_sealed_cards(edited)} == {m.id for m in list_sealed_cards(site)}
    assert get_level(edited, "vents").props
    assert edited.waived == ()


def test_reroll_replaces_a_sub_basement_that_has_no_vents_above():
    site = generate_cached_site("underbelly", underbelly="basement", **SMALL_OPTIONS)
    edited = hullplan.edit(site, "reroll", stage="underbelly", seed="again")
    assert get_level(edited, "basement").spaces != get_level(site, "basement").spaces


def test_vent_entry_under_a_chamber_replaces_it_and_its_furniture():
    site = generate_full_colony()
    floor = site.levels[0]
    free_floor = FreeFloorGrid(floor, collect_site_symbols(site))
    chamber, room, position = next(
        (chamber, room, (x + 0.5, y + 0.5))
        for chamber in list_chambers(site)
        for index, room in enumerate(floor.spaces)
        if room.kind == "room" and room.purpose != "airlock"
        for x, y in free_floor.list_free_squares(index)
        if shapely.contains_xy(chamber.to_polygon(), x + 0.5, y + 0.5)
    )
    edited = hullplan.edit(site, "add-vent", room=room.id, at=position)
    chamber_ids = {other.id for other in list_chambers(edited)}
    assert chamber_ids == {other.id for other in list_chambers(site)} - {chamber.id}
    assert {prop.space for prop in get_level(edited, "vents").props} == chamber_ids


@pytest.mark.parametrize("kind", ["colony", "station"])
def test_c21_underbelly_none_builds_only_floors_and_accepts_a_vent(kind):
    site = generate_cached_site("underbelly", kind=kind, underbelly="none", **SMALL_OPTIONS)
    assert {level.kind for level in site.levels} == {"floor"}
    floor = next(level for level in site.levels if any(s.purpose == "power" for s in level.spaces))
    room = next(space for space in floor.spaces if space.purpose == "power")
    vents = hullplan.edit(site, "add-vent", room=room.id).levels[-1]
    assert vents.id == ("vents" if kind == "colony" else f"{floor.id}-vents")


@pytest.mark.parametrize(
    "options",
    [
        {"kind": "station", "underbelly": "vents", **SMALL_OPTIONS},
        {"kind": "ship", "size": "5"},
        {"kind": "facility", "rooms": 2},
    ],
    ids=lambda options: options["kind"],
)
def test_c22_every_kind_of_site_has_furnished_vent_chambers(options):
    site = generate_cached_site("underbelly", **options)
    furnished_ids = {p.space for level in site.levels if level.kind == "vents" for p in level.props}
    assert furnished_ids
    assert furnished_ids == {chamber.id for chamber in list_chambers(site)}
