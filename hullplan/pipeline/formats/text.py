"""The formats whose files are text, and need no heavy library: SVG and the Markdown key."""

from collections.abc import Iterator
from functools import partial

from hullplan.key.markdown import format_key_markdown
from hullplan.model.figure import Audience
from hullplan.model.site import AnyFigure
from hullplan.pipeline.render_context import OutputFiles, RenderContext, RenderTask
from hullplan.publish.sheets.level_sheet import draw_level_sheet
from hullplan.render.backends.svg import render_svg
from hullplan.render.figures import draw_figure


def create_svg_tasks(context: RenderContext) -> Iterator[RenderTask]:
    for audience in context.list_audiences():
        for figure in context.list_figures(audience):
            yield RenderTask(partial(_render_figure_svg, audience, figure), 0.1)
        for level in context.list_levels(audience):
            yield RenderTask(
                partial(_render_level_svg, audience, level.id), 0.05 + len(level.spaces) / 800
            )


def _render_level_svg(audience: Audience, level_id: str, context: RenderContext) -> OutputFiles:
    view, theme, style = context.get_view(audience), context.get_theme(on_paper=True), context.style
    options = context.create_plan_options(audience, on_paper=True)
    sheet = draw_level_sheet(view, view.get_level(level_id), theme, options, style.names)
    content = render_svg(sheet, theme.palette, context.get_fonts(on_paper=True), style.live_text)
    yield f"{audience}/{context.format_file_stem(audience)}-{level_id}.svg", content


def _render_figure_svg(
    audience: Audience, figure: AnyFigure, context: RenderContext
) -> OutputFiles:
    theme = context.get_theme(on_paper=True)
    sheet = draw_figure(context.get_view(audience), figure, theme)
    content = render_svg(
        sheet, theme.palette, context.get_fonts(on_paper=True), context.style.live_text
    )
    yield f"{audience}/{context.format_file_stem(audience)}-{figure.id}.svg", content


def create_key_tasks(context: RenderContext) -> Iterator[RenderTask]:
    if "gm" in context.list_audiences():
        yield RenderTask(_render_key, 0.01)


def _render_key(context: RenderContext) -> OutputFiles:
    markdown = format_key_markdown(context.get_view("gm"), context.site.programme.log)
    yield "gm/key.md", markdown.encode()
