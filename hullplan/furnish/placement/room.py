"""Furnishing of one space: selection of its arrangements and execution of their steps."""

import itertools
import math
import re
from collections.abc import Callable, Sequence

from msgspec import Struct

from hullplan.furnish.kit_steps import DEFERRED_VERBS, FITTED_VERBS, KitStep
from hullplan.furnish.kits import Kit, KitLibrary
from hullplan.furnish.pieces import KitPiece
from hullplan.furnish.placement.areas import PlacementArea, build_areas
from hullplan.furnish.placement.bare_patches import place_on_bare_patches
from hullplan.furnish.placement.bays import place_in_bays
from hullplan.furnish.placement.clutter import place_clutter
from hullplan.furnish.placement.fitted_runs import place_fitted_run
from hullplan.furnish.placement.floor import FloorOccupancy, create_props
from hullplan.furnish.placement.islands import (
    place_at_doors,
    place_in_centre,
    place_in_ring,
    place_in_rows,
)
from hullplan.furnish.placement.machines import place_links, place_machine
from hullplan.furnish.placement.walls import (
    place_along_rim,
    place_along_walls,
    place_in_alcoves,
    place_in_corners,
    place_scattered,
)
from hullplan.furnish.symbols.fitted import parse_fitted_id
from hullplan.model.base import create_rng
from hullplan.model.site import Connector, Opening, Prop, Space

PLACERS = {
    "wall": place_along_walls,
    "corner": place_in_corners,
    "alcove": place_in_alcoves,
    "scatter": place_scattered,
    "centre": place_in_centre,
    "machine": place_machine,
    "ring": place_in_ring,
    "rows": place_in_rows,
    "door": place_at_doors,
    "bay": place_in_bays,
}
UNLIMITED_COUNT = 500
MAX_FILL_PASSES, TARGET_FILL_FRACTION = 3, 0.27
MIN_FILL_SQUARES = 24  # squares; a smaller area needs its open floor
SPARSE_FRACTION = 0.17  # an area with less coverage runs its finish steps twice
RETRY_OFFSETS = (2, 3, 1)  # arrangements to try if beds or seats fail; 1 is the next room's
CRAMPED_FRACTION = 0.45
SEATS_PER_PERSON = 1.1
MIN_SEATED_FRACTION = 0.8  # of its people; with fewer seats, a room is crowded
FALLBACK_STEPS = ("wall wall_terminal>extinguisher", "centre drain")  # so that no room is empty


