"""Preservation of the user's work and of room secrecy across an edit, and listing of losses."""

import textwrap
from collections.abc import Iterator

from msgspec.structs import replace

from hullplan.editor import doors, programme_sync, removals
from hullplan.editor.provenance import (
    TrackedEntity,
    find_user_entities,
    get_target_id,
    has_user_description,
    record_origins,
)
from hullplan.editor.restoration import restore_entities
from hullplan.editor.site_editor import SiteEditor, get_space_ids
from hullplan.model import edits, labels
from hullplan.model.marks import Mark
from hullplan.model.site import Connector, Level, Opening, Prop, Site, Space
from hullplan.model.view import find_hidden_spaces

# These edits exist to change routes, so the secrecy of rooms is not restored after them.
_ROUTE_EDITS = (edits.AddDoor, edits.SetDoor, edits.RemoveDoor, edits.AddHatch, edits.RemoveEntry)


def preserve_user_work(
    outcome: SiteEditor, before: Site, edit: edits.Edit | None, *, structure: bool
) -> SiteEditor:
    """Return `outcome` with the user's work restored. Doors and entries need `structure=True`."""
    editor, exempt_ids = outcome.copy(), _find_exempt_ids(before, edit)
    if edit:
        record_origins(editor, before, edit)
    removals.update_removals(editor, before, edit)
    if structure:
        restore_entities(editor, before, (Opening, Connector), exempt_ids)
        removals.remove_excess_structure(editor)
    if not isinstance(edit, _ROUTE_EDITS):
        restore_secrecy(editor, before)
    restore_entities(editor, before, (Prop, Mark), exempt_ids)
    return editor


def _find_exempt_ids(before: Site, edit: edits.Edit | None) -> set[str]:
    """Return the id that `edit` targets, and the ids of the connectors that lead to it."""
    if not (target_id := edit and get_target_id(edit)):
        return set()
    connectors = (connector for level in before.levels for connector in level.connectors)
    return {
        target_id,
        *(connector.id for connector in connectors if target_id in connector.destination_ids),
    }


def list_losses(editor: SiteEditor, before: Site, edit: edits.Edit | None) -> list[str]:
    """Describe the user's work in `before` that `editor.site` lacks, except what `edit` targets."""
    losses = list(_list_text_losses(editor, before, edit))
    present_ids = {entity.id for _, entity in find_user_entities(editor.site)}
    exempt_ids = _find_exempt_ids(before, edit)
    losses += [
        _describe_entity(level, entity)
        for level, entity in find_user_entities(before)
        if entity.id not in exempt_ids
        and editor.successors.get(entity.id, entity.id) not in present_ids
    ]
    losses += [
        f"the removal of {_describe_entity(level, entity)}"
        for _, level, entity in removals.find_excess(editor.site)
    ]
    if not _may_change_secrecy(editor.with_site(before), edit):
        actual = compute_room_secrecy(editor.site)
        for room_id, was_secret in compute_room_secrecy(before).items():
            if actual.get(editor.find_successor(room_id) or "", was_secret) != was_secret:
                title = labels.format_space_title(editor.with_site(before).get_space(room_id)[1])
                losses.append(
                    f"the secrecy of {title}, which players would see"
                    if was_secret
                    else f"the players' view of {title}, which a secret door would hide"
                )
    return losses


def _may_change_secrecy(original: SiteEditor, edit: edits.Edit | None) -> bool:
    """Return whether a room that `edit` hides or reveals is intended, and so not a loss."""
    if isinstance(edit, edits.AddHatch):  # it names only its upper end, not the room below
        return original.get_space(edit.room)[1].id in find_hidden_spaces(original.site)
    return isinstance(edit, _ROUTE_EDITS)


def _get_user_texts(space: Space) -> dict[str, str]:
    texts = {
        "name": space.name if "name" in space.user_fields else "",
        "description": space.description if has_user_description(space) else "",
        "note": space.note,
        "hazard": space.hazard.name if space.hazard and not space.hazard.is_generated else "",
    }
    return {field: text for field, text in texts.items() if text}


def _find_replaced_field(original: SiteEditor, edit: edits.Edit | None) -> tuple[str, str] | None:
    """Return the id of a space or level, and the field of it that `edit` explicitly replaces."""
    match edit:
        case edits.RenameRoom() | edits.RemoveRoom():
            return original.get_space(edit.room)[1].id, "name"
        case edits.Describe():
            return original.get_space(edit.room)[1].id, "description"
        case edits.Note():
            return original.get_space(edit.room)[1].id, "note"
        case edits.SetHazard():
            if edit.room is None:
                return original.get_level(edit.level).id, "hazard"
            return original.get_space(edit.room)[1].id, "hazard"
        case _:
            return None


