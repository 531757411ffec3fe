"""Rendering of levels, figures, symbols and thumbnails for the page, and its process pool."""

import asyncio
import base64
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from typing import Literal, NamedTuple, TypeVar

from msgspec.structs import replace

from hullplan.fonts import load_font_set
from hullplan.model.base import FrozenStruct
from hullplan.model.brief import Brief
from hullplan.model.figure import Audience
from hullplan.model.site import Site
from hullplan.model.symbol import Symbol
from hullplan.model.text import match_choice
from hullplan.pipeline.generation.generator import generate_site
from hullplan.pipeline.generation.postprocess import remove_damage
from hullplan.pipeline.options import RenderOptions
from hullplan.pipeline.previews import render_thumbnail
from hullplan.pipeline.render_context import RenderContext
from hullplan.pipeline.workers import choose_process_count, create_process_pool
from hullplan.render.backends.image_encoding import encode_pixels
from hullplan.render.backends.svg import render_svg
from hullplan.render.bare_map import draw_bare_map
from hullplan.render.drawing import Drawing, Group
from hullplan.render.figures import draw_figure
from hullplan.render.painter import create_symbol_stamp
from hullplan.themes import BUILT_IN_THEMES, load_theme
from hullplan.themes.theme import ThemeEffects

_THUMBNAIL_SIDE = 480

T = TypeVar("T")


class PictureRequest(FrozenStruct, frozen=True, kw_only=True):
    """The page's options for a picture of one level or figure."""

    sheet: str  # the id of a level or a figure
    theme: str = "ink"
    names: bool = False
    as_built: bool = False  # before its ruin
    hide: tuple[str, ...] = ()  # layers
    # Faster previews: "indoors" omits the ground, and "sketch" also omits lighting.
    finish: Literal["sketch", "indoors", "full"] = "full"


class RenderedPicture(NamedTuple):
    """An SVG, and the metadata that is sent in its "x-facts" header."""

    svg: bytes
    metadata: dict[str, object]


def match_built_in_theme(name: str) -> str:
    """Return the built-in theme that matches `name`, or raise InputError.

    The browser may not give a path.
    """
    return match_choice(name, BUILT_IN_THEMES, "theme")


def render_picture(site: Site, request: PictureRequest) -> RenderedPicture:
    """Render the referee's view of `request.sheet`."""
    render_options = RenderOptions(
        theme=match_built_in_theme(request.theme), grid=True, names=request.names
    )
    context = RenderContext(remove_damage(site) if request.as_built else site, render_options)
    sheet_ids = [*(f.id for f in site.figures), *(level.id for level in site.levels)]
    request = replace(request, sheet=match_choice(request.sheet, sheet_ids, "level"))
    drawing = draw_sheet(context, request, "gm")
    layers = [item for item in drawing.items if isinstance(item, Group) and item.name]
    is_level = any(level.id == request.sheet for level in site.levels)
    if is_level:
        drawing = replace(drawing, items=tuple(g for g in layers if g.name not in request.hide))
    if request.finish == "indoors":  # it overlays the previous picture
        drawing = replace(drawing, background=None)
    svg = render_svg(
        drawing, context.get_theme(on_paper=False).palette, context.get_fonts(on_paper=False)
    )
    nonempty_layers = [layer.name for layer in layers if layer.items and is_level]
    return RenderedPicture(svg, {"box": drawing.box, "layers": nonempty_layers})


def draw_sheet(context: RenderContext, request: PictureRequest, audience: Audience) -> Drawing:
    """Draw `request.sheet`, which must be a level or a figure in the view of `audience`."""
    view, theme = context.get_view(audience), context.get_theme(on_paper=False)
    for figure in view.figures:
        if figure.id == request.sheet:
            return draw_figure(view, figure, theme)
    options = replace(
        context.create_plan_options(audience, on_paper=False), ground=request.finish == "full"
    )
    theme = replace(theme, effects=ThemeEffects()) if request.finish == "sketch" else theme
    return draw_bare_map(view, view.get_level(request.sheet), theme, options, request.names)


def render_symbol(name: str, symbol: Symbol, theme: str) -> RenderedPicture:
    loaded_theme = load_theme(match_built_in_theme(theme))
    stamp = create_symbol_stamp(name, symbol, loaded_theme)
    drawing = Drawing(
        title=symbol.name, box=stamp.box, points_per_unit=72, items=stamp.items, background=None
    )
    return RenderedPicture(
        render_svg(drawing, loaded_theme.palette, load_font_set(loaded_theme.fonts)),
        {"box": stamp.box},
    )


def render_preview(brief: Brief, theme: str) -> dict[str, object]:
    """Generate a site and return its summary and thumbnail.

    It rasterises, so run it in a worker process.
    """
    site = generate_site(brief)
    image = encode_pixels(
        render_thumbnail(site, match_built_in_theme(theme), _THUMBNAIL_SIDE), "webp"
    )
    return {
        "seed": site.brief.seed,
        "name": site.name,
        "facts": site.programme.facts,
        "image": f"data:image/webp;base64,{base64.b64encode(image).decode()}",
    }


class RenderPool:
    """Worker processes for slow renders, which would otherwise delay edits."""

    def __init__(self, warm_up: Callable[[], None]) -> None:
        self.worker_count = choose_process_count(None, estimated_seconds=60)
        self._pool = create_process_pool(self.worker_count)
        self._pool.submit(warm_up)

    async def run_task(self, task: Callable[[], T]) -> T:
        """Return the result of `task` from a worker.

        If the pool is broken, replace it and re-raise.
        """
        pool = self._pool
        try:
            return await asyncio.wrap_future(pool.submit(task))
        except BrokenExecutor:  # as when a process runs out of memory
            if pool is self._pool:
                self._pool = create_process_pool(self.worker_count)
            raise

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
