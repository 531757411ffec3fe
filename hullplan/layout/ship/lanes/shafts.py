"""Place stairs, ladders and lifts on the same squares of every deck that they serve."""

import random
from collections.abc import Iterator

import numpy as np
import shapely
from numpy.lib.stride_tricks import sliding_window_view

from hullplan.geometry.grid import NO_SPACE
from hullplan.geometry.rects import Rect
from hullplan.layout.ship.area import ShaftStop, format_shaft_id
from hullplan.layout.ship.lanes.decks import LaneDeck
from hullplan.layout.ship.requirements import HELM_PURPOSES, AreaRequirements
from hullplan.model.errors import NoFitError
from hullplan.model.ship import ShipLink

_SHAFT_SIZES = {
    "stairwell": ((2, 2), (1, 2)),
    "hatchway": ((1, 1),),
}  # best first; others are 2 by 2


def place_shafts(
    area: AreaRequirements, decks: dict[int, LaneDeck], rng: random.Random
) -> dict[int, list[ShaftStop]]:
    """Place a shaft for each link between decks and each link to another area.

    Reserve their squares in `decks`, and return their stops by deck number. Raise NoFitError if a
    shaft has no position.
    """
    requests = [([a, b], link) for a, b, link in area.links if b in area.rooms[a].stacked]
    requests += [([room], link) for room, link, _ in area.external_links]

    def get_deck_numbers(rooms: list[int]) -> list[int]:
        return [area.rooms[room].deck for room in rooms]

    requests.sort(
        key=lambda e: (
            min(get_deck_numbers(e[0])) - max(get_deck_numbers(e[0])),
            e[1].kind == "hatchway",
        )
    )
    stops_by_deck: dict[int, list[ShaftStop]] = {number: [] for number in decks}
    for rooms, link in requests:
        deck_numbers = get_deck_numbers(rooms)
        stops = [(decks[number], room) for number, room in zip(deck_numbers, rooms, strict=True)]
        crossed_decks = [
            decks[n] for n in range(min(deck_numbers) + 1, max(deck_numbers)) if n in decks
        ]
        preferred_end = area.rooms[rooms[0]].preferred_end if len(rooms) == 1 else 0
        candidates = []
        for cost, footprint in _iter_shaft_candidates(stops, link, preferred_end, rng):
            notches = [_find_notch(deck, footprint) for deck in crossed_decks]
            if all(notches):
                cost += sum(notch.area for notch in notches if notch)
                candidates.append((cost, footprint, notches))
        if not candidates:
            raise NoFitError
        _, footprint, notches = min(candidates, key=lambda candidate: candidate[0])
        for deck, room in stops:
            deck.reserved_mask[footprint.slices] = True
            source = deck.rooms[room].id
            (target,) = set(link.rooms) - {source}
            stop_id, shaft_id = f"{source}-to-{target}", format_shaft_id(link)
            stop = ShaftStop(stop_id, shaft_id, link.kind, source, footprint)
            stops_by_deck[deck.number].append(stop)
        for deck, notch in zip(crossed_decks, notches, strict=True):
            assert notch
            _subtract_notch(deck, notch, footprint)
    return stops_by_deck


def _iter_shaft_candidates(
    stops: list[tuple[LaneDeck, int]], link: ShipLink, preferred_end: int, rng: random.Random
) -> Iterator[tuple[float, Rect]]:
    """Yield (cost, footprint) for each free position. Uncluttered corners cost least."""
    floors = [deck.compute_room_mask(room) for deck, room in stops]
    free_mask = np.logical_and.reduce(
        [floor & ~deck.reserved_mask for floor, (deck, _) in zip(floors, stops, strict=True)]
    )
    is_small_room = min(int(floor.sum()) for floor in floors) < 36
    sizes = _SHAFT_SIZES.get(link.kind, ((2, 2),))[:: -1 if is_small_room else 1]
    for rank, (width, depth) in enumerate(sizes):
        fit_mask = sliding_window_view(free_mask, (depth, width)).all(axis=(2, 3))
        for top, left in np.argwhere(fit_mask).tolist():
            footprint = Rect(left, top, left + width, top + depth)
            surroundings = footprint.expand(1)
            cost = 6 * rank + rng.random() - preferred_end * left / 2
            for floor, (deck, room) in zip(floors, stops, strict=True):
                # Keep the forward wall free for the helm, and the aft wall for the drives.
                purpose = deck.rooms[room].purpose
                end = (purpose in HELM_PURPOSES) - (purpose == "engine_room")
                cost += 5 * (end != 0 and not floor[footprint.translate(2 * end, 0).slices].all())
                nearby_floor = floor[surroundings.slices]
                cost += (
                    6
                    * (int(nearby_floor.sum()) - footprint.area)
                    / (surroundings.area - footprint.area)
                )
                cost += 0.8 * int((deck.reserved_mask[surroundings.slices] & nearby_floor).sum())
            yield cost, footprint


def _find_notch(deck: LaneDeck, footprint: Rect) -> Rect | None:
    """Return the smallest rectangle to remove from `deck` so that a lift can pass, or None.

    The notch must reach a wall, because a room cannot have a hole.
    """
    owners = sorted({int(owner) for owner in deck.owner_grid[footprint.slices].flat if owner >= 0})
    if any(deck.builders[owner].kind != "room" for owner in owners):
        return None
    candidates = [footprint]
    for extension in (1, 2, 3):
        candidates += [
            footprint._replace(left=footprint.left - extension),
            footprint._replace(top=footprint.top - extension),
            footprint._replace(right=footprint.right + extension),
            footprint._replace(bottom=footprint.bottom + extension),
        ]
    for notch in candidates:
        if deck.reserved_mask[notch.slices].any():
            continue
        notch_polygon = notch.to_polygon()
        affected = [
            builder for builder in deck.builders if builder.polygon.intersection(notch_polygon).area
        ]
        remainders = [builder.polygon.difference(notch_polygon) for builder in affected]
        if all(
            builder.kind == "room"
            and _is_simple_room(remainder)
            and remainder.area >= 0.75 * builder.polygon.area
            for builder, remainder in zip(affected, remainders, strict=True)
        ):
            return notch
    return None


def _is_simple_room(remainder: shapely.Geometry) -> bool:
    """Return whether `remainder` is one polygon with no hole and no narrow neck."""
    core = shapely.buffer(remainder, -0.6, join_style="mitre")
    return all(
        isinstance(shape, shapely.Polygon) and not shape.interiors for shape in (remainder, core)
    )


def _subtract_notch(deck: LaneDeck, notch: Rect, footprint: Rect) -> None:
    for builder in deck.rooms.values():
        remainder = builder.polygon.difference(notch.to_polygon())
        assert isinstance(remainder, shapely.Polygon)
        builder.polygon = remainder
    deck.owner_grid[notch.slices] = NO_SPACE
    deck.reserved_mask[footprint.slices] = True
    deck.lift_shafts.append(footprint)
