"""Error context, relative paths and input hashes, for both project files and zine files."""

import contextlib
import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import msgspec

from hullplan.model.brief import AssetPaths
from hullplan.model.errors import InputError
from hullplan.pipeline.options import parse_options
from hullplan.publish.zine.options import ZineOptions
from hullplan.storage.files import MAX_TOML_BYTES, read_bytes, resolve_relative_file


@contextlib.contextmanager
def add_error_context(path: Path, label: str = "") -> Iterator[None]:
    """Add `path` and the table's `label` to an InputError that names no other file."""
    try:
        yield
    except InputError as error:
        if error.file not in (None, path):
            raise
        field = ": ".join(filter(None, (label, error.field)))
        raise InputError(error.problem, error.fix, path, field) from None


def resolve_theme_paths(config_path: Path, keywords: dict[str, object]) -> dict[str, object]:
    """Return a zine's `keywords` with theme files resolved relative to `config_path`."""
    options = parse_options(ZineOptions, keywords)
    names = {"theme": options.theme, "art_theme": options.art_theme}
    paths = {
        k: str(resolve_relative_file(config_path, v, k))
        for k, v in names.items()
        if v and Path(v).suffix
    }
    return keywords | paths


def resolve_asset_paths(config_path: Path, asset_paths: AssetPaths) -> AssetPaths:
    """Return `asset_paths` resolved relative to `config_path`."""
    return AssetPaths(
        kits=tuple(
            str(resolve_relative_file(config_path, name, "kits")) for name in asset_paths.kits
        ),
        symbols=tuple(
            str(resolve_relative_file(config_path, name, "symbols")) for name in asset_paths.symbols
        ),
        tables=tuple(
            str(resolve_relative_file(config_path, name, "tables")) for name in asset_paths.tables
        ),
        dice=asset_paths.dice and str(resolve_relative_file(config_path, asset_paths.dice, "dice")),
    )


def compute_input_hash(*parts: object) -> str:
    """Return a hash of `parts` and of the installed package's files."""
    return hashlib.sha256(msgspec.json.encode((_compute_package_fingerprint(), parts))).hexdigest()


def compute_theme_fingerprint(name: str | None) -> tuple[bytes, list[str]] | None:
    """Return a theme file's content and font fingerprints, or None for a built-in theme."""
    if not (name and Path(name).suffix):
        return None
    fonts = sorted(filter(Path.is_file, Path(name).parent.rglob("*.[tT][tT][fF]")))
    return read_bytes(Path(name), MAX_TOML_BYTES), compute_file_fingerprints(fonts)


def compute_file_fingerprints(paths: Iterable[Path]) -> list[str]:
    """Return the name, size and modification time of each of `paths`."""
    stats = ((path.name, path.stat()) for path in paths)
    return [f"{name} {stat.st_size} {stat.st_mtime_ns}" for name, stat in stats]


@cache
def _compute_package_fingerprint() -> list[str]:
    package_directory = Path(__file__).parents[1]
    return compute_file_fingerprints(
        path
        for pattern in ("*.py", "*.toml", "*.json")
        for path in sorted(package_directory.rglob(pattern))
    )
