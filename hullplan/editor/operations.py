"""Dispatch of edits to their operations, and selection of a valid outcome."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from hullplan.editor import connectors, doors, furniture, room_construction, rooms, text_edits
from hullplan.editor.floor_features import remove_conflicting_features
from hullplan.editor.preservation import list_losses, preserve_user_work
from hullplan.editor.removals import discard_violated_removals
from hullplan.editor.site_editor import SiteEditor
from hullplan.editor.validation import EditValidator
from hullplan.model import edits
from hullplan.model.errors import InputError, LostWorkError
from hullplan.model.site import Site

_Edit = TypeVar("_Edit", bound=edits.Edit)
# An operation mutates its editor, or yields changed copies, best first, for validation.
EditOperation = Callable[[SiteEditor, _Edit], Iterator[SiteEditor] | None]


def bind_operation(
    edit_type: type[_Edit], operation: EditOperation[_Edit]
) -> tuple[type, EditOperation[Any]]:
    """Return a table entry. The signature checks that `operation` accepts `edit_type`."""
    return edit_type, operation


OPERATION_BY_EDIT_TYPE = dict(
    [
        bind_operation(edits.RenameSite, text_edits.rename_site),
        bind_operation(edits.RenameRoom, text_edits.rename_room),
        bind_operation(edits.Note, text_edits.set_note),
        bind_operation(edits.Describe, text_edits.set_description),
        bind_operation(edits.AddLabel, text_edits.add_label),
        bind_operation(edits.AddContent, text_edits.add_content),
        bind_operation(edits.ChangeMark, text_edits.change_mark),
        bind_operation(edits.RemoveMark, text_edits.remove_mark),
        bind_operation(edits.SetHazard, text_edits.set_hazard),
        bind_operation(edits.SetPurpose, rooms.set_purpose),
        bind_operation(edits.AddRoom, room_construction.add_room),
        bind_operation(edits.RemoveRoom, rooms.remove_room),
        bind_operation(edits.MergeRooms, rooms.merge_rooms),
        bind_operation(edits.SwapRooms, rooms.swap_rooms),
        bind_operation(edits.AddVent, connectors.add_vent),
        bind_operation(edits.AddHatch, connectors.add_hatch),
        bind_operation(edits.RemoveEntry, connectors.remove_entry),
        bind_operation(edits.AddDoor, doors.add_door),
        bind_operation(edits.SetDoor, doors.set_door),
        bind_operation(edits.RemoveDoor, doors.remove_door),
        bind_operation(edits.AddFurniture, furniture.add_furniture),
        bind_operation(edits.MoveFurniture, furniture.move_furniture),
        bind_operation(edits.RemoveFurniture, furniture.remove_furniture),
    ]
)
_MAX_OUTCOMES = 8


def apply_operation(
    editor: SiteEditor,
    operation: EditOperation[_Edit],
    edit: _Edit,
    validator: EditValidator,
    force: bool = False,
) -> Site:
    """Apply `operation` to `editor`, and return the outcome that `select_outcome` chooses."""
    return select_outcome(operation(editor, edit) or [editor], edit, validator, force)


def select_outcome(
    outcomes: Iterable[SiteEditor], edit: edits.Edit | None, validator: EditValidator, force: bool
) -> Site:
    """Return the first valid outcome that loses least of the user's work.

    Any loss raises LostWorkError unless `force` is true. If no outcome is valid, the error is that
    of the first. A re-roll that would waive a rule is a last resort. A dice move has no `edit`.
    """
    errors: list[InputError] = []
    candidates: list[tuple[list[str], Site]] = []
    requires_airlock = False
    for outcome in itertools.islice(outcomes, _MAX_OUTCOMES):
        requires_airlock = outcome.policy.requires_airlock
        try:
            editor = _validate_outcome(outcome, edit, validator)
        except InputError as error:
            errors.append(error)
            continue
        site, losses = editor.site, list_losses(editor, validator.before, edit)
        waives_rule = not set(site.waived) <= set(validator.before.waived)
        if not losses and not (waives_rule and isinstance(edit, edits.Reroll)):
            return site
        candidates.append((losses, site))
        if isinstance(edit, edits.RemoveRoom):
            break  # the later outcomes only add doors
    if candidates:
        losses, site = min(candidates, key=lambda candidate: len(candidate[0]))
        if losses and not force:
            raise LostWorkError(losses)
        return discard_violated_removals(site)
    if not errors:
        raise InputError("no layout fits the rooms of these sectors", "Move the die elsewhere.")
    if isinstance(edit, edits.Reroll):
        fix = _suggest_reroll_fix(validator.before, edit, requires_airlock)
        raise InputError(errors[0].problem, fix)
    raise errors[0]


def _validate_outcome(
    outcome: SiteEditor, edit: edits.Edit | None, validator: EditValidator
) -> SiteEditor:
    """Return `outcome` validated, with the user's doors and entries if those leave it valid."""

    def validate_editor(editor: SiteEditor) -> SiteEditor:
        remove_conflicting_features(editor, validator.before)
        site = editor.policy.update_figures(editor.site, editor.symbols)
        editor.site = validator.validate_site(site)
        return editor

    complete = preserve_user_work(outcome, validator.before, edit, structure=True)
    try:
        return validate_editor(complete.copy())
    except InputError:
        partial = preserve_user_work(outcome, validator.before, edit, structure=False)
        if partial.site == complete.site:
            raise
        return validate_editor(partial)


def _suggest_reroll_fix(site: Site, edit: edits.Reroll, requires_airlock: bool) -> str:
    purposes = {space.purpose for level in site.levels for space in level.spaces}
    if edit.stage == "layout" and requires_airlock and "airlock" not in purposes:
        return "A new layout needs an entrance: make one room an airlock first."
    return "Try another seed."
