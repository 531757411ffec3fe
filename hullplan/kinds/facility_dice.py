"""The dice of a facility, and the transfer of its rooms to the programme of a moved drop."""

from typing import NamedTuple

from msgspec.structs import replace

from hullplan.kinds.site_generator import DiceDrop, DiceMove, LabelledDie
from hullplan.model.brief import Brief
from hullplan.model.constraints import Die
from hullplan.model.errors import InputError
from hullplan.model.facility import LinkStyle, Sector, SectorExit
from hullplan.model.programme import Programme, ProgrammeRoom, Suite
from hullplan.model.site import Site
from hullplan.rules.facility.connection_maps import renumber_pairs
from hullplan.rules.facility.drop import drop_dice
from hullplan.rules.facility.options import normalize_facility_brief
from hullplan.rules.facility.user_tables import decode_stored_tables
from hullplan.rules.sectors import (
    EXIT_MODULE,
    format_checkpoint_id,
    format_exit_room_id,
    index_exit_links,
    index_exit_styles,
    select_sector_suites,
)
from hullplan.rules.tables import Roller, use_user_tables


class _ExitKey(NamedTuple):
    """The identity of an exit across a move."""

    die_index: int
    style: LinkStyle
    is_entrance: bool
    destination_die_indices: tuple[int, ...]


def describe_dice(site: Site) -> DiceDrop | None:
    """Return the dice of `site`, or None if a manual change has made its brief invalid."""
    facility = site.programme.facility
    assert facility
    try:
        with use_user_tables(decode_stored_tables(facility)):
            brief = normalize_facility_brief(site.brief, None)
            dropped_dice, sheet = drop_dice(brief, Roller(brief.seed))
            names = {dropped.index: dropped.table_row.result for dropped in dropped_dice}
    except InputError:
        return None
    dropped_dice.sort(key=lambda dropped_die: dropped_die.index)
    drop = tuple(
        LabelledDie(die=dropped.die, number=dropped.number, name=names[dropped.index])
        for dropped in dropped_dice
    )
    return DiceDrop(
        sheet=sheet, drop=drop, choices=replace(brief, sets=None, rooms=None, drop=(), sheet=sheet)
    )


def create_moved_brief(site: Site, drop: tuple[Die, ...]) -> Brief:
    """Return the brief of `site` with `drop` on the same sheet, so that no die is rescaled."""
    assert site.programme.facility
    brief = replace(
        site.brief, sets=None, rooms=None, drop=drop, sheet=site.programme.facility.sheet
    )
    moved_dice, _ = drop_dice(brief := normalize_facility_brief(brief, None), Roller(brief.seed))
    old_sectors = _index_sectors(site)
    new_numbers = {
        old_sectors[die.index].number: die.number for die in moved_dice if die.index in old_sectors
    }
    return replace(brief, connection_maps=renumber_pairs(brief.connection_maps, new_numbers))


def transfer_rooms(old_site: Site, brief: Brief, programme: Programme) -> DiceMove:
    """Return the newly rolled `programme` with the rooms of `old_site` in their sectors.

    Layout needs a checkpoint at each exit with a clearance. One that the user removed or merged is
    therefore restored, and listed as a loss.
    """
    new_site = replace(old_site, brief=brief, programme=programme)
    old_sectors, new_sectors = _match_sectors(old_site, new_site), _index_sectors(new_site)
    suites: list[Suite] = []
    id_map: dict[str, str] = {}
    for index, sector in new_sectors.items():
        rolled_suites = select_sector_suites(programme, sector)
        if old_sector := old_sectors.get(index):
            suites += _transfer_inner_suites(old_site.programme, old_sector, sector, id_map)
            rolled_suites = [suite for suite in rolled_suites if suite.module == EXIT_MODULE]
        suites += rolled_suites

    old_exits, new_exits = _index_exits(old_site, old_sectors), _index_exits(new_site, new_sectors)
    new_link_levels = _index_link_levels(new_site, new_exits)
    for key, old_id in _index_link_levels(old_site, old_exits).items():
        if key in new_link_levels and old_id not in id_map:
            link_suites = [s for s in old_site.programme.suites if s.sector_id == old_id]
            suites += _transfer_suites(link_suites, old_id, new_link_levels[key], id_map)

    old_rooms = {room.id: room for suite in old_site.programme.suites for room in suite.rooms}
    rooms = {room.id: room for suite in suites for room in suite.rooms}
    dice_with_new_checkpoint = {
        key.die_index
        for key, (_, sector_exit) in new_exits.items()
        if key not in old_exits and sector_exit.clearance is not None
    }
    losses = []
    for key, (old_sector, old_exit) in old_exits.items():
        old_exit_id = format_exit_room_id(old_sector, old_exit)
        old_post_id = format_checkpoint_id(old_exit_id)
        is_checkpoint_removed = old_exit.clearance is not None and old_post_id not in old_rooms
        has_new_checkpoint = (
            new_exits[key][1].clearance is not None
            if key in new_exits
            else key.die_index in dice_with_new_checkpoint
        )
        if is_checkpoint_removed and has_new_checkpoint:
            losses.append(f"the removal of a checkpoint in {old_sector.name}")
        if key not in new_exits:
            continue
        new_exit_id = format_exit_room_id(*new_exits[key])
        new_post_id = format_checkpoint_id(new_exit_id)
        for old_id, new_id in ((old_exit_id, new_exit_id), (old_post_id, new_post_id)):
            if old_id in old_rooms and new_id in rooms:
                id_map[old_id] = new_id
                security = rooms[new_id].security  # follows the new checkpoint
                rooms[new_id] = replace(
                    _remap_room_ids(old_rooms[old_id], id_map), security=security
                )
    constraints = (
        replace(constraint, room=id_map[constraint.room])
        for constraint in old_site.programme.constraints
        if constraint.room in id_map
    )
    programme = replace(
        programme,
        name=old_site.name,
        suites=tuple(
            replace(suite, rooms=tuple(rooms[room.id] for room in suite.rooms)) for suite in suites
        ),
        constraints=tuple(constraints),
        sparse=old_site.programme.sparse,
    )
    old_ids = (*old_rooms, *(level.id for level in old_site.levels))
    successors = {old_id: id_map.get(old_id) for old_id in old_ids}
    return DiceMove(brief=brief, programme=programme, successors=successors, losses=tuple(losses))


