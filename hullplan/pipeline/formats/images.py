"""The PNG, WebP and JPEG formats, and the referee's overlays, for virtual tabletops."""

from collections.abc import Iterator
from functools import partial

from hullplan.export.file_names import format_image_name
from hullplan.export.splitting import LevelSplit, split_level
from hullplan.model.figure import Audience
from hullplan.model.site import AnyFigure
from hullplan.pipeline.formats.rasterizer import (
    LevelRasterizer,
    estimate_raster_seconds,
    validate_px,
)
from hullplan.pipeline.render_context import OutputFiles, RenderContext, RenderTask
from hullplan.render.backends.image_encoding import ImageFormat
from hullplan.render.backends.raster import render_image
from hullplan.render.figures import draw_figure
from hullplan.storage.slug import create_slug

_FIGURE_PIXELS_PER_POINT = 300 / 72  # 300 dpi


def create_image_tasks(format: ImageFormat, context: RenderContext) -> Iterator[RenderTask]:
    audience_levels = [
        (audience, level)
        for audience in context.list_audiences()
        for level in context.list_levels(audience)
    ]
    validate_px(context.style.px, (level for _, level in audience_levels), format)
    for audience, level in audience_levels:
        split = split_level(level.frame, context.style.px)
        yield RenderTask(
            partial(_render_level_images, format, audience, level.id, split),
            estimate_raster_seconds(level, split.px),
        )
    for audience in context.list_audiences():
        for figure in context.list_figures(audience):
            yield RenderTask(partial(_render_figure_image, format, audience, figure), 0.6)


def _render_figure_image(
    format: ImageFormat, audience: Audience, figure: AnyFigure, context: RenderContext
) -> OutputFiles:
    theme = context.get_theme(on_paper=False)
    sheet = draw_figure(context.get_view(audience), figure, theme)
    scale = _FIGURE_PIXELS_PER_POINT * sheet.points_per_unit
    content = render_image(sheet, theme.palette, context.get_fonts(on_paper=False), scale, format)
    yield f"{audience}/{context.format_file_stem(audience)}-{figure.id}.{format}", content


def _render_level_images(
    format: ImageFormat,
    audience: Audience,
    level_id: str,
    split: LevelSplit,
    context: RenderContext,
) -> OutputFiles:
    rasterizer = LevelRasterizer(context, audience, level_id)
    stem = context.format_file_stem(audience)
    for part in split.parts:
        name = format_image_name(stem, rasterizer.level, part, format)
        yield f"{audience}/{name}", rasterizer.render_map(part, split.px, format)
    for name, content in rasterizer.render_overview(stem, split, format):
        yield f"{audience}/{name}", content


def create_overlay_tasks(context: RenderContext) -> Iterator[RenderTask]:
    """Yield tasks only if both audiences are selected: overlays go over the players' images."""
    if not {"gm", "player"} <= set(context.list_audiences()):
        return
    for level in context.list_levels("gm"):
        split = split_level(level.frame, context.style.px)
        yield RenderTask(
            partial(_render_overlays, level.id, split), estimate_raster_seconds(level, split.px)
        )


def _render_overlays(level_id: str, split: LevelSplit, context: RenderContext) -> OutputFiles:
    rasterizer = LevelRasterizer(context, "gm", level_id)
    for part in split.parts:
        for name, content in rasterizer.render_overlays(
            create_slug(context.site.name), part, split.px
        ):
            yield f"gm/overlays/{name}", content
