"""Compute the key's distances and tactical notes from the current site."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from hullplan.gameplay.distances import RouteCost, RouteGraph, compute_outdoor_distances
from hullplan.key.text import (
    KeyParagraph,
    KeyText,
    compose_text,
    format_room_numbers,
    format_space_reference,
    join_list,
    join_texts,
    prepend_label,
)
from hullplan.model.brief import MovementRates
from hullplan.model.facility import Section
from hullplan.model.ground_zones import compute_ground_zones
from hullplan.model.ruin import MAX_DAMAGE_GRADE
from hullplan.model.site import Level, Space
from hullplan.model.strings import format_string
from hullplan.model.view import View
from hullplan.model.walls import find_barricaded_openings

# One room of each group is a landmark, in this order; earlier purposes are preferred.
_LANDMARK_PURPOSES = (
    ("command", "ship_bridge", "cockpit", "control_room", "situation_room", "council_chamber"),
    ("power", "engine_room", "pile_hall", "turbine_hall"),
    ("escape", "hangar", "docking_bay", "garage", "docking_clamps", "pod_bay"),
    ("medbay", "great_ward", "surgery"),
    ("mess", "crew_cabins", "lounge", "barracks", "dormitory", "hypersleep", "commons"),
    ("armoury",),
)
_LAIR_PURPOSES = {
    "warm": (
        "air_plant",
        "boiler_hall",
        "laundry",
        "mechanical",
        "engine_room",
        "incinerator",
        "pipe_gallery",
    ),
    "damp": ("cistern", "pumps", "hydroponics", "recycling", "vat_hall", "fuel_pond", "sump"),
    "cover": ("cargo", "store", "high_bay", "depot", "book_stacks", "fallen_hall", "undercroft"),
    "meat": ("cold_store", "morgue", "specimens", "breeding_chamber", "feed_kitchen"),
}
_MAX_LANDMARKS, _MAX_SECTOR_LANDMARKS, _MAX_CHOKE_POINTS = 7, 4, 3
_MAX_OUTDOOR_LANDMARKS = 5
_EXAMPLE_ZONE_COUNT = 5


def analyze_routes(view: View) -> dict[str, "RouteAnalysis"]:
    """Return an analysis for each area of an underground site, or else one under the key ""."""
    by_sector = view.world == "underground"
    groups: dict[str, list[Level]] = defaultdict(list)
    for level in view.levels:
        groups[level.area if by_sector else ""].append(level)
    max_landmarks = _MAX_SECTOR_LANDMARKS if by_sector else _MAX_LANDMARKS
    return {area: RouteAnalysis(view, levels, max_landmarks) for area, levels in groups.items()}


def build_route_paragraphs(view: View) -> tuple[list[KeyParagraph], list[KeyParagraph]]:
    """Return the paragraphs on distances, and those on tactics."""
    distances: list[KeyParagraph] = []
    tactics: list[KeyParagraph] = []
    sections = (figure for figure in view.figures if isinstance(figure, Section))
    sector_numbers = {c.sector: c.number for section in sections for c in section.chambers}
    for area, analysis in analyze_routes(view).items():
        if not area:
            distances += [
                KeyParagraph(
                    compose_text("key.distances.from", room=start),
                    compose_text("key.distances.to", routes=routes),
                )
                for start, routes in analysis.describe_distances()
            ]
            distances += analysis.describe_open_ground()
            tactics += analysis.describe_tactics()
            continue
        levels = analysis.levels
        name = next((level.name for level in levels if level.kind == "floor"), levels[0].name)
        heading = f"{sector_numbers[area]:02} {name}" if area in sector_numbers else name
        if sentences := [
            compose_text("key.distances.from_to", room=start, routes=routes)
            for start, routes in analysis.describe_distances()
        ]:
            distances.append(KeyParagraph(heading, join_texts(" ", sentences)))
        if sentences := [prepend_label(*note) for note in analysis.describe_tactics()]:
            tactics.append(KeyParagraph(heading, join_texts(" ", sentences)))
    if distances:
        distances.insert(
            0,
            KeyParagraph(
                format_string("key.distances.legend_heading"),
                describe_distance_notation(view.movement),
            ),
        )
    return distances, tactics


def describe_distance_notation(rates: MovementRates) -> KeyText:
    return compose_text(
        "key.distances.legend",
        walk_speed=format_string("key.zones", count=rates.walk),
        crawl_speed=rates.crawl,
        creature_speed=rates.creature,
        turns=format_turn_counts(RouteCost(_EXAMPLE_ZONE_COUNT), rates),
        zones=format_string("key.zones", count=_EXAMPLE_ZONE_COUNT),
    )


def format_turn_counts(route: RouteCost, rates: MovementRates) -> str:
    """Return the turns for characters and for a creature, such as "(3/2)"."""
    return "({}/{})".format(*route.count_turns(rates))


class RouteAnalysis:
    """The landmark rooms of some levels, and the routes between them."""

    def __init__(self, view: View, levels: Sequence[Level], max_landmarks: int) -> None:
        self.levels, self.world, self.rates = levels, view.world, view.movement
        barricaded_ids = {o.id for lv in levels for o in find_barricaded_openings(lv, view.symbols)}
        self.routes = routes = RouteGraph(levels, barricaded_ids, self.rates.walk)
        self.breached_ids = {
            mark.space
            for level in levels
            for mark in level.marks
            if mark.breach and not (mark.secret or mark.breach.dead_end)
        }
        self.numbered_spaces = [space for space in routes.spaces.values() if space.key is not None]
        self.rooms = [
            s for s in self.numbered_spaces if routes.level_by_space[s.id].kind == "floor"
        ]
        self.exit_space_ids = self._find_exit_spaces(view, levels)
        exits = sorted(
            (room for room in self.rooms if room.id in self.exit_space_ids),
            key=lambda room: (
                room.id not in view.entry_space_ids,
                not routes.list_floor_neighbours(room.id),
                room.purpose != "airlock",
                room.module == "annex",
            ),
        )
        self.entrance = next(iter(exits or self.rooms), None)
        self.lair = self._select_lair()
        self.landmarks = self._select_landmarks(
            exits, max_landmarks, all_exits=view.world == "underground"
        )

    def _find_exit_spaces(self, view: View, levels: Sequence[Level]) -> set[str]:
        """Return the ids of the spaces that have an exit from `levels`."""
        connector_ids = {connector.id for level in levels for connector in level.connectors}
        outdoor_ids = {None, *(s.id for s in self.routes.spaces.values() if s.kind == "outdoor")}
        doors = [o.spaces for level in levels for o in level.openings if o.is_door]
        connectors = [connector for level in levels for connector in level.connectors]
        return {
            *view.entry_space_ids,
            *(
                s
                for pair in doors
                if outdoor_ids & set(pair)
                for s in pair
                if s and s not in outdoor_ids
            ),
            *(
                connector.space
                for connector in connectors
                if connector.kind == "shuttle"
                or connector_ids.isdisjoint(connector.destination_ids)
            ),
        }

    def _compute_zone_count(self, start: Space | None, goal: Space) -> int | None:
        distances = self.routes.compute_distance(start.id, goal.id) if start else ()
        return next((zones for zones in distances if zones is not None), None)

    def _select_landmarks(
        self, exits: list[Space], max_landmarks: int, all_exits: bool
    ) -> list[Space]:
        reachable_rooms = [
            room for room in self.rooms if self._compute_zone_count(self.entrance, room) is not None
        ]
        rooms_by_size = sorted(reachable_rooms, key=lambda room: -len(room.zones))
        key_rooms = [
            min(matches, key=lambda room: group.index(room.purpose))
            for group in _LANDMARK_PURPOSES
            if (matches := [room for room in rooms_by_size if room.purpose in group])
        ]
        halls = [room for room in rooms_by_size if room not in exits][:1]
        candidates = (
            [*exits[: max_landmarks - 2], *halls] if all_exits else [*exits[:1], *key_rooms]
        )
        lair = [self.lair] if self.lair else []
        landmarks_by_id = {room.id: room for room in candidates if room not in lair}
        landmarks = [*list(landmarks_by_id.values())[: max_landmarks - len(lair)], *lair]
        return (
            landmarks
            + [room for room in rooms_by_size if room not in landmarks][
                : max(0, 3 - len(landmarks))
            ]
        )

    def describe_distances(self) -> Iterator[tuple[KeyText, KeyText]]:
        """Yield a reference to each landmark, with its routes to the later landmarks."""
        for index, start in enumerate(self.landmarks):
            routes = (self._describe_route(start, goal) for goal in self.landmarks[index + 1 :])
            if text := join_texts("; ", routes):
                yield format_space_reference(start), text

    def _describe_route(self, start: Space, goal: Space) -> KeyText:
        on_foot, by_vent, by_basement = self.routes.find_routes(start.id, goal.id)
        if by_basement and on_foot:
            costs = [
                r.zone_count + self.rates.walk * r.barricade_count for r in (by_basement, on_foot)
            ]
            by_basement = by_basement if costs[0] < costs[1] else None
        parts: list[str] = []
        for string_id, route in (
            (None, on_foot),
            ("key.distances.by_vent", by_vent),
            ("key.distances.by_hatch", by_basement),
        ):
            if not (route and route.zone_count):
                continue
            zones = (
                str(route.zone_count)
                if parts
                else format_string("key.zones", count=route.zone_count)
            )
            if route.barricade_count:
                zones = format_string(
                    "key.distances.barricades", zones=zones, count=route.barricade_count
                )
            distance = f"{zones} {format_turn_counts(route, self.rates)}"
            parts.append(format_string(string_id, distance=distance) if string_id else distance)
        return KeyText(format_space_reference(goal), ": ", ", ".join(parts)) if parts else KeyText()

    def describe_open_ground(self) -> Iterator[KeyParagraph]:
        """Yield the zones of open ground, and the distances across it between outer doors (C1)."""
        for level in self.levels:
            if not (zones := compute_ground_zones(level, self.world)):
                continue
            counts = Counter(zone.kind for zone in zones)
            kinds = [
                format_string(f"key.ground.{kind}", count=counts[kind]) for kind in sorted(counts)
            ]
            sentences = [compose_text("key.ground.zones", kinds=join_list(kinds))]
            distances = compute_outdoor_distances(level, zones)
            door_ids = {start for start, _ in distances}
            rooms = sorted(
                (room for room in self.rooms if room.id in door_ids),
                key=lambda room: (room.module != "annex", room.purpose != "airlock", room.key),
            )[:_MAX_OUTDOOR_LANDMARKS]
            for index, start in enumerate(rooms):
                routes = (
                    self._describe_outdoor_route(goal, count)
                    for goal in rooms[index + 1 :]
                    if (count := distances.get((start.id, goal.id)))
                )
                if text := join_texts("; ", routes):
                    reference = format_space_reference(start)
                    sentences.append(
                        compose_text("key.distances.from_to", room=reference, routes=text)
                    )
            yield KeyParagraph(format_string("key.ground.title"), join_texts(" ", sentences))

    def _describe_outdoor_route(self, goal: Space, zone_count: int) -> KeyText:
        zones = format_string("key.zones", count=zone_count)
        turns = format_turn_counts(RouteCost(zone_count), self.rates)
        return KeyText(format_space_reference(goal), f": {zones} {turns}")

    def describe_tactics(self) -> Iterator[KeyParagraph]:
        if len(self.rooms) < 3:
            return
        yield KeyParagraph(format_string("key.tactics.choke_points"), self._describe_choke_points())
        yield KeyParagraph(format_string("key.tactics.dead_ends"), self._describe_dead_ends())
        if self.lair:
            reasons = compose_text(
                "key.sentence", text=join_list(self._list_lair_reasons(self.lair))
            )
            text = KeyText(format_space_reference(self.lair), ": ", reasons)
            yield KeyParagraph(format_string("key.tactics.lair"), text)

    def _describe_choke_points(self) -> KeyText:
        sentences: list[KeyText] = []
        reported_ids: set[str] = set()
        for space, isolated_spaces in self.routes.find_choke_points():
            if len(isolated_spaces) > 1 and reported_ids.isdisjoint(
                room.id for room in isolated_spaces
            ):
                reported_ids.update(room.id for room in isolated_spaces)
                sentences.append(
                    compose_text(
                        "key.tactics.choke_point",
                        location=self._describe_location(space),
                        numbers=format_room_numbers(isolated_spaces),
                    )
                )
        return join_texts(" ", sentences[:_MAX_CHOKE_POINTS]) or compose_text(
            "key.tactics.no_choke_points"
        )

    def _describe_location(self, space: Space) -> KeyText:
        """Describe `space` by its number, or by the nearest numbered room if it has none."""
        if space.key is not None:
            return format_space_reference(space)
        level = self.routes.level_by_space[space.id]
        rooms = [room for room in self.rooms if self.routes.level_by_space[room.id] is level]
        neighbour_ids, outline = self.routes.list_floor_neighbours(space.id), space.to_polygon()
        nearest = min(
            rooms,
            key=lambda r: (r.id not in neighbour_ids, outline.distance(r.to_polygon())),
            default=None,
        )
        name = format_space_reference(space)
        if nearest is None:
            return compose_text("key.tactics.on_level", space=name, level=level.name)
        return compose_text(
            "key.tactics.near_room", space=name, room=format_space_reference(nearest)
        )

    def _describe_dead_ends(self) -> KeyText:
        dead_ends = [
            room
            for room in self.rooms
            if room.kind == "room"
            and room.id not in self.exit_space_ids
            and room.id not in self.breached_ids
            and len(self.routes.list_floor_neighbours(room.id)) < 2
        ]
        if not dead_ends:
            return compose_text("key.tactics.no_dead_ends")
        sentences = [compose_text("key.tactics.one_exit", numbers=format_room_numbers(dead_ends))]
        sealed_rooms = [room for room in dead_ends if not self._list_adjacent_level_kinds(room)]
        if len(dead_ends) / 2 < len(sealed_rooms) < len(dead_ends):
            numbers = format_room_numbers(room for room in dead_ends if room not in sealed_rooms)
            sentences.append(compose_text("key.tactics.with_vent", numbers=numbers))
        elif 0 < len(sealed_rooms) < len(dead_ends):
            numbers = format_room_numbers(sealed_rooms)
            sentences.append(compose_text("key.tactics.without_vent", numbers=numbers))
        deepest_room = max(
            dead_ends, key=lambda room: self._compute_zone_count(self.entrance, room) or 0
        )
        if depth := self._describe_depth(deepest_room):
            reference = format_space_reference(deepest_room)
            sentences.append(compose_text("key.tactics.deepest", room=reference, depth=depth))
        return join_texts(" ", sentences)

    def _describe_depth(self, room: Space) -> KeyText:
        """Return the distance from the entrance to `room`; empty if it is 0 or unknown."""
        if zones := self._compute_zone_count(self.entrance, room):
            entrance = format_space_reference(self.entrance)
            return compose_text("key.tactics.depth", count=zones, room=entrance)
        return KeyText()

    def _list_adjacent_level_kinds(self, room: Space) -> list[str]:
        """Return the kinds of level, other than its own, that `room` connects to."""
        level_of = self.routes.level_by_space
        kinds = {level_of[other].kind for other in self.routes.neighbours[room.id]}
        return sorted(kinds - {level_of[room.id].kind})

    def _select_lair(self) -> Space | None:
        rooms = [s for s in self.numbered_spaces if s.kind == "room"]
        depths = {room.id: self._compute_zone_count(self.entrance, room) for room in rooms}
        max_depth = max((depth or 1 for depth in depths.values()), default=1)

        def score_room(room: Space) -> float:
            return (
                20 * _is_nest(room)
                + 2 * (depths[room.id] or 0) / max_depth
                + 1.5 * any(room.purpose in purposes for purposes in _LAIR_PURPOSES.values())
                + 0.7 * len(self._list_adjacent_level_kinds(room))
                + 0.7 * (self.routes.level_by_space[room.id].kind == "basement")
                + 0.3 * (len(room.zones) > 1)
                - 2 * (bool(room.people) or room.purpose in _LANDMARK_PURPOSES[0])
                - 4 * (room.id in self.exit_space_ids or depths[room.id] is None)
            )

        return max(rooms, key=score_room) if len(self.rooms) > 2 else None

    def _list_lair_reasons(self, room: Space) -> list[str]:
        reasons = [format_string("key.tactics.nest")] if _is_nest(room) else []
        reasons += [
            format_string(f"key.tactics.quality.{quality}")
            for quality, purposes in _LAIR_PURPOSES.items()
            if room.purpose in purposes
        ]
        if depth := self._describe_depth(room):
            reasons.append(depth)
        if level_kinds := self._list_adjacent_level_kinds(room):
            levels = join_list([format_string(f"key.tactics.level.{kind}") for kind in level_kinds])
            reasons.append(format_string("key.tactics.open_to", levels=levels))
        return reasons or [format_string("key.tactics.remote")]


def _is_nest(room: Space) -> bool:
    damage = room.damage
    is_overgrown = damage is not None and (damage.condition, damage.grade) == (
        "infested",
        MAX_DAMAGE_GRADE,
    )
    return is_overgrown or (room.hazard is not None and room.hazard.style == "lair")
