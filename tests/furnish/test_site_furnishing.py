"""Furniture on whole rolled sites: passages, the pad and the ground outside."""

import pytest
import shapely
from msgspec.structs import replace

from hullplan.furnish.level import furnish_level
from hullplan.model.site import Level, Site
from tests.support.furnished_rooms import KITS, SYMBOLS
from tests.support.sites import generate_cached_site

SEEDS = [f"kits-{index}" for index in range(6)]


def roll_colony(seed: str, use: str = "ore") -> Site:
    return generate_cached_site(
        seed, kind="colony", size="small", use=use, underbelly="both", with_=("LP", "G")
    )


def refurnish_level(level: Level) -> Level:
    return furnish_level(level, KITS, seed="again", use="ore", world="rock")


@pytest.mark.parametrize("seed", SEEDS)
def test_outdoor_props_are_near_the_hull_and_clear_of_doors_and_tracks(seed: str) -> None:
    site = roll_colony(seed)
    floor, *other_levels = sorted(site.levels, key=lambda level: level.kind != "floor")
    outdoor_footprints = [
        p.compute_footprint(SYMBOLS[p.symbol]) for p in floor.props if p.space is None
    ]
    outdoors = [space.to_polygon() for space in floor.spaces if space.kind == "outdoor"]
    built_area = shapely.union_all([shell.to_polygon() for shell in floor.hull] + outdoors)
    clearances = [
        shapely.LineString(run.points).buffer(1.5) for run in floor.runs if run.kind == "track"
    ]
    clearances += [
        shapely.LineString(door.endpoints).buffer(4.5, cap_style="flat")
        for door in floor.openings
        if door.is_door and door.spaces[1] is None
    ]
    # Equipment stands along straight hull edges, of which an outcrop has few.
    assert len(outdoor_footprints) >= (1 if site.programme.construction == "rock" else 5)
    assert shapely.box(0, 0, *floor.frame).covers(outdoor_footprints).all()
    assert not shapely.union_all([built_area, *clearances]).intersects(outdoor_footprints).any()
    assert built_area.distance(outdoor_footprints).max() < 7
    assert other_levels
    assert all(prop.space for level in other_levels for prop in level.props)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_pad_has_a_craft(seed: str) -> None:
    floor = next(level for level in roll_colony(seed).levels if level.kind == "floor")
    (pad,) = (space for space in floor.spaces if space.purpose == "pad")
    names = {prop.symbol for prop in floor.props if prop.space == pad.id}
    assert names & {"shuttle", "lander", "flyer", "freight_lifter"}


def test_a_prison_has_watchtowers() -> None:
    props = [prop for level in roll_colony(SEEDS[0], "prison").levels for prop in level.props]
    assert sum(prop.symbol == "watchtower" for prop in props) >= 2


def test_room_furnishing_is_independent_of_other_rooms() -> None:
    floor = next(level for level in roll_colony(SEEDS[0]).levels if level.kind == "floor")
    full_level, partial_level = (
        refurnish_level(floor),
        refurnish_level(replace(floor, spaces=floor.spaces[::2])),
    )
    remaining_ids = {space.id for space in partial_level.spaces}
    assert [p for p in partial_level.props if p.space] == [
        p for p in full_level.props if p.space in remaining_ids
    ]
    assert len({prop.id for prop in full_level.props}) == len(full_level.props)
    assert all(p.id.startswith(f"{p.space or floor.id + '-out'}-p") for p in full_level.props)
