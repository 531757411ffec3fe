"""Application of ruin to a site, and its removal. Outlines, doors and connectors never change.

Players see ruin, so it must not depend on any secret: each space uses its own random stream, and
only what the players' map shows of it.
"""

import math
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import shapely
from msgspec.structs import replace

from hullplan.gameplay.debris import RoomWrecker
from hullplan.gameplay.marks import place_marks
from hullplan.model.base import create_rng
from hullplan.model.breaches import compute_breach
from hullplan.model.marks import Mark, RolledContent
from hullplan.model.ruin import (
    MAX_DAMAGE_GRADE,
    WALL_HOLE_TEXT,
    Condition,
    Damage,
    Lighting,
)
from hullplan.model.site import Level, Prop, Site, Space
from hullplan.model.symbol import Symbol
from hullplan.model.view import find_hidden_spaces
from hullplan.model.walls import find_barricaded_openings, is_barricade

_ROOMS_PER_SOURCE: dict[Condition, int] = {"abandoned": 32, "breached": 12, "infested": 24}
_STOREY_DISTANCE = 7  # squares added to the distance from a source per storey
_GRADE_FRACTIONS = (0.3, 0.68)  # of an area's spaces, nearest first: grade 2; at least grade 1
_LIGHTING_STATES: tuple[Lighting, ...] = ("on", "failing", "emergency", "dead")
_LIGHTING_WEIGHTS: dict[Condition, tuple[tuple[int, ...], ...]] = {  # per state, by grade
    "abandoned": ((1, 5, 1, 4), (0, 5, 1, 5), (0, 4, 1, 6), (0, 1, 0, 0)),
    "breached": ((7, 2, 1, 0), (2, 3, 4, 1), (0, 1, 5, 3), (0, 0, 1, 2)),
    "infested": ((7, 3, 0, 1), (2, 5, 1, 2), (0, 3, 2, 4), (0, 0, 0, 1)),
}

_RuinSource = tuple[str, shapely.Polygon, float]  # a room's id, its shape and its height


class _RuinSpread(NamedTuple):
    """The rooms where the ruin of one area began, and how far each grade extends."""

    sources: list[_RuinSource]
    radii: list[float]  # distance from a source for each of `_GRADE_FRACTIONS`


def remove_ruin(site: Site) -> Site:
    """Return `site` as it was before its ruin."""
    return replace(site, levels=tuple(_restore_level(level, ()) for level in site.levels))


def apply_ruin(site: Site, condition: Condition, symbols: Mapping[str, Symbol]) -> Site:
    """Return `site` in `condition`. Spaces that are already in that condition are unchanged."""
    hidden_ids, seed = find_hidden_spaces(site), site.brief.seed
    areas: dict[str, list[Level]] = defaultdict(list)
    for level in site.levels:
        areas[level.area].append(level)
    spreads = {
        area: _compute_spread(
            levels, hidden_ids, condition, create_rng(seed, f"ruin/sources/{area}")
        )
        for area, levels in areas.items()
    }
    levels = (
        _apply_level_ruin(lv, condition, spreads[lv.area], hidden_ids, symbols, seed)
        for lv in site.levels
    )
    return replace(site, levels=tuple(levels))


def _restore_level(level: Level, excluded_ids: Sequence[str]) -> Level:
    """Return `level` without ruin, except in the spaces of `excluded_ids`."""
    excluded = set(excluded_ids)
    return replace(
        level,
        spaces=tuple(s if s.id in excluded else replace(s, damage=None) for s in level.spaces),
        props=tuple(
            p if p.space in excluded else p.restore_intact_pose()
            for p in level.props
            if p.space in excluded or not _is_generated_ruin(p)
        ),
        marks=tuple(m for m in level.marks if m.space in excluded or not _is_generated_ruin(m)),
    )


def _is_generated_ruin(entity: Prop | Mark) -> bool:
    return entity.source == "ruin" and entity.origin == "generated"


