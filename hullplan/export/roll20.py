"""Compress images to the upload limit of a free Roll20 account."""

from typing import Any

import pyvips

from hullplan.model.errors import InputError

MAX_UPLOAD_BYTES = 10_000_000
_COMPRESSION_OPTIONS: dict[str, list[dict[str, Any]]] = {
    "jpg": [{"Q": quality, "subsample_mode": "on"} for quality in (85, 75, 60, 40, 20, 5)],
    "png": [{"palette": True, "dither": 0, "effort": 1, "bitdepth": bits} for bits in (8, 4, 1)],
}


def compress_to_limit(image: bytes, format: str, limit: int = MAX_UPLOAD_BYTES) -> bytes:
    """Return `image`, or the best copy of the same pixel size that is under `limit` bytes.

    Raise InputError if no copy is small enough.
    """
    if len(image) < limit:
        return image
    for options in _COMPRESSION_OPTIONS[format]:
        pixels = pyvips.Image.new_from_buffer(image, "", access="sequential")
        compressed = bytes(pixels.write_to_buffer(f".{format}", keep=0, **options))
        if len(compressed) < limit:
            return compressed
    raise InputError("an image is too detailed for Roll20", "Use a plainer theme.", field="theme")
