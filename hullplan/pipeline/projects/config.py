"""Parsing of a maps.toml into map and zine configurations."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec.structs import fields, replace

from hullplan.model.base import FrozenStruct
from hullplan.model.brief import AssetPaths, Brief, OptionalText
from hullplan.model.errors import InputError
from hullplan.pipeline.config_files import (
    add_error_context,
    compute_input_hash,
    compute_theme_fingerprint,
    resolve_asset_paths,
    resolve_theme_paths,
)
from hullplan.pipeline.options import (
    RenderOptions,
    find_explicit_options,
    normalize_keywords,
    parse_options,
)
from hullplan.publish.zine.options import ZineOptions
from hullplan.storage.files import (
    MAX_TOML_BYTES,
    convert_input,
    read_bytes,
    read_toml,
    resolve_relative_file,
)
from hullplan.storage.slug import create_slug

_UNIVERSAL_KEYS = ("kind", "seed", "name", "condition", "finds")
_CONDITIONAL_KEYS = {"dice", "tables", *(f.encode_name for f in fields(Brief))} - {*_UNIVERSAL_KEYS}

MAX_MAPS = 1000
_TILE_LAYOUTS = frozenset({"sheets", "cutouts", "poster"})  # mutually exclusive


def select_choice_defaults(
    defaults: Mapping[str, object],
    table: Mapping[str, object],
    resolve_paths: Callable[[AssetPaths], AssetPaths],
) -> dict[str, object]:
    """Return `defaults` without the choices that conflict with the map's own `table`.

    A value that is invalid for every kind of site is kept, so that generation reports it.
    """
    keys = [key for key in defaults if key in _CONDITIONAL_KEYS and key not in table]
    if not keys:
        return dict(defaults)
    # Imported here: most projects have no such default, and an up-to-date build rolls nothing.
    from hullplan.kinds import SITE_KINDS
    from hullplan.pipeline.generation.generator import resolve_kind, roll_programme

    def is_valid(keywords: Mapping[str, object]) -> bool:
        try:
            brief = parse_options(Brief, keywords)
            asset_paths = resolve_paths(parse_options(AssetPaths, keywords))
            brief, _ = resolve_kind(replace(brief, seed=brief.seed or "defaults"), asset_paths)
            roll_programme(brief, asset_paths)
        except InputError:
            return False
        return True

    def is_valid_for_any_kind(key: str) -> bool:
        context = {"room": [{"name": "Lab"}]} if key == "rest" else {}
        return any(is_valid({"kind": kind, key: defaults[key], **context}) for kind in SITE_KINDS)

    if is_valid({**defaults, **table}):
        return dict(defaults)
    selected_defaults = {key: value for key, value in defaults.items() if key not in keys}
    invalid_defaults = {}
    # The room list comes first, since `rest` and `link` depend on it.
    for key in sorted(keys, key=lambda key: key != "room"):
        if is_valid({**selected_defaults, key: defaults[key], **table}):
            selected_defaults[key] = defaults[key]
        elif not is_valid_for_any_kind(key):
            invalid_defaults[key] = defaults[key]
    return selected_defaults | invalid_defaults


class _ProjectFile(FrozenStruct, frozen=True):
    """The top-level tables of a maps.toml."""

    map: list[dict[str, Any]] | dict[str, Any] = []  # noqa: RUF012 (msgspec copies it)
    zine: list[dict[str, Any]] | dict[str, Any] = []  # noqa: RUF012
    defaults: dict[str, Any] = {}  # noqa: RUF012


class _OutputOptions(FrozenStruct, frozen=True):
    """The key that names the output directory of a map or zine."""

    folder: Annotated[
        OptionalText, msgspec.Meta(description="The pack's directory in the build.")
    ] = None


class _ZineSourceOptions(FrozenStruct, frozen=True):
    """The key that names a zine's source file."""

    file: Annotated[str, msgspec.Meta(description="A zine's TOML file, or a site file.")]


