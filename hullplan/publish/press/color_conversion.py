"""Convert sRGB to greyscale or CMYK, and restrict small text to one ink so that it prints
sharply.
"""

import functools
from collections.abc import Mapping

import numpy as np
import pyvips
from msgspec.structs import replace
from numpy.typing import NDArray

from hullplan.render.backends.pdf_forms import ColorConverter
from hullplan.render.drawing import Group, Item, StampInstance, Text

MAX_TOTAL_INK = 240  # per cent, of the four inks together
MAX_NEUTRAL_CHROMA = 28  # spread of red, green and blue up to which lines and text are grey
MIN_COLORED_FONT_SIZE = 10  # points; smaller text uses only black ink
_FULL_PROFILE_CHROMA = 36  # from this spread, an area follows the ICC profile alone
_SHADOW_GREY_RANGE = 70, 130  # neighbourhood grey, from full shadow to none
_NEIGHBOURHOOD_SIZE = 16  # pixels
_RICH_BLACK = 45, 35, 35  # per cent of cyan, magenta and yellow under the black
_RICH_BLACK_GREY_RANGE = 30, 90  # from full rich black to none

_PixelArray = NDArray[np.uint8]

_MID_GREY = 128


class GreyscaleConverter(ColorConverter):
    """Converts sRGB to one grey ink."""

    def convert_fill(self, pixels: _PixelArray) -> _PixelArray:
        return _convert_to_array(_convert_to_vips(pixels, "srgb").colourspace("b-w"))

    def convert_line(self, pixels: _PixelArray) -> _PixelArray:
        """Convert to grey, with near-black made solid, because halftoned text is ragged."""
        grey = self.convert_fill(pixels)
        return np.where(_build_black_ink_table()[grey] == 255, 0, grey)


class CmykConverter(ColorConverter):
    """Converts sRGB to CMYK.

    Greys use only black ink, so they stay neutral and sharp when the plates are out of register.
    The more saturated a colour is, the more it follows the press profile.
    """

    def convert_fill(self, pixels: _PixelArray) -> _PixelArray:
        return self._separate_colors(_convert_to_vips(pixels, "srgb"), 0)

    def convert_picture(self, pixels: _PixelArray) -> _PixelArray:
        """Convert an image. Large shadows follow the profile too: black ink alone prints them
        flat.
        """
        image = _convert_to_vips(pixels, "srgb")
        block_width, block_height = (
            min(side, _NEIGHBOURHOOD_SIZE) for side in (image.width, image.height)
        )
        coarse = image.colourspace("b-w").shrink(block_width, block_height, ceil=True).gaussblur(1)
        shade = (
            (_SHADOW_GREY_RANGE[1] - coarse)
            * (255 / (_SHADOW_GREY_RANGE[1] - _SHADOW_GREY_RANGE[0]))
        ).cast("uchar")
        shade = shade.copy_memory().resize(block_width, vscale=block_height, kernel="linear")
        return self._separate_colors(image, shade.crop(0, 0, image.width, image.height))

    def _separate_colors(
        self, image: pyvips.Image, profile_weight: pyvips.Image | int
    ) -> _PixelArray:
        red, green, blue = image.bandsplit()
        chroma = red.maxpair(green).maxpair(blue) - red.minpair(green).minpair(blue)
        grey = image.colourspace("b-w")
        black = grey.maplut(_convert_to_vips(_build_black_ink_table()[None, :, None], "b-w"))
        inks = (
            (chroma * (255 / _FULL_PROFILE_CHROMA) + profile_weight)
            .cast("uchar")
            .ifthenelse(
                (_apply_cmyk_profile(image) + grey.maplut(_build_grey_balance_table())).cast(
                    "uchar"
                ),
                (black * [0, 0, 0, 1]).cast("uchar"),
                blend=True,
            )
        )
        colours, black = inks[:3], inks[3]
        allowed = (MAX_TOTAL_INK - 1) * 2.55 - black
        fraction = (allowed / (colours.bandmean() * 3 + 3)).clamp(min=0, max=1)
        return _convert_to_array((colours * fraction).cast("uchar").bandjoin(black))

    def convert_line(self, pixels: _PixelArray) -> _PixelArray:
        black = np.zeros((*pixels.shape[:2], 4), np.uint8)
        black[..., 3:] = _build_black_ink_table()[GreyscaleConverter().convert_fill(pixels)]
        neutral = np.ptp(pixels, axis=2, keepdims=True) <= MAX_NEUTRAL_CHROMA
        return np.where(neutral, black, self.convert_fill(pixels))


