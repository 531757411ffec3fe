"""The public Python API.

Keywords are the command's options, with a trailing `_` for as, for and with. The editor and the
typesetter are imported on first use, since rolling and drawing need neither.
"""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from hullplan import audit
from hullplan.model.brief import AssetPaths, Brief
from hullplan.model.errors import InputError, LostWorkError
from hullplan.model.site import Site
from hullplan.pipeline.generation.generator import (
    collect_site_symbols,
    generate_site,
    list_generation_notes,
)
from hullplan.pipeline.loading import load
from hullplan.pipeline.options import (
    RenderOptions,
    find_explicit_options,
    normalize_keywords,
    parse_options,
)
from hullplan.pipeline.packs.writer import choose_new_directory, write_pack
from hullplan.pipeline.workers import ProgressCallback, ignore_progress
from hullplan.rules.names import generate_seed
from hullplan.storage.site_file import read_site

__all__ = ["InputError", "LostWorkError", "Site", "check", "draw", "edit", "load", "roll", "zine"]


def roll(
    kind: str | None = None, *, report: Callable[[str], None] | None = None, **choices: object
) -> Site:
    """Roll, lay out, furnish and check a site. Its seed is `site.brief.seed`.

    Notes, such as guessed room purposes, go to `report`, or else are issued as warnings.
    """
    keywords = {
        "seed": generate_seed(),
        **normalize_keywords({"kind": kind, **choices}, Brief, AssetPaths),
    }
    site = generate_site(parse_options(Brief, keywords), parse_options(AssetPaths, keywords))
    for note in list_generation_notes(site):
        (report or partial(warnings.warn, stacklevel=2))(note)
    return site


def check(site: Site | str | Path) -> list[audit.Fault]:
    """Return the audit faults of a site or a site file. The list is empty if it is valid."""
    site = site if isinstance(site, Site) else read_site(Path(site))
    return audit.check(site, collect_site_symbols(site))


def draw(
    site: Site | str | Path,
    out: str | Path | None = None,
    *,
    force: bool = False,
    reset_style: bool = False,
    jobs: int | None = 1,
    progress: ProgressCallback = ignore_progress,
    report: Callable[[str], None] | None = None,
    **drawing: object,
) -> list[Path]:
    """Write a map pack for a site or a site file, and return the files written.

    `out` defaults to the site file's directory, or to a new directory named after the site. Options
    that are not given come from the pack's saved style, unless `reset_style` is true. Files that an
    edit has outdated are redrawn with the options that made them.
    """
    keywords = normalize_keywords(drawing, RenderOptions)
    style = parse_options(RenderOptions, keywords)
    if isinstance(site, Site):
        source, directory = None, Path(out) if out else choose_new_directory(site)
    else:
        source = Path(site)
        site, directory = load(source), Path(out) if out else source.parent
    return write_pack(
        site,
        style,
        directory,
        explicit_options=find_explicit_options(keywords),
        reset_style=reset_style,
        source=source,
        force=force,
        jobs=jobs,
        progress=progress,
        report=report,
    )


def edit(
    site: Site | str | Path,
    operation: str | Sequence[Any] = "rename-site",
    /,
    *,
    force: bool = False,
    **fields: object,
) -> Site:
    """Edit a site, or a site file in place, and return the edited site.

    Name one operation and give its fields as keywords, or give a list of edits, each a dict with
    an "op". `kits`, `symbols` and `tables` name your own files, as they do for `roll`.
    An edit that would discard earlier edits raises LostWorkError, unless `force` is true.
    """
    from hullplan.pipeline import editing

    return editing.edit_site(site, operation, fields, force)


def zine(
    source: Site | str | Path,
    out: str | Path | None = None,
    *,
    force: bool = False,
    progress: ProgressCallback = ignore_progress,
    **options: object,
) -> list[Path]:
    """Typeset a zine's TOML file, or one site or site file, and return the files written.

    `out` defaults to a directory beside the file, named after the zine.
    """
    from hullplan.pipeline.zine import write_zine
    from hullplan.pipeline.zine_config import read_zine_config

    directory = Path(out) if out else None
    zine_config = read_zine_config(source if isinstance(source, Site) else Path(source), options)
    return write_zine(zine_config, directory, force=force, progress=progress)
