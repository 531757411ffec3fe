"""Rasterization of a level, for every format that contains images."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec.structs import replace

from hullplan.export.file_names import format_image_name
from hullplan.export.overlays import extract_overlays
from hullplan.export.splitting import (
    LevelSplit,
    ScenePart,
    compute_overview_scale,
    create_full_part,
    draw_overview,
)
from hullplan.model.errors import InputError
from hullplan.model.figure import Audience
from hullplan.model.site import Level
from hullplan.model.view import View
from hullplan.pipeline.render_context import RenderContext
from hullplan.render.backends.image_encoding import MAX_SIDE_PIXELS, ImageFormat
from hullplan.render.backends.raster import render_image
from hullplan.render.bare_map import draw_bare_map
from hullplan.render.drawing import Drawing

# A larger image would take memory past 1 GB.
_MAX_PIXEL_COUNTS = {"png": 500_000_000, "jpg": 500_000_000, "webp": 80_000_000}
_ESTIMATED_PIXELS_PER_SECOND = 2e7


def validate_px(px: int | None, levels: Iterable[Level], format: ImageFormat) -> None:
    """Raise InputError if one of `levels` is too large for `format` at `px` per square."""
    if px is None:
        return
    max_pixel_count = _MAX_PIXEL_COUNTS[format]

    def compute_max_px(level: Level) -> int:
        columns, rows = level.frame
        return min(
            MAX_SIDE_PIXELS[format] // max(columns, rows),
            int((max_pixel_count / columns / rows) ** 0.5),
        )

    largest_level = min(levels, key=compute_max_px, default=None)
    if largest_level and not 1 <= px <= compute_max_px(largest_level):
        columns, rows = largest_level.frame
        problem = f"{px} is out of range for a {format} image of {columns} × {rows} squares"
        max_px = compute_max_px(largest_level)
        fix = f"Use 1 to {max_px}, or omit px to choose the scale automatically."
        raise InputError(problem, fix, field="px")


def estimate_raster_seconds(level: Level, px: int) -> float:
    return level.frame[0] * level.frame[1] * px * px / _ESTIMATED_PIXELS_PER_SECOND


class LevelRasterizer:
    """Renders one level's images for one audience. The plan is drawn lazily, and once."""

    def __init__(self, context: RenderContext, audience: Audience, level_id: str) -> None:
        self.context, self.view = context, context.get_view(audience)
        self.level = self.view.get_level(level_id)
        self.theme = context.get_theme(on_paper=False)

    @cached_property
    def plan(self) -> Drawing:
        return self.draw_plan(self.view)

    @cached_property
    def _overlay_plan(self) -> Drawing:
        return self.draw_plan(self.view, building=False)

    def draw_plan(self, view: View, building: bool = True) -> Drawing:
        """Draw the level as `view` shows it, with the plan option `building`."""
        options = self.context.create_plan_options(view.audience, on_paper=False)
        options = replace(options, building=building)
        level = view.get_level(self.level.id)
        return draw_bare_map(view, level, self.theme, options, self.context.style.names)

    def render_image(self, drawing: Drawing, px: int, format: ImageFormat) -> bytes:
        """Return `drawing` encoded as `format`, at `px` pixels per square."""
        fonts = self.context.get_fonts(on_paper=False)
        return render_image(drawing, self.theme.palette, fonts, px, format)

    def render_map(self, part: ScenePart, px: int, format: ImageFormat) -> bytes:
        """Return the image of `part` of the plan. WebP is cached: it is small and often reused."""
        cache = self.context.image_cache if format == "webp" else {}
        key = self.view.audience, self.level.id, part, px
        if key not in cache:
            cache[key] = self.render_image(replace(self.plan, box=part.box), px, format)
        return cache[key]

    def render_overview(
        self, stem: str, split: LevelSplit, format: ImageFormat
    ) -> Iterator[tuple[str, bytes]]:
        """Yield the name and content of the overview image, if the level has several parts."""
        if len(split.parts) > 1:
            frame = self.level.frame
            content = self.render_image(
                draw_overview(self.plan, split.parts), compute_overview_scale(frame), format
            )
            yield (
                format_image_name(stem, self.level, create_full_part(frame, "overview"), format),
                content,
            )

    def render_overlays(self, stem: str, part: ScenePart, px: int) -> Iterator[tuple[str, bytes]]:
        """Yield the name and content of each overlay of `part`.

        Overlays are always PNG: JPEG is opaque, and transparent WebP needs far more memory.
        """
        for name, drawing in extract_overlays(self._overlay_plan, self.level):
            content = self.render_image(replace(drawing, box=part.box), px, "png")
            yield format_image_name(f"{stem}-{name}-overlay", self.level, part, "png"), content
