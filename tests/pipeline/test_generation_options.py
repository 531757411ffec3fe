"""Every generation option takes effect or is rejected."""

import functools

import pytest
from msgspec.structs import fields, replace

import hullplan
from hullplan import InputError
from hullplan.kinds import SITE_KINDS
from hullplan.model.brief import AssetPaths, Brief
from hullplan.pipeline.generation import generator
from tests.support.sample_room_lists import parse_brief

# Two values of each option, by kind where they differ.
OPTION_VALUES = {
    "seed": ("a", "b"),
    "name": ("One", "Two"),
    "rooms": (14, 24),
    "with": ("chapel", "casino"),
    "without": ("store", "kitchen"),
    "as_written": (False, True),
    "size": ("small", "large"),
    "shape": ("l", "h"),
    "use": ("ore", "prison"),
    "bunks": ("dorm", "military"),
    "population": (20, 60),
    "underbelly": ("vents", "both"),
    "lockdown": (False, True),
    "upper_basement": (False, True),
    "area": ("none", "depot"),
    "way": ("corridor", "track"),
    "world": ("ice", "rock"),
    "construction": ("block", "domes"),
    "through_command": (False, True),
    "spire": ("tiny", "large"),
    "arrangement": ("row", "ring"),
    "type": ("scout", "tanker"),
    "sets": (1, 2),
    "hazards": ("1", "2"),
    "room_hazards": (0, 1),
    "trams": ("clear", "broken"),
    "connection_maps": ("tramway", "anomalous"),
    ("ship", "size"): ("3", "6"),
    ("ship", "underbelly"): ("vents", "none"),
    ("station", "way"): ("bridge", "shuttle"),
}
# These act after the programme is rolled, or are structured; other modules test them.
OTHER_OPTIONS = {
    "walk_speed",
    "crawl_speed",
    "creature_speed",
    "kind",
    "condition",
    "finds",
    "hull",
    "room",
    "link",
    "rest",
    "drop",
}
OTHER_OPTIONS |= {"division", "only", "fixed_quantities", "empty"}
OTHER_OPTIONS |= {"sheet"}


def roll_programme(**keywords):
    brief, _ = generator.resolve_kind(parse_brief(**keywords), AssetPaths())
    return generator.roll_programme(brief, AssetPaths())[1]


def list_purposes(programme):
    groups = [*(suite.rooms for suite in programme.suites), *programme.cellars.values()]
    return [room.purpose for rooms in groups for room in rooms]


@functools.cache
def generate_colony_without_machine_shop():
    return hullplan.roll("colony", seed="s17", rooms=30, population=60, without="machine-shop")


@pytest.mark.parametrize("kind", SITE_KINDS)
def test_each_option_changes_the_programme_or_is_rejected(kind):
    def has_effect(option, seed):
        values = OPTION_VALUES.get((kind, option), OPTION_VALUES[option])
        try:
            first, second = (
                roll_programme(**{"kind": kind, "seed": seed, option: v}) for v in values
            )
        except InputError as error:
            assert (error.field, error.problem[:16]) == (option, "is an option for")
            return True
        return replace(first, log=(), count_constraints=()) != replace(
            second, log=(), count_constraints=()
        )

    options = [f.encode_name for f in fields(Brief) if f.encode_name not in OTHER_OPTIONS]
    assert [o for o in options if not any(has_effect(o, seed) for seed in "abcdefgh")] == []


def test_as_written_is_rejected_for_a_facility():
    with pytest.raises(InputError, match="not a facility"):
        hullplan.roll("facility", seed="a", rooms=1, as_written=True)


def test_without_covers_side_rooms_and_cellars():
    site = generate_colony_without_machine_shop()
    assert "workshop" not in {space.purpose for level in site.levels for space in level.spaces}


@pytest.mark.parametrize("kind", SITE_KINDS)
def test_with_and_without_accept_room_names(kind):
    options = {
        "with": "Chapel:2,brig,greenhouse,Break room",
        "without": "kitchen,machine shop,store",
    }
    for seed in "abcd":
        programme = roll_programme(kind=kind, seed=seed, **options)
        purposes = list_purposes(programme)
        # The count is of zones where the kind has modules, and of rooms otherwise.
        assert programme.zones.get("chapel", purposes.count("chapel")) == 2
        assert {"cells", "hydroponics", "break_room"} <= set(purposes)
        assert {"galley", "workshop", "store"}.isdisjoint(purposes)


