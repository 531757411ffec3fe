"""Generation stages of a ship."""

import random
from collections.abc import Iterator, Sequence, Set
from pathlib import Path

from msgspec.structs import replace

from hullplan.gameplay.marks import place_marks
from hullplan.kinds.assets import AssetLibrary, derive_retry_seeds
from hullplan.kinds.site_generator import OptionChoices, SiteGenerator, sort_by_label
from hullplan.layout.ship.assembly import lay_out_ship
from hullplan.layout.ship.families import HULL_FAMILIES
from hullplan.model.brief import AssetPaths, Brief
from hullplan.model.errors import InputError, NoFitError, UnmetConstraintError
from hullplan.model.marks import RolledContent
from hullplan.model.programme import Programme
from hullplan.model.ship import Profile, Ship
from hullplan.model.site import Level, Site
from hullplan.rules.constraints.validation import is_hidden
from hullplan.rules.room_types import load_room_types
from hullplan.rules.ship import build_link_diagram, roll_ship
from hullplan.rules.ship.areas import DIVISIONS
from hullplan.rules.ship.programme import roll_contents
from hullplan.rules.ship.rooms import find_row_room_type
from hullplan.rules.ship.service_rooms import SERVICE_MODULE
from hullplan.rules.ship.table_files import load_ship_tables
from hullplan.rules.ship.tables import (
    AREA_NAMES,
    MAX_SHIP_SIZE,
    list_final_rows,
    load_built_in_tables,
)
from hullplan.rules.tables import Roller
from hullplan.storage.site_file import DAMAGED_FILE_FIX

_MAX_HULL_ATTEMPTS = 6  # 1 hull in 4 cannot satisfy the hardest rolled links
_CONTENT_RULES = ("S15", "S17")  # the rule numbers under which `roll_contents` logs


