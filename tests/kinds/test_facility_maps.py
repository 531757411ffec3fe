"""Hazards, the states of tramways and the maps of links, on a facility of two sectors."""

import functools

import msgspec
import pytest
from msgspec.structs import replace

import hullplan
from hullplan.model.constraints import Die
from hullplan.model.errors import InputError
from hullplan.model.view import create_view
from hullplan.pipeline.generation.generator import collect_site_symbols
from hullplan.rules.sectors import get_entry_purpose, get_sector_definition, load_sector_catalogue
from tests.support.broken_sites import audit_site, change_levels, collect_fault_messages

TRAMWAY_DROP = (Die(sides=20, face=1, x=0, y=0), Die(sides=8, face=4, x=90, y=10))


@functools.cache
def generate_facility(**options):
    return hullplan.roll("facility", seed="1", drop=TRAMWAY_DROP, room_hazards=1, **options)


def generate_mapped_facility():
    return generate_facility(trams="broken", connection_maps="tramway", hazards="offices:fog")


def list_levels_with_symbol(site, symbol):
    return [level.id for level in site.levels for prop in level.props if prop.symbol == symbol]


@pytest.mark.slow
def test_f17_locked_station_has_a_shutter():
    site = generate_facility(trams="locked")
    assert len(list_levels_with_symbol(site, "platform_shutter")) == 1
    assert "has no shutter" in collect_fault_messages(change_levels(props=())(site), "tram-states")


@pytest.mark.slow
def test_f17_obstruction_is_at_one_platform_and_signalled_at_both():
    site = generate_facility(trams="obstructed")
    assert list_levels_with_symbol(site, "rock_fall") == ["sector-01"]
    assert list_levels_with_symbol(site, "stop_signal") == ["sector-01", "sector-02"]


def test_f17_broken_tram_is_on_the_map_of_its_tramway():
    assert list_levels_with_symbol(generate_mapped_facility(), "tram_wreck") == ["link-01-02"]


def test_f8_link_map_is_joined_to_both_sectors():
    site = generate_mapped_facility()
    connectors = {c.id: (level.id, c) for level in site.levels for c in level.connectors}
    west, east = sorted(site.levels[-1].connectors, key=lambda connector: connector.position)
    for end, sector_id in ((west, "sector-01"), (east, "sector-02")):
        level_id, sector_exit = connectors[end.destination_ids[0]]
        assert (level_id, sector_exit.destination_ids) == (sector_id, (end.id,))
    unjoined = replace(site.levels[-1], connectors=(replace(west, destination_ids=()), east))
    faults = audit_site(replace(site, levels=(*site.levels[:-1], unjoined)))
    assert "connection-maps" in [fault.rule for fault in faults]


def test_players_learn_no_hazard_blockage_or_link_map_in_advance():
    site = generate_mapped_facility()
    hazard_names = [s.hazard.name for level in site.levels for s in level.spaces if s.hazard]
    assert len(hazard_names) == 2
    texts = {
        audience: msgspec.json.encode(
            create_view(site, audience, collect_site_symbols(site))
        ).decode()
        for audience in ("gm", "reveal", "player")
    }
    for name in (*hazard_names, "Dense fog"):
        assert [audience for audience, text in texts.items() if name in text] == ["gm"]
    assert "broken" not in texts["player"]
    assert "link-01-02" not in texts["player"]


def test_f18_set_hazard_adds_and_removes_one_with_its_rule():
    site = hullplan.edit(
        generate_mapped_facility(), "set-hazard", look="heat", level="sector-01", add=True
    )
    assert [hazard.name for hazard in site.levels[0].hazards] == ["Dense fog", "Extreme heat"]
    assert "Hazard: Extreme heat. It is 40 °C." in site.programme.passages[0].text
    site = hullplan.edit(site, "set-hazard", look="fog", level="sector-01", remove=True)
    assert [hazard.name for hazard in site.figures[0].chambers[0].hazards] == ["Extreme heat"]
    with pytest.raises(InputError, match="has no hazard of"):
        hullplan.edit(site, "set-hazard", look="fog", level="sector-01", remove=True)


def test_f18_rolled_room_hazard_can_be_replaced():
    site = generate_mapped_facility()
    (room_id,) = site.programme.facility.sectors[0].room_hazards
    site = hullplan.edit(site, "set-hazard", look="frost", room=room_id)
    (hazard,) = (space.hazard for space in site.levels[0].spaces if space.hazard)
    assert hazard.text.startswith("It is -40 °C in here.")
    assert site.programme.facility.sectors[0].room_hazards == {}


@pytest.mark.slow
def test_rerolled_purpose_belongs_to_the_sector():
    site = generate_mapped_facility()
    sector = site.programme.facility.sectors[0]
    entries = (*get_sector_definition(sector).rooms, *load_sector_catalogue().services)
    old_room = next(space for space in site.levels[0].spaces if space.module == "service")
    site = hullplan.edit(site, "reroll-purpose", room=old_room.id, seed="1")
    (purpose,) = (space.purpose for space in site.levels[0].spaces if space.id == old_room.id)
    assert purpose in set(map(get_entry_purpose, entries)) - {old_room.purpose}
