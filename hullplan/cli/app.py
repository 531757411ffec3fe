"""The root `hullplan` command group, on which the other modules register their commands."""

import click

from hullplan.cli.options import GroupedHelpCommand
from hullplan.model.version import VERSION

_HELP_ORDER = (
    *("studio", "roll", "draw", "edit", "build", "tile", "zine", "check", "browse"),
    *("themes", "symbols", "schema", "completion"),
)


class _RootGroup(click.Group):
    """A command group that lists its commands in `_HELP_ORDER`."""

    command_class = GroupedHelpCommand

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self.commands, key=_HELP_ORDER.index)


@click.group(
    "hullplan",
    cls=_RootGroup,
    invoke_without_command=True,
    subcommand_metavar="COMMAND [ARGUMENTS]",
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
)
@click.version_option(VERSION, message="%(version)s")
@click.pass_context
def app(context: click.Context) -> None:
    """Science-fiction battle maps from dice."""
    if not context.invoked_subcommand:
        print(context.get_help())
