"""Check a facility's chosen hazards, and those rolled for single rooms (F18)."""

from collections.abc import Iterator

from hullplan.audit.site_index import SiteIndex, Violation


def find_hazard_faults(site_index: SiteIndex) -> Iterator[Violation]:
    facility, brief = site_index.programme.facility, site_index.site.brief
    levels = {plan.level.id: plan.level for plan in site_index.floors}
    min_count = next((int(item) for item in brief.hazards if item in ("1", "2", "3")), 0)
    for sector in facility.sectors if facility else ():
        if not (level := levels.get(sector.id)):
            continue
        if len(level.hazards) < min_count and not level.user_hazards:
            problem = f'"hazards" requires {min_count}, but it has {len(level.hazards)}'
            yield Violation(f"{level.id}: {problem}", level.id)
        room_hazards = {space.id: space.hazard for space in level.spaces}
        for room_id, hazard in sector.room_hazards.items():
            if room_hazards.get(room_id) != hazard:
                problem = f'the hazard "{hazard.name}" is not in the room "{room_id}"'
                yield Violation(f"{level.id}: {problem}", level.id, room_id)
