"""The `edit` command group. Its subcommands are built from the edit structs on demand."""

import re
from pathlib import Path
from typing import Any

import click
from msgspec.structs import FieldInfo, fields

from hullplan.cli.app import app
from hullplan.cli.options import PATH_TYPE, convert_empty_to_none
from hullplan.cli.output import sanitize_text
from hullplan.model.errors import InputError
from hullplan.model.text import match_choice
from hullplan.storage.files import normalize_key

_HELP_FLAGS = {"--help", "-h"}
_DASHED_TEXT_PATTERN = re.compile(r"-[^\s=]*\s")  # as in "- a bell" or "-40 degrees"


class _OperationGroup(click.Group):
    """A command group with one subcommand for each edit operation."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        from hullplan.model.edits import OPERATIONS

        return ["list", "undo", *OPERATIONS]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        from hullplan.model.edits import OPERATIONS

        if cmd_name in OPERATIONS:
            return _build_operation_command(cmd_name, OPERATIONS[cmd_name])
        return super().get_command(ctx, cmd_name)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:
            args = _expand_arguments(args, self.list_commands(ctx))
        return super().parse_args(ctx, args)


def _expand_arguments(tokens: list[str], operations: list[str]) -> list[str]:
    """Expand any short form in `tokens` to the site file, an operation and its arguments."""
    # A space keeps such text from being read as options, and the pipeline strips it again.
    first, *rest = [f" {w}" if _DASHED_TEXT_PATTERN.match(w) else w for w in tokens] or ["--help"]
    is_help_requested = _HELP_FLAGS & {first, *rest}
    if first.startswith("-") or (first in operations and not Path(first).is_file()):
        if not is_help_requested:
            raise InputError("the site file comes first", "Write hullplan edit SITE.json ...")
        first, rest = "SITE.json", [first, *rest]
    if rest[:1] == ["--force"] and len(rest) > 1 and not is_help_requested:
        site, operation, *arguments = _expand_arguments([first, *rest[1:]], operations)
        return [site, operation, "--force", *arguments]
    if not rest:
        return [first, "list"]
    if rest[0].startswith("-"):
        return ["--help"] if is_help_requested else [first, "rename-site", *rest]
    return [
        first,
        match_choice(normalize_key(rest[0]).replace("_", "-"), operations, "operation"),
        *rest[1:],
    ]


@app.group(cls=_OperationGroup, options_metavar="", subcommand_metavar="OPERATION [ARGUMENTS]")
@click.argument("site", metavar="SITE.json", type=PATH_TYPE)
@click.pass_context
def edit(context: click.Context, site: Path) -> None:
    """Change a saved site: names, notes, rooms, doors, furniture.

    The file is changed in place, or the edit is rejected with the reason and leaves it as it was.

    `list` gives the numbers and ids. `--name TEXT` renames the site. Each operation has its own
    `--help`, and `undo` reverts the last. Afterwards, `hullplan draw SITE.json` updates the maps.
    """
    context.obj = site


@edit.command("list")
@click.argument("place", required=False)
@click.pass_obj
def list_contents(site: Path, place: str | None) -> None:
    """List the rooms, or what is in one place.

    PLACE is a room or a level's id, for its doors, entries, marks and furniture; or `purposes`.
    """
    from hullplan.pipeline.editing import list_site_entities

    print(*map(sanitize_text, list_site_entities(site, place)), sep="\n")
    if place is None:
        print(f"For doors, entries and furniture: hullplan edit {site} list ROOM-or-LEVEL")


@edit.command("undo")
@click.option("--force", is_flag=True, help="Also discard later changes made by other means.")
@click.pass_obj
def undo_edit(site: Path, force: bool) -> None:
    """Revert the last edit. Repeat it to step back through up to 50 edits."""
    from hullplan.pipeline.editing import undo_file

    print(*map(sanitize_text, undo_file(site, force)), sep="\n")


def _build_operation_command(name: str, edit_type: type[Any]) -> click.Command:
    """Return the command for `edit_type`.

    It passes values as text, since the pipeline validates them.
    """
    required_fields = [field.name for field in fields(edit_type) if field.required]
    arguments = click.Argument(["words"], nargs=-1, metavar=" ".join(required_fields).upper())

    @click.command(
        name,
        help=edit_type.__doc__,
        short_help=edit_type.__doc__,
        params=[arguments, *map(_build_edit_option, fields(edit_type))],
    )
    @click.option("--out", "-o", type=PATH_TYPE, help="Write this site file, and keep the old one.")
    @click.option(
        "--force",
        is_flag=True,
        help="Overwrite the output file, and accept the loss of edits that cannot be carried over.",
    )
    @click.pass_obj
    def run_operation(
        site: Path, /, words: tuple[str, ...], out: Path | None, force: bool, **options: object
    ) -> None:
        from hullplan.pipeline.editing import edit_file

        values = {key: value for key, value in options.items() if value is not None}
        missing_fields = [key for key in required_fields if key not in values]
        if len(words) > len(missing_fields):
            fix = "Quote text that contains spaces."
            raise InputError(f'"{words[len(missing_fields)]}" is an extra argument for {name}', fix)
        values |= zip(missing_fields, words, strict=False)
        print(*map(sanitize_text, edit_file(site, name, values, out, force)), sep="\n")

    for flag in ("--kits", "--symbols", "--tables"):
        help_text = "Your own TOML files, as for roll."
        click.option(flag, multiple=True, callback=convert_empty_to_none, help=help_text)(
            run_operation
        )
    return run_operation


def _build_edit_option(field: FieldInfo) -> click.Option:
    value_type, flag = field.type.__origin__, f"--{field.name}"
    if value_type in (bool, bool | None):
        flags = flag if value_type is bool else f"{flag}/--no-{field.name}"
        return click.Option([flags], is_flag=True, default=None, help=_format_help(field))
    return click.Option([flag], help=_format_help(field))


def _format_help(field: FieldInfo) -> str:
    from hullplan.model.edits import list_literal_values

    text, allowed_values = field.type.__metadata__[0].description, list_literal_values(field.type)
    return f"{text} One of {', '.join(allowed_values)}." if allowed_values else str(text)
