"""Operations that add, change and remove doors."""

import math
from collections.abc import Iterator

import shapely
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from hullplan.editor.repair import relocate_covered_entities, remove_blocking_props
from hullplan.editor.site_editor import SiteEditor, is_user_defined, validate_map_position
from hullplan.geometry.graph import KeyedGraph
from hullplan.geometry.grid import list_facing_squares
from hullplan.layout.passes.level_openings import DoorCandidate, OpeningFinder
from hullplan.model import edits, labels
from hullplan.model.base import SecurityLevel
from hullplan.model.errors import InputError
from hullplan.model.labels import SECURITY_COLOURS
from hullplan.model.site import Level, Opening, Site, Space
from hullplan.model.text import normalize_token

_MAX_DOOR_DISTANCE = 1.5  # squares from the requested position
_SECURITY_BY_COLOUR: dict[str, SecurityLevel] = {
    SECURITY_COLOURS[level]: level for level in (1, 2, 3)
}


def find_door_candidates(
    editor: SiteEditor, level: Level, rooms: list[Space], width: int
) -> list[DoorCandidate]:
    """Return every free wall segment of `rooms` that is `width` squares long, lowest cost first."""
    return create_opening_finder(editor, level).find_door_candidates(rooms, width)


def create_opening_finder(editor: SiteEditor, level: Level) -> OpeningFinder:
    has_exterior = level.kind == "floor" and editor.site.programme.world != "underground"
    return OpeningFinder(level, editor.symbols, has_exterior)


def add_door(editor: SiteEditor, edit: edits.AddDoor) -> Iterator[SiteEditor]:
    """Yield a copy of `editor` for each position of the new door, best first.

    Raise InputError if none fits.
    """
    if edit.room is not None:
        level, room = editor.get_space(edit.room)
        rooms = [room]
    elif edit.at:
        level = editor.get_level(edit.level)
        point = shapely.Point(edit.at)
        rooms = [
            space for space in level.spaces if space.to_polygon().dwithin(point, _MAX_DOOR_DISTANCE)
        ]
    else:
        raise InputError("a door needs a room or a position", 'Give "room" or "at".')
    if level.kind == "vents":
        raise InputError("a door cannot be added to a vent level", "Add a vent entry instead.")
    candidates = find_door_candidates(
        editor, level, [room for room in rooms if room.kind != "outdoor"], edit.width
    )
    space_titles = labels.format_space_title(rooms[0]) if edit.room is not None else "anything"
    if edit.to is not None:
        candidates, destination_title = _filter_by_destination(editor, candidates, edit.to)
        space_titles += f" and {destination_title}"
    elif not edit.at:
        connected_pairs = {
            o.spaces[::step] for o in level.openings if o.kind != "window" for step in (1, -1)
        }
        candidates.sort(
            key=lambda w: (
                not w.far_space,
                (w.near_space.id, w.far_space and w.far_space.id) in connected_pairs,
            )
        )
    if edit.at:
        position = validate_map_position(level, edit.at)
        candidates = [
            candidate
            for candidate in candidates
            if math.dist(candidate.midpoint, position) <= _MAX_DOOR_DISTANCE
        ]
        candidates.sort(
            key=lambda candidate: (
                round(math.dist(candidate.midpoint, position), 2),
                candidate.near_space.kind != "room",
            )
        )
    if not candidates:
        location_text = f"near {labels.format_point(edit.at)}" if edit.at else f"for {space_titles}"
        problem = (
            f"there is no free, straight wall {location_text} with floor or open ground beyond it"
        )
        raise InputError(problem, "Choose another wall, or a narrower door.")
    for candidate in candidates:
        trial = editor.copy()
        door = insert_door(trial, level.id, candidate)
        trial.put_entities(
            level.id, _apply_door_settings(door, edit.locked, edit.secret, edit.security, edit.kind)
        )
        yield trial


def _filter_by_destination(
    editor: SiteEditor, candidates: list[DoorCandidate], name: edits.RoomReference
) -> tuple[list[DoorCandidate], str]:
    """Return the `candidates` that lead to `name`, and its title.

    `name` is a space, "outside" or "corridor".
    """
    if normalize_token(str(name)) == "outside":
        return [
            candidate
            for candidate in candidates
            if not candidate.far_space or candidate.far_space.kind == "outdoor"
        ], "the outside"
    if normalize_token(str(name)) == "corridor":
        return [
            candidate
            for candidate in candidates
            if candidate.far_space and candidate.far_space.kind == "corridor"
        ], "a corridor"
    _, destination = editor.get_space(name, "to")
    return [
        candidate for candidate in candidates if candidate.far_space == destination
    ], labels.format_space_title(destination)


def remove_outdoor_props(editor: SiteEditor, level: Level, region: BaseGeometry) -> None:
    """Remove the outdoor props that intersect `region`."""
    outdoor_props = (prop for prop in level.props if prop.space is None)
    editor.remove_entities(
        level.id,
        [
            p
            for p in outdoor_props
            if region.intersects(p.compute_footprint(editor.symbols[p.symbol]))
        ],
    )


