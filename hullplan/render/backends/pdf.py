"""Write Drawings as a vector PDF.

reportlab provides the file structure and fonts; `pdf_forms` writes the content streams.
"""

import functools
import io
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import msgspec
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.pdfdoc import PDFName
from reportlab.pdfgen.canvas import Canvas

from hullplan.fonts import FontSet, normalize_display_text
from hullplan.fonts.face import load_face
from hullplan.geometry.points import Box
from hullplan.model.version import VERSION
from hullplan.render.backends.pdf_forms import ColorConverter, PdfFormWriter
from hullplan.render.drawing import Drawing


class PdfPage(msgspec.Struct, frozen=True):
    """One page of a PDF. Boxes are in the drawing's units."""

    drawing: Drawing
    bookmarks: tuple[tuple[int, str], ...] = ()  # depth from 0, and title
    links: tuple[tuple[Box, int], ...] = ()  # box, and index of the target page
    trim: Box | None = None  # the rest of the page is bleed


class PdfSettings(msgspec.Struct, frozen=True):
    """A PDF's metadata, viewer preferences and colour conversion."""

    title: str
    author: str = ""
    true_size: bool = False  # disables scaling in the print dialogue
    duplex_edge: Literal["short", "long"] | None = None  # None prints single-sided
    color_converter: ColorConverter = ColorConverter()
    spreads: bool = False  # the viewer shows facing pages together


def render_pdf(
    drawings: Sequence[Drawing],
    palette: Mapping[str, str],
    fonts: FontSet,
    px_per_unit: float = 0,
) -> bytes:
    """Return a PDF with one page for each of `drawings`.

    A non-zero `px_per_unit` prepares it for rasterising at that resolution: uncompressed, with text
    as outlines.
    """
    pages = [PdfPage(drawing, ((0, drawing.title),)) for drawing in drawings]
    return render_pdf_document(pages, PdfSettings(drawings[0].title), palette, fonts, px_per_unit)


def render_pdf_document(
    pages: Sequence[PdfPage],
    settings: PdfSettings,
    palette: Mapping[str, str],
    fonts: FontSet,
    px_per_unit: float = 0,
) -> bytes:
    """Return a PDF of `pages` with their bookmarks, links and trim boxes.

    `px_per_unit` is as for `render_pdf`.
    """
    is_raster_input = bool(px_per_unit)
    canvas: Any = Canvas(  # its published types are wrong for these arguments
        io.BytesIO(),
        invariant=1,
        pageCompression=not is_raster_input,
        initialFontName=None if is_raster_input else _register_initial_font(),  # type: ignore[arg-type]
    )
    canvas.setTitle(normalize_display_text(settings.title))
    canvas.setCreator(f"hullplan {VERSION}")
    canvas.setAuthor(normalize_display_text(settings.author))
    canvas.setSubject("")
    if settings.true_size:
        canvas.setViewerPreference("PrintScaling", "None")
    if settings.duplex_edge:
        canvas.setViewerPreference("Duplex", f"DuplexFlip{settings.duplex_edge.title()}Edge")
    if settings.spreads:
        canvas.setCatalogEntry("PageLayout", PDFName("TwoPageRight"))
    writer = PdfFormWriter(canvas._doc, palette, fonts, settings.color_converter, px_per_unit)
    depth = -1
    for index, page in enumerate(pages):
        drawing = page.drawing
        page_box = _convert_to_page_box(drawing.box, drawing)
        canvas.setPageSize(page_box[2:])
        if page.trim:
            canvas.setBleedBox(page_box)
            canvas.setTrimBox(_convert_to_page_box(page.trim, drawing))
        for box, target in page.links:
            canvas.linkAbsolute("", f"page{target}", _convert_to_page_box(box, drawing))
        canvas.bookmarkPage(f"page{index}")
        for bookmark_index, (requested_depth, title) in enumerate(page.bookmarks):
            depth, key = min(requested_depth, depth + 1), f"mark{index}-{bookmark_index}"
            canvas.bookmarkPage(key)
            canvas.addOutlineEntry(
                normalize_display_text(title) or str(index + 1), key, depth, depth > 0
            )
        scale = drawing.points_per_unit
        canvas.transform(scale, 0, 0, -scale, -drawing.box[0] * scale, drawing.box[3] * scale)
        canvas.setMiterLimit(4)  # as in SVG
        canvas.doForm(writer.write_page(drawing))
        canvas.showPage()
    return bytes(canvas.getpdfdata())


def _convert_to_page_box(box: Box, drawing: Drawing) -> Box:
    """Convert `box` from drawing units to points from the page's bottom left corner."""
    left, top, right, bottom = box
    x, y, scale = drawing.box[0], drawing.box[3], drawing.points_per_unit
    return (left - x) * scale, (y - bottom) * scale, (right - x) * scale, (y - top) * scale


@functools.cache
def _register_initial_font() -> str:
    """Register a TrueType font and return its name.

    Otherwise reportlab lists an unembedded Helvetica.
    """
    font = load_face("play").create_pdf_font()
    pdfmetrics.registerFont(font)
    return str(font.fontName)
