"""Build the decks of one area inside a common hull."""

import contextlib
import random

from hullplan.layout.ship.area import AreaLayout, DeckLayout, create_area_layout
from hullplan.layout.ship.families import BreadthCurve, HullFamily
from hullplan.layout.ship.fitted.arrangement import DeckArranger
from hullplan.layout.ship.fitted.craft import build_craft_plan, is_craft
from hullplan.layout.ship.fitted.deck_plan import build_deck_plan
from hullplan.layout.ship.fitted.decks import build_deck
from hullplan.layout.ship.fitted.demands import AFT, FORE, DeckDemands, build_deck_demands
from hullplan.layout.ship.fitted.planform import Planform, build_planform
from hullplan.layout.ship.fitted.shafts import ShaftCell, plan_shared_shafts
from hullplan.layout.ship.requirements import AreaRequirements
from hullplan.model.base import create_rng
from hullplan.model.errors import NoFitError

# Per attempt: factors on the interior's area and on the beam.
_ATTEMPT_FACTORS = ((1, 1), (1.1, 1), (1, 0.85), (1.2, 0.85), (0.9, 0.7), (1.1, 0.7), (1.3, 0.7))
_SEARCH_EFFORTS = (1, 1.5, 2)  # per try of one deck
_SPAN_FRACTIONS = (0.5, 0.7, 1)  # of the hull's length that a deck spans, by its count of ends
_MIN_FULL_LENGTH_ROOMS = 5  # the main deck spans the whole hull if it has so many
_MIN_BREADTH_FACTOR = 0.65


def estimate_interior_area(area: AreaRequirements) -> float:
    """Return the squares inside the hull that the largest deck of `area` needs."""
    return max(deck.interior_area for deck in build_deck_demands(area, False))


def build_fitted_area(
    area: AreaRequirements,
    family: HullFamily,
    curve: BreadthCurve,
    beam: float,
    level_ids: list[str],
    seed: str,
) -> AreaLayout:
    """Lay out `area` in a hull whose half-breadths are `beam` times those of `curve`.

    The area at the bow has an outer door. Raise NoFitError if every attempt fails.
    """
    decks = build_deck_demands(area, area.has_bow)
    main_deck = max(decks, key=lambda deck: deck.interior_area)
    for attempt, (area_factor, beam_factor) in enumerate(_ATTEMPT_FACTORS):
        rng = create_rng(seed, f"fitted/{attempt}")
        nose_style = rng.choice(("round", "ogive") if family.is_rounded else ("faceted", "pointed"))
        with contextlib.suppress(NoFitError):
            if is_craft(area):
                plan = build_craft_plan(area, nose_style, rng)
                return create_area_layout([build_deck(level_ids[0], 0, area, plan, rng)])
            planform = build_planform(
                curve,
                beam * beam_factor,
                main_deck.interior_area * area_factor,
                family.is_rounded,
                area.has_bow,
                _choose_lobby_position(decks, main_deck, rng),
            )
            cells = plan_shared_shafts(area, planform, level_ids[0])
            return create_area_layout(
                _fit_deck(
                    area,
                    deck,
                    planform.scale_breadth(_compute_breadth_factor(deck, main_deck)),
                    cells[deck.number],
                    deck is main_deck and len(deck.rooms) >= _MIN_FULL_LENGTH_ROOMS,
                    nose_style,
                    level_ids[deck.number],
                    rng,
                )
                for deck in decks
            )
    raise NoFitError("the rooms do not fit the hull")


def _list_ends(deck: DeckDemands) -> list[int]:
    """Return the directions in which `deck` must reach the end of its area."""
    return [*deck.end_rooms, *deck.external_links]


def _choose_lobby_position(
    decks: list[DeckDemands], main_deck: DeckDemands, rng: random.Random
) -> float:
    """Return a length fraction that is nearer to an end that a small deck must reach."""
    shortfalls = {AFT: 0.0, FORE: 0.0}
    for deck in decks:
        for direction in _list_ends(deck):
            shortfall = 1 - deck.interior_area / main_deck.interior_area
            shortfalls[direction] = max(shortfalls[direction], shortfall)
    return 0.5 + 0.2 * (shortfalls[FORE] - shortfalls[AFT]) + rng.uniform(-0.1, 0.1)


def _compute_breadth_factor(deck: DeckDemands, main_deck: DeckDemands) -> float:
    area_fraction = deck.interior_area / main_deck.interior_area
    return min(1, max(_MIN_BREADTH_FACTOR, area_fraction / _SPAN_FRACTIONS[len(_list_ends(deck))]))


def _fit_deck(
    area: AreaRequirements,
    deck: DeckDemands,
    planform: Planform,
    cells: list[ShaftCell],
    is_full_length: bool,
    nose_style: str,
    level_id: str,
    rng: random.Random,
) -> DeckLayout:
    free_sides = [side for side in (-1, 1) if all(cell.direction[1] != side for cell in cells)]
    arranger = DeckArranger(deck, planform, free_sides, is_full_length)
    for effort in _SEARCH_EFFORTS:
        arrangement = arranger.find_best_arrangement(rng, effort)
        if arrangement.is_valid:
            plan = build_deck_plan(deck, arrangement, planform, cells, nose_style)
            with contextlib.suppress(NoFitError):
                return build_deck(level_id, deck.number, area, plan, rng)
    raise NoFitError(f"the rooms of {level_id} do not fit the hull")
