"""Pytest options, hooks and fixtures for the whole suite."""

import os

import pytest

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
pytest.register_assert_rewrite("tests.support")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail any test that would skip.")


def pytest_itemcollected(item):
    if item.path.parent.name == "slow":
        item.add_marker(pytest.mark.slow)


def _convert_skip_to_failure(config, report):
    if report.skipped and config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"may not skip: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _convert_skip_to_failure(item.config, (yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _convert_skip_to_failure(collector.config, (yield))


@pytest.fixture(autouse=True, scope="session")
def isolate_state_directory(tmp_path_factory):
    """Keep the tests' undo histories out of the user's state directory."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HULLPLAN_STATE_DIR", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture
def run_cli(capsys, tmp_path, monkeypatch):
    """Return a function that runs the CLI in an empty directory.

    The function returns (exit code, stdout, stderr).
    """
    from hullplan.cli import run_command

    monkeypatch.chdir(tmp_path)

    def run_command_line(command_line, *extra_arguments):
        exit_code = run_command([*command_line.split(), *map(str, extra_arguments)])
        return exit_code, *capsys.readouterr()

    return run_command_line
