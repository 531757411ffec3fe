"""Typesetting of a zine and writing of its editions."""

import contextlib
import functools
from pathlib import Path
from typing import cast, get_args

from hullplan.model.errors import InputError, combine_errors
from hullplan.model.site import Site
from hullplan.model.text import match_choice, normalize_token, split_list_option
from hullplan.pipeline.config_files import add_error_context
from hullplan.pipeline.generation.generator import generate_site
from hullplan.pipeline.loading import load
from hullplan.pipeline.workers import ProgressCallback, ignore_progress
from hullplan.pipeline.zine_config import (
    ZineConfig,
    ZineSiteConfig,
    add_line_context,
    read_zine_config,
)
from hullplan.pipeline.zine_manuscript import build_manuscript
from hullplan.publish.press.editions import render_edition_files
from hullplan.publish.press.publication import COLOUR_EDITIONS, Edition, PrintOptions
from hullplan.publish.zine.booklet import typeset_booklet
from hullplan.publish.zine.options import MAX_PAGES, ZineOptions
from hullplan.publish.zine.pamphlet import typeset_pamphlet
from hullplan.storage.files import convert_input
from hullplan.storage.output_directory import ManifestEntry, OutputDirectory
from hullplan.storage.site_file import encode_site
from hullplan.storage.slug import create_slug
from hullplan.storage.staging import create_staging_directory, stage_file

_COLOUR_SPACE_ALIASES = {
    "srgb": "srgb",
    "rgb": "srgb",
    "grey": "grey",
    "gray": "grey",
    "cmyk": "cmyk",
}
_MIN_PAGE_COUNT = 8


def write_zine(
    zine: ZineConfig,
    out: Path | None,
    *,
    input_hash: str = "",
    force: bool = False,
    progress: ProgressCallback = ignore_progress,
) -> list[Path]:
    """Write the editions of `zine` and the sites generated for it, and return their paths."""
    with _add_zine_error_context(zine):
        editions, printing = _parse_print_options(zine.options)
        _validate_option_effects(zine, editions, printing)
        step_count = len(zine.sites) + len(editions)
        sites: dict[str, Site] = {}
        for site_config in zine.sites:
            progress(len(sites), step_count)
            sites[site_config.id] = _load_or_generate_site(zine, site_config)
        manuscript = build_manuscript(zine, sites)
        stem = create_slug(manuscript.title)
        out = out or zine.path.parent / f"{stem}-zine"
        typeset_cached = functools.cache(lambda typeset: typeset(manuscript))
        new_entries: dict[str, ManifestEntry] = {}
        with create_staging_directory(out) as staging_directory:
            directory = OutputDirectory(out, force)

            def stage_output(name: str, format: str, content: bytes) -> None:
                new_entries[name] = ManifestEntry(
                    stage_file(staging_directory, name, content), format, zine.path.name, ""
                )

            for site_config in (
                site_config for site_config in zine.sites if not site_config.saved_site
            ):
                stage_output(
                    f"sites/{create_slug(site_config.id)}.json",
                    "site",
                    encode_site(sites[site_config.id]),
                )
            for completed_count, edition in enumerate(editions, len(sites)):
                progress(completed_count, step_count)
                publication = typeset_cached(
                    typeset_pamphlet if edition == "pamphlet" else typeset_booklet
                )
                for suffix, content in render_edition_files(publication, edition, printing):
                    stage_output(f"{stem}-{suffix}", edition, content)
            directory.commit_files(
                staging_directory,
                new_entries,
                lambda entry: entry.source == zine.path.name and entry.format in editions,
                input_hash,
            )
    return [out / name for name in new_entries]


def _add_zine_error_context(zine: ZineConfig) -> contextlib.AbstractContextManager[None]:
    """Return a context that adds the TOML file's line to errors, if `zine` has such a file."""
    return add_line_context(zine.path) if zine.sites[0].label else contextlib.nullcontext()


def _parse_editions(options: ZineOptions) -> list[Edition]:
    names = (
        match_choice(token, get_args(Edition), "editions")
        for token in split_list_option(options.editions)
    )
    return cast(list[Edition], list(dict.fromkeys(names)) or ["screen", "booklet"])


def _validate_option_effects(
    zine: ZineConfig, editions: list[Edition], printing: PrintOptions
) -> None:
    """Reject each option that affects none of `editions`.

    A key of the zine's file may instead affect one of the editions that the file selects, so that
    a run can be limited to another edition without changing the file.
    """
    options, front_matter = zine.options, zine.front_matter
    file_options = read_zine_config(zine.path, {}).options if zine.sites[0].label else ZineOptions()
    bound_editions = ("screen", "booklet", "press")
    bound_parts = {"contents", "handouts", "notes"} & set(map(normalize_token, front_matter.order))
    # The key, its value if that is not the default, and the editions that it affects.
    rules = (
        ("colour", printing.colour, COLOUR_EDITIONS[printing.colour]),
        ("flip", "long" if printing.flip == "long" else None, ("booklet", "pamphlet")),
        ("spine_bleed", None if printing.spine_bleed else "false", ("press",)),
        ("pages", options.pages, bound_editions),
        ("blurb", "a blurb" if front_matter.blurb else None, bound_editions),
        ("back_cover", front_matter.back_cover, bound_editions),
        ("order", ", ".join(sorted(bound_parts)), bound_editions),
    )
    errors = []
    for key, value, affected_editions in rules:
        is_from_file = getattr(options, key, None) == getattr(file_options, key, None)
        candidates = {*editions, *(_parse_editions(file_options) if is_from_file else ())}
        if value and candidates.isdisjoint(affected_editions):
            problem = f"{value} has no effect on editions={','.join(editions)}"
            fix = f"Remove it, or add {' or '.join(affected_editions)} to the editions."
            errors.append(InputError(problem, fix, field=key))
    if errors:
        raise combine_errors(errors, None)


def _parse_print_options(options: ZineOptions) -> tuple[list[Edition], PrintOptions]:
    """Return the editions and print settings in `options`, after validating its page count."""
    editions = _parse_editions(options)
    page_count = options.pages
    if page_count is not None and (
        page_count % 4 or not _MIN_PAGE_COUNT <= page_count <= MAX_PAGES
    ):
        fix = f"A folded sheet makes four pages: use a multiple of 4 from 8 to {MAX_PAGES}."
        raise InputError(f"{page_count} pages cannot be bound", fix, field="pages")
    printing = {
        "flip": match_choice(options.flip, ("short", "long"), "flip"),
        "colour": _COLOUR_SPACE_ALIASES[
            match_choice(options.colour, _COLOUR_SPACE_ALIASES, "colour")
        ],
        "spine_bleed": options.spine_bleed,
    }
    return editions, convert_input(printing, PrintOptions, None)


def _load_or_generate_site(zine: ZineConfig, site_config: ZineSiteConfig) -> Site:
    if isinstance(site_config.saved_site, Site):
        return site_config.saved_site
    with add_error_context(zine.path, site_config.label):
        return (
            load(site_config.saved_site)
            if site_config.saved_site
            else generate_site(site_config.brief, site_config.asset_paths)
        )
