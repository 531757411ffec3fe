"""An output directory whose manifest protects the user's files.

Files are written to a staging directory and moved only when all are ready. Only a file that the
manifest lists, and that is unchanged, is replaced without `force`.
"""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from hullplan.model.base import FrozenStruct
from hullplan.model.errors import InputError
from hullplan.storage.files import read_text
from hullplan.storage.staging import (
    compute_sha256,
    move_staged_files,
    stage_file,
    translate_write_errors,
)

MANIFEST_NAME = "hullplan-manifest.json"
# File names in reveal/ are secrets, so runs for players only list them in there.
REVEAL_MANIFEST_NAME = f"reveal/{MANIFEST_NAME}"
_MAX_MANIFEST_BYTES = 64_000_000

SavedOptions = dict[str, Any]  # non-default drawing options, by their maps.toml keys


class ManifestEntry(FrozenStruct, frozen=True):
    """The hash, format and origin of one written file."""

    sha256: str
    format: str
    source: str  # the name of the file that it was drawn from
    source_sha256: str
    options: SavedOptions | None = None  # what it was drawn with; version 0.1 stored none


class Manifest(FrozenStruct, frozen=True):
    """The files that hullplan wrote to a directory, by relative path."""

    files: dict[str, ManifestEntry]
    # Equal hashes give equal files, so a build can skip the directory.
    input_hash: str = msgspec.field(default="", name="recipe")
    style: SavedOptions | None = None  # the default for formats that the pack does not have yet


def _stage_manifest(staging_directory: Path, name: str, manifest: Manifest) -> None:
    stage_file(
        staging_directory,
        name,
        msgspec.json.format(msgspec.json.encode(manifest), indent=1) + b"\n",
    )


class OutputDirectory:
    """A directory and its manifest. `force` allows files that are not managed to be replaced."""

    def __init__(self, path: Path, force: bool) -> None:
        self.path, self.force = path, force
        with translate_write_errors(path):
            root_manifest = self._read_manifest(MANIFEST_NAME)
            reveal_manifest = self._read_manifest(REVEAL_MANIFEST_NAME)
        self.manifest = Manifest(
            reveal_manifest.files | root_manifest.files,
            root_manifest.input_hash,
            root_manifest.style,
        )

    def _read_manifest(self, name: str) -> Manifest:
        if (self.path / name).exists():
            try:
                text = read_text(self.path / name, _MAX_MANIFEST_BYTES)
                return msgspec.json.decode(text, type=Manifest)
            except (msgspec.DecodeError, InputError, RecursionError):
                self.reject_unless_forced(
                    name, "is damaged, so hullplan cannot tell which files it wrote"
                )
        return Manifest({})

    def hash_file(self, name: str) -> str | None:
        """Return the SHA-256 of the file `name` on disk, or None if there is none."""
        path = self.path / name
        return compute_sha256(path.read_bytes()) if path.is_file() else None

    def is_managed(self, name: str) -> bool:
        """Return whether `name` is in the manifest, is unchanged, and resolves inside `path`."""
        entry = self.manifest.files.get(name)
        if entry is None or "\0" in name:
            return False
        is_inside = (self.path / name).resolve().is_relative_to(self.path.resolve())
        return is_inside and self.hash_file(name) == entry.sha256

    def reject_unless_forced(self, name: str, problem: str) -> None:
        """Raise an InputError with `problem` for the file `name`, unless `force` is set."""
        if not self.force:
            fix = "Move it, choose another directory with -o, or use --force to replace it."
            raise InputError(problem, fix, self.path / name)

    def validate_writable(self, name: str, sha256: str) -> None:
        """Raise InputError if content with `sha256` at `name` would replace the user's data."""
        path = self.path / name
        parents = (self.path / parent for parent in path.relative_to(self.path).parents)
        obstacle = path if path.is_dir() else next(filter(Path.is_file, parents), None)
        if obstacle:
            raise InputError("blocks an output path", "Move it, or change -o.", obstacle)
        if self.hash_file(name) not in (None, sha256) and not self.is_managed(name):
            is_edited = name in self.manifest.files
            self.reject_unless_forced(
                name, "has been edited" if is_edited else "was not written by hullplan"
            )

    def commit_files(
        self,
        staging_directory: Path,
        new_entries: dict[str, ManifestEntry],
        is_obsolete: Callable[[ManifestEntry], bool],
        input_hash: str = "",
    ) -> None:
        """Move in the staged `new_entries`, remove obsolete managed files and save the manifest."""
        for name, entry in new_entries.items():
            self.validate_writable(name, entry.sha256)
        old_entries = {
            name: entry for name, entry in self.manifest.files.items() if name not in new_entries
        }
        removed_names = [
            name
            for name, entry in old_entries.items()
            if is_obsolete(entry) and self.is_managed(name)
        ]
        files = {
            name: entry for name, entry in old_entries.items() if name not in removed_names
        } | new_entries
        files = dict(sorted(files.items()))
        private_entries = {
            name: entry
            for name, entry in files.items()
            if name.startswith("reveal/") and (entry.options or {}).get("for") == ["player"]
        }
        public_entries = {
            name: entry for name, entry in files.items() if name not in private_entries
        }
        _stage_manifest(
            staging_directory,
            MANIFEST_NAME,
            Manifest(public_entries, input_hash, self.manifest.style),
        )
        names = list(new_entries)
        if private_entries:
            _stage_manifest(staging_directory, REVEAL_MANIFEST_NAME, Manifest(private_entries))
            names.append(REVEAL_MANIFEST_NAME)
        elif (self.path / REVEAL_MANIFEST_NAME).is_file():
            removed_names.append(REVEAL_MANIFEST_NAME)
        for name in names:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        move_staged_files(staging_directory, self.path, [*names, MANIFEST_NAME], removed_names)
        for name in removed_names:
            for parent in Path(name).parents[:-1]:
                with contextlib.suppress(OSError):
                    (self.path / parent).rmdir()
