"""Stations: rules C14 and C15, layout invariants and options."""

import math

import msgspec
import pytest

from hullplan.audit import check
from hullplan.furnish.symbols import load_symbols
from hullplan.model.brief import AssetPaths, Brief
from hullplan.model.errors import InputError
from hullplan.model.site import Site
from hullplan.pipeline.generation.generator import generate_candidates
from hullplan.rules.settlement.builder import count_rooms
from hullplan.rules.settlement.options import normalize_settlement_brief
from hullplan.rules.settlement.station import roll_station
from hullplan.rules.settlement.station_levels import compute_level_sizes
from tests.support.sites import generate_cached_site
from tests.sweeps.station import build_options


def roll_programme(seed, **options):
    return roll_station(
        normalize_settlement_brief(Brief(seed=str(seed), **{"kind": "station", **options}))
    )


def test_sixty_zones_at_three_a_level_give_twenty_levels_in_two_spires():
    assert compute_level_sizes(60, 3) == [[3] * 10] * 2


def test_the_largest_tiny_spire_station_has_36_spires_as_written_and_12_playable():
    assert (len(compute_level_sizes(357, 1)), len(compute_level_sizes(357, 3))) == (36, 12)


@pytest.mark.parametrize("zones_per_level", [1, 2, 3, 4, 6, 8, 9, 12])
def test_levels_are_distributed_evenly_with_spare_zones_lowest(zones_per_level):
    for total in range(zones_per_level, 358):
        spires = compute_level_sizes(total, zones_per_level)
        heights = [len(spire) for spire in spires]
        assert sum(map(sum, spires)) == total
        assert (sum(heights), len(spires)) == (
            total // zones_per_level,
            math.ceil(total // zones_per_level / 10),
        )
        assert min(heights) + 1 >= max(heights) <= 10
        assert all(
            spire == sorted(spire, reverse=True) and spire[-1] >= zones_per_level
            for spire in spires
        )


@pytest.mark.parametrize("index", range(120))
def test_every_rolled_zone_is_in_a_room_on_one_level(index):
    programme = roll_programme(**build_options(index))
    rooms = {room.id: (suite.module, room) for suite in programme.suites for room in suite.rooms}
    stacked = [name for stack in programme.spires.stacks for ids in stack.levels for name in ids]
    assert sorted([*stacked, *programme.spires.orbital]) == sorted(rooms)
    for marker, zones in programme.zones.items():
        assert sum(room.zones for module, room in rooms.values() if module == marker) == zones
    assert all(room.zones > 0 for _, room in rooms.values())
    assert not {"garage", "pad"} & {room.purpose for _, room in rooms.values()}
    descriptions = " ".join(room.description for _, room in rooms.values()).lower()
    assert not [word for word in ("mud", "weather", "grit", "gale") if word in descriptions]


# Every spire width in both modes, at varying sizes.
@pytest.mark.parametrize("index", [3, 6, pytest.param(10, marks=pytest.mark.slow), 12, 15, 21, 96])
def test_the_first_attempt_passes_after_saving(index):
    site = next(generate_candidates(Brief(**build_options(index)), AssetPaths()))
    reloaded = msgspec.json.decode(msgspec.json.encode(site), type=Site)
    assert reloaded == site
    assert check(reloaded, load_symbols()) == []


def test_a_hangar_holds_a_craft_and_a_pod_bay_holds_pods():
    site = generate_cached_site(
        "bays", kind="station", size="small", with_=("hangar:3", "garage:2")
    )
    placed_symbols = {
        (space.purpose, prop.symbol)
        for level in site.levels
        for space in level.spaces
        for prop in level.props
        if prop.space == space.id
    }
    assert placed_symbols & {
        ("hangar", craft) for craft in ("shuttle", "lander", "flyer", "interceptor")
    }
    assert ("pod_bay", "work_pod") in placed_symbols


def test_the_additional_area_is_a_further_spire_or_an_orbital():
    bridged_site, orbital_site = (
        generate_cached_site(
            "annex", kind="station", size="small", way=connection, underbelly="vents"
        )
        for connection in ("bridge", "shuttle")
    )
    assert len(bridged_site.figures[0].towers) == len(orbital_site.figures[0].towers) + 1
    connectors = {
        lv.id: connector
        for lv in orbital_site.levels
        for connector in lv.connectors
        if connector.kind == "shuttle"
    }
    assert len(connectors) == 2
    assert connectors["orbital"].destination_ids[0] in {
        connector.id for connector in connectors.values()
    }


def test_the_underbelly_moves_no_wall():
    vents, service = (
        generate_cached_site(
            "annex", kind="station", size="small", way="bridge", underbelly=layer
        ).levels[0]
        for layer in ("vents", "basement")
    )
    assert (vents.spaces, vents.openings) == (service.spaces, service.openings)


@pytest.mark.parametrize("rooms", [10, 30, 80])
def test_room_count_is_close_to_the_rooms_option(rooms):
    for seed in range(4):
        assert abs(count_rooms(roll_programme(seed, rooms=rooms)) - rooms) <= max(3, rooms / 4)


def test_many_rooms_are_reached_whatever_the_bunks_rolled():
    seed = next(s for s in range(20) if roll_programme(s).bunks == "military")
    assert count_rooms(roll_programme(seed, rooms=390, spire="large")) >= 375


@pytest.mark.parametrize(
    "options", [{"way": "track"}, {"area": "mine head"}, {"spire": "huge"}, {"without": ("power",)}]
)
def test_option_invalid_for_stations_is_rejected(options):
    with pytest.raises(InputError, match=next(iter(options))):
        roll_programme(1, **options)


def test_airlock_shares_a_side_when_no_side_is_free():
    modules = ("hangar:2", "garage:2", "dock:2", "eev:5")
    options = {"size": "large", "spire": "large", "population": 30, "rooms": 20, "with_": modules}
    site = generate_cached_site("s34", kind="station", underbelly="basement", **options)
    sides = [[port.side for port in tier.ports] for t in site.figures[0].towers for tier in t.tiers]
    assert any(len(set(level)) < len(level) for level in sides)
