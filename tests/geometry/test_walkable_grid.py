"""The walkable grid, compared with a plain search over squares and with shapely."""

import random

import pytest
import shapely
from shapely import affinity

from hullplan.geometry.grid import MAX_OVERHANG, WalkableGrid, list_facing_squares
from hullplan.geometry.rects import DIRECTIONS, Rect

BOUNDS = Rect(-3, 2, 9, 10)


def search_squares(start, free_squares, blocked_pairs):
    reached = [start]
    for x, y in reached:
        for dx, dy in DIRECTIONS:
            square = (x + dx, y + dy)
            is_open = frozenset(((x, y), square)) not in blocked_pairs
            if is_open and square in free_squares and square not in reached:
                reached.append(square)
    return set(reached)


@pytest.mark.parametrize("seed", range(30))
def test_flood_fill_matches_a_search_that_respects_blocked_edges(seed):
    rng = random.Random(seed)
    squares = BOUNDS.list_squares()
    free_squares = rng.sample(squares, 80)
    west, north = rng.sample(squares, seed), rng.sample(squares, seed)
    edges = [((x, y), (x, y + 1)) for x, y in west] + [((x, y), (x + 1, y)) for x, y in north]
    blocked_pairs = {frozenset(((x - 1, y), (x, y))) for x, y in west}
    blocked_pairs |= {frozenset(((x, y - 1), (x, y))) for x, y in north}
    grid = WalkableGrid(BOUNDS, edges)

    reached = grid.flood_fill(
        grid.convert_to_mask(free_squares[:1]), grid.convert_to_mask(free_squares)
    )

    expected = search_squares(free_squares[0], free_squares, blocked_pairs)
    assert set(grid.list_squares(reached)) == expected


def test_a_partition_is_crossed_only_at_its_gap():
    grid = WalkableGrid(Rect(0, 0, 6, 4), [((3, 0), (3, 3))])
    floor_mask = grid.rasterize_box(0, 0, 6, 4)
    start_mask, gap_mask = grid.convert_to_mask([(0, 0)]), grid.convert_to_mask([(3, 3)])

    assert grid.flood_fill(start_mask, floor_mask) == floor_mask
    assert grid.flood_fill(start_mask, floor_mask & ~gap_mask) == grid.rasterize_box(0, 0, 3, 4)
    assert grid.list_neighbours((2, 0), floor_mask) == [(2, 1), (1, 0)]
    assert grid.list_neighbours((3, 3), floor_mask) == [(3, 2), (4, 3), (2, 3)]


@pytest.mark.parametrize("seed", range(10))
def test_shapes_cover_the_squares_that_they_overlap_by_more_than_the_overhang(seed):
    rng = random.Random(seed)
    x, y = rng.uniform(-4, 7), rng.uniform(1, 8)
    shape = affinity.rotate(shapely.box(x, y, x + 3.3, y + 1.4), rng.uniform(0, 180))
    grid = WalkableGrid(BOUNDS)

    expected = [
        (x, y)
        for x, y in BOUNDS.list_squares()
        if shapely.box(x, y, x + 1, y + 1).buffer(-MAX_OVERHANG).intersects(shape)
    ]
    assert expected
    assert grid.list_squares(grid.rasterize_shapes([shape])) == expected


def test_only_a_segment_on_a_grid_line_has_facing_squares():
    assert list_facing_squares(((2, 5), (2, 3))) == [((1, 3), (2, 3)), ((1, 4), (2, 4))]
    assert list_facing_squares(((2.5, 5), (2.5, 3))) == []
