"""Operations on names, notes, labels, contents and hazards. They move no wall or furniture."""

import unicodedata

from msgspec.structs import replace

from hullplan.editor import programme_sync
from hullplan.editor.site_editor import (
    SiteEditor,
    find_space_at,
    is_user_defined,
    validate_map_position,
    validate_room_position,
)
from hullplan.gameplay.marks import place_marks
from hullplan.model import edits
from hullplan.model.errors import InputError
from hullplan.model.marks import Hazard, Mark, RolledContent
from hullplan.model.text import is_blank


def parse_multiline_text(text: str, field: str = "text") -> str:
    """Return `text` with normalised whitespace.

    Raise InputError for `field` if it has a control character.
    """
    text = "\n".join(text.replace("\t", " ").splitlines()).strip()
    for character in text.replace("\n", ""):
        if unicodedata.category(character) in ("Cc", "Cs") or character in "\ufffe\uffff":
            problem = f"holds U+{ord(character):04X}, which is not a printable character"
            raise InputError(problem, "Remove it.", field=field)
    return text


def parse_single_line(text: str, field: str) -> str:
    """Return `text` as one line. Raise InputError for `field` if it is blank."""
    if is_blank(line := " ".join(parse_multiline_text(text, field).split())):
        raise InputError("is blank", "Enter some text.", field=field)
    return line


def rename_site(editor: SiteEditor, edit: edits.RenameSite) -> None:
    name = parse_single_line(edit.name, "name")
    editor.site = replace(editor.site, name=name)
    editor.update_programme(name=name)


def rename_room(editor: SiteEditor, edit: edits.RenameRoom) -> None:
    level, space = editor.get_space(edit.room)
    editor.put_entities(
        level.id, replace(space, name=(name := parse_single_line(edit.name, "name")))
    )
    programme_sync.update_room(editor, space.id, name=name)


def set_note(editor: SiteEditor, edit: edits.Note) -> None:
    level, space = editor.get_space(edit.room)
    editor.put_entities(level.id, replace(space, note=parse_multiline_text(edit.text)))


def set_description(editor: SiteEditor, edit: edits.Describe) -> None:
    level, space = editor.get_space(edit.room)
    editor.put_entities(
        level.id, replace(space, description=(text := parse_multiline_text(edit.text)))
    )
    programme_sync.update_room(editor, space.id, description=text)


def add_label(editor: SiteEditor, edit: edits.AddLabel) -> None:
    level = editor.get_level(edit.level)
    position = validate_map_position(level, edit.at)
    space = find_space_at(level, position)
    label = Mark(
        id=editor.create_user_id("label"),
        kind="label",
        text=parse_single_line(edit.text, "text"),
        position=position,
        space=space.id if space else None,
        secret=not edit.players,
    )
    editor.put_entities(level.id, label)


def add_content(editor: SiteEditor, edit: edits.AddContent) -> None:
    level, space = editor.get_space(edit.room)
    contents = {
        space.id: [RolledContent(kind=edit.kind, text=parse_single_line(edit.text, "text"))]
    }
    mark = place_marks(level, editor.symbols, contents, editor.site.brief.seed).marks[-1]
    position = validate_room_position(space, edit.at) if edit.at else mark.position
    editor.put_entities(
        level.id,
        replace(mark, id=editor.create_user_id("mark"), position=position, secret=not edit.players),
    )


def relocate_marks(editor: SiteEditor, level_id: str, space_id: str, marks: list[Mark]) -> None:
    """Place `marks` at new positions in the space `space_id`."""
    level = editor.get_level(level_id)
    contents = {space_id: [RolledContent(kind=mark.kind, text=mark.text) for mark in marks]}
    placed_marks = place_marks(level, editor.symbols, contents, editor.site.brief.seed).marks
    for mark, placed_mark in zip(marks, placed_marks[len(level.marks) :], strict=True):
        editor.put_entities(level_id, replace(mark, position=placed_mark.position, space=space_id))


def change_mark(editor: SiteEditor, edit: edits.ChangeMark) -> None:
    level, mark = editor.get_entity(Mark, edit.mark, "mark")
    if edit.text is not None:
        if mark.source == "ruin":
            problem = "the site's condition generates this mark, so its text cannot be changed"
            raise InputError(problem, "Write a note on its room instead.", field="mark")
        mark = replace(mark, text=parse_single_line(edit.text, "text"))
        if not (is_user_defined(mark) or mark.key):
            # A re-roll replaces generated contents, and reuses their ids.
            editor.remove_entities(level.id, [mark])
            mark = replace(mark, id=editor.create_user_id("mark"), source="contents")
    if edit.players is not None:
        mark = replace(mark, secret=not edit.players)
    if edit.at:
        space = find_space_at(level, position := validate_map_position(level, edit.at))
        if not space and mark.kind != "label":
            raise InputError("only a label may lie outside the rooms", "Choose another position.")
        mark = replace(mark, position=position, space=space.id if space else None)
    editor.put_entities(level.id, mark)


def remove_mark(editor: SiteEditor, edit: edits.RemoveMark) -> None:
    level, mark = editor.get_entity(Mark, edit.mark, "mark")
    if mark.key:
        fix = "Move it, or unlock the doors that it opens."
        raise InputError("every lock needs its keycard", fix, field="mark")
    editor.remove_entities(level.id, [mark])


def set_hazard(editor: SiteEditor, edit: edits.SetHazard) -> None:
    hazard = _create_hazard(editor, edit)
    if edit.room is not None:
        level, space = editor.get_space(edit.room)
        editor.put_entities(level.id, replace(space, hazard=hazard))
        return
    level = editor.get_level(edit.level)
    hazards = [hazard] if hazard else []
    if edit.remove:
        hazards = [other for other in level.hazards if other.style != edit.look]
        if len(hazards) == len(level.hazards):
            looks = ", ".join(other.style for other in hazards)
            fix = f"Use {looks}." if looks else "It has no hazard to remove."
            raise InputError(f'"{level.id}" has no hazard of look="{edit.look}"', fix, field="look")
    elif edit.add and hazard:
        hazards = [*(other for other in level.hazards if other.name != hazard.name), hazard]
    editor.update_level(level.id, hazards=tuple(hazards))


def _create_hazard(editor: SiteEditor, edit: edits.SetHazard) -> Hazard | None:
    """Return the hazard of `edit`. The kind's tables supply the name and text that it omits."""
    if edit.look == "none":
        return None
    name, text = edit.name and parse_single_line(edit.name, "name"), parse_multiline_text(edit.text)
    if hazard := editor.policy.find_table_hazard(edit.look, name, edit.room is not None):
        return replace(hazard, text=text or hazard.text)
    return Hazard(name=name or edit.look.capitalize(), text=text, style=edit.look)
