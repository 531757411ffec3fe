"""Saved valid sites of every kind, and mutations that work on any of them.

The files in tests/saved/audit are inputs: never regenerate them when layouts change.
"""

import gzip
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from hullplan.audit import check
from hullplan.audit.section import cutaway
from hullplan.furnish.symbols import load_symbols
from hullplan.storage.site_file import decode_site
from tests.support.outpost import OUTPOST, SYMBOLS

_SITE_DIRECTORY = Path(__file__).parents[1] / "saved" / "audit"


@cache
def load_valid_site(kind):
    """Return the valid site of `kind`: the hand-written outpost, or a saved file."""
    if kind == "colony":
        return replace(OUTPOST, symbols=SYMBOLS)
    path = _SITE_DIRECTORY / f"{kind}-1.json.gz"
    return decode_site(gzip.decompress(path.read_bytes()), path)


def audit_site(site):
    return check(site, load_symbols())


def audit_section_layout(facility, section):
    """Return the messages of the checks that need only a facility's programme and section."""
    violations = [
        *cutaway.find_section_omissions(facility, section),
        *cutaway.find_misordered_chambers(facility, section),
        *cutaway.find_section_collisions(facility, section),
        *cutaway.find_unreachable_sectors(facility),
        *cutaway.find_clearance_faults(facility),
    ]
    return [violation.message for violation in violations]


def collect_fault_messages(site, rule):
    return " ".join(fault.message for fault in audit_site(site) if fault.rule == rule)


def map_levels(transform):
    """Return a mutation that replaces each level with `transform(level)`."""
    return lambda site: replace(site, levels=tuple(map(transform, site.levels)))


def change_levels(**fields):
    """Return a mutation that sets `fields` on every level."""
    return map_levels(lambda level: replace(level, **fields))


def map_entities(field, transform):
    """Return a mutation that applies `transform` to each item of every level's `field`."""
    return map_levels(
        lambda level: replace(level, **{field: tuple(map(transform, getattr(level, field)))})
    )


def change_entities(field, **fields):
    """Return a mutation that sets `fields` on each item of every level's `field`."""
    return map_entities(field, lambda entity: replace(entity, **fields))


def remove_connectors(should_remove):
    """Return a mutation that removes the selected connectors and the references to them."""

    def apply_mutation(site):
        ids = {c.id for level in site.levels for c in level.connectors if should_remove(c)}

        def filter_level(level):
            connectors = (
                replace(c, destination_ids=tuple(i for i in c.destination_ids if i not in ids))
                for c in level.connectors
                if c.id not in ids
            )
            return replace(level, connectors=tuple(connectors))

        return map_levels(filter_level)(site)

    return apply_mutation


def map_figures(transform):
    """Return a mutation that replaces each figure with `transform(figure)`."""
    return lambda site: replace(site, figures=tuple(map(transform, site.figures)))


def map_sector_exits(transform):
    """Return a mutation that replaces each exit in a facility's programme."""

    def apply_mutation(site):
        facility = site.programme.facility
        sectors = tuple(replace(s, exits=tuple(map(transform, s.exits))) for s in facility.sectors)
        programme = replace(site.programme, facility=replace(facility, sectors=sectors))
        return replace(site, programme=programme)

    return apply_mutation
