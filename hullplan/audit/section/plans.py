"""Check that every sector has a battle map that agrees with the section."""

from collections.abc import Callable, Iterator
from functools import partial, wraps

import shapely

from hullplan.audit.circulation import count_loops
from hullplan.audit.contents import find_unmet_count_constraints
from hullplan.audit.site_index import LevelGeometry, RuleCheck, SiteIndex, Violation
from hullplan.model import labels
from hullplan.model.facility import Sector, SectorExit, SectorLink
from hullplan.model.site import Connector

MIN_SECTOR_ROOMS = 8
MIN_THEMED_ROOMS = 3
THEMED_MODULES = ("core", "own")
CHECKPOINT_PURPOSE = "guard_gate"
_DIRECTION_BY_SIDE = {"north": (0, -1), "east": (1, 0), "south": (0, 1), "west": (-1, 0)}
_CONNECTOR_KIND_BY_EXIT = {
    "tramway": "tram",
    "elevator": "lift",
    "stairwell": "stair",
    "access": "ladder",
}


def _get_sectors(site_index: SiteIndex) -> tuple[Sector, ...]:
    return site_index.programme.facility.sectors if site_index.programme.facility else ()


def _get_links(site_index: SiteIndex) -> tuple[SectorLink, ...]:
    return site_index.programme.facility.links if site_index.programme.facility else ()


def _apply_per_sector(rule: Callable[[Sector, LevelGeometry], Iterator[Violation]]) -> RuleCheck:
    @wraps(rule)
    def check_site(site_index: SiteIndex) -> Iterator[Violation]:
        plans = {plan.level.id: plan for plan in site_index.floors}
        for sector in _get_sectors(site_index):
            if plan := plans.get(sector.id):
                yield from map(plan.prefix_level_id, rule(sector, plan))

    return check_site


def find_sector_level_faults(site_index: SiteIndex) -> Iterator[Violation]:
    """Check that sectors and levels pair up, have equal hazards, and are hidden from players."""
    levels = {plan.level.id: plan.level for plan in site_index.floors}
    for sector in _get_sectors(site_index):
        if (level := levels.pop(sector.id, None)) is None:
            yield Violation(f"sector {sector.number} ({sector.name}) has no plan", sector.id)
        elif level.hazards != sector.hazards:
            yield Violation(f"{level.id}: its hazards are not those of the sector", level.id)
        elif not level.secret or level.public_name != sector.public_name:
            yield Violation(
                f"{level.id}: players would learn more of it than the directory tells them",
                level.id,
            )
    link_level_ids = {link.level_id for link in _get_links(site_index)}
    for name in (name for name in levels if name not in link_level_ids):
        yield Violation(f"{name}: it is the plan of no sector", name)


@_apply_per_sector
def find_room_shortage(sector: Sector, plan: LevelGeometry) -> Iterator[Violation]:
    """Check the minimum counts of rooms, and of room types particular to `sector`."""
    if len(plan.rooms) < MIN_SECTOR_ROOMS:
        yield Violation(
            f"the rooms number {len(plan.rooms)}; a sector has at least {MIN_SECTOR_ROOMS}"
        )
    themed_names = {space.name for space in plan.level.spaces if space.module in THEMED_MODULES}
    if len(themed_names) < MIN_THEMED_ROOMS:
        yield Violation(
            f"fewer than {MIN_THEMED_ROOMS} kinds of room are particular to {sector.name}"
        )


def _pair_exits_with_connectors(
    sector: Sector, plan: LevelGeometry
) -> list[tuple[SectorExit, Connector]]:
    connectors = {connector.id: connector for connector in plan.level.connectors}
    return [
        (exit_spec, connectors[exit_spec.id])
        for exit_spec in sector.exits
        if exit_spec.id in connectors
    ]


def find_exit_faults(site_index: SiteIndex) -> Iterator[Violation]:
    mapped_ids = {name for link in _get_links(site_index) if link.level_id for name in link.exits}
    return _apply_per_sector(partial(_find_sector_exit_faults, mapped_ids))(site_index)


