"""Print a retouched SVG. Its art stays vector, and replaces a placeholder in the finished PDF."""

import io
import math
from pathlib import Path

import numpy as np
import pikepdf

from hullplan.fonts import FontConfig, load_font_set
from hullplan.model.errors import InputError
from hullplan.model.strings import format_string
from hullplan.publish.tiles.printable_map import PrintableMap, SquareMask, add_margin_colors
from hullplan.render.backends.svg_import import ImportedSvg, import_svg, rasterize_pdf_page
from hullplan.render.drawing import Stamp, StampInstance

# Layers of an exported sheet that are not the map.
_NON_MAP_LAYERS = ("background", "panels", "frame", "footer")
_PIXELS_PER_SQUARE = 8  # for detecting drawn squares
_BLANK_THRESHOLD = 250  # a darker pixel counts as drawn


def load_retouched_map(path: Path, include_ground: bool) -> tuple[PrintableMap, ImportedSvg]:
    """Return a printable map with a placeholder for the SVG at `path`, and the SVG's art."""
    art = import_svg(path, _NON_MAP_LAYERS if include_ground else (*_NON_MAP_LAYERS, "ground"))
    if not art.has_physical_size:
        fix = "Copy width and height from the <svg> tag of the map that hullplan exported."
        raise InputError("gives its size in pixels or not at all, so its scale is lost", fix, path)
    left, top, right, bottom = art.box
    if min(right - left, bottom - top) < 1:
        problem = f"is {right - left:.4g} × {bottom - top:.4g} inches, which is under one square"
        raise InputError(problem, "Keep the page size that it was exported with.", path)
    print_mask = _find_drawn_squares(art)
    if not print_mask.any():
        raise InputError("shows nothing", "Make its layers visible, and save it again.", path)
    fonts = load_font_set(FontConfig())
    placeholder = StampInstance(
        Stamp("retouched", (), (0, 0, right - left, bottom - top)), (left % 1, top % 1)
    )
    print_map = PrintableMap(
        title="".join(
            character if fonts.has_glyphs(character, "title") else "?"
            for character in art.title[:200]
        ),
        subtitle=format_string("tiles.retouched"),
        items=(placeholder,),
        print_mask=print_mask,
        palette=add_margin_colors({}),
        fonts=fonts,
    )
    return print_map, art


def _find_drawn_squares(art: ImportedSvg) -> SquareMask:
    drawn_mask = (
        rasterize_pdf_page(art.pdf, _PIXELS_PER_SQUARE)[..., :3].min(axis=2) < _BLANK_THRESHOLD
    )
    x, y = (round(side % 1 * _PIXELS_PER_SQUARE) for side in art.box[:2])
    rows, columns = (math.ceil(n / _PIXELS_PER_SQUARE) + 1 for n in drawn_mask.shape)
    squares = np.zeros((rows * _PIXELS_PER_SQUARE, columns * _PIXELS_PER_SQUARE), bool)
    squares[y : y + len(drawn_mask), x : x + drawn_mask.shape[1]] = drawn_mask
    # The edges of a square are printed in its neighbours' overlap.
    inner = squares.reshape(rows, _PIXELS_PER_SQUARE, columns, _PIXELS_PER_SQUARE)[:, 1:-1, :, 1:-1]
    return np.asarray(inner.any(axis=(1, 3)))


def embed_retouched_art(pdf: bytes, art: ImportedSvg) -> bytes:
    """Return `pdf` with `art` in its one empty form, the placeholder that every page draws."""
    with pikepdf.open(io.BytesIO(pdf)) as document, pikepdf.open(io.BytesIO(art.pdf)) as source:
        streams = (
            pdf_object for pdf_object in document.objects if isinstance(pdf_object, pikepdf.Stream)
        )
        placeholder = next(
            pdf_object for pdf_object in streams if not pdf_object.read_bytes().strip()
        )
        form = document.copy_foreign(source.pages[0].as_form_xobject())
        placeholder.Resources = pikepdf.Dictionary(XObject=pikepdf.Dictionary(Art=form))
        height = art.box[3] - art.box[1]
        placeholder.write(f"{1 / 72:.9f} 0 0 {-1 / 72:.9f} 0 {height:.5f} cm /Art Do".encode())
        output = io.BytesIO()
        document.save(output, deterministic_id=True, min_version=source.pdf_version)
    return output.getvalue()
