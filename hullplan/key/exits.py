"""List and describe the exits of each space."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import shapely
from msgspec.structs import replace

from hullplan.key.text import (
    KeyText,
    compose_text,
    format_space_reference,
    join_list,
    join_texts,
    prepend_label,
)
from hullplan.model.base import FrozenStruct, SecurityLevel
from hullplan.model.marks import Breach, Mark
from hullplan.model.ship import Profile
from hullplan.model.site import Connector, Level, Opening, Space
from hullplan.model.strings import format_string
from hullplan.model.view import View
from hullplan.model.walls import find_barricaded_openings
from hullplan.render.level_stack import VERTICAL_CONNECTOR_KINDS

_COMPASS_DIRECTIONS = (
    "north",
    "north-east",
    "east",
    "south-east",
    "south",
    "south-west",
    "west",
    "north-west",
)
_SHIP_DIRECTIONS = (
    "port",
    "fore-port",
    "fore",
    "fore-starboard",
    "starboard",
    "aft-starboard",
    "aft",
    "aft-port",
)
_DIRECTION_ORDER = (*_COMPASS_DIRECTIONS, *_SHIP_DIRECTIONS, "up", "down", "onward")


class ConnectorLocation(NamedTuple):
    """A connector with its space and level."""

    connector: Connector
    space: Space
    level: Level


class KeyExit(FrozenStruct, frozen=True, kw_only=True):
    """One exit of a space, as the key lists it."""

    direction: str  # a compass point, "up", "down" or "onward"
    kind: str  # of the opening or connector
    destination: KeyText  # "#12 Mess hall", "corridor", "outside"; empty if it leaves the site
    security: SecurityLevel
    secret: bool = False
    locked: bool = False
    remarks: tuple[str, ...] = ()  # "clearance 3", "one way"


def has_bow(view: View) -> bool:
    return any(isinstance(figure, Profile) for figure in view.figures)


def collect_exits(view: View) -> dict[str, list[KeyExit]]:
    """Return the exits of each space, by space id."""
    spaces = {space.id: space for level in view.levels for space in level.spaces}
    locations = index_connectors(view)
    compass = _SHIP_DIRECTIONS if has_bow(view) else _COMPASS_DIRECTIONS
    exits: dict[str, list[KeyExit]] = defaultdict(list)
    keys = (mark.key for level in view.levels for mark in level.marks if mark.key)
    keycard_remarks = {
        door: (format_string("key.exit.keycard", name=key.name),)
        for key in keys
        for door in key.opens
    }
    for level in view.levels:
        barricaded_ids = {door.id for door in find_barricaded_openings(level, view.symbols)}
        for mark in level.marks:
            if mark.breach and mark.space:
                exits[mark.space].append(_build_breach_exit(mark, mark.breach, compass))
        for opening in level.openings:
            remarks: tuple[str, ...] = keycard_remarks.get(opening.id, ())
            if opening.id in barricaded_ids:
                remarks += (format_string("key.barricaded"),)
            for source_id, target_id in (opening.spaces, opening.spaces[::-1]):
                if source_id and spaces[source_id].key is not None and opening.kind != "window":
                    key_exit = _build_opening_exit(
                        opening, spaces[source_id], spaces.get(target_id or ""), compass
                    )
                    exits[source_id].append(replace(key_exit, remarks=remarks))
        for connector in level.connectors:
            exits[connector.space] += build_connector_exits(connector, locations)
    return exits


def sort_exits(exits: Iterable[KeyExit]) -> tuple[KeyExit, ...]:
    return tuple(sorted(exits, key=lambda key_exit: _DIRECTION_ORDER.index(key_exit.direction)))


def format_security_level(security: SecurityLevel) -> str:
    return format_string(f"key.security.{security}") if security else ""


def format_exit_noun(kind: str, count: int) -> str:
    """Return the singular or plural noun for a `kind` of opening or connector."""
    return format_string(f"key.exit.kind.{kind}", count=count)


def describe_exits(exits: Iterable[KeyExit]) -> KeyText:
    """Return text such as "North: door to corridor (high security). Up: vent entry."."""
    texts_by_direction: dict[str, list[KeyText]] = defaultdict(list)
    for key_exit, count in Counter(exits).items():
        texts_by_direction[key_exit.direction].append(_describe_exit(key_exit, count))
    sentences = (
        prepend_label(
            format_string(f"key.direction.{direction}"),
            compose_text("key.sentence", text=join_texts("; ", texts)),
        )
        for direction, texts in texts_by_direction.items()
    )
    return join_texts(" ", sentences)


def _describe_exit(key_exit: KeyExit, count: int) -> KeyText:
    """Describe `count` exits that all equal `key_exit`, without their direction."""
    text = KeyText(format_exit_noun(key_exit.kind, count))
    if key_exit.locked:
        text = compose_text("key.exit.locked", exit=text)
    if key_exit.secret:
        text = compose_text("key.exit.secret", exit=text)
    if count > 1:
        text = compose_text("key.exit.counted", count=count, exit=text)
    if key_exit.kind != "vent" and key_exit.destination:
        text = compose_text("key.exit.destination", exit=text, destination=key_exit.destination)
    remarks = list(key_exit.remarks)
    if key_exit.security > 1 and key_exit.kind != "open":
        remarks.insert(0, format_security_level(key_exit.security))
    return KeyText(text, f" ({'; '.join(remarks)})") if remarks else text


def _build_opening_exit(
    opening: Opening, source: Space, target: Space | None, compass: Sequence[str]
) -> KeyExit:
    (ax, ay), (bx, by) = opening.endpoints
    (x, y), length = opening.midpoint, math.dist(*opening.endpoints)
    dx, dy = (by - ay) / length, (ax - bx) / length
    if shapely.contains_xy(source.to_polygon(), x + dx / 4, y + dy / 4):
        dx, dy = -dx, -dy
    return KeyExit(
        direction=_get_direction(dx, dy, compass),
        kind=opening.kind,
        destination=format_space_reference(target),
        security=opening.security,
        secret=opening.secret,
        locked=opening.locked,
    )


def _build_breach_exit(mark: Mark, breach: Breach, compass: Sequence[str]) -> KeyExit:
    (x, y), (mouth_x, mouth_y) = mark.position, breach.mouth
    return KeyExit(
        direction=_get_direction(mouth_x - x, mouth_y - y, compass),
        kind="breach",
        destination=compose_text("key.exit.dead_end")
        if breach.dead_end
        else format_space_reference(None),
        security=0,
        secret=mark.secret,
        remarks=(format_string("key.exit.crawl"),),
    )


def _get_direction(dx: float, dy: float, compass: Sequence[str]) -> str:
    return compass[round(math.atan2(dx, -dy) / math.tau * 8) % 8]


def index_connectors(view: View) -> dict[str, ConnectorLocation]:
    return {
        connector.id: ConnectorLocation(connector, spaces[connector.space], level)
        for level in view.levels
        for spaces in [{space.id: space for space in level.spaces}]
        for connector in level.connectors
    }


def build_connector_exits(
    connector: Connector, locations: Mapping[str, ConnectorLocation]
) -> list[KeyExit]:
    """Return an exit for each direction in which `connector` leads."""
    source_level = locations[connector.id].level
    stops: dict[str, list[ConnectorLocation]] = defaultdict(list)
    for target in (locations[target_id] for target_id in connector.destination_ids):
        rise = (
            target.level.height - source_level.height
            if connector.kind in (*VERTICAL_CONNECTOR_KINDS, "vent")
            else 0
        )
        stops["up" if rise > 0 else "down" if rise < 0 else "onward"].append(target)
    remarks = []
    if connector.label and not connector.destination_ids:
        remarks.append(format_string("key.exit.sign", label=connector.label))
    if connector.clearance is not None:
        remarks.append(format_string("key.exit.clearance", clearance=connector.clearance))
    if connector.one_way:
        remarks.append(format_string("key.exit.arrival_only"))
    if any(locations[target_id].connector.one_way for target_id in connector.destination_ids):
        remarks.append(format_string("key.exit.one_way"))
    if connector.detail:
        remarks.append(connector.detail.strip().removesuffix("."))
    return [
        KeyExit(
            direction=direction,
            kind=connector.kind,
            destination=_describe_stops(source_level, targets) if targets else KeyText(),
            security=connector.security,
            secret=connector.secret and connector.kind != "vent",  # no vent is shown to players
            remarks=tuple(remarks),
        )
        for direction, targets in (stops or {"onward": []}).items()
    ]


def _describe_stops(source_level: Level, stops: Sequence[ConnectorLocation]) -> KeyText:
    """Describe `stops` by room, by level or by both, whichever is most informative."""
    _, space, level = stops[0]
    if len(stops) == 1 and not source_level.kind == level.kind == "floor":
        return format_space_reference(space)
    if len(stops) == 1 and space.key is not None:
        return KeyText(format_space_reference(space), ", ", level.name)
    sorted_stops = sorted(stops, key=lambda stop: abs(stop.level.height - source_level.height))
    names = list(dict.fromkeys(stop.level.name for stop in sorted_stops))
    if len(names) > 3 and level.area == source_level.area:
        return compose_text("key.exit.many_levels", count=len(names), level=names[-1])
    return join_list(names)
