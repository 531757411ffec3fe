"""Tram lines, their stations, and the chosen state of tramways (F17)."""

import itertools
import math
import string
from collections.abc import Iterator

from hullplan.model.facility import Blockage
from hullplan.model.marks import KeyPassage
from hullplan.rules.facility.drop import SectorDie
from hullplan.rules.facility.links import SectorLinkBuilder
from hullplan.rules.tables import Roller

# By value of the option `trams`: the link's name, whether it is locked, and its blockage.
TRAM_STATES: dict[str, tuple[str, bool, Blockage]] = {
    "clear": ("Tramway", False, ""),
    "locked": ("Tramway, station locked", True, ""),
    "broken": ("Tramway, tram broken", False, "broken tram"),
    "obstructed": ("Tramway, path obstructed", False, "obstruction"),
}

TramRoute = list[SectorDie]  # the stations of one line, in order


def apply_tram_state(links: list[SectorLinkBuilder], state: str, roller: Roller) -> None:
    """Give every tramway in `links` the `state`, which is a key of TRAM_STATES."""
    for link in (link for link in links if link.kind == "tramway"):
        name, link.locked, link.blocked_by = TRAM_STATES[state]
        link.name = f"{name}, through cavern" if link.cavern else name
        roller.log_result("F17", f"Link {link.title}", link.name, "chosen")


def join_tram_lines(links: list[SectorLinkBuilder], roller: Roller) -> dict[str, TramRoute]:
    """Set `line` on each tramway in `links`, and return each line's stations by its letter.

    Routes that end at one sector are joined there, the straightest pair first. No line visits
    a sector twice.
    """
    tramways = [link for link in links if link.kind == "tramway"]
    routes = [list(link.endpoints) for link in tramways]
    while junctions := list(_iter_junctions(routes)):
        _, first, second, joined = max(junctions, key=lambda junction: junction[0])
        routes = [route for route in routes if route is not first and route is not second]
        routes.append(joined)
    routes = [route if route[0].number < route[-1].number else route[::-1] for route in routes]
    routes.sort(key=lambda route: (-len(route), [station.number for station in route]))
    lines = dict(zip(_iter_line_letters(), routes, strict=False))
    for letter, route in lines.items():
        for pair in itertools.pairwise(route):
            _find_tramway(tramways, pair).line = letter
        stations = ", ".join(station.title for station in route)
        roller.log_result("F17", f"Line {letter}", f"calls at {stations}")
    return lines


def _iter_junctions(
    routes: list[TramRoute],
) -> Iterator[tuple[float, TramRoute, TramRoute, TramRoute]]:
    """Yield the angle, both routes and their concatenation for each pair with a common terminus."""
    for first, second in itertools.combinations(routes, 2):
        if len(set(first) & set(second)) != 1:
            continue
        for head, tail in itertools.product((first, first[::-1]), (second, second[::-1])):
            if head[-1] is tail[0]:
                x, y = tail[0].position
                inbound, outbound = (
                    math.atan2(station.die.y - y, station.die.x - x)
                    for station in (head[-2], tail[1])
                )
                angle = abs(math.remainder(inbound - outbound, math.tau))
                yield angle, first, second, head + tail[1:]


def _iter_line_letters() -> Iterator[str]:
    for length in itertools.count(1):
        yield from map("".join, itertools.product(string.ascii_uppercase, repeat=length))


def _find_tramway(
    links: list[SectorLinkBuilder], stations: tuple[SectorDie, SectorDie]
) -> SectorLinkBuilder:
    return next(k for k in links if k.kind == "tramway" and set(k.endpoints) == set(stations))


def build_line_passage(letter: str, route: TramRoute, links: list[SectorLinkBuilder]) -> KeyPassage:
    """Return the referee's list of the stations on `route`, with its locks and blockages."""
    stations = ", ".join(f"{s.number:02} {s.table_row.result}" for s in route)
    problems = []
    for pair in itertools.pairwise(route):
        link = _find_tramway(links, pair)
        problems += [
            f"The station at Sector {number:02} on {link.title} is locked: the tram halts there "
            f"only for clearance {level}."
            for number, level in link.clearances.items()
        ]
        if link.blocked_by:
            obstacle = "a dead tram" if link.blocked_by == "broken tram" else "fallen rock"
            problems.append(f"On {link.title} it crashes into {obstacle}, unless it is stopped.")
    sentences = [f"Stations: {stations}.", *(problems or ["The whole line is clear."])]
    if len(route) > 2:
        sentences.append("Riders need not change: a bypass joins a sector's two platforms.")
    return KeyPassage(section="Tram lines", heading=f"Line {letter}", text=" ".join(sentences))
