"""Placement of keycards and passes, each reachable with the cards that precede it."""

import itertools
import random
import string
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import shapely
from msgspec.structs import replace

from hullplan.gameplay.lockdown import select_sealed_modules
from hullplan.gameplay.marks import place_marks
from hullplan.geometry.points import Point
from hullplan.model.base import create_rng
from hullplan.model.marks import Keycard, Mark, RolledContent
from hullplan.model.site import Level, Opening, Site, Space
from hullplan.model.symbol import Symbol

_STOREY_DISTANCE = 20  # squares per storey, when matching an underbelly lock to a room
_UNDERBELLY_CARD_ID = "key-underbelly"
_OUTSIDE_LOCATION_TEXT = "in a magnetic box beside the outer door"
_LOCATION_TEXTS = (
    "in the pocket of a jacket left on a hook",
    "on a snapped lanyard, kicked into a corner",
    "taped inside the cover of the light switch",
    "marking a page in a safety manual",
    "in an envelope addressed to the next shift",
    "wedged under a loose floor plate",
    "in a lunch tin, under the lunch",
    "inside a rolled-up work glove",
    "propping a rattling panel shut",
    "in a wallet, behind a child's drawing",
    "stuck to the bottom of a mug",
    "in a box marked LOST PROPERTY",
    "clipped to a board of unsigned forms",
    "in the toe of a spare boot",
    "behind the fire notice",
    "in a first-aid pouch, where the painkillers should be",
    "among the stakes of an unfinished card game",
    "in the battery slot of a dead torch",
)


class _AccessEdge(NamedTuple):
    """A directed edge to a space, with the card and clearance that it requires."""

    destination_id: str | None  # None is the outside
    card_id: str = ""  # empty if no card is required
    clearance: int = 0


class _DoorLock(NamedTuple):
    """A locked door, its area, and the room that it protects."""

    door_id: str
    area: str
    room_id: str


class _AccessSearch:
    """An incremental breadth-first search of the spaces reachable with the cards found so far."""

    def __init__(self, edges: Mapping[str | None, list[_AccessEdge]]) -> None:
        self.edges = edges
        self.reached: dict[str | None, None] = {}
        self.blocked_edges: list[_AccessEdge] = [_AccessEdge(None)]
        self.card_ids, self.clearance = {""}, 0

    def expand(self) -> list[str | None]:
        """Continue the search with the current cards, and return the newly reached space ids."""
        known_count, queue, self.blocked_edges = len(self.reached), self.blocked_edges, []
        for edge in queue:
            if edge.destination_id in self.reached:
                continue
            if edge.card_id in self.card_ids and edge.clearance <= self.clearance:
                self.reached[edge.destination_id] = None
                queue += self.edges.get(edge.destination_id, ())
            else:
                self.blocked_edges.append(edge)
        return list(self.reached)[known_count:]

    def list_needed_cards(self) -> list[str]:
        """Return the ids of the cards that would open a new space, then the lowest such pass."""
        blocked = [edge for edge in self.blocked_edges if edge.destination_id not in self.reached]
        cards = dict.fromkeys(edge.card_id for edge in blocked if edge.card_id not in self.card_ids)
        levels = [edge.clearance for edge in blocked if edge.clearance > self.clearance]
        return [*cards, *([_format_pass_id(min(levels))] if levels else [])]


