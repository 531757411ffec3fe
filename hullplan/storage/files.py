"""Read and validate users' files and built-in data files."""

import re
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import tomli

from hullplan.model.errors import InputError, combine_errors
from hullplan.storage.toml_errors import BACKSLASH_FIX, build_syntax_error
from hullplan.storage.validation import build_validation_error

T = TypeVar("T")

MAX_TOML_BYTES = 2_000_000

# Every control character but tabs and line breaks.
_CONTROL_PATTERN = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_KEY_PART_PATTERN = r"""[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+"""
_DEEP_KEY_PATTERN = re.compile(rf"(?:^|[\[{{,])(?:{_KEY_PART_PATTERN}\.){{500}}", re.MULTILINE)
_ESCAPES = str.maketrans(
    {"\b": r"\b", "\t": r"\t", "\n": r"\n", "\f": r"\f", "\r": r"\r", "\x1b": r"\e"}
)


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})", "Check the path.", path) from None
    if len(content) > limit:
        fix = "Check that this is the right file."
        raise InputError(f"is over the limit of {limit // 1_000_000} MB", fix, path)
    return content


def read_text(path: Path, limit: int) -> str:
    return decode_text(read_bytes(path, limit), path)


def decode_text(content: bytes, path: Path | None) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("is not UTF-8 text", "Save it again as UTF-8.", path) from None


def read_builtin_toml(path: Path, target_type: type[T]) -> T:
    """Read a packaged TOML file as `target_type`, without the checks for users' files."""
    return msgspec.convert(tomli.loads(path.read_text("utf-8")), target_type)


def read_toml(path: Path) -> dict[str, Any]:
    """Read a user's TOML file with normalized keys. Raise InputError if it is invalid."""
    text = read_text(path, MAX_TOML_BYTES)
    if _DEEP_KEY_PATTERN.search(text):  # the parser's time grows with the square of a key's parts
        raise InputError("is nested too deeply", "Flatten it.", path)
    try:
        table: dict[str, Any] = _normalize_keys(tomli.loads(text), path)
    except tomli.TOMLDecodeError as error:
        raise combine_errors([build_syntax_error(text, error)], path) from None
    except ValueError:  # int() rejects thousands of digits
        raise InputError("holds a number that is too long", "Shorten it.", path) from None
    except RecursionError:
        raise InputError("is nested too deeply", "Flatten it.", path) from None
    return table


def _normalize_keys(value: Any, path: Path, field: str = "") -> Any:
    if isinstance(value, str) and (control := _CONTROL_PATTERN.search(value)):
        excerpt = value[max(0, control.start() - 30) : control.end() + 30].translate(_ESCAPES)
        code = f"U+{ord(control[0]):04X}"
        printable_excerpt = _CONTROL_PATTERN.sub("?", excerpt)
        problem = f'"{printable_excerpt}" holds {code}, which is not a printable character'
        raise InputError(problem, f"Remove it. {BACKSLASH_FIX}", path, field)
    if isinstance(value, list):
        return [_normalize_keys(item, path, field) for item in value]
    if not isinstance(value, dict):
        return value
    table = {}
    for raw_key, item in value.items():
        key = normalize_key(raw_key)
        if key in table:
            raise InputError("is given twice", "Keep one.", path, raw_key)
        table[key] = _normalize_keys(item, path, f"{field}.{key}" if field else key)
    return table


def normalize_key(raw_key: str) -> str:
    """Return `raw_key` in lower case, with underscores for spaces and hyphens."""
    return re.sub(r"[\s-]+", "_", raw_key.strip()).lower()


def convert_input(data: object, target_type: type[T], path: Path | None, field: str = "") -> T:
    """Return `data` as `target_type`, or raise one error that lists each invalid field."""
    try:
        return msgspec.convert(data, target_type, strict=False)
    except (msgspec.ValidationError, UnicodeError):
        raise combine_errors([build_validation_error(data, target_type, field)], path) from None


def resolve_relative_file(source_file: Path, name: str, field: str) -> Path:
    """Resolve `name` against the directory of `source_file`.

    Raise InputError for `field` if the path leaves that directory or is not a regular file.
    """
    if (source_text := name.translate(_ESCAPES)) != name:
        problem = f'"{source_text[:200]}" has a backslash, which TOML reads as an escape sequence'
        corrected = source_text[:200].replace("\\", "/")
        raise InputError(problem, f'{BACKSLASH_FIX[:-1]}: "{corrected}".', source_file, field)
    directory = source_file.resolve().parent
    try:
        path = (directory / name.replace("\\", "/").replace("\0", "")).resolve()
        if not path.is_relative_to(directory):
            fix = f"Copy it into the directory of {source_file.name}."
            raise InputError(
                f'"{name}" lies outside this file\'s directory', fix, source_file, field
            )
        if path.is_file() or not path.exists():
            return path
    except (OSError, RuntimeError):  # name too long, or a symlink loop
        pass
    raise InputError(f'"{name[:200]}" leads to no file', "Check the path.", source_file, field)
