"""Addition of vents and the sub-basement to furnished floors, without moving anything (C21)."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from hullplan.geometry.points import Point
from hullplan.layout.passes.basement import lay_out_basement
from hullplan.layout.passes.free_floor import FreeFloorGrid
from hullplan.layout.passes.upper_basement import lay_out_upper_basement
from hullplan.layout.passes.vents import SOLE_VENT_LEVEL, lay_out_vents, name_vent_level
from hullplan.model.base import create_rng
from hullplan.model.errors import NoFitError
from hullplan.model.programme import Programme
from hullplan.model.site import Connector, Level
from hullplan.model.symbol import Symbol

_MAX_BASEMENT_ATTEMPTS = 30

_UnderbellyLayer = tuple[Level, list[Connector]]


def add_underbelly(
    floor: Level, programme: Programme, symbols: Mapping[str, Symbol], seed: str
) -> tuple[Level, ...]:
    """Return a colony's `floor` with its entries and hatches, then its basements and vents."""
    free_floor = FreeFloorGrid(floor, symbols)
    layers = _lay_out_basements(free_floor, programme, seed) if programme.basement else []
    if programme.vents:
        layers += lay_out_vents([free_floor], [SOLE_VENT_LEVEL], (), create_rng(seed, "vents"))
    if programme.annex_connection == "basement":
        floor = _lock_annex_exits(floor)
    return _attach_layers([floor], layers)


def _lock_annex_exits(floor: Level) -> Level:
    """Return `floor` with the doors that lead out of the additional area locked (C24)."""
    annex_ids = {space.id for space in floor.spaces if space.module == "annex"}
    openings = (
        replace(o, locked=True) if o.is_door and len(annex_ids & {*o.spaces}) == 1 else o
        for o in floor.openings
    )
    return replace(floor, openings=tuple(openings))


def add_vents(
    floors: Sequence[Level],
    symbols: Mapping[str, Symbol],
    seed: str,
    riser_positions: Sequence[Point] = (),
) -> tuple[Level, ...]:
    """Return `floors` with their entries, then their vent levels, joined by risers per area."""
    layers = []
    for area in dict.fromkeys(floor.area for floor in floors):
        stack = sorted((f for f in floors if f.area == area), key=lambda floor: floor.height)
        free_floors = [FreeFloorGrid(floor, symbols) for floor in stack]
        level_names, rng = list(map(name_vent_level, stack)), create_rng(seed, f"vents/{area}")
        layers += lay_out_vents(free_floors, level_names, riser_positions, rng)
    floor_indices = {(floor.area, floor.height + 0.5): index for index, floor in enumerate(floors)}
    return _attach_layers(
        floors, sorted(layers, key=lambda layer: floor_indices[layer[0].area, layer[0].height])
    )


def _attach_layers(floors: Sequence[Level], layers: list[_UnderbellyLayer]) -> tuple[Level, ...]:
    """Return `floors` with the connectors of `layers` added, then the levels of `layers`."""

    def add_connectors(floor: Level) -> Level:
        space_ids = {space.id for space in floor.spaces}
        connectors = tuple(
            connector
            for _, connectors in layers
            for connector in connectors
            if connector.space in space_ids
        )
        return replace(floor, connectors=floor.connectors + connectors)

    return *map(add_connectors, floors), *(level for level, _ in layers)


def _lay_out_basements(
    free_floor: FreeFloorGrid, programme: Programme, seed: str
) -> list[_UnderbellyLayer]:
    """Return the upper basement, if the programme has one, and the sub-basement."""
    for attempt in range(_MAX_BASEMENT_ATTEMPTS):
        rng = create_rng(seed, f"basement/{attempt}")
        try:
            sub_basement, hatches = lay_out_basement(free_floor, programme, rng)
            layers = [(sub_basement, hatches)]
            if programme.upper_basement:
                basement, sub_basement, upper_hatches = lay_out_upper_basement(
                    free_floor, sub_basement, programme, rng
                )
                layers = [(basement, upper_hatches), (sub_basement, hatches)]
        except NoFitError:
            continue
        for _, floor_hatches in layers:
            for x, y in (hatch.position for hatch in floor_hatches):
                free_floor.reserve_square((int(x), int(y)))
        return layers
    raise NoFitError(f"no basement layout fits for seed={seed}")
