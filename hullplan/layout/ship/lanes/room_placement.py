"""Assign each room a span of its deck, so that doorways adjoin and shafts overlap.

A deck is divided lengthwise into lanes, and a room occupies one or more. A sweep from the stern
opens the rooms in order. A room stays open, and grows longer, until every room that it must touch
has opened beside, above or below it. A completed sweep is therefore valid, and the search only
optimises the order and the lanes for least wasted floor.
"""

import math
import random
from typing import NamedTuple

from hullplan.layout.ship.requirements import HULL_ADJACENT_PURPOSES, AreaRequirements

_CORRIDOR_GAP = 3  # squares of corridor between two full-width rooms
_HELM_BOX_FRACTION = 0.75  # the fraction of a bridge's area outside its prow
_UNPLACED_COST = 10_000.0  # the cost of each room that a sweep could not open
_TARGET_SLENDERNESS = 2.3  # length over beam; decks are staggered to come nearer to it
_ITERATIONS_PER_ROOM = 90


class LaneSlot(NamedTuple):
    """The lanes that a room occupies, and its x range from the stern."""

    lane_mask: int  # one bit per lane, from port
    start: int
    stop: int


class LaneSolution(NamedTuple):
    """The result of one sweep: a slot for each room, or the rooms that could not be placed."""

    cost: float
    slots: list[LaneSlot]
    unplaced: list[int]  # room indices; if there are any, `slots` is empty