def place_keycards(
    site: Site, symbols: Mapping[str, Symbol], seed: str, *, one_card_per_area: bool
) -> Site:
    """Return `site` with a card for every lock. An existing card stays if it is reachable.

    A card opens all the locks of an area if `one_card_per_area`, and otherwise those of a module.
    The card of a sealed module lies inside it, where only the underbelly leads.
    """
    existing = {m.id: m for level in site.levels for m in level.marks if m.key}
    floor_spaces = {s.id: (lv, s) for lv in site.levels if lv.kind == "floor" for s in lv.spaces}
    space_clearances = {
        e.space: e.clearance for lv in site.levels for e in lv.connectors if e.clearance
    }
    sealed_modules = select_sealed_modules(site)
    locks = _group_locks_by_card(site, space_clearances, one_card_per_area, sealed_modules)
    sealed_room_ids = {
        _format_card_id(module): [s.id for _, s in floor_spaces.values() if s.module == module]
        for module in sealed_modules
    }
    clearances = [
        connector.clearance or 0 for level in site.levels for connector in level.connectors
    ]
    clearance_by_pass_id = {_format_pass_id(clearance): clearance for clearance in clearances}
    usable_levels = [lv for lv in site.levels if lv.kind == "floor" or sealed_modules]
    search = _AccessSearch(_build_access_graph(site, usable_levels, locks, space_clearances))
    rng = create_rng(seed, "keycards")
    names = {
        card_id: mark.key.name
        for card_id, mark in existing.items()
        if mark.key and card_id in locks
    }
    location_texts = rng.sample(_LOCATION_TEXTS, len(_LOCATION_TEXTS))
    letters = (letter for letter in _iter_card_names() if letter not in names.values())
    cards: list[Mark] = []
    while True:
        newly_reached = search.expand()
        entered_room_ids = {
            card_id: [room_id for room_id in room_ids if room_id in search.reached]
            for card_id, room_ids in sealed_room_ids.items()
        }
        missing = [card_id for card_id in locks if card_id not in search.card_ids]
        needed = [
            card_id for card_id in search.list_needed_cards() if entered_room_ids.get(card_id, True)
        ] or [card_id for card_id in missing if entered_room_ids.get(card_id, True)]
        if not needed and (remaining := [n for n in clearances if n > search.clearance]):
            needed = [_format_pass_id(min(remaining))]
        if not needed:
            break
        reusable = [
            card_id
            for card_id in existing
            if (card_id in locks or card_id in needed)
            and card_id not in search.card_ids
            and existing[card_id].space in entered_room_ids.get(card_id, search.reached)
        ]
        card_id = reusable[0] if reusable else rng.choice(needed)
        if card_id in locks:
            key = Keycard(
                name=names.get(card_id) or next(letters),
                opens=tuple(lock.door_id for lock in locks[card_id]),
                is_sealed_in=card_id in sealed_room_ids,
            )
        else:
            key = Keycard(clearance=clearance_by_pass_id[card_id])
        if reusable:
            mark = existing[card_id]
        else:
            card_locks = locks.get(card_id, [])
            # A stair may lead into a room whose door is locked, but its card would be no use there.
            locked_room_ids = {lock.room_id for lock in card_locks}
            candidate_ids = entered_room_ids.get(card_id) or [
                s for s in search.reached if s in floor_spaces and s not in locked_room_ids
            ]
            candidates = [floor_spaces[space_id] for space_id in candidate_ids if space_id]
            level, space = _select_card_space(
                site, candidates, newly_reached, card_locks, cards, rng
            )
            position = (
                _find_card_position(level, space, cards, symbols, seed)
                if space
                else _find_exterior_position(level)
            )
            text = (
                location_texts[len(cards) % len(location_texts)]
                if space
                else _OUTSIDE_LOCATION_TEXT
            )
            mark = Mark(
                id=card_id,
                kind="keycard",
                text=text,
                position=position,
                space=space.id if space else None,
            )
        cards.append(replace(mark, key=replace(key, order=len(cards) + 1)))
        search.card_ids.add(card_id)
        search.clearance = max(search.clearance, key.clearance)
    return _replace_keycard_marks(site, cards, floor_spaces)


def _format_card_id(name: str) -> str:
    return f"key-{name}"


def _format_pass_id(clearance: int) -> str:
    return f"key-pass-{clearance}"


def _iter_card_names() -> Iterator[str]:
    """Yield A to Z without I and O, then A2, B2 and so on."""
    for count in itertools.count():
        for letter in string.ascii_uppercase.replace("I", "").replace("O", ""):
            yield f"{letter}{count + 1}" if count else letter


def _group_locks_by_card(
    site: Site,
    space_clearances: Mapping[str, int],
    one_card_per_area: bool,
    sealed_modules: Collection[str],
) -> dict[str, list[_DoorLock]]:
    """Return the locks that each card opens, except checkpoint doors, which need a pass.

    One card opens all the underbelly's locks that guard `sealed_modules`.
    """
    locks: dict[str, list[_DoorLock]] = defaultdict(list)
    rooms: list[tuple[Level, shapely.Polygon, str]] = []
    for level in sorted(site.levels, key=lambda level: level.kind != "floor"):
        spaces = {space.id: space for space in level.spaces}
        for door in level.openings:
            if not door.locked or _get_door_clearance(door, space_clearances):
                continue
            sides = (spaces[side] for side in door.spaces if side)
            room = max(
                sides, key=lambda s: (s.module in sealed_modules, s.kind == "room", s.security)
            )
            if one_card_per_area:
                card_id = _format_card_id(level.area)
            elif level.kind == "floor":
                card_id = _format_card_id(room.module or room.purpose)
                underbelly_card_id = (
                    _UNDERBELLY_CARD_ID if room.module in sealed_modules else card_id
                )
                rooms.append((level, room.to_polygon(), underbelly_card_id))
            else:
                card_id = _find_nearest_room_card(level, door, rooms)
            locks[card_id].append(_DoorLock(door.id, level.area, room.id))
    return dict(locks)


def _find_nearest_room_card(
    level: Level, door: Opening, rooms: list[tuple[Level, shapely.Polygon, str]]
) -> str:
    """Return the card id of the locked room in the same area that is nearest `door`."""
    position = shapely.Point(door.midpoint)
    costs = [
        (shape.distance(position) + _STOREY_DISTANCE * abs(floor.height - level.height), card_id)
        for floor, shape, card_id in rooms
        if floor.area == level.area
    ]
    return min(costs)[1] if costs else _UNDERBELLY_CARD_ID


