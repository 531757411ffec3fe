"""Build the decks of one ship area, relaxing the search parameters after each failed attempt."""

import contextlib
import random
from collections import Counter

from hullplan.layout.ship.area import AreaLayout, DeckLayout, create_area_layout
from hullplan.layout.ship.families import BreadthCurve
from hullplan.layout.ship.lanes.decks import LaneDeck, build_deck_hull
from hullplan.layout.ship.lanes.hull_lines import HullLines
from hullplan.layout.ship.lanes.room_placement import LanePlacer, LaneSlot
from hullplan.layout.ship.lanes.room_shapes import (
    LANE_WIDTH,
    compute_room_boxes,
    expand_slots,
    needs_outer_door,
)
from hullplan.layout.ship.lanes.shafts import place_shafts
from hullplan.layout.ship.requirements import AreaRequirements
from hullplan.model.base import create_rng
from hullplan.model.errors import NoFitError, UnmetConstraintError
from hullplan.rules.constraints.validation import create_unmet_error, find_room_clusters

# Per attempt: lane count, overlap of linked rooms in squares, and extra half-breadth.
_ATTEMPT_PARAMETERS = (
    *[(2, 4, 0)] * 3,
    *[(2, 4, 1), (2, 5, 1)] * 2,
    *[(3, 4, 0), (2, 6, 2), (3, 5, 1)] * 3,
    *[(4, 5, 0), (5, 5, 0)] * 3,
)
_STRICT_ATTEMPT_COUNT = 4  # later attempts accept rooms with narrow parts


def build_lane_area(
    requested: AreaRequirements,
    curve: BreadthCurve,
    beam: float,
    needs_entrance: bool,
    level_ids: list[str],
    seed: str,
) -> AreaLayout:
    """Lay out the area `requested` in a hull of shape `curve` and half-breadth `beam`.

    `needs_entrance` forces an outer door even if no room's purpose requires one. Raise
    UnmetConstraintError if every attempt fails.
    """
    unplaced = list(range(len(requested.rooms)))
    for attempt, (lane_count, overlap, extra_breadth) in enumerate(_ATTEMPT_PARAMETERS):
        rng, area = (
            create_rng(seed, f"stowage/{attempt}"),
            requested.scale_rooms(1 + 0.1 * min(attempt, 8)),
        )
        min_half_breadth = (
            _compute_min_half_breadth(area) + extra_breadth + (lane_count - 2) * LANE_WIDTH // 2
        )
        estimated_lines = HullLines.from_curve(
            curve,
            max(4, round(area.max_deck_area * 0.56 / beam)),
            beam + extra_breadth,
            min_half_breadth,
        )
        placer = LanePlacer(
            area,
            lane_count,
            estimated_lines.sample_half_breadths(0, estimated_lines.xs[-1]),
            overlap,
        )
        # With few rooms the optimum never varies, so retries add noise to the costs.
        solution = placer.find_best_solution(rng, noise=15 * max(0, attempt - 1))
        if solution.unplaced:
            unplaced = min(unplaced, solution.unplaced, key=len)
            continue
        slots = expand_slots(area, solution.slots, lane_count)
        hull_lines = HullLines.from_curve(
            curve, max(slot.stop for slot in slots), beam + extra_breadth, min_half_breadth
        )
        with contextlib.suppress(NoFitError):
            decks = _build_decks(
                area, slots, lane_count, hull_lines, needs_entrance, level_ids, rng
            )
            if attempt >= _STRICT_ATTEMPT_COUNT or all(
                d.has_compact_rooms() for d in decks.values()
            ):
                return _build_area_layout(area, decks, hull_lines, rng)
    raise _create_layout_error(requested, unplaced)


def _compute_min_half_breadth(area: AreaRequirements) -> int:
    if len(area.rooms) == 1:
        return 2
    corridor_room_counts = Counter(
        requirement.deck for requirement in area.rooms if requirement.corridor_neighbours
    )
    return (
        3
        + (len(area.rooms) > 3 or bool(corridor_room_counts))
        + (max(corridor_room_counts.values(), default=0) > 3)
    )


def _build_decks(
    area: AreaRequirements,
    slots: list[LaneSlot],
    lane_count: int,
    hull_lines: HullLines,
    needs_entrance: bool,
    level_ids: list[str],
    rng: random.Random,
) -> dict[int, LaneDeck]:
    """Build the rooms, corridors and doors of `slots`, or raise NoFitError."""
    boxes = compute_room_boxes(area, slots, lane_count, hull_lines)
    rooms = [requirement.room for requirement in area.rooms]
    purposes = [room.purpose for room in rooms]
    exit_rooms = [
        i for i, box in enumerate(boxes) if needs_outer_door(purposes[i], box, lane_count)
    ]
    # An inner cargo room of a room list is usable without an outer door, so it gets none.
    inner_rooms = [i for i, room in enumerate(rooms) if room.parent_id]
    exit_rooms = [i for i in exit_rooms if i not in inner_rooms or purposes[i] != "cargo"]
    if needs_entrance and not exit_rooms:
        hull_rooms = [
            i for i, box in enumerate(boxes) if needs_outer_door("airlock", box, lane_count)
        ]
        exit_rooms = [min(hull_rooms, key=lambda i: area.rooms[i].entrance_cost)]
    return {
        number: LaneDeck(level_ids[number], area, number, boxes, hull_lines, exit_rooms, rng)
        for number in sorted({requirement.deck for requirement in area.rooms})
    }


def _build_area_layout(
    area: AreaRequirements, decks: dict[int, LaneDeck], hull_lines: HullLines, rng: random.Random
) -> AreaLayout:
    """Add shafts and hulls to `decks`. Raise NoFitError if the result is invalid."""
    stops = place_shafts(area, decks, rng)
    return create_area_layout(
        DeckLayout(
            deck.id,
            number,
            deck.rooms,
            deck.builders,
            deck.runs,
            deck.openings,
            build_deck_hull(deck, hull_lines),
            stops[number],
            deck.lift_shafts,
        )
        for number, deck in decks.items()
    )


def _create_layout_error(area: AreaRequirements, unplaced: list[int]) -> UnmetConstraintError:
    """Return an error naming the links of `unplaced` rooms; doorways, the strictest, come first."""
    rooms = [requirement.room for requirement in area.rooms]
    if any(rooms[index].is_constrained for index in unplaced):
        room_ids = {rooms[index].id for index in unplaced if rooms[index].is_constrained}
        return create_unmet_error(
            [
                r
                for cluster in find_room_clusters(rooms)
                if room_ids & {r.id for r in cluster}
                for r in cluster
            ]
        )
    failed_links = [(a, b, link) for a, b, link in area.links if a in unplaced or b in unplaced]
    failed_links.sort(
        key=lambda failed_link: (
            failed_link[2].kind == "corridor",
            failed_link[2].kind != "doorway",
        )
    )
    names = [requirement.room.name for requirement in area.rooms]
    descriptions = [f"{names[a]} to {names[b]} ({link.kind})" for a, b, link in failed_links[:8]]
    return UnmetConstraintError(
        f"these links cannot all be built: {'; '.join(descriptions)}",
        "Remove one, or make a doorway a corridor.",
        field="link",
    )
