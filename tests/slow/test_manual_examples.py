"""Run the examples of each manual page in order, in a separate directory for each page."""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CODE_BLOCK_PATTERN = re.compile(r"^```(sh|python|toml)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if CODE_BLOCK_PATTERN.search(page.read_text("utf-8"))
]
SERVER_COMMAND = "studio"  # never exits; tested separately


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_manual_examples_succeed(page, run_cli, tmp_path):
    """A TOML block is saved under the name in its first line, and built if it lists maps."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")

    def assert_command_succeeds(*arguments):
        exit_code, _, stderr = run_cli("", *arguments)
        assert exit_code == 0, f"{arguments}: {stderr}"

    for language, text in CODE_BLOCK_PATTERN.findall(page.read_text("utf-8")):
        if language == "python":
            subprocess.run([sys.executable, "-c", text], check=True)
        elif language == "toml":
            is_project = "map" in tomllib.loads(text)
            name_match = re.match(r"# ([\w-]+\.toml)", text)
            file = Path(
                name_match[1] if name_match else "maps.toml" if is_project else "example.toml"
            )
            file.write_text(text, "utf-8")
            if is_project:
                assert_command_succeeds("build", file, "--force")
        else:
            for line in re.findall(r"^hullplan (.*)", text.replace("\\\n", ""), re.MULTILINE):
                if (arguments := shlex.split(line, comments=True))[0] != SERVER_COMMAND:
                    assert_command_succeeds(*arguments)