def _compute_spread(
    levels: Sequence[Level], hidden_ids: set[str], condition: Condition, rng: random.Random
) -> _RuinSpread:
    if all(s.id in hidden_ids for level in levels if level.kind == "floor" for s in level.spaces):
        hidden_ids = set()  # players get all of this area or none
    sources = _choose_sources(levels, hidden_ids, condition, rng)
    distances = sorted(
        _measure_source_distance(space.to_polygon(), level.height, sources)
        for level in levels
        for space in level.spaces
        if level.kind == "floor" and space.id not in hidden_ids
    )
    return _RuinSpread(
        sources,
        [
            distances[int(len(distances) * fraction)] + 1
            for fraction in _GRADE_FRACTIONS
            if distances
        ],
    )


def _choose_sources(
    levels: Sequence[Level], hidden_ids: set[str], condition: Condition, rng: random.Random
) -> list[_RuinSource]:
    """Choose the rooms where ruin began: large, far apart, and on the outer wall for a breach."""
    candidates: list[tuple[_RuinSource, float]] = []
    for level in (level for level in levels if level.kind == "floor"):
        outer_wall = shapely.boundary(level.compute_hull_shape())
        for space in level.spaces:
            if space.kind == "room" and space.id not in hidden_ids:
                shape = space.to_polygon()
                score = min(shape.area, 70) / 40 + rng.random()
                if space.purpose == "airlock":
                    score -= 2
                if condition == "breached" and not outer_wall.dwithin(shape, 1):
                    score -= 9
                damage = space.damage
                if damage and (damage.condition, damage.grade) == (condition, MAX_DAMAGE_GRADE):
                    score += 99  # an existing source stays one after an edit
                candidates.append(((space.id, shape, level.height), score))
    count = 1 + len(candidates) // _ROOMS_PER_SOURCE[condition]
    chosen: list[_RuinSource] = []
    while candidates and len(chosen) < count:
        best = max(
            candidates,
            key=lambda candidate: (
                candidate[1]
                + min(30, _measure_source_distance(candidate[0][1], candidate[0][2], chosen)) / 12
            ),
        )
        candidates.remove(best)
        chosen.append(best[0])
    return chosen


def _measure_source_distance(
    shape: shapely.Polygon, height: float, sources: Sequence[_RuinSource]
) -> float:
    """Return the distance, in squares, to the nearest of `sources`, or infinity if none."""
    distances = (
        shape.distance(other) + _STOREY_DISTANCE * abs(height - source_height)
        for _, other, source_height in sources
    )
    return min(distances, default=math.inf)


def _apply_level_ruin(
    level: Level,
    condition: Condition,
    spread: _RuinSpread,
    hidden_ids: set[str],
    symbols: Mapping[str, Symbol],
    seed: str,
) -> Level:
    unchanged_ids = [s.id for s in level.spaces if s.damage and s.damage.condition == condition]
    level = _restore_level(level, unchanged_ids)
    furniture: dict[str | None, list[Prop]] = defaultdict(list)
    for prop in level.props:
        furniture[prop.space].append(prop)
    spaces: list[Space] = []
    changed: dict[str, Prop] = {}
    holes: list[Mark] = []
    existing_ids = {prop.id for prop in level.props} | {mark.id for mark in level.marks}
    for space in level.spaces:
        if not space.damage:
            rng = create_rng(seed, f"ruin/{space.id}")
            damage = _roll_damage(space, level, condition, spread, rng)
            space = replace(space, damage=damage)
            if space.kind in ("room", "corridor"):
                visible_level = _isolate_space(level, space, furniture[space.id], hidden_ids)
                space_holes = _place_breach_holes(visible_level, damage, symbols, seed)
                wrecker = RoomWrecker(
                    replace(visible_level, marks=space_holes), damage, symbols, rng
                )
                changed |= {
                    p.id: p
                    for p in wrecker.generate_props()
                    if p.intact_pose or p.id not in existing_ids
                }
                holes += [hole for hole in space_holes if hole.id not in existing_ids]
        spaces.append(space)
    props = {prop.id: prop for prop in level.props} | changed
    props = {
        id: prop
        for id, prop in props.items()
        if not _is_barricade_on_secret_door(prop, level, hidden_ids, symbols)
    }
    marks = [_relocate_hole(mark, level, hidden_ids, symbols, seed) for mark in level.marks]
    # Holes come first, so the order of marks does not depend on when they were added.
    return replace(level, spaces=tuple(spaces), props=tuple(props.values()), marks=(*holes, *marks))


