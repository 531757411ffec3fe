"""Check the rooms that can be entered only by the underbelly (C20, C24)."""

from collections.abc import Iterator

from hullplan.audit.footprint.modules import ANNEX, RED
from hullplan.audit.keycards import find_accessible_ids
from hullplan.audit.site_index import SiteIndex, Violation
from hullplan.model import labels


def _find_sealed_room_ids(site_index: SiteIndex, level_kinds: tuple[str, ...]) -> set[str | None]:
    """Return the ids of the spaces that are reached with `level_kinds`, but not without them."""
    levels = [plan for plan in site_index.levels if plan.level.kind in ("floor", *level_kinds)]
    return find_accessible_ids(site_index, levels) - find_accessible_ids(
        site_index, site_index.floors, use_hatches=False
    )


def find_lockdown_faults(site_index: SiteIndex) -> Iterator[Violation]:
    if not site_index.programme.lockdown:
        return
    sealed_ids = _find_sealed_room_ids(site_index, ("vents", "basement"))
    rooms = (room for plan in site_index.floors for room in plan.rooms)
    if not any(room.id in sealed_ids and room.security == RED for room in rooms):
        yield Violation("the lockdown has no red room that only the underbelly reaches")


def find_annex_route_faults(site_index: SiteIndex) -> Iterator[Violation]:
    if site_index.programme.annex_connection != "basement":
        return
    sealed_ids = _find_sealed_room_ids(site_index, ("basement",))
    for plan in site_index.floors:
        for room in plan.rooms:
            if room.module == ANNEX and room.id not in sealed_ids:
                yield plan.create_violation(
                    f"{labels.format_entity(room)} must be reached by the sub-basement alone",
                    room.id,
                )