def _list_text_losses(editor: SiteEditor, before: Site, edit: edits.Edit | None) -> Iterator[str]:
    exempt = _find_replaced_field(editor.with_site(before), edit)
    for level in before.levels:
        if level.user_hazards and exempt != (level.id, "hazard"):
            successor_id = editor.find_successor(level.id)
            remaining_hazards = editor.get_level(successor_id).hazards if successor_id else ()
            yield from (
                f'the hazard "{h.name}" on {level.name}'
                for h in level.hazards
                if h not in remaining_hazards
            )
        for space in level.spaces:
            for field, text in _get_user_texts(space).items():
                if exempt != (space.id, field) and not _is_text_preserved(
                    editor, space, field, text
                ):
                    yield f"the {field} {_quote_text(text)} of {labels.format_space_title(space)}"


def _is_text_preserved(editor: SiteEditor, old_space: Space, field: str, text: str) -> bool:
    if not (successor_id := editor.find_successor(old_space.id)):
        return False
    _, new_space = editor.get_space(successor_id)
    if field == "hazard":
        return new_space.hazard == old_space.hazard
    texts = {"name": new_space.name, "description": new_space.description, "note": new_space.note}
    return text in texts[field] or text in new_space.note


def _quote_text(text: str) -> str:
    line = " ".join(text.split())
    return f'"{textwrap.shorten(line, 60, placeholder="...") if " " in line[:57] else line[:60]}"'


def _describe_entity(level: Level, entity: TrackedEntity) -> str:
    titles = {space.id: labels.format_space_title(space) for space in level.spaces}
    sides = [
        titles.get(side or "", f"the outside of {level.name}") for side in get_space_ids(entity)
    ]
    match entity:
        case Opening():
            state = ("locked " if entity.locked else "") + ("secret " if entity.secret else "")
            return f"the {state}{entity.kind} between {sides[0]} and {sides[1]}"
        case Connector():
            return f"the {entity.kind} in {sides[0]}"
        case Prop():
            return f"the {entity.symbol.replace('_', ' ')} in {sides[0]}"
        case Mark():
            return f"the {entity.kind} {_quote_text(entity.text)} in {sides[0]}"


def compute_room_secrecy(site: Site) -> dict[str, bool]:
    """Return, for the id of each room on a floor, whether secret doors hide it."""
    levels = (
        replace(lv, openings=tuple(replace(o, secret=False) for o in lv.openings))
        for lv in site.levels
    )
    hidden_ids = find_hidden_spaces(site) - find_hidden_spaces(replace(site, levels=tuple(levels)))
    floors = (level for level in site.levels if level.kind == "floor")
    return {s.id: s.id in hidden_ids for floor in floors for s in floor.spaces if s.kind == "room"}


def record_secrecy(editor: SiteEditor) -> None:
    """Update `Room.secret` in the programme, so that a new layout follows the edited doors."""
    for room_id, is_secret in compute_room_secrecy(editor.site).items():
        if (
            programme_entry := programme_sync.find_planned_room(editor, room_id)
        ) and programme_entry[1].secret != is_secret:
            programme_sync.update_room(editor, room_id, secret=is_secret)


def restore_secrecy(editor: SiteEditor, before: Site) -> None:
    """Change generated doors until each room is as secret as its predecessor in `before`."""
    expected: dict[str, bool] = {}
    for room_id, is_secret in compute_room_secrecy(before).items():
        if successor := editor.find_successor(room_id):
            expected[successor] = expected.get(successor, True) and is_secret
    actual = compute_room_secrecy(editor.site)
    wrong_ids = {
        space_id
        for space_id in actual
        if expected.get(space_id, actual[space_id]) != actual[space_id]
    }
    if not wrong_ids:
        return
    for level in editor.site.levels:
        for door in level.openings:
            if door.is_door and door.origin == "generated" and wrong_ids.intersection(door.spaces):
                first, second = (expected.get(side or "", False) for side in door.spaces)
                editor.put_entities(level.id, replace(door, secret=first != second))
    for room_id in (space_id for space_id in actual if expected.get(space_id) is False):
        if room_id in (hidden_ids := find_hidden_spaces(editor.site)):
            _add_bypass_door(editor, room_id, hidden_ids)


def _add_bypass_door(editor: SiteEditor, room_id: str, hidden_ids: set[str]) -> None:
    """Give a door to a room whose only route now passes through a secret room."""
    level, room = editor.get_space(room_id)
    candidates = [
        w
        for w in doors.find_door_candidates(editor, level, [room], 1)
        if w.far_space and w.far_space.id not in hidden_ids
    ]
    if candidates:
        doors.insert_door(
            editor,
            level.id,
            min(candidates, key=lambda w: bool(w.far_space and w.far_space.kind == "room")),
        )
