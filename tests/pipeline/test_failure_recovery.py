"""Failures part of the way through a run, and damaged or untrusted project files."""

import errno
import random
from pathlib import Path

import pytest

from hullplan.model.errors import InputError
from hullplan.pipeline.projects.config import read_project
from hullplan.pipeline.zine_config import read_zine_config
from hullplan.storage.files import read_bytes, read_toml, resolve_relative_file
from hullplan.storage.output_directory import ManifestEntry, OutputDirectory
from hullplan.storage.staging import create_staging_directory, stage_file
from tests.support.mutations import mutate_text
from tests.support.projects import PROJECT_TOML, build_project

ZINE_TOML = """title = "Tern"
order = ["contents", "tern"]
theme = "ink"
[[site]]
id = "tern"
kind = "colony"
rooms = 8
kits = ["kits.toml"]
"""


@pytest.mark.parametrize(
    ("text", "read"),
    [(PROJECT_TOML, read_project), (ZINE_TOML, lambda path: read_zine_config(path, {}))],
)
def test_mutated_file_is_read_or_rejected_with_its_name(tmp_path, text, read):
    path, error_messages = tmp_path / "file.toml", []
    for seed in range(200):
        path.write_text(mutate_text(text, random.Random(seed)), "utf-8")
        try:
            read(path)
        except InputError as error:
            error_messages.append(str(error))
    assert 0 < len(error_messages) < 200
    assert all("file.toml" in message for message in error_messages)


def test_overlong_integer_is_rejected(tmp_path):
    (tmp_path / "a.toml").write_text("rooms = " + "9" * 5000)
    with pytest.raises(InputError, match="too long"):
        read_toml(tmp_path / "a.toml")


@pytest.mark.parametrize("name", ["../secret", "..\\secret", "link", "loop", "{}/secret"])
def test_path_outside_the_directory_is_rejected(tmp_path, name):
    (tmp_path / "secret").write_text("mine")
    (directory := tmp_path / "zine").mkdir()
    (directory / "link").symlink_to(tmp_path / "secret")
    (directory / "loop").symlink_to(directory / "loop")
    with pytest.raises(InputError):
        read_bytes(
            resolve_relative_file(directory / "zine.toml", name.format(tmp_path), "text"), 100
        )


def commit_files(directory, names, content):
    with create_staging_directory(directory) as staging_directory:
        entries = {
            name: ManifestEntry(stage_file(staging_directory, name, content), "key", "", "")
            for name in names
        }
        OutputDirectory(directory, False).commit_files(
            staging_directory, entries, lambda entry: False
        )


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "Disk full")])
@pytest.mark.parametrize("move_count", range(4))
def test_a_failure_between_moves_restores_every_file(tmp_path, monkeypatch, failure, move_count):
    commit_files(tmp_path, ["site.json", "key.md"], b"old")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    replace, count = Path.replace, iter(range(99))

    def replace_or_fail(path, target):
        if next(count) == move_count:
            raise failure
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", replace_or_fail)
    with pytest.raises((KeyboardInterrupt, InputError)):
        commit_files(tmp_path, ["site.json", "new.md", "key.md"], b"new")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_unexpected_exception_fails_only_one_map(run_cli, monkeypatch):
    from hullplan.pipeline.generation.generator import generate_site

    def generate_or_fail(brief, asset_paths):
        if brief.name == "Tern":
            raise KeyError("door")
        return generate_site(brief, asset_paths)

    monkeypatch.setattr("hullplan.pipeline.generation.generator.generate_site", generate_or_fail)
    exit_code, _, stderr = build_project(run_cli)
    assert exit_code == 2
    assert "map 1: failed unexpectedly (KeyError" in stderr
    assert Path("build/second/site.json").exists()
