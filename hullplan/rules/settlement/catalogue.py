"""The roll tables and module definitions of colonies and stations."""

from functools import cache
from typing import Literal

from hullplan.model.base import FrozenStruct, SecurityLevel
from hullplan.rules.rooms import get_purpose_definition
from hullplan.rules.tables import (
    RollTable,
    TableRow,
    apply_user_tables,
    read_data_file,
    read_tables,
)

_PURPOSE_MODULE_DISTRICT = 0.45  # between the living quarters and command
_DEFAULT_MODULE_HEIGHT = 0.4


class ModuleDefinition(FrozenStruct, frozen=True, kw_only=True):
    """A module's main hall and side rooms (as purposes), security level and placement hints."""

    name: str
    hall: str
    sides: tuple[str, ...] = ()
    security: SecurityLevel = 1
    district: float
    access: Literal["inner", "private", "view", "airlock", "bay", "outdoor"] = "inner"


class SettlementRow(TableRow, frozen=True, kw_only=True):
    """A row of a colony or station table. Each table uses only some of the columns."""

    marker: str = ""
    base_modules: tuple[str, ...] = ()
    base_zone_size: int = 0
    additional_modules: int = 0
    module_zones: str = ""
    base_population: int = 0
    additional_population: str = ""
    people_per_zone: int = 0
    divisions: int = 0
    divisions_per_level: int = 0
    grid: tuple[str, ...] = ()
    vents: bool = False
    sub_basement: bool = False


class BasementPurposes(FrozenStruct, frozen=True):
    """Sub-basement purposes: `under` by the purpose of the room above, `others` anywhere.

    `upper` lists the purposes of the upper basement.
    """

    under: dict[str, str]
    others: tuple[str, ...]
    upper: tuple[str, ...]


class StationRoomText(FrozenStruct, frozen=True):
    """The descriptions and optional name that replace a purpose's defaults on a station."""

    lines: tuple[str, ...]
    name: str = ""


class StationCatalogue(FrozenStruct, frozen=True):
    """The contents of station.toml: how a station's modules and rooms differ from a colony's."""

    heights: dict[str, float]
    halls: dict[str, str]
    overflow: dict[str, tuple[str, ...]]
    areas: dict[str, tuple[str, ...]]
    module_names: dict[str, str]
    wording: dict[str, StationRoomText]

    def get_height(self, marker: str) -> float:
        """Return where module `marker` belongs in a spire, from 0 (the foot) to 1 (the top)."""
        return self.heights.get(marker, _DEFAULT_MODULE_HEIGHT)


class SettlementCatalogue(FrozenStruct, frozen=True):
    """The contents of modules.toml: modules by marker, housing by bunk style, and areas by use."""

    modules: dict[str, ModuleDefinition]
    housing: dict[str, str]
    areas: dict[str, tuple[str, ...]]
    basement: BasementPurposes


@cache
def load_settlement_catalogue() -> SettlementCatalogue:
    return read_data_file("modules.toml", SettlementCatalogue)


@cache
def load_station_catalogue() -> StationCatalogue:
    return read_data_file("station.toml", StationCatalogue)


@cache
def _load_built_in_tables() -> dict[str, RollTable[SettlementRow]]:
    return read_tables("colony", SettlementRow)


def load_settlement_tables() -> dict[str, RollTable[SettlementRow]]:
    """Return the tables of colonies and stations, with any that the user has replaced."""
    return apply_user_tables(_load_built_in_tables())


def get_module(marker: str) -> ModuleDefinition:
    """Return the module `marker`. A purpose is the marker of a module that is one such hall."""
    if module := load_settlement_catalogue().modules.get(marker):
        return module
    name = get_purpose_definition(marker).name
    return ModuleDefinition(name=name, hall=marker, district=_PURPOSE_MODULE_DISTRICT)


def find_user_module_name(marker: str) -> str | None:
    """Return the name that the user's table of modules gives to `marker`, if it renames it."""
    built_in_names = {row.result for row in _load_built_in_tables()["module"].rows}
    rows = load_settlement_tables()["module"].rows
    names = (row.result for row in rows if row.marker == marker)
    return next((name for name in names if name not in built_in_names), None)
