"""Shared click options, and options generated from struct fields and grouped by heading."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import msgspec

from hullplan.model.brief import AssetPaths, Brief, TextList
from hullplan.pipeline.options import RenderOptions, TrueScaleOptions
from hullplan.publish.zine.options import ZineOptions

_HEADINGS = {
    Brief: "Choices (what is not chosen is rolled)",
    RenderOptions: "Drawing",
    TrueScaleOptions: "Printing",
    ZineOptions: "The zine",
    AssetPaths: "Your own files",
}

# The pipeline validates paths, so this type only converts and completes them.
PATH_TYPE = click.Path(path_type=Path, readable=False)
force_option = click.option(
    "--force", is_flag=True, help="Replace files that are edited or are not hullplan's."
)
jobs_option = click.option(
    "--jobs", type=int, help="The most processes to use. Default: one a core, to 4."
)
output_directory_option = click.option("--out", "-o", type=PATH_TYPE, help="The output directory.")
output_image_option = click.option(
    "--out", "-o", type=PATH_TYPE, help="A PNG, WebP or JPEG to write."
)


class _GroupedOption(click.Option):
    """An option that help lists under `heading`."""

    heading: str


class GroupedHelpCommand(click.Command):
    """A command whose help groups the options by heading."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (row := option.get_help_record(ctx)):
                heading = option.heading if isinstance(option, _GroupedOption) else "Options"
                sections.setdefault(heading, []).append(row)
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows)


def add_struct_options(
    *struct_types: type[msgspec.Struct],
) -> Callable[[click.Command], click.Command]:
    """Return a decorator that adds an option for each field of `struct_types`.

    An omitted option is None.
    """

    def add_options(command: click.Command) -> click.Command:
        existing_names = {parameter.name for parameter in command.params}
        for struct_type in struct_types:
            for field in msgspec.structs.fields(struct_type):
                # A field with no description is too complex for a command line.
                if field.name not in existing_names and field.type.__metadata__[0].description:
                    option = _build_option(field)
                    option.heading = _HEADINGS[struct_type]
                    command.params.append(option)
        return command

    return add_options


def _build_option(field: msgspec.structs.FieldInfo) -> _GroupedOption:
    value_type, help_text = field.type.__origin__, field.type.__metadata__[0].description
    name = field.encode_name.replace("_", "-")
    if value_type in (bool, bool | None):
        # A pack saves names and live_text, so they need a way to be switched off again.
        is_negatable = field.default is not False or field.name in ("names", "live_text")
        flags = f"--{name}/--no-{name}" if is_negatable else f"--{name}"
        return _GroupedOption([field.name, flags], is_flag=True, default=None, help=help_text)
    names = [field.name, f"--{name}"]
    if value_type == TextList:
        return _GroupedOption(
            names, multiple=True, metavar="LIST", callback=convert_empty_to_none, help=help_text
        )
    return _GroupedOption(names, type=int if value_type == int | None else str, help=help_text)


def convert_empty_to_none(_: click.Context, __: click.Parameter, values: Any) -> list[str] | None:
    return list(values) or None