class RoomFurnisher(Struct, frozen=True):
    """Furnishes the spaces of one level from `kits`, for the site's main `use` and `world`."""

    kits: KitLibrary
    seed: str
    use: str
    world: str
    is_outdoors: Callable[[float, float], bool]

    def furnish_space(
        self,
        space: Space,
        openings: Sequence[Opening],
        connectors: Sequence[Connector],
        kit: Kit | None = None,
    ) -> list[Prop]:
        """Return the props of `space`, trying other arrangements if beds or seats are poor."""
        kit = kit or self.kits.get_kit(space.purpose)
        rng = create_rng(self.seed, f"furnish/{space.id}")

        def build_candidate(offset: int, crowded_lines: Sequence[str] = ()) -> FloorOccupancy:
            floor = FloorOccupancy(space, openings, connectors, rng)
            self._arrange_floor(floor, kit, offset, crowded_lines)
            return floor

        floor = build_candidate(0)
        if kit.crowded:
            steps = self.kits.parse_steps(kit.crowded)
            for offset in RETRY_OFFSETS:
                if self._compute_cost(floor, steps):
                    floor = min(
                        floor,
                        build_candidate(offset),
                        key=lambda candidate: self._compute_cost(candidate, steps),
                    )
            if _is_under_capacity(floor, steps):
                floor = build_candidate(0, kit.crowded)
        return create_props(floor.placements, space.id, space.id)

    def _compute_cost(self, floor: FloorOccupancy, crowded_steps: Sequence[KitStep]) -> int:
        """Return 0 if all have a bed or seat, the room is not cramped, and beds match and align."""
        symbols = self.kits.symbols
        bed_variants = {
            (name, rotation % 180)
            for name, _, rotation, *_ in floor.placements
            if not parse_fitted_id(name) and symbols[name].beds
        }
        is_cramped = floor.covered_area > CRAMPED_FRACTION * floor.square_count
        return (
            100 * _is_under_capacity(floor, crowded_steps)
            + 2 * is_cramped
            + max(len(bed_variants) - 1, 0)
        )

    def filter_arrangements(
        self, arrangements: Sequence[Sequence[str]], square_count: int, dome: bool = False
    ) -> list[Sequence[str]]:
        """Return the applicable `arrangements`, or all if none is.

        Those for this use appear twice.
        """
        applicable, use_specific = [], []
        for lines in arrangements:
            first_step = self.kits.get_step(lines[0])
            if first_step.verb != "only":
                applicable.append(lines)
            elif first_step.is_applicable(square_count, self.use, self.world, dome):
                applicable.append(lines)
                if first_step.use[:1] not in ("", "!"):
                    use_specific.append(lines)
        half = len(applicable) // 2
        return applicable[:half] + use_specific + applicable[half:] or list(arrangements)

    def _arrange_floor(
        self, floor: FloorOccupancy, kit: Kit, offset: int, crowded_lines: Sequence[str]
    ) -> None:
        """Furnish `floor` with the arrangement `offset` after its default, or with
        `crowded_lines`.
        """
        space = floor.space
        whole_room, parts = build_areas(
            floor, space.kind == "room" and not crowded_lines, self.is_outdoors
        )
        self.run_steps(whole_room, kit.first)
        candidates = self.filter_arrangements(
            list(kit.arrangements.values()), parts[0].square_count, space.dome
        )
        arrangements = [
            crowded_lines or candidates[(self._compute_ordinal(space) + offset) % len(candidates)]
        ]
        lines_by_name = self.kits.areas | kit.arrangements if len(parts) > 1 else {}
        for part in parts[1:]:
            pool = [
                lines_by_name[name] for name in kit.areas if lines_by_name.get(name)
            ] or candidates
            pool = self.filter_arrangements(pool, part.square_count)
            arrangements.append(
                floor.rng.choice([lines for lines in pool if lines not in arrangements] or pool)
            )
        quotas = [
            part.square_count
            * any(step.n in ("beds", "seats") for step in self.kits.parse_steps(lines))
            for part, lines in zip(parts, arrangements, strict=True)
        ]
        for index, (part, lines) in enumerate(zip(parts, arrangements, strict=True)):
            if part is not whole_room:
                occupied_mask = floor.grid.rasterize_box(*part.box) & floor.occupied_mask
                part.covered_area = (
                    whole_room.covered_area
                    * occupied_mask.bit_count()
                    / max(floor.occupied_mask.bit_count(), 1)
                )
            part.target_capacity = math.ceil(
                space.people * sum(quotas[: index + 1]) / max(sum(quotas), 1)
            )
            self.run_steps(part, (*kit.divide, *lines) if index else lines)
        verbs = {line: self.kits.get_step(line).verb for line in kit.finish}
        finish_lines = [line for line in kit.finish if verbs[line] not in DEFERRED_VERBS]
        for part in parts:
            part.is_filling = True
            self.run_steps(part, finish_lines)
            for _ in range(
                MAX_FILL_PASSES if kit.fill and part.square_count >= MIN_FILL_SQUARES else 0
            ):
                previous_area = part.covered_area
                if previous_area < TARGET_FILL_FRACTION * part.square_count:
                    self.run_steps(part, kit.fill)
                if part.covered_area == previous_area:
                    break
            if space.kind == "room" and part.covered_area < SPARSE_FRACTION * part.square_count:
                self.run_steps(part, finish_lines)
        for verb, part in itertools.product(DEFERRED_VERBS, parts):
            self.run_steps(part, [line for line in kit.finish if verbs[line] == verb])
        for line in FALLBACK_STEPS:
            if space.kind == "room" and not floor.placements:
                self.run_steps(whole_room, [line])

    def _compute_ordinal(self, space: Space) -> int:
        """Return the index of the arrangement and clutter of `space`, modulo their counts.

        Consecutively numbered rooms have consecutive ordinals, so neighbours differ.
        """
        room_number = int("".join(re.findall("[0-9]", space.id))[-6:] or 0)
        return room_number + sum(f"{self.seed}/{space.purpose}".encode())

    def _run_fitted_step(self, area: PlacementArea, step: KitStep) -> None:
        """Place the first style of each expression in `step` that fits."""
        for expression in step.pieces:
            for name in self.kits.expand_choices(expression, self.use, area.rng):
                style_name, _, seat_name = name.partition("+")
                seat = self.kits.get_piece(seat_name) if seat_name else None
                if (
                    place_links(area, step, style_name)
                    if step.verb == "link"
                    else place_fitted_run(area, step, style_name, seat)
                ):
                    break

    def _run_clutter_step(self, area: PlacementArea, step: KitStep) -> None:
        """Place the choices of each expression in `step` in turn, from the room's ordinal."""
        for expression in step.pieces:
            names = sorted(set(self.kits.expand_choices(expression, self.use, area.rng)))
            count = min(_compute_step_count(area, step, 1), len(names))
            ordinal = self._compute_ordinal(area.floor.space)
            ordinal += int(area.box[0] - area.floor.grid.left)  # the areas of a hall differ too
            # The stride changes when the first index wraps, which gives other combinations.
            stride = 1 + ordinal // len(names) % max(len(names) - 1, 1)
            for index in dict.fromkeys((ordinal + n * stride) % len(names) for n in range(count)):
                place_clutter(area, self.kits.get_piece(names[index]))

    def run_steps(self, area: PlacementArea, lines: Sequence[str]) -> None:
        kits, rng, dome = self.kits, area.rng, area.floor.space.dome
        for step in kits.parse_steps(lines):
            if step.verb == "only" or not step.is_applicable(
                area.square_count, self.use, self.world, dome
            ):
                continue
            if step.chance < 1 and rng.random() >= step.chance:
                continue
            if step.unless and {*step.unless.split(",")} & {
                prop[0].partition("__")[0] for prop in area.floor.placements
            }:
                continue
            if step.verb in FITTED_VERBS:
                self._run_fitted_step(area, step)
                continue
            if step.verb == "island":
                for expression in step.pieces:
                    names = kits.expand_choices(expression, self.use, rng)
                    place_on_bare_patches(area, step, [*map(kits.get_piece, names)])
                continue
            if step.verb == "dress":
                self._run_clutter_step(area, step)
                continue
            on_rim = dome and step.verb in ("wall", "corner") and step.at != "edge"
            place_pieces = place_along_rim if on_rim else PLACERS[step.verb]
            choices = [kits.expand_choices(expression, self.use, rng) for expression in step.pieces]
            if step.mix:
                rng.shuffle(choices)
            for attempt in range(max(map(len, choices))):
                pieces = [
                    kits.get_piece(names[min(attempt, len(names) - 1)], step.paired)
                    for names in choices
                ]
                count = _compute_piece_count(area, step, pieces)
                if count > 0 and place_pieces(area, step, pieces, count):
                    break


