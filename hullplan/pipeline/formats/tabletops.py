"""The Universal VTT and Roll20 formats, and the import instructions for tabletops."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from hullplan.export.file_names import format_file_stem, format_image_name, format_scene_name
from hullplan.export.instructions import format_instructions
from hullplan.export.roll20 import compress_to_limit
from hullplan.export.splitting import ROLL20_SCALE, LevelSplit, split_level
from hullplan.export.tabletop_geometry import clip_to_part
from hullplan.export.uvtt import build_uvtt_geometry, encode_uvtt
from hullplan.model.figure import Audience
from hullplan.model.site import Level
from hullplan.model.view import View
from hullplan.pipeline.formats.rasterizer import (
    LevelRasterizer,
    estimate_raster_seconds,
    validate_px,
)
from hullplan.pipeline.render_context import OutputFiles, RenderContext, RenderTask
from hullplan.storage.slug import create_slug


def list_playable_levels(context: RenderContext) -> list[tuple[View, Level]]:
    """Return each view and level that players may be shown, including revealed ones."""
    views = context.get_view("player"), context.get_view("reveal")
    return [(view, level) for view in views for level in context.list_levels(view.audience)]


def get_tabletop_directory(context: RenderContext, audience: Audience) -> str:
    """Return the directory for `audience`. With --for player, only reveal/ may hold secrets."""
    return "reveal/vtt" if audience == "reveal" and context.is_player_only else "vtt"


def create_uvtt_tasks(context: RenderContext) -> Iterator[RenderTask]:
    validate_px(context.style.px, context.list_levels("gm"), "webp")
    for view, level in list_playable_levels(context):
        split = split_level(level.frame, context.style.px)
        yield RenderTask(
            partial(_render_uvtt, view.audience, level.id, split),
            estimate_raster_seconds(level, split.px),
        )


def _render_uvtt(
    audience: Audience, level_id: str, split: LevelSplit, context: RenderContext
) -> OutputFiles:
    rasterizer = LevelRasterizer(context, audience, level_id)
    view, level = rasterizer.view, rasterizer.level
    geometry = build_uvtt_geometry(view, level, rasterizer.theme)
    stem = format_file_stem(view, level)
    directory = get_tabletop_directory(context, audience)
    for part in split.parts:
        content = encode_uvtt(
            clip_to_part(geometry, part), split.px, rasterizer.render_map(part, split.px, "webp")
        )
        yield f"{directory}/{format_scene_name(stem, level, part)}.dd2vtt", content
    for name, content in rasterizer.render_overview(stem, split, "webp"):
        yield f"{directory}/{name}", content


def create_roll20_tasks(context: RenderContext) -> Iterator[RenderTask]:
    for view, level in list_playable_levels(context):
        yield RenderTask(
            partial(_render_roll20, view.audience, level.id),
            estimate_raster_seconds(level, ROLL20_SCALE),
        )
    if context.is_player_only:
        return
    for level in context.list_levels("gm"):
        yield RenderTask(
            partial(_render_roll20_overlays, level.id), estimate_raster_seconds(level, ROLL20_SCALE)
        )


def _render_roll20(audience: Audience, level_id: str, context: RenderContext) -> OutputFiles:
    rasterizer = LevelRasterizer(context, audience, level_id)
    view, level = rasterizer.view, rasterizer.level
    geometry = build_uvtt_geometry(view, level, rasterizer.theme)
    stem = format_file_stem(view, level)
    split = split_level(level.frame, scales=[ROLL20_SCALE])
    directory = get_tabletop_directory(context, audience)
    for part in split.parts:
        format_path = partial(format_image_name, f"{directory}/roll20/{stem}", level, part)
        yield (
            format_path("jpg"),
            compress_to_limit(rasterizer.render_map(part, split.px, "jpg"), "jpg"),
        )
        yield format_path("json"), encode_uvtt(clip_to_part(geometry, part), split.px)
    for name, content in rasterizer.render_overview(stem, split, "jpg"):
        yield f"{directory}/roll20/{name}", compress_to_limit(content, "jpg")


def _render_roll20_overlays(level_id: str, context: RenderContext) -> OutputFiles:
    rasterizer = LevelRasterizer(context, "gm", level_id)
    split = split_level(rasterizer.level.frame, scales=[ROLL20_SCALE])
    for part in split.parts:
        for name, content in rasterizer.render_overlays(
            create_slug(context.site.name), part, split.px
        ):
            yield f"vtt/roll20/overlays/{name}", compress_to_limit(content, "png")


def create_how_to_tasks(context: RenderContext) -> Iterator[RenderTask]:
    if context.list_levels("gm"):
        yield RenderTask(_render_how_to, 0.01)


def _render_how_to(context: RenderContext) -> OutputFiles:
    all_levels_context = RenderContext(context.site, replace(context.style, level=()))
    maps = list_playable_levels(all_levels_context)
    if not context.is_player_only:
        yield "vtt/how-to.md", format_instructions(maps, "gm").encode()
        return
    for audience in ("player", "reveal"):
        if audience_maps := [(view, level) for view, level in maps if view.audience == audience]:
            text = format_instructions(audience_maps, audience)
            yield f"{get_tabletop_directory(context, audience)}/how-to.md", text.encode()
