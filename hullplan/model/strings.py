"""Look up the fixed words of maps, legends and keys, which `strings.toml` lists."""

import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib.resources import files
from typing import Any

# Templates for `str.format`, by dotted id such as "legend.door.bay".
StringTable = Mapping[str, str]

_active_table: ContextVar[StringTable | None] = ContextVar("string_table", default=None)


@cache
def load_default_strings() -> StringTable:
    """Return the built-in English table."""
    source = files("hullplan.model").joinpath("strings.toml").read_text(encoding="utf-8")
    return dict(_flatten_table(tomllib.loads(source)))


def _flatten_table(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flatten_table(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


@contextmanager
def use_strings(overrides: StringTable) -> Iterator[None]:
    """Replace the entries that `overrides` has, in the current thread, until the block ends."""
    token = _active_table.set({**load_default_strings(), **overrides})
    try:
        yield
    finally:
        _active_table.reset(token)


def get_template(string_id: str, count: object = None) -> str:
    """Return the entry `string_id`. `count` selects the form of an entry that has several."""
    table = _active_table.get() or load_default_strings()
    if string_id in table:
        return table[string_id]
    if count == 0 and f"{string_id}.zero" in table:
        return table[f"{string_id}.zero"]
    return table[f"{string_id}.one" if count == 1 else f"{string_id}.other"]


def format_string(string_id: str, /, **values: object) -> str:
    """Return the entry `string_id` with its placeholders replaced by `values`.

    Do not call this at import time or cache its result: `use_strings` changes the table.
    """
    return get_template(string_id, values.get("count")).format_map(values)