def _apply_cmyk_profile(image: pyvips.Image) -> pyvips.Image:
    return image.icc_transform("cmyk", input_profile="srgb", black_point_compensation=True)


@functools.cache
def _build_grey_balance_table() -> pyvips.Image:
    """Return the ink correction for each grey.

    The profile puts yellow under its black, which looks olive on any other press.
    """
    greys = np.arange(256, dtype=np.uint8)
    profile_inks = _convert_to_array(
        _apply_cmyk_profile(_convert_to_vips(np.repeat(greys, 3).reshape(1, 256, 3), "srgb"))
    )
    correction = np.zeros((1, 256, 4), np.int16)
    fraction = np.interp(greys, _RICH_BLACK_GREY_RANGE, (1, 0))[:, None]
    correction[..., :3] = (np.multiply(_RICH_BLACK, 2.55) - profile_inks[..., :3]) * fraction
    return pyvips.Image.new_from_array(correction)


@functools.cache
def _build_black_ink_table() -> _PixelArray:
    """Return the black ink level that prints each sRGB grey."""
    ramp = np.zeros((1, 256, 4), np.uint8)
    ramp[0, :, 3] = np.arange(255, -1, -1)
    printed = _convert_to_vips(ramp, "cmyk").icc_transform("srgb", input_profile="cmyk")
    greys = _convert_to_array(printed)[0].mean(axis=1)
    greys *= 255 / greys[-1]  # unprinted paper is white
    return np.interp(np.arange(256), greys, ramp[0, :, 3]).round().astype(np.uint8)


def _convert_to_vips(pixels: _PixelArray, interpretation: str) -> pyvips.Image:
    return pyvips.Image.new_from_array(np.ascontiguousarray(pixels), interpretation=interpretation)


def _convert_to_array(image: pyvips.Image) -> _PixelArray:
    pixels: _PixelArray = image.numpy().reshape(image.height, image.width, image.bands)
    return pixels


def add_single_ink_colors(palette: Mapping[str, str]) -> dict[str, str]:
    """Return `palette` with a substitute for each non-neutral colour.

    The substitute is black for a dark colour on light paper, and otherwise a grey of equal
    lightness.
    """
    colours = np.array([[list(bytes.fromhex(colour[1:])) for colour in palette.values()]], np.uint8)
    greys = dict(zip(palette, GreyscaleConverter().convert_fill(colours).tobytes(), strict=True))
    solid_below = _MID_GREY if greys["paper"] > _MID_GREY else 0
    return dict(palette) | {
        _format_single_ink_name(name): "#" + f"{0 if grey < solid_below else grey:02x}" * 3
        for (name, grey), chroma in zip(greys.items(), np.ptp(colours[0], axis=1), strict=True)
        if chroma > MAX_NEUTRAL_CHROMA
    }


def recolor_small_text(
    items: tuple[Item, ...], palette: Mapping[str, str], scale: float = 1
) -> tuple[Item, ...]:
    """Give small text in `items` its single-ink colour. Unchanged items keep their identity.

    `palette` must come from `add_single_ink_colors`.
    """

    def recolor_item(item: Item) -> Item:
        match item:
            case Text(outlined=False) if item.size * scale < MIN_COLORED_FONT_SIZE:
                if _format_single_ink_name(item.colour) in palette:
                    return replace(item, colour=_format_single_ink_name(item.colour))
            case Group():
                inner = recolor_small_text(item.items, palette, scale * item.scale)
                if inner is not item.items:
                    return replace(item, items=inner)
            case StampInstance(stamp):
                inner = recolor_small_text(stamp.items, palette, scale * item.scale)
                if inner is not stamp.items:
                    name = f"{stamp.name} in one ink at {scale * item.scale}"
                    return replace(item, stamp=replace(stamp, name=name, items=inner))
        return item

    recolored = tuple(map(recolor_item, items))
    return items if all(a is b for a, b in zip(recolored, items, strict=True)) else recolored


def _format_single_ink_name(name: str) -> str:
    return f"{name} in one ink"
