"""The links between sectors, and their types and clearances (F6 to F12, F14 to F16)."""

import math
from dataclasses import dataclass, field
from typing import cast

import numpy as np
import shapely

from hullplan.geometry.graph import KeyedGraph
from hullplan.geometry.points import Point
from hullplan.model.errors import InputError
from hullplan.model.facility import Blockage, ExitKind, LinkStyle
from hullplan.rules.facility.drop import SectorDie
from hullplan.rules.facility.tables import (
    ConnectionDefinition,
    FacilityRoller,
    find_connection_definition,
    get_sector_row,
    load_facility_catalogue,
)
from hullplan.rules.tables import Roller

MAX_OFF_AXIS_DEGREES = 60  # F9
MIN_TRAMWAY_LENGTH = 40
TRANSPORT_HUB_ROW = 11
MAX_HUB_TRAMWAY_LENGTH = 160
_MAX_ANOMALY_ROLLS = 200

MAX_SHAFT_DISTANCE = 40  # from a Sector Elevator to a sector that it serves
SECTOR_RADIUS = 12  # on the sheet; dice lie at least 25 apart


@dataclass(eq=False)
class SectorLinkBuilder:
    """A mutable link between sectors, used while the facility is rolled."""

    endpoints: list[SectorDie]  # highest first, but a ravine's third comes last
    name: str
    kind: ExitKind
    style: LinkStyle
    text: str = ""
    axis: str = "any"
    locked: bool = False
    cavern: bool = False
    blocked_by: Blockage = ""
    shaft_x: float | None = None
    line: str = ""  # the letter of a tramway's line
    level_id: str = ""  # of its own battle map
    clearances: dict[int, int] = field(default_factory=dict)  # by sector number

    @property
    def title(self) -> str:
        return "\N{EN DASH}".join(f"{endpoint.number:02}" for endpoint in self.endpoints)

    @property
    def length(self) -> float:
        return math.dist(self.endpoints[0].position, self.endpoints[1].position)

    @property
    def rng_key(self) -> str:
        return "/".join(str(endpoint.index) for endpoint in self.endpoints[:2])


def compute_gabriel_edges(positions: list[Point]) -> list[tuple[int, int]]:
    """Return the index pairs whose diametral circle has no other position in or on it (F6)."""
    points = np.array(positions)
    squared_distances = ((points[:, None] - points[None]) ** 2).sum(axis=2)
    pairs = []
    for index, distances in enumerate(squared_distances):
        # The pair lies on its own circle. Counting the boundary excludes a square's diagonals.
        enclosed_counts = (
            distances[None] + squared_distances <= distances[:, None] * (1 + 1e-9)
        ).sum(axis=1)
        pairs += [
            (index, int(other)) for other in np.flatnonzero(enclosed_counts == 2) if other > index
        ]
    return pairs


def is_plausible_connection(entry: ConnectionDefinition, start: Point, end: Point) -> bool:
    """Return whether the direction and length from `start` to `end` suit `entry` (F9)."""
    slope = math.degrees(math.atan2(abs(start[1] - end[1]), abs(start[0] - end[0])))
    off_axis = {"horizontal": slope, "vertical": 90 - slope, "any": 0}[entry.axis]
    is_too_short = entry.kind == "tramway" and math.dist(start, end) < MIN_TRAMWAY_LENGTH
    return off_axis <= MAX_OFF_AXIS_DEGREES and not is_too_short


