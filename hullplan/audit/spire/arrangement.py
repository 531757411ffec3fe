"""Check that a station's spires and bridges form its arrangement (C15)."""

import itertools
from collections import Counter
from collections.abc import Iterator

import shapely

from hullplan.audit import graphs
from hullplan.audit.site_index import SiteIndex, Violation
from hullplan.audit.spire.stacks import (
    DetectedSpire,
    detect_bridges,
    detect_spires,
    format_spire_title,
    get_spire_id,
)
from hullplan.model.station import GRID_BRIDGE_HEIGHT_COUNT, Elevation

_SpirePair = tuple[int, int]


def find_arrangement_faults(site_index: SiteIndex) -> Iterator[Violation]:
    allocation = site_index.programme.spires
    if not (allocation and allocation.arrangement):
        return
    arrangement, spires = allocation.arrangement, detect_spires(site_index)
    if (choice := site_index.site.brief.arrangement) not in (None, arrangement):
        yield Violation(f"the arrangement is a {arrangement}, but a {choice} was chosen")
    bridge_counts = Counter(
        bridge.spire_pair for bridge in detect_bridges(site_index, spires) if bridge.spire_pair
    )
    centres = [spire[-1].shape.centroid for spire in spires]
    axes = {
        abs(centres[a].y - centres[b].y) > abs(centres[a].x - centres[b].x)
        for a, b in bridge_counts
    }
    if arrangement == "row":
        if True in axes:
            yield Violation("the spires of a row are joined from north to south")
    elif len(axes) < 2:
        yield Violation(f"the spires of a {arrangement} stand in one line")
    elif arrangement == "ring" and not _is_ring(len(spires), sorted(bridge_counts)):
        yield Violation("the bridges do not form one ring through the spires")
    elif arrangement == "grid":
        yield from _find_grid_faults(site_index, spires, bridge_counts)


def _is_ring(spire_count: int, pairs: list[_SpirePair]) -> bool:
    """Return whether `pairs` form one cycle, with a single spur if `spire_count` is odd."""
    degrees = Counter(itertools.chain(*pairs))
    expected = [1, *[2] * (spire_count - 2), 3] if spire_count % 2 else [2] * spire_count
    return sorted(degrees.values()) == expected and graphs.compute_cycle_rank(pairs) == 1


def _find_grid_faults(
    site_index: SiteIndex, spires: list[DetectedSpire], bridge_counts: Counter[_SpirePair]
) -> Iterator[Violation]:
    for figure in (figure for figure in site_index.site.figures if isinstance(figure, Elevation)):
        if not all(tower.has_flat_roof for tower in figure.towers):
            yield Violation("a tower of a grid has no flat roof")
        columns, rows = (sorted({t.position[axis] for t in figure.towers}) for axis in (0, 1))
        spire_by_cell = {
            (column, row): index
            for (column, x), (row, y) in itertools.product(enumerate(columns), enumerate(rows))
            for index, spire in enumerate(spires)
            if shapely.contains_xy(spire[0].shape, x, y)
        }
        for (column, row), a in spire_by_cell.items():
            neighbours = ((column + 1, row), (column, row + 1))
            for b in (spire_by_cell[cell] for cell in neighbours if cell in spire_by_cell):
                min_count = min(GRID_BRIDGE_HEIGHT_COUNT, len(spires[a]), len(spires[b]))
                if (count := bridge_counts[min(a, b), max(a, b)]) < min_count:
                    yield Violation(
                        f"{format_spire_title(spires[a])} and {format_spire_title(spires[b])} "
                        f"have {count} bridges, but neighbours in a grid have {min_count}",
                        get_spire_id(spires[a]),
                        get_spire_id(spires[b]),
                    )
