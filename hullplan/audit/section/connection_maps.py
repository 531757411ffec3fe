"""Check that each requested battle map of a link exists and is joined to its sectors."""

from collections.abc import Iterator

from hullplan.audit.site_index import SiteIndex, Violation


def find_connection_map_faults(site_index: SiteIndex) -> Iterator[Violation]:
    facility = site_index.programme.facility
    levels = {plan.level.id: plan.level for plan in site_index.floors}
    for link in (link for link in facility.links if link.level_id) if facility else ():
        if not (level := levels.get(link.level_id)):
            yield Violation(f'{link.id} has no battle map "{link.level_id}"', link.id)
            continue
        if not level.secret:
            yield Violation(f"{level.id}: players would have it before they reach it", level.id)
        ends = [connector for connector in level.connectors if connector.kind != "vent"]
        if sorted(end.destination_ids for end in ends) != sorted((name,) for name in link.exits):
            yield Violation(f"{level.id}: it does not lead to the exits of {link.id}", level.id)
            continue
        for end in ends:
            (exit_id,) = end.destination_ids
            is_arrival_only = link.style == "zipline" and exit_id != link.exits[0]
            expected_ids = () if is_arrival_only else (end.id,)
            if site_index.connectors[exit_id].destination_ids != expected_ids:
                yield Violation(f'the exit "{exit_id}" is not joined to {level.id}', exit_id)
