import errno
import itertools
from pathlib import Path

from hullplan.storage.site_file import encode_site
from tests.support.command_results import read_directory_files
from tests.support.fuzzing import generate_shuttle
from tests.support.svg_input import build_svg
from tests.support.svg_input import require_cairo as require_cairo

DISK_FULL_ERROR = OSError(errno.ENOSPC, "No space left on device")
PROJECT_TEMPLATE = '[[map]]\nkind = "ship"\nsize = 1\nas = "key"\nfolder = "a"\nseed = {}'


def assert_writes_are_atomic(hullplan, monkeypatch, setup_command, command):
    """Fail each write and rename of `command` in turn, asserting that no file changes."""
    Path("site.json").write_bytes(encode_site(generate_shuttle()))
    for seed in (1, 2):
        Path(f"{seed}.toml").write_text(PROJECT_TEMPLATE.format(seed))
    Path("map.svg").write_text(build_svg('<path d="M0 0H9V9Z"/>'))
    assert hullplan(setup_command)[0] == 0
    before, write, move = read_directory_files("."), Path.write_bytes, Path.replace

    def write_or_fail(path, content):
        if next(steps) == 0:
            write(path, content[:9])
            raise DISK_FULL_ERROR
        return write(path, content)

    def move_or_fail(path, target):
        if next(steps) == 0:
            raise KeyboardInterrupt
        return move(path, target)

    monkeypatch.setattr(Path, "write_bytes", write_or_fail)
    monkeypatch.setattr(Path, "replace", move_or_fail)
    for success_count in itertools.count():
        steps = itertools.count(-success_count)
        exit_code, _, errors = hullplan(command)
        if exit_code == 0:
            break
        assert (exit_code, "Free some space" in errors) in ((2, True), (130, False)), errors
        assert read_directory_files(".") == before
        assert not list(Path().rglob(".hullplan-*"))
    assert success_count and read_directory_files(".") != before
