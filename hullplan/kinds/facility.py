"""Generation stages of a facility: its section, and a floor and vents for each sector."""

import contextlib
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from hullplan.kinds import facility_dice
from hullplan.kinds.assets import AssetLibrary, derive_retry_seeds
from hullplan.kinds.site_generator import (
    DiceDrop,
    DiceMove,
    OptionChoices,
    SiteGenerator,
    sort_by_label,
)
from hullplan.layout.section import lay_out_section
from hullplan.layout.sector.level import SectorLayout, lay_out_sector
from hullplan.model.brief import AssetPaths, Brief
from hullplan.model.constraints import Die
from hullplan.model.errors import NoFitError
from hullplan.model.facility import SectorLink, format_link_connector_id
from hullplan.model.marks import Hazard
from hullplan.model.programme import Programme
from hullplan.model.site import Connector, Level, Site
from hullplan.rules.connections import load_connection_catalogue
from hullplan.rules.facility import roll_facility
from hullplan.rules.facility.hazards import add_room_hazards, list_table_hazards
from hullplan.rules.facility.options import apply_room_options
from hullplan.rules.facility.programme import remove_hazard_passages
from hullplan.rules.facility.tables import load_facility_tables
from hullplan.rules.facility.trams import TRAM_STATES
from hullplan.rules.facility.user_tables import decode_stored_tables, read_facility_tables
from hullplan.rules.sectors import (
    format_exit_room_id,
    get_entry_purpose,
    get_sector_definition,
    index_exit_links,
    index_exit_styles,
    load_sector_catalogue,
    roll_sector_suites,
    select_sector_suites,
)
from hullplan.rules.tables import use_user_tables


