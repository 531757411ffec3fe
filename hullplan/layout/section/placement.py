"""Size sectors and connections, and place sectors and shafts near their dice without overlap."""

import math
from dataclasses import dataclass
from operator import add, sub

import numpy as np
from numpy.typing import NDArray

from hullplan.geometry.points import Point
from hullplan.model.facility import (
    CAVITY_STYLES,
    CHAMBER_WALL_THICKNESS,
    PLINTH_HEIGHT,
    ROOF_HEIGHTS,
    STOREY_HEIGHT,
    ChamberShape,
    Facility,
    Interior,
    LinkStyle,
    Roof,
    SectorLink,
)

# By row of the sector table: interior, width and height in storeys, roof.
_SECTOR_SHAPE_ROWS: tuple[tuple[Interior, float, int, Roof], ...] = (
    ("offices", 6.5, 2, "flat"),
    ("laboratories", 6.5, 2, "gable"),
    ("artefact_storage", 6.5, 2, "vault"),
    ("warehousing", 7, 2, "gable"),
    ("security", 6.5, 3, "flat"),
    ("object_containment", 7, 2, "flat"),
    ("entity_containment", 7, 3, "flat"),
    ("maintenance", 7, 2, "vault"),
    ("residence", 7, 3, "vault"),
    ("hospital", 7.5, 3, "flat"),
    ("transport_hub", 8.5, 2, "vault"),
    ("reactors", 7.5, 3, "dome"),
    ("archives", 6.5, 3, "vault"),
    ("large_containment", 8.5, 4, "gable"),
    ("processing", 8, 3, "gable"),
    ("executive", 6.5, 2, "dome"),
    ("abandoned", 7, 3, "gable"),
    ("public_front", 7.5, 2, "flat"),
    ("bunker", 7.5, 2, "vault"),
    ("artefact", 7, 3, "cave"),
)
SECTOR_SHAPES = {
    row: ChamberShape(interior=interior, width=width * STOREY_HEIGHT, storeys=storeys, roof=roof)
    for row, (interior, width, storeys, roof) in enumerate(_SECTOR_SHAPE_ROWS, 1)
}

LANDING_WIDTH = 10
ANOMALY_WIDTH = 11  # shared with halls and stairwells, which disguise anomalies
_LINK_WIDTHS: dict[LinkStyle, float] = {
    "tramway": 13,
    "roadway": 13,
    "hall": ANOMALY_WIDTH,
    "cargo-hall": 14,
    "elevator": 10,
    "cargo-elevator": 16,
    "cage": 8,
    "stairwell": ANOMALY_WIDTH,
    "access": 7,
    "bridge": 10,
    "cavern": 11,
    "sector-elevator": 15,
    "entrance": 11,
}

FloatArray = NDArray[np.float64]

ORDER_THRESHOLD = 40  # dice further apart than this on an axis keep their order
EQUALIZATION_WEIGHT = 0.3  # how far dice move towards even spacing, from 0 to 1
SHEET_MARGIN = 10
OVERBURDEN = 25  # rock over the highest roof
MIN_SECTOR_GAP = (14, 12)  # between sectors that are not linked
MIN_TUNNEL_LENGTH, MIN_SHAFT_LENGTH, MIN_LANDING_LENGTH = 38, 26, 28


def get_link_width(link: SectorLink) -> float:
    return _LINK_WIDTHS.get(link.style, ANOMALY_WIDTH)


def has_cavern(link: SectorLink) -> bool:
    return link.cavern or link.style in CAVITY_STYLES


@dataclass(frozen=True)
class SectionPlacement:
    """The positions of a section's sectors and the x of its Sector Elevator shafts."""

    sectors: list[Point]  # the middle of each one's lowest floor
    shafts: dict[str, float]  # by link


class _AxisSolver:
    """Solves for positions on one axis, in multiples of `step`, with minimum gaps between nodes."""

    def __init__(
        self,
        dice_positions: FloatArray,
        targets: FloatArray,
        low: FloatArray,
        high: FloatArray,
        step: int,
    ) -> None:
        self.step, self.targets = step, np.round(targets / step)
        self.low, self.high = np.ceil(low / step), np.floor(high / step)
        self.order = np.argsort(dice_positions, kind="stable")
        self.rank = np.argsort(self.order)
        self.gaps = np.where(
            dice_positions[None] - dice_positions[:, None] > ORDER_THRESHOLD, 1.0, -np.inf
        )

    def sort_pair(self, first: int, second: int) -> tuple[int, int]:
        return (first, second) if self.rank[first] < self.rank[second] else (second, first)

    def require_gap(self, first: int, second: int, gap: float) -> None:
        pair = self.sort_pair(first, second)
        self.gaps[pair] = max(self.gaps[pair], math.ceil(gap / self.step))

    def solve(self) -> FloatArray | None:
        """Return positions near the targets that satisfy all gaps and bounds, or None."""
        low, high = self._push_forward(self.low), self._push_backward(self.high)
        if (low > high).any():
            return None
        targets = np.clip(self.targets, low, high)
        # Both passes satisfy every gap, so their mean does too, and it balances the movement.
        mean: FloatArray = np.floor(
            (self._push_forward(targets) + self._push_backward(targets)) / 2
        )
        return mean * self.step

    def _push_forward(self, start: FloatArray) -> FloatArray:
        positions, incoming_gaps = start.tolist(), self.gaps.T.tolist()
        for node in self.order.tolist():
            positions[node] = max(positions[node], *map(add, positions, incoming_gaps[node]))
        return np.array(positions)

    def _push_backward(self, start: FloatArray) -> FloatArray:
        positions, outgoing_gaps = start.tolist(), self.gaps.tolist()
        for node in self.order[::-1].tolist():
            positions[node] = min(positions[node], *map(sub, positions, outgoing_gaps[node]))
        return np.array(positions)