class ShipGenerator(SiteGenerator):
    """Generates the decks of a hull, its profile and its link diagram."""

    has_exact_room_count = True

    def roll_programme(self, brief: Brief, asset_paths: AssetPaths) -> tuple[Brief, Programme]:
        return roll_ship(brief, [Path(name) for name in asset_paths.tables])

    def generate_layouts(
        self, brief: Brief, programme: Programme, assets: AssetLibrary, base_seed: str
    ) -> Iterator[Site]:
        """Yield an unaudited furnished site for each retry seed of `base_seed` that fits.

        Raise UnmetConstraintError if a hull cannot satisfy the user's constraints, or if the last
        hull cannot satisfy the rolled links.
        """
        contents = {berth.room: berth.contents for berth in _get_ship(programme).berths}
        has_user_constraints = bool(brief.link or brief.room)
        attempt_seeds = (
            derive_retry_seeds(base_seed)
            if has_user_constraints
            else derive_retry_seeds(base_seed, _MAX_HULL_ATTEMPTS)
        )
        for seed in attempt_seeds:
            try:
                fitted_programme, decks, profile = lay_out_ship(
                    programme, brief.hull, seed, brief.as_written
                )
            except UnmetConstraintError:
                # Retry rolled links with another hull, but report user constraints immediately.
                if has_user_constraints or seed == attempt_seeds[-1]:
                    raise
                continue
            levels = tuple(assets.furnish_level(deck, fitted_programme, seed) for deck in decks)
            profile = _exclude_hidden_rooms(profile, fitted_programme, levels)
            figures = (profile, build_link_diagram(fitted_programme))
            if fitted_programme.vents:
                try:
                    levels = self.add_underbelly(levels, fitted_programme, figures, assets, seed)
                except NoFitError:
                    continue
            levels = tuple(place_marks(level, assets.symbols, contents, seed) for level in levels)
            # An area that is rolled alone is entered from the rest of its ship.
            entry_ids = (
                c.space for deck in decks for c in deck.connectors if not c.destination_ids
            )
            yield self.create_site(brief, fitted_programme, assets, levels, figures, entry_ids)

    def collect_listed_contents(self, site: Site) -> dict[str, list[RolledContent]]:
        """Return nothing: the berths hold the listed contents, and layout places those."""
        return {}

    def validate_programme(self, programme: Programme) -> None:
        super().validate_programme(programme)
        ship = _get_ship(programme)
        berths = {berth.room: berth for berth in ship.berths}
        for link in ship.links:
            first, second = (berths[room_id] for room_id in link.rooms)
            is_horizontal = link.kind in ("doorway", "corridor")
            if is_horizontal and first.area == second.area and first.deck != second.deck:
                problem = f'the programme joins "{first.room}" and "{second.room}" by a {link.kind}'
                raise InputError(f"{problem}, but they are on different decks", DAMAGED_FILE_FIX)

    def create_layout_brief(self, site: Site) -> Brief:
        """Return the brief of `site` with its current hull family fixed."""
        profiles = (figure for figure in site.figures if isinstance(figure, Profile))
        return replace(site.brief, hull=next((profile.family for profile in profiles), None))

    def list_table_names(self, kind_name: str) -> list[str]:
        return list(load_ship_tables([]))

    def roll_purpose(
        self, site: Site, level: Level, asset_paths: AssetPaths, rng: random.Random
    ) -> str:
        table = load_ship_tables([Path(name) for name in asset_paths.tables])["room_type"]
        room_type = find_row_room_type(table.roll_row(rng)[1])
        assert room_type
        return room_type.purpose

    def reroll_contents(
        self, site: Site, assets: AssetLibrary, seed: str, user_texts: Set[str]
    ) -> Site:
        """Roll new contents for the rooms, except those that contain one of `user_texts`."""
        ship, roller = _get_ship(site.programme), Roller(seed)
        tables = load_ship_tables([Path(name) for name in assets.paths.tables])
        room_names = {space.id: space.name for level in site.levels for space in level.spaces}
        service_ids = {s.rooms[0].id for s in site.programme.suites if s.module == SERVICE_MODULE}
        contents = {
            berth.room: roll_contents(
                berth.room, room_names[berth.room], tables, roller, site.brief.fixed_quantities
            )
            for berth in ship.berths
            if berth.room not in service_ids
            and not any(content.text in user_texts for content in berth.contents)
        }
        berths = tuple(
            replace(berth, contents=contents.get(berth.room, berth.contents))
            for berth in ship.berths
        )
        log = (record for record in site.programme.log if record.rule not in _CONTENT_RULES)
        programme = replace(
            site.programme, ship=replace(ship, berths=berths), log=(*log, *roller.log)
        )
        levels = tuple(place_marks(level, assets.symbols, contents, seed) for level in site.levels)
        return replace(site, programme=programme, levels=levels)

    def list_option_choices(self) -> OptionChoices:
        type_rows = list_final_rows(load_built_in_tables(), "ship_type")
        rooms = sort_by_label({room.purpose: room.title for room in load_room_types().values()})
        return {
            "type": sort_by_label({row.result.lower(): row.result for row in type_rows}),
            "size": [str(size) for size in range(MAX_SHIP_SIZE + 1)],
            "hull": list(HULL_FAMILIES),
            "division": DIVISIONS,
            "only": [name.lower() for name in AREA_NAMES[-1]],
            "underbelly": ("vents", "none"),
            "with": rooms,
            "without": rooms,
        }

    def prefers_figure_thumbnail(self, programme: Programme) -> bool:
        return len(_get_ship(programme).areas) > 1

    def remove_source_names(self, site: Site) -> Site:
        item_texts = {
            content.text
            for berth in _get_ship(site.programme).berths
            for content in berth.contents
            if content.kind != "clue"
        }

        def redact_level(level: Level) -> Level:
            marks = (
                replace(mark, text="") if mark.text in item_texts else mark for mark in level.marks
            )
            return replace(level, marks=tuple(marks))

        return replace(site, levels=tuple(map(redact_level, site.levels)))


def _get_ship(programme: Programme) -> Ship:
    assert programme.ship
    return programme.ship


def _exclude_hidden_rooms(
    profile: Profile, programme: Programme, levels: Sequence[Level]
) -> Profile:
    """Return `profile` without the room list's hidden rooms in its counts, which players see."""
    constraints = programme.constraints
    hidden_ids = {item.room for item in constraints if is_hidden(item, constraints)}
    hidden_counts = {
        level.id: sum(space.id in hidden_ids for space in level.spaces) for level in levels
    }
    areas = []
    for area in profile.areas:
        decks = (replace(deck, rooms=deck.rooms - hidden_counts[deck.level]) for deck in area.decks)
        areas.append(replace(area, decks=tuple(decks)))
    return replace(profile, areas=tuple(areas))
