"""Heavy libraries are imported only by the commands and formats that need them."""

import subprocess
import sys
from pathlib import Path

import pytest

PROJECT_FILE = Path(__file__).parents[2] / "maps.toml"
SCRIPTS = {
    "help": "from hullplan.cli import run_command; run_command(['--help'])",
    "build_planning": "from hullplan.pipeline.projects import build; import pathlib\n"
    "[build._hash_config_inputs(c) for c in build.read_project(pathlib.Path(sys.argv[1]))]",
}


@pytest.mark.parametrize("statements", SCRIPTS.values(), ids=SCRIPTS)
def test_numpy_is_not_loaded(statements):
    script = f"import sys\n{statements}\nassert 'numpy' not in sys.modules"
    result = subprocess.run(
        [sys.executable, "-c", script, PROJECT_FILE], capture_output=True, text=True
    )
    assert (result.returncode, result.stderr) == (0, "")


def test_svg_and_key_load_no_pdf_or_image_library(tmp_path):
    script = (
        "import sys, hullplan\n"
        "site = hullplan.roll('colony', seed='lazy', rooms=8)\n"
        "hullplan.draw(site, sys.argv[1], as_='svg,key', level='main', for_='gm')\n"
        "print(sorted({'reportlab', 'pyvips', 'pypdfium2', 'pikepdf', 'PIL'} & set(sys.modules)))"
    )
    result = subprocess.run(
        [sys.executable, "-c", script, tmp_path], capture_output=True, text=True
    )
    assert (result.stdout, result.stderr) == ("[]\n", "")