def _compute_step_count(area: PlacementArea, step: KitStep, default_count: int) -> int:
    """Return the count that `step.n` and `step.per` request in `area`."""
    if step.per:
        count = max(1, round(area.square_count / step.per))
        return min(count, step.n) if isinstance(step.n, int) else count
    if step.n is None:
        return default_count
    return step.n if isinstance(step.n, int) else UNLIMITED_COUNT


def _compute_piece_count(area: PlacementArea, step: KitStep, pieces: Sequence[KitPiece]) -> int:
    """Return how many of `pieces` `step` should place in `area`."""
    floor = area.floor
    counts_beds = step.n == "beds"
    if counts_beds or (step.n == "seats" and floor.space.people):
        people = max(area.target_capacity, 1)
        shortfall = (
            people - floor.bed_count
            if counts_beds
            else people * SEATS_PER_PERSON - floor.seat_count
        )
        capacities = [piece.beds if counts_beds else piece.seats for piece in pieces]
        return math.ceil(shortfall * len(capacities) / max(sum(capacities), 1))
    count = _compute_step_count(
        area, step, UNLIMITED_COUNT if step.verb in ("rows", "alcove") else len(pieces)
    )
    mean_area = sum(piece.covered_area for piece in pieces) / len(pieces)
    if mean_area:
        max_count = math.floor(
            (step.upto * area.square_count - area.covered_area) / mean_area + 0.3
        )
        count = min(count, max(max_count, int(step.verb in ("bay", "machine"))))
    return count


def _is_under_capacity(floor: FloorOccupancy, steps: Sequence[KitStep]) -> bool:
    """Return whether `floor` has too few beds, if `steps` place beds, or else too few seats."""
    if any(step.n == "beds" for step in steps):
        return floor.bed_count < floor.space.people
    return floor.seat_count < floor.space.people * MIN_SEATED_FRACTION
