"""Pack output through the command and the API: files written, determinism and overwrite
protection.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import hullplan as api
from hullplan.storage.slug import create_slug
from tests.support.command_results import assert_input_error, read_directory_files
from tests.support.sites import generate_cached_site

ROLL_COMMAND = "roll colony --seed one --rooms 9 --name Tern --underbelly both"
MINIMAL_ROLL_COMMAND = f"{ROLL_COMMAND} --as svg,key --level main"


def test_pack_has_a_directory_for_each_audience(run_cli):
    exit_code, output, _ = run_cli(f"{ROLL_COMMAND} --px 8 --jobs 1 -o pack")
    assert exit_code == 0 and "Seed: one" in output
    columns, rows = api.load("pack/site.json").levels[0].frame
    assert {
        "gm/key.md",
        "gm/tern-gm.pdf",
        "gm/tern-gm-vents.svg",
        f"gm/tern-gm-basement-{columns}x{rows}.png",
        "reveal/tern-reveal-basement.svg",
        "reveal/tern-reveal-vents.svg",
    } <= set(read_directory_files("pack"))
    image = f"tern-main-{columns}x{rows}.png"
    assert set(read_directory_files("pack/player")) == {"tern.pdf", "tern-main.svg", image}
    assert Image.open(f"pack/player/{image}").size == (columns * 8, rows * 8)


@pytest.mark.slow
def test_saved_site_redraws_to_identical_bytes_in_another_process(run_cli):
    draw_options = "--as svg,pdf,jpg,key --px 8 --jobs 1"
    run_cli(f"{ROLL_COMMAND} {draw_options} -o first")
    for command_line, hash_seed in (
        (f"draw first/site.json {draw_options} -o 1", "1"),
        (f"{MINIMAL_ROLL_COMMAND} -o 2", "2"),
    ):
        command = [sys.executable, "-m", "hullplan", *command_line.split()]
        subprocess.run(command, check=True, env=os.environ | {"PYTHONHASHSEED": hash_seed})
    assert read_directory_files("1") == read_directory_files("first")
    assert read_directory_files("2")["site.json"] == read_directory_files("first")["site.json"]


@pytest.mark.slow
def test_output_is_independent_of_job_count(tmp_path, monkeypatch):
    monkeypatch.setattr("hullplan.pipeline.workers._MIN_SECONDS_PER_PROCESS", 0.001)
    for jobs in (1, 2):
        api.draw(
            generate_cached_site("jobs", rooms=8),
            tmp_path / str(jobs),
            as_="svg,foundry,uvtt",
            px=4,
            jobs=jobs,
        )
    assert read_directory_files(tmp_path / "1") == read_directory_files(tmp_path / "2")


@pytest.mark.slow
def test_player_files_are_independent_of_the_underbelly(tmp_path):
    for underbelly in ("vents", "basement"):
        site = generate_cached_site("private-seed", rooms=14, underbelly=underbelly)
        api.draw(
            site,
            tmp_path / underbelly,
            as_=["svg", "pdf", "png"],
            for_="player",
            px=8,
            level="main",
        )
    assert (
        read_directory_files(tmp_path / "vents/player")
        == read_directory_files(tmp_path / "basement/player")
        != {}
    )
    assert not any(
        b"private-seed" in content
        for content in read_directory_files(tmp_path / "vents/player").values()
    )


def test_seed_and_output_directory_are_generated_when_omitted(run_cli):
    seeds = [
        run_cli("roll colony --rooms 7 --name Tern --as key")[1].split("Seed: ")[1].split()[0]
        for _ in "ab"
    ]
    assert [api.load(f"{name}/site.json").brief.seed for name in ("tern", "tern-2")] == seeds
    assert seeds[0] != seeds[1]


def test_drawing_another_format_leaves_existing_files_unchanged(run_cli):
    run_cli(f"{MINIMAL_ROLL_COMMAND} -o pack")
    site_path = Path("pack/site.json")
    site_path.write_bytes(
        b"\xef\xbb\xbf" + json.dumps(json.loads(site_path.read_text()), indent=1).encode()
    )
    before = read_directory_files("pack")
    assert run_cli("draw pack/site.json --as webp --px 6 --level main --for player")[0] == 0
    del before["hullplan-manifest.json"]
    assert before.items() < read_directory_files("pack").items()


def test_drawing_an_edited_site_removes_stale_files(run_cli):
    run_cli(f"{ROLL_COMMAND} --as svg -o pack")
    site_path = Path("pack/site.json")
    site_path.write_text(site_path.read_text().replace('"name":"Tern"', '"name":"Skua"', 1))
    assert run_cli("draw pack/site.json --as svg")[0] == 0
    assert set(read_directory_files("pack/player")) == {"skua-main.svg"}


@pytest.mark.parametrize(
    ("name", "expected_message"),
    [
        ("site.json", "holds a different site"),
        ("gm/tern-gm-main.svg", "has been edited"),
        ("hullplan-manifest.json", "is damaged"),
    ],
)
def test_an_edited_file_stops_the_run_unless_forced(run_cli, name, expected_message):
    run_cli(f"{MINIMAL_ROLL_COMMAND} -o pack")
    original = read_directory_files("pack")
    Path("pack", name).write_text("mine")
    before = read_directory_files("pack")
    assert_input_error(
        run_cli(f"{MINIMAL_ROLL_COMMAND} -o pack"), name, expected_message, "--force"
    )
    assert read_directory_files("pack") == before
    assert run_cli(f"{MINIMAL_ROLL_COMMAND} -o pack --force")[0] == 0
    assert read_directory_files("pack") == original


def test_file_outside_the_manifest_is_never_replaced_or_removed(run_cli):
    Path("pack/gm").mkdir(parents=True)
    Path("pack/gm/key.md").write_text("mine")
    assert_input_error(
        run_cli(f"{MINIMAL_ROLL_COMMAND} -o pack"), "key.md", "not written by hullplan"
    )
    assert read_directory_files("pack") == {"gm/key.md": b"mine"}
    run_cli(f"{ROLL_COMMAND} --as svg -o pack")
    assert run_cli("roll colony --seed two --rooms 7 --as svg -o pack --force")[0] == 0
    assert read_directory_files("pack")["gm/key.md"] == b"mine"
    assert not any("tern" in name for name in read_directory_files("pack"))


def test_roll_never_replaces_a_different_site(run_cli):
    run_cli(f"{MINIMAL_ROLL_COMMAND} -o pack")
    assert run_cli(f"{MINIMAL_ROLL_COMMAND} -o pack")[0] == 0
    assert_input_error(
        run_cli("roll colony --seed two --rooms 7 --as key -o pack"), "different site"
    )


def test_manifest_path_outside_the_output_directory_is_not_deleted(run_cli):
    run_cli(f"{MINIMAL_ROLL_COMMAND} -o pack")
    Path("precious").write_bytes(Path("pack/gm/key.md").read_bytes())
    manifest = Path("pack/hullplan-manifest.json")
    manifest.write_text(manifest.read_text().replace("gm/key.md", "../precious"))
    assert run_cli("roll colony --seed two --rooms 7 --as svg -o pack --force")[0] == 0
    assert Path("precious").exists()


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_interrupted_run_leaves_all_files_unchanged(run_cli, monkeypatch, failure):
    run_cli(f"{MINIMAL_ROLL_COMMAND} -o pack")
    before, original_write = read_directory_files("pack"), Path.write_bytes

    def write_or_fail_on_key(path, content):
        if path.name == "key.md":
            raise failure
        return original_write(path, content)

    monkeypatch.setattr(Path, "write_bytes", write_or_fail_on_key)
    assert run_cli(f"{MINIMAL_ROLL_COMMAND} --theme blueprint -o pack")[0] in (2, 130)
    assert run_cli(f"{MINIMAL_ROLL_COMMAND} -o new/pack")[0] in (2, 130)
    assert read_directory_files("pack") == before and list(Path().iterdir()) == [Path("pack")]


@pytest.mark.parametrize(
    ("command_line", "expected_message"),
    [
        ("roll castle", '"castle" is not known'),
        ("roll colony --rooms many", "--rooms"),
        ("roll colony --colour red", "--colour"),
        (f"{ROLL_COMMAND} --as gif", '"gif" is not known'),
        (f"{ROLL_COMMAND} --level attic", "main, basement, vents"),
        (f"{ROLL_COMMAND} --paper a9", "a4"),
        (f"{ROLL_COMMAND} --for nobody", "gm"),
        (f"{ROLL_COMMAND} --px 0", "px"),
        (f"{ROLL_COMMAND} --jobs 0", "jobs"),
        (f"{ROLL_COMMAND} --as key --for player", "nothing to draw"),
        (f"{ROLL_COMMAND} --theme neon", "blueprint"),
        (f"{ROLL_COMMAND} --kits missing.toml", "missing.toml"),
        ("draw missing.json", "missing.json"),
        ("build", "maps.toml"),
        ("browse colony --count 0", "count"),
        ("browse colony -o sheet.gif", "png"),
    ],
)
def test_invalid_input_prints_one_error_and_writes_nothing(run_cli, command_line, expected_message):
    assert_input_error(run_cli(command_line), expected_message)
    assert not list(Path().iterdir())


def test_error_names_an_unwritable_output_directory(run_cli):
    Path("taken").write_text("a file")
    assert_input_error(
        run_cli(f"{MINIMAL_ROLL_COMMAND} -o taken/pack"), "taken/pack", "cannot be written"
    )


@pytest.mark.parametrize(
    ("corrupt", "expected_message"),
    [
        (lambda text: text[:5000], "is damaged"),
        (lambda text: "", "is damaged"),
        (lambda text: "[" * 100_000, "is damaged"),
        (lambda text: text.replace('"format":2', '"format":99'), "Upgrade hullplan"),
        (lambda text: text.replace('"symbol":"', '"symbol":"no_', 1), "unknown symbol"),
        (lambda text: text.replace('"id":"main"', '"id":"../x"'), "level id"),
    ],
)
def test_corrupt_or_newer_site_file_is_rejected(run_cli, corrupt, expected_message):
    run_cli(f"{ROLL_COMMAND} --as key -o pack")
    Path("bad.json").write_text(corrupt(Path("pack/site.json").read_text()))
    assert_input_error(run_cli("draw bad.json -o out"), "bad.json", expected_message)
    assert run_cli("check bad.json")[0] != 0
    assert not Path("out").exists()


def test_check_reports_each_violated_rule(run_cli):
    run_cli(f"{ROLL_COMMAND} --as key -o pack")
    assert run_cli("check pack/site.json")[:2] == (0, "pack/site.json: ok\n")
    site = json.loads(Path("pack/site.json").read_text())
    site["levels"][0]["openings"] = []
    Path("shut.json").write_text(json.dumps(site))
    exit_code, output, _ = run_cli("check pack/site.json shut.json")
    assert exit_code == 1 and "shut.json: reach: " in output and "shut.json: exits: " in output


def test_slugs_are_path_safe_and_distinct():
    names = [
        "../../etc",
        "a/b",
        "a\\b",
        "CON",
        "🙂",
        "🙃",
        "Δέλτα",
        "Site 30x20",
        "x" * 500,
        "x" * 499,
        "a.b",
    ]
    slugs = list(map(create_slug, names))
    assert len(set(slugs)) == len(names)
    assert all(s.isascii() and s.replace("-", "").isalnum() and len(s) < 36 for s in slugs)
    assert (
        "30x20" not in create_slug("Site 30x20")
        and create_slug("Tallis's Reach") == "talliss-reach"
    )


def test_browse_shows_each_seed_and_keeps_an_earlier_sheet(run_cli):
    command_line = "browse colony --rooms 7 --count 2 --seed x --jobs 1 -o sheet.png"
    assert "Seeds: x-1 x-2" in run_cli(command_line)[1]
    assert Image.open("sheet.png").width > 2000
    assert_input_error(run_cli(command_line), "already exists")


def test_themes_and_symbols_are_listed(run_cli):
    themes = [command_line.split()[0] for command_line in run_cli("themes")[1].splitlines()]
    assert themes == ["ink", "photocopy", "blueprint", "terminal", "deck"]
    assert len(run_cli("symbols")[1].splitlines()) >= 120


def test_site_file_embeds_user_symbols(run_cli):
    Path("art.toml").write_text(
        '[totem]\nname = "Totem"\nsize = [1, 1]\nparts = "body circle 0 0 .4"'
    )
    Path("kit.toml").write_text("[kits.mess]\nfirst = ['wall totem']")
    assert run_cli(f"{ROLL_COMMAND} --as key --symbols art.toml --kits kit.toml -o pack")[0] == 0
    Path("art.toml").unlink()
    assert list(api.load("pack/site.json").symbols) == ["totem"]
    assert run_cli("draw pack/site.json --as svg --level main")[0] == 0


def test_unknown_api_keyword_is_rejected_with_a_suggestion():
    with pytest.raises(api.InputError, match="Did you mean shape"):
        api.roll("colony", shap="l")
