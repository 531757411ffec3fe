"""Distribution of a station's zones among its spires and levels (C14 to C16)."""

import math
import random
from typing import NamedTuple

from hullplan.model.station import MAX_SPIRE_LEVELS
from hullplan.rules.settlement.catalogue import load_station_catalogue

_CRAFT_MODULES = ("H", "LP", "G", "EV")  # each needs an unobstructed side of its level
_WIDE_MODULES = ("H", "LP", "G", "C", "PS")  # each is best at the foot of a spire
_HOUSING_MODULES = ("HO", "MH")
_BUFFER_LEVEL_COUNT = 3  # preferred between power and housing
_MAX_CANDIDATE_ORDERS = 24


class ModulePart(NamedTuple):
    """The zones of one module that lie in one spire or on one level."""

    marker: str
    zones: int


SpireLevels = list[list[ModulePart]]


def compute_level_sizes(total: int, zones_per_level: int, min_spires: int = 1) -> list[list[int]]:
    """Return, for each spire, the zone count of each level from the lowest up."""
    level_count = max(1, total // zones_per_level)
    spire_count = max(min_spires, math.ceil(level_count / MAX_SPIRE_LEVELS))
    sizes: list[list[int]] = [[] for _ in range(spire_count)]
    base_size, reserve = divmod(total, level_count)
    for index in range(level_count):
        sizes[index % spire_count].append(base_size + 1 if index < reserve else base_size)
    return sizes


def distribute_modules(
    zones: dict[str, int], zones_per_level: int, min_spires: int, rng: random.Random
) -> list[SpireLevels]:
    """Return, for each spire, the module parts on each level. `zones` holds counts by marker."""
    sizes = compute_level_sizes(sum(zones.values()), zones_per_level, min_spires)
    spire_parts = _assign_parts_to_spires(
        zones, [sum(spire) for spire in sizes], zones_per_level, rng
    )
    return [
        _find_best_stacking(parts, spire, rng)
        for parts, spire in zip(spire_parts, sizes, strict=True)
    ]


def _assign_parts_to_spires(
    zones: dict[str, int], free_zones: list[int], zones_per_level: int, rng: random.Random
) -> list[list[ModulePart]]:
    """Return the module parts of each spire, consuming its capacity in `free_zones`.

    Command goes to the first spire, which is among the tallest, and power to the last.
    """
    spire_parts: list[list[ModulePart]] = [[] for _ in free_zones]
    power_spire = len(free_zones) - 1
    get_height = load_station_catalogue().get_height

    def assign_zones(spire: int, marker: str, count: int) -> None:
        if count:
            spire_parts[spire].append(ModulePart(marker, count))
            free_zones[spire] -= count

    def compute_cost(spire: int, part: ModulePart) -> float:
        contents = spire_parts[spire]
        if free_zones[spire] < part.zones:
            return 100 - free_zones[spire]
        buffer_zones = sum(p.zones for p in contents if get_height(p.marker) < get_height("MH"))
        needs_buffer = (
            spire == power_spire
            and buffer_zones < zones["PS"] + _BUFFER_LEVEL_COUNT * zones_per_level
        )
        conflict_count = sum(
            part.marker in group and other.marker in group
            for other in contents
            for group in (_CRAFT_MODULES, _WIDE_MODULES, ("EA",))
        )
        used_zones = sum(p.zones for p in contents)
        adds_buffer = needs_buffer and get_height(part.marker) < get_height("MH")
        return (
            2 * conflict_count
            - 2.5 * adds_buffer
            + used_zones / (used_zones + free_zones[spire])
            + rng.random() / 2
        )

    assign_zones(0, "CC", zones["CC"])
    assign_zones(power_spire, "PS", zones["PS"])
    parts = [
        ModulePart(m, n) for m, n in zones.items() if m not in ("CC", "PS", "EA", *_HOUSING_MODULES)
    ]
    parts.sort(key=lambda part: (part.marker not in _WIDE_MODULES, -part.zones))
    for marker, count in (*parts, *[ModulePart("EA", zones["EA"] // 2)] * 2):
        while count:
            part = ModulePart(marker, count)
            spire = min(range(len(free_zones)), key=lambda index: compute_cost(index, part))
            assigned_count = min(count, free_zones[spire])
            assign_zones(spire, marker, assigned_count)
            count -= assigned_count

    # Divide the mess zones in proportion to each spire's housing.
    mess_zones = zones["MH"]
    for spire in sorted(range(len(free_zones)), key=free_zones.__getitem__):
        mess_count = mess_zones * free_zones[spire] // max(1, sum(free_zones))
        mess_zones -= mess_count
        assign_zones(spire, "MH", mess_count)
        assign_zones(spire, "HO", free_zones[spire])
    return spire_parts


def _find_best_stacking(
    parts: list[ModulePart], sizes: list[int], rng: random.Random
) -> SpireLevels:
    """Return the lowest-cost levels among several randomized vertical orders of `parts`."""
    get_height = load_station_catalogue().get_height

    def roll_height(part: ModulePart, jitter: float, is_housing_raised: bool) -> float:
        default_height = get_height(part.marker)
        if part.marker in _HOUSING_MODULES:
            return default_height + 0.28 if is_housing_raised else default_height
        if part.marker in ("PS", "CC"):
            return default_height
        if part.marker in ("EA", "EV"):
            return rng.uniform(0.02, 0.9 if jitter else 0.6)
        return max(0.01, default_height + rng.uniform(-jitter, jitter))

    orders = (
        sorted(
            parts, key=lambda part: roll_height(part, 0.1 if attempt > 1 else 0, attempt % 4 == 1)
        )
        for attempt in range(min(_MAX_CANDIDATE_ORDERS, len(parts) ** 2))
    )
    return min((_fill_levels(order, sizes) for order in orders), key=_compute_stacking_cost)


def _fill_levels(parts: list[ModulePart], sizes: list[int]) -> SpireLevels:
    """Fill levels of `sizes` zones with `parts` in order, splitting a part at a full level."""
    floors: SpireLevels = [[]]
    free_zones = sizes[0]
    for marker, count in parts:
        while count:
            if not free_zones:
                free_zones = sizes[len(floors)]
                floors.append([])
            assigned_count = min(count, free_zones)
            floors[-1].append(ModulePart(marker, assigned_count))
            count, free_zones = count - assigned_count, free_zones - assigned_count
    return floors


def _compute_stacking_cost(floors: SpireLevels) -> float:
    """Penalize split modules, crowded or high docks, and housing below or just above power."""
    cost = 0.0
    markers = [[part.marker for part in floor] for floor in floors]
    power_deck = max(
        (deck for deck, contents in enumerate(markers) if "PS" in contents), default=-9
    )
    for deck, contents in enumerate(markers):
        craft_count, airlock_count = (
            sum(marker in _CRAFT_MODULES for marker in contents),
            contents.count("EA"),
        )
        cost += sum(1.5 if part.zones == 1 else 1 for part in floors[deck] if part.marker != "HO")
        cost += (
            3 * max(0, craft_count - 1)
            + 200 * max(0, craft_count - 2)
            + 6 * max(0, airlock_count - 1)
        )
        cost += 20 * max(0, craft_count + airlock_count - 3)
        cost += deck * ((1.5 if "H" in contents else 0) + (0.5 if "LP" in contents else 0))
        if "HO" in contents and deck <= power_deck + 1:
            cost += 100 if deck <= power_deck else 4
    return cost