class LanePlacer:
    """Searches for the room order and lanes that waste the least floor."""

    def __init__(
        self, area: AreaRequirements, lane_count: int, half_breadths: list[float], overlap: int
    ) -> None:
        """`half_breadths` estimates the hull's half-breadth at each square from the stern."""
        self.area, self.requirements, self.lane_count, self.overlap = (
            area,
            area.rooms,
            lane_count,
            overlap,
        )
        self.deck_count, self.full_mask = area.deck_count, (1 << lane_count) - 1
        self.beam = 2 * sum(half_breadths) / len(half_breadths)
        self.slenderness = 0 if area.external_links else _TARGET_SLENDERNESS
        lane_masks = [
            (1 << b) - (1 << a) for a in range(lane_count) for b in range(a + 1, lane_count + 1)
        ]
        self.lanes_by_mask = {
            s: [lane for lane in range(lane_count) if s >> lane & 1] for s in lane_masks
        }
        hull_masks = [
            lane_mask for lane_mask in lane_masks if lane_mask & (1 | 1 << lane_count - 1)
        ]
        # Only densely linked areas use 4 or more lanes; then only outer doors need the hull.
        hull_purposes = HULL_ADJACENT_PURPOSES if lane_count < 4 else ("airlock", "hangar")
        self.allowed_masks = [
            hull_masks if d.room.purpose in hull_purposes else lane_masks for d in self.requirements
        ]
        self.noise_costs: list[dict[int, float]] = []  # random cost by room and lane mask
        self.half_breadths, self.is_compact = (
            half_breadths,
            [requirement.is_compact for requirement in self.requirements],
        )
        self.touching_rooms = [requirement.touching_rooms for requirement in self.requirements]
        self.corridor_links = [(a, b) for a, b, link in area.links if link.kind == "corridor"]
        self.doorway_links = [(a, b) for a, b, link in area.links if link.kind == "doorway"]
        self.rooms_by_deck = [
            [i for i, requirement in enumerate(self.requirements) if requirement.deck == deck]
            for deck in range(self.deck_count)
        ]
        self.lengths = [
            {
                lane_mask: self._compute_lengths(index, lane_mask, half_breadths)
                for lane_mask in choices
            }
            for index, choices in enumerate(self.allowed_masks)
        ]

    def _compute_lengths(self, index: int, lane_mask: int, half_breadths: list[float]) -> list[int]:
        """Return the length that room `index` needs in `lane_mask`, for each possible start."""
        requirement, fraction = (
            self.requirements[index],
            2 * lane_mask.bit_count() / self.lane_count,
        )
        has_corridor = lane_mask != self.full_mask and any(
            self.requirements[i].corridor_neighbours for i in self.rooms_by_deck[requirement.deck]
        )
        floor_area = requirement.floor_area * (
            _HELM_BOX_FRACTION
            if requirement.required_end > 0 and lane_mask == self.full_mask
            else 1
        )
        min_length = max(
            3 + (floor_area > 19 or bool(requirement.stacked)), round(math.sqrt(floor_area / 1.9))
        )
        breadths_ahead = half_breadths[2:] + half_breadths[-1:] * 2
        return [
            max(min_length, math.ceil(floor_area / (w * fraction - has_corridor) - 0.3))
            for w in breadths_ahead
        ]

    def find_best_solution(self, rng: random.Random, noise: float) -> LaneSolution:
        """Run simulated annealing over the room order and each room's preferred lanes.

        `noise` is the maximum random cost added per room, to vary the result between attempts.
        """
        clusters = self._find_clusters(rng)
        order = [index for cluster in clusters for index in cluster]
        preferences = [
            self.full_mask if requirement.required_end else rng.choice(choices)
            for requirement, choices in zip(self.requirements, self.allowed_masks, strict=True)
        ]
        self.noise_costs = [
            {lane_mask: rng.random() * noise for lane_mask in lane_masks}
            for lane_masks in self.allowed_masks
        ]
        best = current = self._run_sweep(order, preferences)
        iteration_count = _ITERATIONS_PER_ROOM * min(len(order) - 1, 30) + 8
        cache: dict[tuple[int, ...], LaneSolution] = {}  # annealing often revisits a state
        for iteration in range(iteration_count):
            new_order, new_preferences = self._mutate_state(order, preferences, clusters, rng)
            if (key := (*new_order, *new_preferences)) not in cache:
                cache[key] = self._run_sweep(new_order, new_preferences)
            candidate = cache[key]
            temperature = 45 * (1 - iteration / iteration_count) ** 2 + 0.5
            if candidate.cost <= current.cost - temperature * math.log(1 - rng.random()):
                current, order, preferences = candidate, new_order, new_preferences
                best = candidate if candidate.cost < best.cost else best
        return best

    def _find_clusters(self, rng: random.Random) -> list[list[int]]:
        """Return the groups of rooms that must touch, each in depth-first order, stern group
        first.
        """
        rooms = list(range(len(self.requirements)))
        rng.shuffle(rooms)
        rooms.sort(
            key=lambda i: (
                not self.requirements[i].required_end,
                self.requirements[i].required_end,
                len(self.touching_rooms[i]),
            )
        )
        visited: set[int] = set()
        clusters = []
        for root in rooms:
            cluster, stack = [], [root]
            while stack:
                if (index := stack.pop()) not in visited:
                    visited.add(index)
                    cluster.append(index)
                    stack += sorted(
                        self.touching_rooms[index], key=lambda i: -len(self.touching_rooms[i])
                    )
            if cluster:
                end = self.requirements[root].required_end
                clusters.append((end, cluster[:: -1 if end > 0 else 1]))
        return [cluster for _, cluster in sorted(clusters, key=lambda pair: pair[0])]

    def _mutate_state(
        self,
        order: list[int],
        preferences: list[int],
        clusters: list[list[int]],
        rng: random.Random,
    ) -> tuple[list[int], list[int]]:
        """Return randomly modified copies of `order` and `preferences`."""
        order, preferences, roll = order.copy(), preferences.copy(), rng.random()
        index, new_index = rng.choice(order), rng.randrange(len(order))
        if roll < 0.45:
            preferences[index] = rng.choice(self.allowed_masks[index])
        if 0.3 < roll < 0.65:
            order.remove(index)
            order.insert(new_index, index)
        elif 0.65 <= roll < 0.75:
            other = rng.choice(self.rooms_by_deck[self.requirements[index].deck])
            a, b = order.index(index), order.index(other)
            order[a], order[b] = other, index
            if (
                preferences[other] in self.allowed_masks[index]
                and preferences[index] in self.allowed_masks[other]
            ):
                preferences[index], preferences[other] = preferences[other], preferences[index]
        elif roll >= 0.75:
            cluster = next(cluster for cluster in clusters if index in cluster)
            if roll > 0.88:
                for member in cluster:
                    preferences[member] = int(f"{preferences[member]:0{self.lane_count}b}"[::-1], 2)
            if roll < 0.94:
                members = [i for i in order if i in cluster][:: rng.choice((1, -1))]
                order = [i for i in order if i not in cluster]
                order[new_index:new_index] = members
        return order, preferences

    def _run_sweep(self, order: list[int], preferences: list[int]) -> LaneSolution:
        """Place the rooms from the stern in `order`, deferring any that cannot open yet."""
        count, overlap, requirements = len(order), self.overlap, self.requirements
        lanes, start, stop, length, gaps = ([0] * count for _ in range(5))
        pending_counts = [len(ties) for ties in self.touching_rooms]
        deck_occupants = [[-1] * self.lane_count for _ in range(self.deck_count)]
        unplaced, opened = order.copy(), []
        while unplaced:
            for index in unplaced:
                occupants = deck_occupants[requirements[index].deck]
                if lane_mask := self._find_free_lanes(
                    index, preferences[index], occupants, lanes, pending_counts
                ):
                    break
            else:
                unmet_count = sum(pending_counts[index] for index in range(count) if lanes[index])
                return LaneSolution(_UNPLACED_COST * len(unplaced) + unmet_count, [], unplaced)
            unplaced.remove(index)
            opened.append(index)
            requirement, x = requirements[index], 0
            predecessors = [
                occupants[lane] for lane in self.lanes_by_mask[lane_mask] if occupants[lane] >= 0
            ]
            for other in predecessors:
                x = max(x, stop[other])
                is_full_width = (
                    lane_mask == lanes[other] == self.full_mask
                    or len(self.rooms_by_deck[requirement.deck]) < 3
                )
                if (
                    is_full_width
                    and requirement.corridor_neighbours
                    and requirements[other].corridor_neighbours
                ):
                    gaps[index] = 0 if other in requirement.adjoining else _CORRIDOR_GAP
            for other in predecessors:
                stop[other] = x if other in requirement.adjoining else stop[other]
            for lane in self.lanes_by_mask[lane_mask]:
                occupants[lane] = index
            lengths_by_x = self.lengths[index][lane_mask]
            x += gaps[index]
            length[index] = lengths_by_x[x] if x < len(lengths_by_x) else lengths_by_x[-1]
            lanes[index], start[index], stop[index] = lane_mask, x, x + length[index]
            for other in self.touching_rooms[index]:
                pending_counts[other] -= 1
                if lanes[other] and other not in predecessors:
                    stop[other] = max(stop[other], x + overlap)
                    stop[index] = max(stop[index], start[other] + overlap)
        self._compact_towards_bow(opened, lanes, start, stop, length, gaps)
        cost = self._compute_cost(lanes, start, stop, length) - 0.4 * self.beam * sum(gaps)
        return LaneSolution(cost, list(map(LaneSlot, lanes, start, stop)), [])

    def _find_free_lanes(
        self,
        index: int,
        preference: int,
        occupants: list[int],
        lanes: list[int],
        pending_counts: list[int],
    ) -> int:
        """Return a lane mask in which room `index` can open now, or 0."""
        requirement = self.requirements[index]
        blocked_mask = 0
        for other in occupants:
            if other >= 0 and pending_counts[other] > (other in requirement.adjoining):
                blocked_mask |= lanes[other]
        # The room must intersect each of these lane masks.
        required_masks = [lanes[other] for other in requirement.stacked if lanes[other]]
        for other in requirement.adjoining:
            if neighbour_mask := lanes[other]:
                required_masks.append(neighbour_mask | neighbour_mask << 1 | neighbour_mask >> 1)
        for lane_mask in (preference, *self.allowed_masks[index]):
            if not lane_mask & blocked_mask:
                for required_mask in required_masks:
                    if not lane_mask & required_mask:
                        break
                else:
                    return lane_mask
        return 0

    def _compact_towards_bow(
        self,
        opened: list[int],
        lanes: list[int],
        start: list[int],
        stop: list[int],
        length: list[int],
        gaps: list[int],
    ) -> None:
        """Slide rooms towards the bow in place, so that unused space lies astern of the deck."""
        no_limit = 1 << 20
        limits = [[no_limit] * self.lane_count for _ in range(self.deck_count)]
        for index in reversed(opened):
            requirement = self.requirements[index]
            limit = limits[requirement.deck]
            max_stop = min([limit[lane] for lane in self.lanes_by_mask[lanes[index]]])
            if max_stop < no_limit:
                stop[index] = max_stop
            max_start = stop[index] - length[index]
            for other in requirement.stacked:
                max_start = min(max_start, stop[other] - self.overlap)
            for other in requirement.adjoining:
                shared_lanes = lanes[other] & lanes[index]
                max_start = min(max_start, stop[other] - (0 if shared_lanes else self.overlap))
            start[index] = max(start[index], max_start)
            for lane in self.lanes_by_mask[lanes[index]]:
                limit[lane] = start[index] - gaps[index]

    def _compute_cost(
        self, lanes: list[int], start: list[int], stop: list[int], length: list[int]
    ) -> float:
        """Return the wasted floor plus penalties, both in squares."""
        stern, bow, beam, full_mask = min(start), max(stop), self.beam, self.full_mask
        cost = beam * (0.2 * (bow - stern) + 0.7 * max(0, self.slenderness * beam - (bow - stern)))
        for deck_rooms in filter(None, self.rooms_by_deck):
            deck_length = max([stop[i] for i in deck_rooms]) - min([start[i] for i in deck_rooms])
            used_length = (
                sum([(stop[i] - start[i]) * lanes[i].bit_count() for i in deck_rooms])
                / self.lane_count
            )
            cost += beam * (0.5 * deck_length + 0.8 * (deck_length - used_length))
        for index, requirement in enumerate(self.requirements):
            excess = stop[index] - start[index] - length[index]
            cost += 9 * excess * excess / length[index] + self.noise_costs[index][lanes[index]]
            if requirement.room.has_fixed_size:
                cost += 150 * excess / length[index] + 40 * (lanes[index] == full_mask)
            if self.is_compact[index]:
                # In one lane a room reaches the hull, so it is best where the hull is narrow.
                centre_x = min(
                    len(self.half_breadths) - 1, (start[index] + stop[index]) // 2 - stern
                )
                depth = 4 if lanes[index] == full_mask else self.half_breadths[centre_x]
                cost += 4 * max(0, depth * (stop[index] - start[index]) - requirement.floor_area)
            if requirement.required_end or requirement.preferred_end:
                direction = requirement.required_end or requirement.preferred_end
                end_distance = bow - stop[index] if direction > 0 else start[index] - stern
                cost += (
                    20 * end_distance + 130 * (lanes[index] != full_mask)
                    if requirement.required_end
                    else requirement.end_weight * end_distance
                )
            if requirement.required_end:
                for other in self.rooms_by_deck[requirement.deck]:
                    if (start[other] - start[index]) * requirement.required_end > 0:
                        cost += 80
        for a, b in self.corridor_links:
            low, high = min(stop[a], stop[b]), max(start[a], start[b])
            if low >= high:
                continue
            cost += 0.2 * (high - low)
            for other in self.rooms_by_deck[self.requirements[a].deck]:
                if lanes[other] == full_mask and low <= start[other] < high:
                    cost += 120
            for c, d in self.doorway_links:
                crosses_lanes = (
                    not lanes[c] & lanes[d]
                    and self.requirements[c].deck == self.requirements[a].deck
                )
                if crosses_lanes and min(stop[c], stop[d]) > low and max(start[c], start[d]) < high:
                    cost += 150
        return cost
