"""The Foundry format. Its images are rendered here, and its documents built in `export`."""

from collections.abc import Collection, Iterator
from functools import partial

import shapely
from msgspec.structs import replace

from hullplan.export.file_names import (
    format_image_name,
    format_module_name,
    format_reveal_module_name,
    format_scene_name,
)
from hullplan.export.foundry.module import AdventureBuilder
from hullplan.export.foundry.patches import (
    crop_patch,
    draw_connector_marker,
    iter_secret_areas,
    remove_secret_connectors,
)
from hullplan.export.foundry.rendered_level import HiddenTile, PartImages, RenderedLevel
from hullplan.export.splitting import GRID_SCALES, split_level
from hullplan.model.figure import Audience
from hullplan.model.site import Level
from hullplan.model.view import SEARCHED_SUFFIX, find_hidden_spaces, find_unsearched_spaces
from hullplan.pipeline.formats.rasterizer import (
    LevelRasterizer,
    estimate_raster_seconds,
    validate_px,
)
from hullplan.pipeline.formats.tabletops import get_tabletop_directory
from hullplan.pipeline.render_context import OutputFiles, RenderContext, RenderTask

_MARKER_PX = 200


def create_foundry_tasks(context: RenderContext) -> Iterator[RenderTask]:
    levels, px = context.list_levels("gm"), context.style.px
    validate_px(px, levels, "webp")
    seconds = sum(
        estimate_raster_seconds(level, split_level(level.frame, px).px) for level in levels
    )
    if context.is_player_only:
        for audience in ("player", "reveal"):
            if context.list_levels(audience):
                yield RenderTask(partial(_build_player_module, audience), seconds)
    elif levels:
        yield RenderTask(_build_referee_module, 2 * seconds)


def _build_player_module(audience: Audience, context: RenderContext) -> OutputFiles:
    """Build a module from the view of `audience` alone: no key, hidden tile or secret door."""
    view = context.get_view(audience)
    requested_ids = {level.id for level in context.list_levels("gm")}
    images: dict[str, bytes] = {}
    rendered_levels = []
    for level in (lv for lv in view.levels if lv.id.removesuffix(SEARCHED_SUFFIX) in requested_ids):
        rasterizer = LevelRasterizer(context, audience, level.id)
        split = split_level(level.frame, context.style.px)
        maps = {
            format_image_name("map", level, p, "webp"): rasterizer.render_map(p, split.px, "webp")
            for p in split.parts
        }
        overview = dict(rasterizer.render_overview("map", split, "webp"))
        images |= maps | overview
        part_images = [PartImages(name, ()) for name in maps]
        rendered_levels.append(RenderedLevel(level, split, part_images, next(iter(overview), None)))
    name = format_reveal_module_name(view) if audience == "reveal" else format_module_name(view)
    adventure = AdventureBuilder(view, rendered_levels, context.get_theme(on_paper=False), ())
    yield f"{get_tabletop_directory(context, audience)}/{name}", adventure.build_zip(images)


def _build_referee_module(context: RenderContext) -> OutputFiles:
    """Yield the module that has the key, the secrets and the referee's overlays."""
    view = context.get_view("gm")
    # A secret level is drawn whole, since players see its scene only once they are there.
    secret_level_space_ids = {
        space.id for level in view.levels if level.secret for space in level.spaces
    }
    hidden_ids = find_hidden_spaces(context.site) - secret_level_space_ids
    hidden_ids |= find_unsearched_spaces(context.site)
    images: dict[str, bytes] = {}
    rendered_levels = [
        _render_level_scenes(context, level, hidden_ids, images)
        for level in context.list_levels("gm")
    ]
    adventure = AdventureBuilder(
        view, rendered_levels, context.get_theme(on_paper=False), hidden_ids
    )
    yield f"vtt/{format_module_name(view)}", adventure.build_zip(images)


def _render_level_scenes(
    context: RenderContext, level: Level, hidden_ids: Collection[str], images: dict[str, bytes]
) -> RenderedLevel:
    """Render the images of `level` into `images`, and return the data of its scenes."""
    split = split_level(level.frame, context.style.px)
    is_public_floor = level.kind == "floor" and not level.secret
    player_rasterizer = LevelRasterizer(
        context, "player" if is_public_floor else "reveal", level.id
    )
    referee_rasterizer = LevelRasterizer(context, "gm", level.id)
    areas = list(iter_secret_areas(level, hidden_ids))
    reveal_view = context.get_view("reveal")
    revealed_plan = (
        player_rasterizer.draw_plan(
            remove_secret_connectors(reveal_view, level, remove_doors=False)
        )
        if areas
        else None
    )
    concealed_plan = None
    if not is_public_floor and (areas or any(connector.secret for connector in level.connectors)):
        concealed_plan = player_rasterizer.draw_plan(
            remove_secret_connectors(reveal_view, level, remove_doors=True)
        )
    part_images = []
    for part in split.parts:
        background_name = format_image_name("map", level, part, "webp")
        window = shapely.box(*part.box)
        if concealed_plan:
            images[background_name] = player_rasterizer.render_image(
                replace(concealed_plan, box=part.box), split.px, "webp"
            )
        else:
            images[background_name] = player_rasterizer.render_map(part, split.px, "webp")
        tiles = []
        for number, area in enumerate(areas, 1):
            if revealed_plan and area.intersection(window).area:
                drawing = crop_patch(revealed_plan, area, window)
                name = f"{format_scene_name(f'secret-{number}', level, part)}.webp"
                images[name] = player_rasterizer.render_image(drawing, split.px, "webp")
                tiles.append(HiddenTile(name, drawing.box))
        for connector in level.connectors:
            if connector.secret and part.measure_margin(box := connector.to_polygon().bounds) >= 0:
                name = f"{connector.kind}-{connector.size[0]}-by-{connector.size[1]}.webp"
                if name not in images:
                    images[name] = player_rasterizer.render_image(
                        draw_connector_marker(connector, player_rasterizer.theme),
                        _MARKER_PX,
                        "webp",
                    )
                tiles.append(HiddenTile(name, box))
        # Each overlay is a texture on every player's graphics card, so it is kept coarse.
        for name, content in referee_rasterizer.render_overlays(
            "gm", part, min(split.px, *GRID_SCALES)
        ):
            images[name] = content
            tiles.append(HiddenTile(name, part.box, locked=True))
        part_images.append(PartImages(background_name, tiles))
    overview = dict(player_rasterizer.render_overview("map", split, "webp"))
    images |= overview
    return RenderedLevel(level, split, part_images, next(iter(overview), None))
