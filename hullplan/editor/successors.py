"""Choice of each space's successor in a new layout, and transfer of its text and contents."""

import itertools
import math
from collections.abc import Iterable

from msgspec.structs import replace

from hullplan.editor import programme_sync
from hullplan.editor.provenance import find_user_entities, has_user_description
from hullplan.editor.purposes import has_default_name, has_user_name
from hullplan.editor.restoration import scale_point
from hullplan.editor.site_editor import SiteEditor, get_space_ids, is_user_defined
from hullplan.editor.text_edits import relocate_marks
from hullplan.model.marks import Mark
from hullplan.model.site import Level, Site, Space


def strip_contents(site: Site) -> Site:
    """Return a new layout without its generated contents, since the current ones are carried."""
    levels = (
        replace(level, marks=tuple(mark for mark in level.marks if mark.kind == "label"))
        for level in site.levels
    )
    return replace(site, levels=tuple(levels))


def transfer_to_successors(
    editor: SiteEditor, before: Site, old_levels: Iterable[Level], *, keep_numbers: bool = True
) -> None:
    """Choose successors for `old_levels` and their spaces, and copy their text and contents."""
    old_levels, assigned_ids = list(old_levels), set[str]()
    planned_ids = {room.id for suite in before.programme.suites for room in suite.rooms}
    used_ids = {side for _, entity in find_user_entities(before) for side in get_space_ids(entity)}
    used_ids |= {side for removal in before.removals for side in removal.spaces}
    for level in old_levels:
        new_level_id = editor.successors.get(level.id, _choose_successor_level(editor, level))
        editor.record_successors({level.id: new_level_id})
        if not new_level_id:
            editor.record_successors(dict.fromkeys(space.id for space in level.spaces))
            continue
        if level.hazards or level.user_hazards:
            editor.update_level(
                new_level_id, hazards=level.hazards, user_hazards=level.user_hazards
            )
        # Spaces with user text choose their successors first.
        for space in sorted(
            level.spaces, key=lambda s: not (s.note or _has_custom_name(editor, s))
        ):
            marks = [
                mark for mark in level.marks if mark.space == space.id and _is_transferable(mark)
            ]
            if space.id in planned_ids:
                successor_id = editor.find_successor(space.id)
                # An airlock's default name depends on the direction that it faces.
                keep_name = space.purpose != "airlock" or has_user_name(space)
            elif marks or space.id in used_ids or _has_user_text(editor, space):
                successor_id = _choose_successor_space(
                    level, space, editor.get_level(new_level_id), editor, assigned_ids
                ).id
                keep_name = _has_custom_name(editor, space)
            else:
                successor_id = None
            editor.record_successors({space.id: successor_id})
            if successor_id:
                new_level, successor = editor.get_space(successor_id)
                editor.put_entities(
                    new_level.id,
                    _copy_user_text(successor, space, keep_name, successor_id in assigned_ids),
                )
                assigned_ids.add(successor_id)
                relocate_marks(editor, new_level.id, successor_id, marks)
    _restore_locks(editor, old_levels, planned_ids)
    if keep_numbers:
        _assign_room_numbers(editor, before)


def _choose_successor_level(editor: SiteEditor, level: Level) -> str:
    """Return the id of the level that best matches `level`: by id, then area, then kind."""
    return max(
        editor.site.levels,
        key=lambda candidate: (
            candidate.id == level.id,
            candidate.area == level.area,
            candidate.kind == level.kind,
        ),
    ).id


def _is_transferable(mark: Mark) -> bool:
    """Return whether `mark` is neither ruin nor a generated label."""
    return mark.source != "ruin" and (mark.kind != "label" or is_user_defined(mark))


def _has_custom_name(editor: SiteEditor, space: Space) -> bool:
    """Return whether the user named the cellar, corridor or duct `space`."""
    cellars = (room for rooms in editor.site.programme.cellars.values() for room in rooms)
    non_room_spaces = (s for level in editor.site.levels for s in level.spaces if s.kind != "room")
    default_names = {(r.purpose, r.name) for r in cellars} | {
        (s.purpose, s.name) for s in non_room_spaces
    }
    is_default = (space.purpose, space.name) in default_names or has_default_name(space)
    return "name" in space.user_fields or not is_default


def _has_user_text(editor: SiteEditor, space: Space) -> bool:
    return (
        bool(space.note or space.hazard)
        or has_user_description(space)
        or _has_custom_name(editor, space)
    )


def _choose_successor_space(
    level: Level, space: Space, new_level: Level, editor: SiteEditor, assigned_ids: set[str]
) -> Space:
    """Return the space of `new_level` that best matches `space` in kind, purpose and position."""
    centroid = space.to_polygon().centroid
    position = scale_point((centroid.x, centroid.y), level, new_level)
    return min(
        new_level.spaces,
        key=lambda candidate: (
            bool(programme_sync.find_planned_room(editor, candidate.id)),
            candidate.kind != space.kind,
            candidate.id in assigned_ids,
            candidate.purpose != space.purpose,
            math.dist(candidate.to_polygon().centroid.coords[0], position),
        ),
    )


def _copy_user_text(successor: Space, old_space: Space, keep_name: bool, is_shared: bool) -> Space:
    """Return `successor` with the text and hazard of `old_space`.

    If `is_shared`, it keeps the name from its first predecessor and the text is appended to its
    note.
    """
    is_described = has_user_description(old_space)
    description = old_space.description if is_described else ""
    if is_shared:
        text = " ".join(filter(None, (description, old_space.note)))
        note = ": ".join(filter(None, (old_space.name if keep_name else "", text)))
        note = "\n\n".join(filter(None, (successor.note, note)))
        return replace(successor, note=note, hazard=successor.hazard or old_space.hazard)
    return replace(
        successor,
        name=old_space.name if keep_name else successor.name,
        description=description if is_described else successor.description,
        user_fields=old_space.user_fields,
        note=old_space.note,
        hazard=old_space.hazard,
    )


def _restore_locks(editor: SiteEditor, old_levels: list[Level], planned_ids: set[str]) -> None:
    """Lock every door of a room whose doors were all locked."""
    for level in old_levels:
        for room_id in (space.id for space in level.spaces if space.id in planned_ids):
            old_doors = [o for o in level.openings if room_id in o.spaces and o.kind != "window"]
            if (
                old_doors
                and all(o.locked for o in old_doors)
                and (successor_id := editor.find_successor(room_id))
            ):
                new_level = editor.get_space(successor_id)[0]
                new_doors = (
                    o for o in new_level.openings if successor_id in o.spaces and o.is_door
                )
                editor.put_entities(
                    new_level.id, *(replace(door, locked=True) for door in new_doors)
                )


def _assign_room_numbers(editor: SiteEditor, before: Site) -> None:
    """Restore the room numbers of `before`, since notes cite them.

    New cellars get unused numbers.
    """
    old_numbers = {space.id: space.key for level in before.levels for space in level.spaces}
    rooms = [(lv.id, s) for lv in editor.site.levels for s in lv.spaces if s.key is not None]
    floor_ids = {level.id for level in editor.site.levels if level.kind == "floor"}
    retained_numbers = {
        room.id: key
        for level_id, room in rooms
        if level_id in floor_ids and (key := old_numbers.get(room.id))
    }
    unused_numbers = (key for key in itertools.count(1) if key not in retained_numbers.values())
    for level_id, room in sorted(rooms, key=lambda pair: pair[1].key or 0):
        editor.put_entities(
            level_id, replace(room, key=retained_numbers.get(room.id) or next(unused_numbers))
        )