def _find_sector_exit_faults(
    mapped_ids: set[str], sector: Sector, plan: LevelGeometry
) -> Iterator[Violation]:
    """Check that the connectors of `plan` match the exits of `sector`, one to a room.

    No opening may lead outside. `connection-maps` checks where the exits in `mapped_ids` lead.
    """
    connectors = {
        connector.id: connector for connector in plan.level.connectors if connector.kind != "vent"
    }
    for exit_spec in sector.exits:
        if connectors.pop(exit_spec.id, None) is None:
            yield Violation(
                f'the exit "{exit_spec.id}" ({exit_spec.label}) is not on the plan', exit_spec.id
            )
    yield from (
        Violation(f"{plan.describe_entity(connector)} is not an exit of the section", connector.id)
        for connector in connectors.values()
    )
    for opening in plan.level.openings:
        if opening.spaces[1] is None:
            yield Violation(f"{plan.describe_entity(opening)} opens on solid rock", opening.id)
    rooms = [connector.space for _, connector in _pair_exits_with_connectors(sector, plan)]
    for exit_spec, connector in _pair_exits_with_connectors(sector, plan):
        kind = (
            connector.kind
            if exit_spec.kind == "anomaly"
            else _CONNECTOR_KIND_BY_EXIT.get(exit_spec.kind, "passage")
        )
        expected = (
            kind,
            connector.destination_ids if exit_spec.id in mapped_ids else exit_spec.destination_ids,
            exit_spec.label,
            exit_spec.detail,
            exit_spec.clearance,
        )
        if (
            connector.kind,
            connector.destination_ids,
            connector.label,
            connector.detail,
            connector.clearance,
        ) != expected:
            yield Violation(
                f"{plan.describe_entity(connector)} differs from the section's exit", connector.id
            )
        if rooms.count(connector.space) > 1:
            yield Violation(
                f"{plan.describe_entity(connector)} shares its room with another exit", connector.id
            )
        if not _is_on_side(plan, connector, _DIRECTION_BY_SIDE[exit_spec.side]):
            yield Violation(
                f"{plan.describe_entity(connector)} is not on the {exit_spec.side} side",
                connector.id,
            )


def _is_on_side(plan: LevelGeometry, connector: Connector, direction: tuple[int, int]) -> bool:
    """Return whether `connector` is past the centre in `direction`, with no space beyond it."""
    (x, y), (dx, dy), (width, height) = connector.position, direction, plan.level.frame
    ray = shapely.LineString([(x, y), (x + dx * width, y + dy * height)])
    crossing_count = shapely.intersects(plan.outlines, ray).sum()
    return (x - width / 2) * dx + (y - height / 2) * dy > 0 and bool(crossing_count == 1)


@_apply_per_sector
def find_checkpoint_faults(sector: Sector, plan: LevelGeometry) -> Iterator[Violation]:
    """Check that exactly the exits with a clearance have a checkpoint and locked red door (F14)."""
    for exit_spec, connector in _pair_exits_with_connectors(sector, plan):
        doors = [opening for opening in plan.passages if connector.space in opening.spaces]
        checkpoints_by_door = [
            [s for s in plan.get_adjacent_spaces(door) if s.purpose == CHECKPOINT_PURPOSE]
            for door in doors
        ]
        if exit_spec.clearance is None:
            if any(checkpoints_by_door):
                yield Violation(
                    f"{plan.describe_entity(connector)} has a checkpoint, but needs no clearance",
                    connector.id,
                )
            continue
        for door, checkpoints in zip(doors, checkpoints_by_door, strict=True):
            if not checkpoints:
                yield Violation(
                    f"{plan.describe_entity(door)} lets "
                    f"{labels.format_entity(connector)} be reached past no checkpoint",
                    door.id,
                    connector.id,
                )
            elif not (door.locked and door.security == 3):
                yield Violation(f"{plan.describe_entity(door)} is not a locked red door", door.id)


@_apply_per_sector
def find_missing_loop(sector: Sector, plan: LevelGeometry) -> Iterator[Violation]:
    if not count_loops(plan):
        yield Violation("the level has no loop: there is only one route to each room")


def find_unmet_sector_constraints(site_index: SiteIndex) -> Iterator[Violation]:
    """Check `with` and `without`, whose items may be sectors as well as rooms."""
    rows = [sector.row for sector in _get_sectors(site_index)]
    return find_unmet_count_constraints(site_index, rows)
