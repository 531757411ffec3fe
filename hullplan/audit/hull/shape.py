"""Check a hull's symmetry, unused area, outer doors and parts."""

import statistics
from collections import defaultdict
from collections.abc import Iterator

import shapely
from shapely import affinity

from hullplan.audit.site_index import LevelGeometry, SiteIndex, Violation
from hullplan.model import labels

PLATING_THICKNESS = 0.7  # squares; plating does not count as spare
MAX_SPARE_FRACTION = 1 / 3
_MAX_ASYMMETRY_FRACTION = 0.02  # of the hull's area


def find_asymmetric_hulls(site_index: SiteIndex) -> Iterator[Violation]:
    """Yield a fault for each hull that is not symmetric about its frame's centre line."""
    for plan in site_index.floors:
        mirrored_hull = affinity.scale(plan.hull, 1, -1, origin=(0, plan.level.frame[1] / 2))
        if (
            plan.hull.symmetric_difference(mirrored_hull).area
            > _MAX_ASYMMETRY_FRACTION * plan.hull.area
        ):
            yield plan.create_violation("the hull is not the same to port and starboard")


def compute_spare_fraction(plan: LevelGeometry) -> float:
    """Return the fraction of a deck, inside its plating, that is neither room nor corridor."""
    interior = shapely.buffer(plan.hull, -PLATING_THICKNESS, join_style="mitre")
    return float(interior.difference(shapely.union_all(plan.outlines)).area / max(interior.area, 1))


def find_underused_main_decks(site_index: SiteIndex) -> Iterator[Violation]:
    """Yield a fault for each area whose largest deck has too much spare space."""
    for area in dict.fromkeys(plan.level.area for plan in site_index.floors):
        decks = [plan for plan in site_index.floors if plan.level.area == area]
        main_deck = max(decks, key=lambda plan: shapely.area(plan.outlines).sum())
        if (fraction := compute_spare_fraction(main_deck)) > MAX_SPARE_FRACTION:
            yield main_deck.create_violation(
                f"{fraction:.0%} of the main deck is tanks and machinery; the maximum is 33%"
            )


def find_missing_outer_doors(site_index: SiteIndex) -> Iterator[Violation]:
    for plan in site_index.floors:
        outer_door_room_ids = {o.spaces[0] for o in plan.passages if o.spaces[1] is None}
        for room in plan.rooms:
            if room.purpose in ("airlock", "hangar") and room.id not in outer_door_room_ids:
                yield plan.create_violation(
                    f"{labels.format_entity(room)} has no outer door", room.id
                )


def find_part_faults(site_index: SiteIndex) -> Iterator[Violation]:
    """Yield a fault for each room outside its part of the hull, and each missing exit (S4)."""
    ship = site_index.programme.ship
    xs_by_position: dict[float, list[float]] = defaultdict(list)
    for berth in ship.berths if ship else ():
        plan = site_index.level_by_entity.get(berth.room)
        if berth.part and plan and berth.room in plan.space_indices:
            room = plan.get_space(berth.room)
            x, y = room.to_polygon().centroid.coords[0]
            if (y - plan.level.frame[1] / 2) * berth.part.side < -1:
                problem = f"{labels.format_entity(room)} is not in the part {berth.part.name}"
                yield plan.create_violation(problem, room.id)
            if berth.part.position is not None:
                xs_by_position[berth.part.position].append(x)
    mean_xs = [statistics.mean(xs) for _, xs in sorted(xs_by_position.items())]
    if mean_xs != sorted(mean_xs):
        yield Violation("the parts of the hull are not in order from stern to bow")
    for ship_exit in ship.exits if ship else ():
        decks = (plan.level for plan in site_index.floors if plan.level.height == ship_exit.deck)
        if all(
            connector.label != ship_exit.label for deck in decks for connector in deck.connectors
        ):
            yield Violation(f"no {ship_exit.kind} leads to {ship_exit.label}")
