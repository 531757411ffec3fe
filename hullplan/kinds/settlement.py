"""The rolling and option choices that colonies and stations share."""

import random
from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path

from hullplan.kinds import get_site_kind
from hullplan.kinds.site_generator import OptionChoices, SiteGenerator, sort_by_label
from hullplan.model.brief import AssetPaths, Brief
from hullplan.model.programme import Programme
from hullplan.model.site import Level, Site
from hullplan.rules.derived_tables import load_derived_tables
from hullplan.rules.settlement.catalogue import (
    SettlementRow,
    get_module,
    load_settlement_catalogue,
    load_settlement_tables,
)
from hullplan.rules.settlement.command_route import allow_command_route
from hullplan.rules.settlement.options import (
    REQUIRED_MODULES,
    create_module_row,
    get_option_tables,
    list_area_purposes,
    normalize_settlement_brief,
)
from hullplan.rules.tables import RollTable, use_user_tables


class SettlementGenerator(SiteGenerator):
    """The base of the kinds that are rolled on the tables of modules."""

    @abstractmethod
    def roll_modules(self, brief: Brief) -> Programme:
        """Return the programme for a normalized `brief`, ignoring its room list."""

    def roll_programme(self, brief: Brief, asset_paths: AssetPaths) -> tuple[Brief, Programme]:
        brief = normalize_settlement_brief(brief)
        with use_user_tables(self._load_user_tables(brief.kind, asset_paths)):
            programme = self._roll_with_room_list(brief)
        return brief, allow_command_route(programme) if brief.through_command else programme

    def list_table_names(self, kind_name: str) -> list[str]:
        return _list_table_names(kind_name)

    def roll_purpose(
        self, site: Site, level: Level, asset_paths: AssetPaths, rng: random.Random
    ) -> str:
        """Return the purpose of a rolled module's hall, or of a cellar in a sub-basement."""
        if level.kind == "basement":
            return rng.choice(load_settlement_catalogue().basement.others)
        with use_user_tables(self._load_user_tables(site.programme.kind, asset_paths)):
            return get_module(load_settlement_tables()["module"].roll_row(rng)[1].marker).hall

    def _load_user_tables(
        self, kind_name: str | None, asset_paths: AssetPaths
    ) -> dict[str, RollTable[SettlementRow]]:
        assert kind_name
        return load_derived_tables(
            [Path(name) for name in asset_paths.tables],
            {name: load_settlement_tables()[name] for name in _list_table_names(kind_name)},
            row_factories={"module": create_module_row},
        )

    def _roll_with_room_list(self, brief: Brief) -> Programme:
        if not brief.room:
            return self.roll_modules(brief)
        # Room lists are parsed by the ship rules, which other briefs need not load.
        from hullplan.rules.settlement.room_list import roll_settlement_with_rooms

        return roll_settlement_with_rooms(brief, self.roll_modules)


def _list_table_names(kind_name: str) -> list[str]:
    options = get_site_kind(kind_name).options
    tables = get_option_tables(kind_name)
    return ["module", *(table for option, table in tables.items() if option in options)]


def list_settlement_choices(kind_name: str, module_names: Mapping[str, str]) -> OptionChoices:
    """Return the option values of `kind_name`. `module_names` overrides labels, by marker."""
    choices: OptionChoices = {
        option: {
            value: row.result
            for value, row in load_settlement_tables()[table].rows_by_option.items()
        }
        for option, table in get_option_tables(kind_name).items()
        if option in get_site_kind(kind_name).options
    }
    modules = sort_by_label(
        {
            module.name.lower(): module_names.get(marker, module.name)
            for marker, module in load_settlement_catalogue().modules.items()
            if marker not in REQUIRED_MODULES
        }
    )
    areas = ["none", *list_area_purposes(kind_name)]
    return choices | {"area": areas, "with": modules, "without": modules}
