"""The enclosed shafts beside the lobby, and the vestibules of links to other areas (S19)."""

import itertools
from typing import NamedTuple

from hullplan.geometry.rects import Cell, Rect
from hullplan.layout.ship.area import format_shaft_id
from hullplan.layout.ship.fitted.demands import FORE
from hullplan.layout.ship.fitted.planform import SHAFT_DEPTH, Planform
from hullplan.layout.ship.requirements import AreaRequirements
from hullplan.model.ship import LinkKind, ShipLink

_VERTICAL_KINDS: tuple[LinkKind, ...] = ("stairwell", "elevator", "hatchway")
# The side of each shaft and its offset along the lobby, by the number of shafts.
_SHAFT_POSITIONS = ((), ((-1, 1),), ((-1, 1), (1, 1)), ((-1, 1), (1, 0), (1, 2)))


class ShaftCell(NamedTuple):
    """A connector and its landing. x is from the stern, and y from the centre line."""

    shaft_id: str
    kind: LinkKind
    box: Rect
    footprint: Rect  # of the connector
    direction: Cell  # from its door to its far wall


def plan_shared_shafts(
    area: AreaRequirements, planform: Planform, area_id: str
) -> dict[int, list[ShaftCell]]:
    """Return the shaft cells of each deck: one shaft for each kind of vertical link."""
    spans: dict[LinkKind, range] = {}
    for kind in _VERTICAL_KINDS:
        ends = [
            area.rooms[i].deck for a, b, link in area.links if link.kind == kind for i in (a, b)
        ]
        if ends:
            spans[kind] = range(min(ends), max(ends) + 1)
    numbers = sorted({requirement.deck for requirement in area.rooms})
    # Edits may have removed every link between two decks.
    for lower, upper in itertools.pairwise(numbers):
        if not any(lower in span and upper in span for span in spans.values()):
            spans["elevator"] = range(numbers[0], numbers[-1] + 1)
    cells: dict[int, list[ShaftCell]] = {number: [] for number in numbers}
    for (kind, span), (side, offset) in zip(
        spans.items(), _SHAFT_POSITIONS[len(spans)], strict=True
    ):
        door_corner = planform.lobby_x + offset, side * planform.lobby_half_breadth
        cell = _create_cell(f"{area_id}{kind}", kind, door_corner, (0, side))
        for number in cells.keys() & span:
            cells[number].append(cell)
    return cells


def plan_vestibule(link: ShipLink, direction: int, end_x: int) -> ShaftCell:
    """Return the cell of `link` to another area, at the end of a deck's corridor."""
    door_x = end_x - SHAFT_DEPTH if direction == FORE else end_x + SHAFT_DEPTH
    return _create_cell(format_shaft_id(link), link.kind, (door_x, -1), (direction, 0))


def _create_cell(shaft_id: str, kind: LinkKind, door_corner: Cell, direction: Cell) -> ShaftCell:
    """Return a cell two squares wide that extends in `direction` from `door_corner`."""
    (x, y), (dx, dy) = door_corner, direction

    def create_rect(start: int, stop: int, width: int) -> Rect:
        return Rect.from_corners(
            (x + dx * start, y + dy * start),
            (x + dx * stop + abs(dy) * width, y + dy * stop + abs(dx) * width),
        )

    if kind != "hatchway":
        box, footprint = create_rect(0, SHAFT_DEPTH, 2), create_rect(1, SHAFT_DEPTH, 2)
    else:
        depth = SHAFT_DEPTH if dx else 2
        box, footprint = create_rect(0, depth, 2), create_rect(depth - 1, depth, 1)
    return ShaftCell(shaft_id, kind, box, footprint, direction)
