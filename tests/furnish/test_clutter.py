"""Variety between like rooms, and one make of bed in a site."""

import pytest
from msgspec.structs import replace

from hullplan.furnish.level import furnish_level
from tests.support.furnished_rooms import KITS, SYMBOLS, build_room_level

SINGLE_BEDS = {"bed", "cot", "sleep_pod"}


def furnish_block(purpose, size, use, room_count, is_playable=True):
    """Return the props of `room_count` rooms that differ only in their numbers."""
    level, block = build_room_level(purpose, size, 1), []
    for number in range(room_count):
        space = replace(level.spaces[0], id=f"ho{number}")
        doors = tuple(replace(o, spaces=(space.id, None)) for o in level.openings)
        room_level = replace(level, spaces=(space,), openings=doors)
        block.append(
            furnish_level(
                room_level, KITS, seed="1", use=use, world="rock", is_playable=is_playable
            ).props
        )
    return block


@pytest.mark.parametrize("purpose", ["cabin", "dormitory", "barracks", "crew_cabins", "workshop"])
def test_no_two_like_rooms_have_the_same_arrangement_and_dressing(purpose):
    block = furnish_block(purpose, (5, 5), "ore", 10)
    layouts = {frozenset((p.symbol, p.position) for p in props) for props in block}
    dressings = [
        frozenset(p.symbol for p in props if not SYMBOLS[p.symbol].is_solid) for props in block
    ]
    assert len(layouts) == len(block)
    assert len(set(dressings)) >= len(block) - 1  # two may differ in positions only


@pytest.mark.parametrize("use", ["ore", "medical", "prison", "black ops"])
def test_a_site_has_one_make_of_single_bed(use):
    names = {
        prop.symbol
        for purpose in ("cabin", "dormitory", "barracks", "stateroom", "passenger_cabins")
        if use != "prison" or purpose in ("cabin", "dormitory", "barracks")
        for is_playable in (True, False)
        for props in furnish_block(purpose, (6, 4), use, 3, is_playable)
        for prop in props
    }
    assert len(names & SINGLE_BEDS) == 1
