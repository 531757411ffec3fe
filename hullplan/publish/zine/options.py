"""The zine options that its TOML file, the command, maps.toml and the API share."""

from typing import Annotated

from msgspec import Meta

from hullplan.model.base import FrozenStruct
from hullplan.model.brief import OptionalText, TextList

MAX_PAGES = 800


class ZineOptions(FrozenStruct, frozen=True, kw_only=True):
    """The editions, paper, themes and content of a zine."""

    editions: Annotated[
        TextList, Meta(description="screen, booklet (the default); press, pamphlet.")
    ] = ()
    paper: Annotated[str, Meta(description="a4 or letter; a page is half a sheet.")] = "a4"
    pages: Annotated[
        int | None, Meta(description="Exactly this many pages, covers included: 8, 12, 16...")
    ] = None
    theme: Annotated[str, Meta(description="A theme's name or file, for the pages.")] = "ink"
    art_theme: Annotated[
        OptionalText,
        Meta(description="The same for the cover and pictures. Default: deck, with ink."),
    ] = None
    flip: Annotated[
        str, Meta(description="The edge that your printer turns on: short or long.")
    ] = "short"
    colour: Annotated[
        str, Meta(description="srgb; grey for every printed edition; cmyk for press.")
    ] = "srgb"
    spine_bleed: Annotated[bool, Meta(description="Bleed on the press edition's bound edge.")] = (
        True
    )
    source_names: Annotated[
        bool, Meta(description="The item and hazard names that come from the source tables.")
    ] = True
    level: Annotated[TextList, Meta(description="Only these levels, of a single site.")] = ()
    omit: Annotated[
        TextList, Meta(description="Generated parts to leave out, as in plans,exits.")
    ] = ()
