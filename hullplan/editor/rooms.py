"""Operations that repurpose, swap, merge and remove rooms."""

from collections.abc import Iterator

import shapely
from msgspec.structs import replace

from hullplan.editor import doors, ducts, exterior, hulls, programme_sync
from hullplan.editor.connectors import remove_connectors
from hullplan.editor.provenance import find_entry_ids, has_user_description
from hullplan.editor.purposes import change_purpose, compute_capacity, has_user_name, parse_purpose
from hullplan.editor.repair import refurnish_spaces
from hullplan.editor.site_editor import SiteEditor, find_space_contents, is_user_defined
from hullplan.editor.text_edits import relocate_marks
from hullplan.geometry.polygons import convert_to_ring
from hullplan.model import edits, labels
from hullplan.model.errors import InputError
from hullplan.model.marks import Mark
from hullplan.model.site import Level, Prop, Space
from hullplan.model.view import find_hidden_spaces


def set_purpose(editor: SiteEditor, edit: edits.SetPurpose) -> None:
    level, room = editor.get_room(edit.room)
    if (purpose := parse_purpose(editor, edit.purpose)) != room.purpose:
        _replace_room(editor, level.id, room, change_purpose(editor, room, purpose))


def _replace_room(editor: SiteEditor, level_id: str, old_room: Space, new_room: Space) -> None:
    """Replace `old_room` with `new_room` of the same id, and update doors, vents and props."""
    before = editor.get_level(level_id)
    editor.put_entities(level_id, new_room)
    programme_sync.sync_room(editor, new_room)
    doors.update_door_security(editor, before)
    if new_room.purpose != old_room.purpose and new_room.id not in find_hidden_spaces(editor.site):
        exterior.add_outer_door(editor, level_id, new_room)
    if new_room.purpose == "airlock":
        entries = (
            connector
            for connector in before.connectors
            if (connector.kind, connector.space) == ("vent", new_room.id)
        )
        ducts.remove_vent_entries(editor, level_id, entries)
    refurnish_spaces(editor, level_id, [new_room.id], editor.site.brief.seed, move_vents=True)
    if old_room.purpose == "airlock":
        ensure_vent_entry(editor, level_id, new_room)


def ensure_vent_entry(editor: SiteEditor, level_id: str, room: Space) -> None:
    """Add a vent entry to `room` if it lacks one, is under a vent level and is no airlock."""
    level = editor.get_level(level_id)
    has_entry = any(
        (connector.kind, connector.space) == ("vent", room.id) for connector in level.connectors
    )
    if editor.find_layer("vents", level) and room.purpose != "airlock" and not has_entry:
        ducts.add_vent_entry(editor, level_id, room)


def _get_room_pair(
    editor: SiteEditor, edit: edits.SwapRooms | edits.MergeRooms
) -> tuple[tuple[Level, Space], tuple[Level, Space]]:
    first, second = editor.get_room(edit.room), editor.get_room(edit.other, "other")
    if first[1].id == second[1].id:
        raise InputError(
            f"both are {labels.format_space_title(first[1])}", "Name two rooms.", field="other"
        )
    return first, second


def swap_rooms(editor: SiteEditor, edit: edits.SwapRooms) -> None:
    """Exchange two rooms. Ids stay with the outlines, so doors and stairs stay connected."""
    pair = _get_room_pair(editor, edit)
    programme_sync.remap_constraints(
        editor, {pair[0][1].id: pair[1][1].id, pair[1][1].id: pair[0][1].id}
    )
    editor.record_successors({pair[0][1].id: pair[1][1].id, pair[1][1].id: pair[0][1].id})
    entry_ids = find_entry_ids(editor.site)
    # `preserve_user_work` re-creates the user's doors, entries and furniture in the successors.
    for level, room in pair:
        editor.remove_entities(level.id, _find_movable_contents(level, room))
        doors.reset_user_doors(editor, level.id, room.id)
        entries = (c for c in level.connectors if c.space == room.id and c.id in entry_ids)
        remove_connectors(editor, level.id, [entry for entry in entries if is_user_defined(entry)])
    for (level, target), (source_level, incoming) in (pair, pair[::-1]):
        is_in_annex = "annex" in (target.module, incoming.module)
        is_module_fixed = editor.policy.has_fixed_modules or is_in_annex
        module = (
            incoming.module
            if incoming.module and target.module and not is_module_fixed
            else target.module
        )
        new_room = replace(
            incoming,
            id=target.id,
            outline=target.outline,
            zones=target.zones,
            dome=target.dome,
            features=target.features,
            damage=target.damage,
            origin=target.origin,
            module=module,
        )
        _replace_room(
            editor,
            level.id,
            target,
            replace(new_room, people=min(incoming.people, compute_capacity(new_room))),
        )
        entities = _find_movable_contents(source_level, incoming)
        relocate_marks(editor, level.id, new_room.id, [t for t in entities if isinstance(t, Mark)])


def _find_movable_contents(level: Level, room: Space) -> list[Mark | Prop]:
    """Return the user's entities and the non-ruin marks in `room`.

    Damage and generated props do not move.
    """
    entities = find_space_contents(level, room.id)
    return [
        t for t in entities if is_user_defined(t) or (isinstance(t, Mark) and t.source != "ruin")
    ]


