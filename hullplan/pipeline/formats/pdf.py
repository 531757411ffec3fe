"""The PDF format: one book of figures, levels and key pages for each audience."""

from collections.abc import Iterator
from functools import partial

from hullplan.model.figure import Audience
from hullplan.model.text import match_choice
from hullplan.pipeline.render_context import OutputFiles, RenderContext, RenderTask
from hullplan.publish.sheets.book import build_book_pages
from hullplan.render.backends.pdf import render_pdf
from hullplan.render.page import PAPER_SIZES


def create_pdf_tasks(context: RenderContext) -> Iterator[RenderTask]:
    for audience in context.list_audiences():
        page_seconds = [0.1 + len(level.spaces) / 300 for level in context.list_levels(audience)]
        page_seconds += [0.2] * len(context.list_figures(audience))
        if page_seconds:
            yield RenderTask(partial(_render_pdf, audience), sum(page_seconds))


def _render_pdf(audience: Audience, context: RenderContext) -> OutputFiles:
    theme, style = context.get_theme(on_paper=True), context.style
    options = context.create_plan_options(audience, on_paper=True)
    paper = match_choice(style.paper, PAPER_SIZES, "paper")
    levels, figures = context.list_levels(audience), context.list_figures(audience)
    pages = build_book_pages(
        context.get_view(audience), levels, theme, options, paper, style.names, figures
    )
    content = render_pdf(pages, theme.palette, context.get_fonts(on_paper=True))
    yield f"{audience}/{context.format_file_stem(audience)}.pdf", content
