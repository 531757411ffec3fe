"""Layout of one area's diagram: a column for each room, then right-angled routes for links.

Routes run in the channels between rows. Lengths are points.
"""

import itertools
import math
from collections import defaultdict
from typing import NamedTuple

from hullplan.geometry.points import Box, Point
from hullplan.model.base import create_rng
from hullplan.model.ship import Ship, ShipLink

_MOVES_PER_CELL = 220
_BEND_COST = 1.2  # in columns of length

BOX_GAP = 11  # between boxes in a row
_TRACK_SPACING = 5.5  # between lines in a channel
_ROW_CLEARANCE = 6  # from a row to the nearest track

LinkSegment = tuple[int, int, int]  # a chain's index and two consecutive cells of it


class DiagramCell(NamedTuple):
    """A room, a reference to a room of another area, or (without `room`) a passing shaft."""

    row: int  # from 0 at the top
    room: str = ""
    is_external: bool = False


class DiagramGrid(NamedTuple):
    """The cells of one area, with their rows, columns and links."""

    cells: list[DiagramCell]
    columns: list[int]  # of each cell
    chains: list[tuple[ShipLink, list[int]]]  # each link and the cells along it, downwards


def build_diagram_grid(ship: Ship, area_index: int) -> DiagramGrid:
    """Assign each room of an area a column in its deck's row, so links are short and straight."""
    berths = [berth for berth in ship.berths if berth.area == area_index]
    top_deck = max(berth.deck for berth in berths)
    cells = [DiagramCell(top_deck - berth.deck, berth.room) for berth in berths]
    cell_by_room = {cell.room: index for index, cell in enumerate(cells)}
    chains = []
    for link in ship.links:
        endpoints = sorted(
            (cell_by_room[room] for room in link.rooms if room in cell_by_room),
            key=cells.__getitem__,
        )
        if len(endpoints) == 1:
            other = next(room for room in link.rooms if room not in cell_by_room)
            chains.append((link, [endpoints[0], len(cells)]))
            cells.append(DiagramCell(cells[endpoints[0]].row, other, is_external=True))
        elif endpoints:
            crossed_rows = range(cells[endpoints[0]].row + 1, cells[endpoints[1]].row)
            chains.append(
                (
                    link,
                    [
                        endpoints[0],
                        *range(len(cells), len(cells) + len(crossed_rows)),
                        endpoints[1],
                    ],
                )
            )
            cells += map(DiagramCell, crossed_rows)
    pairs = [pair for _, chain in chains for pair in itertools.pairwise(chain)]
    return DiagramGrid(cells, _assign_columns(cells, pairs), chains)


def _assign_columns(cells: list[DiagramCell], pairs: list[tuple[int, int]]) -> list[int]:
    """Return each cell's column, by simulated annealing: swap, shift or reverse a run in a row."""
    rows: dict[int, list[int | None]] = defaultdict(list)
    columns = []
    for cell_index, cell in enumerate(cells):
        columns.append(len(rows[cell.row]))
        rows[cell.row].append(cell_index)
    max_row_length = max(map(len, rows.values()))
    width = max_row_length + 1 if max_row_length < 5 else max_row_length
    for row in rows.values():
        row += [None] * (width - len(row))
    neighbours: list[list[tuple[int, bool]]] = [[] for _ in cells]
    for a, b in pairs:
        neighbours[a].append((b, cells[a].row == cells[b].row))
        neighbours[b].append((a, cells[a].row == cells[b].row))

    def compute_cost(moved_cells: list[int]) -> float:
        total = 0.0
        for index in moved_cells:
            for other, same_row in neighbours[index]:
                if distance := abs(columns[index] - columns[other]) - (1 if same_row else 0):
                    total += (distance + _BEND_COST) / (2 if other in moved_cells else 1)
        return total

    def assign_run(row: list[int | None], start: int, run: list[int | None]) -> None:
        row[start : start + len(run)] = run
        for column, index in enumerate(run, start):
            if index is not None:
                columns[index] = column

    rng, step_count = create_rng("diagram", "columns"), _MOVES_PER_CELL * len(cells)
    for step in range(step_count):
        cell_index = rng.randrange(len(cells))
        row = rows[cells[cell_index].row]
        start, end = sorted((columns[cell_index], rng.randrange(width)))
        if start == end:
            continue
        old_run = row[start : end + 1]
        first, *between, last = old_run
        moves = (
            [last, *between, first],
            [*between, last, first],
            [last, first, *between],
            old_run[::-1],
        )
        moved_cells = [index for index in old_run if index is not None]
        old_cost = compute_cost(moved_cells)
        assign_run(row, start, rng.choice(moves))
        temperature = 2.2 * (1 - step / step_count) ** 1.5
        if compute_cost(moved_cells) - old_cost > -temperature * math.log(1 - rng.random()):
            assign_run(row, start, old_run)
    used_columns = sorted(set(columns))
    return [used_columns.index(column) for column in columns]


