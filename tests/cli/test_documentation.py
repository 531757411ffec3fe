"""Documentation links, shell completion, the JSON schema and first-release site files."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

import hullplan as api

ROOT = Path(__file__).parents[2]
SAVED_SITE_PATHS = sorted((ROOT / "tests" / "saved").glob("*.json"))


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=str)
def test_documentation_links_resolve(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for name, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


@pytest.mark.skipif(not shutil.which("bash"), reason="bash is not installed")
@pytest.mark.parametrize(
    ("command_line", "expected_completion"),
    [("ro", "roll"), ("roll --und", "--underbelly"), ("edit site.json sw", "swap-rooms")],
)
def test_bash_completes_commands_options_and_operations(run_cli, command_line, expected_completion):
    program = Path(sys.executable).with_name("hullplan")
    lines = [
        run_cli("completion bash")[1],
        f"COMP_WORDS=(hullplan {command_line}); COMP_CWORD={len(command_line.split())}",
        f'_hullplan_completion "{program}"; echo "${{COMPREPLY[@]}}"',
    ]
    completions = subprocess.check_output(["bash"], input="\n".join(lines), encoding="utf-8")
    assert completions.split() == [expected_completion]


def test_schema_accepts_a_saved_site_and_rejects_an_invalid_one(run_cli):
    validator = jsonschema.Draft202012Validator(json.loads(run_cli("schema")[1]))
    validator.check_schema(validator.schema)
    site = json.loads(min(SAVED_SITE_PATHS, key=lambda file: file.stat().st_size).read_bytes())
    validator.validate(site)
    site["levels"][0]["spaces"][0]["kind"] = "ballroom"
    assert not validator.is_valid(site)


@pytest.mark.parametrize("kind", ["colony", "station", "ship", "facility"])
def test_first_release_site_loads_validates_and_draws(kind, tmp_path):
    """The fixtures represent users' existing files. Never regenerate them: add a migration."""
    file = ROOT / "tests" / "saved" / f"{kind}-1.json"
    site = api.load(file)
    assert api.check(site) == []
    api.draw(site, tmp_path, as_="svg,key", level=site.levels[0].id)
    assert api.load(tmp_path / "site.json") == site  # test_migration.py compares it with `file`
