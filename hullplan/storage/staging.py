"""Staging directories, through which files are written atomically."""

import contextlib
import errno
import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from hullplan.model.errors import InputError

_STAGING_NAME_PATTERN = re.compile(r"\.hullplan-[a-z0-9_]{8}")


def compute_sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@contextlib.contextmanager
def translate_write_errors(destination: Path) -> Iterator[None]:
    """Convert an OSError into an InputError that names `destination` or the locked file."""
    try:
        yield
    except OSError as error:
        if path := _find_locked_file(error):
            problem = f"is open in another program, or is read-only ({error.strerror})"
            fix = "Close it in that program or make it writable, and try again."
            raise InputError(problem, fix, path) from None
        fix = "Choose another path with -o, or check the directory's permissions and free space."
        if error.errno == errno.ENOSPC:
            fix = "Free some space on that disk, and try again."
        raise InputError(f"cannot be written ({error.strerror})", fix, destination) from None


def _find_locked_file(error: OSError) -> Path | None:
    """Return the file that `error` denies access to, as Windows does while a viewer has it open."""
    if not isinstance(error, PermissionError):
        return None
    paths = [Path(name) for name in (error.filename2, error.filename) if isinstance(name, str)]
    unstaged_paths = (
        path for path in paths if not any(map(_STAGING_NAME_PATTERN.match, path.parts))
    )
    return next(filter(os.path.isfile, unstaged_paths), None)


@contextlib.contextmanager
def create_staging_directory(directory: Path) -> Iterator[Path]:
    """Yield a temporary directory inside `directory`, which is created if it is missing.

    Directories that were created here and are still empty are removed on exit.
    """
    with translate_write_errors(directory):
        created_directories = [
            path for path in (directory, *directory.parents) if not path.exists()
        ]
        try:
            directory.mkdir(parents=True, exist_ok=True)
            _remove_abandoned_staging(directory)
            staging_directory = directory / f".hullplan-{os.urandom(4).hex()}"
            with _lock_staging(staging_directory):
                # Not mkdtemp: on Windows, files keep its owner-only ACL when they are moved out.
                staging_directory.mkdir()
                yield staging_directory
        finally:
            for path in created_directories:
                with contextlib.suppress(OSError):
                    path.rmdir()


@contextlib.contextmanager
def _lock_staging(staging_directory: Path) -> Iterator[None]:
    """Lock `staging_directory`, and delete it on exit. Raise TimeoutError if it is locked."""
    from filelock import FileLock  # slow to import, and needed only to write

    lock_path = staging_directory.with_name(f"{staging_directory.name}.lock")
    lock = FileLock(lock_path, blocking=False)
    lock.acquire()
    try:
        yield
    finally:
        shutil.rmtree(staging_directory, ignore_errors=True)
        lock.release()
        with contextlib.suppress(OSError):
            lock_path.unlink()


def _remove_abandoned_staging(directory: Path) -> None:
    """Delete unlocked staging directories. A run locks its own before it creates it."""
    for path in directory.glob(".hullplan-*"):
        if _STAGING_NAME_PATTERN.fullmatch(path.name) and path.is_dir():
            with contextlib.suppress(OSError), _lock_staging(path):
                pass


def stage_file(staging_directory: Path, name: str, content: bytes) -> str:
    """Write `content` to `name` in `staging_directory`, and return its SHA-256."""
    (staging_directory / name).parent.mkdir(parents=True, exist_ok=True)
    (staging_directory / name).write_bytes(content)
    return compute_sha256(content)


def write_file_atomically(path: Path, create_content: Callable[[], bytes], force: bool) -> None:
    """Write the result of `create_content` to `path`, which must not exist unless `force`."""
    with create_staging_directory(path.parent) as staging_directory:
        if path.exists() and not force:
            raise InputError("already exists", "Choose another name, or use --force.", path)
        stage_file(staging_directory, path.name, create_content())
        (staging_directory / path.name).replace(path)


def move_staged_files(
    staging_directory: Path, directory: Path, names: list[str], removed_names: list[str]
) -> None:
    """Move `names` into `directory` and remove `removed_names`, rolling back on any failure.

    After a partial move, files that disagree with the manifest would count as user edits.
    """
    backup_directory = staging_directory / ".backup"
    backup_directory.mkdir()
    # Copied, not moved aside, so that a killed process leaves no file missing.
    backups = {
        name: Path(shutil.copy2(directory / name, backup_directory / str(index)))
        for index, name in enumerate(names)
        if (directory / name).is_file()
    }
    removed_backups = {
        name: backup_directory / f"removed-{index}" for index, name in enumerate(removed_names)
    }
    try:
        for name, backup in removed_backups.items():
            (directory / name).replace(backup)
        for name in names:
            (staging_directory / name).replace(directory / name)
    except BaseException:
        for name in names:
            if (staging_directory / name).exists():
                continue
            if name in backups:
                backups[name].replace(directory / name)
            else:
                (directory / name).unlink(missing_ok=True)
        for name, backup in removed_backups.items():
            if backup.exists():
                backup.replace(directory / name)
        raise
