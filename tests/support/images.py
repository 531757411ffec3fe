"""Render SVG with an independent library, and compare images."""

import io

import numpy as np
import pytest
from PIL import Image


def render_with_cairo(svg, reference):
    """Return `svg` as RGB pixels at the size of the array `reference`.

    Skip the test without Cairo.
    """
    try:
        import cairosvg
    except OSError:
        pytest.skip("the Cairo library is not installed")
    png = cairosvg.svg2png(svg, output_width=reference.shape[1], output_height=reference.shape[0])
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))


def compute_mismatch_fraction(first, second):
    """Return the fraction of pixels that differ clearly, after downsampling to remove
    antialiasing.
    """
    a, b = (np.asarray(Image.fromarray(p[..., :3]).reduce(4), int) for p in (first, second))
    return float((np.abs(a - b).max(axis=2) > 64).mean())