def insert_door(editor: SiteEditor, level_id: str, candidate: DoorCandidate) -> Opening:
    """Add and return a default door at `candidate`, and remove the furniture that blocks it.

    It replaces any window or arch that it overlaps.
    """
    level, line = editor.get_level(level_id), shapely.LineString(candidate.endpoints)
    overlapped_openings = [
        o for o in level.openings if (shapely.LineString(o.endpoints) & line).length > 0
    ]
    arch = next((opening for opening in overlapped_openings if opening.kind == "open"), None)
    sides = [space for space in (candidate.near_space, candidate.far_space) if space]
    is_exterior = not candidate.far_space or candidate.far_space.kind == "outdoor"
    door = Opening(
        id=editor.create_user_id("door"),
        kind="bulkhead" if arch else "airlock" if is_exterior else "door",
        endpoints=arch.endpoints if arch else candidate.endpoints,
        spaces=(candidate.near_space.id, candidate.far_space.id if candidate.far_space else None),
        security=max(space.security for space in sides),
    )
    editor.remove_entities(level_id, overlapped_openings)
    remove_outdoor_props(
        editor, level, shapely.LineString(door.endpoints).buffer(1, cap_style="flat")
    )
    editor.put_entities(level_id, door)
    for space in sides:
        remove_blocking_props(
            editor,
            level_id,
            space.id,
            (s for pair in list_facing_squares(door.endpoints) for s in pair),
        )
    relocate_covered_entities(editor, level_id, [space.id for space in sides])
    return door


def _apply_door_settings(
    door: Opening,
    locked: bool | None,
    secret: bool | None,
    security: edits.SecurityColour | None,
    kind: edits.DoorKind | None,
) -> Opening:
    """Return `door` with each setting that is not None applied."""
    return replace(
        door,
        locked=door.locked if locked is None else locked,
        secret=door.secret if secret is None else secret,
        security=_SECURITY_BY_COLOUR[security] if security else door.security,
        kind=kind or door.kind,
    )


def set_door(editor: SiteEditor, edit: edits.SetDoor) -> None:
    level, door = editor.get_entity(Opening, edit.door, "door")
    if not door.is_door:
        raise InputError(
            f"{labels.format_entity(door)} is not a door", "Add a door there first.", field="door"
        )
    editor.put_entities(
        level.id, _apply_door_settings(door, edit.locked, edit.secret, edit.security, edit.kind)
    )


def remove_door(editor: SiteEditor, edit: edits.RemoveDoor) -> None:
    """Remove an opening. A door across a corridor or a duct becomes an open connection."""
    level, door = editor.get_entity(Opening, edit.door, "door")
    kinds = {space.kind for space in level.spaces if space.id in door.spaces}
    if door.is_door and door.spaces[1] and kinds in ({"corridor"}, {"duct"}):
        editor.put_entities(
            level.id, Opening(id=door.id, kind="open", endpoints=door.endpoints, spaces=door.spaces)
        )
    elif level.kind == "vents":
        raise InputError("a duct cannot be walled off", "Remove the entries that it serves.")
    else:
        editor.remove_entities(level.id, [door])


def count_components(site: Site) -> int:
    """Count the connected groups of spaces, without vents. The outside is one node."""
    levels = [level for level in site.levels if level.kind != "vents"]
    connectors = {connector.id: connector for level in levels for connector in level.connectors}
    edges = [o.spaces for level in levels for o in level.openings if o.kind != "window"]
    edges += [
        (connector.space, connectors[destination_id].space)
        for connector in connectors.values()
        for destination_id in connector.destination_ids
        if destination_id in connectors
    ]
    total = 0
    # Floors are counted alone too, since a route through a basement does not replace a door.
    for subset in (levels, [level for level in levels if level.kind == "floor"]):
        nodes = dict.fromkeys([None, *(space.id for level in subset for space in level.spaces)])
        subset_edges = [edge for edge in edges if all(side in nodes for side in edge)]
        total += len(KeyedGraph(nodes, subset_edges).find_components())
        indoor_edges = [edge for edge in subset_edges if edge[1]]
        total += len(KeyedGraph(nodes, indoor_edges).find_components())
    return total


def reset_user_doors(editor: SiteEditor, level_id: str, room_id: str) -> None:
    """Undo the user's changes to the doors of a room, except added doors that a route needs."""
    level = editor.get_level(level_id)
    security = {space.id: space.security for space in level.spaces}
    for door in (o for o in level.openings if room_id in o.spaces and is_user_defined(o)):
        trial = editor.copy()
        trial.remove_entities(level_id, [door])
        if door.origin == "added" and count_components(trial.site) <= count_components(editor.site):
            editor.site = trial.site
            continue
        security_level = max(security[side] for side in door.spaces if side)
        default_door = replace(
            door,
            origin="generated",
            secret=False,
            security=security_level,
            locked=security_level == 3,
        )
        editor.put_entities(level_id, default_door)


def update_door_security(editor: SiteEditor, before: Level) -> None:
    """Update the doors and vent entries whose security equalled that of their rooms in `before`."""
    level = editor.get_level(before.id)
    old_security, new_security = (
        {space.id: space.security for space in lv.spaces} for lv in (before, level)
    )
    sides = {opening.id: opening.spaces for opening in before.openings}
    for door in (
        o for o in level.openings if o.is_door and o.id in sides and not is_user_defined(o)
    ):
        old_grade = max(old_security[side] for side in sides[door.id] if side)
        new_grade = max(new_security[side] for side in door.spaces if side)
        if door.security == old_grade != new_grade:
            locked = new_grade == 3 if door.locked == (old_grade == 3) else door.locked
            editor.put_entities(level.id, replace(door, security=new_grade, locked=locked))
    old_space_ids = {connector.id: connector.space for connector in before.connectors}
    for entry in (
        connector
        for connector in level.connectors
        if connector.kind == "vent" and connector.id in old_space_ids
    ):
        if entry.security == old_security[old_space_ids[entry.id]] != new_security[entry.space]:
            for connector_id in (entry.id, *entry.destination_ids):
                entry_level, connector = editor.get_entity(type(entry), connector_id, "entry")
                editor.put_entities(
                    entry_level.id, replace(connector, security=new_security[entry.space])
                )
