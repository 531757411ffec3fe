"""Loading of built-in and user-defined symbols from TOML files."""

import re
import unicodedata
from collections import ChainMap
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any, get_args

from msgspec import Meta

from hullplan.furnish.symbols.compiler import LazySymbolMap, compile_parts
from hullplan.furnish.symbols.fitted import SymbolCatalogue
from hullplan.geometry.paths import sample_path_points
from hullplan.geometry.points import compute_bounds
from hullplan.model.base import FrozenStruct
from hullplan.model.errors import ErrorCollector, InputError, format_suggestion
from hullplan.model.symbol import Bulk, Symbol
from hullplan.storage.files import convert_input, normalize_key, read_builtin_toml, read_toml

ART_DIRECTORY = Path(__file__).with_name("art")
MOTIFS_FILE = ART_DIRECTORY / "motifs.toml"  # details shared by symbols; not furniture

MAX_SYMBOLS = 500  # in one user's file
MAX_FILE_STEPS = 500_000
MAX_OVERHANG = 0.02  # squares by which art may exceed its declared size

SideLength = Annotated[float, Meta(ge=0.05, le=40)]
Capacity = Annotated[int, Meta(ge=0, le=100)]


class _SymbolDefinition(FrozenStruct, frozen=True):
    """One table of a symbol file, before its `parts` are compiled."""

    size: tuple[SideLength, SideLength]
    parts: Annotated[str, Meta(max_length=100_000)]
    name: Annotated[str, Meta(max_length=60)] = ""
    bulk: Bulk = "solid"
    round: bool = False
    beds: Capacity = 0
    seats: Capacity = 0


def _read_built_in_files(files: Sequence[Path]) -> Mapping[str, Symbol]:
    """Parse the packaged `files`. Each symbol is compiled when it is first used."""
    sources = {
        key: (table, file)
        for file in files
        for key, table in read_builtin_toml(file, dict[str, Any]).items()
    }
    return LazySymbolMap(
        sources, lambda key: _compile_symbol(key, *sources[key], _build_use_scope({}))
    )


@cache
def _load_listed_symbols() -> Mapping[str, Symbol]:
    return _read_built_in_files(
        sorted(file for file in ART_DIRECTORY.glob("*.toml") if file != MOTIFS_FILE)
    )


@cache
def _load_built_in_symbols(include_fitted_art: bool) -> Mapping[str, Symbol]:
    return SymbolCatalogue(_load_listed_symbols(), _build_use_scope({}), include_fitted_art)


@cache
def _load_motifs() -> Mapping[str, Symbol]:
    return _read_built_in_files([MOTIFS_FILE])


def _merge_symbol_maps(*maps: Any) -> Mapping[str, Symbol]:
    """Return a lazy view of `maps` in which the first that has an id takes precedence."""
    return ChainMap(*maps)


def _build_use_scope(user_symbols: Mapping[str, Symbol]) -> Mapping[str, Symbol]:
    """Return the symbols that a `use` line may name: the user's, built-in ones and motifs."""
    return _merge_symbol_maps(user_symbols, _load_listed_symbols(), _load_motifs())


def load_symbols(
    files: Sequence[Path] = (), *, include_fitted_art: bool = True
) -> Mapping[str, Symbol]:
    """Return every symbol by id. `files` override built-in symbols and earlier files.

    A caller that draws nothing saves time with `include_fitted_art=False`.
    """
    built_in_symbols = _load_built_in_symbols(include_fitted_art)
    if not files:
        return built_in_symbols
    return _merge_symbol_maps(*reversed([read_symbols(file) for file in files]), built_in_symbols)


def read_symbols(file: Path) -> dict[str, Symbol]:
    """Compile and validate the symbols of a user's `file`. Raise InputError for invalid ones."""
    tables = read_toml(file)
    if not 1 <= len(tables) <= MAX_SYMBOLS:
        fix = f"Give it 1 to {MAX_SYMBOLS}, each a table such as [my_crate] with size and parts."
        raise InputError(f"holds {len(tables)} symbols", fix, file)
    symbols: dict[str, Symbol] = {}
    step_count, errors = 0, ErrorCollector(file)
    for key, table in tables.items():
        with errors.collect_error():
            if not re.fullmatch(r"[a-z][a-z0-9_]{0,59}", key):
                fix = "Start with a letter, and use up to 60 of a-z, 0-9 and underscores."
                raise InputError("is not a usable id", fix, file, key)
            if not isinstance(table, dict):
                raise InputError(
                    "is not a symbol", "Put it under a heading like [my_crate].", file, key
                )
            table["bulk"] = bulk = normalize_key(str(table.get("bulk", "solid")))
            if bulk not in get_args(Bulk):
                fix = format_suggestion(bulk, get_args(Bulk))
                raise InputError(f'"{bulk}" is not a bulk', fix, file, f"{key}.bulk")
            symbols[key] = symbol = _compile_symbol(key, table, file, _build_use_scope(symbols))
            step_count += sum(len(part.path) for part in symbol.parts)
            if step_count <= MAX_FILE_STEPS:
                _validate_art_bounds(symbol, file, key)
        if step_count > MAX_FILE_STEPS:
            raise InputError(f"has over {MAX_FILE_STEPS} lines and curves", "Split it.", file)
    errors.raise_errors()
    return symbols


def _compile_symbol(key: str, table: object, file: Path, use_scope: Mapping[str, Symbol]) -> Symbol:
    definition = convert_input(table, _SymbolDefinition, file, key)
    try:
        parts = compile_parts(definition.parts, use_scope)
    except InputError as error:
        raise InputError(error.problem, error.fix, file, f"{key}.parts, {error.field}") from None
    if not parts:
        raise InputError(
            "draws nothing", "Add a line like: body rect 0 0 1 1", file, f"{key}.parts"
        )
    name = unicodedata.normalize("NFC", " ".join(definition.name.split()))
    return Symbol(
        name=name or key.replace("_", " ").capitalize(),
        size=definition.size,
        parts=parts,
        bulk=definition.bulk,
        round=definition.round,
        beds=definition.beds,
        seats=definition.seats,
    )


def _validate_art_bounds(symbol: Symbol, file: Path, key: str) -> None:
    """Raise InputError if the parts of `symbol` exceed its size by more than MAX_OVERHANG."""
    left, top, right, bottom = compute_bounds(
        [p for part in symbol.parts for p in sample_path_points(part.path)]
    )
    width, depth = 2 * max(-left, right), 2 * max(-top, bottom)
    if max(width - symbol.size[0], depth - symbol.size[1]) > 2 * MAX_OVERHANG:
        problem = f"is too small for the art, which needs [{width:g}, {depth:g}]"
        fix = "Enlarge it, or draw nearer to 0 0, which is the symbol's centre."
        raise InputError(problem, fix, file, f"{key}.size")
