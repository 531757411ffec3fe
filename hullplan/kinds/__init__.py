"""The registry of site kinds: `SITE_KINDS` has one `SiteKind` for each.

Importing it is cheap. A kind's code loads on first use of its `generator` or `edit_policy`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from hullplan.model.brief import Brief
from hullplan.model.programme import TableSource
from hullplan.model.text import match_choice, normalize_token

if TYPE_CHECKING:
    from hullplan.editor.policy import EditPolicy
    from hullplan.kinds.site_generator import SiteGenerator

# The options that every kind accepts.
COMMON_OPTIONS = (
    "kind",
    "seed",
    "name",
    "rooms",
    "with",
    "without",
    "condition",
    "finds",
    "walk_speed",
    "crawl_speed",
    "creature_speed",
    "room",
    "rest",
)


def _load_default_edit_policy() -> "EditPolicy":
    from hullplan.editor.policy import EditPolicy

    return EditPolicy()


@dataclass(frozen=True, kw_only=True)
class SiteKind:
    """Everything that shared code needs to know about one kind of site."""

    name: str
    load_generator: "Callable[[], SiteGenerator]"
    load_edit_policy: "Callable[[], EditPolicy]" = _load_default_edit_policy
    options: tuple[str, ...] = ()  # of `Brief` and `AssetPaths`, besides COMMON_OPTIONS
    # Whether a brief with no `kind` selects this one over others that accept its options.
    is_implied_by: Callable[[Brief], bool] = lambda brief: False
    one_card_per_area: bool = False  # otherwise there is one keycard per module
    shows_figure_first: bool = False  # the studio opens on its first figure, not its largest floor
    has_close_ups: bool = True  # a zine may illustrate it with a close-up of a room
    opens_with_whole_site: bool = False  # its zine chapter's banner prefers the whole site
    table_source: TableSource | None = None

    @cached_property
    def generator(self) -> "SiteGenerator":
        """The rolling and layout stages of this kind."""
        return self.load_generator()

    @cached_property
    def edit_policy(self) -> "EditPolicy":
        """The rules that the editor follows for this kind."""
        return self.load_edit_policy()


def get_site_kind(name: str) -> SiteKind:
    """Return the kind that `name` matches, ignoring case. Raise InputError if there is none."""
    return SITE_KINDS.get(name) or SITE_KINDS[match_choice(name, SITE_KINDS, "kind")]


def _load_colony_generator() -> "SiteGenerator":
    from hullplan.kinds.colony import ColonyGenerator

    return ColonyGenerator()


def _load_colony_edit_policy() -> "EditPolicy":
    from hullplan.kinds.colony_editing import ColonyEditPolicy

    return ColonyEditPolicy()


def _load_station_generator() -> "SiteGenerator":
    from hullplan.kinds.station import StationGenerator

    return StationGenerator()


def _load_station_edit_policy() -> "EditPolicy":
    from hullplan.kinds.station_editing import StationEditPolicy

    return StationEditPolicy()


def _load_ship_generator() -> "SiteGenerator":
    from hullplan.kinds.ship import ShipGenerator

    return ShipGenerator()


def _load_ship_edit_policy() -> "EditPolicy":
    from hullplan.kinds.ship_editing import ShipEditPolicy

    return ShipEditPolicy()


def _load_facility_generator() -> "SiteGenerator":
    from hullplan.kinds.facility import FacilityGenerator

    return FacilityGenerator()


def _load_facility_edit_policy() -> "EditPolicy":
    from hullplan.kinds.facility_editing import FacilityEditPolicy

    return FacilityEditPolicy()


def _has_station_way(brief: Brief) -> bool:
    return normalize_token(brief.way or "") in ("bridge", "shuttle")


_SETTLEMENT_OPTIONS = (
    "size",
    "use",
    "bunks",
    "population",
    "underbelly",
    "lockdown",
    "through_command",
    "area",
    "as_written",
)
_SETTLEMENT_SOURCE = TableSource(
    heading="Colonies and stations",
    citation="starshipsandsteel.com, “Colony & Station Layouts”, 2019.",
    borrowed="the kinds of module and their sizes",
)

SITE_KINDS = {
    kind.name: kind
    for kind in (
        SiteKind(
            name="colony",
            load_generator=_load_colony_generator,
            load_edit_policy=_load_colony_edit_policy,
            options=(
                *_SETTLEMENT_OPTIONS,
                "shape",
                "upper_basement",
                "way",
                "world",
                "construction",
            ),
            is_implied_by=lambda brief: bool(brief.way) and not _has_station_way(brief),
            opens_with_whole_site=True,
            table_source=_SETTLEMENT_SOURCE,
        ),
        SiteKind(
            name="station",
            load_generator=_load_station_generator,
            load_edit_policy=_load_station_edit_policy,
            options=(*_SETTLEMENT_OPTIONS, "spire", "arrangement", "way"),
            is_implied_by=_has_station_way,
            shows_figure_first=True,
            table_source=_SETTLEMENT_SOURCE,
        ),
        SiteKind(
            name="ship",
            load_generator=_load_ship_generator,
            load_edit_policy=_load_ship_edit_policy,
            options=(
                "type",
                "size",
                "hull",
                "underbelly",
                "link",
                "as_written",
                "division",
                "only",
                "fixed_quantities",
                "empty",
            ),
            is_implied_by=lambda brief: bool(brief.room),
            has_close_ups=False,
            opens_with_whole_site=True,
            table_source=TableSource(
                heading="Ships",
                citation=(
                    "derekas.blogspot.com, “Designing Starship Layout” and “Random Charts”, 2015."
                ),
                borrowed="the types of ship, room and link",
                borrowed_names=(
                    ", and the names and figures of the items and creatures in the rooms"
                ),
            ),
        ),
        SiteKind(
            name="facility",
            load_generator=_load_facility_generator,
            load_edit_policy=_load_facility_edit_policy,
            options=(
                *("sets", "dice", "drop", "sheet"),
                *("hazards", "room_hazards", "trams", "connection_maps"),
            ),
            one_card_per_area=True,
            shows_figure_first=True,
            table_source=TableSource(
                heading="Facilities",
                citation="crateredland.blogspot.com, “Facility: Sector Layout”, 2025.",
                borrowed="the kinds of sector and connection",
                borrowed_names=", and the hazards and their effects",
            ),
        ),
    )
}
