"""Each facility audit rule reports a deliberately introduced violation."""

import pytest
from msgspec.structs import replace

from hullplan.audit.section.plans import find_exit_faults
from hullplan.audit.site_index import SiteIndex
from hullplan.furnish.symbols import load_symbols
from tests.support.broken_sites import (
    audit_site,
    collect_fault_messages,
    load_valid_site,
    map_sector_exits,
)


def _find_guarded_connector(level):
    return next((connector for connector in level.connectors if connector.clearance), None)


def _map_level_field(level, field, change):
    return replace(level, **{field: tuple(map(change, getattr(level, field)))})


def _unlock_doors(level):
    return _map_level_field(level, "openings", lambda door: replace(door, locked=False))


def _remove_checkpoints(level):
    return _map_level_field(
        level, "spaces", lambda s: replace(s, purpose=s.purpose.replace("guard_gate", "store"))
    )


def _relabel_connectors(level):
    return _map_level_field(
        level, "connectors", lambda connector: replace(connector, label="Elsewhere")
    )


def _make_rooms_generic(level):
    return _map_level_field(level, "spaces", lambda space: replace(space, module="service"))


def _convert_rooms_to_corridors(level):
    return _map_level_field(
        level, "spaces", lambda s: s if "way" in s.id else replace(s, kind="corridor")
    )


def _make_doors_secret(level):
    return _map_level_field(level, "openings", lambda door: replace(door, secret=True))


def _add_window(level):
    door = level.openings[0]
    pane = replace(door, id="pane", kind="window", spaces=(door.spaces[0], None))
    return replace(level, openings=(*level.openings, pane))


@pytest.mark.parametrize(
    ("mutation", "rule", "message"),
    [
        (_unlock_doors, "checkpoints", "not a locked red door"),
        (_remove_checkpoints, "checkpoints", "past no checkpoint"),
        (_relabel_connectors, "sector-exits", "differs from the section"),
        (_add_window, "sector-exits", "solid rock"),
        (_make_rooms_generic, "sector-rooms", "particular"),
        (_convert_rooms_to_corridors, "sector-rooms", "at least 8"),
        (_make_doors_secret, "loops", "has no loop"),
        (lambda level: replace(level, secret=False), "sector-plans", "players"),
        (lambda level: replace(level, id="other"), "sector-plans", "has no plan"),
    ],
)
def test_the_audit_finds_a_damaged_plan(mutation, rule, message):
    site = load_valid_site("facility")
    target_level = next(level for level in site.levels if _find_guarded_connector(level))
    broken = replace(
        site, levels=tuple(mutation(x) if x is target_level else x for x in site.levels)
    )
    assert message in collect_fault_messages(broken, rule)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda sector_exit: (replace(sector_exit, side="south"),), "not on the south side"),
        (lambda sector_exit: (), "not an exit of the section"),
        (lambda sector_exit: (sector_exit, replace(sector_exit, id="extra")), "is not on the plan"),
    ],
)
def test_the_audit_compares_the_exits_with_the_section(change, message):
    site = load_valid_site("facility")
    first, *rest = site.programme.facility.sectors
    exits = tuple(
        new
        for sector_exit in first.exits
        for new in (change(sector_exit) if sector_exit.is_entrance else (sector_exit,))
    )
    facility = replace(site.programme.facility, sectors=(replace(first, exits=exits), *rest))
    broken = replace(site, programme=replace(site.programme, facility=facility))
    violations = find_exit_faults(SiteIndex(broken, load_symbols()))
    assert any(message in violation.message for violation in violations)


def test_each_broken_section_violates_only_its_own_rules():
    site = load_valid_site("facility")
    (section,) = site.figures
    first, *others = section.chambers
    entrance, route, *rest = section.routes
    (polyline,) = route.polylines

    def find_violated_rules(**fields):
        faults = audit_site(replace(site, figures=(replace(section, **fields),)))
        return {fault.rule for fault in faults}

    def audit_changed_route(**fields):
        return find_violated_rules(routes=(entrance, replace(route, **fields), *rest))

    crossing_points = (polyline.points[0], others[-1].position, polyline.points[-1])
    crossing_polyline = replace(polyline, points=crossing_points)
    reversed_polyline = replace(polyline, points=polyline.points[::-1])
    assert audit_changed_route(polylines=(crossing_polyline,)) == {"section-clear"}
    assert audit_changed_route(caption=entrance.caption) == {"section-clear"}
    assert audit_changed_route(polylines=(reversed_polyline,)) == {"section-whole"}
    assert find_violated_rules(routes=(entrance, *rest)) == {"section-whole"}
    displaced_chambers = (replace(first, position=others[-1].position), *others)
    assert find_violated_rules(chambers=displaced_chambers) == {
        "section-whole",
        "section-dice",
        "section-clear",
    }


def test_checkpoint_level_outside_the_range_of_its_dice_is_reported():
    raise_levels = map_sector_exits(lambda e: replace(e, clearance=12) if e.clearance else e)
    site = raise_levels(load_valid_site("facility"))
    assert "checkpoint of level 12" in collect_fault_messages(site, "clearances")
