"""Each audit rule reports a site that violates it, and accepts valid sites."""

import random

import pytest
import shapely

from hullplan.audit import check
from hullplan.audit.circulation import count_loops
from hullplan.audit.free_squares import FreeSquareGrid
from hullplan.audit.site_index import LevelGeometry
from hullplan.model.site import CentreLine, HullShell, compute_footprints
from tests.support.outpost import (
    OUTPOST,
    SYMBOLS,
    add_entities,
    build_box,
    build_opening,
    build_prop,
    build_space,
    change_entity,
    change_level,
    change_programme,
    change_site,
    mutate_outpost,
    remove_entities,
    reshape_space,
)

MAIN, VENTS, BASEMENT = OUTPOST.levels
BREAK_CORRIDOR_LOOP = remove_entities("north-east")
MESS_EAST_DOOR = add_entities("main", build_opening("mess", "east", 20, 14, 20, 15))
DISCONNECTED_WALKWAY = (remove_entities("walk-pad"), reshape_space("walk", 15, 24, 17, 27))
CLOSET = build_space("closet", "room", "store", (5, 18, 10, 22), module="service", key=20)
DEAD_END_CORRIDOR = (
    add_entities("main", build_space("stub", "corridor", "corridor", (22, 18, 27, 20))),
    add_entities("main", build_opening("stub", "south", 22, 18, 22, 20, "bulkhead")),
    add_entities("main", CentreLine(kind="corridor", points=((21, 19), (26, 19)))),
)


def add_crate(space_id, x, y, **overrides):
    return add_entities("main", build_prop("extra", "crate", space_id, x, y, **overrides))


def add_rack(space_id, x, y, **overrides):
    return add_entities("main", build_prop("extra", "rack", space_id, x, y, **overrides))


def set_hull_bounds(*bounds):
    return change_level("main", hull=(HullShell(outline=build_box(*bounds)),))


def move_entities(*ids, position):
    return [change_entity(entity_id, position=position) for entity_id in ids]


