"""Grid squares: rasterisation of polygons, shared walls, and the grid on which tokens walk."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import shapely
from numpy.typing import NDArray

from hullplan.geometry.oriented_boxes import OrientedBox, compute_box_bounds, has_intersection
from hullplan.geometry.points import Point
from hullplan.geometry.rects import DIRECTIONS, Cell, Rect, WallFace, reverse_direction

NO_SPACE = -1  # solid structure, or a square crossed by a diagonal wall
OUTSIDE = -2
MAX_OVERHANG = 0.05  # how far a footprint may extend into a square that is still free
# Positions are rounded when they are stored, so a piece being placed stays inside that limit.
PLACEMENT_OVERHANG = round(MAX_OVERHANG - 0.005, 3)
_GRID_LINE_TOLERANCE = 0.01
_CORNER_OFFSETS_X, _CORNER_OFFSETS_Y = np.array(
    [[0.01, 0.99, 0.01, 0.99], [0.01, 0.01, 0.99, 0.99]]
)


def rasterize_polygons(
    polygons: Sequence[shapely.Polygon], frame: tuple[int, int]
) -> NDArray[np.int32]:
    """Return, for each square, the index of the polygon that contains all of it, or NO_SPACE."""
    indices = np.full(frame[::-1], NO_SPACE, np.int32)
    sizes = zip(shapely.bounds(polygons).tolist(), shapely.area(polygons).tolist(), strict=True)
    for index, ((left, top, right, bottom), area) in enumerate(sizes):
        rows = slice(math.ceil(top), math.floor(bottom))
        columns = slice(math.ceil(left), math.floor(right))
        if (
            area
            == (rows.stop - rows.start) * (columns.stop - columns.start)
            == (right - left) * (bottom - top)
        ):
            indices[rows, columns] = index
            continue
        x = np.arange(columns.start, columns.stop)[None, :, None] + _CORNER_OFFSETS_X
        y = np.arange(rows.start, rows.stop)[:, None, None] + _CORNER_OFFSETS_Y
        inside = shapely.contains_xy(polygons[index], x, y)
        indices[rows, columns][inside.all(axis=-1)] = index
    return indices


def find_shared_walls(indices: NDArray[np.int32]) -> dict[int, dict[int, list[WallFace]]]:
    """Return the straight walls between regions: `result[a][b]` lists those of a that face b."""
    walls: dict[int, dict[int, list[WallFace]]] = defaultdict(lambda: defaultdict(list))
    for grid, tangent, normal in ((indices, (1, 0), (0, 1)), (indices.T, (0, 1), (1, 0))):
        before, after = grid[:-1], grid[1:]
        is_boundary = (before != after) & (before != NO_SPACE) & (after != NO_SPACE)
        pair_codes = np.zeros((len(before), before.shape[1] + 2), np.int64)
        pair_codes[:, 1:-1] = ((before.astype(np.int64) + 3 << 24) + after + 3) * is_boundary
        change = pair_codes[:, 1:] != pair_codes[:, :-1]
        rows, starts = np.nonzero(change & (pair_codes[:, 1:] != 0))
        _, stops = np.nonzero(change & (pair_codes[:, :-1] != 0))
        for row, start, stop, a, b in zip(
            *(
                array.tolist()
                for array in (rows, starts, stops, before[rows, starts], after[rows, starts])
            ),
            strict=True,
        ):
            corner = (start, row + 1) if tangent[0] else (row + 1, start)
            walls[a][b].append(WallFace(corner, tangent, normal, stop - start))
            walls[b][a].append(WallFace(corner, tangent, reverse_direction(normal), stop - start))
    return walls


def list_facing_squares(endpoints: tuple[Point, Point]) -> list[tuple[Cell, Cell]]:
    """Return the pairs of squares on each side of a segment, or [] if it is not on a grid line."""
    (left, right), (top, bottom) = (sorted(axis) for axis in zip(*endpoints, strict=True))
    x, y = round(left), round(top)

    def compute_range(low: float, high: float) -> range:
        return range(math.ceil(low - _GRID_LINE_TOLERANCE), math.floor(high + _GRID_LINE_TOLERANCE))

    if max(abs(left - x), abs(right - x)) <= _GRID_LINE_TOLERANCE:
        return [((x - 1, row), (x, row)) for row in compute_range(top, bottom)]
    if max(abs(top - y), abs(bottom - y)) <= _GRID_LINE_TOLERANCE:
        return [((column, y - 1), (column, y)) for column in compute_range(left, right)]
    return []


def list_ring_edges(ring: Sequence[Point]) -> list[tuple[Point, Point]]:
    return list(zip(ring, (*ring[1:], ring[0]), strict=True))


def find_scanline_crossings(edges: Sequence[tuple[Point, Point]], y: float) -> list[float]:
    """Return the sorted x coordinates at which `edges` cross the horizontal line at `y`."""
    xs = [
        ax + (y - ay) * (bx - ax) / (by - ay)
        for (ax, ay), (bx, by) in edges
        if (ay > y) != (by > y)
    ]
    return sorted(xs)


class WalkableGrid:
    """The squares within `bounds`, which footprints cover and between which a token steps.

    A set of squares is a mask: an integer with one bit per square, row by row. A spare column
    stops shifts from wrapping. No step crosses `blocked_edges`, which lie on grid lines.
    """

    def __init__(self, bounds: Rect, blocked_edges: Iterable[tuple[Point, Point]] = ()) -> None:
        self.left, self.top, self.right, self.bottom = self.bounds = bounds
        self.stride = bounds.width + 1
        self._column_masks = [0]
        for row in range(bounds.height):
            self._column_masks.append(self._column_masks[-1] | 1 << row * self.stride)
        pairs = [pair for edge in blocked_edges for pair in list_facing_squares(edge)]
        # The squares whose west edge, and whose north edge, can be crossed.
        self._open_west_mask = ~self.convert_to_mask(b for a, b in pairs if a[1] == b[1])
        self._open_north_mask = ~self.convert_to_mask(b for a, b in pairs if a[0] == b[0])

    def convert_to_mask(self, squares: Iterable[Cell]) -> int:
        """Return the mask of those `squares` that are within the bounds."""
        return sum(
            1 << (y - self.top) * self.stride + x - self.left
            for x, y in set(squares)
            if self.left <= x < self.right and self.top <= y < self.bottom
        )

    def pack_array(self, array: NDArray[np.bool_]) -> int:
        """Return the mask of `array`, which covers the bounds and is indexed [row, column]."""
        padded = np.zeros((self.bounds.height, self.stride), bool)
        padded[:, :-1] = array
        return int.from_bytes(np.packbits(padded, bitorder="little").tobytes(), "little")

    def unpack_mask(self, mask: int) -> NDArray[np.bool_]:
        """Return `mask` as an array that covers the bounds and is indexed [row, column]."""
        count = self.bounds.height * self.stride
        packed = (mask & (1 << count) - 1).to_bytes(count // 8 + 1, "little")
        bits = np.unpackbits(np.frombuffer(packed, np.uint8), count=count, bitorder="little")
        return bits.reshape(-1, self.stride)[:, :-1].astype(bool)

    def list_squares(self, mask: int) -> list[Cell]:
        """Return the squares of `mask`, row by row."""
        offsets = np.argwhere(self.unpack_mask(mask)).tolist()
        return [(self.left + column, self.top + row) for row, column in offsets]

    def rasterize_shapes(self, shapes: Sequence[shapely.Geometry] | NDArray[np.object_]) -> int:
        """Return the mask of the squares that `shapes` overlap by more than MAX_OVERHANG."""
        candidate_mask = 0
        for bounds in shapely.bounds(shapes).tolist():
            candidate_mask |= self.rasterize_box(*bounds)
        if not candidate_mask:
            return 0
        covered = self.unpack_mask(candidate_mask)
        rows, columns = np.nonzero(covered)
        x, y, margin = columns + self.left, rows + self.top, MAX_OVERHANG
        cores = shapely.box(x + margin, y + margin, x + 1 - margin, y + 1 - margin)
        _, hits = shapely.STRtree(cores).query(shapes, "intersects")
        covered[:] = False
        covered[rows[hits], columns[hits]] = True
        return self.pack_array(covered)

    def rasterize_box(self, left: float, top: float, right: float, bottom: float) -> int:
        """Return the mask of the squares that a box overlaps by more than PLACEMENT_OVERHANG."""
        x0, y0 = (
            math.trunc(left + PLACEMENT_OVERHANG - self.left),
            math.trunc(top + PLACEMENT_OVERHANG - self.top),
        )
        x1, y1 = (
            math.ceil(right - PLACEMENT_OVERHANG) - self.left,
            math.ceil(bottom - PLACEMENT_OVERHANG) - self.top,
        )
        if x0 < 0 or y0 < 0 or x1 >= self.stride or y1 >= len(self._column_masks):
            x0, y0 = max(x0, 0), max(y0, 0)
            x1, y1 = min(x1, self.stride - 1), min(y1, len(self._column_masks) - 1)
        if x1 <= x0 or y1 <= y0:
            return 0
        return ((1 << x1 - x0) - 1) * self._column_masks[y1 - y0] << y0 * self.stride + x0

    def rasterize_oriented_box(self, shape: OrientedBox) -> int:
        left, top, right, bottom = compute_box_bounds(shape)
        half_size = 0.5 - PLACEMENT_OVERHANG
        return sum(
            self.rasterize_box(x, y, x + 1, y + 1)
            for y in range(math.floor(top), math.ceil(bottom))
            for x in range(math.floor(left), math.ceil(right))
            if has_intersection(shape, (x + 0.5, y + 0.5, half_size, half_size, 1, 0))
        )

    def rasterize_disc(self, x: float, y: float, radius: float) -> int:
        mask = 0
        for row in range(math.floor(y - radius), math.ceil(y + radius)):
            y_distance = max(row + PLACEMENT_OVERHANG - y, y - row - 1 + PLACEMENT_OVERHANG, 0)
            if y_distance < radius:
                half_chord = math.sqrt(radius**2 - y_distance**2)
                mask |= self.rasterize_box(x - half_chord, row, x + half_chord, row + 1)
        return mask

    def rasterize_interior(self, ring: Sequence[Point]) -> int:
        """Return the mask of the squares that lie wholly inside `ring`."""
        edges = list_ring_edges(ring)
        xs, ys = zip(*ring, strict=True)
        if len(ring) == 4 and all(ax == bx or ay == by for (ax, ay), (bx, by) in edges):
            return self.rasterize_box(
                math.ceil(min(xs)), math.ceil(min(ys)), max(xs) // 1, max(ys) // 1
            )
        mask = 0
        edges = [edge for edge in edges if edge[0][1] != edge[1][1]]
        for y in range(math.ceil(min(ys)), math.floor(max(ys))):
            row_mask = -1
            for scan_y in (y + 1e-7, y + 1 - 1e-7):
                crossing_xs = find_scanline_crossings(edges, scan_y)
                scanline_mask = 0
                for start, end in zip(crossing_xs[::2], crossing_xs[1::2], strict=True):
                    scanline_mask |= self.rasterize_box(
                        math.ceil(start - 1e-5), y, (end + 1e-5) // 1, y + 1
                    )
                row_mask &= scanline_mask
            mask |= row_mask
        for u, v in ring:
            if u % 1 and v % 1:
                mask &= ~self.rasterize_box(u // 1, v // 1, u // 1 + 1, v // 1 + 1)
        return mask

    def list_neighbours(self, square: Cell, free_mask: int) -> list[Cell]:
        """Return the squares of `free_mask` that are one step from `square`."""
        reached = self.dilate(self.convert_to_mask([square])) & free_mask
        neighbours = ((square[0] + dx, square[1] + dy) for dx, dy in DIRECTIONS)
        return [other for other in neighbours if self.convert_to_mask([other]) & reached]

    def dilate(self, mask: int) -> int:
        """Return `mask` with the squares that are one step from it added."""
        stride, west, north = self.stride, self._open_west_mask, self._open_north_mask
        horizontal_mask = (mask << 1) & west | (mask & west) >> 1
        return mask | horizontal_mask | (mask << stride) & north | (mask & north) >> stride

    def flood_fill(self, start_mask: int, free_mask: int) -> int:
        """Return the squares of `free_mask` that are connected to `start_mask`."""
        reached, run_mask = start_mask & free_mask, free_mask & self._open_west_mask
        while True:
            expanded = self.dilate(reached) & free_mask
            # The sum carries eastwards along each row, so a whole run is crossed in one step.
            expanded |= (((expanded << 1 & run_mask) + run_mask) ^ run_mask) & run_mask
            if expanded == reached:
                return reached
            reached = expanded
