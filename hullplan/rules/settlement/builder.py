"""The size, module, zone and name rolls of colonies and stations (C3 to C9, C21, C24, C25)."""

import bisect
import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Literal, cast

from msgspec.structs import replace

from hullplan.model.base import World
from hullplan.model.brief import Brief
from hullplan.model.errors import InputError
from hullplan.model.programme import (
    UPPER_BASEMENT_KEY,
    Programme,
    ProgrammeRoom,
    RoomCountConstraint,
    Suite,
)
from hullplan.rules.names import generate_site_name
from hullplan.rules.room_options import create_missing_rooms, replace_excluded_rooms
from hullplan.rules.rooms import create_room, get_purpose_definition
from hullplan.rules.settlement import suites
from hullplan.rules.settlement.catalogue import (
    SettlementRow,
    find_user_module_name,
    get_module,
    load_settlement_catalogue,
    load_settlement_tables,
)
from hullplan.rules.settlement.options import (
    MAX_POPULATION,
    REQUIRED_MODULES,
    get_excluded_purposes,
    get_item_name,
    get_item_purposes,
    parse_requested_modules,
    parse_requested_rooms,
    requires_sub_basement,
)
from hullplan.rules.tables import Roller, WholeSiteRecord

MIN_SETTLEMENT_ROOMS = 6  # C7, with its two airlocks
_SIZES = ("small", "medium", "large")
_POPULATION_THRESHOLDS = (85, 195)  # midway between the ranges of C4
_ROOM_COUNT_THRESHOLDS = (33, 76)
_MIN_ROOMS_FOR_ANNEX = 12

AnnexConnection = Literal["corridor", "track", "basement", "bridge", "shuttle"]
# Takes a normalized Brief and a count of additional modules (None for the size's default).
ProgrammeRollFunction = Callable[[Brief, int | None], Programme]


def compute_housing_zones(population: int, people_per_zone: int) -> int:
    return math.ceil(population / people_per_zone)