# Each case: rule name, expected message fragment, mutations that violate the rule.
INVALID_CASES = [
    (
        "overlap",
        "room 2 (Radio) share 4 squares at (15.5, 8)",
        reshape_space("radio", 15, 6, 20, 10),
    ),
    (
        "overlap",
        "(Power) at (24.5, 15) reaches outside the hull",
        set_hull_bounds(4.5, 5.5, 26, 24.5),
    ),
    ("overlap", "in room 3 (Mess) reaches out of that space", add_crate("mess", 16, 12.4)),
    ("overlap", "reaches out of that space", add_crate("mess", 16, 12.5, rotation_degrees=45)),
    ("overlap", "is not clear of the hull", change_entity("mast", position=(28, 10))),
    ("overlap", 'overlaps crate "extra"', add_crate("mess", 18.6, 12.5)),
    ("overlap", 'overlaps hatch "hatch"', change_entity("hatch", position=(23.5, 15.5))),
    (
        "zones",
        "leave a gap",
        change_entity("mess", zones=(build_box(12, 12, 16, 18), build_box(17, 12, 20, 18))),
    ),
    (
        "zones",
        "leave a gap",
        change_entity("mess", zones=(build_box(12, 12, 16, 18), build_box(15, 12, 19, 18))),
    ),
    (
        "zones",
        "has 6 squares",
        change_entity("mess", zones=(build_box(12, 12, 13, 18), build_box(13, 12, 20, 18))),
    ),
    ("zones", "is 25.5 m across", reshape_space("pad", 12, 28, 27, 36)),
    ("programme", "is a 1-zone mess", reshape_space("mess", 12, 12, 20, 18)),
    ("programme", "is a 2-zone bar", change_entity("mess", purpose="bar")),
    ("programme", '"pad" (Pad) is not on the map', remove_entities("pad", "walk-pad")),
    ("programme", "module MH number 2, but 3", change_programme(zones={"MH": 3})),
    (
        "doors",
        "not in a wall of room 3",
        change_entity("mess-west", endpoints=((10, 16), (10, 17))),
    ),
    (
        "doors",
        'not in a wall of corridor "west"',
        change_entity("mess-west", endpoints=((20, 14), (20, 16))),
    ),
    ("doors", "whole square edges", change_entity("mess-west", endpoints=((12, 14.5), (12, 15.5)))),
    ("doors", "overlaps", add_entities("main", build_opening("west", "mess", 12, 15, 12, 17))),
    ("doors", 'has corridor "west" beyond it', change_entity("mess-west", spaces=("mess", None))),
    ("doors", "solid structure beyond it", set_hull_bounds(4.5, 2, 27.5, 24.5)),
    ("connectors", "does not line up", change_entity("hatch", position=(24.5, 16.5))),
    ("connectors", "does not line up", change_entity("hatch", size=(1, 3))),
    ("connectors", "does not lead back", change_entity("hatch", destination_ids=("mess-entry",))),
    ("connectors", "leads nowhere", change_entity("hatch", destination_ids=())),
    ("connectors", "on its own level", change_entity("hatch", destination_ids=("power-vent",))),
    ("connectors", "of another kind", change_entity("ladder", kind="ladder")),
    ("connectors", "reaches out of that space", change_entity("hatch", space="mess")),
    ("connectors", "whole squares", *move_entities("hatch", "ladder", position=(25, 16))),
    ("reach", "room 3 (Mess) at (16, 15) cannot be reached", remove_entities("mess-west")),
    ("reach", "room 3 (Mess) at (16, 15) cannot be", change_entity("mess-west", kind="window")),
    ("reach", "room 6 (Lock) at (16, 22) cannot be", remove_entities("lock-walk", "lock-south")),
    ("reach", "the zone at (18, 15) of room 3 (Mess) cannot be", add_rack("mess", 15.5, 15)),
    (
        "reach",
        'vent "mess-vent" at (14.5, 15.5) in room 3 (Mess) cannot',
        add_rack("mess", 13.5, 15),
    ),
    ("reach", "is obstructed", add_crate("mess", 12.5, 15.5)),
    ("reach", "is obstructed", add_crate("mess", 13.44, 14.5)),
    ("reach", "is obstructed", add_crate("walk", 15.5, 24.5)),
    ("reach", "no free pair", add_rack("north", 13, 11.5, rotation_degrees=90)),
    ("reach", "is not on free squares", add_crate("power", 25.5, 16.5)),
    ("reach", "basement: room 8 (Pumps)", remove_entities("hatch", "ladder")),
    ("dead-ends", 'corridor "stub" at (24.5, 19) leads nowhere', *DEAD_END_CORRIDOR),
    ("dead-ends", "ends at (26, 19) has no door", *DEAD_END_CORRIDOR),
    ("keys", "has no number", change_entity("mess", key=None)),
    ("keys", "has no number", change_entity("pad", key=None)),
    ("keys", "same number as room 3 (Mess)", change_entity("cellar", key=3)),
    ("furniture", "room 3 (Mess) at (16, 15) has no furniture", remove_entities("table")),
    ("keycards", "no keycard opens it", change_entity("lock-walk", locked=True)),
    ("exits", "room 6 (Lock) at (16, 22) has no door to the outside", remove_entities("lock-walk")),
    ("exits", "room 3 (Mess)", change_entity("mess", purpose="garage")),
    ("exits", "room 1 (Command)", change_entity("command", purpose="hangar")),
    ("exits", "no walkway", *DISCONNECTED_WALKWAY),
    ("exits", "no walkway", reshape_space("walk", 15, 26, 17, 28)),
    ("exits", "does not lie outside the hull", set_hull_bounds(4.5, 5.5, 27.5, 30)),
    (
        "through-routes",
        "room 20 (Closet) at (7.5, 20) can be reached only through",
        add_entities("main", CLOSET, build_opening("closet", "bunks", 8, 18, 9, 18)),
    ),
    (
        "through-routes",
        "room 2 (Radio) at (18, 8) can be",
        change_entity("radio", module="service"),
    ),
    (
        "through-routes",
        "and the outside",
        add_entities("main", build_opening("bunks", None, 5, 15, 5, 16)),
    ),
    ("through-routes", 'and corridor "east"', MESS_EAST_DOOR, change_entity("mess", module="HO")),
    ("loops", "has 0 loops", BREAK_CORRIDOR_LOOP),
    ("loops", "has 0 loops", change_entity("south-east", secret=True)),
    ("loops", "at least 2", change_programme(size="medium", zones={"MH": 40})),
    ("security", "is green, but should be red", change_entity("power", security=1)),
    ("security", "is red, but should be green", change_entity("mess", security=3)),
    ("security", "is green, but should be orange", change_entity("lock-south", security=1)),
    ("security", "basement: door", change_entity("pumps-tunnel", security=2)),
    ("beds", "sleeps 2 of a population of 4", remove_entities("bed-2")),
    ("beds", "sleeps 2 of", change_entity("bed-2", space="mess", position=(17, 17.5))),
    ("levels", '"vents" number 1, but the programme has 0', change_programme(vents=False)),
    (
        "levels",
        '"basement" number 0, but the programme has 1',
        change_site(levels=(MAIN, VENTS)),
        remove_entities("hatch"),
    ),
    ("vents", "(Mess) at (16, 15) has no vent entry", remove_entities("mess-vent", "mess-entry")),
    ("vents", "opens in an airlock", change_entity("mess", module="EA")),
    ("vents", "is green, but should be red", change_entity("power-vent", security=1)),
    ("vents", "no duct joins", remove_entities("duct-n-duct-w", "duct-n-duct-e")),
    ("vents", "no duct run joins", change_level("vents", runs=VENTS.runs[1:])),
    ("vents", "no redundant route", remove_entities("duct-n-duct-w")),
    ("vents", "no redundant route", change_level("vents", runs=VENTS.runs[:1] * 2)),
    (
        "vents",
        "leaves the ducts",
        add_entities("vents", CentreLine(kind="duct", points=((9, 15.5), (9, 12)))),
    ),
    ("basement", "no basement room under it", change_entity("radio", purpose="cargo")),
    ("basement", "no hatch to the basement", change_entity("mess", purpose="garage")),
    ("basement", "lies under housing, room 4 (Bunks)", reshape_space("cellar", 9, 12, 16, 18)),
    ("basement", "is green, but should be red", change_entity("pumps", security=1)),
    ("basement", "is red, but should be green", change_entity("cellar", security=3)),
    ("basement", "like all floor hatches", change_entity("hatch", security=3)),
    ("basement", "no corridor", change_entity("tunnel", kind="room")),
    ("basement", "no door", remove_entities("pumps-tunnel", "cellar-tunnel")),
    ("basement", "room 9 (Cellar) at (14, 15) is cut off", remove_entities("cellar-tunnel")),
]

