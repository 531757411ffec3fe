"""Each audit rule for spires reports a deliberately broken station."""

import pytest
import shapely
from msgspec.structs import replace

from hullplan.model.site import HullShell
from tests.support.broken_sites import (
    collect_fault_messages,
    load_valid_site,
    map_entities,
    map_levels,
    remove_connectors,
)


def add_hull_shell(site, level_id, shape):
    shell = HullShell(outline=tuple(shape.exterior.coords[:-1]))
    return map_levels(lambda lv: replace(lv, hull=(*lv.hull, shell)) if lv.id == level_id else lv)(
        site
    )


def swap_modules(site, a, b):
    replacements = {a: b, b: a}
    return map_entities(
        "spaces", lambda s: replace(s, module=replacements.get(s.module, s.module))
    )(site)


def change_zones_per_level(site):
    spires = replace(site.programme.spires, zones_per_level=5)
    return replace(site, programme=replace(site.programme, spires=spires))


def add_overhang(site):
    tower = site.figures[0].towers[0]
    radius = tower.tiers[0].radius + 1.5
    x, y = tower.position
    return add_hull_shell(site, "deck-d", shapely.box(x - radius, y - radius, x, y))


def block_bridge_deck(site):
    deck = next(lv.id for lv in site.levels if any(s.purpose == "spire_bridge" for s in lv.spaces))

    def remove_bridge_openings(level):
        spans = {space.id for space in level.spaces if space.purpose == "spire_bridge"}
        openings = tuple(o for o in level.openings if spans.isdisjoint(o.spaces))
        return replace(level, openings=openings) if level.id == deck else level

    return map_levels(remove_bridge_openings)(site)


def block_bay_door(site):
    level, door = next((lv, o) for lv in site.levels for o in lv.openings if o.kind == "bay")
    room = next(space for space in level.spaces if space.id == door.spaces[0]).to_polygon()
    x, y = door.midpoint
    steps = [(0, 2), (0, -2)] if door.endpoints[0][1] == door.endpoints[1][1] else [(2, 0), (-2, 0)]
    beyond = next(p for dx, dy in steps if not room.contains(p := shapely.Point(x + dx, y + dy)))
    return add_hull_shell(site, level.id, beyond.buffer(0.5, cap_style="square"))


def reverse_elevation_tiers(site):
    figure = site.figures[0]
    first, *rest = figure.towers
    tower = replace(first, tiers=first.tiers[::-1])
    return replace(site, figures=(replace(figure, towers=(tower, *rest)),))


def move_lift_into_housing(site):
    level = next(lv for lv in site.levels if any(s.module == "HO" for s in lv.spaces))
    home = next(space for space in level.spaces if space.module == "HO")
    connectors = tuple(
        replace(e, space=home.id) if e.kind == "lift" else e for e in level.connectors
    )
    return map_levels(lambda lv: replace(lv, connectors=connectors) if lv is level else lv)(site)


FAULT_CASES = [
    ("spires", "at 5 a level", change_zones_per_level),
    ("spires", "overhangs", add_overhang),
    ("cores", "no ladder", remove_connectors(lambda e: e.id == "deck-c-s1-ladder")),
    ("cores", "no lift", remove_connectors(lambda e: e.id == "deck-c-s1-lift")),
    ("bridges", "only one height", block_bridge_deck),
    ("berths", "no clear space", block_bay_door),
    ("placement", "power supply is not at the foot", lambda s: swap_modules(s, "PS", "CC")),
    ("placement", "command is not at the top", lambda s: swap_modules(s, "PS", "CC")),
    ("service-deck", "no shaft", remove_connectors(lambda e: e.kind == "hatch")),
    ("elevation", "does not show", reverse_elevation_tiers),
    ("through-routes", "may open only", move_lift_into_housing),
    ("security", "should be", lambda s: swap_modules(s, "PS", "HO")),
    ("beds", "sleeps", lambda s: replace(s, programme=replace(s.programme, population=999))),
    ("vents", "no duct", remove_connectors(lambda e: "riser" in e.id)),
]


@pytest.mark.parametrize(("rule", "message", "mutation"), FAULT_CASES)
def test_broken_station_fails_expected_rule(rule, message, mutation):
    assert message in collect_fault_messages(mutation(load_valid_site("station")), rule)