class FacilityGenerator(SiteGenerator):
    """Generates a section from dropped dice, and a floor and vents for each of its sectors."""

    room_count_unit = "sectors"
    has_exact_room_count = True

    def roll_programme(self, brief: Brief, asset_paths: AssetPaths) -> tuple[Brief, Programme]:
        tables = read_facility_tables([Path(name) for name in asset_paths.tables])
        dice_path = Path(asset_paths.dice) if asset_paths.dice else None
        with use_user_tables(tables):
            return self._roll_with_active_tables(brief, dice_path, msgspec.to_builtins(tables))

    def _roll_with_active_tables(
        self, brief: Brief, dice_path: Path | None, stored_tables: dict[str, Any]
    ) -> tuple[Brief, Programme]:
        if brief.room:
            # Room lists are parsed by the ship rules, which other briefs need not load.
            from hullplan.rules.facility.room_list import roll_facility_with_rooms

            brief, programme = roll_facility_with_rooms(brief, dice_path)
        else:
            brief, programme = roll_facility(brief, dice_path)
            assert programme.facility
            sectors, styles = programme.facility.sectors, index_exit_styles(programme.facility)
            suites = (
                suite
                for sector in sectors
                for suite in roll_sector_suites(sector, styles, brief.seed)
            )
            programme = replace(programme, suites=tuple(suites))
        assert programme.facility
        facility = replace(programme.facility, user_tables=stored_tables)
        programme = replace(programme, facility=facility)
        return brief, add_room_hazards(apply_room_options(programme, brief), brief)

    def generate_layouts(
        self, brief: Brief, programme: Programme, assets: AssetLibrary, base_seed: str
    ) -> Iterator[Site]:
        assert programme.facility
        sectors = programme.facility.sectors
        entry_space_ids = [
            format_exit_room_id(sector, sector_exit)
            for sector in sectors
            for sector_exit in sector.exits
            if sector_exit.is_entrance
        ]
        for seed in derive_retry_seeds(base_seed):
            with contextlib.suppress(NoFitError):
                levels = tuple(self._generate_levels(programme, assets, seed))
                section = lay_out_section(programme, seed)
                completed, levels = _add_link_levels(programme, levels, assets, seed)
                yield self.create_site(brief, completed, assets, levels, [section], entry_space_ids)

    def _generate_levels(
        self, programme: Programme, assets: AssetLibrary, seed: str
    ) -> Iterator[Level]:
        """Yield each sector's furnished floor, followed by its vent level."""
        assert programme.facility
        sectors, links = programme.facility.sectors, index_exit_links(programme.facility)
        last_key = 0
        for sector in sectors:
            sector_suites = select_sector_suites(programme, sector)
            last_key = max(last_key, 100 * sector.number)  # room 304 is in sector 3
            layout = lay_out_sector(
                sector, sector_suites, links, last_key + 1, seed, programme.sparse
            )
            last_key += sum(len(suite.rooms) for suite in sector_suites)
            use = get_sector_definition(sector).use
            floor = _furnish_layout(layout, replace(programme, use=use), assets, seed)
            floor = replace(
                floor,
                connectors=tuple(_join_exit(c, links[c.id]) for c in floor.connectors),
                spaces=tuple(
                    replace(s, hazard=sector.room_hazards.get(s.id)) for s in floor.spaces
                ),
            )
            yield from self.add_underbelly([floor], programme, (), assets, seed)

    def describe_dice(self, site: Site) -> DiceDrop | None:
        return facility_dice.describe_dice(site)

    def move_dice(self, site: Site, drop: tuple[Die, ...], asset_paths: AssetPaths) -> DiceMove:
        facility = site.programme.facility
        assert facility
        with use_user_tables(decode_stored_tables(facility)):
            brief = facility_dice.create_moved_brief(site, drop)
            rolled = self._roll_with_active_tables(brief, None, facility.user_tables)
            return facility_dice.transfer_rooms(site, *rolled)

    def list_table_names(self, kind_name: str) -> list[str]:
        return list(load_facility_tables())

    def roll_purpose(
        self, site: Site, level: Level, asset_paths: AssetPaths, rng: random.Random
    ) -> str:
        """Return the purpose of a sector's standard room or service, or of a link's side room."""
        assert site.programme.facility
        if sector := next((s for s in site.programme.facility.sectors if s.id == level.id), None):
            entries = (*get_sector_definition(sector).rooms, *load_sector_catalogue().services)
            return get_entry_purpose(rng.choice(entries))
        catalogue = load_connection_catalogue()
        return catalogue.rooms[rng.choice(catalogue.side_rooms)].purpose

    def list_option_choices(self) -> OptionChoices:
        rows = load_facility_tables()["sector"].rows
        sectors = sort_by_label({row.option_value: row.result for row in rows})
        return {"with": sectors, "without": sectors, "trams": list(TRAM_STATES)}

    def count_rooms(self, programme: Programme) -> int:
        assert programme.facility
        return len(programme.facility.sectors)

    def remove_source_names(self, site: Site) -> Site:
        assert site.programme.facility
        sectors = site.programme.facility.sectors
        source_hazards = {hazard for sector in sectors for hazard in sector.hazards}
        source_names = {hazard.name for hazard in list_table_hazards()}

        def redact_hazard(hazard: Hazard) -> Hazard:
            if hazard not in source_hazards and hazard.name not in source_names:
                return hazard
            return replace(hazard, name=hazard.style.capitalize(), text="", short_name="")

        levels = (
            replace(
                level,
                hazards=tuple(map(redact_hazard, level.hazards)),
                spaces=tuple(
                    replace(s, hazard=s.hazard and redact_hazard(s.hazard)) for s in level.spaces
                ),
            )
            for level in site.levels
        )
        passages = remove_hazard_passages(site.programme.passages, sectors)
        programme = replace(site.programme, passages=passages)
        return replace(site, programme=programme, levels=tuple(levels))


def _add_link_levels(
    programme: Programme, levels: tuple[Level, ...], assets: AssetLibrary, seed: str
) -> tuple[Programme, tuple[Level, ...]]:
    """Return `levels` with the maps of links, and `programme` with the rooms of those maps."""
    assert programme.facility
    for link in (link for link in programme.facility.links if link.level_id):
        # Loaded on demand, since the default facility has no such map.
        from hullplan.layout.connection.level import lay_out_connection

        last_key = max(space.key or 0 for level in levels for space in level.spaces)
        first_key = 100 * (last_key // 100 + 1) + 1
        layout, suites = lay_out_connection(link, programme, assets.symbols, first_key, seed)
        levels = (*levels, _furnish_layout(layout, programme, assets, seed))
        other_suites = (suite for suite in programme.suites if suite.sector_id != link.level_id)
        programme = replace(programme, suites=(*other_suites, *suites))
    return programme, levels


def _furnish_layout(
    layout: SectorLayout, programme: Programme, assets: AssetLibrary, seed: str
) -> Level:
    floor = assets.furnish_level(layout.level, programme, seed)
    return replace(floor, connectors=layout.connectors, props=floor.props + layout.fittings)


def _join_exit(connector: Connector, link: SectorLink) -> Connector:
    """Return the exit `connector`, leading to the map of `link` if that can be entered."""
    if link.style == "zipline" and not connector.destination_ids:
        return replace(connector, one_way=True)
    if link.level_id:
        return replace(connector, destination_ids=(format_link_connector_id(connector.id),))
    return connector