VALID_CASES = {
    "as built": (),
    "a secret door is passable": (change_entity("mess-west", secret=True),),
    "furniture may brush a door's square": (add_crate("mess", 13.45, 14.5),),
    "a stool is stepped over": (
        add_entities("main", build_prop("extra", "stool", "mess", 12.5, 14.5)),
    ),
    "a stool tucks under a table": (
        add_entities("main", build_prop("extra", "stool", "mess", 19, 12.5)),
    ),
    "props may touch": (add_crate("mess", 18.5, 12.5),),
    "half of an opening is enough": (add_crate("north", 10.5, 11.5),),
    "a loop may pass through two rooms": (
        BREAK_CORRIDOR_LOOP,
        add_entities("main", build_opening("radio", "north", 17, 10, 18, 10, security=3)),
    ),
    "the annex sets its own security, and needs no vent": (
        add_entities("main", CLOSET, build_prop("extra", "crate", "closet", 5.5, 21.5)),
        add_entities("main", build_opening("closet", "south", 10, 18, 10, 19, security=3)),
        change_entity("closet", module="annex", security=3),
    ),
}


@pytest.mark.parametrize("case", INVALID_CASES, ids=lambda case: f"{case[0]}: {case[1]}")
def test_invalid_site_fails_expected_rule(case) -> None:
    rule, expected_message, *mutations = case
    faults = check(mutate_outpost(*mutations), SYMBOLS)
    assert any(fault.rule == rule and expected_message in fault.message for fault in faults), faults


