"""Rule C15: the taper of spires, the plans of their levels, and their arrangement."""

import functools

import pytest
from msgspec.structs import replace

from hullplan.audit.site_index import SiteIndex
from hullplan.audit.spire.arrangement import find_arrangement_faults
from hullplan.furnish.symbols import load_symbols
from hullplan.kinds.station import StationGenerator
from hullplan.layout.station.decks import lay_out_station
from hullplan.model.brief import AssetPaths, Brief
from hullplan.model.errors import InputError
from hullplan.model.view import create_view
from tests.support.sites import generate_cached_site

ARRANGEMENTS = ("row", "ring", "cluster", "grid")
WIDTHS = [("small", "tiny"), ("small", "large"), ("medium", "medium")]


def roll_programme(seed, **options):
    brief = Brief(kind="station", seed=str(seed), **options)
    return StationGenerator().roll_programme(brief, AssetPaths())[1]


@functools.cache
def lay_out_decks(size, spire):
    programme = roll_programme("plans", size=size, spire=spire, underbelly="vents", area="none")
    return lay_out_station(programme, load_symbols(), "plans")


def generate_arranged_site(arrangement):
    options = {"size": "small", "area": "none", "underbelly": "basement"}
    return generate_cached_site("arranged", kind="station", arrangement=arrangement, **options)


@pytest.mark.parametrize(("size", "spire"), WIDTHS)
def test_c15_spires_taper_by_at_least_two_squares_of_radius(size, spire):
    for tower in lay_out_decks(size, spire).spires:
        radii = [level.plan.radius for level in tower.levels]
        assert radii == sorted(radii, reverse=True)
        assert radii[0] >= radii[-1] + 2


@pytest.mark.parametrize(("size", "spire"), WIDTHS)
def test_rooms_cover_most_of_each_spire(size, spire):
    for tower in lay_out_decks(size, spire).spires:
        room_area = sum(room.area for level in tower.levels for room in level.plan.rooms)
        assert room_area > 0.6 * sum(level.plan.outline.area for level in tower.levels)


@pytest.mark.parametrize(("size", "spire"), WIDTHS)
def test_floor_covers_a_third_of_the_fullest_deck(size, spire):
    decks = lay_out_decks(size, spire).decks
    floor_area = max(sum(space.to_polygon().area for space in deck.spaces) for deck in decks)
    assert floor_area >= 0.33 * decks[0].frame[0] * decks[0].frame[1]


def test_levels_have_several_plans_and_room_sized_voids():
    spires = [spire for width in WIDTHS for spire in lay_out_decks(*width).spires]
    plans = [level.plan for spire in spires for level in spire.levels]
    assert len({plan.circulation.style for plan in plans}) >= 4
    assert sum(12 <= void.area <= 32 for plan in plans for void in plan.compute_voids()) >= 3


def test_atrium_opening_is_over_the_hub_of_the_deck_below():
    decks = lay_out_decks("medium", "medium").decks
    openings = [
        (deck.height, feature.to_geometry())
        for deck in decks
        for space in deck.spaces
        for feature in space.features
        if feature.kind == "void"
    ]
    assert openings
    for height, opening in openings:
        spaces_below = [s for s in decks[height - 1].spaces if s.to_polygon().covers(opening)]
        assert [space.name for space in spaces_below] == ["Atrium"]


def test_c15_arrangement_is_rolled_when_there_are_four_spires():
    allocations = [roll_programme(seed, size="small", spire="tiny").spires for seed in range(40)]
    assert {a.arrangement for a in allocations if len(a.stacks) >= 4} == set(ARRANGEMENTS)
    assert {a.arrangement for a in allocations if len(a.stacks) < 4} == {"row"}


@pytest.mark.parametrize("seed", range(6))
def test_c15_chosen_ring_shares_the_levels_among_four_spires(seed):
    stacks = roll_programme(seed, arrangement="ring", size="small", area="none").spires.stacks
    assert len(stacks) >= 4
    assert min(len(stack.levels) for stack in stacks) >= 2


def test_arrangement_that_needs_more_levels_is_rejected():
    with pytest.raises(InputError, match="too few levels"):
        roll_programme(1, arrangement="grid", size="small", spire="large", population=1)


@pytest.mark.slow
@pytest.mark.parametrize("arrangement", ARRANGEMENTS)
def test_c15_check_accepts_the_chosen_arrangement_and_rejects_another(arrangement):
    site = generate_arranged_site(arrangement)
    assert site.programme.spires.arrangement == arrangement
    assert not list(find_arrangement_faults(SiteIndex(site, load_symbols())))
    assert all(t.has_flat_roof == (arrangement == "grid") for t in site.figures[0].towers)

    other = {"row": "ring", "ring": "grid", "cluster": "row", "grid": "row"}[arrangement]
    spires = replace(site.programme.spires, arrangement=other)
    mislabelled = replace(
        site,
        brief=replace(site.brief, arrangement=other),
        programme=replace(site.programme, spires=spires),
    )
    assert list(find_arrangement_faults(SiteIndex(mislabelled, load_symbols())))


@pytest.mark.slow
def test_spire_names_are_floor_signs_and_not_labels():
    view = create_view(generate_arranged_site("ring"), "player", load_symbols())
    deck = view.get_level("deck-a")
    assert not [mark for mark in deck.marks if mark.kind == "label"]
    assert [c.label for c in deck.connectors if c.kind == "lift"][:2] == ["Spire 1", "Spire 2"]


def test_most_large_rooms_have_exits_to_two_spaces():
    exit_counts = [
        len({i for o in deck.openings if o.is_door and room.id in o.spaces for i in o.spaces}) - 1
        for width in WIDTHS
        for deck in lay_out_decks(*width).decks
        for room in deck.spaces
        if room.kind == "room" and room.module != "HO" and room.purpose != "command"
        if room.to_polygon().area >= 40
    ]
    assert sum(count >= 2 for count in exit_counts) >= 0.8 * len(exit_counts) > 0
