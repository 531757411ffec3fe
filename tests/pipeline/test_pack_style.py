"""A pack's saved style, the redrawing of outdated files, and options that affect no output."""

import json
import shutil
from pathlib import Path

import pypdfium2
import pytest
from lxml import etree
from PIL import Image

import hullplan as api
from hullplan.storage.site_file import encode_site
from tests.support.command_results import assert_input_error, read_directory_files
from tests.support.fuzzing import generate_shuttle
from tests.support.sites import generate_cached_site

BLUEPRINT_PAPER = b"#123a6b"
MANIFEST_NAME = "hullplan-manifest.json"
SAVED_DIRECTORY = Path(__file__).parents[1] / "saved"


def create_colony():
    return generate_cached_site("one", rooms=8, name="Tern", underbelly="both")


def read_drawings(directory):
    return {
        k: v
        for k, v in read_directory_files(directory).items()
        if not k.endswith((MANIFEST_NAME, "site.json")) and not k.startswith(".")
    }


def read_paper_size(path):
    with pypdfium2.PdfDocument(path) as document:
        return sorted(map(round, document[0].get_size()))


def test_draw_uses_the_saved_style_and_not_the_saved_selection(run_cli):
    options = {"theme": "blueprint", "paper": "letter", "px": 4, "grid": False, "names": True}
    api.draw(generate_shuttle(), "pack", as_="svg,pdf,png", for_="gm", level="deck-a", **options)
    assert run_cli("draw pack/site.json --as pdf,jpg --for player --level deck-a")[0] == 0
    api.draw(
        generate_shuttle(), "expected", as_="pdf,jpg", for_="player", level="deck-a", **options
    )
    assert read_directory_files("pack/player") == read_directory_files("expected/player") != {}
    assert run_cli("draw pack/site.json --as svg -o copy --jobs 1")[0] == 0
    assert all(
        BLUEPRINT_PAPER in content for content in read_directory_files("copy/player").values()
    )
    assert run_cli("draw copy/site.json --as svg --reset-style --jobs 1")[0] == 0
    assert not any(BLUEPRINT_PAPER in content for content in read_directory_files("copy").values())


def test_a_style_given_for_part_of_a_pack_is_not_saved(run_cli):
    api.draw(generate_shuttle(), "pack", as_="key")
    api.draw("pack/site.json", as_="svg", theme="blueprint", for_="gm", level="deck-a")
    api.draw("pack/site.json", as_="svg", for_="player")
    assert not any(
        BLUEPRINT_PAPER in content for content in read_directory_files("pack/player").values()
    )


@pytest.mark.parametrize("arguments", ["", "--as key"])
@pytest.mark.slow
def test_draw_after_an_edit_repeats_every_run(run_cli, arguments):
    site = create_colony()
    room = next(space for space in site.levels[0].spaces if space.key == 3)
    runs = [
        {"as_": "svg,key", "theme": "blueprint", "for_": "gm", "level": "main,vents"},
        {"as_": "svg", "theme": "terminal", "for_": "gm", "level": "vents"},
        {"as_": "uvtt", "px": 3, "level": "main"},
        {"as_": "tiles", "cutouts": room.name, "paper": "letter", "square": "10mm"},
    ]
    for run in runs:
        api.draw(site, "pack", **run)
    before = read_drawings("pack")
    door = next(o for o in site.levels[0].openings if room.id in o.spaces and o.kind != "window")
    edits = [
        {"op": "rename-room", "room": room.id, "name": "Vault"},
        {"op": "set-door", "door": door.id, "secret": True},
    ]
    edited_site = api.edit("pack/site.json", edits)
    assert run_cli(f"draw pack/site.json --jobs 1 {arguments}")[0] == 0
    runs[-1]["cutouts"] = "Vault"
    for run in runs:
        api.draw(edited_site, "expected", **run)
    assert read_drawings("pack") == read_drawings("expected") != before


def test_files_of_a_level_that_no_longer_exists_are_removed(run_cli):
    api.draw(create_colony(), "pack", as_="svg", level="vents")
    other_site = generate_cached_site("one", rooms=8, name="Tern", underbelly="basement")
    Path("pack/site.json").write_bytes(encode_site(other_site))
    exit_code, output, _ = run_cli("draw pack/site.json")
    assert exit_code == 0 and "Removed svg files of vents" in output
    assert read_drawings("pack") == {}


def test_a_missing_theme_file_stops_the_run_until_a_theme_is_given(run_cli):
    Path("mine.toml").write_text('[palette]\npaper = "#fedcba"')
    api.draw(generate_shuttle(), "pack", as_="svg", for_="gm", theme="mine.toml")
    assert str(Path.cwd()) not in Path("pack", MANIFEST_NAME).read_text()
    api.edit("pack/site.json", name="Skua")
    Path("mine.toml").rename("moved.toml")
    assert_input_error(run_cli("draw pack/site.json"), "mine.toml", "--theme")
    assert run_cli("draw pack/site.json --as svg --for player --theme moved.toml")[0] == 0
    drawings = read_drawings("pack")
    assert any(name.startswith("gm/") for name in drawings)
    assert all("skua" in name and b"#fedcba" in svg for name, svg in drawings.items())


