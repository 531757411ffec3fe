"""Parsing of edit operations, and their application to a site or a site file."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import fields, replace

from hullplan.editor.listing import list_changes, list_entities
from hullplan.editor.operations import OPERATION_BY_EDIT_TYPE, apply_operation, bind_operation
from hullplan.editor.option_validation import (
    validate_edit_options,
    validate_edit_result,
    validate_file_options,
)
from hullplan.editor.site_editor import SiteEditor
from hullplan.editor.validation import EditValidator
from hullplan.fonts.coverage import list_new_character_warnings
from hullplan.kinds import get_site_kind
from hullplan.kinds.assets import AssetLibrary
from hullplan.model import edits as model
from hullplan.model.brief import AssetPaths
from hullplan.model.edits import Edit
from hullplan.model.errors import InputError
from hullplan.model.site import Site
from hullplan.model.text import match_choice
from hullplan.pipeline.generation.postprocess import refresh_after_edit
from hullplan.pipeline.generation.reroll import reroll_room, reroll_stage, roll_purpose_edits
from hullplan.pipeline.loading import load, validate_structure
from hullplan.pipeline.options import normalize_keywords, parse_options
from hullplan.pipeline.packs.writer import SITE_FILE_NAME
from hullplan.storage.edit_history import lock_site_file
from hullplan.storage.files import convert_input, normalize_key
from hullplan.storage.site_file import DAMAGED_FILE_FIX, decode_site, encode_site, normalize_site
from hullplan.storage.staging import translate_write_errors, write_file_atomically
from hullplan.storage.validation import describe_json_error

EditSequence = Sequence[Edit | Mapping[str, object]]

_NUMBER_PAIR_PATTERN = re.compile(r"([\d.-]+)[\s,xX]+([\d.-]+)")
_MAX_WAIVING_PURPOSES = 3  # tried before one that waives an advisory rule is accepted
# These affect neither ruin nor keycards.
_TEXT_ONLY_EDITS = (model.RenameSite, model.RenameRoom, model.Note, model.Describe, model.AddLabel)


def apply_edits(
    site: Site, edits: Sequence[Edit], asset_paths: AssetPaths | None = None, *, force: bool = False
) -> Site:
    """Return `site` with `edits` applied in order. Raise InputError if one is invalid.

    `force` accepts the loss of earlier edits that cannot be preserved.
    """
    assets = AssetLibrary(asset_paths or AssetPaths())
    assets.add_site_symbols(site.symbols)
    for operation in edits:
        # Convert it again, since msgspec checks constraints only when it decodes.
        operation = convert_input(msgspec.to_builtins(operation), type(operation), None)
        if isinstance(operation, model.RerollPurpose):
            site = _reroll_purpose(site, operation, assets, force)
        else:
            site = _apply_edit(site, operation, assets, force)
    return site


def _reroll_purpose(
    site: Site, edit: model.RerollPurpose, assets: AssetLibrary, force: bool
) -> Site:
    """Set the first rolled purpose that the room can take, preferring one that waives no rule."""
    results: list[Site] = []
    errors: list[InputError] = []
    for candidate in roll_purpose_edits(assets, _create_editor(site, assets), edit):
        try:
            results.append(_apply_edit(site, candidate, assets, force))
        except InputError as error:
            errors.append(error)
            continue
        if set(results[-1].waived) <= set(site.waived):
            return results[-1]
        if len(results) == _MAX_WAIVING_PURPOSES:
            break
    if results:
        return results[0]
    raise next(iter(errors), InputError("its table gave no other purpose", "Use set-purpose."))


def _apply_edit(site: Site, edit: Edit, assets: AssetLibrary, force: bool) -> Site:
    handlers = OPERATION_BY_EDIT_TYPE | dict(
        [
            bind_operation(model.Reroll, partial(reroll_stage, assets)),
            bind_operation(model.RerollRoom, reroll_room),
        ]
    )
    editor = _create_editor(site, assets)
    validate_edit_options(editor, edit)
    refresh_site = None if isinstance(edit, _TEXT_ONLY_EDITS) else refresh_after_edit
    validator = EditValidator(site, assets.symbols, refresh_site)
    edited = apply_operation(editor, handlers[type(edit)], edit, validator, force)
    validate_edit_result(site, edited, edit)
    try:
        return normalize_site(
            replace(edited, symbols=assets.select_used_user_symbols(edited.levels))
        )
    except msgspec.ValidationError:
        cause = describe_json_error(encode_site(edited), Site)
        raise InputError(
            f"the edited site could not be opened again: {cause}", DAMAGED_FILE_FIX
        ) from None


def _create_editor(site: Site, assets: AssetLibrary) -> SiteEditor:
    return SiteEditor(site, assets.kits, get_site_kind(site.programme.kind).edit_policy)


def edit_site(
    site: Site | str | Path,
    operation: str | EditSequence,
    keywords: Mapping[str, object],
    force: bool = False,
) -> Site:
    """Apply a named `operation`, or a list of them, and return the edited site.

    A site file is edited in place. `force` may also be one of `keywords`.
    """
    keywords = dict(keywords)
    force = convert_input(keywords.pop("force", force), bool, None, "force")
    if isinstance(operation, str) and normalize_key(operation) == "undo":
        if isinstance(site, Site):
            raise InputError("undo needs a site file", "Pass its path instead of a Site.")
        if keywords:
            raise InputError("has no effect on undo", "Remove it.", field=", ".join(keywords))
        return _undo_edit(Path(site), force)[0]
    if isinstance(site, Site):
        return _apply_operations(site, operation, keywords, force)[0]
    return _edit_in_place(Path(site), operation, keywords, force)[1]


def edit_file(
    path: Path, operation: str, keywords: Mapping[str, object], out: Path | None, force: bool
) -> list[str]:
    """Edit `path` in place, or write the result to `out`, and return the lines to print."""
    if out is None:
        before, after = _edit_in_place(path, operation, keywords, force)
        if after == before:
            return ["Nothing changed."]
    else:
        with translate_write_errors(out):
            out = out / SITE_FILE_NAME if out.is_dir() else out
            is_overwrite = force and out.is_file()
        with lock_site_file(out) if is_overwrite else contextlib.nullcontext() as history:
            before = load(path)
            after, description = _apply_operations(before, operation, keywords, force)
            if history:
                history.save_edit(encode_site(after), description)
            else:
                write_file_atomically(out, partial(encode_site, after), force)
    warnings = list_new_character_warnings(before, after)
    return [*list_changes(before, after), *warnings, _describe_output(out or path)]


def undo_file(path: Path, force: bool) -> list[str]:
    """Revert the latest edit of `path`, and return the lines to print."""
    return [_undo_edit(path, force)[1], _describe_output(path)]


def _undo_edit(path: Path, force: bool) -> tuple[Site, str]:
    with lock_site_file(path) as history:
        description = history.undo_edit(force)
        return decode_site(history.content, path), description


def _edit_in_place(
    path: Path, operation: str | EditSequence, keywords: Mapping[str, object], force: bool
) -> tuple[Site, Site]:
    """Return the site before and after the edit. The lock covers the read and the write."""
    with lock_site_file(path) as history:
        before = validate_structure(decode_site(history.content, path), path)
        after, description = _apply_operations(before, operation, keywords, force)
        if after != before:
            history.save_edit(encode_site(after), description)
    return before, after


def list_site_entities(path: Path, scope_name: str | None) -> list[str]:
    """Return the listing of the site at `path`, or only of its level or room `scope_name`."""
    return list(list_entities(_create_editor(load(path), AssetLibrary(AssetPaths())), scope_name))


def parse_edit(table: Mapping[str, object]) -> Edit:
    """Return the edit that `table` describes. Matching ignores case, spaces and hyphens."""
    values = {normalize_key(key): value for key, value in table.items() if value is not None}
    edit_type = model.OPERATIONS[match_choice(str(values.pop("op", "")), model.OPERATIONS, "op")]
    for field in fields(edit_type):
        if not isinstance(text := values.get(field.name), str):
            continue
        if choices := model.list_literal_values(field.type):
            values[field.name] = match_choice(text, choices, field.name)
        elif field.name in ("at", "size"):
            values[field.name] = _parse_number_pair(text, field.name)
    return convert_input(values, edit_type, None)


def _parse_number_pair(text: str, field: str) -> tuple[str, ...]:
    if pair := _NUMBER_PAIR_PATTERN.fullmatch(text.strip("()[] ")):
        return pair.groups()
    fix = "Give x,y or width,depth in squares, as in 6,4."
    raise InputError(f'"{text}" is not two numbers', fix, field=field)


def _apply_operations(
    site: Site, operation: str | EditSequence, keywords: Mapping[str, object], force: bool
) -> tuple[Site, str]:
    """Return the edited site, and the names of the operations for the undo history."""
    path_keywords = {
        name: value for name, value in keywords.items() if name in AssetPaths.__struct_fields__
    }
    edit_keywords = {name: value for name, value in keywords.items() if name not in path_keywords}
    if isinstance(operation, str):
        edits = [parse_edit({"op": operation, **edit_keywords})]
    elif edit_keywords:
        raise InputError(
            "applies to one named operation, not a list", field=next(iter(edit_keywords))
        )
    else:
        edits = [parse_edit(item) if isinstance(item, Mapping) else item for item in operation]
    asset_paths = parse_options(AssetPaths, normalize_keywords(path_keywords, AssetPaths))
    result = apply_edits(site, edits, asset_paths, force=force)
    validate_file_options(asset_paths, edits, site, result)
    return result, ", ".join(dict.fromkeys(map(model.get_operation_name, edits)))


def _describe_output(path: Path) -> str:
    argument = f'"{path}"' if " " in str(path) else path
    return f"Wrote {path}. To draw it: hullplan draw {argument}"
