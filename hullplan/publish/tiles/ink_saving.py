"""Reduce the ink that printed tiles use."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from hullplan.geometry.points import expand_box
from hullplan.publish.tiles.grid import INCH, TILE_OVERLAP, TileLayout
from hullplan.publish.tiles.printable_map import (
    PrintableMap,
    add_margin_colors,
    compute_mask_bounds,
)
from hullplan.render.backends.raster import render_pixels
from hullplan.render.drawing import Drawing
from hullplan.themes import Theme, load_theme
from hullplan.themes.theme import PaintStyle

K = TypeVar("K")

MAX_INK_COVERAGE = 0.05  # the mean darkness of a sheet
_COVERAGE_RESERVE = 0.005  # for the captions, and for the error of a coarse measurement
_MAX_DETAIL_WIDTH = 0.06  # squares; wider strokes depict objects and keep their width
_DETAIL_WIDTH_FACTOR = 0.42  # at one inch per square
_PIXELS_PER_SQUARE = 24  # for measuring coverage


@functools.cache
def load_ink_saving_theme(square_size: float) -> Theme:
    """Return the low-ink theme, with detail strokes thinned for `square_size` points per square."""
    theme = load_theme(Path(__file__).with_name("thrifty.toml"))
    width_factor = _DETAIL_WIDTH_FACTOR * INCH / min(square_size, INCH)

    def thin_strokes(parts: Mapping[K, tuple[PaintStyle, ...]]) -> dict[K, tuple[PaintStyle, ...]]:
        return {
            name: tuple(
                replace(style, width=style.width * width_factor)
                if style.width <= _MAX_DETAIL_WIDTH and name != "grid"
                else style
                for style in styles
            )
            for name, styles in parts.items()
        }

    return replace(theme, elements=thin_strokes(theme.elements), roles=thin_strokes(theme.roles))


def limit_ink_coverage(print_map: PrintableMap, layout: TileLayout) -> PrintableMap:
    """Lighten the whole palette until the darkest tile is within the limit, so that tiles match."""
    left, top, _, _ = box = expand_box(
        compute_mask_bounds(print_map.print_mask), max(layout.tile_size) + 1
    )
    drawing = Drawing(title="", box=box, points_per_unit=1, items=print_map.items)
    pixels = render_pixels(drawing, print_map.palette, print_map.fonts, _PIXELS_PER_SQUARE)
    max_ink = 0.0
    for tile in layout.tiles:
        window = (
            np.array(expand_box(layout.compute_tile_box(tile), TILE_OVERLAP / layout.square_size))
            - (left, top) * 2
        )
        west, north, east, south = (window * _PIXELS_PER_SQUARE).round().astype(int)
        tile_pixels = pixels[north:south, west:east]
        max_ink = max(max_ink, (1 - tile_pixels.mean() / 255) * tile_pixels[..., 0].size)
    max_coverage = (
        max_ink
        * (layout.square_size / _PIXELS_PER_SQUARE) ** 2
        / (layout.paper[0] * layout.paper[1])
    )
    strength = (MAX_INK_COVERAGE - _COVERAGE_RESERVE) / max(
        max_coverage, MAX_INK_COVERAGE - _COVERAGE_RESERVE
    )

    def lighten_color(colour: str) -> str:
        return "#" + bytes(255 - int((255 - c) * strength) for c in bytes.fromhex(colour[1:])).hex()

    palette = {name: lighten_color(colour) for name, colour in print_map.palette.items()}
    return replace(print_map, palette=add_margin_colors(palette))
