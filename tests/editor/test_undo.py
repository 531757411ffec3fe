"""Undo, and concurrent edits of one site file."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import hullplan as api
from hullplan.pipeline import editing
from hullplan.storage.site_file import encode_site
from tests.support.fuzzing import generate_shuttle


@pytest.fixture
def site_path(run_cli, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("HULLPLAN_STATE_DIR", str(tmp_path_factory.mktemp("state")))
    Path("site.json").write_bytes(encode_site(generate_shuttle()))
    return Path("site.json")


def test_undo_restores_each_earlier_file_and_stores_nothing_in_the_pack(run_cli, site_path):
    contents = []
    for arguments in ("note 1 Secret", "--name Tern", "--force note 1 Other"):
        contents.append(site_path.read_bytes())
        assert run_cli(f"edit site.json {arguments}")[0] == 0
    assert run_cli("edit site.json note 99 Rejected")[0] == 2
    assert run_cli("edit site.json --name Tern")[1] == "Nothing changed.\n"
    assert list(Path().iterdir()) == [site_path]
    for operation in ("note", "rename-site", "note"):
        assert run_cli("edit site.json undo")[1].startswith(f"Undid {operation}.")
        assert site_path.read_bytes() == contents.pop()
    exit_code, _, error = run_cli("edit site.json undo")
    assert exit_code == 2 and "no edit to undo" in error


def test_api_undoes_a_list_as_one_step(site_path):
    api.edit(site_path, [{"op": "rename-site", "name": name} for name in "AB"])
    assert api.edit(site_path.resolve(), "undo") == api.load(site_path) == generate_shuttle()
    with pytest.raises(api.InputError, match="needs a site file"):
        api.edit(generate_shuttle(), "undo")
    with pytest.raises(api.InputError, match="room: has no effect"):
        api.edit(site_path, "undo", room=1)


def test_undo_reverts_an_overwritten_output_file(run_cli, site_path):
    Path("copy.json").write_bytes(content := encode_site(api.edit(generate_shuttle(), name="Copy")))
    assert run_cli("edit site.json --name Tern -o copy.json --force")[0] == 0
    assert run_cli("edit copy.json undo")[0] == 0
    assert Path("copy.json").read_bytes() == content


def test_undo_needs_force_to_discard_an_external_change(run_cli, site_path):
    original = site_path.read_bytes()
    api.edit(site_path, name="Tern")
    site_path.write_bytes(modified := site_path.read_bytes().replace(b"Tern", b"Skua"))
    api.edit(site_path, name="Gull")
    assert run_cli("edit site.json undo")[0] == 0
    exit_code, _, error = run_cli("edit site.json undo")
    assert exit_code == 2 and "changed by other means" in error
    assert site_path.read_bytes() == modified
    assert "discarded" in run_cli("edit site.json undo --force")[1]
    assert site_path.read_bytes() == original


def test_history_is_bounded_by_count_and_age(site_path, monkeypatch):
    monkeypatch.setattr("hullplan.storage.edit_history.MAX_UNDO_STEPS", 2)
    for name in "ABC":
        api.edit(site_path, name=name)
    assert [api.edit(site_path, "undo").name for _ in range(2)] == ["B", "A"]
    with pytest.raises(api.InputError, match="no edit to undo"):
        api.edit(site_path, "undo")
    api.edit(site_path, name="D")
    (directory,) = Path(os.environ["HULLPLAN_STATE_DIR"]).glob("history/*")
    os.utime(directory, (0, 0))
    with pytest.raises(api.InputError, match="no edit to undo"):
        api.edit(site_path, "undo")


def test_unwritable_state_directory_is_reported(run_cli, site_path, monkeypatch):
    monkeypatch.setenv("HULLPLAN_STATE_DIR", "site.json")
    exit_code, _, error = run_cli("edit site.json --name Tern")
    assert exit_code == 2 and "HULLPLAN_STATE_DIR" in error
    assert api.load(site_path) == generate_shuttle()


def test_concurrent_edits_are_all_saved(site_path):
    texts = ["first", "second", "third"]
    barrier = threading.Barrier(len(texts))

    def add_label(text):
        barrier.wait()
        api.edit(site_path, "add-label", text=text, at=(1, 1))

    with ThreadPoolExecutor(len(texts)) as executor:
        list(executor.map(add_label, texts))
    assert {mark.text for mark in api.load(site_path).levels[0].marks} >= set(texts)


def test_edit_fails_if_another_program_writes_during_it(site_path, monkeypatch):
    external_content, apply_edits = (
        encode_site(api.edit(generate_shuttle(), name="Skua")),
        editing.apply_edits,
    )

    def write_then_apply(*arguments, **keywords):
        site_path.write_bytes(external_content)
        return apply_edits(*arguments, **keywords)

    monkeypatch.setattr(editing, "apply_edits", write_then_apply)
    with pytest.raises(api.InputError, match="changed by another program"):
        api.edit(site_path, name="Tern")
    assert site_path.read_bytes() == external_content
