"""Paths, checked against shapely and closed-form areas."""

import math

import pytest
import shapely

from hullplan.geometry import paths

SQUARE = paths.create_rect_path(0, 0, 2, 2)


@pytest.mark.parametrize(
    ("path", "expected_area", "expected_box"),
    [
        (paths.create_rect_path(1, 2, 4, 7), 15, (1, 2, 4, 7)),
        (paths.create_bevelled_rect_path(1, 2, 5, 8, 1), 22, (1, 2, 5, 8)),
        (paths.create_circle_path(3, -1, 2), 4 * math.pi, (1, -3, 5, 1)),
        (paths.create_ellipse_path(1, 1, 3, 2), 6 * math.pi, (-2, -1, 4, 3)),
        (paths.create_symmetric_path([(0, -3), (2, 0)]), 6, (-2, -3, 2, 0)),
    ],
)
def test_closed_shapes_have_the_expected_area_and_box(path, expected_area, expected_box):
    (polygon,) = paths.extract_closed_polygons(path, segments_per_curve=64)

    assert polygon.is_valid
    assert polygon.area == pytest.approx(expected_area, rel=1e-3)
    assert polygon.bounds == pytest.approx(expected_box)
    assert paths.compute_path_box(path) == expected_box


def test_flattening_separates_open_and_closed_subpaths():
    lines = [(0, 0), (1, 0)], [(2, 2), (3, 3), (4, 2)]
    path = paths.create_polylines_path(*lines) + SQUARE

    assert list(paths.iter_flattened_subpaths(path)) == [
        (lines[0], False),
        (lines[1], False),
        ([(0, 0), (2, 0), (2, 2), (0, 2)], True),
    ]
    assert [polygon.area for polygon in paths.extract_closed_polygons(path)] == [4]


def test_sampled_points_include_the_midpoint_of_a_curve():
    assert paths.sample_path_points(((0, 0), (0, 4, 8, 4, 8, 0))) == [(0, 0), (4, 3), (8, 0)]


def test_path_box_ignores_subpath_markers():
    path = paths.create_polylines_path([(5, 20), (6, 21)], [(7, 22), (8, 23)])

    assert paths.compute_path_box(path) == (5, 20, 8, 23)


def test_transform_moves_control_points_and_rounds_to_three_decimals():
    path = paths.transform_path(((1, 0), (1, 1, 2, 2, 3, 3), paths.CLOSE), (1 / 3, 0, 0, 2, 0, 1))

    assert path == ((0.333, 1), (0.333, 3, 0.667, 5, 1, 7), paths.CLOSE)


def test_converted_holes_wind_against_their_shell():
    frame = shapely.box(0, 0, 4, 4) - shapely.box(1, 1, 2, 2)

    shell, hole = paths.extract_closed_polygons(paths.convert_to_path(frame))

    assert (shell.area, hole.area) == (16, 1)
    assert shell.exterior.is_ccw != hole.exterior.is_ccw
