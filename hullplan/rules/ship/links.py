"""Link types, and the graph of an area's links, which determines its decks (S7 to S13, S18)."""

import itertools
import random
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from hullplan.geometry.graph import KeyedGraph
from hullplan.model.errors import InputError
from hullplan.model.ship import LinkKind
from hullplan.rules.ship.tables import ShipRow, ShipTables, roll_allowed_row
from hullplan.rules.tables import Roller

SAME_DECK_KINDS: tuple[LinkKind, ...] = ("doorway", "corridor")
_LINK_KIND_PATTERNS: dict[LinkKind, str] = {
    "doorway": "door(?:way)?s?",
    "corridor": "corridor|passage(?:way)?|hall(?:way)?",
    "stairwell": "stair(?:well|way|case)?s?|steps",
    "hatchway": "hatch(?:way)?|ladder",
    "elevator": "elevator|lift",
}

_MAX_ATTEMPTS = 200
_MAX_DOORWAY_CHAIN = 3  # rooms


class LinkMethod(NamedTuple):
    """A kind of link and the number of decks that it climbs."""

    kind: LinkKind
    rise: int | None  # decks up from the first room to the second; None if unspecified

    def __str__(self) -> str:
        if not self.rise:
            return self.kind.capitalize()
        decks = f" of {abs(self.rise)} decks" if abs(self.rise) > 1 else ""
        return f"{self.kind.capitalize()} {'Up' if self.rise > 0 else 'Down'}{decks}"


@lru_cache
def parse_link_method(text: str) -> LinkMethod:
    """Parse text such as "door", "Stairwell Down" or "lift up 2". Raises InputError if invalid."""
    normalized = " ".join(re.split(r"[\s_,()-]+", text.casefold())).strip()
    normalized = re.sub(r"^(up|down) (?:a |the )?(\w+)", r"\2 \1", normalized)
    for kind, pattern in _LINK_KIND_PATTERNS.items():
        match = re.fullmatch(
            rf"(?:{pattern})(?: ?(up|down)(?: (?:of )?([1-9])(?: decks?)?)?)?", normalized
        )
        if not match:
            continue
        decks = int(match[2] or 1)
        if kind in SAME_DECK_KINDS and match[1]:
            raise InputError(
                f"a {kind} stays on its deck", "Use a stairwell, hatchway or elevator."
            )
        if decks > 1 and kind != "elevator":
            raise InputError(f"a {kind} spans one deck", "Use an elevator.")
        rise = {"up": decks, "down": -decks, None: 0 if kind in SAME_DECK_KINDS else None}[match[1]]
        return LinkMethod(kind, rise)
    fix = "Use doorway or corridor; or stairwell, hatchway or elevator, then up or down."
    raise InputError(f'"{text}" is not a kind of link', fix)


def adapt_link_method(method: LinkMethod, deck_offset: int) -> LinkMethod:
    """Return the method most like `method` that joins rooms `deck_offset` decks apart (S11)."""
    if deck_offset == 0:
        return LinkMethod("corridor", 0)
    if abs(deck_offset) > 1:
        return LinkMethod("elevator", deck_offset)
    return LinkMethod("stairwell" if method.kind in SAME_DECK_KINDS else method.kind, deck_offset)


class DeckLimitError(Exception):
    """No link method keeps the area within its maximum number of decks."""


class IndexedLink(NamedTuple):
    """A link between the rooms with indexes `a` and `b`.

    `added` marks one that a repair created.
    """

    a: int
    b: int
    kind: LinkKind
    added: bool = False


class UserLink(NamedTuple):
    """A user-defined link between the rooms with indexes `a` and `b`."""

    a: int
    b: int
    method: LinkMethod
    description: str  # for errors


class RequiredLinks(NamedTuple):
    """The links that the room constraints imply."""

    same_deck: Sequence[tuple[int, int, LinkMethod]] = ()  # between required neighbours
    nested: Sequence[IndexedLink] = ()  # from a room to its only entrance room

    def exclude_nested_rooms(self, rooms: Iterable[int]) -> list[int]:
        """Return the `rooms` that are not entered only through another room."""
        return [room for room in rooms if all(room != link.a for link in self.nested)]


class PlayableLimits(NamedTuple):
    """What rolled links must respect so that their rooms can be fitted into a hull (S18)."""

    end_rooms: frozenset[int]  # the bridge and the engine room, which lie far apart
    allows_lone_room: bool  # a deck may be one room, since service rooms will fill it