def place_sectors(
    facility: Facility, size: Point, ground_y: float, spacing: Point
) -> SectionPlacement | None:
    """Place the sectors and shafts on a sheet of `size`, or return None if they do not fit.

    `spacing` multiplies the horizontal and vertical gaps.
    """
    placers = (
        _SectorPlacer(facility, size, ground_y, spacing, horizontal_bias)
        for horizontal_bias in (1, 0.2, 5)
    )
    return next(filter(None, map(_SectorPlacer.solve, placers)), None)


class _SectorPlacer:
    """Solves both axes. Sectors are nodes on each; Sector Elevators are extra nodes on x."""

    def __init__(
        self,
        facility: Facility,
        size: Point,
        ground_y: float,
        spacing: Point,
        horizontal_bias: float,
    ) -> None:
        (self.x_spacing, self.y_spacing), sectors = spacing, facility.sectors
        self.horizontal_bias = horizontal_bias  # preference for separating sectors in x
        self.exits = {
            sector_exit.id: (i, sector_exit)
            for i, sector in enumerate(sectors)
            for sector_exit in sector.exits
        }
        self.lifts = [link for link in facility.links if link.shaft is not None]
        self.entrance_sectors = [
            i for i, sector_exit in self.exits.values() if sector_exit.is_entrance
        ]
        builds = [SECTOR_SHAPES[sector.row] for sector in sectors]
        self.half_widths = np.array(
            [b.width / 2 + CHAMBER_WALL_THICKNESS for b in builds] + [0] * len(self.lifts)
        )
        self.heights = np.array(
            [
                b.storeys * STOREY_HEIGHT + ROOF_HEIGHTS[b.roof] + CHAMBER_WALL_THICKNESS
                for b in builds
            ],
            float,
        )
        xs = np.array([s.die.x for s in sectors] + [link.shaft for link in self.lifts], float)
        ys = np.array([sector.die.y for sector in sectors], float)
        margins = np.maximum(self.half_widths, SHEET_MARGIN) + SHEET_MARGIN
        target_xs = _scale_dice_positions(xs, facility.sheet[0], 62, size[0] - 62)
        target_ys = _scale_dice_positions(
            ys, facility.sheet[1], ground_y + 70, size[1] - PLINTH_HEIGHT - 2 * SHEET_MARGIN
        )
        self.x_axis = _AxisSolver(xs, target_xs, margins, size[0] - margins, 1)
        max_ys = np.full(len(sectors), size[1] - PLINTH_HEIGHT - SHEET_MARGIN)
        # Floors lie on whole storeys, so that level connections are truly level.
        self.y_axis = _AxisSolver(
            ys,
            target_ys,
            ground_y + OVERBURDEN * self.y_spacing + self.heights,
            max_ys,
            STOREY_HEIGHT,
        )
        for link in facility.links:
            if link.shaft is None and len(link.exits) > 1:
                self._require_link_gaps(link)
        for node, lift in enumerate(self.lifts, len(sectors)):
            for sector_node in self._get_linked_sectors(lift):
                self.x_axis.require_gap(
                    sector_node,
                    node,
                    self.half_widths[sector_node] + MIN_LANDING_LENGTH * self.x_spacing,
                )

    def _get_linked_sectors(self, link: SectorLink) -> list[int]:
        return [self.exits[exit_id][0] for exit_id in link.exits]

    def _require_link_gaps(self, link: SectorLink) -> None:
        (upper, first), (lower, second) = (self.exits[exit_id] for exit_id in link.exits[:2])
        extra_length = 16 * (has_cavern(link) or link.kind == "anomaly" or bool(link.blocked_by))
        extra_length += 12 * (link.kind == "tramway") + 8 * bool(
            first.clearance or second.clearance
        )
        drop = abs(self.y_axis.targets[upper] - self.y_axis.targets[lower]) * STOREY_HEIGHT
        is_vertical = link.kind in ("elevator", "stairwell")
        if first.side != "south":
            # A link that passes behind a Sector Elevator needs extra length to be visible.
            passes_lift = any(
                {upper, lower} <= set(self._get_linked_sectors(lift)) for lift in self.lifts
            )
            gap = max(
                MIN_TUNNEL_LENGTH + extra_length + 30 * passes_lift, min(26 + 0.45 * drop, 72)
            )
            self.x_axis.require_gap(
                upper,
                lower,
                self.half_widths[upper] + self.half_widths[lower] + gap * self.x_spacing,
            )
        elif second.side == "north":
            self.y_axis.require_gap(
                upper,
                lower,
                PLINTH_HEIGHT
                + self.heights[lower]
                + (MIN_SHAFT_LENGTH + extra_length) * self.y_spacing,
            )
            if is_vertical:
                self.x_axis.targets[[upper, lower]] = (
                    self.x_axis.targets[[upper, lower]].mean().round()
                )
        else:
            self.y_axis.require_gap(
                upper,
                lower,
                PLINTH_HEIGHT + STOREY_HEIGHT + (MIN_SHAFT_LENGTH + extra_length) * self.y_spacing,
            )
            x_offset = (
                -34
                if is_vertical
                else min(0.25 * drop, 36) * (link.kind in ("tramway", "bridge")) - 6
            )
            self.x_axis.require_gap(
                upper, lower, self.half_widths[lower] + 32 * self.x_spacing + x_offset
            )

    def solve(self) -> SectionPlacement | None:
        """Add gaps until nothing overlaps. Return None if they cannot be satisfied."""
        while True:
            xs, ys = self.x_axis.solve(), self.y_axis.solve()
            if xs is None or ys is None:
                return None
            if not (self._separate_sectors(xs, ys) or self._separate_shaft_obstacles(xs, ys)):
                sectors = list(zip(xs.tolist(), ys.tolist(), strict=False))
                shafts = zip(self.lifts, xs[len(ys) :].tolist(), strict=True)
                return SectionPlacement(sectors, {lift.id: x for lift, x in shafts})

    def _separate_sectors(self, xs: FloatArray, ys: FloatArray) -> bool:
        """Require a gap between each overlapping pair of sectors; return whether there were any."""
        count = len(ys)
        half_widths, xs = self.half_widths[:count], xs[:count]
        min_dx = half_widths[:, None] + half_widths[None] + MIN_SECTOR_GAP[0] * self.x_spacing**2
        min_dy = (
            PLINTH_HEIGHT + self.heights + MIN_SECTOR_GAP[1] * self.y_spacing**2
        )  # from the floor of the one above
        dy = ys[None] - ys[:, None]
        is_too_close = (
            (abs(xs[None] - xs[:, None]) < min_dx) & (dy < min_dy[None]) & (-dy < min_dy[:, None])
        )
        pairs = np.argwhere(np.triu(is_too_close, 1)).tolist()
        for first, second in pairs:
            (left, right), (upper, lower) = (
                self.x_axis.sort_pair(first, second),
                self.y_axis.sort_pair(first, second),
            )
            overlap = min_dx[first, second] - (xs[right] - xs[left])
            if overlap < self.horizontal_bias * (min_dy[lower] - dy[upper, lower]):
                self.x_axis.require_gap(first, second, min_dx[first, second])
            else:
                self.y_axis.require_gap(first, second, min_dy[lower])
        return bool(pairs)

    def _separate_shaft_obstacles(self, xs: FloatArray, ys: FloatArray) -> bool:
        """Require gaps around Sector Elevators and entrances; return whether any was obstructed."""
        count, margin = len(ys), 18 * self.x_spacing
        spans = {node: (-math.inf, ys[node] - self.heights[node]) for node in self.entrance_sectors}
        for node, lift in enumerate(self.lifts, count):
            floors = self._get_linked_sectors(lift)
            spans[node] = (ys - self.heights)[floors].min() - margin, ys[floors].max() + margin
        obstacles = {i: (ys[i] - self.heights[i], ys[i] + PLINTH_HEIGHT) for i in range(count)}
        obstacles |= {node: span for node, span in spans.items() if node >= count}
        has_changed = False
        for node, (top, bottom) in spans.items():
            for other, (other_top, other_bottom) in obstacles.items():
                gap = max(self.half_widths[other], SHEET_MARGIN) + margin
                if (
                    other != node
                    and other_top < bottom
                    and other_bottom > top
                    and abs(xs[other] - xs[node]) < gap
                ):
                    self.x_axis.require_gap(node, other, gap)
                    has_changed = True
        return has_changed


def _scale_dice_positions(
    dice_positions: FloatArray, sheet_length: float, low: float, high: float
) -> FloatArray:
    """Map `dice_positions` to the range `low` to `high`.

    The magnification is limited so that dice in a line stay in a line.
    """
    breadth = max(float(np.ptp(dice_positions)), 0.6 * sheet_length)
    ranks = (dice_positions[None] < dice_positions[:, None]).sum(axis=1)
    equalized = dice_positions + EQUALIZATION_WEIGHT * (
        dice_positions.min() + np.ptp(dice_positions) * ranks / max(1, ranks.max()) - dice_positions
    )
    scaled: FloatArray = (
        (equalized - (dice_positions.min() + dice_positions.max()) / 2) / breadth * (high - low)
    )
    return scaled + (low + high) / 2
