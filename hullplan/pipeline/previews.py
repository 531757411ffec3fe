"""Preview images: contact sheets of seeds and of themes, and the symbol catalogue."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import cast, get_args

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from hullplan.fonts import load_font_set
from hullplan.furnish.symbols import load_symbols
from hullplan.kinds import get_site_kind
from hullplan.model.brief import AssetPaths, Brief
from hullplan.model.errors import validate_count
from hullplan.model.site import Site
from hullplan.model.text import match_choice
from hullplan.pipeline.generation.generator import generate_site
from hullplan.pipeline.options import RenderOptions
from hullplan.pipeline.render_context import RenderContext
from hullplan.pipeline.workers import (
    ProgressCallback,
    choose_process_count,
    ignore_progress,
    run_calls,
)
from hullplan.publish.sheets.contact_sheets import draw_symbol_sheet, render_contact_sheet
from hullplan.render.backends.image_encoding import ImageFormat
from hullplan.render.backends.raster import render_image, render_pixels
from hullplan.render.bare_map import draw_bare_map
from hullplan.render.figures import draw_site_illustration
from hullplan.rules.names import generate_seed
from hullplan.storage.staging import write_file_atomically
from hullplan.themes import load_theme

MAX_THUMBNAILS = 200
_SYMBOL_SHEET_WIDTH = 4000

_CaptionedThumbnail = tuple[str, NDArray[np.uint8]]


def write_seed_preview(
    brief: Brief,
    asset_paths: AssetPaths,
    count: int,
    theme: str,
    out: Path,
    force: bool = False,
    jobs: int | None = 1,
    progress: ProgressCallback = ignore_progress,
) -> list[str]:
    """Write a contact sheet of `count` sites to `out`, and return their seeds.

    `brief.seed`, if set, is the prefix of each seed.
    """
    validate_count(count, MAX_THUMBNAILS, "count")
    loaded_theme, format = load_theme(theme), _parse_image_format(out)
    seeds = [f"{brief.seed}-{n + 1}" if brief.seed else generate_seed() for n in range(count)]
    side_px = 1000 if count <= 6 else 700 if count <= 48 else 400
    calls = [
        partial(_generate_thumbnail, replace(brief, seed=s), asset_paths, theme, side_px)
        for s in seeds
    ]

    def render_sheet() -> bytes:
        thumbnails = list(run_calls(calls, choose_process_count(jobs, 0.4 * count), progress))
        return render_contact_sheet(thumbnails, loaded_theme, format)

    write_file_atomically(out, render_sheet, force)
    return seeds


def write_theme_preview(themes: Sequence[str], out: Path, force: bool = False) -> None:
    """Write a contact sheet of one small colony in each of `themes` to `out`."""
    format = _parse_image_format(out)

    def render_sheet() -> bytes:
        site = generate_site(
            Brief(seed="themes", kind="colony", rooms=16, shape="l", underbelly="vents")
        )
        named_themes = zip(themes, map(load_theme, themes), strict=True)
        thumbnails = [
            (f"{t.name}\n{t.description}", render_thumbnail(site, name, 1100))
            for name, t in named_themes
        ]
        return render_contact_sheet(thumbnails, load_theme("ink"), format)

    write_file_atomically(out, render_sheet, force)


def write_symbol_catalogue(
    asset_paths: AssetPaths, theme: str, out: Path, force: bool = False
) -> None:
    """Write an image of all built-in and user-defined symbols to `out`."""
    loaded_theme, format = load_theme(theme), _parse_image_format(out)

    def render_sheet() -> bytes:
        sheet = draw_symbol_sheet(
            load_symbols([Path(name) for name in asset_paths.symbols]), loaded_theme
        )
        scale = _SYMBOL_SHEET_WIDTH / (sheet.box[2] - sheet.box[0])
        return render_image(
            sheet, loaded_theme.palette, load_font_set(loaded_theme.fonts), scale, format
        )

    write_file_atomically(out, render_sheet, force)


def _parse_image_format(out: Path) -> ImageFormat:
    extension = out.suffix.lower().removeprefix(".").replace("jpeg", "jpg")
    return cast(
        ImageFormat, match_choice(extension, get_args(ImageFormat), f"the extension of {out.name}")
    )


def _generate_thumbnail(
    brief: Brief, asset_paths: AssetPaths, theme: str, side_px: int
) -> _CaptionedThumbnail:
    site = generate_site(brief, asset_paths)
    facts = ", ".join(site.programme.facts)
    return f"{brief.seed}\n{site.name}: {facts}", render_thumbnail(site, theme, side_px)


def render_thumbnail(site: Site, theme: str, side_px: int) -> NDArray[np.uint8]:
    """Return the overview figure or largest level of `site`, `side_px` on its longer side."""
    context = RenderContext(site, RenderOptions(theme=theme))
    view, loaded_theme = context.get_view("gm"), context.get_theme(on_paper=False)
    generator = get_site_kind(site.programme.kind).generator
    shows_figure = generator.prefers_figure_thumbnail(site.programme)
    drawing = draw_site_illustration(view, loaded_theme) if shows_figure else None
    if drawing is None:
        view = context.get_view("player")
        level = max(view.levels, key=lambda level: len(level.spaces))
        drawing = draw_bare_map(
            view, level, loaded_theme, context.create_plan_options("player", on_paper=False)
        )
    left, top, right, bottom = drawing.box
    scale = side_px / max(right - left, bottom - top)
    return render_pixels(drawing, loaded_theme.palette, context.get_fonts(on_paper=False), scale)