def merge_rooms(editor: SiteEditor, edit: edits.MergeRooms) -> None:
    (level, room), (other_level, other) = _get_room_pair(editor, edit)
    titles = f"{labels.format_space_title(room)} and {labels.format_space_title(other)}"
    outline = room.to_polygon() | other.to_polygon()
    if level.id != other_level.id or (room.to_polygon() & other.to_polygon()).length < 1:
        raise InputError(f"{titles} share no wall", "Merge rooms that stand side by side.")
    if not isinstance(outline, shapely.Polygon) or outline.interiors:
        raise InputError(f"{titles} would enclose a hole", "Merge the enclosed space first.")
    if any(c.space == other.id and editor.policy.is_room_id_fixed_by(c) for c in level.connectors):
        programme_sync.remap_constraints(editor, {room.id: other.id, other.id: room.id})
        room, other = replace(room, id=other.id, module=other.module), replace(other, id=room.id)

    editor.record_successors({other.id: room.id})

    def map_space_id(space_id: str | None) -> str | None:
        return room.id if space_id == other.id else space_id

    merged_room = replace(
        room,
        outline=convert_to_ring(outline),
        zones=room.zones + other.zones,
        features=room.features + other.features,
        dome=False,
        note="\n\n".join(filter(None, (room.note, _format_user_text(other), other.note))),
        hazard=room.hazard or other.hazard,
        people=room.people + (other.people if other.purpose == room.purpose else 0),
    )
    openings = (replace(o, spaces=tuple(map(map_space_id, o.spaces))) for o in level.openings)
    editor.update_level(
        level.id,
        spaces=tuple(
            merged_room if s.id == room.id else s for s in level.spaces if s.id != other.id
        ),
        openings=tuple(o for o in openings if o.spaces[0] != o.spaces[1]),
        connectors=tuple(
            replace(connector, space=map_space_id(connector.space))
            for connector in level.connectors
        ),
        props=tuple(replace(prop, space=map_space_id(prop.space)) for prop in level.props),
        partitions=tuple(p for p in level.partitions if p.space != other.id),
        marks=tuple(replace(mark, space=map_space_id(mark.space)) for mark in level.marks),
    )
    editor.site = replace(
        editor.site,
        entry_space_ids=tuple(dict.fromkeys(map(map_space_id, editor.site.entry_space_ids))),
    )
    programme_sync.unregister_room(editor, other.id)
    programme_sync.update_room(editor, room.id, squares=round(outline.area), dome=False)
    doors.update_door_security(editor, level)
    _replace_room(editor, level.id, room, merged_room)


def _format_user_text(room: Space) -> str:
    """Return the name and description that the user gave `room`, for the note of another."""
    name = room.name if has_user_name(room) else ""
    description = room.description if has_user_description(room) else ""
    return ": ".join(filter(None, (name, description)))


def remove_room(editor: SiteEditor, edit: edits.RemoveRoom) -> Iterator[SiteEditor]:
    """Yield `editor` without the room, then with a further door for each former neighbour."""
    level, room = editor.get_room(edit.room)
    connectors = [connector for connector in level.connectors if connector.space == room.id]
    for connector in connectors:
        if not editor.policy.can_remove_with_room(connector):
            title, link = labels.format_space_title(room), labels.format_entity(connector)
            problem = f"{title} holds {link}, a link to another map"
            raise InputError(problem, "Change its purpose instead.", field="room")
    is_only_room = sum(space.kind == "room" for space in level.spaces) == 1
    if is_only_room and not editor.policy.can_have_no_rooms(level):
        fix = "Change its purpose instead."
        raise InputError(
            f"{labels.format_space_title(room)} is the only room of {level.name}", fix, field="room"
        )
    editor = editor.copy()
    remove_connectors(editor, level.id, connectors)
    openings = [opening for opening in level.openings if room.id in opening.spaces]
    partitions = [partition for partition in level.partitions if partition.space == room.id]
    contents = find_space_contents(level, room.id)
    editor.remove_entities(level.id, [room, *openings, *partitions, *contents])
    hulls.shrink_hull(editor, level.id, room.to_polygon())
    programme_sync.unregister_room(editor, room.id)
    yield editor.copy()

    neighbours = dict.fromkeys(
        side for opening in openings if opening.is_door for side in opening.spaces
    )
    for space in (s for s in level.spaces if s.id in neighbours and s.id != room.id):
        current_level = editor.get_level(level.id)
        connected_ids = {
            side for o in current_level.openings if space.id in o.spaces for side in o.spaces
        }
        candidates = [
            w
            for w in doors.find_door_candidates(editor, current_level, [space], 1)
            if w.far_space and w.far_space.id not in connected_ids
        ]
        candidates.sort(
            key=lambda opening: (
                opening.far_space is not None and opening.far_space.kind != "corridor"
            )
        )
        if candidates and space.kind == "room":
            doors.insert_door(editor, level.id, candidates[0])
            yield editor.copy()
