"""Route each connection of a section through the rock."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.points import Point
from hullplan.layout.section.placement import LANDING_WIDTH, get_link_width
from hullplan.model.facility import (
    DISGUISE_SHAPES,
    SIDE_NORMALS,
    STOREY_HEIGHT,
    Chamber,
    Facility,
    LinkPolyline,
    SectorExit,
    SectorLink,
)

SectionPolyline = tuple[Point, ...]

SECTOR_CLEARANCE = 3  # of rock between a connection and a sector that it passes
STUB_LENGTH = 13  # straight out of a sector, before any bend
BEND_COST, CROSSING_COST = 22, 200  # in units of length
HEADROOM = 19  # of a Sector Elevator, over its top landing


class SectionBlockedError(Exception):
    """No free position exists for a connection, checkpoint or caption."""


@dataclass(frozen=True)
class _LinkTerminal:
    """The exit of a chamber at which a connection ends."""

    chamber: Chamber
    exit: SectorExit

    @cached_property
    def is_horizontal(self) -> bool:
        return self.exit.side in ("east", "west")

    def compute_ports(self, width: float) -> list[Point]:
        """Return the points where a connection of `width` may meet this side.

        A secret chamber offers only the points that its disguise also has.
        """
        build = DISGUISE_SHAPES[0] if self.chamber.secret else self.chamber.shape
        (x, y), (left, top, right, bottom) = self.chamber.position, self.chamber.box
        if self.is_horizontal:
            x = right if self.exit.side == "east" else left
            return [(x, y - floor * STOREY_HEIGHT - width / 2) for floor in range(build.storeys)]
        max_offset = build.width / 2 - width / 2 - 4
        y = top if self.exit.side == "north" else bottom
        return [(x + max_offset * fraction, y) for fraction in (0, -0.5, 0.5, -1, 1)]

    def offset_port(self, port: Point, length: float) -> Point:
        """Return the point `length` outwards from `port`."""
        dx, dy = SIDE_NORMALS[self.exit.side]
        return port[0] + dx * length, port[1] + dy * length


class SectionRouter:
    """Routes connections between placed chambers, minimising length, bends and crossings."""

    def __init__(self, facility: Facility, chambers: list[Chamber], size: Point, ground_y: float):
        self.ground_y, self.chambers = ground_y, chambers
        self.terminals = {
            sector_exit.id: _LinkTerminal(chamber, sector_exit)
            for sector, chamber in zip(facility.sectors, chambers, strict=True)
            for sector_exit in sector.exits
        }
        self.rock_bounds = 8, ground_y - 1, size[0] - 8, size[1] - 8
        self.boxes = [chamber.box for chamber in chambers]
        self.sectors: list[BaseGeometry] = [shapely.box(*box) for box in self.boxes]
        self.bands_by_link: dict[str, list[BaseGeometry]] = {link.id: [] for link in facility.links}
        self.stretches: dict[str, list[LinkPolyline]] = {link.id: [] for link in facility.links}

    def route_links(self, links: Iterable[SectorLink], shafts: dict[str, float]) -> None:
        """Route `links`, the most constrained first, then reroute any that overlap.

        Raise SectionBlockedError if a link has no route.
        """
        ordered = sorted(links, key=lambda k: (k.shaft is None, k.kind != "elevator"))
        for link in ordered:
            self._route_link(link, shafts)
        for link in ordered:
            if any(self._iter_overlap_areas(link.id)):
                self._route_link(link, shafts)

    def list_bands(self, excluded_id: str = "") -> list[BaseGeometry]:
        """Return the buffered routes of all links except `excluded_id`."""
        return [
            band
            for link_id, link_bands in self.bands_by_link.items()
            if link_id != excluded_id
            for band in link_bands
        ]

    @cached_property
    def overlap_area(self) -> float:
        """The total overlap between connections. It is cached, so read it only after routing."""
        return sum(sum(self._iter_overlap_areas(link_id)) for link_id in self.bands_by_link)

    def _iter_overlap_areas(self, link_id: str) -> Iterator[float]:
        others = np.array(self.list_bands(link_id), dtype=object)
        return (
            _compute_overlap_areas(others[shapely.intersects(others, b)], b).sum()
            for b in self.bands_by_link[link_id]
        )

    def _route_link(self, link: SectorLink, shafts: dict[str, float]) -> None:
        self.bands_by_link[link.id], self.stretches[link.id] = [], []
        terminals, width = [self.terminals[exit_id] for exit_id in link.exits], get_link_width(link)
        if link.shaft is not None:
            self._route_sector_elevator(link, terminals, shafts[link.id])
        elif len(terminals) == 1:
            lines = [(port, (port[0], self.ground_y)) for port in terminals[0].compute_ports(width)]
            self._add_cheapest_route(link, terminals, width, lines)
        else:
            self._add_cheapest_route(
                link, terminals[:2], width, _iter_routes(terminals[0], terminals[1], width, link)
            )
            for third in terminals[2:]:
                self._add_cheapest_route(
                    link, [third], width, _iter_branch_routes(third, self.stretches[link.id][0])
                )

    def _route_sector_elevator(
        self, link: SectorLink, terminals: list[_LinkTerminal], x: float
    ) -> None:
        for terminal in terminals:
            lines = [
                line
                for port in terminal.compute_ports(LANDING_WIDTH)
                for shift in (0, -1, 1, -2, 2, -3, 3)
                for line in _iter_ramps(port, (x, port[1] + shift * STOREY_HEIGHT))
            ]
            self._add_cheapest_route(link, [terminal], LANDING_WIDTH, lines)
        stops = [landing.points[-1][1] for landing in self.stretches[link.id]]
        tops = [min(stops) - HEADROOM - storeys * STOREY_HEIGHT for storeys in range(4)]
        self._add_cheapest_route(
            link, [], get_link_width(link), [((x, top), (x, max(stops) + 10)) for top in tops]
        )
        self.stretches[link.id].insert(0, self.stretches[link.id].pop())

    def _add_cheapest_route(
        self,
        link: SectorLink,
        terminals: list[_LinkTerminal],
        width: float,
        lines: Iterable[SectionPolyline],
    ) -> None:
        """Record the cheapest of `lines` that avoids all sectors, or raise SectionBlockedError."""
        other_bands = np.array(self.list_bands(link.id), dtype=object)
        best, min_cost = None, math.inf
        for cost, line in sorted(
            (_compute_route_cost(line, terminals, link), line) for line in dict.fromkeys(lines)
        ):
            if cost >= min_cost:
                break
            # Bands and overlaps are slow to make, so crossings alone first rule out what they can.
            centre_line = shapely.linestrings(line)
            if (
                best
                and cost
                + CROSSING_COST * np.count_nonzero(shapely.intersects(other_bands, centre_line))
                > min_cost
            ):
                continue
            if not self._is_clear(line, width, len(terminals)):
                continue
            band = shapely.buffer(centre_line, width / 2 + 2, cap_style="flat")
            crossed_bands = other_bands[shapely.intersects(other_bands, band)]
            if cost + CROSSING_COST * len(crossed_bands) > min_cost:
                continue
            cost += (CROSSING_COST + _compute_overlap_areas(crossed_bands, band)).sum()
            if not terminals:
                # What passes behind a shaft's winch would seem to join it.
                winch = shapely.Point(line[0][0], line[0][1] + 5)
                cost += CROSSING_COST * shapely.dwithin(other_bands, winch, 6).sum()
            if cost < min_cost:
                best, min_cost = (line, band), cost
        if best is None:
            raise SectionBlockedError
        shapely.prepare(best[1])
        self.bands_by_link[link.id].append(best[1])
        self.stretches[link.id].append(
            LinkPolyline(
                points=tuple((round(x, 2), round(y, 2)) for x, y in best[0]),
                width=width,
                exits=tuple(terminal.exit.id for terminal in terminals),
                sectors=tuple(terminal.chamber.sector for terminal in terminals),
            )
        )

    def _is_clear(self, line: SectionPolyline, width: float, port_count: int) -> bool:
        """Return whether `line` stays in the rock and clear of sectors, except at its ports."""
        # Only the last steps to a port may come near a sector.
        clearance, points = width / 2 + SECTOR_CLEARANCE, list(line)
        for end_index, inner_index in ((0, 1), (-1, -2))[:port_count]:
            length = math.dist(line[end_index], line[inner_index])
            if length <= clearance + 0.1:
                return False
            (x, y), (x2, y2), fraction = (
                line[end_index],
                line[inner_index],
                (clearance + 0.1) / length,
            )
            points[end_index] = x + (x2 - x) * fraction, y + (y2 - y) * fraction
        if not port_count and line[0][1] < self.ground_y + STOREY_HEIGHT:
            return False
        xs, ys = zip(*points, strict=True)
        left, top, right, bottom = min(xs), min(ys), max(xs), max(ys)
        x0, y0, x1, y1 = self.rock_bounds
        if not (x0 <= left and y0 <= top and right <= x1 and bottom <= y1):
            return False
        nearby = [
            index
            for index, (x0, y0, x1, y1) in enumerate(self.boxes)
            if x0 - clearance <= right and left <= x1 + clearance
            if y0 - clearance <= bottom and top <= y1 + clearance
        ]
        trimmed_line = shapely.linestrings(points)
        return not any(
            shapely.dwithin(self.sectors[index], trimmed_line, clearance) for index in nearby
        )


def _compute_overlap_areas(bands: NDArray[np.object_], band: BaseGeometry) -> NDArray[np.float64]:
    return np.asarray(shapely.area(shapely.intersection(bands, band)))


def _compute_route_cost(
    line: SectionPolyline, terminals: list[_LinkTerminal], link: SectorLink
) -> float:
    """Return the length of `line` plus penalties for bends, slope and off-centre ports."""
    cost = BEND_COST * (len(line) - 2.0)
    is_vertical = link.kind in ("elevator", "stairwell")
    for (x, y), (x2, y2) in itertools.pairwise(line):
        dx, dy = abs(x2 - x), abs(y2 - y)
        cost += math.hypot(dx, dy)
        if is_vertical:
            cost += 2 * min(dx, dy)
        elif terminals[-1].is_horizontal:
            cost += 0.6 * max(0, dy - 0.6 * dx)
    for terminal, port in zip(terminals, (line[0], line[-1]), strict=False):
        cost += 0.12 * abs(
            port[terminal.is_horizontal] - terminal.chamber.position[terminal.is_horizontal]
        )
    return cost


def _iter_routes(
    first: _LinkTerminal, second: _LinkTerminal, width: float, link: SectorLink
) -> Iterator[SectionPolyline]:
    """Yield candidate routes from `first` to `second`."""
    if first.is_horizontal != second.is_horizontal and link.kind not in ("elevator", "stairwell"):
        for start, goal in itertools.product(
            first.compute_ports(width), second.compute_ports(width)
        ):
            yield from _iter_descents(
                first.offset_port(start, width / 2 + SECTOR_CLEARANCE + 1), start, goal, second
            )
        return
    if first.is_horizontal != second.is_horizontal:
        for start, goal in itertools.product(
            first.compute_ports(width), second.compute_ports(width)
        ):
            yield start, (start[0], goal[1]), goal
            corner = second.offset_port(goal, STUB_LENGTH + width / 2)
            for line in _iter_shaft_routes(start, corner):
                yield *line, goal
        return
    starts, goals = first.compute_ports(width), second.compute_ports(width)
    if first.is_horizontal:
        for start, goal in itertools.product(starts, goals):
            yield from _iter_ramps(start, goal)
        yield from _iter_detours(starts[0], goals[0])
        return
    for x, _ in (*starts, *goals):
        if all(min(ports)[0] <= x <= max(ports)[0] for ports in (starts, goals)):
            yield (x, starts[0][1]), (x, goals[0][1])
    for start, goal in itertools.product(starts, goals):
        if abs(start[0] - goal[0]) > STOREY_HEIGHT or link.kind != "elevator":
            yield from _iter_shaft_routes(start, goal)
    yield from map(_transpose_line, _iter_detours(starts[0][::-1], goals[0][::-1]))


def _iter_ramps(start: Point, goal: Point) -> Iterator[SectionPolyline]:
    """Yield routes that are horizontal, then sloped, then horizontal."""
    (x, y), (x2, y2) = start, goal
    drop, free_length, direction = (
        abs(y2 - y),
        abs(x2 - x) - 2 * STUB_LENGTH,
        math.copysign(1, x2 - x),
    )
    if drop < 0.01:
        yield start, (x2, y)
    elif free_length >= 0:
        for run in (
            min(free_length, 2.2 * drop),
            min(free_length, drop),
            min(free_length, 0.3 * drop),
        ):
            for rank, fraction in enumerate((0.5, 0, 1)):
                # The tiny offset breaks the tie in favour of the middle position.
                bend = x + direction * (STUB_LENGTH + (free_length - run) * fraction)
                yield start, (bend, y), (bend + direction * run * (1 - 0.001 * rank), y2), goal


def _iter_descents(
    stub_end: Point, start: Point, goal: Point, terminal: _LinkTerminal
) -> Iterator[SectionPolyline]:
    """Yield routes that exit through a floor, slope down, and enter the side of a sector."""
    free_length, drop = (
        (stub_end[0] - goal[0]) * SIDE_NORMALS[terminal.exit.side][0] - STUB_LENGTH,
        goal[1] - stub_end[1],
    )
    if free_length >= STUB_LENGTH and drop > 0:
        for run in (
            min(free_length, 1.8 * drop),
            min(free_length, drop),
            min(free_length, 0.4 * drop),
        ):
            yield start, stub_end, terminal.offset_port(goal, STUB_LENGTH + free_length - run), goal
        if drop > free_length:
            yield (
                start,
                (stub_end[0], goal[1] - free_length),
                terminal.offset_port(goal, STUB_LENGTH),
                goal,
            )


def _iter_shaft_routes(start: Point, goal: Point) -> Iterator[SectionPolyline]:
    """Yield routes that are vertical, then sloped, then vertical."""
    return map(_transpose_line, _iter_ramps(start[::-1], goal[::-1]))


def _transpose_line(line: SectionPolyline) -> SectionPolyline:
    return tuple((y, x) for x, y in line)


def _iter_detours(start: Point, goal: Point) -> Iterator[SectionPolyline]:
    """Yield routes that shift to a parallel lane to pass obstacles, and then return."""
    (x, y), (x2, y2) = start, goal
    free_length, direction = abs(x2 - x) - 2 * STUB_LENGTH, math.copysign(1, x2 - x)
    if free_length < 3 * STUB_LENGTH:
        return
    start_x, goal_x = x + direction * STUB_LENGTH, x2 - direction * STUB_LENGTH
    for shift, fraction in itertools.product(range(-7, 8), (0.33, 0.1)):
        lane, run = (y + y2) / 2 + shift * STOREY_HEIGHT, direction * free_length * fraction
        yield start, (start_x, y), (start_x + run, lane), (goal_x - run, lane), (goal_x, y2), goal


def _iter_branch_routes(terminal: _LinkTerminal, main: LinkPolyline) -> Iterator[SectionPolyline]:
    """Yield routes from a third sector's `terminal` to points along the ravine `main`."""
    line = shapely.LineString(main.points)
    ports = terminal.compute_ports(main.width)
    for fraction in (0.5, 0.3, 0.7, 0.12, 0.88):
        ((x, y),) = line.interpolate(fraction, normalized=True).coords
        routes: list[SectionPolyline] = []
        for port in ports:
            bend = terminal.offset_port(port, STUB_LENGTH - 3)
            routes += [(port, bend), (port, bend, (bend[0], y)), (port, bend, (x, bend[1]))]
        bend = terminal.offset_port(ports[0], STUB_LENGTH)
        for shift in (-75, -55, -35, 35, 55, 75):
            if terminal.is_horizontal:
                lane = (bend[0], bend[1] + shift), (x, bend[1] + shift)
            else:
                lane = (bend[0] + shift, bend[1]), (bend[0] + shift, y)
            routes += [(ports[0], bend, lane[0]), (ports[0], bend, *lane)]
        for route in routes:
            if all(math.dist(a, b) > 1 for a, b in itertools.pairwise((*route, (x, y)))):
                yield *route, (x, y)