class LinkGraph:
    """The links and relative decks of one area. Rooms are indexes into the whole ship's list."""

    def __init__(
        self,
        rooms: Sequence[int],
        names: Sequence[str],
        tables: ShipTables,
        roller: Roller,
        max_decks: int,
        limits: PlayableLimits | None = None,
    ) -> None:
        self.rooms, self.names, self.tables, self.roller = rooms, names, tables, roller
        self.max_decks, self.limits = max_decks, limits
        self.heights = dict.fromkeys(rooms, 0)  # relative within a component
        self.components = {room: [room] for room in rooms}
        self.links: list[IndexedLink] = []

    def compute_deck(self, room: int) -> int:
        """Return the deck of `room`, where 0 is the lowest of the area."""
        return self.heights[room] - min(self.heights.values())

    def has_link(self, a: int, b: int) -> bool:
        return any({a, b} == {start, end} for start, end, _, _ in self.links)

    def format_subject(self, a: int, b: int) -> str:
        """Return the roll log subject for a link from `a` to `b`."""
        return f"{self.names[a]} to {self.names[b]}"

    def can_link(self, a: int, b: int, method: LinkMethod) -> bool:
        """Return whether the link stays within `max_decks`. One that closes a cycle always does."""
        if self.components[a] is self.components[b]:
            return True
        shift = self.heights[a] + (method.rise or 0) - self.heights[b]
        heights = [self.heights[room] for room in self.components[a]]
        heights += [self.heights[room] + shift for room in self.components[b]]
        return max(heights) - min(heights) < self.max_decks

    def can_roll_doorway(self, a: int, b: int) -> bool:
        """Return whether doorways stay short chains that do not join the bow to the stern."""
        if self.limits is None:
            return True
        doorways = [(link.a, link.b) for link in self.links if link.kind == "doorway"]
        graph = KeyedGraph(self.rooms, doorways)
        chain = graph.find_reachable_nodes(a) + graph.find_reachable_nodes(b)
        return (
            len(set(chain)) == len(chain) <= _MAX_DOORWAY_CHAIN
            and len(self.limits.end_rooms.intersection(chain)) < 2
        )

    def add_link(self, a: int, b: int, method: LinkMethod, is_added: bool = False) -> None:
        """Link `a` to `b`, merging their components or adapting `method` to their decks (S11)."""
        deck_offset = self.heights[b] - self.heights[a]
        if self.components[a] is not self.components[b]:
            for room in self.components[b]:
                self.heights[room] += (method.rise or 0) - deck_offset
                self.components[a].append(room)
                self.components[room] = self.components[a]
        elif deck_offset != method.rise:
            original, method = method, adapt_link_method(method, deck_offset)
            self.roller.log_result(
                "S11", self.format_subject(a, b), f"{original} refitted as {method}", "repaired"
            )
        self.links.append(IndexedLink(a, b, method.kind, is_added))

    def add_required_links(self, same_deck_links: Iterable[tuple[int, int, LinkMethod]]) -> None:
        """Add those of `same_deck_links` that start in this area."""
        for a, b, method in same_deck_links:
            if a in self.rooms:
                self.roller.log_result("Plot", self.format_subject(a, b), method, "chosen")
                self.add_link(a, b, method)

    def add_nested_rooms(self, links: Sequence[IndexedLink]) -> None:
        """Add the rooms that are entered only through another. Call after all other links exist."""
        while attachable := [j for j in links if j.b in self.heights and j.a not in self.heights]:
            for link in attachable:
                self.roller.log_result(
                    "Plot", self.format_subject(link.b, link.a), "Doorway", "chosen"
                )
                self.heights[link.a] = self.heights[link.b]
                self.links.append(link)

    def roll_method(self, a: int, b: int, rng: random.Random, is_added: bool = False) -> None:
        """Link `a` to `b` by a rolled method (S8). Raises DeckLimitError if none fits."""
        table = self.tables["connection_method"]

        def is_allowed(row: ShipRow) -> bool:
            return self.can_link(a, b, parse_link_method(row.result))

        rows = list(filter(is_allowed, table.rows))
        if not rows:
            raise DeckLimitError
        if not self.can_roll_doorway(a, b):
            rows = [row for row in rows if parse_link_method(row.result).kind != "doorway"] or rows
        row = roll_allowed_row(
            self.roller, "S8", self.format_subject(a, b), table, rng, rows.__contains__, "S18"
        )
        self.add_link(a, b, parse_link_method(row.result), is_added)

    def roll_link(self, room: int, rng: random.Random) -> None:
        """Roll a target for `room` (S7, S9) and link to it, if any target is valid."""
        table, subject = self.tables["connection_target"], f"Link from {self.names[room]}"

        def get_target(row: ShipRow) -> int:
            return self.rooms[(self.rooms.index(room) + row.offset) % len(self.rooms)]

        def is_valid_target(row: ShipRow) -> bool:
            return get_target(row) != room and not self.has_link(room, get_target(row))

        if any(map(is_valid_target, table.rows)):
            row = roll_allowed_row(self.roller, "S7", subject, table, rng, is_valid_target, "S9")
            self.roll_method(room, get_target(row), rng)
        else:
            self.roller.log_result("S9", subject, "None: it has no legal target", "repaired")

    def connect_components(self, rng: random.Random) -> None:
        """Link each disconnected room from the previous room in the list (S12)."""
        for previous, room in zip(self.rooms, self.rooms[1:], strict=False):
            if self.components[room] is not self.components[self.rooms[0]]:
                result = f"Cut off, so linked from {self.names[previous]}"
                self.roller.log_result("S12", self.names[room], result, "repaired")
                self.roll_method(previous, room, rng, is_added=True)

    def add_corridors(self, cabins: Sequence[int]) -> None:
        """Add corridors so that each deck is connected without passing through `cabins` (S18)."""
        for height in sorted(set(self.heights.values())):
            deck = [room for room in self.rooms if self.heights[room] == height]
            public_rooms = [room for room in deck if room not in cabins]
            deck_cabins = [room for room in deck if room in cabins]
            self._connect_rooms(public_rooms, "joins the deck")
            for cabin in deck_cabins:
                self._connect_rooms([*public_rooms, cabin], "joins the deck")
            self._connect_rooms(deck, "joins the deck")
            for cabin in deck_cabins:
                self._connect_rooms(
                    [room for room in deck if room != cabin], f"avoids {self.names[cabin]}"
                )

    def _connect_rooms(self, rooms: Sequence[int], reason: str) -> None:
        """Add corridors until `rooms` are connected by same-deck links among themselves."""
        components = [[room] for room in rooms]
        for a, b, kind, _ in self.links:
            if kind in SAME_DECK_KINDS and a in rooms and b in rooms:
                merged = [component for component in components if a in component or b in component]
                components = [component for component in components if component not in merged]
                components.append([room for component in merged for room in component])
        connected, *others = sorted(map(sorted, components)) or [[]]
        while others:
            a, b = self._find_nearest_pair(
                connected, [room for component in others for room in component]
            )
            self.links.append(IndexedLink(a, b, "corridor", added=True))
            self.roller.log_result(
                "S18", self.format_subject(a, b), f"Corridor added: {reason}", "repaired"
            )
            others.remove(component := next(component for component in others if b in component))
            connected += component

    def _find_nearest_pair(self, sources: list[int], targets: list[int]) -> tuple[int, int]:
        """Return the pair with the lowest sum of graph distance and degrees, to limit crossings."""
        graph = KeyedGraph(self.rooms, ((a, b) for a, b, _, _ in self.links))
        distances = {source: graph.compute_distances(source) for source in sources}
        degrees = Counter(
            room for a, b, kind, _ in self.links if kind in SAME_DECK_KINDS for room in (a, b)
        )
        return min(
            itertools.product(sources, targets),
            key=lambda p: distances[p[0]][p[1]] + degrees[p[0]] + degrees[p[1]],
        )