def select_links(sectors: list[SectorDie], roller: FacilityRoller) -> list[SectorLinkBuilder]:
    """Return a minimum spanning tree and some loops (F7).

    An implausible link gets the kind "anomaly"; `roll_anomalies` rolls its style.
    """
    links = {
        pair: _create_link(sectors[pair[0]], sectors[pair[1]])
        for pair in compute_gabriel_edges([sector.position for sector in sectors])
    }
    ranks = {pair: (link.kind == "anomaly", link.length) for pair, link in links.items()}
    graph = KeyedGraph(range(len(sectors)))
    ranked_pairs = sorted(ranks, key=ranks.__getitem__)
    graph.add_weighted_edges((*pair, rank) for rank, pair in enumerate(ranked_pairs))
    tree = {(min(pair), max(pair)) for pair in graph.find_minimum_spanning_edges()}
    selected = []
    for pair, link in links.items():
        if pair not in tree:
            value = roller.create_rng(f"Loop/{link.rng_key}").randint(1, 4)
            result = "kept" if value == 1 else "left out"
            roller.log_result("F7", f"Loop {link.title}", result, "rolled", "1d4", value)
            if value > 1:
                continue
        dice = " and ".join(f"d{endpoint.die.sides}" for endpoint in link.endpoints)
        roller.log_result("F8", f"Link {link.title}, {dice}", link.name)
        if link.kind == "anomaly":
            roller.log_result("F9", f"Link {link.title}", "makes no sense where it lies")
        selected.append(link)
    for hub in (sector for sector in sectors if sector.row == TRANSPORT_HUB_ROW):
        is_served = any(link.kind == "tramway" and hub in link.endpoints for link in selected)
        if not is_served and (tramway := _find_hub_tramway(hub, sectors)):
            result = f"{tramway.name}, for the Transport Hub"
            roller.log_result("F17", f"Link {tramway.title}", result, "repaired")
            selected.append(tramway)
    return selected


def _create_link(upper: SectorDie, lower: SectorDie) -> SectorLinkBuilder:
    entry = find_connection_definition(upper.die.sides, lower.die.sides)
    link = SectorLinkBuilder([upper, lower], entry.name, "anomaly", entry.style)
    if is_plausible_connection(entry, upper.position, lower.position):
        link.kind, link.axis, link.locked = entry.kind, entry.axis, entry.locked
        link.cavern, link.blocked_by, link.text = entry.cavern, entry.blocked_by, entry.text
    return link


def _find_hub_tramway(hub: SectorDie, sectors: list[SectorDie]) -> SectorLinkBuilder | None:
    """Return the shortest tramway from `hub` that makes sense and crosses no sector (F17)."""
    links = (
        _create_link(*sorted((hub, other), key=lambda sector: sector.number))
        for other in sectors
        if other is not hub
    )
    for link in sorted(links, key=lambda link: link.length):
        if link.kind == "tramway" and link.length <= MAX_HUB_TRAMWAY_LENGTH:
            line = shapely.LineString([endpoint.position for endpoint in link.endpoints])
            others = [shapely.Point(s.position) for s in sectors if s not in link.endpoints]
            if not any(line.dwithin(other, SECTOR_RADIUS) for other in others):
                return link
    return None


def roll_anomalies(
    sectors: list[SectorDie], links: list[SectorLinkBuilder], roller: FacilityRoller
) -> None:
    """Roll each anomalous link's style in place, keeping all sectors reachable (F10 to F12)."""
    for link in links:
        attempt = 0
        while link.kind == "anomaly":
            subject = f"Anomaly {link.title}"
            row = roller.roll_keyed_row(
                "F10", subject, "anomalous_connection", f"{link.rng_key}/{attempt}"
            )
            link.name, link.style, link.text = (
                row.result,
                cast(LinkStyle, row.option_value),
                row.text,
            )
            if link.style not in ("stub", "zipline") or _is_strongly_connected(sectors, links):
                break
            roller.log_result("F11", subject, "rolled again, as it strands a sector", "repaired")
            if (attempt := attempt + 1) == _MAX_ANOMALY_ROLLS:
                problem = "gives only stubs or ziplines, which would strand a sector"
                raise InputError(problem, "Add another row.", field="anomalous_connection")
        if link.style == "ravine" and len(sectors) > 2:
            (x1, y1), (x2, y2) = (endpoint.position for endpoint in link.endpoints)
            others = [sector for sector in sectors if sector not in link.endpoints]
            third = min(others, key=lambda s: math.dist(s.position, ((x1 + x2) / 2, (y1 + y2) / 2)))
            roller.log_result("F12", f"Ravine {link.title}", f"also opens into {third.title}")
            link.endpoints.append(third)


def _is_strongly_connected(sectors: list[SectorDie], links: list[SectorLinkBuilder]) -> bool:
    """Return whether every sector can be reached from every other. Ziplines are one-way."""
    graph = KeyedGraph((sector.number for sector in sectors), directed=True)
    for link in links:
        source, *targets = (endpoint.number for endpoint in link.endpoints)
        if link.style != "stub":
            graph.add_edges((source, target) for target in targets)
        if link.style not in ("stub", "zipline"):
            graph.add_edges((target, source) for target in targets)
    return graph.is_connected()


