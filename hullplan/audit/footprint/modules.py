"""Check what a room's module requires: security (C19, C20) and, in housing, beds (C5)."""

from collections.abc import Iterator

from hullplan.audit.site_index import SiteIndex, Violation
from hullplan.model import labels
from hullplan.model.labels import SECURITY_COLOURS

HOUSING, COMMAND, ANNEX = "HO", "CC", "annex"
GREEN, ORANGE, RED = 1, 2, 3
SECURITY_BY_MODULE = {
    **dict.fromkeys((COMMAND, "PS", "A", "D", "S"), RED),
    **dict.fromkeys(("ML", "SL", "CS", "H", "EA"), ORANGE),
}


def format_security_fault(label: str, actual: int, expected: int, reason: str) -> str:
    return (
        f"{label} is {SECURITY_COLOURS[actual]}, "
        f"but should be {SECURITY_COLOURS[expected]} like {reason}"
    )


def find_security_faults(site_index: SiteIndex) -> Iterator[Violation]:
    for plan in site_index.floors:
        for room in plan.rooms:
            expected = SECURITY_BY_MODULE.get(room.module, GREEN)
            if room.module != ANNEX and room.security != expected:
                reason = f'all of module "{room.module}"'
                yield plan.create_violation(
                    format_security_fault(
                        labels.format_entity(room), room.security, expected, reason
                    ),
                    room.id,
                )
    # The hatches between ducts guard the rooms below them, not the ducts on either side.
    for plan in site_index.floors + site_index.filter_levels("basement"):
        for door in (opening for opening in plan.passages if opening.is_door):
            expected = max(side.security for side in plan.get_adjacent_spaces(door))
            if door.security != expected:
                yield plan.create_violation(
                    format_security_fault(
                        plan.describe_entity(door), door.security, expected, "its higher side"
                    ),
                    door.id,
                )


def find_bed_shortage(site_index: SiteIndex) -> Iterator[Violation]:
    bed_count = sum(
        site_index.symbols[prop.symbol].beds
        for plan in site_index.floors
        for prop in plan.level.props
        if prop.space is not None and plan.get_space(prop.space).module == HOUSING
    )
    if bed_count < site_index.programme.population:
        yield Violation(
            f"housing sleeps {bed_count} of a population of {site_index.programme.population}"
        )
