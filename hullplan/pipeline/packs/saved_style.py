"""Conversion of drawing options to and from their form in a pack's manifest."""

import os
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath

from msgspec.structs import fields, replace

from hullplan.model.errors import InputError
from hullplan.pipeline.options import RenderOptions, parse_options
from hullplan.storage.output_directory import MANIFEST_NAME, Manifest, SavedOptions

# Later runs inherit these. All other options select output and apply to one run.
_PERSISTENT_OPTIONS = ("theme", "paper", "px", "grid", "zones", "ghost", "names", "live_text")
UNKNOWN_THEME = "<unknown>.toml"  # a theme file that version 0.1 used without storing its path
_SELECTION_OPTIONS = ("level", "for", "cutouts", "poster", "sheets")


def is_partial(options: Mapping[str, object]) -> bool:
    """Return whether `options` select only some of a format's files, or a variant of them."""
    return any(options.get(name) for name in _SELECTION_OPTIONS)


def filter_persistent_options(options: Mapping[str, object]) -> SavedOptions:
    return {name: options[name] for name in _PERSISTENT_OPTIONS if name in options}


def encode_options(style: RenderOptions, directory: Path) -> SavedOptions:
    """Return the non-default options of `style`, with a theme file relative to `directory`."""
    options: SavedOptions = {
        field.encode_name: list(value) if isinstance(value, tuple) else value
        for field in fields(RenderOptions)
        if (value := getattr(style, field.name)) != field.default and field.name != "as_"
    }
    if style.theme and Path(style.theme).suffix:
        theme_path, base = Path(style.theme).resolve(), directory.resolve()
        if theme_path.anchor == base.anchor:
            theme_path = Path(os.path.relpath(theme_path, base))
        options["theme"] = theme_path.as_posix()
    return options


def decode_options(options: Mapping[str, object], directory: Path) -> RenderOptions:
    """Return the `RenderOptions` for `options` from the manifest in `directory`."""
    theme = options.get("theme")
    if isinstance(theme, str) and Path(theme).suffix:
        theme_path = find_theme_file(theme, directory)
        if theme_path is None:
            problem = f'this pack was drawn with the theme file "{theme}", which is missing'
            if theme == UNKNOWN_THEME:
                problem = "this pack was drawn with a theme file whose path it does not store"
            fix = "Give its path or another theme with --theme, or use --reset-style."
            raise InputError(problem, fix, directory / MANIFEST_NAME)
        options = {**options, "theme": str(theme_path)}
    try:
        return parse_options(RenderOptions, options)
    except InputError as error:
        fix = "Restore the file, or delete it and draw again with --force."
        raise InputError(error.problem, fix, directory / MANIFEST_NAME, error.field) from None


def find_theme_file(theme: str, directory: Path) -> Path | None:
    """Return the file for a stored `theme` path. Network paths are never opened."""
    if PureWindowsPath(theme).drive.startswith("\\\\"):
        return None
    path = directory / theme
    return path if os.path.isfile(path) else None  # noqa: PTH113 (False for any invalid path)


def replace_missing_themes(manifest: Manifest, directory: Path, style: RenderOptions) -> Manifest:
    """Return `manifest` with the theme of `style` in place of each theme file that is missing."""
    replacement = encode_options(RenderOptions(theme=style.theme), directory)

    def replace_theme(options: SavedOptions | None) -> SavedOptions | None:
        theme = str((options or {}).get("theme", ""))
        if not options or not Path(theme).suffix or find_theme_file(theme, directory):
            return options
        return {name: value for name, value in options.items() if name != "theme"} | replacement

    files = {n: replace(e, options=replace_theme(e.options)) for n, e in manifest.files.items()}
    return replace(manifest, files=files, style=replace_theme(manifest.style))


def find_saved_style(manifest: Manifest, format: str) -> SavedOptions:
    """Return the persistent options of the pack's files of `format`, or else of the pack."""
    for entry in manifest.files.values():
        if entry.format == format and entry.options is not None and not is_partial(entry.options):
            return filter_persistent_options(entry.options)
    return manifest.style or {}
