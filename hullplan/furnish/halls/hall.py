"""Furnishing of a hall: floor levels, then the kit, then a surround and cover."""

import random
from collections.abc import Sequence

import shapely
from msgspec.structs import replace

from hullplan.furnish.halls.courts import add_columns, add_court
from hullplan.furnish.halls.cover import place_cover
from hullplan.furnish.halls.designs import HallDesigns, load_hall_designs
from hullplan.furnish.halls.loops import find_loop_blockers, place_island
from hullplan.furnish.halls.plan import Annex, HallPlan
from hullplan.furnish.halls.platforms import add_platform
from hullplan.furnish.halls.surrounds import build_focal_plinth, build_surround
from hullplan.furnish.halls.survey import HallSurvey, is_hall
from hullplan.furnish.kits import Kit
from hullplan.furnish.placement.floor import SymbolPlacement, create_props
from hullplan.furnish.placement.room import RoomFurnisher
from hullplan.geometry.points import Ring
from hullplan.geometry.rects import Rect
from hullplan.model.base import create_rng
from hullplan.model.floor_features import FloorFeature
from hullplan.model.site import Connector, Opening, Prop, Space


def furnish_hall(
    furnisher: RoomFurnisher,
    space: Space,
    openings: Sequence[Opening],
    connectors: Sequence[Connector],
) -> tuple[Space, list[Prop]]:
    """Return `space` with floor features that suit its purpose, and its props.

    A large room that is too narrow to be a hall gets only cover.
    """
    designs, rng = load_hall_designs(), create_rng(furnisher.seed, f"hall/{space.id}")
    design = designs.get_hall_design(space.purpose)
    plan = HallPlan(space, openings, connectors, rng)
    plans = design.plans if is_hall(space) and not space.features else ()
    for text in rng.sample(plans, len(plans)):
        if not text or _apply_plan(plan, text.split(" + "), designs):
            break

    props = [
        prop
        for index, annex in enumerate(plan.annexes)
        if annex.furniture
        for prop in _furnish_annex(
            furnisher, replace(space, id=f"{space.id}/{index}"), annex, openings
        )
    ]
    seat_count = sum(furnisher.kits.symbols[prop.symbol].seats for prop in props)
    main_floor = replace(
        space,
        outline=plan.floor_outline,
        features=(*space.features, *plan.floor_features),
        people=max(space.people - seat_count, min(space.people, 1)),
    )
    floor_props = furnisher.furnish_space(
        main_floor,
        _select_openings(openings, plan.floor_outline) if plan.annexes else openings,
        [*connectors, *(_create_placeholder(space, aisle) for aisle in plan.aisles)],
        _create_kit(plan.floor_furniture),
    )
    survey = HallSurvey(
        replace(space, features=(*space.features, *plan.features)),
        openings,
        connectors,
        floor_props + props,
        furnisher.kits.symbols,
    )
    survey = _complete_hall(furnisher, survey, designs, rng)
    return survey.space, [
        replace(prop, id=f"{space.id}-p{number}", space=space.id)
        for number, prop in enumerate(survey.props, 1)
    ]


def _complete_hall(
    furnisher: RoomFurnisher, survey: HallSurvey, designs: HallDesigns, rng: random.Random
) -> HallSurvey:
    """Return `survey` with a surround, cover, a loop and a focal point, where each has space."""
    design, features = designs.get_hall_design(survey.space.purpose), survey.space.features
    surround = designs.surrounds[rng.choice(design.surrounds or designs.default.surrounds)]
    if not is_hall(survey.space):
        placements = place_cover(furnisher, survey, design, rng)
        return survey.copy_with([*survey.props, *create_props(placements, "", None)])
    is_rolled = all(feature.source != "layout" for feature in features)

    def add_features(added: Sequence[FloorFeature]) -> None:
        survey.space = replace(survey.space, features=(*survey.space.features, *added))

    def add_props(placements: Sequence[SymbolPlacement]) -> HallSurvey:
        props = create_props(placements, "", None)
        return survey.copy_with([*survey.props, *props]) if props else survey

    if is_rolled and design.surrounds and not any(f.height < 0 for f in features):
        add_features(build_surround(survey, surround))
    survey = add_props(place_cover(furnisher, survey, design, rng))
    if not survey.count_loops():
        if blockers := find_loop_blockers(survey):
            survey = survey.copy_with([prop for prop in survey.props if prop not in blockers])
            survey = add_props(place_cover(furnisher, survey, design, rng))
        else:
            survey = add_props(place_island(furnisher, survey, design, rng))
    if is_rolled and not survey.has_focal_point():
        add_features(build_focal_plinth(survey, surround))
    return survey


def _apply_plan(plan: HallPlan, names: Sequence[str], designs: HallDesigns) -> bool:
    """Add the first of `names`, then those others that fit. Return whether the first fits."""

    def add_element(name: str) -> bool:
        if name in designs.platforms:
            return not plan.space.dome and add_platform(plan, designs.platforms[name])
        if name in designs.courts:
            return add_court(plan, designs.courts[name])
        return add_columns(plan, designs.columns[name])

    if not add_element(names[0]):
        return False
    for name in names[1:]:
        add_element(name)
    return True


def _furnish_annex(
    furnisher: RoomFurnisher, space: Space, annex: Annex, openings: Sequence[Opening]
) -> list[Prop]:
    entrances = [
        Opening(id="", kind="open", endpoints=face.endpoints, spaces=(space.id, None))
        for face in annex.entrances
    ]
    return furnisher.furnish_space(
        replace(space, outline=annex.outline, people=0, dome=False),
        [*entrances, *_select_openings(openings, annex.outline)],
        [_create_placeholder(space, aisle) for aisle in annex.aisles],
        _create_kit(annex.furniture),
    )


def _create_kit(steps: Sequence[str]) -> Kit | None:
    """Return a kit that runs `steps` over an undivided floor, or None if there are none."""
    return Kit(first=tuple(steps), arrangements={"none": ("only",)}) if steps else None


def _select_openings(openings: Sequence[Opening], outline: Ring) -> list[Opening]:
    """Return the `openings` that touch `outline`."""
    ring = shapely.LinearRing(outline)
    return [o for o in openings if ring.distance(shapely.LineString(o.endpoints)) < 0.01]


def _create_placeholder(space: Space, aisle: Rect) -> Connector:
    """Return a connector over `aisle`, which furnishing therefore keeps clear and reachable."""
    return Connector(
        id="",
        kind="passage",
        space=space.id,
        position=aisle.centre,
        destination_ids=(),
        size=(aisle.width, aisle.height),
    )
