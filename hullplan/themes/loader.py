"""Parsing of a theme file, and merging with the built-in theme that it extends."""

import functools
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

import msgspec

from hullplan.fonts import FontConfig, FontRole
from hullplan.fonts.face import is_built_in_face, load_face
from hullplan.model.base import FrozenStruct, World
from hullplan.model.errors import ErrorCollector, InputError, format_suggestion
from hullplan.model.symbol import PaintRole
from hullplan.storage.files import convert_input, normalize_key, read_toml, resolve_relative_file
from hullplan.themes.theme import (
    NO_COLOUR,
    FloorMaterial,
    FloorStyle,
    Landform,
    PaintStyle,
    TerrainStyle,
    Theme,
    ThemeEffects,
    ThemeElement,
)

BUILT_IN_THEMES = ("ink", "photocopy", "blueprint", "terminal", "deck")
MAX_PAINT_STYLES = 8

StructT = TypeVar("StructT", bound=msgspec.Struct)
_TomlTable = dict[str, Any]


class _ThemeFile(FrozenStruct, frozen=True, kw_only=True):
    """The top level of a theme file, before its tables are validated."""

    extends: str | None = None
    name: str = ""
    description: str = ""
    fonts: _TomlTable = msgspec.field(default_factory=dict)
    palette: _TomlTable = msgspec.field(default_factory=dict)
    elements: _TomlTable = msgspec.field(default_factory=dict)
    roles: _TomlTable = msgspec.field(default_factory=dict)
    floors: _TomlTable = msgspec.field(default_factory=dict)
    grounds: _TomlTable = msgspec.field(default_factory=dict)
    effects: _TomlTable = msgspec.field(default_factory=dict)


_EMPTY_THEME = Theme(
    name="",
    description="",
    fonts=FontConfig(),
    palette={},
    elements={},
    roles={},
    floors={},
    grounds={},
    effects=ThemeEffects(),
)


def load_theme(name_or_path: str | Path) -> Theme:
    """Return a built-in theme by name, or load a user-defined one. Raises InputError if invalid."""
    if isinstance(name_or_path, str) and normalize_key(name_or_path) in BUILT_IN_THEMES:
        return _load_built_in_theme(normalize_key(name_or_path))
    path = Path(name_or_path)
    if not path.suffix:  # zines and maps.toml recognize a file by its suffix
        suggestion = format_suggestion(normalize_key(path.name), BUILT_IN_THEMES)
        fix = f"{suggestion} Or give the path of a .toml file."
        raise InputError(f'"{name_or_path}" is not a built-in theme', fix, field="theme")
    return _read_theme(path)


@functools.cache
def _load_built_in_theme(name: str) -> Theme:
    return _read_theme(
        Path(__file__).with_name(f"{name}.toml"), _EMPTY_THEME if name == "ink" else None
    )


def _read_theme(path: Path, base: Theme | None = None) -> Theme:
    """Return the theme at `path` merged over `base`, or over the theme that it extends if None."""
    file = convert_input(read_toml(path), _ThemeFile, path)
    if file == _ThemeFile():
        raise InputError("has no settings", 'Begin it with a line such as extends = "deck".', path)
    base = base or _load_built_in_theme(
        _parse_name(file.extends or "ink", BUILT_IN_THEMES, "a built-in theme", path, "extends")
    )
    errors = ErrorCollector(path)
    reader = _ThemeMerger(path, base.palette | _parse_palette(file.palette, path, errors), errors)
    floors = dict(base.floors)
    for purpose, overrides in file.floors.items():
        base_floor = floors.get(purpose) or floors.get("default")
        with errors.collect_error():
            floors[purpose] = reader.merge_struct(
                base_floor, overrides, FloorStyle, f"floors.{purpose}"
            )
    grounds = dict(base.grounds)
    for world, overrides in file.grounds.items():
        with errors.collect_error():
            _parse_name(world, get_args(World), "a world", path, "grounds")
            grounds[world] = reader.merge_struct(
                grounds.get(world), overrides, TerrainStyle, f"grounds.{world}"
            )
    with errors.collect_error():
        fonts = _resolve_fonts(
            reader.merge_struct(base.fonts, file.fonts, FontConfig, "fonts"), path
        )
    elements = reader.merge_paint_styles(
        base.elements, file.elements, get_args(ThemeElement), "elements"
    )
    roles = reader.merge_paint_styles(base.roles, file.roles, get_args(PaintRole), "roles")
    with errors.collect_error():
        effects = reader.merge_struct(base.effects, file.effects, ThemeEffects, "effects")
    errors.raise_errors()
    return Theme(
        name=file.name or path.stem,
        description=file.description or f"Based on {base.name}.",
        fonts=fonts,
        palette=reader.palette,
        elements=elements,
        roles=roles,
        floors=floors,
        grounds=grounds,
        effects=effects,
    )


def _parse_name(
    text: str, valid_names: tuple[str, ...], description: str, path: Path, field: str
) -> str:
    """Return the normalized `text`, or raise InputError if it is not in `valid_names`."""
    name = normalize_key(text)
    if name not in valid_names:
        fix = format_suggestion(name, valid_names) or "Check its spelling in docs/themes.md."
        raise InputError(f'"{text}" is not {description}', fix, path, field)
    return name


