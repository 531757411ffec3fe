"""The tiles format: true-scale printouts of levels, of rooms, and of a retouched SVG."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import shapely
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.points import Point
from hullplan.model.errors import InputError, format_suggestion
from hullplan.model.figure import Audience
from hullplan.model.site import Level, Space
from hullplan.model.text import format_count, match_choice, split_list_option
from hullplan.model.view import SEARCHED_SUFFIX, find_hidden_spaces, find_unsearched_spaces
from hullplan.pipeline.options import RenderOptions
from hullplan.pipeline.render_context import OutputFiles, RenderContext, RenderTask
from hullplan.publish.tiles.cutouts import (
    CutoutPlacement,
    RoomCutout,
    build_cutout_pages,
    pack_cutouts,
    split_into_cutouts,
)
from hullplan.publish.tiles.grid import (
    MIN_COUNTER_SIZE,
    TileLayout,
    choose_tile_layout,
    parse_square_size,
)
from hullplan.publish.tiles.ink_saving import limit_ink_coverage, load_ink_saving_theme
from hullplan.publish.tiles.pages import build_tile_pages, render_print_pdf, summarize_tiles
from hullplan.publish.tiles.poster import build_poster_page, compute_poster_window, summarize_poster
from hullplan.publish.tiles.printable_map import (
    PrintableMap,
    SquareMask,
    build_printable_map,
    compute_print_mask,
    remove_clipped_props,
)
from hullplan.render.drawing import Drawing
from hullplan.render.page import PAPER_SIZES
from hullplan.storage.output_directory import ManifestEntry, OutputDirectory
from hullplan.storage.slug import create_slug
from hullplan.storage.staging import compute_sha256, create_staging_directory, stage_file


class _PrintDimensions(NamedTuple):
    """The paper size and the side of a grid square, in points."""

    paper: Point
    square: float


class _PrintLayout(NamedTuple):
    """The tiling or poster layout of one map."""

    name_suffix: str
    summary: str
    square: float
    area: BaseGeometry  # the printed region, in squares
    tiling: TileLayout | None = None  # None for a poster

    def draw_pages(self, printable_map: PrintableMap) -> list[Drawing]:
        return (
            build_tile_pages(printable_map, self.tiling)
            if self.tiling
            else [build_poster_page(printable_map, self.square)]
        )


def create_true_scale_tasks(context: RenderContext) -> Iterator[RenderTask]:
    """Yield the tasks for tiles, posters or cut-outs. The referee's are made only on request."""
    style = context.style
    dimensions = _parse_print_dimensions(style)
    audiences = [
        audience for audience in context.list_audiences() if style.for_ or audience != "gm"
    ]
    if style.cutouts:
        yield from _create_cutout_tasks(context, audiences, dimensions)
        return
    for audience in audiences:
        for level in context.list_levels(audience):
            try:
                layout = _choose_print_layout(
                    compute_print_mask(level, style.ground), style, dimensions
                )
            except InputError as error:
                raise InputError(error.problem, error.fix, level.id, error.field) from None
            name = f"{_build_path_prefix(context, audience)}-{level.id}-{layout.name_suffix}.pdf"
            render = partial(_render_level_printout, name, audience, level.id, layout)
            yield RenderTask(render, 0.3 + len(level.spaces) / 150, f"{name}: {layout.summary}")


def _build_path_prefix(context: RenderContext, audience: Audience) -> str:
    is_private = audience == "reveal" and context.is_player_only
    return f"{'reveal/print' if is_private else 'print'}/{context.format_file_stem(audience)}"


def _parse_print_dimensions(style: RenderOptions) -> _PrintDimensions:
    """Return the dimensions in `style`. Raise InputError if its layout options conflict."""
    layout_options = {
        "sheets": style.sheets is not None,
        "cutouts": style.cutouts,
        "poster": style.poster,
    }
    if len(layout_names := [name for name, value in layout_options.items() if value]) > 1:
        fix = "Use one of these options per run."
        raise InputError(f"cannot be combined with {layout_names[1]}", fix, field=layout_names[0])
    return _PrintDimensions(
        PAPER_SIZES[match_choice(style.paper, PAPER_SIZES, "paper")],
        parse_square_size(style.square),
    )


def _choose_print_layout(
    squares: SquareMask, style: RenderOptions, dimensions: _PrintDimensions
) -> _PrintLayout:
    """Return the poster or the tiling that covers `squares`."""
    if style.poster:
        window = shapely.box(*compute_poster_window(squares))
        return _PrintLayout(
            "poster", summarize_poster(squares, dimensions.square), dimensions.square, window
        )
    tiling = choose_tile_layout(squares, dimensions.paper, dimensions.square, style.sheets)
    area = shapely.union_all([shapely.box(*tiling.compute_tile_box(tile)) for tile in tiling.tiles])
    return _PrintLayout("tiles", summarize_tiles(tiling), tiling.square_size, area, tiling)


def _is_ink_saving(style: RenderOptions, square: float) -> bool:
    """Return whether the ink-saving theme applies at `square` points per grid square."""
    return not (style.theme or style.poster) and square >= MIN_COUNTER_SIZE