def compute_mess_zones(housing_zone_count: int) -> int:
    return max(1, housing_zone_count // 4)


def roll_modules(
    brief: Brief, size: SettlementRow, use: SettlementRow, count: int, roller: Roller
) -> dict[str, int]:
    """Return zone counts by marker for the base modules and `count` more, except HO and MH."""
    requested = parse_requested_modules(brief)
    zones: dict[str, int] = {}
    for marker in size.base_modules:
        if marker not in brief.without:
            zones[marker] = requested.get(marker) or zones.get(marker, 0) + size.base_zone_size
    roller.log_result("C3", "Base modules", ", ".join(f"{m} {n}" for m, n in zones.items()))

    chosen_markers = [marker for marker in requested if marker not in (*zones, *REQUIRED_MODULES)]
    for marker in chosen_markers:
        roller.log_result("C8", "Module", _get_module_name(marker), "chosen")
    rolled_markers = _roll_module_markers(
        count - len(chosen_markers), {*zones, *chosen_markers, *brief.without}, roller
    )
    if (
        rolled_markers
        and not brief.as_written
        and use.marker in _list_rollable_markers()
        and use.marker not in (*zones, *chosen_markers, *rolled_markers, *brief.without)
    ):
        swap = f"{_get_module_name(use.marker)} replaces {_get_module_name(rolled_markers[-1])}"
        roller.log_result("C25", "Module for the main use", swap, "repaired")
        rolled_markers[-1] = use.marker
    for marker in (*chosen_markers, *rolled_markers):
        subject = f"{_get_module_name(marker)} zones"
        zones[marker] = roller.select_number(
            "C9", subject, size.module_zones, requested.get(marker)
        )
    return zones


def _list_rollable_markers() -> set[str]:
    return {row.marker for row in load_settlement_tables()["module"].rows if row.is_rollable}


def _roll_module_markers(count: int, excluded_markers: set[str], roller: Roller) -> list[str]:
    """Roll up to `count` distinct module markers that are not in `excluded_markers` (C8)."""
    table, rng = load_settlement_tables()["module"], roller.create_rng("module")
    count = min(count, len(_list_rollable_markers() - excluded_markers))
    markers: list[str] = []
    while len(markers) < count:
        value, row = table.roll_row(rng)
        is_rejected = row.marker in excluded_markers or row.marker in markers
        result = f"{row.result}, rolled again" if is_rejected else row.result
        roller.log_result("C8", "Module", result, "rolled", table.dice, value)
        if not is_rejected:
            markers.append(row.marker)
    return markers


def format_population_fact(population: int) -> str:
    return f"Population {population}"


def _get_module_name(marker: str) -> str:
    return find_user_module_name(marker) or get_module(marker).name


class SettlementBuilder:
    """A partly rolled colony or station: it has its population and zones, but no shape yet."""

    def __init__(self, brief: Brief, module_count: int | None) -> None:
        self.brief = brief
        self.roller = roller = Roller(brief.seed)
        self.size = size = roller.select_row(
            "C3", "Size", load_settlement_tables()["size"], brief.size or _infer_size(brief)
        )
        self.use = roller.select_row(
            "C25",
            "Main use",
            load_settlement_tables()["main_use"],
            brief.use,
            record_type=WholeSiteRecord,
        )
        self.population = roller.select_number(
            "C4", "Population", size.additional_population, brief.population, size.base_population
        )
        self.bunks = roller.select_row(
            "C5", "Bunk style", load_settlement_tables()["bunk_style"], brief.bunks
        )
        self.excluded_purposes = get_excluded_purposes(brief)
        if self.bunks.option_value not in (styles := _list_bunk_styles(brief)):
            self.bunks = roller.select_row(
                "C5", "Bunk style", load_settlement_tables()["bunk_style"], styles[0]
            )
        count = size.additional_modules if module_count is None else module_count
        self.zones = zones = roll_modules(brief, size, self.use, count, roller)
        zones["HO"] = compute_housing_zones(self.population, self.bunks.people_per_zone)
        zones["MH"] = compute_mess_zones(zones["HO"])
        self.total_zones = sum(zones.values())
        roller.log_result("C5", "Housing zones", zones["HO"])
        roller.log_result("C6", "Mess zones", zones["MH"])
        roller.log_result("C9", "Total zones", self.total_zones)

    def create_service_suites(self, existing_suites: Sequence[Suite]) -> list[Suite]:
        """Return the service rooms, and the rooms of `with` that `existing_suites` lack."""
        brief = self.brief
        default_suites = (
            ()
            if brief.as_written
            else suites.iter_service_suites(brief.seed, self.zones["HO"], self.total_zones)
        )
        services = [s for s in default_suites if s.rooms[0].purpose not in self.excluded_purposes]
        # A listed room may replace a rolled suite, so rolled rooms do not count beside a list.
        existing = [] if brief.room else [*existing_suites, *services]
        missing = create_missing_rooms(parse_requested_rooms(brief), existing, brief.seed)
        return services + [Suite(module="service", rooms=(r,), district=0.45) for r in missing]

    def log_service_count(self, count: int) -> None:
        if count:
            self.roller.log_result("G3", "Service rooms added", count, "repaired")

    def select_underbelly(self) -> SettlementRow:
        """Return the row of C21, with a sub-basement added if another option requires one."""
        brief, table = self.brief, load_settlement_tables()["underbelly"]
        log_result = partial(self.roller.log_result, record_type=WholeSiteRecord)
        row = self.roller.select_row(
            "C21", "Underbelly", table, brief.underbelly, record_type=WholeSiteRecord
        )
        if requires_sub_basement(brief) and not row.sub_basement:
            row = table.rows_by_option["both"]
            log_result("C21", "Underbelly", row.result, "repaired")
        if brief.upper_basement:
            log_result("C23", "Basement", "Above the sub-basement", "chosen")
        if brief.lockdown:
            log_result("C20", "Lockdown", "In force", "chosen")
        return row

    def select_annex_purpose(
        self, areas_by_use: Mapping[str, Sequence[str]], names: Mapping[str, str] | None = None
    ) -> str | None:
        """Return the purpose of the additional area, or None if there is none (C24).

        `names` overrides the logged name of a purpose.
        """
        brief = self.brief
        has_few_rooms = (
            brief.rooms is not None and brief.rooms < _MIN_ROOMS_FOR_ANNEX and not brief.way
        )
        allowed = [
            name
            for name in areas_by_use[self.use.option_value]
            if name not in self.excluded_purposes
        ]
        if brief.way and not (allowed or brief.area):
            problem = "excludes the additional area that `way` leads to"
            raise InputError(problem, "Choose another area, or remove way.", field="without")
        area = brief.area or (
            "none"
            if has_few_rooms or not allowed
            else self.roller.create_rng("area").choice(allowed)
        )
        result = (
            "None" if area == "none" else (names or {}).get(area, get_purpose_definition(area).name)
        )
        origin: Literal["chosen", "rolled"] = "chosen" if brief.area or has_few_rooms else "rolled"
        self.roller.log_result("C24", "Additional area", result, origin)
        return None if area == "none" else area

    def select_annex_connection(self, table_name: str) -> AnnexConnection:
        subject = "Way to the additional area"
        connection = self.brief.way
        if table_name == "station_way" and "docking_clamps" in self.excluded_purposes:
            connection = "bridge"  # a shuttle needs docking clamps
        return cast(
            AnnexConnection,
            self.roller.select_row(
                "C24", subject, load_settlement_tables()[table_name], connection
            ).option_value,
        )

    def build_programme(
        self,
        kind: Literal["colony", "station"],
        shape: SettlementRow,
        world: World,
        underbelly: SettlementRow,
        all_suites: Sequence[Suite],
    ) -> Programme:
        """Name the site and return its programme with the complete roll log."""
        brief, use = self.brief, self.use
        name = brief.name or generate_site_name(
            use.option_value, self.roller.create_rng("name"), kind
        )
        self.roller.log_result(
            "C25", "Name", name, "chosen" if brief.name else "rolled", record_type=WholeSiteRecord
        )
        return Programme(
            kind=kind,
            name=name,
            form="footprint" if kind == "colony" else "spire",
            facts=(f"{use.result.capitalize()} {kind}", format_population_fact(self.population)),
            public_facts=(kind.capitalize(),),
            shape=shape.option_value,
            divisions=shape.grid,
            size=self.size.option_value,
            use=use.option_value,
            population=self.population,
            bunks=self.bunks.option_value,
            world=world,
            vents=underbelly.vents,
            basement=underbelly.sub_basement,
            upper_basement=brief.upper_basement,
            lockdown=brief.lockdown,
            zones=self.zones,
            suites=tuple(all_suites),
            cellars=_create_basement_rooms(brief) if underbelly.sub_basement else {},
            log=tuple(self.roller.log),
        )


def roll_constrained_programme(brief: Brief, roll_programme: ProgrammeRollFunction) -> Programme:
    """Return a programme that meets `with` and `without`, and `rooms` approximately."""
    if brief.rooms is None:
        programme = roll_programme(brief, None)
    else:
        programme = _fit_room_count(brief, max(brief.rooms, MIN_SETTLEMENT_ROOMS), roll_programme)
    programme = replace_excluded_rooms(programme, get_excluded_purposes(brief), brief.seed)
    counts = dict.fromkeys(parse_requested_modules(brief), 1) | parse_requested_rooms(brief)
    constraints = []
    for item, count in (counts | dict.fromkeys(brief.without, 0)).items():
        # The hall of a prison's Security module is a cell block.
        purposes = get_item_purposes(item)
        if item == "S" and count > 0:
            purposes += ("cells",)
        name = get_item_name(item)
        constraints.append(RoomCountConstraint(name=name, min_count=count, purposes=purposes))
    return replace(programme, count_constraints=tuple(constraints))


def _list_bunk_styles(brief: Brief) -> list[str]:
    excluded, housing = get_excluded_purposes(brief), load_settlement_catalogue().housing
    return [
        style
        for style in load_settlement_tables()["bunk_style"].rows_by_option
        if housing[style] not in excluded
    ]


def count_rooms(programme: Programme) -> int:
    return sum(len(suite.rooms) for suite in programme.suites)


def _infer_size(brief: Brief) -> str | None:
    """Return the size that suits the requested room count or population, or None without either."""
    if brief.rooms is not None:
        return _SIZES[bisect.bisect(_ROOM_COUNT_THRESHOLDS, brief.rooms)]
    if brief.population is not None:
        return _SIZES[bisect.bisect(_POPULATION_THRESHOLDS, brief.population)]
    return None


def _create_basement_rooms(brief: Brief) -> dict[str, tuple[ProgrammeRoom, ...]]:
    """Return candidate sub-basement rooms by the purpose of the room above; "" matches any."""
    basement = load_settlement_catalogue().basement
    choices = {above: (below,) for above, below in basement.under.items()} | {"": basement.others}
    if brief.upper_basement:
        choices[UPPER_BASEMENT_KEY] = basement.upper
    return {
        above: tuple(create_room(brief.seed, purpose, purpose, 1) for purpose in below)
        for above, below in choices.items()
    }


def _fit_room_count(
    brief: Brief, target_count: int, roll_programme: ProgrammeRollFunction
) -> Programme:
    """Vary the unset options (modules, population, bunks) to approach `target_count` rooms.

    Raises InputError if the nearest result differs by more than 3 rooms and more than 25%.
    """
    rolled = roll_programme(brief, None)
    default_count = load_settlement_tables()["size"].rows_by_option[rolled.size].additional_modules

    def compute_error(programme: Programme) -> int:
        return abs(count_rooms(programme) - target_count)

    if brief.population is None:
        # Reserve about a third of the rooms for housing by rolling fewer modules.
        minimal_brief = replace(brief, population=1)
        module_counts = (
            n
            for n in range(default_count, 0, -1)
            if count_rooms(roll_programme(minimal_brief, n)) <= 0.72 * target_count + 2
        )
        count = next(module_counts, 0)
        best = _fit_population(
            lambda n: roll_programme(replace(brief, population=n), count), target_count
        )
        if best.population == MAX_POPULATION and not brief.bunks and compute_error(best) > 3:
            # Cabins give the most rooms for a population.
            cabin_brief = replace(brief, bunks="normal")
            best = _fit_population(
                lambda n: roll_programme(replace(cabin_brief, population=n), count), target_count
            )
    else:
        styles = dict.fromkeys([rolled.bunks, *([] if brief.bunks else _list_bunk_styles(brief))])
        counts = sorted(
            range(len(_list_rollable_markers()) + 1),
            key=lambda n: abs(n - default_count),
        )
        candidates = (
            roll_programme(brief if style == rolled.bunks else replace(brief, bunks=style), count)
            for style in styles
            for count in counts
        )
        best = min(candidates, key=lambda programme: max(compute_error(programme), 1))
    if compute_error(best) > max(3, target_count / 4):
        problem = f"the other options give {count_rooms(best)} rooms, not {target_count}"
        raise InputError(problem, "Use about that many, or remove options.", field="rooms")
    roller = Roller(brief.seed)
    roller.log_result("G3", f"Fitted to about {brief.rooms} rooms", count_rooms(best), "repaired")
    return replace(best, log=(*best.log, *roller.log))


def _fit_population(roll_programme: Callable[[int], Programme], max_rooms: int) -> Programme:
    """Return the programme with the largest population that gives at most `max_rooms` rooms."""
    populations = range(1, MAX_POPULATION + 1)
    return roll_programme(
        max(1, bisect.bisect(populations, max_rooms, key=lambda n: count_rooms(roll_programme(n))))
    )
