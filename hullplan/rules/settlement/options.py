"""Validation and normalization of the options of a colony or station."""

from msgspec.structs import replace

from hullplan.model.brief import Brief
from hullplan.model.errors import InputError, validate_count
from hullplan.model.text import match_choice, normalize_token, split_list_option
from hullplan.rules.room_options import parse_room_count, parse_room_name
from hullplan.rules.room_types import SQUARES_PER_BED
from hullplan.rules.rooms import get_purpose_definition
from hullplan.rules.settlement.catalogue import (
    SettlementRow,
    get_module,
    load_settlement_catalogue,
    load_settlement_tables,
    load_station_catalogue,
)

REQUIRED_MODULES = ("CC", "PS", "MH", "HO", "EA")  # C7
MAX_POPULATION = 1000
MODULE_ZONE_RANGE = range(2, 12)  # the range of the dice of C9
GROUND_SUBSTITUTES = {"pod_bay": "garage", "docking_bay": "hangar", "docking_clamps": "pad"}

_TABLES_BY_OPTION = {
    "size": "size",
    "shape": "colony_shape",
    "spire": "station_shape",
    "arrangement": "station_arrangement",
    "use": "main_use",
    "bunks": "bunk_style",
    "underbelly": "underbelly",
    "way": "way",
    "world": "world",
}
_MODULE_ALIASES = {
    "armory": "A",
    "defence": "D",
    "central control": "CC",
    "eev": "EV",
    "dock": "LP",
    "docking bay": "LP",
    "docking clamps": "LP",
    "pod bay": "G",
}


def normalize_settlement_brief(brief: Brief) -> Brief:
    """Return `brief` with canonical option values.

    Raises InputError for invalid or conflicting ones.
    """
    option_values = {
        field: _parse_row_option(text, table, field)
        for field, table in get_option_tables(brief.kind).items()
        if (text := getattr(brief, field)) is not None
    }
    validate_count(brief.population, MAX_POPULATION, "population")
    requested = dict(_parse_requested_item(text) for text in split_list_option(brief.with_))
    excluded_items = dict.fromkeys(
        _parse_item_name(text, "without") for text in split_list_option(brief.without)
    )
    for marker in excluded_items:
        name = get_item_name(marker)
        if marker in REQUIRED_MODULES:
            problem = f"every {brief.kind or 'colony'} needs {name}"
            raise InputError(problem, "Remove it from without.", field="without")
        if marker in requested:
            raise InputError(f"{name} is in both with and without", "Choose one.", field="without")
    areas = list_area_purposes(brief.kind)
    area = None if brief.area is None else match_choice(brief.area, ["none", *areas], "area")
    if area == "none" and brief.way:
        raise InputError("requires an area, but area is none", "Remove way or area.", field="way")
    brief = replace(
        brief,
        with_=tuple(
            f"{marker}:{zones}" if zones else marker for marker, zones in requested.items()
        ),
        without=tuple(excluded_items),
        area=area,
        **option_values,
    )
    _validate_exclusions(brief)
    _validate_underbelly(brief)
    return brief


def requires_sub_basement(brief: Brief) -> bool:
    return brief.way == "basement" or brief.upper_basement


def _validate_underbelly(brief: Brief) -> None:
    """Reject a value of `underbelly` that lacks a level that another option requires."""
    if requires_sub_basement(brief) and brief.underbelly in ("vents", "none"):
        option = 'way "basement"' if brief.way == "basement" else "upper_basement"
        problem = f'"{brief.underbelly}" has no sub-basement, which {option} requires'
        raise InputError(problem, "Use basement or both.", field="underbelly")
    if brief.lockdown and brief.underbelly == "none":
        problem = '"none" leaves no route into the rooms that lockdown seals'
        raise InputError(problem, "Use vents, basement or both.", field="underbelly")


def _validate_exclusions(brief: Brief) -> None:
    """Reject an item of `without` that another option requires."""
    housing = load_settlement_catalogue().housing
    required = {
        f'area "{brief.area}"': brief.area,
        f'bunks "{brief.bunks}"': housing.get(brief.bunks or ""),
        'way "shuttle"': "docking_clamps" if brief.way == "shuttle" else None,
    }
    excluded = get_excluded_purposes(brief)
    for option, purpose in required.items():
        if purpose in excluded:
            problem = f"excludes {get_purpose_definition(purpose).name}, which {option} requires"
            raise InputError(problem, "Remove one of the two.", field="without")
    if excluded.issuperset(housing.values()):
        raise InputError("excludes every kind of housing", "Allow one.", field="without")


def get_item_name(item: str) -> str:
    """Return the display name of `item`, a module marker or a purpose."""
    return get_module(item).name


