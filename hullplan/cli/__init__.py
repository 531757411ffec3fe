"""The command line: a thin front end to the pipeline."""

import errno
import io
import os
import sys
from collections.abc import Sequence

import click

from hullplan.cli import commands as commands
from hullplan.cli import edit as edit
from hullplan.cli.app import app
from hullplan.cli.output import print_error
from hullplan.model.errors import InputError


def run_command(arguments: Sequence[str]) -> int:
    """Run the command line and return the exit code.

    It is 0 for success, 1 for a failed check, 2 for bad input, and 130 if interrupted.
    """
    try:
        code: int | None = app.main(arguments, "hullplan", standalone_mode=False)
    except click.UsageError as error:
        print_error(f"{' '.join(error.format_message().split())} See hullplan --help.")
        return 2
    except InputError as error:
        print_error(error)
        return 2
    except click.Abort:
        print_error("interrupted. Earlier files are as they were.")
        return 130
    return code or 0


def run_and_flush(arguments: Sequence[str]) -> int:
    """Call `run_command` as a process's entry point, handling a closed pipe or a full disk."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        code = run_command(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, closed the pipe
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 0
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        print_error("the disk is full. Free some space, and try again.")
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 2
    return code
