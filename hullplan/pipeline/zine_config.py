"""Read a zine's TOML file or derive one from a site file, and hash the files that it uses."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from hullplan.model.base import FrozenStruct
from hullplan.model.brief import AssetPaths, Brief, OptionalText, TextList
from hullplan.model.errors import ErrorCollector, InputError, ProblemList
from hullplan.model.text import normalize_token
from hullplan.pipeline.config_files import (
    add_error_context,
    compute_file_fingerprints,
    compute_input_hash,
    compute_theme_fingerprint,
    resolve_asset_paths,
    resolve_theme_paths,
)
from hullplan.pipeline.options import normalize_keywords, parse_options
from hullplan.publish.zine.options import ZineOptions
from hullplan.publish.zine.source.markdown_syntax import list_image_paths
from hullplan.storage.files import (
    MAX_TOML_BYTES,
    convert_input,
    normalize_key,
    read_text,
    read_toml,
    resolve_relative_file,
)
from hullplan.storage.slug import create_slug

if TYPE_CHECKING:  # an up-to-date build need not load the geometry
    from hullplan.model.site import Site

_SITE_HEADER_PATTERN = re.compile(r"\s*\[\[?\s*site\s*\]", re.IGNORECASE)
_KEY_PATTERN = re.compile(r"""\s*+(?:\[+\s*site\.)?["']?([\w -]++)["']?\s*[=.\]]""")

MAX_TEXT_BYTES = 1_000_000
TEXT_SUFFIXES = (".md", ".markdown", ".txt")
MAX_SITES = 20
MAX_PARTS = 200
MAX_TITLE_LENGTH = 120  # characters; also for the subtitle and the author
GENERATED_PARTS = ("contents", "legend", "handouts", "notes", "credits")

_UndocumentedValue = Annotated[OptionalText, Meta()]
_UndocumentedValues = Annotated[TextList, Meta()]


@contextlib.contextmanager
def add_line_context(file: Path) -> Iterator[None]:
    """Add `file` and the relevant line number, which the TOML reader discards, to an InputError."""
    try:
        with add_error_context(file):
            yield
    except InputError as error:
        if isinstance(error.problem, ProblemList):  # no single line applies
            raise
        if error.file != file or not file.is_file() or not (line := _find_error_line(file, error)):
            raise
        field = ": ".join(filter(None, (f"line {line}", error.field)))
        raise InputError(error.problem, error.fix, file, field) from None


def _find_error_line(file: Path, error: InputError) -> int | None:
    """Return the line of the value that `error` quotes, or else of its key, or None."""
    field_match = re.match(r"(?:site (\d+)(?:: )?)?(\w*)", error.field)
    assert field_match
    quoted = re.findall(r'"([^"]+)"', error.problem)[:1]
    key_names = [normalize_key(name) for name in (field_match[2], *quoted) if name]
    table_number, lines = 0, []
    for number, line in enumerate(read_text(file, MAX_TOML_BYTES).split("\n"), 1):
        if _SITE_HEADER_PATTERN.match(line):
            table_number += 1
        if table_number == int(field_match[1] or 0):
            key = _KEY_PATTERN.match(line)
            lines.append((number, normalize_key(key[1]) if key else "", line))
    start = next((number for name in key_names for number, key, _ in lines if key == name), None)
    if start is None:
        return None
    values = (n for n, _, line in lines if n >= start and any(f'"{q}"' in line for q in quoted))
    return next(values, start)


class ZineFrontMatter(FrozenStruct, frozen=True, kw_only=True):
    """The keys that only a zine's TOML file can set."""

    title: _UndocumentedValue = None
    subtitle: _UndocumentedValue = None
    author: _UndocumentedValue = None
    blurb: _UndocumentedValue = None  # Markdown
    cover: _UndocumentedValue = None  # a picture, or a site's id
    back_cover: _UndocumentedValue = None
    copyright: _UndocumentedValue = None  # a Markdown file
    order: _UndocumentedValues = ()


class ZineSiteOptions(FrozenStruct, frozen=True, kw_only=True):
    """The keys of a [[site]] table that are neither generation options nor asset paths."""

    id: _UndocumentedValue = None
    file: _UndocumentedValue = None
    text: _UndocumentedValue = None
    subtitle: _UndocumentedValue = None
    level: _UndocumentedValues = ()
    omit: _UndocumentedValues = ()


class ZineSiteConfig(NamedTuple):
    """One [[site]] table."""

    id: str
    label: str
    options: ZineSiteOptions
    saved_site: "Path | Site | None"
    brief: Brief
    asset_paths: AssetPaths
    maps: dict[str, str]


class ZineConfig(NamedTuple):
    """A parsed zine file."""

    path: Path
    front_matter: ZineFrontMatter
    options: ZineOptions
    sites: list[ZineSiteConfig]

    def iter_referenced_paths(self) -> Iterator[Path]:
        """Yield every path that the configuration names. Some may not exist."""
        front = self.front_matter
        names = [front.cover, front.back_cover, front.copyright, *front.order]
        for site in self.sites:
            names += [site.options.text, *site.maps.values()]
            yield from map(Path, site.asset_paths.list_paths())
            yield from [site.saved_site] if isinstance(site.saved_site, Path) else []
        yield from (
            resolve_relative_file(self.path, name, "")
            for name in names
            if name and Path(name).suffix
        )


def read_zine_config(source: "Path | Site", overrides: Mapping[str, object]) -> ZineConfig:
    """Read the zine that `source` describes.

    `overrides` are `ZineOptions` that replace the file's.
    """
    override_values = normalize_keywords(overrides, ZineOptions)
    parse_options(
        ZineOptions, override_values
    )  # validate first, so that errors do not cite the file
    path = source if isinstance(source, Path) else Path("site.json")
    if path.suffix.lower() == ".json":
        site = ZineSiteConfig("site", "", ZineSiteOptions(), source, Brief(), AssetPaths(), {})
        return ZineConfig(
            path, ZineFrontMatter(), parse_options(ZineOptions, override_values), [site]
        )
    return _parse_zine_table(path, read_toml(path), override_values)


def _parse_zine_table(
    path: Path, table: dict[str, Any], override_values: dict[str, object]
) -> ZineConfig:
    sites = table.pop("site", [])
    with add_line_context(path):
        sites = sites if isinstance(sites, list) else [sites]
        sites = convert_input(sites, list[dict[str, Any]], path, "site")
    errors = ErrorCollector(path)
    with errors.collect_error(), add_line_context(path):
        keywords = resolve_theme_paths(
            path, normalize_keywords(_resolve_key_aliases(table), ZineFrontMatter, ZineOptions)
        )
        front, options = (
            parse_options(ZineFrontMatter, keywords),
            parse_options(ZineOptions, keywords | override_values),
        )
        _validate_front_matter(front)
    if not 0 < len(sites) <= MAX_SITES:
        fix = f"Give it 1 to {MAX_SITES} [[site]] tables."
        errors.errors.append(InputError(f"has {len(sites)} sites", fix))
        errors.raise_errors()
    site_configs: list[ZineSiteConfig] = []
    for number, site_table in enumerate(sites, 1):
        with (
            errors.collect_error(),
            add_line_context(path),
            add_error_context(path, label := f"site {number}"),
        ):
            site_config = _parse_site_table(path, label, site_table)
            if normalize_token(site_config.id) in (
                *GENERATED_PARTS,
                *(normalize_token(other.id) for other in site_configs),
            ):
                raise InputError(
                    f'"{site_config.id}" is taken', "Give this site another id.", field="id"
                )
            site_configs.append(site_config)
    errors.raise_errors()
    return ZineConfig(path, front, options, site_configs)


def _resolve_key_aliases(table: Mapping[str, object]) -> dict[str, object]:
    """Return `table` with alternative spellings of keys replaced by the standard ones."""
    aliases = {"color": "colour", "levels": "level", "edition": "editions"}
    return {aliases.get(key, key): value for key, value in table.items()}


def _validate_front_matter(front: ZineFrontMatter) -> None:
    """Raise InputError if a title field or `front.order` exceeds its maximum length."""
    for key in ("title", "subtitle", "author"):
        if len(getattr(front, key) or "") > MAX_TITLE_LENGTH:
            raise InputError(
                f"is over {MAX_TITLE_LENGTH} characters long", "Shorten it.", field=key
            )
    if len(front.order) > MAX_PARTS:
        raise InputError(f"has over {MAX_PARTS} parts", "Join some of the texts.", field="order")


def _parse_site_table(path: Path, label: str, table: dict[str, Any]) -> ZineSiteConfig:
    maps = convert_input(table.pop("maps", {}), dict[str, str], None, "maps")
    keywords = normalize_keywords(_resolve_key_aliases(table), ZineSiteOptions, Brief, AssetPaths)
    site_options, brief = parse_options(ZineSiteOptions, keywords), parse_options(Brief, keywords)
    asset_paths = resolve_asset_paths(path, parse_options(AssetPaths, keywords))
    if site_options.file and (msgspec.to_builtins(brief) or asset_paths.list_paths()):
        fix = "Remove the options, or remove `file` to roll the site here."
        raise InputError("a saved site takes no generation options", fix, field="file")
    name = site_options.id or (
        Path(site_options.file).stem if site_options.file else brief.name or brief.seed or label
    )
    saved_path = (
        resolve_relative_file(path, site_options.file, "file") if site_options.file else None
    )
    # A zine must be reproducible, so a missing seed is derived from the name.
    brief = replace(brief, seed=brief.seed or create_slug(name))
    return ZineSiteConfig(name.strip(), label, site_options, saved_path, brief, asset_paths, maps)


def resolve_image_path(zine_path: Path, text_path: Path, name: str) -> Path:
    """Resolve `name` relative to `text_path`. It must lie within the directory of `zine_path`."""
    try:
        return resolve_relative_file(
            zine_path, str(text_path.resolve().parent / name.replace("\\", "/")), ""
        )
    except InputError as error:
        is_outside = "outside" in error.problem.rpartition('"')[2]
        problem = "is outside the zine's directory" if is_outside else "leads to no file"
        raise InputError(f'"{name}" {problem}', error.fix) from None


def hash_zine_inputs(zine: ZineConfig) -> str:
    """Return a hash of the options, themes and files that determine the editions of `zine`."""
    files = [zine.path, *zine.iter_referenced_paths()]
    for text in [file for file in files if file.suffix.lower() in TEXT_SUFFIXES and file.is_file()]:
        for name in list_image_paths(read_text(text, MAX_TEXT_BYTES)):
            with contextlib.suppress(InputError):  # typesetting reports it, with its line
                files.append(resolve_image_path(zine.path, text, name))
    themes = [
        compute_theme_fingerprint(name) for name in (zine.options.theme, zine.options.art_theme)
    ]
    return compute_input_hash(
        zine.options, themes, compute_file_fingerprints(file for file in files if file.is_file())
    )