def _get_door_clearance(door: Opening, space_clearances: Mapping[str, int]) -> int:
    """Return the clearance level that `door` requires, or 0."""
    return max(space_clearances.get(side or "", 0) for side in door.spaces) if door.locked else 0


def _build_access_graph(
    site: Site,
    levels: list[Level],
    locks: Mapping[str, list[_DoorLock]],
    space_clearances: Mapping[str, int],
) -> dict[str | None, list[_AccessEdge]]:
    """Return the outgoing edges of each space of `levels`. The key None is the outside."""
    door_cards = {lock.door_id: card for card, card_locks in locks.items() for lock in card_locks}
    connectors = {connector.id: connector for level in levels for connector in level.connectors}
    edges: dict[str | None, list[_AccessEdge]] = defaultdict(list)
    edges[None] += map(_AccessEdge, site.entry_space_ids)
    for level in levels:
        edges[None] += [_AccessEdge(space.id) for space in level.spaces if space.kind == "outdoor"]
        for door in (opening for opening in level.openings if opening.kind != "window"):
            for source, target in (door.spaces, door.spaces[::-1]):
                edges[source].append(
                    _AccessEdge(
                        target,
                        door_cards.get(door.id, ""),
                        _get_door_clearance(door, space_clearances),
                    )
                )
    for connector in connectors.values():
        for destination in (
            connectors[target_id]
            for target_id in connector.destination_ids
            if target_id in connectors
        ):
            clearance = max(connector.clearance or 0, destination.clearance or 0)
            edges[connector.space].append(_AccessEdge(destination.space, clearance=clearance))
    return edges


def _select_card_space(
    site: Site,
    candidates: list[tuple[Level, Space]],
    newly_reached: list[str | None],
    locks: list[_DoorLock],
    cards: list[Mark],
    rng: random.Random,
) -> tuple[Level, Space | None]:
    """Return one of `candidates` for the card that opens `locks`. A None space is the outside.

    Prefer rooms in the locks' area that hold no card and were reached most recently.
    """
    if not candidates:
        return _find_entrance_level(site), None
    used_ids, new_ids = {card.space for card in cards}, set(newly_reached)
    secret_ids = {side for lv in site.levels for o in lv.openings if o.secret for side in o.spaces}

    def compute_cost(candidate: tuple[Level, Space]) -> float:
        level, space = candidate
        penalties = (
            (8, space.kind != "room"),
            (4, any(level.area != lock.area for lock in locks[:1])),
            (3, space.id in secret_ids),
            (2, space.id in used_ids),
            (1, space.purpose == "airlock" or space.id in site.entry_space_ids),
        )
        return sum(penalty for penalty, applies in penalties if applies) + rng.random() ** (
            3 if space.id in new_ids else 0.5
        )

    return min(candidates, key=compute_cost)


def _find_card_position(
    level: Level, space: Space, cards: list[Mark], symbols: Mapping[str, Symbol], seed: str
) -> Point:
    """Return a free position in `space`. Only that space is searched, for speed."""
    room_level = replace(
        level,
        spaces=(space,),
        openings=tuple(door for door in level.openings if space.id in door.spaces),
        connectors=tuple(
            connector for connector in level.connectors if connector.space == space.id
        ),
        props=tuple(prop for prop in level.props if prop.space == space.id),
        marks=tuple(mark for mark in (*level.marks, *cards) if mark.space == space.id),
    )
    contents = {space.id: [RolledContent(kind="keycard", text="")]}
    return place_marks(room_level, symbols, contents, seed).marks[-1].position


def _find_exterior_position(level: Level) -> Point:
    """Return a point just outside the hull, next to the first exterior door of `level`."""
    doors = [door.midpoint for door in level.openings if door.is_door and not door.spaces[1]]
    hull = level.compute_hull_shape().buffer(0.7)
    position = shapely.Point(doors[0] if doors else (0, 0))
    boundary = shapely.intersection(shapely.boundary(hull), shapely.box(0, 0, *level.frame))
    x, y = shapely.shortest_line(boundary or position, position).coords[0]
    return round(x, 2), round(y, 2)


def _find_entrance_level(site: Site) -> Level:
    """Return the first floor with an exterior door, or else the first floor."""
    floors = [level for level in site.levels if level.kind == "floor"]
    return max(floors, key=lambda lv: any(o.is_door and not o.spaces[1] for o in lv.openings))


def _replace_keycard_marks(
    site: Site, cards: list[Mark], floor_spaces: Mapping[str, tuple[Level, Space]]
) -> Site:
    cards_by_level: dict[str, list[Mark]] = defaultdict(list)
    for card in cards:
        cards_by_level[
            (floor_spaces[card.space][0] if card.space else _find_entrance_level(site)).id
        ].append(card)
    levels = (
        replace(level, marks=(*(m for m in level.marks if not m.key), *cards_by_level[level.id]))
        for level in site.levels
    )
    return replace(site, levels=tuple(levels))