def test_a_pack_of_the_first_release_is_redrawn_in_its_style(run_cli):
    """`pack-1.zip` was written by version 0.1 and represents users' packs. Never regenerate it."""
    shutil.unpack_archive(SAVED_DIRECTORY / "pack-1.zip", "pack")
    names = set(read_drawings("pack"))
    site_bytes = Path("pack/site.json").read_bytes()
    assert len(api.draw(api.load("pack/site.json"), "pack", as_="key")) == 1
    assert Path("pack/site.json").read_bytes() == site_bytes
    api.edit("pack/site.json", "note", room="1", text="Cold")
    assert run_cli("draw pack/site.json --jobs 1")[0] == 0
    # The levels of a PDF are not recovered, so it is redrawn with all of them.
    assert set(read_drawings("pack")) == names | {"gm/key.md", "reveal/tern-reveal.pdf"}
    entries = json.loads(Path("pack", MANIFEST_NAME).read_text())["files"]
    assert len({entries[name]["source_sha256"] for name in [*names, "gm/key.md"]}) == 1
    for name in names:
        path = Path("pack", name)
        if path.suffix == ".svg":
            assert BLUEPRINT_PAPER in path.read_bytes()
            assert not etree.parse(path).xpath('//*[@id="grid"]//*[@d]')
        elif path.suffix == ".pdf":
            assert read_paper_size(path) == [612, 792]
            assert entries[name]["options"]["theme"] == "blueprint"
        else:
            image = Image.open(path).convert("RGB")
            assert max(image.getcolors(10**6))[1] == (0x12, 0x3A, 0x6B)
            assert image.width == 6 * api.load("pack/site.json").levels[0].frame[0]


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ("--as pdf --px 50", "px"),
        ("--as roll20 --px 50", "px"),
        ("--as svg,png --paper a4", "paper"),
        ("--as tiles --poster --paper letter", "paper"),
        ("--as pdf --live-text", "live_text"),
        ("--as key --theme deck", "theme"),
        ("--as key --level profile --no-zones", "level: has no effect on key (it"),
        ("--as key --level profile --no-zones", "zones: has no effect"),
        ("--as svg --level profile --no-grid", "grid"),
        ("--as svg --for player --no-ghost", "ghost"),
    ],
)
def test_an_option_that_affects_no_output_is_rejected(run_cli, arguments, name):
    Path("site.json").write_bytes(encode_site(generate_shuttle()))
    assert_input_error(run_cli(f"draw site.json -o pack {arguments}"), name, "has no effect")
    assert not Path("pack").exists()


def test_other_commands_reject_or_report_options_without_effect(run_cli):
    assert_input_error(run_cli("tile map.svg --poster --paper a3"), "paper", "has no effect")
    assert_input_error(run_cli("symbols --theme deck"), "theme", "has no effect")
    assert_input_error(run_cli("symbols --dice dice.csv"), "--dice")
    notes = []
    api.draw(generate_shuttle(), "pack", as_="svg,key", for_="player", report=notes.append)
    assert any(note.startswith("Skipped key") for note in notes)


def test_option_without_effect_is_ignored_in_defaults_and_rejected_in_a_map(run_cli):
    defaults = '[defaults]\nkind = "ship"\nsize = 1\nas = "key"\npx = 9\nlevel = "main"\n'
    maps = '[[map]]\nfolder = "a"\nas = "svg"\nfor = "gm"\n[[map]]\nfolder = "b"\npaper = "a3"'
    Path("maps.toml").write_text(defaults + maps)
    assert_input_error(run_cli("build --jobs 1"), "map 2: paper: has no effect")
    assert list(Path("build/a/gm").glob("*.svg")) and not Path("build/b").exists()


def test_a_pack_for_players_names_secret_levels_only_in_reveal(run_cli):
    site = create_colony()
    api.draw(site, "pack", as_="svg", square="4mm", for_="player", level="main,vents")
    public_files = {
        k: v
        for k, v in read_directory_files("pack").items()
        if not k.startswith(("reveal/", "site."))
    }
    assert set(public_files) == {MANIFEST_NAME, "player/tern-main.svg", "print/tern-main-tiles.pdf"}
    assert (
        b"vents" not in public_files[MANIFEST_NAME] and b"reveal" not in public_files[MANIFEST_NAME]
    )
    api.edit("pack/site.json", name="Skua")
    api.draw("pack/site.json")
    assert set(read_drawings("pack/reveal")) == {
        "skua-reveal-vents.svg",
        "print/skua-reveal-vents-tiles.pdf",
    }


def test_player_run_keeps_and_reports_existing_gm_files(run_cli):
    api.draw(generate_shuttle(), "pack", as_="key")
    exit_code, output, _ = run_cli("draw pack/site.json --as svg --for player --jobs 1")
    assert exit_code == 0 and "secrets in gm/" in output and Path("pack/gm/key.md").exists()
