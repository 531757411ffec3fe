"""Decode the author's image files to pixels."""

from pathlib import Path

import numpy as np
import pyvips

from hullplan.model.errors import InputError
from hullplan.render.backends.svg_import import MAX_PIXELS, measure_svg, rasterize_svg
from hullplan.render.drawing import UserPicture
from hullplan.storage.files import read_bytes

MAX_PICTURE_BYTES = 100_000_000
_MAX_SHORT_SIDE, _MAX_LONG_SIDE = 2700, 5400  # pixels: a full page at 300 ppi
_SVG_LONG_SIDE = 2800  # pixels along an SVG's longer side
_LOADERS = {
    ".png": pyvips.Image.pngload_buffer,
    ".jpg": pyvips.Image.jpegload_buffer,
    ".jpeg": pyvips.Image.jpegload_buffer,
    ".webp": pyvips.Image.webpload_buffer,
}
PICTURE_SUFFIXES = (*_LOADERS, ".svg")


def read_picture(path: Path) -> UserPicture:
    """Decode a PNG, JPEG, WebP or SVG file to sRGB, downscaled to at most a page at 300 ppi."""
    suffix = path.suffix.lower()
    if suffix not in PICTURE_SUFFIXES:
        raise InputError("is not a picture", "Use a PNG, JPEG, WebP or SVG file.", path)
    if suffix == ".svg":
        return rasterize_svg(path, 72 * _SVG_LONG_SIDE / max(measure_svg(path)))
    content = read_bytes(path, MAX_PICTURE_BYTES)
    try:
        image = _LOADERS[suffix](content, fail_on="truncated")
        if image.width * image.height > MAX_PIXELS:
            problem = f"has over {MAX_PIXELS // 1_000_000} million pixels"
            raise InputError(problem, "Scale it down.", path)
        short_side, long_side = sorted((image.width, image.height))
        image = image.autorot().colourspace("srgb")
        if (scale := min(_MAX_SHORT_SIDE / short_side, _MAX_LONG_SIDE / long_side)) < 1:
            image = image.resize(scale)
        pixels = np.ascontiguousarray(image.numpy()).reshape(image.height, image.width, -1)
    except pyvips.Error:
        fix = "Save it again, with the extension that matches its format."
        raise InputError(f"is not a valid {suffix[1:].upper()} file", fix, path) from None
    return UserPicture(pixels, (0, 0, image.width, image.height), path.name)