def roll_link_graph(
    rooms: Sequence[int],
    names: Sequence[str],
    tables: ShipTables,
    roller: Roller,
    max_decks: int,
    same_deck_links: Sequence[tuple[int, int, LinkMethod]] = (),
    limits: PlayableLimits | None = None,
) -> LinkGraph:
    """Roll the links of one area, retrying until they fit `max_decks`.

    Raises InputError on failure.
    """
    rng, log_length = roller.create_rng(f"links/{rooms[0]}"), len(roller.log)
    failure = ""
    for attempt in range(_MAX_ATTEMPTS):
        del roller.log[log_length:]
        if attempt:
            result = f"All re-rolled ({attempt} failed): {failure}"
            roller.log_result("S18", f"Links from {names[rooms[0]]} onwards", result, "repaired")
        graph = LinkGraph(rooms, names, tables, roller, max_decks, limits)
        graph.add_required_links(same_deck_links)
        try:
            for room in rooms:
                if all(room != source for source, _, _ in same_deck_links):
                    graph.roll_link(room, rng)
            graph.connect_components(rng)
        except DeckLimitError:
            failure = f"no method kept to {max_decks} decks"
            continue
        # A user's table may allow nothing else, so late attempts accept a lone room.
        is_strict = limits and not limits.allows_lone_room and attempt < _MAX_ATTEMPTS // 2
        if not (is_strict and 1 in Counter(graph.heights.values()).values()):
            return graph
        failure = "a deck was a single room"
    fix = "Give connection_method a doorway or a corridor."
    raise InputError(f"the links cannot keep to {max_decks} decks", fix, field="tables")
