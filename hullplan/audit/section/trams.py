"""Check a facility's tram lines, and that battle maps show locks and blockages (F17)."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator

import shapely

from hullplan.audit.site_index import SiteIndex, Violation
from hullplan.model.facility import BLOCKAGE_SYMBOLS, Facility, Section, Sector

TRANSPORT_HUB_ROW = 11
MIN_TRAMWAY_LENGTH = 40  # F9
MAX_HUB_TRAMWAY_LENGTH = 160
SECTOR_RADIUS = 12
MAX_TRAMWAY_SLOPE_DEGREES = 60
_TRAMWAY_DIE_PAIRS = ((20, 20), (12, 20), (10, 20), (8, 20), (4, 20))  # F8
_LOCK_SYMBOL = "platform_shutter"


def find_line_faults(facility: Facility, section: Section) -> Iterator[Violation]:
    """Check that the lines cover each tramway once, and serve each Transport Hub that they can."""
    if facility.tram_lines is None:
        return
    sector_ids = {e.id: sector.id for sector in facility.sectors for e in sector.exits}
    letters = {route.link: route.line for route in section.routes}
    tramways = Counter(
        (letters.get(link.id, ""), *sorted(sector_ids[name] for name in link.exits))
        for link in facility.links
        if link.kind == "tramway"
    )
    legs = Counter(
        (line.letter, *sorted(pair))
        for line in facility.tram_lines
        for pair in itertools.pairwise(line.sector_ids)
    )
    for _, *ids in tramways - legs:
        yield Violation(f"the tramway between {' and '.join(ids)} is not shown on its line", *ids)
    for letter, *ids in legs - tramways:
        yield Violation(f"line {letter} has no tramway between {' and '.join(ids)}", *ids)
    for first, second in itertools.combinations(facility.tram_lines, 2):
        shared_ids = set(first.sector_ids) & set(second.sector_ids)
        termini = [{*line.sector_ids[:1], *line.sector_ids[-1:]} for line in (first, second)]
        if len(shared_ids) == 1 and shared_ids <= termini[0] & termini[1]:
            yield Violation(f"lines {first.letter} and {second.letter} meet, but are not joined")
    station_ids = {name for _, *ids in tramways for name in ids}
    for hub in () if "connection" in facility.user_tables else facility.sectors:
        is_unserved = hub.row == TRANSPORT_HUB_ROW and hub.id not in station_ids
        if is_unserved and any(_allows_tramway(facility, hub, s) for s in facility.sectors):
            yield Violation(f"{hub.id} is a Transport Hub with no tram, but could have one", hub.id)


def _allows_tramway(facility: Facility, first: Sector, second: Sector) -> bool:
    """Return whether the two dice give a plausible tramway (F8, F9) that crosses no sector."""
    start, end = (first.die.x, first.die.y), (second.die.x, second.die.y)
    slope = math.degrees(math.atan2(abs(end[1] - start[1]), abs(end[0] - start[0])))
    return (
        tuple(sorted((first.die.sides, second.die.sides))) in _TRAMWAY_DIE_PAIRS
        and MIN_TRAMWAY_LENGTH <= math.dist(start, end) <= MAX_HUB_TRAMWAY_LENGTH
        and slope <= MAX_TRAMWAY_SLOPE_DEGREES
        and all(
            shapely.LineString([start, end]).distance(shapely.Point(other.die.x, other.die.y))
            > SECTOR_RADIUS
            for other in facility.sectors
            if other is not first and other is not second
        )
    )


def find_unshown_states(site_index: SiteIndex) -> Iterator[Violation]:
    """Yield a fault for each locked station or blockage that is on no battle map."""
    facility = site_index.programme.facility
    levels = site_index.site.levels
    placed = {(prop.space, prop.symbol) for level in levels for prop in level.props}
    placed |= {(level.id, prop.symbol) for level in levels for prop in level.props}
    for link in (link for link in facility.links if link.kind == "tramway") if facility else ():
        platforms = [site_index.connectors[e] for e in link.exits if e in site_index.connectors]
        for platform in platforms:
            if platform.clearance is not None and (platform.space, _LOCK_SYMBOL) not in placed:
                yield Violation(f"the locked station of {link.id} has no shutter", platform.id)
        location_ids = [link.level_id, *(platform.space for platform in platforms)]
        symbol = BLOCKAGE_SYMBOLS.get(link.blocked_by)
        if symbol and placed.isdisjoint((name, symbol) for name in location_ids):
            yield Violation(f"the {link.blocked_by} of {link.id} is on no battle map", link.id)