def is_housing_purpose(item: str) -> bool:
    """Return whether `item` is a kind of home. Those follow the population, so are no modules."""
    return item in SQUARES_PER_BED


def get_item_purposes(item: str) -> tuple[str, ...]:
    """Return the purposes of the rooms that `item`, a module marker or a purpose, denotes."""
    if item == "HO":
        return tuple(load_settlement_catalogue().housing.values())
    if item not in load_settlement_catalogue().modules:
        return (item,)
    hall = load_settlement_catalogue().modules[item].hall
    in_orbit = {"G": ("pod_bay",), "LP": ("docking_clamps", "docking_bay")}
    return hall, *in_orbit.get(item, ())


def get_excluded_purposes(brief: Brief) -> set[str]:
    return {purpose for item in brief.without for purpose in get_item_purposes(item)}


def get_option_tables(kind: str | None) -> dict[str, str]:
    """Return, by option name, the name of the table whose rows are that option's values."""
    return _TABLES_BY_OPTION | ({"way": "station_way"} if kind == "station" else {})


def list_area_purposes(kind: str | None) -> list[str]:
    """Return the purposes that the additional area of a `kind` site may have."""
    areas_by_use = (
        load_station_catalogue() if kind == "station" else load_settlement_catalogue()
    ).areas
    return list(dict.fromkeys(area for use_areas in areas_by_use.values() for area in use_areas))


def parse_requested_modules(brief: Brief) -> dict[str, int | None]:
    """Return the zone count by marker for the modules in `with`; None means that it is rolled."""
    items = map(_parse_requested_item, brief.with_)
    return {marker: zones for marker, zones in items if not is_housing_purpose(marker)}


def parse_requested_rooms(brief: Brief) -> dict[str, int]:
    """Return the room count by purpose for the items of `with` that are not modules."""
    items = map(_parse_requested_item, brief.with_)
    return {purpose: count or 1 for purpose, count in items if is_housing_purpose(purpose)}


def _parse_row_option(text: str, table_name: str, field: str) -> str:
    """Return the option value of the row that `text` names, by its result or its option value."""
    for row in load_settlement_tables()[table_name].rows_by_option.values():
        if normalize_token(text) == normalize_token(row.result):
            return row.option_value
    return match_choice(text, load_settlement_tables()[table_name].rows_by_option, field)


def _parse_requested_item(text: str) -> tuple[str, int | None]:
    """Parse "name" or "name:count" into a module marker or purpose, and a zone or room count."""
    name, _, zones = text.replace("=", ":").partition(":")
    marker = _parse_item_name(name, "with")
    if not zones:
        return marker, None
    if is_housing_purpose(marker):
        return marker, parse_room_count(text, zones)
    if marker in REQUIRED_MODULES:
        fix = "Its zones follow from the size and the population."
        raise InputError(f"the zones of {name.strip()} cannot be chosen", fix, field="with")
    min_zones = MODULE_ZONE_RANGE.start if marker in load_settlement_catalogue().modules else 1
    if zones.strip() not in map(str, range(min_zones, MODULE_ZONE_RANGE.stop)):
        fix = f"Use {min_zones} to {MODULE_ZONE_RANGE[-1]} zones, as in garage:4."
        raise InputError(f'"{text.strip()}" has an invalid zone count', fix, field="with")
    return marker, int(zones)


def create_module_row(name: str) -> SettlementRow:
    """Return a row of the table of modules for `name`, a module or any purpose."""
    marker = _parse_item_name(name, "")
    if marker in REQUIRED_MODULES or is_housing_purpose(marker):
        problem = f'"{name}" is built on every site, so it cannot be rolled'
        raise InputError(problem, "Remove the row.")
    return SettlementRow(min_roll=1, max_roll=0, result=name, marker=marker)


def _parse_item_name(text: str, field: str) -> str:
    """Return the module marker that `text` names, or else the room purpose."""
    modules = load_settlement_catalogue().modules
    names = {normalize_token(name): marker for name, marker in _MODULE_ALIASES.items()}
    for marker, module in modules.items():
        halls = () if marker == "HO" else (module.hall, get_purpose_definition(module.hall).name)
        names |= {normalize_token(name): marker for name in (marker, module.name, *halls)}
    if normalize_token(text) in names:
        return names[normalize_token(text)]
    module_names = [module.name.lower() for module in modules.values()]
    purpose = parse_room_name(text, field, "module", module_names)
    hall = GROUND_SUBSTITUTES.get(purpose, purpose)
    return next((m for m, module in modules.items() if module.hall == hall and m != "HO"), purpose)