@pytest.mark.parametrize("case", VALID_CASES)
def test_valid_site_passes(case: str) -> None:
    assert check(mutate_outpost(*VALID_CASES[case]), SYMBOLS) == []


def test_diagonal_gap_is_not_walkable() -> None:
    wall = [build_prop(f"w{y}", "crate", "mess", 15.5, y + 0.5) for y in (12, 13, 14)]
    wall += [build_prop(f"w{y}", "crate", "mess", 16.5, y + 0.5) for y in (15, 16, 17)]
    assert [
        fault.rule for fault in check(mutate_outpost(add_entities("main", *wall)), SYMBOLS)
    ] == ["reach"]
    assert check(mutate_outpost(add_entities("main", *wall[1:])), SYMBOLS) == []


@pytest.mark.parametrize(
    ("expected_count", "mutations"),
    [
        (1, ()),
        (1, (MESS_EAST_DOOR,)),  # both doors meet one network, so this is not counted
        (2, (add_entities("main", build_opening("radio", "north", 17, 10, 18, 10)),)),
        (1, (add_entities("main", build_opening("radio", "north", 17, 10, 18, 10, secret=True)),)),
        (1, (add_entities("main", build_opening("radio", "north", 17, 10, 18, 10, "window")),)),
        (1, (add_entities("main", build_opening("command", "radio", 16, 8, 16, 9, id="second")),)),
        (0, (change_entity("mess", kind="duct"),)),  # a loop that encloses no room
    ],
)
def test_loops_are_counted_conservatively(expected_count: int, mutations) -> None:
    assert (
        count_loops(LevelGeometry(mutate_outpost(*mutations).levels[0], SYMBOLS)) == expected_count
    )


@pytest.mark.parametrize("seed", range(12))
def test_free_squares_match_brute_force_result(seed: int) -> None:
    rng = random.Random(seed)
    outline = shapely.box(2, 2, 14, 11).union(shapely.box(2, 2, 8, 16))
    outline = outline.buffer(-2, quad_segs=1).buffer(2, quad_segs=rng.randint(1, 5))
    props = [
        build_prop(
            f"p{index}",
            rng.choice(sorted(SYMBOLS)),
            "mess",
            rng.uniform(3, 13),
            rng.uniform(3, 13),
            rotation_degrees=rng.choice([0, 90, rng.uniform(-360, 360)]),
            scale=rng.uniform(0.5, 1.2),
        )
        for index in range(8)
    ]
    site = mutate_outpost(change_entity("mess", outline=tuple(outline.exterior.coords[:-1])))
    room = [s for s in site.levels[0].spaces if s.id == "mess"]
    level = change_level("main", spaces=tuple(room), props=tuple(props))(site).levels[0]
    grid = FreeSquareGrid(LevelGeometry(level, SYMBOLS), 1)

    expected_footprints = [p.compute_footprint(SYMBOLS[p.symbol]) for p in props]
    assert shapely.equals_exact(compute_footprints(props, SYMBOLS), expected_footprints, 1e-9).all()
    obstacles = shapely.union_all(
        [f for p, f in zip(props, expected_footprints, strict=True) if p.symbol != "stool"]
    )
    squares = [(x, y) for x in range(18) for y in range(18)]
    expected_squares = {
        (x, y)
        for x, y in squares
        if outline.covers(shapely.box(x + 0.01, y + 0.01, x + 0.99, y + 0.99))
        and not obstacles.intersects(shapely.box(x + 0.05, y + 0.05, x + 0.95, y + 0.95))
    }
    assert expected_squares
    assert {square for square in squares if grid.get_space_id(square)} == expected_squares
