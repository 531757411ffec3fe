"""Each command that writes files survives an interrupt or a full disk."""

import pytest

from hullplan.storage.site_file import encode_site
from hullplan.studio.site_cache import SiteCache
from tests.support.fuzzing import generate_shuttle
from tests.support.svg_input import require_cairo as require_cairo
from tests.support.write_failures import assert_writes_are_atomic


@pytest.mark.parametrize(
    ("setup_command", "command"),
    [
        ("check site.json", "edit site.json rename-site Tern"),
        (
            "edit site.json rename-site A -o b.json",
            "edit site.json rename-site B -o b.json --force",
        ),
        ("tile map.svg -o out", "tile map.svg -o out --paper a3"),
        ("build 1.toml --jobs 1", "build 2.toml --jobs 1"),
    ],
    ids=["edit", "edit-copy", "tile", "build"],
)
def test_failure_at_any_step_leaves_files_unchanged(
    require_cairo, run_cli, monkeypatch, setup_command, command
):
    assert_writes_are_atomic(run_cli, monkeypatch, setup_command, command)


def test_studio_opens_a_site_without_a_temporary_directory(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "gone"))
    assert SiteCache().add_site_file(encode_site(generate_shuttle())).site == generate_shuttle()
