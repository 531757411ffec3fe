"""Rasterise a Drawing. pdfium renders its PDF in bands, so memory use does not grow with the
image.
"""

import math
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium
import pyvips
from msgspec.structs import replace
from numpy.typing import NDArray

from hullplan.fonts import FontSet
from hullplan.model.errors import InputError
from hullplan.render.backends.image_encoding import ImageFormat, encode_image, validate_image_size
from hullplan.render.backends.pdf import render_pdf
from hullplan.render.drawing import Drawing, Group, Item, Picture, StampInstance

MAX_BAND_PIXELS = 12_000_000
MAX_BAND_OVERLAP = 512


def render_pixels(
    drawing: Drawing, palette: Mapping[str, str], fonts: FontSet, px_per_unit: float
) -> NDArray[np.uint8]:
    """Return `drawing` as an RGB array, or RGBA if it has no background."""
    pixels, top = np.empty(_compute_array_shape(drawing, px_per_unit), np.uint8), 0
    for band in _iter_bands(drawing, palette, fonts, px_per_unit):
        pixels[top : top + len(band)] = band
        top += len(band)
    return pixels


def render_image(
    drawing: Drawing,
    palette: Mapping[str, str],
    fonts: FontSet,
    px_per_unit: float,
    format: ImageFormat,
) -> bytes:
    """Return `drawing` encoded as `format`.

    Raise InputError if the image is too large or the temporary directory is full.
    """
    if format == "jpg" and drawing.background is None:
        drawing = replace(drawing, background="paper")
    rows, columns, _ = _compute_array_shape(drawing, px_per_unit)
    validate_image_size(columns, rows, format)
    with tempfile.TemporaryDirectory(prefix="hullplan-") as directory:
        # Bands are buffered on disk as tiled TIFF, which the encoder reads incrementally.
        files = []
        for index, band in enumerate(_iter_bands(drawing, palette, fonts, px_per_unit)):
            files.append(str(Path(directory, f"{index}.tif")))
            image = pyvips.Image.new_from_memory(
                band.data, columns, len(band), band.shape[2], "uchar"
            )
            try:
                image.copy(interpretation="srgb").tiffsave(
                    files[-1], tile=True, tile_width=256, tile_height=16
                )
            except pyvips.Error:
                fix = "Free disk space, or use fewer pixels per square."
                problem = "cannot write the temporary image files"
                raise InputError(problem, fix, Path(directory).parent) from None
        is_line_art = not _find_max_pixel_height(drawing.items)
        return encode_image(_join_bands(files).crop(0, 0, columns, rows), format, is_line_art)


def _join_bands(files: Iterable[str]) -> pyvips.Image:
    bands = [pyvips.Image.tiffload(file) for file in files]
    return pyvips.Image.arrayjoin(bands, across=1)


def _compute_array_shape(drawing: Drawing, px_per_unit: float) -> tuple[int, int, int]:
    """Return the rows, columns and channels of the rendered image."""
    left, top, right, bottom = drawing.box
    rows, columns = (max(1, round(side * px_per_unit)) for side in (bottom - top, right - left))
    return rows, columns, 3 if drawing.background else 4


def _iter_bands(
    drawing: Drawing, palette: Mapping[str, str], fonts: FontSet, px_per_unit: float
) -> Iterator[NDArray[np.uint8]]:
    """Yield horizontal bands from the top.

    They share one buffer: each is overwritten by the next.
    """
    rows, columns, channels = _compute_array_shape(drawing, px_per_unit)
    height = min(rows, max(1, MAX_BAND_PIXELS // columns))
    # pdfium interpolates only the picture rows that intersect a band, so bands overlap.
    blend_rows = math.ceil(_find_max_pixel_height(drawing.items) * px_per_unit / 2) + 2
    overlap = min(blend_rows, MAX_BAND_OVERLAP) if height < rows else 0
    pixel_format = pdfium.FPDFBitmap_BGR if channels == 3 else pdfium.FPDFBitmap_BGRA
    bitmap = pypdfium2.PdfBitmap.new_native(columns, height + 2 * overlap, pixel_format, True)
    pixels = bitmap.to_numpy()
    flags = pdfium.FPDF_REVERSE_BYTE_ORDER
    pdf = render_pdf([drawing], palette, fonts, px_per_unit)
    with closing(bitmap), closing(pypdfium2.PdfDocument(pdf)) as document:
        page = document[0]
        for top in range(0, rows, height):
            pixels.fill(0)
            pdfium.FPDF_RenderPageBitmap(bitmap, page, 0, overlap - top, columns, rows, 0, flags)
            yield pixels[overlap : overlap + min(height, rows - top)]


def _find_max_pixel_height(items: Iterable[Item]) -> float:
    """Return the height of the largest pixel of any picture in `items`, or 0 if there is none."""
    max_height = 0.0
    for item in items:
        match item:
            case Picture(pixels, box):
                max_height = max(max_height, (box[3] - box[1]) / len(pixels))
            case Group():
                max_height = max(max_height, _find_max_pixel_height(item.items) * item.scale)
            case StampInstance():
                max_height = max(max_height, _find_max_pixel_height(item.stamp.items) * item.scale)
    return max_height
