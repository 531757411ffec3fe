"""The rules and record checks of each kind of site.

A rule's name is stored in `Site.waived` and shown to users, so it never changes.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from hullplan.audit import (
    circulation,
    constraints,
    contents,
    keycards,
    lockdown,
    openings,
    overlap,
    reachability,
    records,
    vents,
    zones,
)
from hullplan.audit.footprint import modules, routes, underbelly
from hullplan.audit.hull import links, shape
from hullplan.audit.section import connection_maps, cutaway, hazards, plans, trams
from hullplan.audit.site_index import RuleCheck
from hullplan.audit.spire import arrangement, placement, stacks
from hullplan.model.programme import Programme
from hullplan.model.site import Site

Version = tuple[int, ...]  # major, minor, patch

_VERSION_PATTERN = re.compile(r"([0-9]{1,9})\.([0-9]{1,9})\.([0-9]{1,9})")


@dataclass(frozen=True)
class Rule:
    """A check, and the conditions under which it is enforced."""

    find_violations: RuleCheck
    advisory: bool = False  # a site that violates it is still playable, so an edit may waive it
    min_version: Version = ()  # sites laid out by an earlier or unknown version are exempt
    exempts_sparse: bool = False  # sites that have only user-defined rooms are exempt

    def applies_to(self, site: Site) -> bool:
        if self.exempts_sparse and site.programme.sparse:
            return False
        return _parse_version(site.hullplan_version) >= self.min_version


@dataclass(frozen=True, kw_only=True)
class KindAudit:
    """Everything that the audit checks for one kind of site."""

    form: str  # the required value of `Programme.form`
    has_records: Callable[[Programme], bool]  # whether the kind's own fields are present
    find_record_faults: Callable[[Site], Iterator[str]]  # structure faults in those and in figures
    rules: Mapping[str, Rule]  # by name, in the order in which faults are reported


def _parse_version(text: str) -> Version:
    """Return the release numbers at the start of `text`, or () if it has none."""
    match = _VERSION_PATTERN.match(text)
    return tuple(map(int, match.groups())) if match else ()


def _create_choices_rule(find_violations: RuleCheck) -> Rule:
    return Rule(find_violations, advisory=True, min_version=(0, 2, 0))


GENERAL_RULES = {
    "overlap": Rule(overlap.find_overlaps),
    "zones": Rule(zones.find_zone_shape_faults),
    "programme": Rule(zones.find_missing_zones),
    "doors": Rule(openings.find_misplaced_openings),
    "breaches": Rule(openings.find_misplaced_breaches),
    "connectors": Rule(openings.find_misplaced_connectors),
    "reach": Rule(reachability.find_reachability_faults),
    "dead-ends": Rule(circulation.find_dead_ends, advisory=True),
    "keys": Rule(contents.find_room_number_faults),
    "furniture": Rule(contents.find_unfurnished_rooms, advisory=True),
    "keycards": Rule(keycards.find_unopenable_locks),
    "choices": _create_choices_rule(contents.find_unmet_count_constraints),
    "vents": Rule(vents.find_vent_faults, advisory=True),
    "wishes": Rule(constraints.find_unmet_room_constraints, advisory=True),
}

_SETTLEMENT_RULES = {
    "through-routes": Rule(routes.find_private_through_routes, advisory=True),
    "security": Rule(modules.find_security_faults, advisory=True),
    "beds": Rule(modules.find_bed_shortage, advisory=True),
    "lockdown": Rule(lockdown.find_lockdown_faults, advisory=True),
}

AUDITS_BY_KIND: Mapping[str, KindAudit] = {
    "colony": KindAudit(
        form="footprint",
        has_records=lambda programme: bool(programme.divisions),
        find_record_faults=records.find_colony_record_faults,
        rules={
            **GENERAL_RULES,
            **_SETTLEMENT_RULES,
            "exits": Rule(routes.find_missing_exits, advisory=True),
            "loops": Rule(routes.find_loop_shortage, advisory=True, exempts_sparse=True),
            "levels": Rule(underbelly.find_level_count_faults),
            "annex-route": Rule(lockdown.find_annex_route_faults, advisory=True),
            "basement": Rule(underbelly.find_basement_faults, advisory=True),
        },
    ),
    "station": KindAudit(
        form="spire",
        has_records=lambda programme: programme.spires is not None,
        find_record_faults=records.find_station_record_faults,
        rules={
            **GENERAL_RULES,
            **_SETTLEMENT_RULES,
            "spires": Rule(stacks.find_spire_faults, advisory=True),
            "cores": Rule(stacks.find_core_faults),
            "bridges": Rule(stacks.find_bridge_faults),
            "arrangement": Rule(arrangement.find_arrangement_faults, advisory=True),
            "elevation": Rule(stacks.find_elevation_faults),
            "berths": Rule(placement.find_blocked_berths, advisory=True),
            "placement": Rule(placement.find_misplaced_modules, advisory=True),
            "service-deck": Rule(placement.find_service_deck_faults, advisory=True),
        },
    ),
    "ship": KindAudit(
        form="hull",
        has_records=lambda programme: programme.ship is not None,
        find_record_faults=records.find_ship_record_faults,
        rules={
            **GENERAL_RULES,
            "decks": Rule(links.find_deck_faults),
            "links": Rule(links.find_missing_links),
            "extra-links": Rule(links.find_extra_links, advisory=True),
            "shafts": Rule(links.find_blocked_shafts),
            "landings": Rule(links.find_landing_faults, advisory=True),
            "parts": Rule(shape.find_part_faults, advisory=True),
            "hull": Rule(shape.find_asymmetric_hulls),
            "spare-space": Rule(shape.find_underused_main_decks, advisory=True),
            "airlocks": Rule(shape.find_missing_outer_doors, advisory=True),
        },
    ),
    "facility": KindAudit(
        form="section",
        has_records=lambda programme: programme.facility is not None,
        find_record_faults=records.find_facility_record_faults,
        rules={
            **GENERAL_RULES,
            "choices": _create_choices_rule(plans.find_unmet_sector_constraints),
            "section": Rule(cutaway.find_missing_section),
            "section-whole": Rule(cutaway.apply_per_section(cutaway.find_section_omissions)),
            "section-dice": Rule(cutaway.apply_per_section(cutaway.find_misordered_chambers)),
            "section-clear": Rule(cutaway.apply_per_section(cutaway.find_section_collisions)),
            "sector-reach": Rule(cutaway.apply_to_facility(cutaway.find_unreachable_sectors)),
            "clearances": Rule(cutaway.find_site_clearance_faults),
            "hazards": Rule(hazards.find_hazard_faults, advisory=True),
            "tram-lines": Rule(cutaway.apply_per_section(trams.find_line_faults)),
            "tram-states": Rule(trams.find_unshown_states, advisory=True, min_version=(0, 2, 0)),
            "connection-maps": Rule(connection_maps.find_connection_map_faults),
            "sector-plans": Rule(plans.find_sector_level_faults),
            "sector-rooms": Rule(plans.find_room_shortage, advisory=True, exempts_sparse=True),
            "sector-exits": Rule(plans.find_exit_faults),
            "checkpoints": Rule(plans.find_checkpoint_faults, advisory=True),
            "loops": Rule(plans.find_missing_loop, advisory=True, exempts_sparse=True),
        },
    ),
}
