"""Check that every lock can be opened in some order, starting outside with no keycard."""

from collections import defaultdict
from collections.abc import Iterator

from hullplan.audit.site_index import LevelGeometry, SiteIndex, Violation
from hullplan.model import labels
from hullplan.model.marks import Keycard

_LockRequirement = tuple[str | None, int]  # a locked door's id, and a clearance that opens it


def _collect_lock_clearances(site_index: SiteIndex) -> dict[str, int]:
    """Return, by the id of each locked door, the clearance that opens it, or 0 if none does."""
    checkpoints = {
        connector.space: connector.clearance
        for connector in site_index.connectors.values()
        if connector.clearance
    }
    return {
        door.id: max(checkpoints.get(side or "", 0) for side in door.spaces)
        for plan in site_index.levels
        for door in plan.passages
        if door.locked
    }


def find_accessible_ids(
    site_index: SiteIndex, levels: list[LevelGeometry], *, use_hatches: bool = True
) -> set[str | None]:
    """Return the ids of the spaces reached on `levels` with the keycards found on the route."""
    locks = _collect_lock_clearances(site_index)
    edges: dict[str | None, list[tuple[str | None, _LockRequirement]]] = defaultdict(list)
    keys_by_space: dict[str | None, list[Keycard]] = defaultdict(list)
    starts: list[str | None] = [None, *site_index.site.entry_space_ids]
    for plan in levels:
        starts += [space.id for space in plan.level.spaces if space.kind == "outdoor"]
        for door in plan.passages:
            requirement = (door.id, locks[door.id]) if door.locked else (None, 0)
            edges[door.spaces[0]].append((door.spaces[1], requirement))
            edges[door.spaces[1]].append((door.spaces[0], requirement))
        for mark in plan.level.marks:
            keys_by_space[mark.space] += [mark.key] if mark.key else []
    for source, target in site_index.list_connector_pairs(levels):
        if use_hatches or source.kind != "hatch":
            required_clearance = max(source.clearance or 0, target.clearance or 0)
            edges[source.space].append((target.space, (None, required_clearance)))

    opened_ids: set[str] = set()
    clearance = 0

    def can_pass(door: str | None, level: int) -> bool:
        return level <= clearance if door is None else door in opened_ids or 0 < level <= clearance

    visited_ids: set[str | None] = set()
    pending: list[tuple[str | None, _LockRequirement]] = [(start, (None, 0)) for start in starts]
    while entered_ids := {
        target_id for target_id, requirement in pending if can_pass(*requirement)
    }:
        visited_ids |= entered_ids
        for key in (key for space in entered_ids for key in keys_by_space[space]):
            opened_ids.update(key.opens)
            clearance = max(clearance, key.clearance)
        pending += [edge for space in entered_ids for edge in edges[space]]
        pending = [edge for edge in pending if edge[0] not in visited_ids]
    return visited_ids


def find_unopenable_locks(site_index: SiteIndex) -> Iterator[Violation]:
    """Yield a fault for each unreachable keycard and each lock that has no keycard.

    Routes through the underbelly count only in a lockdown, or if it leads to the additional area.
    """
    programme = site_index.programme
    uses_underbelly = programme.lockdown or programme.annex_connection == "basement"
    locks = _collect_lock_clearances(site_index)
    visited_ids = find_accessible_ids(
        site_index, site_index.levels if uses_underbelly else site_index.floors
    )
    cards = [(plan, m, m.key) for plan in site_index.levels for m in plan.level.marks if m.key]
    keyed_door_ids = {door for _, _, key in cards for door in key.opens}
    max_clearance = max((key.clearance for _, _, key in cards), default=0)
    for plan, mark, key in cards:
        if mark.space not in visited_ids or plan not in site_index.floors:
            location = (
                f"in {labels.format_space_title(plan.get_space(mark.space))}"
                if mark.space
                else "outside"
            )
            yield plan.create_violation(
                f"{key.title} {location} is behind a lock that nothing before it opens"
                + ("" if uses_underbelly else ", or is reached only by the underbelly"),
                mark.id,
            )
    for plan in site_index.levels:
        for door in plan.passages:
            if (
                door.locked
                and door.id not in keyed_door_ids
                and not 0 < locks[door.id] <= max_clearance
            ):
                yield plan.create_violation(
                    f"{plan.describe_entity(door)} is locked, and no keycard opens it", door.id
                )
        for connector in plan.level.connectors:
            if (connector.clearance or 0) > max_clearance:
                yield plan.create_violation(
                    f"{plan.describe_entity(connector)} needs "
                    f"clearance {connector.clearance}; no pass has it",
                    connector.id,
                )