def _transfer_inner_suites(
    old_programme: Programme, old_sector: Sector, new_sector: Sector, id_map: dict[str, str]
) -> list[Suite]:
    """Return the suites of `old_sector` other than its exits, with the ids of `new_sector`.

    The new ids of their rooms and of the sector's levels are added to `id_map`.
    """
    exit_ids = {format_exit_room_id(old_sector, sector_exit) for sector_exit in old_sector.exits}
    exit_ids |= set(map(format_checkpoint_id, exit_ids))
    suites = [
        suite
        for suite in select_sector_suites(old_programme, old_sector)
        if exit_ids.isdisjoint(room.id for room in suite.rooms)
    ]
    return _transfer_suites(suites, old_sector.id, new_sector.id, id_map)


def _transfer_suites(
    suites: list[Suite], old_level_id: str, new_level_id: str, id_map: dict[str, str]
) -> list[Suite]:
    """Return `suites` with the ids of `new_level_id`, and add those ids to `id_map`."""
    room_ids = (room.id for suite in suites for room in suite.rooms)
    for old_id in (old_level_id, f"{old_level_id}-vents", *room_ids):
        id_map[old_id] = new_level_id + old_id.removeprefix(old_level_id)
    return [
        replace(
            suite,
            rooms=tuple(_remap_room_ids(room, id_map) for room in suite.rooms),
            sector_id=new_level_id,
        )
        for suite in suites
    ]


def _index_sectors(site: Site) -> dict[int, Sector]:
    """Return the sectors by the index of their die, which a move does not change."""
    assert site.programme.facility
    sectors = site.programme.facility.sectors
    dropped_dice, _ = drop_dice(normalize_facility_brief(site.brief, None), Roller(site.brief.seed))
    return {die.index: sector for die, sector in zip(dropped_dice, sectors, strict=False)}


def _match_sectors(old_site: Site, new_site: Site) -> dict[int, Sector]:
    """Return the sectors of `old_site` by die index in `new_site`, matched by die, else by row."""
    assert old_site.programme.facility
    old_sectors, new_sectors = _index_sectors(old_site), _index_sectors(new_site)
    matches = {
        index: old_sectors[index]
        for index, sector in new_sectors.items()
        if index in old_sectors and old_sectors[index].row == sector.row
    }
    for index, sector in new_sectors.items():
        unmatched = (s for s in old_site.programme.facility.sectors if s not in matches.values())
        if index not in matches and (
            row_match := next((s for s in unmatched if s.row == sector.row), None)
        ):
            matches[index] = row_match
    return matches


def _index_exits(
    site: Site, sectors: dict[int, Sector]
) -> dict[_ExitKey, tuple[Sector, SectorExit]]:
    """Return each exit of `sectors` with its sector."""
    assert site.programme.facility
    styles = index_exit_styles(site.programme.facility)
    die_indices = {
        sector_exit.id: index for index, sector in sectors.items() for sector_exit in sector.exits
    }
    return {
        _ExitKey(
            index,
            styles[sector_exit.id],
            sector_exit.is_entrance,
            tuple(sorted(die_indices.get(exit_id, -1) for exit_id in sector_exit.destination_ids)),
        ): (sector, sector_exit)
        for index, sector in sectors.items()
        for sector_exit in sector.exits
    }


def _index_link_levels(
    site: Site, exits: dict[_ExitKey, tuple[Sector, SectorExit]]
) -> dict[_ExitKey, str]:
    """Return the id of the link's own map, for each of `exits` whose link has one."""
    assert site.programme.facility
    links = index_exit_links(site.programme.facility)
    level_ids = {key: links[sector_exit.id].level_id for key, (_, sector_exit) in exits.items()}
    return {key: level_id for key, level_id in level_ids.items() if level_id}


def _remap_room_ids(room: ProgrammeRoom, id_map: dict[str, str]) -> ProgrammeRoom:
    neighbour_ids = tuple(id_map[room_id] for room_id in room.adjacent_ids if room_id in id_map)
    return replace(
        room,
        id=id_map[room.id],
        adjacent_ids=neighbour_ids,
        parent_id=id_map.get(room.parent_id, ""),
    )
