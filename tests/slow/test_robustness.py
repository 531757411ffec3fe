"""Long runs of mutated files, special characters in every format, and killed processes."""

import json
import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest
from msgspec.structs import replace

import hullplan as api
from hullplan.model.errors import InputError
from hullplan.model.station import DOCK_KIND_BY_PURPOSE
from hullplan.pipeline import workers
from hullplan.pipeline.formats import SELECTABLE_FORMATS
from hullplan.pipeline.projects import build
from hullplan.storage.site_file import encode_site
from tests.support.command_results import assert_input_error
from tests.support.fuzzing import (
    SITE_OPTIONS,
    TEXT_FILE_CASES,
    collect_rejections,
    generate_small_site,
    run_fuzz_case,
)
from tests.support.output_text import (
    EMOJI_NAME,
    MARKUP_NAME,
    assert_text_in_outputs,
    build_site_with_text,
)
from tests.support.site_file_patching import write_patched_site
from tests.support.write_failures import assert_writes_are_atomic

RUN_COUNTS = dict.fromkeys(TEXT_FILE_CASES, 60) | {"dice.csv": 15, "mine.md": 20, "maps.toml": 30}
RUN_COUNTS |= {f"{kind}.json": 25 for kind in SITE_OPTIONS}


@pytest.mark.parametrize("name", RUN_COUNTS)
def test_mutated_file_is_accepted_or_rejected(run_cli, name):
    assert name not in TEXT_FILE_CASES or run_fuzz_case(name, None) is None
    assert 0 < len(collect_rejections(name, range(RUN_COUNTS[name]))) < RUN_COUNTS[name]


@pytest.mark.parametrize("long_text", ["W" * 500, " word" * 100], ids=["unbroken", "words"])
def test_500_character_names_are_preserved_in_every_format(run_cli, long_text):
    site = build_site_with_text(MARKUP_NAME, long_text)
    output_paths = api.draw(
        site, as_=list(SELECTABLE_FORMATS), live_text=True, names=True, px=8, theme="ink"
    )
    assert_text_in_outputs(
        output_paths, MARKUP_NAME, {".svg": "25", ".pdf": "234", ".md": "1234", ".zip": "234"}
    )


def test_emoji_is_preserved_in_vtt_exports(run_cli):
    site = api.edit(
        build_site_with_text(EMOJI_NAME),
        "remove-mark",
        mark=build_site_with_text(EMOJI_NAME).levels[0].marks[-1].id,
    )
    output_paths = api.draw(site, as_="foundry,uvtt,roll20", px=8)
    assert_text_in_outputs(output_paths, EMOJI_NAME, {".md": "2", ".zip": "234"})


def test_markup_in_names_is_literal_in_zine(run_cli, tmp_path, monkeypatch):
    Path("ship.json").write_bytes(encode_site(build_site_with_text(MARKUP_NAME, "W" * 500)))
    metadata_lines = [
        f"{key} = {json.dumps(f'{n}{MARKUP_NAME}')}" for n, key in ((6, "title"), (7, "author"))
    ]
    site_table = f'[[site]]\nfile = "ship.json"\nid = {json.dumps(MARKUP_NAME)}'
    Path("zine.toml").write_text("\n".join([*metadata_lines, site_table]), "utf-8")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    output_paths = api.zine(tmp_path / "zine.toml", "out", editions="screen,press", art_theme="ink")
    assert_text_in_outputs(output_paths, MARKUP_NAME, {".pdf": "23467"})


def test_zine_of_unreachable_level_raises_input_error(run_cli):
    site = replace(generate_small_site("facility"), entry_space_ids=())
    with pytest.raises(InputError, match="can reach no room"):
        api.zine(site, "out", level=site.levels[0].id)


@pytest.mark.parametrize("rows", ["###/###", "#../.../...", "###/.../###"])
def test_malformed_or_disconnected_colony_footprint_is_rejected(run_cli, rows):
    with pytest.raises(InputError, match="three rows"):
        api.load(
            write_patched_site(
                generate_small_site("colony"), "programme.divisions", rows.split("/")
            )
        )


def test_dice_without_valid_section_report_input_error(run_cli):
    file = write_patched_site(
        generate_small_site("facility"), "programme.facility.sectors.1.die.x", 4999
    )
    assert_input_error(run_cli(f"edit {file} reroll layout"), "no new layout fits")


@pytest.mark.parametrize(
    ("kind", "key_path", "value", "expected_message"),
    [
        ("ship", "programme.ship.links.0.kind", "corridor", "on different decks"),
        ("colony", "programme.cellars", {}, "no cellars"),
    ],
)
def test_unbuildable_programme_reports_input_error(
    run_cli, kind, key_path, value, expected_message
):
    assert_input_error(
        run_cli(
            f"edit {write_patched_site(generate_small_site(kind), key_path, value)} reroll layout"
        ),
        expected_message,
    )


def test_too_few_service_deck_rooms_raise_input_error(run_cli):
    site = generate_small_site("station")
    programme = replace(site.programme, cellars={"": site.programme.cellars[""][:1]})
    with pytest.raises(InputError, match="no new layout fits"):
        api.edit(replace(site, programme=programme), "reroll", stage="layout")