def _create_printable_map(
    context: RenderContext, audience: Audience, level: Level, square: float
) -> PrintableMap:
    style, view = context.style, context.get_view(audience)
    theme = (
        load_ink_saving_theme(square)
        if _is_ink_saving(style, square)
        else context.get_theme(on_paper=True)
    )
    # A copy shop charges by the area, so a poster's ground is free.
    options = context.create_plan_options(audience, on_paper=True)
    options = replace(options, ground=style.ground or style.poster)
    return build_printable_map(view, level, theme, options, style.names, style.ground)


def _render_level_printout(
    name: str, audience: Audience, level_id: str, layout: _PrintLayout, context: RenderContext
) -> OutputFiles:
    view = context.get_view(audience)
    level = remove_clipped_props(view, view.get_level(level_id), layout.area)
    printable_map = _create_printable_map(context, audience, level, layout.square)
    if layout.tiling and _is_ink_saving(context.style, layout.square):
        printable_map = limit_ink_coverage(printable_map, layout.tiling)
    yield name, render_print_pdf(layout.draw_pages(printable_map), printable_map)


def _create_cutout_tasks(
    context: RenderContext, audiences: Sequence[Audience], dimensions: _PrintDimensions
) -> Iterator[RenderTask]:
    """Yield one task per audience. A secret space is cut from the "reveal" copy."""
    hidden_ids, selected_spaces = find_hidden_spaces(context.site), _select_cutout_spaces(context)
    unsearched_ids = find_unsearched_spaces(context.site)
    for audience in audiences:
        pieces: list[RoomCutout] = []
        for level, space in selected_spaces:
            is_secret = level.secret or level.kind != "floor" or space.id in hidden_ids
            if audience in ("gm", "reveal" if is_secret else "player"):
                is_searched = audience == "reveal" and space.id in unsearched_ids
                level_id = level.id + SEARCHED_SUFFIX if is_searched else level.id
                # A gap in the room numbers would tell players that a room is hidden.
                visible_space = space if audience == "gm" else replace(space, key=None)
                pieces += split_into_cutouts(level_id, visible_space, *dimensions)
        if sheets := pack_cutouts(pieces, *dimensions):
            name = f"{_build_path_prefix(context, audience)}-cutouts.pdf"
            piece_count = format_count(len(pieces), "piece")
            note = f"{name}: {piece_count} on {format_count(len(sheets), 'sheet')}"
            yield RenderTask(
                partial(_render_cutouts, name, audience, sheets, dimensions), 0.5, note
            )


def _select_cutout_spaces(context: RenderContext) -> list[tuple[Level, Space]]:
    """Return the spaces that `cutouts` selects. Raise InputError for an unknown name."""
    spaces = [(level, space) for level in context.list_levels("gm") for space in level.spaces]
    selected_spaces: dict[str, tuple[Level, Space]] = {}
    for token in split_list_option(context.style.cutouts):
        matches = context.find_cutout_spaces(token)
        if not matches:
            names = dict.fromkeys(space.name for _, space in spaces if space.key)
            suggestion = format_suggestion(token, names)
            fix = f"{suggestion} Or give its number on the referee's map, or all."
            raise InputError(
                f'"{token}" is not a room of the selected levels', fix.strip(), field="cutouts"
            )
        selected_spaces |= matches
    return list(selected_spaces.values())


def _render_cutouts(
    name: str,
    audience: Audience,
    sheets: Sequence[Sequence[CutoutPlacement]],
    dimensions: _PrintDimensions,
    context: RenderContext,
) -> OutputFiles:
    level_ids = dict.fromkeys(
        placed_piece.cutout.source for sheet in sheets for placed_piece in sheet
    )
    view = context.get_view(audience)
    printable_maps = {
        level_id: _create_printable_map(
            context, audience, view.get_level(level_id), dimensions.square
        )
        for level_id in level_ids
    }
    yield (
        name,
        render_print_pdf(
            build_cutout_pages(sheets, printable_maps, *dimensions),
            next(iter(printable_maps.values())),
        ),
    )


def write_svg_tiles(source: Path, style: RenderOptions, out: Path, force: bool) -> str:
    """Write tiles or a poster of the retouched SVG `source`, and return a summary line."""
    from hullplan.publish.tiles.retouched import embed_retouched_art, load_retouched_map

    dimensions = _parse_print_dimensions(style)
    printable_map, art = load_retouched_map(source, style.ground)
    layout = _choose_print_layout(printable_map.print_mask, style, dimensions)
    content = embed_retouched_art(
        render_print_pdf(layout.draw_pages(printable_map), printable_map), art
    )
    # A pack's own tiles of this level must not be replaced by these, nor these by them.
    name = f"{create_slug(source.stem)}-retouched-{layout.name_suffix}.pdf"
    with create_staging_directory(out) as staging_directory:
        entry = ManifestEntry(
            stage_file(staging_directory, name, content),
            "retouched",
            source.name,
            compute_sha256(content),
        )
        directory = OutputDirectory(out, force)
        directory.commit_files(
            staging_directory, {name: entry}, lambda _: False, directory.manifest.input_hash
        )
    return f"{out / name}: {layout.summary}"
