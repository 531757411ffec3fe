"""Draw the icons of room contents, and the referee's security, lock and secret marks."""

import math

from hullplan.geometry.edges import Edge
from hullplan.geometry.paths import (
    CLOSE,
    END_SUBPATH,
    Path,
    create_bevelled_rect_path,
    create_circle_path,
    create_polygon_path,
    create_rect_path,
    create_symmetric_path,
    join_paths,
)
from hullplan.geometry.points import Point, compute_polar_point
from hullplan.model.base import SecurityLevel
from hullplan.model.site import Opening
from hullplan.render.drawing import Item, Stamp, StampInstance
from hullplan.render.painter import ThemePainter, create_stamp
from hullplan.render.plan.breach import draw_breach
from hullplan.render.plan.connectors import draw_connector
from hullplan.render.plan.scene import PlanScene
from hullplan.render.plan.walls import create_leaf_path
from hullplan.themes.theme import ThemeElement

_SECURITY_ELEMENTS: dict[int, ThemeElement] = {1: "security_1", 2: "security_2", 3: "security_3"}
_LETTER_S_PATH: Path = (
    (0.1, -0.1),
    (0.06, -0.19, -0.11, -0.18, -0.11, -0.08),
    (-0.11, 0.02, 0.11, -0.02, 0.11, 0.08),
    (0.11, 0.18, -0.06, 0.19, -0.1, 0.1),
    END_SUBPATH,
)
_SHACKLE_PATH: Path = ((-0.075, 0), (-0.075, -0.21, 0.075, -0.21, 0.075, 0), END_SUBPATH)


def _decode_icon_points(coordinates: tuple[int, ...]) -> list[Point]:
    """Return points from alternating x and y `coordinates`, in hundredths of a square."""
    return [(x / 100, y / 100) for x, y in zip(coordinates[::2], coordinates[1::2], strict=True)]


def _create_icon_path(*coordinates: int) -> Path:
    return create_polygon_path(_decode_icon_points(coordinates))


def _create_symmetric_icon_path(*right_half_coordinates: int) -> Path:
    return create_symmetric_path(_decode_icon_points(right_half_coordinates))


_SHOULDERS_PATH: Path = ((-0.24, 0.24), (-0.24, -0.06, 0.24, -0.06, 0.24, 0.24), CLOSE)
_COG_PATH = create_polygon_path(
    compute_polar_point(radius, (tooth + fraction) * math.tau / 8)
    for tooth in range(8)
    for radius, fraction in ((0.21, -0.3), (0.3, -0.16), (0.3, 0.16), (0.21, 0.3))
)
# Each is filled by the even-odd rule, so a figure inside another is a hole.
# fmt: off
_MARK_ICONS: dict[str, Path] = {
    "living": create_circle_path(0, -0.16, 0.125) + _SHOULDERS_PATH,
    "dead": _create_symmetric_icon_path(
        9, -28, 19, -22, 24, -11, 24, 2, 20, 10, 13, 13, 13, 27, 7, 27, 7, 19, 3, 19, 3, 27
    )
    + create_circle_path(-0.1, -0.04, 0.065) + create_circle_path(0.1, -0.04, 0.065)
    + _create_icon_path(0, 4, 4, 12, -4, 12),
    "undead": _create_icon_path(
        -8, 21, -9, 12, -22, 2, -27, -11, -17, -3, -11, 0, -16, -15, -14, -28, -9, -15, -4, -6,
        -3, -20, 2, -32, 4, -19, 3, -6, 10, -17, 18, -26, 16, -13, 11, -2, 19, -6, 28, -12,
        22, 1, 11, 10, 8, 21, 20, 23, 17, 29, -17, 29, -20, 23,
    ),
    "weapon": _create_icon_path(
        -28, -17, 21, -17, 22, -20, 25, -20, 26, -17, 30, -17, 30, -5, 9, -5, 7, 8, -7, 8,
        -10, 24, -26, 24, -20, -3, -28, -7,
    ) + _create_icon_path(-4, -4, 5, -4, 3, 4, -5, 4),
    "armour": _create_symmetric_icon_path(
        0, -15, 7, -18, 9, -27, 18, -25, 18, -12, 24, -4, 21, 9, 0, 9
    )
    + _create_symmetric_icon_path(21, 13, 20, 23, 0, 28),
    "gear": _COG_PATH + create_circle_path(0, 0, 0.1),
    "clue": create_circle_path(-0.06, -0.06, 0.21) + create_circle_path(-0.06, -0.06, 0.14)
    + _create_icon_path(12, 6, 29, 21, 21, 29, 6, 12),
    "danger": _create_icon_path(0, -33, 30, 20, -30, 20) + _create_symmetric_icon_path(4, -15, 2, 5)
    + create_circle_path(0, 0.125, 0.038),
    "keycard": create_bevelled_rect_path(-0.29, -0.19, 0.29, 0.19, 0.04)
    + create_rect_path(-0.22, -0.11, -0.07, 0.02)
    + join_paths(
        create_rect_path(left, y, 0.22, y + 0.04)
        for left, y in ((0, -0.11), (0, -0.02), (-0.22, 0.08))
    ),
}
# fmt: on