def test_shuttle_without_berth_raises_input_error():
    site = api.roll("station", seed="a", rooms=9, way="shuttle")
    rooms = (room for suite in site.programme.suites for room in suite.rooms)
    berth_ids = [
        r.id
        for r in rooms
        if r.id in site.programme.spires.orbital and r.purpose in DOCK_KIND_BY_PURPOSE
    ]
    site = api.edit(
        site, [{"op": "set-purpose", "room": id, "purpose": "store"} for id in berth_ids]
    )
    with pytest.raises(InputError, match="no new layout fits"):
        api.edit(site, "reroll", stage="layout")


ZINE_COMMAND = "zine site.json -o out --editions screen --art-theme ink --omit art,plans,handouts"
BROWSE_COMMAND = "browse ship --size 1 --count 1 --jobs 1 --seed"


@pytest.mark.parametrize(
    ("first_command", "second_command"),
    [
        (ZINE_COMMAND, f"{ZINE_COMMAND} --paper letter"),
        (f"{BROWSE_COMMAND} a", f"{BROWSE_COMMAND} b --force"),
    ],
    ids=["zine", "browse"],
)
def test_failure_at_any_step_preserves_existing_files(
    run_cli, monkeypatch, first_command, second_command
):
    assert_writes_are_atomic(run_cli, monkeypatch, first_command, second_command)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_stdout_on_full_disk_reports_input_error():
    with Path("/dev/full").open("wb") as full_device:
        command = [sys.executable, "-m", "hullplan", "schema"]
        result = subprocess.run(command, stdout=full_device, stderr=subprocess.PIPE, text=True)
    assert_input_error((result.returncode, "", result.stderr), "the disk is full")


def kill_current_process():
    os.kill(os.getpid(), signal.SIGKILL)


def build_map_or_kill_process(config, *arguments):
    return (
        kill_current_process()
        if config.directory_name == "b"
        else build._build_map(config, *arguments)
    )


def write_project_file(defaults):
    tables = "".join(f'[[map]]\nfolder = "{name}"\n' for name in "abc")
    Path("maps.toml").write_text(f"[defaults]\n{defaults}\n{tables}")


def test_killed_worker_fails_only_its_map(run_cli, monkeypatch):
    write_project_file('kind = "ship"\nsize = 1\nas = "key"')
    monkeypatch.setattr(build, "_build_map", build_map_or_kill_process)
    exit_code, _, stderr = run_cli("build --jobs 2")
    assert (exit_code, stderr.count("\n"), "map 2: a worker process was killed" in stderr) == (
        2,
        1,
        1,
    )
    assert sorted(path.parts[1] for path in Path().glob("build/*/gm/key.md")) == ["a", "c"]


def test_killed_worker_outside_build_raises_input_error():
    with pytest.raises(InputError, match="was killed"):
        list(workers.run_calls([partial(abs, 1), kill_current_process], 2))


DOUBLE_SIGNAL_SCRIPT = """
import os, signal
from hullplan.pipeline.workers import _run_with_cleanup

def run_task():
    signals = signal.SIGINT, signal.SIGTERM
    try:
        signal.pthread_sigmask(signal.SIG_BLOCK, signals)
        for number in signals:
            os.kill(os.getpid(), number)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, signals)  # both arrive at once
    finally:
        print("cleaned up", flush=True)

_run_with_cleanup(run_task)
"""


SIGNAL_IN_FINALISER_SCRIPT = """
import signal, time
from hullplan.pipeline.workers import _run_with_cleanup

class SignalInFinaliser:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)

def run_task():
    try:
        SignalInFinaliser()
        for _ in range(3000):
            time.sleep(0.01)
        print("finished")
    finally:
        time.sleep(0.5)  # which a second interrupt must not cut short
        print("cleaned up", flush=True)

_run_with_cleanup(run_task)
"""


@pytest.mark.parametrize(
    "script", [DOUBLE_SIGNAL_SCRIPT, SIGNAL_IN_FINALISER_SCRIPT], ids=["twice", "finaliser"]
)
def test_interrupted_worker_cleans_up_without_error_output(script):
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (130, "cleaned up\n", "")


def test_interrupted_parallel_build_leaves_no_partial_output(run_cli):
    write_project_file('kind = "colony"\nsize = "medium"\nas = "png"')
    command = [sys.executable, "-m", "hullplan", "build", "--jobs", "2"]
    reset_sigint = partial(
        signal.signal, signal.SIGINT, signal.SIG_DFL
    )  # background jobs ignore it
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True, preexec_fn=reset_sigint
    ) as process:
        while process.poll() is None and len(list(Path().glob("build/*/.hullplan-*/*.json"))) < 2:
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGINT)
        stderr = process.communicate()[1]
    assert (process.returncode, "Traceback" in stderr) == (130, False), stderr
    assert not [path for path in Path().glob("build/**/*") if path.is_file() or "." in path.name]