def _parse_palette(table: _TomlTable, path: Path, errors: ErrorCollector) -> dict[str, str]:
    """Return each colour of `table` as "#rrggbb", adding invalid ones to `errors`."""
    colours = {}
    for name, text in table.items():
        digits = re.fullmatch(r"#([0-9a-f]{3}|[0-9a-f]{6})", str(text).strip().lower())
        if not digits:
            fix = 'Write it in quotes as red, green and blue in hexadecimal, as in "#b7410e".'
            problem = f'"{text}" is not a colour'
            errors.errors.append(InputError(problem, fix, path, f"palette.{name}"))
            colours[name] = ""  # so that its uses are not reported too
            continue
        colours[name] = "#" + (
            digits[1] if len(digits[1]) == 6 else re.sub("(.)", r"\1\1", digits[1])
        )
    return colours


def _resolve_fonts(config: FontConfig, path: Path) -> FontConfig:
    """Return `config` with its font files validated and resolved relative to `path`."""

    def resolve_face(face: str, field: str) -> str:
        if is_built_in_face(face):
            return face
        file = (
            str(resolve_relative_file(path, face, f"fonts.{field}")) if Path(face).suffix else face
        )
        try:
            load_face(file)
        except InputError as error:
            problem = f'"{face}" {error.problem}' if error.file else error.problem
            raise InputError(problem, error.fix, path, f"fonts.{field}") from None
        return file

    return FontConfig(
        **{font: resolve_face(getattr(config, font), font) for font in get_args(FontRole)},
        fallback=tuple(resolve_face(face, "fallback") for face in config.fallback),
    )


_COLOUR_KEYS = ("fill", "stroke", "colour", "low", "high", "patch", "stone", "dark", "bright")
_ENUM_VALUES_BY_KEY = {"material": get_args(FloorMaterial), "landform": get_args(Landform)}


class _ThemeMerger:
    """Merges one file's tables over those of its base theme, and validates the names in them."""

    def __init__(self, path: Path, palette: dict[str, str], errors: ErrorCollector) -> None:
        self.path, self.palette, self.errors = path, palette, errors

    def merge_struct(
        self, base: StructT | None, overrides: object, struct_type: type[StructT], field: str
    ) -> StructT:
        """Return `base` with the table `overrides` applied, as a `struct_type`."""
        if not isinstance(overrides, dict):
            fix = (
                f"Put its settings in braces, as in {{ {struct_type.__struct_fields__[0]} = ... }}."
            )
            raise InputError("is not a table", fix, self.path, field)
        table, errors = dict(overrides), ErrorCollector(self.path)
        base_values = msgspec.structs.asdict(base) if base else {}
        for key, value in overrides.items():
            with errors.collect_error():
                table[key] = self._normalize_value(key, value, struct_type, f"{field}.{key}")
        invalid_fields = {error.field for error in errors.errors}
        try:
            result = convert_input(base_values | table, struct_type, self.path, field)
        except InputError as error:
            errors.errors += [error] if error.field not in invalid_fields else []
        errors.raise_errors()
        return result

    def _normalize_value(
        self, key: str, value: object, struct_type: type[StructT], field: str
    ) -> object:
        """Return `value` with the colour and material names in it validated and normalized."""
        if key == "others" and struct_type is FloorStyle:
            names = convert_input(value, tuple[str, ...], self.path, field)
            return [self._parse_colour_name(name, False, field) for name in names]
        if isinstance(value, str) and (
            key in _COLOUR_KEYS or (key == "light" and struct_type is FloorStyle)
        ):
            return self._parse_colour_name(value, struct_type is PaintStyle, field)
        if isinstance(value, str) and key in _ENUM_VALUES_BY_KEY:
            return _parse_name(value, _ENUM_VALUES_BY_KEY[key], f"a {key}", self.path, field)
        return value

    def merge_paint_styles(
        self,
        base: Mapping[str, tuple[PaintStyle, ...]],
        table: _TomlTable,
        valid_names: tuple[str, ...],
        field: str,
    ) -> dict[str, tuple[PaintStyle, ...]]:
        """Merge `table` over `base`.

        A table overrides the first paint style; a list replaces them all.
        """
        paints = dict(base)
        for name, overrides in table.items():
            with self.errors.collect_error():
                _parse_name(name, valid_names, f"one of the {field}", self.path, field)
                entry_field = f"{field}.{name}"
                if not isinstance(overrides, list):
                    first_style, *other_styles = paints.get(name) or (PaintStyle(),)
                    paints[name] = (
                        self.merge_struct(first_style, overrides, PaintStyle, entry_field),
                        *other_styles,
                    )
                elif len(overrides) > MAX_PAINT_STYLES:
                    fix = f"Keep at most {MAX_PAINT_STYLES}."
                    raise InputError(f"has {len(overrides)} coats", fix, self.path, entry_field)
                else:
                    paints[name] = tuple(
                        self.merge_struct(None, paint_style, PaintStyle, f"{entry_field}[{i}]")
                        for i, paint_style in enumerate(overrides)
                    )
        return paints

    def _parse_colour_name(self, text: str, allow_none: bool, field: str) -> str:
        name = normalize_key(text)
        if name in self.palette or (allow_none and name == NO_COLOUR):
            return name
        suggestion = format_suggestion(name, self.palette)
        fix = f"{suggestion} Name the colour under [palette], then use its name."
        raise InputError(f'"{text}" is not in the palette', fix.strip(), self.path, field)