def draw_marks(scene: PlanScene, secret: bool) -> list[Item]:
    """Draw the secret marks if `secret` is true, or else the others.

    Text marks are drawn as labels.
    """
    selected = [mark for mark in scene.level.marks if mark.secret == secret]
    stamps = {
        m.kind: create_mark_stamp(scene.painter, m.kind) for m in selected if m.kind in _MARK_ICONS
    }
    return [
        *(item for mark in selected if mark.kind == "breach" for item in draw_breach(scene, mark)),
        *(
            StampInstance(stamps[mark.kind], mark.position)
            for mark in selected
            if mark.kind in stamps
        ),
    ]


def create_mark_stamp(painter: ThemePainter, kind: str) -> Stamp:
    disc = painter(
        "token_threat" if kind in ("undead", "danger") else "token", create_circle_path(0, 0, 0.44)
    )
    return create_stamp(f"mark-{kind}", disc + painter("sign", _MARK_ICONS[kind]), 0.6)


def draw_secrets(scene: PlanScene) -> list[Item]:
    """Draw the security, lock and secret marks of doors and connectors, and secret connectors."""
    painter = scene.painter
    items: list[Item] = []
    leaf_stamps: dict[tuple[str, float, SecurityLevel], Stamp] = {}
    sealed_ids = collect_sealed_door_ids(scene)
    for door in (opening for opening in scene.level.openings if opening.is_door):
        edge = Edge(*sorted(door.endpoints))
        if door.security:
            key = (door.kind, round(edge.length, 2), door.security)
            if key not in leaf_stamps:
                leaf_stamps[key] = create_secured_leaf_stamp(painter, *key)
            items.append(StampInstance(leaf_stamps[key], door.midpoint, edge.rotation_degrees))
        items += _draw_door_marks(painter, door, edge, is_sealed=door.id in sealed_ids)
    for end in scene.level.connectors:
        if end.kind == "vent":
            continue
        if end.secret:
            items += draw_connector(scene, end)
        if end.security > 1:
            items.append(
                StampInstance(
                    create_security_stamp(painter, end.security),
                    compute_tag_position(end.position, end.size[1]),
                )
            )
    return items


def collect_sealed_door_ids(scene: PlanScene) -> set[str]:
    """Return the ids of the doors whose keycard lies behind them."""
    keys = (mark.key for level in scene.view.levels for mark in level.marks if mark.key)
    return {door_id for key in keys if key.is_sealed_in for door_id in key.opens}


def _draw_door_marks(
    painter: ThemePainter, door: Opening, edge: Edge, *, is_sealed: bool
) -> list[Item]:
    items: list[Item] = []
    if door.secret:
        items.append(
            StampInstance(create_secret_stamp(painter), edge.compute_point(edge.length / 2, -0.44))
        )
    if door.locked:
        stamp = create_sealed_stamp(painter) if is_sealed else create_lock_stamp(painter)
        items.append(StampInstance(stamp, edge.compute_point(edge.length / 2, 0.44)))
    return items


def compute_tag_position(position: Point, depth: float) -> Point:
    """Return a point inside a connector of `depth`. On a wall, the tag would be read as a door."""
    return position[0], position[1] + depth / 2 - 0.29


def _draw_security_grade(
    painter: ThemePainter, outline: Path, security: SecurityLevel
) -> list[Item]:
    pips = join_paths(
        create_circle_path((i - (security - 1) / 2) * 0.225, 0, 0.082) for i in range(security)
    )
    return painter(_SECURITY_ELEMENTS[security], outline) + painter("pip", pips)


def create_secured_leaf_stamp(
    painter: ThemePainter, kind: str, width: float, security: SecurityLevel
) -> Stamp:
    items = _draw_security_grade(painter, create_leaf_path(kind, width), security)
    return create_stamp(f"{kind}-{width:g}-security-{security}", items, width / 2 + 0.5)


def create_security_stamp(painter: ThemePainter, security: SecurityLevel) -> Stamp:
    half_width = 0.09 + 0.108 * security
    return create_stamp(
        f"tag-{security}",
        _draw_security_grade(
            painter, create_bevelled_rect_path(-half_width, -0.16, half_width, 0.16, 0.08), security
        ),
        0.7,
    )


def create_secret_stamp(painter: ThemePainter) -> Stamp:
    return create_stamp(
        "secret",
        painter("mark", create_circle_path(0, 0, 0.28)) + painter("mark_line", _LETTER_S_PATH),
        0.5,
    )


def create_sealed_stamp(painter: ThemePainter) -> Stamp:
    """Return an octagon with a bar across it."""
    octagon = create_bevelled_rect_path(-0.32, -0.32, 0.32, 0.32, 0.19)
    bar = create_rect_path(-0.2, -0.065, 0.2, 0.065)
    return create_stamp("sealed", painter("security_3", octagon) + painter("pip", bar), 0.5)


def create_lock_stamp(painter: ThemePainter) -> Stamp:
    lock = (
        _SHACKLE_PATH
        + create_rect_path(-0.09, 0, 0.09, 0.055)
        + create_rect_path(-0.09, 0.055, 0.09, 0.11)
    )
    return create_stamp(
        "lock", painter("mark", create_circle_path(0, 0, 0.28)) + painter("mark_line", lock), 0.5
    )
