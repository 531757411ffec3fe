"""The context in which a site is drawn, and the tasks that draw a pack's files from it."""

from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from msgspec import Struct, field

from hullplan.fonts import FontSet, load_font_set
from hullplan.model.figure import Audience
from hullplan.model.site import AnyFigure, Level, Site, Space
from hullplan.model.text import match_choice, normalize_token, split_list_option
from hullplan.model.view import SEARCHED_SUFFIX, View, create_view, find_hidden_spaces
from hullplan.pipeline.generation.generator import collect_site_symbols
from hullplan.pipeline.options import RenderOptions
from hullplan.render.plan import PlanOptions
from hullplan.storage.slug import create_slug
from hullplan.themes import Theme, load_theme

_AUDIENCE_ALIASES = {"gm": "gm", "referee": "gm", "player": "player", "players": "player"}


OutputFiles = Iterator[tuple[str, bytes]]  # paths within the pack, and their content


class RenderContext(Struct):
    """A site and its drawing options, with caches of views, themes and images."""

    site: Site
    style: RenderOptions
    image_cache: dict[Hashable, bytes] = field(default_factory=dict)  # shared by formats
    _views: dict[Audience, View] = field(default_factory=dict)
    _themes: dict[str, Theme] = field(default_factory=dict)

    def get_view(self, audience: Audience) -> View:
        """Return the cached view of the site for `audience`."""
        if audience not in self._views:
            self._views[audience] = create_view(
                self.site, audience, collect_site_symbols(self.site)
            )
        return self._views[audience]

    def list_audiences(self) -> list[Audience]:
        """Return the audiences selected by `style.for_`; "player" implies "reveal"."""
        requested = {
            _AUDIENCE_ALIASES[match_choice(token, _AUDIENCE_ALIASES, "for")]
            for token in split_list_option(self.style.for_)
        }
        option_values: dict[Audience, str] = {"gm": "gm", "player": "player", "reveal": "player"}
        return [
            audience
            for audience, token in option_values.items()
            if token in requested or not requested
        ]

    @property
    def is_player_only(self) -> bool:
        """Whether every file that holds a secret must go into reveal/."""
        return "gm" not in self.list_audiences()

    def list_levels(self, audience: Audience) -> list[Level]:
        """Return the levels to draw. "reveal" omits a public floor that has no hidden space."""
        requested_ids = self._list_requested_ids()
        levels = [
            lv
            for lv in self.get_view(audience).levels
            if lv.id.removesuffix(SEARCHED_SUFFIX) in requested_ids
        ]
        if audience != "reveal":
            return levels
        hidden_ids = find_hidden_spaces(self.site)
        return [
            level
            for level in levels
            if level.kind != "floor"
            or level.secret
            or any(space.id in hidden_ids for space in level.spaces)
        ]

    def list_figures(self, audience: Audience) -> list[AnyFigure]:
        """Return the figures to draw. "reveal" omits those that equal the players' copy."""
        player_figures = self.get_view("player").figures if audience == "reveal" else ()
        requested_ids = self._list_requested_ids()
        return [
            f
            for f in self.get_view(audience).figures
            if f.id in requested_ids and f not in player_figures
        ]

    def find_cutout_spaces(self, selector: str) -> dict[str, tuple[Level, Space]]:
        """Return, by id, the spaces that `selector`, one item of `style.cutouts`, selects."""
        return {
            space.id: (level, space)
            for level in self.list_levels("gm")
            for space in level.spaces
            if normalize_token(selector) in _list_space_selectors(space)
        }

    def resolve_cutouts(self) -> list[str]:
        """Return `style.cutouts` with ids for room numbers and names, which an edit can change."""
        selectors: list[str] = []
        for selector in split_list_option(self.style.cutouts):
            if normalize_token(selector) in ("all", "rooms", "corridors"):
                selectors.append(selector)
            else:
                selectors += self.find_cutout_spaces(selector)
        return selectors

    def _list_requested_ids(self) -> list[str]:
        """Return the level and figure ids that `style.level` selects; by default, all."""
        ids = [figure.id for figure in self.site.figures] + [lv.id for lv in self.site.levels]
        return [
            match_choice(token, ids, "level") for token in split_list_option(self.style.level)
        ] or ids

    def get_theme(self, on_paper: bool) -> Theme:
        """Return the selected theme. The default is "ink" if `on_paper`, or else "deck"."""
        name = self.style.theme or ("ink" if on_paper else "deck")
        if name not in self._themes:
            self._themes[name] = load_theme(name)
        return self._themes[name]

    def get_fonts(self, on_paper: bool) -> FontSet:
        return load_font_set(self.get_theme(on_paper).fonts)

    def create_plan_options(self, audience: Audience, on_paper: bool) -> PlanOptions:
        return PlanOptions(
            grid=on_paper if self.style.grid is None else self.style.grid,
            zones=self.style.zones,
            ghost=self.style.ghost and audience == "gm",
            vents=audience == "gm",
        )

    def format_file_stem(self, audience: Audience) -> str:
        """Return the file name prefix, unique per audience since tabletops share one directory."""
        return create_slug(self.site.name) + ("" if audience == "player" else f"-{audience}")


def _list_space_selectors(space: Space) -> list[str]:
    """Return the normalized `cutouts` items that select `space`."""
    groups = {"room": ["all", "rooms"], "corridor": ["all", "corridors"], "outdoor": ["all"]}
    identifiers = [space.id, space.name, space.purpose, *([str(space.key)] if space.key else [])]
    return [*map(normalize_token, identifiers), *groups.get(space.kind, ())]


class RenderTask(NamedTuple):
    """A unit of work that renders some of a pack's files.

    It must be picklable, since it may run in another process.
    """

    render: Callable[[RenderContext], OutputFiles]
    estimated_seconds: float  # used to choose the process count
    note: str = ""  # reported to the user on completion
