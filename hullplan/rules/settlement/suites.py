"""Conversion of rolled zones to suites of halls and side rooms (C16, C17)."""

import itertools
import math
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from hullplan.model.base import create_rng
from hullplan.model.programme import Suite
from hullplan.rules.room_options import reveal_room
from hullplan.rules.rooms import create_room, get_purpose_definition
from hullplan.rules.settlement.catalogue import (
    find_user_module_name,
    get_module,
    load_settlement_catalogue,
)

MAX_MESS_ZONES = 8  # zones; a larger one is split
SEATS_PER_MESS_ZONE = 12
LIVING_DISTRICT = 0.4


def create_module_suite(
    seed: str, marker: str, zones: int, use: str, as_written: bool, instance_number: int = 1
) -> Suite:
    """Return module `marker` as a hall and side rooms that have `zones` zones in total."""
    module = get_module(marker)
    # A purpose's plain id belongs to service rooms, such as "store1".
    base_id = f"{'module-' if marker == module.hall else ''}{marker.lower()}{instance_number}"
    rng = create_rng(seed, f"rules/suite/{base_id}")
    hall, side_purposes = (
        module.hall,
        [s for s in module.sides if not (as_written and get_purpose_definition(s).secret)],
    )
    count = max(0, (zones - 1) // 2 - rng.choice((0, 0, 1, 1, 2)))
    if marker == "S" and use == "prison" and not as_written:
        hall, side_purposes, count = "cells", ["security", "armoury"], max(count, 1)
    elif marker == "A" and use == "black ops" and not as_written:
        side_purposes, count = side_purposes[::-1], max(count, 1)
    elif marker in ("MH", "S"):
        count = max(count, int(zones > 2))
    rooms = []
    for index, side in enumerate(side_purposes[: min(count, zones - 1)]):
        is_large = zones >= 7 and index == 0 and not get_purpose_definition(side).secret
        rooms.append(
            create_room(seed, f"{base_id}{'abc'[index]}", side, 1 + is_large, module.security)
        )
    # Side rooms form one row along the hall, so their total area must not exceed its area.
    while len(rooms) > 1 and sum(side.squares for side in rooms) > get_purpose_definition(
        hall
    ).compute_floor_area(zones - sum(side.zones for side in rooms)):
        rooms.pop()
    main_room = create_room(
        seed, base_id, hall, zones - sum(side.zones for side in rooms), module.security
    )
    if marker == module.hall:
        main_room = reveal_room(main_room)
    if user_name := find_user_module_name(marker):
        main_room = replace(main_room, name=user_name)
    return Suite(
        module=marker,
        rooms=(replace(main_room, dome=main_room.dome and not rooms), *rooms),
        district=round(module.district + rng.uniform(-0.04, 0.04), 3),
        access=module.access,
    )


def iter_airlock_suites(seed: str, zones: int) -> Iterator[Suite]:
    """Yield one airlock for the living quarters and one for the industrial district (C3)."""
    for instance_number, district in ((1, 0.15), (2, 0.85)):
        yield replace(
            create_module_suite(seed, "EA", zones // 2, "", True, instance_number),
            district=district,
        )


def iter_housing_suites(
    seed: str, block_sizes: Sequence[int], population: int, bunks: str
) -> Iterator[Suite]:
    """Yield housing for blocks of `block_sizes` zones. No room spans two blocks."""
    zones, block_ends = sum(block_sizes), list(itertools.accumulate(block_sizes))
    purpose = load_settlement_catalogue().housing[bunks]
    rng = create_rng(seed, "rules/housing")
    size_choices = {"barracks": (1, 1, 2, 2, 3), "dormitory": (1, 1, 1, 1, 2), "cabin": (1,)}[
        purpose
    ]
    assigned_zones = number = 0
    while assigned_zones < zones:
        size = min(
            rng.choice(size_choices),
            next(end for end in block_ends if end > assigned_zones) - assigned_zones,
        )
        number += 1
        beds = _compute_cumulative_count(
            population, assigned_zones + size, zones
        ) - _compute_cumulative_count(population, assigned_zones, zones)
        housing_room = create_room(seed, f"ho{number}", purpose, size)
        # Housing areas are not randomized, so that the rooms form even rows.
        housing_room = replace(
            housing_room,
            people=beds,
            squares=get_purpose_definition(purpose).compute_floor_area(size),
        )
        yield Suite(
            module="HO",
            rooms=(housing_room,),
            district=round(LIVING_DISTRICT * assigned_zones / zones, 3),
        )
        assigned_zones += size


def iter_mess_suites(seed: str, zones: int, population: int) -> Iterator[Suite]:
    """Yield messes of at most MAX_MESS_ZONES zones, spread over the living district."""
    count = math.ceil(zones / MAX_MESS_ZONES)
    for index in range(count):
        size = _compute_cumulative_count(zones, index + 1, count) - _compute_cumulative_count(
            zones, index, count
        )
        district = round(LIVING_DISTRICT * (index + 0.7) / count, 3)
        yield replace(
            create_mess_suite(seed, size, math.ceil(population / count), index + 1),
            district=district,
        )


def create_mess_suite(seed: str, zones: int, diner_count: int, instance_number: int) -> Suite:
    suite = create_module_suite(seed, "MH", zones, "", True, instance_number)
    hall, *sides = suite.rooms
    seats = min(diner_count, hall.zones * SEATS_PER_MESS_ZONE)
    return replace(suite, rooms=(replace(hall, people=seats), *sides))


def iter_service_suites(seed: str, housing_zones: int, total_zones: int) -> Iterator[Suite]:
    """Yield the washrooms, laundries, stores and air plants that no table rolls."""
    for purpose, count, min_district, max_district in (
        ("washroom", (housing_zones + 8) // 11, 0.0, LIVING_DISTRICT),
        ("laundry", (housing_zones + 20) // 45, 0.0, LIVING_DISTRICT),
        ("store", total_zones // 45, LIVING_DISTRICT, 1.0),
        ("air_plant", (total_zones + 60) // 110, 0.6, 1.0),
    ):
        for index in range(count):
            yield Suite(
                module="service",
                rooms=(create_room(seed, f"{purpose}{index + 1}", purpose, 1),),
                district=round(
                    min_district + (max_district - min_district) * (index + 0.5) / count, 3
                ),
            )


def create_annex_suite(seed: str, purpose: str, zones: int) -> Suite:
    hall = create_room(seed, "annex", purpose, zones, 2)
    booth = () if hall.dome else (create_room(seed, "annex-booth", "booth", 1, 2),)
    return Suite(module="annex", rooms=(hall, *booth), district=1.0, access="outdoor")


def _compute_cumulative_count(total: int, part_count: int, total_parts: int) -> int:
    """Return how much of `total` the first `part_count` of `total_parts` get, rounded up."""
    return math.ceil(total * part_count / total_parts)
