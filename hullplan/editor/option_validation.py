"""Rejection of edit options that would have no effect."""

import math
from collections.abc import Sequence

from hullplan.editor.site_editor import SiteEditor
from hullplan.model import edits, labels
from hullplan.model.brief import AssetPaths
from hullplan.model.errors import InputError, combine_errors
from hullplan.model.site import Site

_FURNISHING_OPERATIONS = (
    *("set-purpose", "add-room", "merge-rooms", "swap-rooms", "add-furniture", "reroll-room"),
    *("reroll layout", "reroll furniture", "reroll underbelly", "reroll-purpose"),
)


def validate_file_options(
    asset_paths: AssetPaths, operations: Sequence[edits.Edit], before: Site, after: Site
) -> None:
    """Reject the files in `asset_paths` that none of `operations` reads.

    Any operation updates the site's stored copies of the user's symbols, which kits can define too.
    """
    names = [edits.get_operation_name(operation) for operation in operations]
    errors = []
    for option, paths, supported_names in (
        ("kits", asset_paths.kits, _FURNISHING_OPERATIONS),
        ("symbols", asset_paths.symbols, _FURNISHING_OPERATIONS),
        ("tables", asset_paths.tables, ("reroll contents", "reroll-purpose")),
        ("dice", asset_paths.dice, ()),
    ):
        updates_symbols = option in ("kits", "symbols") and before.symbols != after.symbols
        if paths and not (updates_symbols or {*names} & {*supported_names}):
            fix = f"Remove it. It applies to {', '.join(supported_names) or 'roll'}."
            errors.append(InputError(f"has no effect on {', '.join(names)}", fix, field=option))
    if errors:
        raise combine_errors(errors, None)


def validate_edit_options(editor: SiteEditor, edit: edits.Edit) -> None:
    """Reject options that another option of `edit` overrides."""
    if isinstance(edit, edits.AddRoom):
        _validate_room_level(editor, "beside", edit.beside, edit.level)
    elif isinstance(edit, edits.SetHazard | edits.AddDoor | edits.AddFurniture):
        _validate_room_level(editor, "room", edit.room, edit.level)
    if isinstance(edit, edits.SetHazard):
        _validate_hazard_options(edit)


def _validate_hazard_options(edit: edits.SetHazard) -> None:
    for is_active, names, problem, fix in (
        (
            edit.look == "none",
            ("name", "text", "add", "remove"),
            'has no effect with look="none", which clears the hazard',
            "Remove it, or choose a look.",
        ),
        (
            edit.room is not None,
            ("add", "remove"),
            "applies to a whole level, since a room has one hazard",
            "Leave it out, or leave out room.",
        ),
        (edit.remove, ("name", "text", "add"), "has no effect with remove", "Leave it out."),
    ):
        if is_active and (fields := [name for name in names if getattr(edit, name)]):
            raise InputError(problem, fix, field=", ".join(fields))


def _validate_room_level(
    editor: SiteEditor,
    room_field: str,
    room_name: edits.RoomReference | None,
    level_name: str | None,
) -> None:
    """Raise InputError if both are given and the room `room_name` is not on `level_name`."""
    if room_name is None or level_name is None:
        return
    level, room = editor.get_space(room_name, room_field)
    if level.id != editor.get_level(level_name).id:
        problem = f'{labels.format_space_title(room)} is on "{level.id}", not on "{level_name}"'
        raise InputError(problem, f"Remove level, or change {room_field}.", field="level")


def validate_edit_result(before: Site, after: Site, edit: edits.Edit) -> None:
    """Reject an edit if the site's structure or condition has overridden one of its options."""
    if isinstance(edit, edits.AddDoor) and edit.width > 1:
        old_ids = {opening.id for level in before.levels for opening in level.openings}
        openings = (opening for level in after.levels for opening in level.openings)
        for door in (o for o in openings if o.is_door and o.id not in old_ids):
            if not math.isclose(width := math.dist(*door.endpoints), edit.width):
                problem = f"a door there must fill an opening of width {width:g}, not {edit.width}"
                raise InputError(problem, "Remove width, or choose another wall.", field="width")
    if isinstance(edit, edits.ChangeMark):
        for mark in (m for level in after.levels for m in level.marks if m.id == edit.mark):
            overridden = {
                "at": edit.at is not None and math.dist(mark.position, edit.at) > 0.01,
                "players": edit.players is not None and mark.secret == edit.players,
            }
            if mark.key and overridden["at"]:
                problem = "the keycard could not be reached there without opening its own lock"
                raise InputError(problem, "Choose another position.", field="at")
            if fields := [field for field, is_overridden in overridden.items() if is_overridden]:
                problem = f'cannot be changed for "{mark.id}", which is derived from the site'
                raise InputError(problem, "Add a label instead.", field=", ".join(fields))
