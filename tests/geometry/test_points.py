"""Outlines, boxes, transforms and buffers, checked against shapely."""

import itertools
import math

import numpy as np
import pytest
import shapely
from shapely import affinity

from hullplan.geometry import points, transforms
from hullplan.geometry.polygons import buffer_mitred


def test_mirrored_outline_does_not_repeat_points_on_the_axis():
    assert points.mirror_outline([(0, 0), (2, 1), (1, 3)]) == [
        (0, 0),
        (2, 1),
        (1, 3),
        (-1, 3),
        (-2, 1),
    ]


def test_arc_runs_clockwise_from_the_x_axis():
    arc = points.compute_arc_points((1, 1), 2, 0, math.pi, segment_count=2)

    np.testing.assert_allclose(arc, [(3, 1), (1, 3), (-1, 1)], atol=1e-12)


def test_centred_box_expands_on_every_side():
    assert points.expand_box(points.compute_centred_box((5, 1), (4, 2)), 1) == (2, -1, 8, 3)


def test_box_intersection_matches_shapely():
    boxes = [(0, 0, 4, 4), (1, 1, 2, 3), (3, -1, 6, 2), (4, 0, 5, 4), (0, 7, 1, 8)]
    for first, second in itertools.product(boxes, repeat=2):
        overlap = points.intersect_boxes(first, second)
        expected = shapely.box(*first) & shapely.box(*second)

        assert points.is_box_empty(overlap) == (expected.area == 0)
        if expected.area:
            assert overlap == expected.bounds


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("rotation_degrees", [0, 30, 90, -135])
def test_placement_mirrors_scales_rotates_then_translates(rotation_degrees, mirror):
    box = (1, 2, 4, 3)
    expected = affinity.scale(shapely.box(*box), -2 if mirror else 2, 2, origin=(0, 0))
    expected = affinity.translate(affinity.rotate(expected, rotation_degrees, (0, 0)), 5, -7)

    matrix = transforms.create_placement_matrix((5, -7), rotation_degrees, 2, mirror)
    corners = transforms.transform_points(shapely.get_coordinates(shapely.box(*box)), matrix)

    np.testing.assert_allclose(corners, shapely.get_coordinates(expected), atol=1e-9)
    assert transforms.compute_transformed_box(box, matrix) == pytest.approx(expected.bounds)


def test_composed_matrix_applies_the_inner_one_first():
    matrix = transforms.compose_matrices(transforms.create_rotation_matrix(90), (1, 0, 0, 1, 3, 0))

    assert transforms.transform_points(np.array([1.0, 0]), matrix) == pytest.approx([0, 4])


def test_mitred_buffer_has_sharp_corners_and_flat_ends():
    assert buffer_mitred(shapely.box(0, 0, 2, 2), 1).equals(shapely.box(-1, -1, 3, 3))
    assert buffer_mitred(shapely.LineString([(0, 0), (4, 0)]), 1).equals(shapely.box(0, -1, 4, 1))
