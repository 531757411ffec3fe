"""The edit lock and undo history of a site file.

Both are stored in the user's state directory, keyed by the file's resolved path. An earlier
version of a site contains its secrets, so it must not be stored in a pack.
"""

import contextlib
import os
import shutil
import time
import zlib
from collections.abc import Iterator
from pathlib import Path

import filelock
import msgspec
import platformdirs

from hullplan.model.errors import InputError
from hullplan.storage.files import read_bytes
from hullplan.storage.site_file import MAX_SITE_BYTES
from hullplan.storage.staging import compute_sha256, create_staging_directory, stage_file

MAX_UNDO_STEPS = 50
MAX_HISTORY_AGE_DAYS = 90
LOCK_TIMEOUT_SECONDS = 60
STATE_DIRECTORY_VARIABLE = "HULLPLAN_STATE_DIR"


class _Revision(msgspec.Struct, frozen=True):
    """One undo step: the file's content before an edit, and its hash after it."""

    operation: str
    content_before: bytes
    sha256_after: str


class EditHistory:
    """The revisions of one site file. Valid only inside `lock_site_file`."""

    def __init__(self, path: Path, directory: Path) -> None:
        self._path, self._directory = path, directory
        self.content = read_bytes(path, MAX_SITE_BYTES)

    def save_edit(self, content: bytes, operation: str) -> None:
        """Replace the file with `content`, and record its current content for undo."""
        if content == self.content:
            return
        revision = _Revision(operation, self.content, compute_sha256(content))
        revision_paths = self._list_revision_paths()
        index = int(revision_paths[-1].stem) + 1 if revision_paths else 0
        name = f"{index:012}.revision"
        with create_staging_directory(self._directory) as staging_directory:
            stage_file(staging_directory, name, zlib.compress(msgspec.msgpack.encode(revision), 1))
            (staging_directory / name).replace(self._directory / name)
        try:
            self._replace_file(content)
        except BaseException:
            (self._directory / name).unlink()
            raise
        for expired_path in self._list_revision_paths()[:-MAX_UNDO_STEPS]:
            expired_path.unlink()

    def undo_edit(self, force: bool) -> str:
        """Restore the content from before the latest edit, and return a description of that."""
        for revision_path in reversed(self._list_revision_paths()):
            revision = _read_revision(revision_path)
            if revision.content_before != self.content:
                break
            revision_path.unlink()  # A killed process recorded or restored it, and then stopped.
        else:
            fix = (
                f"Undo covers the last {MAX_UNDO_STEPS} edits that this user made to this path "
                f"with `hullplan edit`, for {MAX_HISTORY_AGE_DAYS} days."
            )
            raise InputError("has no edit to undo", fix, self._path)
        is_modified = revision.sha256_after != compute_sha256(self.content)
        if is_modified and not force:
            problem = f"was changed by other means after the edit `{revision.operation}`"
            fix = "Undo would discard that change too. Copy the file, then use `undo --force`."
            raise InputError(problem, fix, self._path)
        self._replace_file(revision.content_before)
        revision_path.unlink()
        suffix = ", and discarded the later changes made by other means" if is_modified else ""
        step_count = len(self._list_revision_paths())
        return f"Undid {revision.operation}{suffix}. Undo steps remaining: {step_count}"

    def _list_revision_paths(self) -> list[Path]:
        return sorted(self._directory.glob("*.revision"))

    def _replace_file(self, content: bytes) -> None:
        """Replace the file atomically, unless a writer that takes no lock has changed it."""
        target = self._path.resolve()
        with create_staging_directory(target.parent) as staging_directory:
            stage_file(staging_directory, target.name, content)
            shutil.copymode(target, staging_directory / target.name)
            if read_bytes(self._path, MAX_SITE_BYTES) != self.content:
                problem = "was changed by another program during this edit, which was not saved"
                raise InputError(problem, "Repeat the edit.", self._path)
            (staging_directory / target.name).replace(target)
        self.content = content


@contextlib.contextmanager
def lock_site_file(path: Path) -> Iterator[EditHistory]:
    """Wait for other edits of `path` to finish, and yield its history."""
    state_directory = os.environ.get(STATE_DIRECTORY_VARIABLE) or platformdirs.user_state_dir(
        "hullplan", appauthor=False
    )
    root = Path(state_directory) / "history"
    directory = root / compute_sha256(os.fsencode(os.path.normcase(os.path.realpath(path))))[:32]
    lock = filelock.FileLock(directory / "lock", timeout=LOCK_TIMEOUT_SECONDS)
    try:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        _remove_expired_histories(root)
        directory.mkdir(exist_ok=True)
        directory.touch()
        lock.acquire()
    except filelock.Timeout:
        problem = f"is still locked by another edit after {LOCK_TIMEOUT_SECONDS} seconds"
        raise InputError(problem, "Repeat this edit when the other has finished.", path) from None
    except OSError as error:
        fix = f"Set the environment variable {STATE_DIRECTORY_VARIABLE} to a writable directory."
        raise InputError(f"cannot store the undo history ({error.strerror})", fix, root) from None
    try:
        yield EditHistory(path, directory)
    finally:
        lock.release()


def _read_revision(path: Path) -> _Revision:
    try:
        content = zlib.decompress(read_bytes(path, MAX_SITE_BYTES))
        return msgspec.msgpack.decode(content, type=_Revision)
    except (zlib.error, msgspec.DecodeError):
        fix = "Delete it. `undo --force` then restores the step before it."
        raise InputError("is a damaged undo step", fix, path) from None


def _remove_expired_histories(root: Path) -> None:
    min_modification_time = time.time() - MAX_HISTORY_AGE_DAYS * 86_400
    for directory in root.glob("[0-9a-f]" * 32):
        with contextlib.suppress(OSError):  # Another process may be removing it too.
            if directory.stat().st_mtime < min_modification_time:
                shutil.rmtree(directory)
