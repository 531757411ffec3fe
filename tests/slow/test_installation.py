"""Install and run hullplan in a clean virtual environment outside the checkout."""

import os
import re
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ROLL_ARGUMENTS = ("colony --rooms 8", "station --rooms 8", "ship --size 3", "facility --sets 1")
# Runs in the new environment, then prints the shared libraries that it loaded.
SMOKE_TEST_SCRIPT = """
import sys
import warnings
from pathlib import Path

warnings.filterwarnings("error", category=EncodingWarning, module="hullplan")
from hullplan.cli import run_command

for site in sys.argv[1:]:
    formats = "svg,pdf,png,webp,jpg,key,uvtt,foundry,roll20,tiles" if "ship" in site else "svg,pdf"
    options = ["--seed=1", "--as", formats, "--jobs=1", "-o", site]
    assert run_command(["roll", *site.split(), *options]) == 0
    assert run_command(["check", f"{site}/site.json"]) == 0
assert run_command(["edit", f"{sys.argv[1]}/site.json", "--name", "Ærø"]) == 0
assert run_command(["zine", f"{sys.argv[1]}/site.json", "-o", "zine"]) == 0
for maps in Path("/proc/self").glob("maps"):
    print(maps.read_text("utf-8"))
"""
GRAPHICS_LIBRARY_PATTERN = re.compile(
    r"/\S*/lib(?:cairo|pango|freetype|fontconfig|glib|vips|geos|jpeg|png|E?GL)\S*"
)


def build_wheel(output_directory):
    command = [
        sys.executable,
        "-m",
        "pip",
        "wheel",
        "-q",
        "--no-deps",
        "-w",
        output_directory,
        ROOT,
    ]
    subprocess.run(command, check=True)
    return next(output_directory.glob("hullplan-*.whl"))


def get_git_url(_):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [build_wheel, get_git_url])
def test_clean_install_generates_every_kind_without_system_libraries(source, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)  # it could expose the checkout to the install
    venv.create(venv_directory := tmp_path / "env", with_pip=True)
    bin_directory = venv_directory / ("Scripts" if os.name == "nt" else "bin")
    subprocess.run([bin_directory / "pip", "install", "-q", source(tmp_path)], check=True)
    subprocess.run([bin_directory / "hullplan", "--help"], check=True, capture_output=True)

    # With the script's warning filter, any use of the default encoding in hullplan is an error.
    command = [
        bin_directory / "python",
        "-I",
        "-X",
        "warn_default_encoding",
        "-c",
        SMOKE_TEST_SCRIPT,
        *ROLL_ARGUMENTS,
    ]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr
    assert all(list((tmp_path / site / "gm").glob("*.pdf")) for site in ROLL_ARGUMENTS)
    assert {
        lib
        for lib in GRAPHICS_LIBRARY_PATTERN.findall(result.stdout)
        if not lib.startswith(str(venv_directory))
    } == set()
    assert list(venv_directory.rglob("hullplan/studio/**/index.html"))
