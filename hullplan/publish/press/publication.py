"""A typeset publication and its print options, independent of any edition."""

from typing import Literal, get_args

import msgspec

from hullplan.fonts import FontSet
from hullplan.geometry.points import Box
from hullplan.render.drawing import Drawing

BLEED = 9  # points; art that runs off a page is drawn this far beyond its box
SAFE_MARGIN = 36  # points between a booklet's text and its trim
PANEL_MARGIN = 18  # between a pamphlet's text and its edges

Edition = Literal["screen", "booklet", "press", "pamphlet"]

# The editions that each value of `PrintOptions.colour` applies to. The others are sRGB.
COLOUR_EDITIONS: dict[str, tuple[Edition, ...]] = {
    "srgb": get_args(Edition),
    "grey": ("booklet", "pamphlet", "press"),
    "cmyk": ("press",),
}


class PageLink(msgspec.Struct, frozen=True):
    """A clickable box that leads to another page."""

    box: Box
    page_index: int


class PublicationPage(msgspec.Struct, frozen=True, kw_only=True):
    """One trimmed page with its links and bookmarks."""

    drawing: Drawing  # in points; its box is the trim, from (0, 0)
    links: tuple[PageLink, ...] = ()
    bookmarks: tuple[tuple[int, str], ...] = ()  # depth from 0, and title


class Publication(msgspec.Struct, frozen=True, kw_only=True):
    """A booklet or a pamphlet.

    A booklet's pages are half a sheet of `paper` each, in reading order, and a multiple of four.
    The first and last are the outside of the cover; the next ones in are its inside. A pamphlet
    has two pages, its outside and its inside, each a whole sheet on its side.
    """

    title: str
    author: str
    paper: Literal["a4", "letter"]
    pages: tuple[PublicationPage, ...]
    palette: dict[str, str]
    fonts: FontSet


class PrintOptions(msgspec.Struct, frozen=True, kw_only=True):
    """The duplex, colour and bleed settings of the printed editions."""

    flip: Literal["short", "long"] = "short"  # the edge that a duplex printer turns the sheet on
    colour: Literal["srgb", "grey", "cmyk"] = "srgb"
    spine_bleed: bool = True  # some printers require no bleed on the bound edge
