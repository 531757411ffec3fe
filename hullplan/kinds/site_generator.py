"""`SiteGenerator`: the stages that each kind of site implements, and their defaults."""

import random
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import TypedDict

from msgspec.structs import replace

from hullplan.gameplay.marks import place_marks
from hullplan.kinds.assets import AssetLibrary
from hullplan.layout.passes.underbelly import add_vents
from hullplan.model.base import FrozenStruct
from hullplan.model.brief import AssetPaths, Brief
from hullplan.model.constraints import Die
from hullplan.model.errors import InputError
from hullplan.model.marks import RolledContent
from hullplan.model.programme import UPPER_BASEMENT_KEY, Programme
from hullplan.model.site import SITE_FORMAT, AnyFigure, Level, Site
from hullplan.model.version import VERSION
from hullplan.rules.common_options import normalize_line
from hullplan.storage.site_file import DAMAGED_FILE_FIX

# By option name: its values, or a label for each value.
OptionChoices = dict[str, Sequence[str] | dict[str, str]]


class LabelledDie(TypedDict):
    """A dropped die, with the number and name of the part of the site that it rolled."""

    die: Die
    number: int
    name: str


class DiceDrop(TypedDict):
    """The dice that a site was rolled from. The field names are the studio's JSON keys."""

    sheet: tuple[float, float]  # width and height
    drop: tuple[LabelledDie, ...]  # in drop order, so that moving one changes no other's rolls
    choices: Brief  # the options that do not depend on the drop


class DiceMove(FrozenStruct, frozen=True, kw_only=True):
    """The programme of a site after its dice were moved."""

    brief: Brief
    programme: Programme
    successors: dict[str, str | None]  # new ids by old room or level id; None if it is gone
    losses: tuple[str, ...]  # the user's changes to the old programme that the new one lacks


