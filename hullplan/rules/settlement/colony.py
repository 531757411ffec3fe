"""Rolling of a colony's programme (C1 to C26)."""

from typing import cast

from msgspec.structs import replace

from hullplan.model.base import World
from hullplan.model.brief import Brief
from hullplan.model.programme import Programme
from hullplan.rules.settlement import suites
from hullplan.rules.settlement.builder import SettlementBuilder, roll_constrained_programme
from hullplan.rules.settlement.catalogue import load_settlement_catalogue, load_settlement_tables
from hullplan.rules.tables import FootprintRecord, WholeSiteRecord


def roll_colony(brief: Brief) -> Programme:
    """Return the programme for a normalized colony `brief`."""
    return roll_constrained_programme(brief, _roll_programme)


def _roll_programme(brief: Brief, module_count: int | None) -> Programme:
    """Roll a colony with `module_count` additional modules; None uses the default for its size."""
    builder = SettlementBuilder(brief, module_count)
    seed, roller, zones = brief.seed, builder.roller, builder.zones
    all_suites = [
        suites.create_module_suite(
            seed, marker, zone_count, builder.use.option_value, brief.as_written
        )
        for marker, zone_count in zones.items()
        if marker not in ("EA", "HO", "MH")
    ]
    all_suites += suites.iter_airlock_suites(seed, zones["EA"])
    all_suites += suites.iter_housing_suites(
        seed, [zones["HO"]], builder.population, builder.bunks.option_value
    )
    all_suites += suites.iter_mess_suites(seed, zones["MH"], builder.population)
    services = builder.create_service_suites(all_suites)
    builder.log_service_count(len(services))
    all_suites += services

    shape = roller.select_row(
        "C12",
        "Footprint",
        load_settlement_tables()["colony_shape"],
        brief.shape,
        record_type=FootprintRecord,
    )
    zones_per_division, reserve = divmod(builder.total_zones, shape.divisions)
    roller.log_result("C12", "Zones in each division", zones_per_division)
    roller.log_result("C13", "Zones in reserve", reserve)
    underbelly = builder.select_underbelly()
    annex_connection = None
    if area := builder.select_annex_purpose(load_settlement_catalogue().areas):
        all_suites.append(suites.create_annex_suite(seed, area, 2 * builder.size.base_zone_size))
        annex_connection = builder.select_annex_connection("way")
    world = cast(
        World,
        roller.select_row(
            "G3",
            "World",
            load_settlement_tables()["world"],
            brief.world,
            record_type=WholeSiteRecord,
        ).option_value,
    )
    return replace(
        builder.build_programme("colony", shape, world, underbelly, all_suites),
        annex_connection=annex_connection,
    )