def roll_clearances(
    links: list[SectorLinkBuilder], sheet_size: Point, roller: FacilityRoller
) -> None:
    """Add a checkpoint to each locked link (F14) and to each floor of a Sector Elevator (F16)."""

    def is_high_value(sector: SectorDie) -> bool:
        return get_sector_row(sector.row).high_value or sector.die.y > sheet_size[1] * 2 / 3

    for link in links:
        if link.style == "sector-elevator":
            rule, guarded_sectors = "F16", link.endpoints
        elif link.locked:
            # The checkpoint is at the endpoint of higher value.
            rule, guarded_sectors = "F14", [max(reversed(link.endpoints), key=is_high_value)]
        else:
            continue
        for sector in guarded_sectors:
            dice = (
                load_facility_catalogue().high_clearance
                if is_high_value(sector)
                else load_facility_catalogue().clearance
            )
            subject = f"Clearance at {sector.title}, link {link.title}"
            key = f"Clearance/{link.rng_key}/{sector.index}"
            link.clearances[sector.number] = roller.roll_keyed_number(rule, subject, dice, key)


def extend_elevators(
    sectors: list[SectorDie], links: list[SectorLinkBuilder], roller: Roller
) -> list[SectorLinkBuilder]:
    """Return `links` with each elevator that can serve more sectors made a Sector Elevator (F15).

    Elevators and stairwells between the sectors that it serves are removed (F16).
    """
    elevators: list[SectorLinkBuilder] = []
    for link in [link for link in links if link.kind == "elevator"]:
        served_sectors = [endpoint for elevator in elevators for endpoint in elevator.endpoints]
        if any(endpoint in served_sectors for endpoint in link.endpoints):
            continue
        left, right = sorted(endpoint.die.x for endpoint in link.endpoints)
        # Between its two sectors where there is room, and otherwise beside them.
        shaft_xs = (
            [(left + right) / 2]
            if right - left >= 2 * SECTOR_RADIUS
            else [left - SECTOR_RADIUS, right + SECTOR_RADIUS]
        )
        floors, x = max(
            (
                (_find_served_sectors(x, link.endpoints, sectors, served_sectors), x)
                for x in shaft_xs
            ),
            key=lambda option: len(option[0]),
        )
        if len(floors) <= len(link.endpoints):
            continue
        elevator = SectorLinkBuilder(
            floors, "Sector Elevator", "elevator", "sector-elevator", shaft_x=round(x, 3)
        )
        elevator.cavern = link.cavern
        roller.log_result(
            "F15", f"Link {link.title}", f"becomes the Sector Elevator {elevator.title}"
        )
        elevators.append(elevator)
        for other in list(links):
            if other.kind in ("elevator", "stairwell") and all(
                e in floors for e in other.endpoints
            ):
                links = [retained for retained in links if retained is not other]
                if other is not link:
                    result = f"gives way to the Sector Elevator {elevator.title}"
                    roller.log_result("F16", f"Link {other.title}", result, "repaired")
    return [*links, *elevators]


def _find_served_sectors(
    x: float, endpoints: list[SectorDie], sectors: list[SectorDie], served_sectors: list[SectorDie]
) -> list[SectorDie]:
    """Return the sectors on a shaft at `x`, from the top; none if it misses an endpoint."""
    top, bottom = (endpoint.die.y for endpoint in endpoints)

    def can_serve(sector: SectorDie) -> bool:
        sector_x, y = sector.position
        overshoot = max(top - y, y - bottom, 0)
        if (sector_x - x) ** 2 + overshoot**2 > MAX_SHAFT_DISTANCE**2:
            return False
        for other in sectors:
            other_x, other_y = other.position
            if (
                abs(other_x - x) < SECTOR_RADIUS - 1e-6
                and min(top, y) - SECTOR_RADIUS < other_y < max(bottom, y) + SECTOR_RADIUS
            ):
                return False
            if (
                other is not sector
                and abs(other_y - y) < SECTOR_RADIUS
                and min(x, sector_x) < other_x < max(x, sector_x)
            ):
                return False
        return True

    if not all(map(can_serve, endpoints)):
        return []
    return [s for s in sectors if s in endpoints or (s not in served_sectors and can_serve(s))]