class SiteGenerator(ABC):
    """The stages of one kind of site, shared by generation and re-rolls.

    A subclass must implement `roll_programme` and `generate_layouts`.
    """

    underbelly_level_kinds: tuple[str, ...] = ("vents",)  # the levels of `add_underbelly`
    room_count_unit = "rooms"  # what the option `rooms` counts
    has_exact_room_count = False  # otherwise `rooms` is approximate

    @abstractmethod
    def roll_programme(self, brief: Brief, asset_paths: AssetPaths) -> tuple[Brief, Programme]:
        """Return the normalized `brief` and the programme rolled from it."""

    @abstractmethod
    def generate_layouts(
        self, brief: Brief, programme: Programme, assets: AssetLibrary, base_seed: str
    ) -> Iterator[Site]:
        """Yield an unaudited furnished site for each retry seed of `base_seed` that fits."""

    def add_underbelly(
        self,
        floors: Sequence[Level],
        programme: Programme,
        figures: Sequence[AnyFigure],
        assets: AssetLibrary,
        seed: str,
    ) -> tuple[Level, ...]:
        """Return the furnished `floors` with entries added, and the new levels that they lead to.

        Raise NoFitError if those do not fit.
        """
        levels = add_vents(floors, assets.symbols, seed)
        return self.furnish_underbelly(levels, programme, assets, seed)

    def furnish_underbelly(
        self, levels: Iterable[Level], programme: Programme, assets: AssetLibrary, seed: str
    ) -> tuple[Level, ...]:
        """Return `levels` with those of the `underbelly_level_kinds` furnished."""
        return tuple(
            assets.furnish_level(level, programme, seed)
            if level.kind in self.underbelly_level_kinds
            else level
            for level in levels
        )

    def create_site(
        self,
        brief: Brief,
        programme: Programme,
        assets: AssetLibrary,
        levels: tuple[Level, ...],
        figures: Iterable[AnyFigure] = (),
        entry_space_ids: Iterable[str] = (),
    ) -> Site:
        """Return the site of `levels`, with the names, keys and contents of the room list."""
        site = Site(
            format=SITE_FORMAT,
            hullplan_version=VERSION,
            name=programme.name,
            brief=brief,
            programme=programme,
            levels=levels,
            figures=tuple(figures),
            entry_space_ids=tuple(entry_space_ids),
            symbols=assets.select_used_user_symbols(levels),
        )
        if not programme.constraints:
            return site
        return _apply_room_list(site, assets, self.collect_listed_contents(site))

    def collect_listed_contents(self, site: Site) -> dict[str, list[RolledContent]]:
        """Return, by room id, the contents in the room list that layout has not placed."""
        return {
            constraint.room: [
                RolledContent(kind="clue", text=normalize_line(spec.contents, "contents"))
            ]
            for constraint, spec in zip(site.programme.constraints, site.brief.room, strict=False)
            if spec.contents and spec.contents.strip()
        }

    def validate_programme(self, programme: Programme) -> None:
        """Raise InputError if a manual change to the site file broke a precondition of layout."""
        if programme.basement and not programme.cellars.get(""):
            raise InputError("the programme has a basement, but no cellars", DAMAGED_FILE_FIX)
        if programme.upper_basement and not programme.cellars.get(UPPER_BASEMENT_KEY):
            problem = "the programme has an upper basement, but no cellars for it"
            raise InputError(problem, DAMAGED_FILE_FIX)

    def create_layout_brief(self, site: Site) -> Brief:
        """Return the brief for a new layout of `site`."""
        return site.brief

    def reroll_contents(
        self, site: Site, assets: AssetLibrary, seed: str, user_texts: Set[str]
    ) -> Site:
        """Return `site`, whose rolled marks have been removed, ready for new finds and keycards.

        Contents in `user_texts` come from the room list, and must be kept.
        """
        return replace(site, brief=replace(site.brief, finds=True))

    def list_table_names(self, kind_name: str) -> list[str]:
        """Return the names of the built-in tables that a user's file may replace or extend."""
        return []

    def roll_purpose(
        self, site: Site, level: Level, asset_paths: AssetPaths, rng: random.Random
    ) -> str:
        """Return a purpose for a room of `level`, rolled on the table that such rooms come from."""
        raise InputError(f"a {site.programme.kind} has no table of rooms", "Use set-purpose.")

    def describe_dice(self, site: Site) -> DiceDrop | None:
        """Return the dice of `site`, or None if it has none that can be moved."""
        return None

    def move_dice(self, site: Site, drop: tuple[Die, ...], asset_paths: AssetPaths) -> DiceMove:
        """Return the programme of `site` with its dice at `drop`, keeping the edited rooms."""
        raise InputError(f"a {site.programme.kind} has no dice to move", "Open a facility.")

    def list_option_choices(self) -> OptionChoices:
        """Return the valid values of each option that has a fixed set of them."""
        return {}

    def count_rooms(self, programme: Programme) -> int:
        """Return the size of `programme` in `room_count_unit`."""
        return sum(len(suite.rooms) for suite in programme.suites)

    def prefers_figure_thumbnail(self, programme: Programme) -> bool:
        """Return whether a thumbnail shows the site's figure, if it has one, instead of a level."""
        return True

    def remove_source_names(self, site: Site) -> Site:
        """Return `site` without the names that it quotes from published tables. Symbols remain."""
        return site


def sort_by_label(labels: Mapping[str, str]) -> dict[str, str]:
    """Return `labels`, which maps values to labels, in alphabetical order of label."""
    return dict(sorted(labels.items(), key=lambda item: item[1]))


def _apply_room_list(
    site: Site, assets: AssetLibrary, contents: Mapping[str, Sequence[RolledContent]]
) -> Site:
    """Return `site` with the room list's names and key numbers, and marks for `contents`."""
    names = {constraint.room: constraint.name for constraint in site.programme.constraints}
    keys = _assign_room_keys(site)

    def update_level(level: Level) -> Level:
        spaces = tuple(
            replace(space, name=names.get(space.id, space.name), key=keys.get(space.id))
            for space in level.spaces
        )
        return place_marks(replace(level, spaces=spaces), assets.symbols, contents, site.brief.seed)

    return replace(site, levels=tuple(map(update_level, site.levels)))


def _assign_room_keys(site: Site) -> dict[str, int]:
    """Return key numbers by room id. Rooms with no user-defined key fill the gaps, in order."""
    keys = {
        constraint.room: constraint.key
        for constraint in site.programme.constraints
        if constraint.key
    }
    reserved_keys = set(keys.values())
    spaces = (space for level in site.levels for space in level.spaces)
    previous_key = next_key = 0
    for old_key, room_id in sorted((space.key, space.id) for space in spaces if space.key):
        if old_key > previous_key + 1:  # keep a gap, as between sectors at 101 and 201
            next_key = max(next_key, old_key - 1)
        previous_key = old_key
        if room_id not in keys:
            next_key += 1
            while next_key in reserved_keys:
                next_key += 1
            keys[room_id] = next_key
    return keys
