from pathlib import Path


def read_directory_files(directory):
    """Return the bytes of every file under `directory`, keyed by relative POSIX path."""
    paths = sorted(Path(directory).rglob("*"))
    return {p.relative_to(directory).as_posix(): p.read_bytes() for p in paths if p.is_file()}


def assert_input_error(result, *expected_fragments):
    """Assert that `result` has exit code 2 and one error line with all `expected_fragments`."""
    exit_code, _, stderr = result
    assert exit_code == 2
    assert stderr.count("\n") == 1 and all(fragment in stderr for fragment in expected_fragments), (
        stderr
    )
