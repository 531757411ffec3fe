"""Every kind of sector gets a battle map that agrees with the section."""

import random
from collections import Counter
from functools import cache
from typing import get_args

import pytest
from msgspec.structs import replace

from hullplan.audit import check
from hullplan.furnish.kits import load_kits
from hullplan.furnish.symbols import load_symbols
from hullplan.layout.sector.exits import EXIT_TEMPLATES
from hullplan.layout.sector.level import lay_out_sector
from hullplan.model.brief import AssetPaths, Brief
from hullplan.model.facility import CompassSide, LinkStyle, SectorExit, SectorLink
from hullplan.model.view import create_view
from hullplan.pipeline.generation.generator import collect_site_symbols, generate_candidates
from hullplan.rules.facility.tables import get_sector_row
from hullplan.rules.rooms import load_all_purposes
from hullplan.rules.sectors import (
    CORE_MODULE,
    STANDARD_MODULE,
    load_sector_catalogue,
    roll_sector_suites,
)
from tests.support.sites import generate_cached_site

ROWS = range(1, 21)


@cache
def roll_facility_with_all_sectors():
    names = tuple(get_sector_row(row).result for row in ROWS)
    brief = Brief(seed="every kind", kind="facility", sets=4, with_=names)
    return next(generate_candidates(brief, AssetPaths()))


def roll_small_facility():
    return generate_cached_site("checkpoints", kind="facility")


def list_floors(site):
    return [level for level in site.levels if level.kind == "floor"]


def build_sector(row, exits=()):
    return replace(roll_small_facility().programme.facility.sectors[0], row=row, exits=tuple(exits))


@pytest.mark.slow
def test_a_facility_of_all_twenty_kinds_is_valid_and_of_playable_size():
    site = roll_facility_with_all_sectors()
    assert {sector.row for sector in site.programme.facility.sectors} == set(ROWS)
    assert check(site, collect_site_symbols(site)) == []
    assert all(30 <= max(level.frame) <= 70 for level in list_floors(site))
    assert [level.kind for level in site.levels] == ["floor", "vents"] * len(list_floors(site))


@pytest.mark.slow
def test_each_sector_kind_has_three_unique_room_types():
    def roll_room_names(row, seed):
        suites = roll_sector_suites(build_sector(row), {}, str(seed))
        assert sum(len(suite.rooms) for suite in suites) >= 8
        return {
            room.name
            for s in suites
            if s.module in (CORE_MODULE, STANDARD_MODULE)
            for room in s.rooms
        }

    rolls = {row: [roll_room_names(row, seed) for seed in range(12)] for row in ROWS}
    kind_counts = Counter(name for row in ROWS for name in set.union(*rolls[row]))
    for row in ROWS:
        assert all(
            sum(kind_counts[name] == 1 for name in room_names) >= 3 for room_names in rolls[row]
        ), row


def test_rooms_vary_with_the_seed():
    for row in ROWS:
        rolls = (roll_sector_suites(build_sector(row), {}, str(seed)) for seed in range(12))
        assert len({tuple(s.rooms[0].name for s in suites) for suites in rolls}) > 2


def test_every_variant_can_be_furnished_and_every_style_of_exit_built():
    symbols = load_symbols()
    kits = load_kits(symbols)
    for variant in load_sector_catalogue().variants.values():
        assert variant.purpose in load_all_purposes()
        assert len(kits.get_kit(variant.purpose).arrangements) >= 3
    assert set(EXIT_TEMPLATES) == set(load_sector_catalogue().exits) == set(get_args(LinkStyle))
    fittings = [fitting for design in EXIT_TEMPLATES.values() for fitting in design.fittings]
    assert {symbols[fitting.symbol].bulk for fitting in fittings} <= {"flat", "low"}


@pytest.mark.parametrize("row", ROWS)
def test_many_exits_are_placed_on_their_requested_sides(row):
    rng = random.Random(row)
    sides = rng.sample(get_args(CompassSide), 1 + row % 4)
    exits = [
        SectorExit(
            id=f"e{n}",
            kind="hall",
            side=rng.choice(sides),
            destination_ids=(),
            label="",
            clearance=n or None,
        )
        for n in range(6 + row % 5)
    ]
    styles = {sector_exit.id: rng.choice(get_args(LinkStyle)) for sector_exit in exits}
    sector = build_sector(row, exits)
    links = {
        exit_id: SectorLink(id=exit_id, name="Link", kind="hall", style=style, exits=(exit_id,))
        for exit_id, style in styles.items()
    }
    layout = lay_out_sector(sector, roll_sector_suites(sector, styles, "x"), links, 1, "x")
    width, height = layout.level.frame
    positions = {connector.id: connector.position for connector in layout.connectors}
    assert len({connector.space for connector in layout.connectors}) == len(exits)
    for sector_exit in exits:
        x, y = positions[sector_exit.id]
        assert sector_exit.side in (
            "west" if x < width / 2 else "east",
            "north" if y < height / 2 else "south",
        )


@pytest.mark.slow
def test_checkpoints_have_a_barrier_and_a_desk():
    posts = [
        {prop.symbol for prop in level.props if prop.space == space.id}
        for level in list_floors(roll_facility_with_all_sectors())
        for space in level.spaces
        if space.purpose == "guard_gate"
    ]
    assert len(posts) > 3
    assert all(
        "barrier" in symbol_ids and symbol_ids & {"desk", "monitor_desk"} for symbol_ids in posts
    )


def test_room_numbers_encode_the_sector_and_entrances_are_entry_spaces():
    site = roll_small_facility()
    for sector, level in zip(site.programme.facility.sectors, list_floors(site), strict=True):
        assert {space.key // 100 for space in level.spaces if space.key} == {sector.number}
    connectors = [connector for level in site.levels for connector in level.connectors]
    assert (
        set(site.entry_space_ids)
        == {connector.space for connector in connectors if "surface" in connector.label}
        != set()
    )


@pytest.mark.parametrize(("seed", "rooms"), [(7, 8), (2, 6), (38, 6), (44, 14), (52, 12)])
def test_tiny_colony_has_a_loop(seed, rooms):
    brief = Brief(seed=str(seed), kind="colony", rooms=rooms, as_written=True)
    site = next(generate_candidates(brief, AssetPaths()))
    assert check(site, collect_site_symbols(site)) == []


@pytest.mark.slow
def test_arriving_in_a_sector_does_not_show_its_hidden_vault():
    site = roll_facility_with_all_sectors()
    copies = create_view(site, "reveal", collect_site_symbols(site)).levels
    level_ids = [lv.id for lv in copies if any(s.name == "Hidden vault" for s in lv.spaces)]
    assert level_ids and all(name.endswith("-searched") for name in level_ids)
