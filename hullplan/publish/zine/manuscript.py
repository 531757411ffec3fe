"""The validated content of a zine, before typesetting."""

from collections.abc import Mapping
from typing import Literal

import msgspec

from hullplan.key.text import KeySection
from hullplan.model.site import Level
from hullplan.model.view import View
from hullplan.publish.zine.artwork import ART_COLOR_PREFIX
from hullplan.publish.zine.prose import Paragraph, Prose
from hullplan.publish.zine.references import RoomLinker
from hullplan.render.drawing import Picture
from hullplan.themes import Theme

GeneratedPart = Literal["contents", "legend", "handouts", "notes", "credits"]
OMISSIBLE_PARTS = (
    "briefing",
    "art",
    "overview",
    "passages",
    "plans",
    "descriptions",
    "level notes",
    "facts",
    "finds",
    "exits",
    "handouts",
)


class Chapter(msgspec.Struct, frozen=True, kw_only=True):
    """The content of one site's chapter."""

    id: str
    has_close_ups: bool  # whether illustrations may show one room
    opens_with_whole_site: bool  # whether the banner prefers the whole site to a close-up
    credit: Paragraph | None  # for the source of its dice tables
    facts: tuple[str, ...]  # under its title
    view: View  # the referee's
    player_view: View
    intact_view: View | None
    art_view: View  # for illustrations, which players will see
    levels: tuple[Level, ...]  # those to print
    passages: Mapping[str, KeySection]  # by title
    text: Prose
    room_texts: Mapping[str, Prose]  # by anchor; each replaces a room's description
    maps: Mapping[str, Picture]  # user-supplied, by level id
    omit: frozenset[str]
    room_linker: RoomLinker


class Article(msgspec.Struct, frozen=True):
    """A text by the author that belongs to no site."""

    text: Prose


class Manuscript(msgspec.Struct, frozen=True, kw_only=True):
    """The parts, covers and settings of a zine."""

    title: str
    subtitle: str
    author: str
    blurb: Prose
    paper: Literal["a4", "letter"]
    theme: Theme
    art_theme: Theme  # of the cover and the illustrations
    parts: tuple[Chapter | Article | Picture | GeneratedPart, ...]
    cover: Chapter | Picture
    back_cover: Picture | None
    copyright: Prose
    pages: int | None
    source_names: bool

    @property
    def palette(self) -> dict[str, str]:
        art = {ART_COLOR_PREFIX + name: colour for name, colour in self.art_theme.palette.items()}
        return self.theme.palette | art

    @property
    def cover_site_id(self) -> str:
        return (self.cover if isinstance(self.cover, Chapter) else self.chapters[0]).id

    @property
    def chapters(self) -> list[Chapter]:
        return [part for part in self.parts if isinstance(part, Chapter)]