def _relocate_hole(
    mark: Mark, level: Level, hidden_ids: set[str], symbols: Mapping[str, Symbol], seed: str
) -> Mark:
    """Move a generated hole whose gap an edit has obstructed to another outer wall of its space."""
    if not (mark.breach and _is_generated_ruin(mark)) or compute_breach(level, mark):
        return mark
    for space in level.spaces:
        if space.id == mark.space and space.damage:
            props = [prop for prop in level.props if prop.space == space.id]
            for hole in _place_breach_holes(
                _isolate_space(level, space, props, hidden_ids), space.damage, symbols, seed
            ):
                return replace(mark, position=hole.position)
    return mark


def _is_barricade_on_secret_door(
    prop: Prop, level: Level, hidden_ids: set[str], symbols: Mapping[str, Symbol]
) -> bool:
    """Return whether `prop` is a generated barricade against a door that was made secret."""
    if not (is_barricade(prop) and _is_generated_ruin(prop)) or prop.space in hidden_ids:
        return False
    doors = tuple(door for door in level.openings if door.secret and prop.space in door.spaces)
    return bool(find_barricaded_openings(replace(level, openings=doors, props=(prop,)), symbols))


def _roll_damage(
    space: Space, level: Level, condition: Condition, spread: _RuinSpread, rng: random.Random
) -> Damage:
    """Return the damage of `space`: a grade by distance from the sources, and its lighting."""
    if space.kind == "outdoor":
        return Damage(
            condition=condition, grade=0, lights="dead" if condition == "abandoned" else "on"
        )
    distance = _measure_source_distance(
        space.to_polygon(), level.height, spread.sources
    ) * rng.uniform(0.75, 1.3)
    grade = sum(distance < radius for radius in spread.radii)
    if any(space.id == source_id for source_id, _, _ in spread.sources):
        grade = MAX_DAMAGE_GRADE
    elif condition == "abandoned":  # neglect is everywhere
        grade = max(grade, rng.choice((0, 1, 1, 2)))
    (lights,) = rng.choices(_LIGHTING_STATES, _LIGHTING_WEIGHTS[condition][grade])
    return Damage(condition=condition, grade=grade, lights="on" if space.kind == "duct" else lights)


def _isolate_space(
    level: Level, space: Space, props: Sequence[Prop], hidden_ids: set[str]
) -> Level:
    """Return `level` reduced to `space`, `props`, and the exits that are visible along with it."""
    return replace(
        level,
        spaces=(space,),
        openings=tuple(
            o
            for o in level.openings
            if space.id in o.spaces
            and (space.id in hidden_ids or (not o.secret and hidden_ids.isdisjoint(o.spaces)))
        ),
        connectors=tuple(e for e in level.connectors if e.space == space.id and not e.secret),
        props=tuple(props),
        marks=(),
    )


def _place_breach_holes(
    visible_level: Level, damage: Damage, symbols: Mapping[str, Symbol], seed: str
) -> tuple[Mark, ...]:
    """Return a wall hole for the only space of `visible_level`, if `damage` is a worst breach."""
    if (damage.condition, damage.grade) != ("breached", MAX_DAMAGE_GRADE):
        return ()
    space_id = visible_level.spaces[0].id
    hole = RolledContent(kind="breach", text=WALL_HOLE_TEXT)
    (mark,) = place_marks(visible_level, symbols, {space_id: [hole]}, f"{seed}/ruin").marks
    return (replace(mark, id=f"ruin-{space_id}-hole", source="ruin", secret=False),)
