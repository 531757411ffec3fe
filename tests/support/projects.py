from pathlib import Path

PROJECT_TOML = """
[defaults]
as = ["key"]
kind = "colony"

[[map]]
name = "Tern"
seed = 7
rooms = 8
as_written = true

[[map]]
folder = "second"
rooms = 7
"""


def build_project(run_cli, text=PROJECT_TOML):
    """Write `text` to maps.toml, run `build`, and return (exit code, stdout, stderr)."""
    Path("maps.toml").write_bytes(text.encode())
    return run_cli("build --jobs 1")