@pytest.mark.parametrize("kind", ["colony", "station"])
def test_without_covers_housing_docks_and_the_additional_area(kind):
    for seed in "abcdef":
        programme = roll_programme(kind=kind, seed=seed, use="cargo", without="barracks,dock,depot")
        assert {"barracks", "pad", "docking_clamps", "depot"}.isdisjoint(list_purposes(programme))
        assert programme.bunks != "military"


def test_check_verifies_with_and_without_only_if_the_site_records_them():
    site = generate_colony_without_machine_shop()
    floor, *other_levels = site.levels
    room = next(space for space in floor.spaces if space.purpose == "mess")
    spaces = tuple(replace(s, purpose="workshop") if s is room else s for s in floor.spaces)
    modified_site = replace(site, levels=(replace(floor, spaces=spaces), *other_levels))

    def list_faults(site, constraints):
        site = replace(site, programme=replace(site.programme, count_constraints=constraints))
        return [fault.message for fault in hullplan.check(site) if fault.rule == "choices"]

    (excluded,) = site.programme.count_constraints
    assert list_faults(modified_site, (excluded,)) == [
        '"without" excludes Machine Shop, but the site has 1'
    ]
    assert "requires 1 of Machine Shop" in list_faults(site, (replace(excluded, min_count=1),))[0]
    assert list_faults(modified_site, ()) == []  # as loaded from format 1


@pytest.mark.parametrize(
    ("kind", "options", "expected"),
    [
        ("colony", {"rooms": ["Garage"], "without": "garage"}, '"Garage" is listed'),
        ("facility", {"rooms": ["Canteen"], "without": "mess"}, '"Canteen" is listed'),
        ("ship", {"rooms": ["Bridge", "Brig"], "without": "cells", "rest": "rolled"}, "is listed"),
        ("colony", {"rooms": ["Garage"], "with": "garage:4"}, "4 zones"),
        ("colony", {"bunks": "military", "without": "barracks"}, "bunks"),
        ("colony", {"area": "refinery", "without": "refinery"}, "area"),
        ("station", {"way": "shuttle", "without": "dock"}, "shuttle"),
        ("ship", {"rooms": ["Cockpit"], "rest": "rolled", "size": "1"}, "adds no rooms"),
        ("colony", {"with": "chapple"}, "Did you mean chapel"),
    ],
)
def test_conflicting_options_are_rejected(kind, options, expected):
    with pytest.raises(InputError, match=expected):
        hullplan.roll(kind, seed="a", **options)


def test_a_room_count_that_cannot_be_met_is_reported():
    from hullplan.pipeline.generation.generator import generate_site, list_generation_notes

    (note,) = list_generation_notes(generate_site(parse_brief(kind="colony", rooms=1)))
    assert note.startswith("rooms=1 gave 6 rooms")


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ({"kind": "colony"}, {"size", "world", "population", "theme"}),
        ({"kind": "station"}, {"size", "population", "theme"}),
        ({"kind": "ship"}, {"hull", "theme"}),
        ({"kind": "facility"}, {"theme"}),
        ({"kind": "colony", "room": [{"name": "Bar"}], "rest": "none"}, {"world", "theme", "rest"}),
    ],
)
def test_defaults_apply_only_to_kinds_that_support_them(table, expected):
    from hullplan.pipeline.projects.config import select_choice_defaults

    defaults = {"size": "small", "world": "ice", "population": 20, "hull": "dart", "rest": "rolled"}
    defaults |= {"theme": "ink"}
    assert set(select_choice_defaults(defaults, table, lambda asset_paths: asset_paths)) == expected
    assert "use" in select_choice_defaults({"use": "oar"}, table, lambda asset_paths: asset_paths)


def test_help_says_that_a_facility_counts_sectors():
    (field,) = (field for field in fields(Brief) if field.name == "rooms")
    assert "sectors" in field.type.__metadata__[0].description