class MapConfig(NamedTuple):
    """One [[map]] table."""

    project_path: Path
    label: str
    directory_name: str
    brief: Brief
    asset_paths: AssetPaths
    style: RenderOptions
    explicit_options: frozenset[str]  # the drawing options that do not come from [defaults]

    def hash_inputs(self) -> str:
        """Return a hash of all the inputs that determine the pack's files."""
        asset_contents = [
            read_bytes(Path(name), MAX_TOML_BYTES) for name in self.asset_paths.list_paths()
        ]
        theme_fingerprint = compute_theme_fingerprint(self.style.theme)
        return compute_input_hash(
            self.brief,
            self.asset_paths,
            self.style,
            sorted(self.explicit_options),
            asset_contents,
            theme_fingerprint,
        )


class ZineBuildConfig(NamedTuple):
    """One [[zine]] table."""

    project_path: Path
    label: str
    directory_name: str
    source_path: Path
    options: dict[str, object]  # these override the options in the zine's file


def read_project(project_path: Path) -> list[MapConfig | ZineBuildConfig | InputError]:
    """Return each table's configuration or its InputError, so that one error stops no other."""
    project = convert_input(read_toml(project_path), _ProjectFile, project_path)
    tables = [
        (kind, number, table)
        for kind, entries in (("map", project.map), ("zine", project.zine))
        for number, table in enumerate(entries if isinstance(entries, list) else [entries], 1)
    ]
    if not 0 < len(tables) <= MAX_MAPS:
        fix = f"Give it 1 to {MAX_MAPS} [[map]] or [[zine]] tables."
        raise InputError(f"has {len(tables)} maps", fix, project_path)
    with add_error_context(project_path, "defaults"):
        defaults = normalize_keywords(project.defaults, Brief, AssetPaths, RenderOptions)
    configs: list[MapConfig | ZineBuildConfig | InputError] = []
    labels_by_directory: dict[str, str] = {}
    for kind, number, table in tables:
        try:
            with add_error_context(project_path, label := f"{kind} {number}"):
                config = (
                    _parse_map_config(project_path, label, defaults, table)
                    if kind == "map"
                    else _parse_zine_config(project_path, label, table)
                )
                first_label = labels_by_directory.setdefault(config.directory_name, label)
                if first_label != label:
                    problem = f'"{config.directory_name}" is already used by {first_label}'
                    raise InputError(problem, f"Give each {kind} its own folder.", field="folder")
            configs.append(config)
        except InputError as error:
            configs.append(error)
    return configs


def _parse_map_config(
    project_path: Path, label: str, defaults: dict[str, object], table: dict[str, Any]
) -> MapConfig:
    explicit_keywords = normalize_keywords(table, Brief, AssetPaths, RenderOptions, _OutputOptions)
    explicit_options = find_explicit_options(explicit_keywords)
    if explicit_options & _TILE_LAYOUTS:
        defaults = {name: value for name, value in defaults.items() if name not in _TILE_LAYOUTS}
    defaults = select_choice_defaults(
        defaults, explicit_keywords, partial(resolve_asset_paths, project_path)
    )
    keywords = defaults | explicit_keywords
    brief, style = parse_options(Brief, keywords), parse_options(RenderOptions, keywords)
    asset_paths = resolve_asset_paths(project_path, parse_options(AssetPaths, keywords))
    directory_name = create_slug(
        parse_options(_OutputOptions, keywords).folder or brief.name or brief.seed or label
    )
    if style.theme and Path(style.theme).suffix:
        style = replace(style, theme=str(resolve_relative_file(project_path, style.theme, "theme")))
    # Builds must be reproducible, so the default seed is the directory name.
    return MapConfig(
        project_path,
        label,
        directory_name,
        replace(brief, seed=brief.seed or directory_name),
        asset_paths,
        style,
        explicit_options,
    )


def _parse_zine_config(project_path: Path, label: str, table: dict[str, Any]) -> ZineBuildConfig:
    keywords = resolve_theme_paths(
        project_path, normalize_keywords(table, _ZineSourceOptions, _OutputOptions, ZineOptions)
    )
    source_path = resolve_relative_file(
        project_path, parse_options(_ZineSourceOptions, keywords).file, "file"
    )
    directory_name = create_slug(parse_options(_OutputOptions, keywords).folder or source_path.stem)
    options = {key: value for key, value in keywords.items() if key not in ("file", "folder")}
    return ZineBuildConfig(project_path, label, directory_name, source_path, options)
