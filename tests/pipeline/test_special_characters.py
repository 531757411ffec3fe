"""Names with markup, emoji and path characters, read back from the output files."""

import json
import re
from pathlib import Path

import pytest

import hullplan as api
from hullplan.fonts.coverage import list_character_warnings
from hullplan.model.errors import InputError
from hullplan.pipeline.projects.config import read_project
from tests.support.command_results import assert_input_error
from tests.support.fuzzing import generate_shuttle
from tests.support.output_text import (
    EMOJI_NAME,
    MARKUP_NAME,
    SAFE_FILE_NAME,
    assert_text_in_outputs,
    build_site_with_text,
)


def test_markup_is_escaped_and_does_not_affect_paths(run_cli):
    formats = "svg,pdf,key,foundry,uvtt"
    paths = api.draw(
        build_site_with_text(MARKUP_NAME), as_=formats, theme="ink", live_text=True, px=2, for_="gm"
    )
    assert_text_in_outputs(
        paths, MARKUP_NAME, {".svg": "25", ".pdf": "2345", ".md": "1234", ".zip": "234"}
    )


def test_emoji_is_kept_in_the_key_and_reported_as_a_missing_glyph(run_cli):
    site = build_site_with_text(EMOJI_NAME)
    assert_text_in_outputs(api.draw(site, as_="key"), EMOJI_NAME, {".md": "1234"})
    warnings = "\n".join(list_character_warnings(site))
    assert re.search(r'room \d+ ".*": name: no loaded font has .*ROCKET', warnings)


def test_invisible_name_is_rejected():
    with pytest.raises(InputError, match="name: is empty"):
        api.roll("ship", name="\u200b \ufe0f")
    with pytest.raises(InputError, match="name: is blank"):
        api.edit(generate_shuttle(), "rename-room", room=1, name="\u200b")


def test_map_directory_names_are_sanitized(run_cli):
    names = [MARKUP_NAME, EMOJI_NAME, "/" + "x" * 500, "..", "CON"]
    tables = (f"[[map]]\nfolder = {json.dumps(name, ensure_ascii=False)}\n" for name in names)
    Path("maps.toml").write_text("".join(tables), "utf-8")
    directory_names = [map_config.directory_name for map_config in read_project(Path("maps.toml"))]
    assert len(set(directory_names)) == 5 and all(
        SAFE_FILE_NAME.fullmatch(name) and name != "con" for name in directory_names
    )


def test_overlong_path_gives_one_error_message(run_cli):
    api.draw(generate_shuttle(), "pack", as_="key")
    for command in (
        "edit pack/site.json rename-site A -o",
        "draw pack/site.json --as key -o",
        "check",
    ):
        assert_input_error(run_cli(command, "x" * 500), "too long")
