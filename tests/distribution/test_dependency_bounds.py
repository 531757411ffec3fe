"""The declared dependencies exclude the versions that do not install or do not work."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

PROJECT_METADATA = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))[
    "project"
]


def is_version_allowed(name, version, platform, machine):
    environment = {"sys_platform": platform, "platform_machine": machine}
    return all(
        version in requirement.specifier
        for requirement in map(Requirement, PROJECT_METADATA["dependencies"])
        if requirement.name == name
        and (not requirement.marker or requirement.marker.evaluate(environment))
    )


@pytest.mark.parametrize(
    ("name", "platform", "machine", "working_version", "broken_version"),
    [
        ("pikepdf", "darwin", "arm64", "10.13.0.post1", "10.14.0"),
        ("pikepdf", "darwin", "x86_64", "9.11.0", "10.13.0.post1"),
        ("pyvips-binary", "linux", "x86_64", "8.16.0", "8.15.3"),
        ("pyvips-binary", "win32", "AMD64", "8.16.0", "8.15.3"),
    ],
)
def test_bounds_exclude_broken_versions(name, platform, machine, working_version, broken_version):
    assert is_version_allowed(name, working_version, platform, machine)
    assert not is_version_allowed(name, broken_version, platform, machine)
