"""Migrate a decoded site from format 1 to the current format.

Every field that format 2 adds has a default, so a format 1 file decodes as a `Site`.
Format 1 kept some of those fields' values in ids. This is the only module that reads them there.
"""

import re
from typing import TypeVar

import shapely
from msgspec.structs import replace

from hullplan.model.breaches import update_breaches
from hullplan.model.marks import Mark
from hullplan.model.programme import Programme, Suite
from hullplan.model.site import SITE_FORMAT, Connector, Level, Opening, Prop, Site, Space

_Entity = TypeVar("_Entity", Opening, Connector, Prop, Mark)
# Generated furniture of an added room has ids such as "own-room1-p2", which do not match.
_ADDED_ID = re.compile(r"own-(door|vent|hatch|piece|label|mark)\d+(-near|-far)?")
_ADDED_SPACE_ID = re.compile(r"(own-room|own-crawl|.+-own)\d+")

_FORMAT_1_VERSION = "0.1.0"  # the only release that wrote format 1


def infer_origins(site: Site) -> Site:
    """Return `site` with `origin` and `source` inferred from ids and door settings."""
    rooms = (room for suite in site.programme.suites for room in suite.rooms)
    secret_ids = {room.id for room in rooms if room.secret}
    return replace(site, levels=tuple(_infer_level(level, secret_ids) for level in site.levels))


def _infer_level(level: Level, secret_ids: set[str]) -> Level:
    security = {space.id: space.security for space in level.spaces}

    def infer_door(door: Opening) -> Opening:
        if not door.is_door:
            return door
        if any(side and side.startswith("own-crawl") for side in door.spaces):
            return door  # created with a hatch, and created again when that is carried
        is_edited = door.secret or (door.locked and door.security != 3)
        if level.kind == "floor":
            is_edited = (
                door.locked != (door.security == 3)
                or door.secret == secret_ids.isdisjoint(door.spaces)
                or door.security != max(security.get(side or "", 0) for side in door.spaces)
            )
        return _infer_added(replace(door, origin="edited") if is_edited else door)

    return replace(
        level,
        spaces=tuple(map(_infer_space, level.spaces)),
        openings=tuple(map(infer_door, level.openings)),
        connectors=tuple(map(_infer_added, level.connectors)),
        props=tuple(map(_infer_prop, level.props)),
        marks=tuple(map(_infer_mark, level.marks)),
    )


def _infer_space(space: Space) -> Space:
    return replace(space, origin="added") if _ADDED_SPACE_ID.fullmatch(space.id) else space


def _infer_prop(prop: Prop) -> Prop:
    if prop.id.startswith("ruin-"):
        return replace(prop, source="ruin")
    return replace(prop, source="layout") if "-fitting" in prop.id else _infer_added(prop)


def _infer_mark(mark: Mark) -> Mark:
    if mark.id.startswith("ruin-"):
        return replace(mark, source="ruin")
    return replace(mark, source="finds") if mark.id.startswith("find-") else _infer_added(mark)


def _infer_added(entity: _Entity) -> _Entity:
    return replace(entity, origin="added") if _ADDED_ID.fullmatch(entity.id) else entity


def _infer_sector_ids(programme: Programme) -> Programme:
    """Return `programme` with each suite's `sector_id` set from the ids of its rooms."""
    sector_ids = [sector.id for sector in programme.facility.sectors] if programme.facility else []

    def infer_suite(suite: Suite) -> Suite:
        matches = (i for room in suite.rooms for i in sector_ids if room.id.startswith(f"{i}-"))
        return replace(suite, sector_id=next(matches, ""))

    return replace(programme, suites=tuple(map(infer_suite, programme.suites)))


def migrate_format_1(site: Site) -> Site:
    """Return `site` in the current format, with the same geometry and ids."""
    site = replace(
        infer_origins(site),
        format=SITE_FORMAT,
        hullplan_version=_FORMAT_1_VERSION,
        programme=_infer_sector_ids(site.programme),
    )
    try:
        return update_breaches(site)
    except (KeyError, ValueError, shapely.errors.ShapelyError):
        return site  # its references or outlines are invalid, which the structure check reports
