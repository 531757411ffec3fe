"""Floor materials as tiles of seams and shading that can be drawn over any colour."""

import functools
import itertools
import math
import random
from collections.abc import Callable

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.paths import (
    Path,
    convert_to_path,
    create_bevelled_rect_path,
    create_line_path,
    create_polygon_path,
    create_rect_path,
    join_paths,
)
from hullplan.geometry.points import compute_polar_point
from hullplan.geometry.polygons import extract_parts
from hullplan.render.drawing import Group, Item, Stamp, StampInstance
from hullplan.render.painter import create_stamp
from hullplan.render.plan.scene import PlanScene
from hullplan.themes.theme import FloorMaterial, ThemeElement

TILE_SIZE = 4
_HALF_TILE = TILE_SIZE // 2
_TILE_SQUARES = list(itertools.product(range(-_HALF_TILE, _HALF_TILE), repeat=2))

_TilePattern = list[tuple[ThemeElement, Path]]


def draw_material(scene: PlanScene, material: FloorMaterial, area: BaseGeometry) -> list[Item]:
    """Tile `area` with `material`, aligned to the grid."""
    if material == "none" or area.is_empty:
        return []
    tiles = [_create_tile_stamp(scene, material, variant) for variant in range(3)]
    groups: list[Item] = []
    for part in extract_parts(area):
        left, top, right, bottom = part.bounds
        columns = range(math.floor(left), math.ceil(right), TILE_SIZE)
        rows = range(math.floor(top), math.ceil(bottom), TILE_SIZE)
        corners = list(itertools.product(columns, rows))
        xs, ys = np.transpose(corners)
        shapely.prepare(part)
        hits = shapely.intersects(
            part, shapely.box(xs + 0.01, ys + 0.01, xs + TILE_SIZE - 0.01, ys + TILE_SIZE - 0.01)
        )
        instances = tuple(
            StampInstance(
                tiles[(x * 7 + y * 5 + x * y // 16) % 3], (x + _HALF_TILE, y + _HALF_TILE)
            )
            for x, y in itertools.compress(corners, hits)
        )
        groups.append(Group(instances, clip=convert_to_path(part)))
    return groups


def _create_tile_stamp(scene: PlanScene, material: FloorMaterial, variant: int) -> Stamp:
    items = [item for part in _build_pattern(material, variant) for item in scene.painter(*part)]
    return create_stamp(f"{material}-{variant}", items, _HALF_TILE + 0.2)


@functools.cache
def _build_pattern(material: FloorMaterial, variant: int) -> _TilePattern:
    return _PATTERN_BUILDERS[material](random.Random(f"{material}/{variant}"))


def _create_joints_path(pitch: float, shift: float = 0) -> Path:
    offsets = [i * pitch - _HALF_TILE + shift for i in range(round(TILE_SIZE / pitch))]
    return join_paths(
        create_line_path((p, -_HALF_TILE), (p, _HALF_TILE))
        + create_line_path((-_HALF_TILE, p), (_HALF_TILE, p))
        for p in offsets
    )


def _build_bevelled_joints(pitch: float) -> _TilePattern:
    return [("gleam", _create_joints_path(pitch, 0.028)), ("seam", _create_joints_path(pitch))]


def _sample_slabs(rng: random.Random, pitch: float, fraction: float) -> Path:
    """Return a random `fraction` of a tile's slabs, each `pitch` squares wide."""
    offsets = [i * pitch - _HALF_TILE for i in range(round(TILE_SIZE / pitch))]
    slabs = itertools.product(offsets, repeat=2)
    return join_paths(
        create_rect_path(x, y, x + pitch, y + pitch) for x, y in slabs if rng.random() < fraction
    )


def _create_stud_path(x: float, y: float, radius: float = 0.026) -> Path:
    return create_polygon_path(
        compute_polar_point(radius, i * math.tau / 6, (x, y)) for i in range(6)
    )


def _create_scratches_path(rng: random.Random, count: int, max_length: float) -> Path:
    starts = [(rng.uniform(-1.7, 1.7), rng.uniform(-1.7, 1.7)) for _ in range(count)]
    return join_paths(
        create_line_path(
            position,
            compute_polar_point(
                rng.uniform(0.2, 1) * max_length, rng.uniform(0, math.tau), position
            ),
        )
        for position in starts
    )


def _build_plate_pattern(rng: random.Random) -> _TilePattern:
    rivets = [
        _create_stud_path(x + u, y + v)
        for x, y in _TILE_SQUARES
        for u in (0.12, 0.88)
        for v in (0.12, 0.88)
    ]
    x, y = rng.choice(_TILE_SQUARES)
    slots = [
        create_rect_path(x + 0.28, y + v / 10, x + 0.72, y + v / 10 + 0.04) for v in range(3, 8)
    ]
    return [
        ("tone", _sample_slabs(rng, 1, 0.4)),
        ("tone", _sample_slabs(rng, 1, 0.2)),
        ("recess", join_paths(rivets + (slots if rng.random() < 0.5 else []))),
        ("gleam", _create_scratches_path(rng, 7, 0.3)),
        *_build_bevelled_joints(1),
    ]


def _build_tread_pattern(rng: random.Random) -> _TilePattern:
    def create_lugs_path(shift: float) -> Path:
        cells = itertools.product(range(TILE_SIZE * 4), repeat=2)
        positions = [
            (
                (i + 0.5) / 4 - _HALF_TILE + shift,
                (j + 0.5) / 4 - _HALF_TILE + shift,
                (i + j) % 2 * 0.1 - 0.05,
            )
            for i, j in cells
        ]
        return join_paths(
            create_line_path((x - 0.05, y - lean), (x + 0.05, y + lean)) for x, y, lean in positions
        )

    return [
        ("tone", _sample_slabs(rng, 2, 0.5)),
        ("seam", create_lugs_path(0.01)),
        ("gleam", create_lugs_path(-0.008)),
        *_build_bevelled_joints(2),
    ]


def _build_ceramic_pattern(rng: random.Random) -> _TilePattern:
    return [
        ("tone", _sample_slabs(rng, 0.5, 0.3)),
        ("tone", _sample_slabs(rng, 0.5, 0.06)),
        *_build_bevelled_joints(0.5),
    ]


def _build_carpet_pattern(rng: random.Random) -> _TilePattern:
    ribs = [
        create_line_path((x + 0.04, y + t), (x + 0.96, y + t))
        if (x + y) % 2
        else create_line_path((x + t, y + 0.04), (x + t, y + 0.96))
        for x, y in _TILE_SQUARES
        for t in ((i + 0.5) / 8 for i in range(8))
    ]
    checks = [create_rect_path(x, y, x + 1, y + 1) for x, y in _TILE_SQUARES if (x + y) % 2]
    return [
        ("tone", join_paths(checks)),
        ("tone", _sample_slabs(rng, 1, 0.15)),
        ("gleam", join_paths(ribs)),
    ]


def _build_concrete_pattern(rng: random.Random) -> _TilePattern:
    pits = [
        _create_stud_path(rng.uniform(-2, 2), rng.uniform(-2, 2), rng.uniform(0.006, 0.018))
        for _ in range(70)
    ]
    crack = [(rng.uniform(-1.2, 1.2), 0.0)]
    for _ in range(rng.randrange(4, 10)):
        crack.append(compute_polar_point(rng.uniform(0.08, 0.2), rng.uniform(0.5, 2.4), crack[-1]))
    return [
        ("tone", _sample_slabs(rng, 2, 0.5)),
        ("recess", join_paths(pits)),
        ("seam", create_line_path(*crack) if rng.random() < 0.6 else ()),
        ("gleam", _create_scratches_path(rng, 12, 0.2)),
        *_build_bevelled_joints(2),
    ]


def _build_grating_pattern(rng: random.Random) -> _TilePattern:
    slots = [
        create_rect_path(x + 0.1 + i * 0.138, y + v, x + 0.19 + i * 0.138, y + v + 0.37)
        for x, y in _TILE_SQUARES
        for i in range(6)
        for v in (0.1, 0.53)
    ]
    return [
        ("tone", _sample_slabs(rng, 1, 0.4)),
        ("recess", join_paths(slots)),
        *_build_bevelled_joints(1),
    ]


def _build_panel_pattern(rng: random.Random) -> _TilePattern:
    def create_insets_path(shift: float) -> Path:
        return join_paths(
            create_bevelled_rect_path(
                x + 0.07 + shift, y + 0.07 + shift, x + 0.93 + shift, y + 0.93 + shift, 0.13
            )
            for x, y in _TILE_SQUARES
        )

    return [
        ("tone", _sample_slabs(rng, 1, 0.35)),
        ("gleam", create_insets_path(0.014)),
        ("seam", create_insets_path(-0.006)),
    ]


def _build_roofing_pattern(rng: random.Random) -> _TilePattern:
    """Return long plates in a brick pattern, sometimes with a louvred cover."""
    slabs = [
        create_rect_path(max(x, -2), y, min(x + 2, 2), y + 1)
        for y in range(-2, 2)
        for x in range(-2 - y % 2, 2, 2)
    ]
    joints = join_paths(create_line_path((-2, y), (2, y)) for y in range(-2, 2))
    joints += join_paths(
        create_line_path((x, y), (x, y + 1)) for x, y in _TILE_SQUARES if (x + y) % 2 == 0
    )
    x, y = rng.choice([(x, y) for x, y in _TILE_SQUARES if (x + y) % 2 == 0 and x < 1])
    cover = create_bevelled_rect_path(x + 0.3, y + 0.22, x + 1.7, y + 0.78, 0.1)
    slots = join_paths(
        create_rect_path(x + i / 6, y + 0.33, x + i / 6 + 0.07, y + 0.67) for i in range(3, 10)
    )
    cover_pattern: _TilePattern = [("tone", cover), ("seam", cover), ("recess", slots)]
    return [
        ("tone", join_paths(slab for slab in slabs if rng.random() < 0.4)),
        (
            "recess",
            join_paths(
                _create_stud_path(x + u, y + 0.13) for x, y in _TILE_SQUARES for u in (0.15, 0.85)
            ),
        ),
        ("seam", joints),
        *(cover_pattern if rng.random() < 0.5 else []),
    ]


_PATTERN_BUILDERS: dict[FloorMaterial, Callable[[random.Random], _TilePattern]] = {
    "plate": _build_plate_pattern,
    "tread": _build_tread_pattern,
    "tile": _build_ceramic_pattern,
    "carpet": _build_carpet_pattern,
    "concrete": _build_concrete_pattern,
    "grating": _build_grating_pattern,
    "panel": _build_panel_pattern,
    "roofing": _build_roofing_pattern,
}