class DiagramRouting(NamedTuple):
    """The boxes and link polylines of one panel, and its size."""

    boxes: list[Box]  # of each cell
    lines: list[tuple[ShipLink, list[Point]]]
    size: Point


def route_links(chart: DiagramGrid, box_size: Point, channel_scale: float) -> DiagramRouting:
    """Return the boxes and link routes of `chart`. `channel_scale` widens the channels."""
    spacing, clearance = _TRACK_SPACING * math.sqrt(channel_scale), _ROW_CLEARANCE * channel_scale
    rows = max(cell.row for cell in chart.cells) + 1
    cells, columns = chart.cells, chart.columns
    segments = [
        (chain_index, a, b)
        for chain_index, (_, chain) in enumerate(chart.chains)
        for a, b in itertools.pairwise(chain)
    ]
    # Channel n lies above row n. Neighbours in a row are joined directly, and need none.
    channels: dict[int, list[LinkSegment]] = defaultdict(list)
    for chain_index, a, b in segments:
        if cells[a].row != cells[b].row or abs(columns[a] - columns[b]) > 1:
            is_below = 0 < cells[a].row == rows - 1
            channels[cells[b].row + (1 if is_below else 0)].append((chain_index, a, b))
    ports: dict[tuple[LinkSegment, int], float] = {}
    track_ys: dict[LinkSegment, float] = {}
    tops, y = [], 0.0
    for row in range(rows + 1):
        ports |= _assign_ports(channels[row], columns, box_size[0])
        spans = {
            segment: sorted(ports[segment, columns[end]] for end in segment[1:])
            for segment in channels[row]
        }
        tracks = _assign_tracks(
            {segment: span for segment, span in spans.items() if span[0] != span[1]}
        )
        count = max(tracks.values(), default=-1) + 1
        depth = clearance + spacing * (count - 1) if count else 0
        if row == rows:
            track_ys |= {segment: y + clearance + spacing * tracks[segment] for segment in spans}
            y += depth
            break
        y += max(depth + clearance, 2.4 * clearance) if row else depth + 3
        track_ys |= {segment: y - clearance - spacing * tracks.get(segment, 0) for segment in spans}
        tops.append(y)
        y += box_size[1]
    lefts = [column * (box_size[0] + BOX_GAP) for column in columns]
    boxes = [
        (left, tops[cell.row], left + box_size[0], tops[cell.row] + box_size[1])
        for left, cell in zip(lefts, cells, strict=True)
    ]
    lines: list[tuple[ShipLink, list[Point]]] = [(link, []) for link, _ in chart.chains]
    for segment in segments:
        chain_index, a, b = segment
        points = lines[chain_index][1]
        if segment not in track_ys:
            left, right = sorted((boxes[a], boxes[b]))
            points += [(x, (left[1] + left[3]) / 2) for x in (left[2], right[0])]
            continue
        start, end = ports[segment, columns[a]], ports[segment, columns[b]]
        if points:  # it passes through a row, and may step sideways there
            middle = (boxes[a][1] + boxes[a][3]) / 2
            points += [(points[-1][0], middle), (start, middle)]
        track_y = track_ys[segment]
        edges = [boxes[cell][1 if track_y < boxes[cell][1] else 3] for cell in (a, b)]
        points += [(start, edges[0]), (start, track_y), (end, track_y), (end, edges[1])]
    return DiagramRouting(boxes, lines, (max(lefts) + box_size[0], y + 3))


def _assign_ports(
    segments: list[LinkSegment], columns: list[int], width: float
) -> dict[tuple[LinkSegment, int], float]:
    """Return the x at which each segment meets its column. All differ, so no lines coincide."""
    requests: dict[int, list[tuple[float, LinkSegment]]] = defaultdict(list)
    for segment in segments:
        a, b = columns[segment[1]], columns[segment[2]]
        for source, target in {a: b, b: a}.items():
            # A shorter segment attaches nearer to its other end, so that routes nest.
            requests[source].append((1 / (target - source) if target != source else 0, segment))
    return {
        (segment, column): column * (width + BOX_GAP) + width * (index + 1) / (len(entries) + 1)
        for column, entries in requests.items()
        for index, (_, segment) in enumerate(sorted(entries))
    }


def _assign_tracks(spans: dict[LinkSegment, list[float]]) -> dict[LinkSegment, int]:
    """Assign each segment the lowest track that is free over its span, shortest first."""
    tracks: dict[LinkSegment, int] = {}
    for segment, (start, end) in sorted(spans.items(), key=lambda item: item[1][1] - item[1][0]):
        used_tracks = {
            track
            for other, track in tracks.items()
            if spans[other][0] - _TRACK_SPACING < end and start < spans[other][1] + _TRACK_SPACING
        }
        tracks[segment] = next(track for track in itertools.count() if track not in used_tracks)
    return tracks
