"""Building the maps of a `maps.toml` project."""

import tomllib
from pathlib import Path

import pytest

from hullplan.pipeline.projects.config import MapConfig, ZineBuildConfig, read_project
from tests.support.command_results import assert_input_error, read_directory_files
from tests.support.projects import PROJECT_TOML, build_project


def test_each_map_is_built_once(run_cli):
    assert build_project(run_cli)[0] == 0
    assert {"tern/gm/key.md", "second/site.json"} <= set(read_directory_files("build"))
    assert build_project(run_cli)[1].count("up to date") == 2
    Path("build/tern/gm/key.md").unlink()
    assert build_project(run_cli)[1].count("up to date") == 1
    assert Path("build/tern/gm/key.md").exists()


@pytest.mark.slow
def test_parallel_build_matches_serial_build_and_is_up_to_date(run_cli):
    build_project(run_cli)
    assert run_cli("build --jobs 2 -o other")[0] == 0
    assert read_directory_files("other") == read_directory_files("build")
    assert run_cli("build --jobs 2 -o other")[1].count("up to date") == 2


def test_changed_config_replaces_site_unless_user_edited_it(run_cli):
    build_project(run_cli)
    site_path = Path("build/tern/site.json")
    original_text = site_path.read_text()
    assert build_project(run_cli, PROJECT_TOML.replace("seed = 7", "seed = 8"))[0] == 0
    assert site_path.read_text() != original_text
    site_path.write_text(edited_text := site_path.read_text().replace("Mess hall", "Canteen"))
    assert_input_error(build_project(run_cli), "site.json", "has been edited")
    assert site_path.read_text() == edited_text


def test_project_parsing_tolerates_case_bom_crlf_and_loose_types(tmp_path):
    loose_text = PROJECT_TOML.replace("[[map]]", "[[Map]]").replace("as_written", "As-Written")
    loose_text = loose_text.replace('["key"]', '"key"').replace("rooms = 8", 'ROOMS = " 8"')
    (tmp_path / "maps.toml").write_text(PROJECT_TOML)
    expected = read_project(tmp_path / "maps.toml")
    (tmp_path / "maps.toml").write_bytes(("\ufeff" + loose_text.replace("\n", "\r\n")).encode())
    assert read_project(tmp_path / "maps.toml") == expected


@pytest.mark.parametrize(
    ("line", "expected_message"),
    [
        ('shap = "l"', "Did you mean shape"),
        ('shape = "z"', 'shape: "z" is not known'),
        ("population = 1.5", "population"),
        ('theme = "../rust.toml"', "outside this file's directory"),
        ('folder = "second"', "already used"),
    ],
)
def test_invalid_map_is_reported_and_other_map_is_built(run_cli, line, expected_message):
    assert_input_error(
        build_project(run_cli, PROJECT_TOML.replace("seed = 7", line)),
        "maps.toml: map ",
        expected_message,
    )
    assert len(list(Path("build").iterdir())) == 1


def test_repository_maps_cover_every_footprint_and_size():
    file = Path(__file__).parents[2] / "maps.toml"
    tables, configs = tomllib.loads(file.read_text("utf-8")), read_project(file)
    map_count = len(tables["map"])
    assert list(map(type, configs)) == [MapConfig] * map_count + [ZineBuildConfig] * len(
        tables["zine"]
    )
    colonies = [config.brief for config in configs[:map_count] if config.brief.kind == "colony"]
    assert {brief.shape for brief in colonies} == {"square", "plus", "c", "h", "l"}
    assert {brief.size for brief in colonies} == {"small", "medium", "large"}
