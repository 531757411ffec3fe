"""Encode pixels as PNG, WebP or JPEG files."""

import io
from typing import Any, Literal

import numpy as np
import pyvips
from numpy.typing import NDArray

from hullplan.model.errors import InputError

ImageFormat = Literal["png", "webp", "jpg"]

MAX_SIDE_PIXELS = {"png": 65_500, "jpg": 65_500, "webp": 16_383}
MAX_WEBP_PIXELS = 100_000_000  # the encoder buffers the image and fails on much more
_ENCODER_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"compression": 3, "filter": "up"},
    "webp": {"Q": 88, "effort": 1},
    "jpg": {"Q": 90},
}

pyvips.cache_set_max(0)  # images are used once, so caching only retains memory


def validate_image_size(width: int, height: int, format: ImageFormat) -> None:
    """Raise InputError if an image of `width` by `height` pixels is too large for `format`."""
    if max(width, height) > MAX_SIDE_PIXELS[format]:
        limit = f"{MAX_SIDE_PIXELS[format]} a side"
    elif format == "webp" and width * height > MAX_WEBP_PIXELS:
        limit = f"{MAX_WEBP_PIXELS // 1_000_000} million in all"
    else:
        return
    problem = f"the image would be {width} × {height} pixels, and the limit for {format} is {limit}"
    raise InputError(problem, "Use fewer pixels per square.", field="px")


def encode_image(image: pyvips.Image, format: ImageFormat, is_line_art: bool = False) -> bytes:
    """Return `image` encoded as `format`.

    `is_line_art` disables the PNG filter, which makes images without shading smaller and faster.
    """
    validate_image_size(image.width, image.height, format)
    options = _ENCODER_OPTIONS[format] | (
        {"filter": "none"} if is_line_art and format == "png" else {}
    )
    # BytesIO avoids the two copies that write_to_buffer makes.
    file, target = io.BytesIO(), pyvips.TargetCustom()
    target.on_write(file.write)
    image = image.copy(interpretation="srgb")
    image.write_to_target(target, f".{format}", keep=0, **options)
    return file.getvalue()


def encode_pixels(pixels: NDArray[np.uint8], format: ImageFormat) -> bytes:
    return encode_image(pyvips.Image.new_from_array(np.ascontiguousarray(pixels)), format)
