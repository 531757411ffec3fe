"""Staging directories, and the failures to write that Windows has."""

import errno
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import hullplan as api
from hullplan.storage.staging import create_staging_directory, write_file_atomically
from tests.support.command_results import assert_input_error, read_directory_files
from tests.support.fuzzing import generate_shuttle

STAGING_SCRIPT = """
import pathlib, sys
from hullplan.storage.staging import create_staging_directory
with create_staging_directory(pathlib.Path("pack")) as staging_directory:
    print(staging_directory, flush=True)
    sys.stdin.read()
"""


def test_a_staging_directory_is_removed_only_after_its_process_dies(tmp_path):
    pack = tmp_path / "pack"
    command = [sys.executable, "-c", STAGING_SCRIPT]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as process:
        staging_directory = tmp_path / process.stdout.readline().strip()
        for name in (".hullplan-ab_12xyz", ".hullplan-notes"):
            (pack / name).mkdir()
        write_file_atomically(pack / "a", bytes, force=False)
        assert staging_directory.is_dir()
        process.kill()
    write_file_atomically(pack / "b", bytes, force=False)
    assert {path.name for path in pack.iterdir()} == {"a", "b", ".hullplan-notes"}


def test_a_staging_directory_has_the_permissions_of_any_new_directory(tmp_path):
    """On Windows, mode 0o700 sets an owner-only ACL, which files inherit and keep when moved."""
    (tmp_path / "plain").mkdir()
    with create_staging_directory(tmp_path) as staging_directory:
        modes = [
            stat.S_IMODE(path.stat().st_mode) for path in (staging_directory, tmp_path / "plain")
        ]
    assert modes[0] == modes[1]


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("gm/key.md", "draw pack/site.json --as key"),
        ("gm/*.svg", "draw pack/site.json --as svg"),
        ("site.json", "edit pack/site.json rename-site Petrel"),
    ],
    ids=["replaced", "removed", "edited"],
)
def test_a_file_that_is_held_open_is_named_and_nothing_changes(run_cli, monkeypatch, name, command):
    api.draw(generate_shuttle(), "pack", as_="svg,key", for_="gm")
    api.edit("pack/site.json", name="Skua")
    before, locked_path = read_directory_files("pack"), min(Path("pack").glob(name))

    def deny_locked_path(function):
        def call_unless_locked(*paths, **keywords):
            if any(Path(path).resolve() == locked_path.resolve() for path in paths):
                names = [*map(str, paths), None]
                raise PermissionError(errno.EACCES, "Access is denied", names[0], None, names[1])
            return function(*paths, **keywords)

        return call_unless_locked

    monkeypatch.setattr(os, "replace", deny_locked_path(os.replace))
    monkeypatch.setattr(os, "unlink", deny_locked_path(os.unlink))
    assert_input_error(run_cli(command), locked_path.name, "open in another program")
    assert read_directory_files("pack") == before
