"""Place the captions and checkpoints of a section's connections."""

import itertools
import textwrap
from collections.abc import Iterator

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from hullplan.fonts import FontConfig, load_font_set
from hullplan.geometry.points import Point
from hullplan.layout.section.routing import SectionBlockedError
from hullplan.model.facility import (
    CAPTION_FONT_SIZE,
    CAPTION_LINE_HEIGHT,
    CHECKPOINT_SIZE,
    Checkpoint,
    LinkCaption,
    LinkPolyline,
)

CAPTION_PADDING = 2.5
CAPTION_GAPS = (3, 9, 17, 27, 40, 56)  # from a connection to its caption
_BATCH_SIZE = 32
_ANCHOR_FRACTIONS = np.array((0.5, 0.38, 0.62, 0.26, 0.74, 0.14, 0.86))
_DIRECTIONS = np.array([(0, -1), (0, 1), (1, 0), (-1, 0), (1, -1), (-1, -1), (1, 1), (-1, 1)])


class CaptionPlacer:
    """Places captions and checkpoints so that they avoid sectors, connections and each other."""

    def __init__(
        self,
        rock: BaseGeometry,
        sectors: list[BaseGeometry],
        connections: list[BaseGeometry],
        caverns: list[BaseGeometry],
    ) -> None:
        self.rock = rock
        self.sectors = shapely.STRtree(sectors)
        self.connections = shapely.STRtree(connections)
        self.caverns = shapely.STRtree(caverns)
        self.occupied: list[BaseGeometry] = []

    def place_checkpoint(
        self, points: tuple[Point, ...], clearance: int, offset: float
    ) -> Checkpoint:
        """Place a checkpoint at least `offset` along `points`, or raise SectionBlockedError."""
        line, radius = shapely.LineString(points), CHECKPOINT_SIZE / 2
        for distance in np.arange(radius + offset, line.length, 3):
            centre = line.interpolate(distance)
            box = shapely.box(
                centre.x - radius, centre.y - radius, centre.x + radius, centre.y + radius
            )
            if (
                not len(self.sectors.query(box))
                and not shapely.dwithin(self.occupied, box, 1).any()
            ):
                self.occupied.append(box)
                return Checkpoint(
                    position=(round(centre.x, 2), round(centre.y, 2)), level=clearance
                )
        raise SectionBlockedError

    def place_caption(self, name: str, public_name: str, stretch: LinkPolyline) -> LinkCaption:
        """Place a caption near the middle of `stretch`, or raise SectionBlockedError."""
        fonts = load_font_set(FontConfig())
        line = shapely.LineString(stretch.points)
        anchors = shapely.get_coordinates(line.interpolate(_ANCHOR_FRACTIONS, normalized=True))
        wraps = [tuple(name.replace(", ", ",\n").split("\n")), tuple(textwrap.wrap(name, 12))]
        sizes = np.array(
            [
                (
                    max(
                        fonts.measure_width(text, "body", CAPTION_FONT_SIZE)
                        for text in (*lines, public_name)
                    ),
                    len(lines) * CAPTION_LINE_HEIGHT - 2,
                )
                for lines in wraps
            ]
        )
        wrap, anchor, direction, gap = _CANDIDATES.T
        half_size = sizes[wrap] / 2 + CAPTION_PADDING
        distance = np.array(CAPTION_GAPS)[gap] + stretch.width / 2
        leader_ends = anchors[anchor] + _DIRECTIONS[direction] * distance[:, None]
        centres = leader_ends + _DIRECTIONS[direction] * half_size
        bounds = np.round(np.hstack([centres - half_size, centres + half_size]), 2)
        costs = (
            distance * np.where(direction < 4, 1, 1.6) + 5 * wrap + 1.5 * anchor + 0.1 * direction
        )
        best, min_cost = None, np.inf
        for choice, box in self._iter_free_boxes(bounds, np.argsort(costs, kind="stable")):
            if (cost := costs[choice]) >= min_cost:
                break
            leader = shapely.linestrings([anchors[anchor[choice]], leader_ends[choice]])
            if len(self.sectors.query(leader, "intersects")):
                continue
            if (
                shapely.dwithin(self.occupied, box, 2).any()
                or shapely.crosses(self.occupied, leader).any()
            ):
                continue
            cost += 45 * len(self.caverns.query(box, "intersects"))
            cost += 40 * (len(self.connections.query(leader, "intersects")) - 1)
            if cost < min_cost:
                best, min_cost = (choice, box, leader), cost
        if best is None:
            raise SectionBlockedError
        choice, box, leader = best
        self.occupied += [box, leader]
        x, y = np.round(anchors[anchor[choice]], 2).tolist()
        return LinkCaption(lines=wraps[wrap[choice]], box=box.bounds, target=(x, y))

    def _iter_free_boxes(
        self, bounds: NDArray[np.float64], order: NDArray[np.intp]
    ) -> Iterator[tuple[int, BaseGeometry]]:
        """Yield (index, box), in `order`, for the `bounds` that avoid sectors and connections."""
        for start in range(0, len(order), _BATCH_SIZE):
            choices = order[start : start + _BATCH_SIZE]
            boxes = np.asarray(shapely.box(*bounds[choices].T))
            is_free = np.ones(len(boxes), np.bool_)
            is_free[self.sectors.query(boxes, "dwithin", 3)[0]] = False
            box_indices, band_indices = self.connections.query(boxes)
            is_free[
                box_indices[
                    shapely.intersects(
                        self.connections.geometries[band_indices], boxes[box_indices]
                    )
                ]
            ] = False
            is_free[is_free] = shapely.covers(self.rock, boxes[is_free])
            yield from zip(choices[is_free].tolist(), boxes[is_free], strict=True)


_CANDIDATES = np.array(
    list(
        itertools.product(
            range(2),
            range(len(_ANCHOR_FRACTIONS)),
            range(len(_DIRECTIONS)),
            range(len(CAPTION_GAPS)),
        )
    )
)
