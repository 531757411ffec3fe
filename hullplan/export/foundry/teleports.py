"""Find the squares that teleport a token between levels and across seams.

A region has one destination and a token lands anywhere in it, so both cover only free squares.
"""

import itertools
import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from hullplan.export.splitting import ScenePart
from hullplan.geometry.grid import NO_SPACE, WalkableGrid, rasterize_polygons
from hullplan.geometry.rects import Rect
from hullplan.model.site import Connector, Level, compute_footprints
from hullplan.model.view import View
from hullplan.model.walls import list_floor_obstacles

SquareBox = tuple[int, int, int, int]  # left, top, right, bottom

_MAX_SEAM_LENGTH = 3  # squares; limits a token's sideways drift
_OUTSIDE = ""


class RegionLocation(NamedTuple):
    """A box of whole squares on a level."""

    level: str
    box: SquareBox


class Teleport(NamedTuple):
    """A one-way link between two regions."""

    name: str
    start: RegionLocation
    destination: RegionLocation
    is_disabled: bool  # concealed, guarded or high security
    is_visible: bool  # shown when a connector has several stops
    is_upward: bool


class TokenFloorGrid:
    """Look up the squares of a level on which a token can stand."""

    def __init__(self, view: View, level: Level) -> None:
        self.level = level
        self.grid = grid = WalkableGrid(Rect(0, 0, *level.frame))
        self.space_indices = rasterize_polygons(
            [space.to_polygon() for space in level.spaces], level.frame
        )
        solid_props = [p for p in level.props if view.symbols[p.symbol].bulk in ("solid", "tall")]
        self.solid_mask = grid.rasterize_shapes(
            [*compute_footprints(solid_props, view.symbols), *list_floor_obstacles(level)]
        )
        self.hull_mask = grid.rasterize_shapes([shell.to_polygon() for shell in level.hull])

    def find_free_space(self, x: int, y: int) -> str | None:
        """Return the id of the square's space, "" for open ground, or None if it is not free."""
        square_mask = self.grid.convert_to_mask([(x, y)])
        if not square_mask & ~self.solid_mask:
            return None
        if (space_index := int(self.space_indices[y, x])) != NO_SPACE:
            return self.level.spaces[space_index].id
        is_open = self.level.kind == "floor" and not square_mask & self.hull_mask
        return _OUTSIDE if is_open else None


def build_teleports(floors: Mapping[str, TokenFloorGrid]) -> list[Teleport]:
    """Return a teleport for each connector stop between the levels of `floors`."""
    connectors = {
        connector.id: (connector, f.level)
        for f in floors.values()
        for connector in f.level.connectors
    }
    stops = {
        id: _list_direct_stops(connector, level, connectors)
        for id, (connector, level) in connectors.items()
    }
    locations: dict[tuple[str, str], RegionLocation] = {}
    for floor in floors.values():
        occupied_squares = {
            square
            for connector in floor.level.connectors
            for square in _compute_connector_box(connector).list_squares()
        }
        for connector in floor.level.connectors:
            boxes = _allocate_stop_boxes(
                connector, len(stops[connector.id]), floor, occupied_squares
            )
            for stop, box in zip(stops[connector.id], boxes, strict=True):
                locations[connector.id, stop] = RegionLocation(floor.level.id, box)
    teleports = []
    for (id, stop), start in locations.items():
        (connector, level), (other, other_level) = connectors[id], connectors[stop]
        rise = other_level.height - level.height
        direction = "up " if rise > 0 else "down " if rise < 0 else ""
        destination_name = other_level.public_name or other_level.name
        teleports.append(
            Teleport(
                name=f"{connector.kind.capitalize()} {direction}to {destination_name}",
                start=start,
                destination=locations.get(
                    (stop, id), RegionLocation(other_level.id, _compute_connector_box(other))
                ),
                is_disabled=_is_restricted(connector) or other.security == 3,
                is_visible=len(stops[id]) > 1 and not _is_restricted(connector),
                is_upward=rise > 0,
            )
        )
    return teleports


def iter_seam_boxes(floor: TokenFloorGrid, part: ScenePart) -> Iterator[SquareBox]:
    """Yield short runs of free squares along the cut edges of `part`."""
    left, top, right, bottom = part.box
    columns, rows = floor.level.frame
    seam_columns = [x for x, is_cut in ((left, left > 0), (right - 1, right < columns)) if is_cut]
    seam_rows = [y for y, is_cut in ((top, top > 0), (bottom - 1, bottom < rows)) if is_cut]
    edges = [[(x, y) for y in range(top, bottom)] for x in seam_columns]
    edges += [[(x, y) for x in range(left, right) if x not in seam_columns] for y in seam_rows]
    for edge in edges:
        for space, squares in itertools.groupby(
            edge, lambda square: floor.find_free_space(*square)
        ):
            while space is not None and (run := list(itertools.islice(squares, _MAX_SEAM_LENGTH))):
                yield (*run[0], run[-1][0] + 1, run[-1][1] + 1)


def _is_restricted(connector: Connector) -> bool:
    return connector.secret or connector.security == 3 or connector.clearance is not None


def _list_direct_stops(
    connector: Connector, level: Level, connectors: Mapping[str, tuple[Connector, Level]]
) -> list[str]:
    """Return the destination ids, highest first, without those reached through a nearer one."""
    partners = [connectors[id] for id in connector.destination_ids if id in connectors]

    def is_beyond(destination: Connector, height: float) -> bool:
        low, high = sorted((level.height, height))
        return any(
            low < stop_level.height < high
            and destination.id in intermediate.destination_ids
            and not _is_restricted(intermediate)
            for intermediate, stop_level in partners
        )

    partners.sort(key=lambda pair: -pair[1].height)
    return [
        destination.id
        for destination, stop_level in partners
        if not is_beyond(destination, stop_level.height)
    ]


def _allocate_stop_boxes(
    connector: Connector, count: int, floor: TokenFloorGrid, occupied_squares: set[tuple[int, int]]
) -> list[SquareBox]:
    """Return `count` boxes: strips of `connector`, or else free squares beside it."""
    box = left, top, right, bottom = _compute_connector_box(connector)
    if count <= bottom - top:
        cuts = [top + (bottom - top) * i // max(1, count) for i in range(count + 1)]
        return [(left, a, right, b) for a, b in itertools.pairwise(cuts)]
    nearby_squares = box.expand(count).list_squares()
    free_squares = [
        position
        for position in nearby_squares
        if position not in occupied_squares and floor.find_free_space(*position) == connector.space
    ]
    free_squares.sort(
        key=lambda position: math.dist((position[0] + 0.5, position[1] + 0.5), connector.position)
    )
    # Stops that find no square of their own share one, and a token there is offered each.
    squares = list(itertools.islice(itertools.cycle([*box.list_squares(), *free_squares]), count))
    occupied_squares.update(squares)
    return [(x, y, x + 1, y + 1) for x, y in squares]


def _compute_connector_box(connector: Connector) -> Rect:
    return Rect.from_shape(connector.to_polygon())
