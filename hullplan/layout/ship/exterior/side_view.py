"""A ship's side view. y points down, and the decks of each area are centred on y = 0."""

import itertools

import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.points import Box
from hullplan.geometry.polygons import (
    buffer_mitred,
    create_bevelled_box,
    create_revolved_outline,
    find_largest_polygon,
)
from hullplan.layout.ship.exterior.canvas import ShipCanvas
from hullplan.layout.ship.exterior.silhouette import ShipSilhouette

_DECK_HEIGHT = 2.4  # squares from one deck to the next
_MAX_TRUE_SCALE_LENGTH = 62  # longer ships get taller decks, for legibility


def compute_deck_box(
    left: float, right: float, deck_number: int, deck_count: int, ship: ShipSilhouette
) -> Box:
    deck_height = _DECK_HEIGHT * max(1, ship.length / _MAX_TRUE_SCALE_LENGTH)
    top = (deck_count / 2 - deck_number - 1) * deck_height
    return round(left, 2), round(top + 0.15, 2), round(right, 2), round(top + deck_height - 0.15, 2)


def build_side_outline(
    area_boxes: list[list[Box]], ship: ShipSilhouette, tip_x: float
) -> shapely.Polygon:
    """Return an outline around the decks of all areas, joined by a keel and extended to `tip_x`."""
    blocks: list[BaseGeometry] = [
        shapely.MultiPolygon([shapely.box(*box) for box in boxes]) for boxes in area_boxes
    ]
    tip_x = min(max(tip_x, ship.bow + 1), ship.bow + (1 if ship.cargo_bays else 0.3 * ship.length))
    blocks[0] = shapely.GeometryCollection([blocks[0], shapely.box(tip_x - 1, 0, tip_x - 0.5, 0.3)])
    half_height = 0.55 * max(max(-box[1], box[3]) for box in area_boxes[-1])
    blocks[-1] = shapely.GeometryCollection(
        [blocks[-1], shapely.box(ship.stern, -half_height, ship.stern + 1, half_height)]
    )
    solid = shapely.union_all([block.convex_hull for block in blocks])
    keel = affinity.scale(solid.convex_hull, 1, 0.78, origin=(0, 0))
    return find_largest_polygon(
        buffer_mitred(solid | keel, 0.4 + 0.3 * ship.detail_scale).simplify(0.1)
    )


def draw_side_view(
    canvas: ShipCanvas, outline: BaseGeometry, ship: ShipSilhouette, has_fin: bool
) -> None:
    scale = ship.detail_scale

    def measure_y_range(x: float) -> tuple[float, float]:
        _, top, _, bottom = (outline & shapely.LineString([(x, -99), (x, 99)])).bounds
        return top, bottom

    top, bottom = measure_y_range(ship.stern + 0.3)
    roof = min(measure_y_range(ship.compute_x(fraction))[0] for fraction in (0.05, 0.3))
    if ship.has_drives:
        fin = [
            (ship.compute_x(0.32), 0),
            (ship.compute_x(0.3), roof),
            (ship.compute_x(0.08), roof - 3 * scale),
            (ship.compute_x(0) - scale, roof - 3 * scale),
            (ship.compute_x(0.05), 0),
        ]
        blade = shapely.Polygon(fin).buffer(0)
        if has_fin:
            canvas.add("metal", blade)
            canvas.add(
                canvas.livery,
                blade & shapely.box(-999, roof - 2.5 * scale, 999, roof - 1.8 * scale),
            )
        count = max(1, round((bottom - top) / (3 * scale)))
        pitch = (bottom - top) / count
        for index in range(count):
            canvas.draw_nozzle(ship.stern - 0.6, top + (index + 0.5) * pitch, pitch * 0.45)
    for x in ship.turret_xs:
        y = measure_y_range(x)[0]
        canvas.add("metal", shapely.box(x, y - 0.8 * scale, x + 3 * scale, y - 0.55 * scale))
        canvas.add(
            "body",
            create_bevelled_box(
                x - 1.2 * scale, y - 1.1 * scale, x + 1.2 * scale, y + 1, 0.45 * scale
            ),
        )
    if ship.cargo_bays:
        canvas.draw_truss(
            ship.bow - 2, ship.cargo_bays[-1][1] + 0.5 * scale, -0.5 * scale, 0.5 * scale
        )
    for (left, right), tier in itertools.product(ship.cargo_bays, (-2.3, 0.5)):
        canvas.draw_container(left, tier * scale, right, (tier + 1.8) * scale)
    mast_x = ship.compute_x(0.58)
    if not ship.is_small:
        y = measure_y_range(mast_x)[0]
        canvas.add(
            "metal",
            shapely.Polygon(
                [(mast_x - 0.3, y + 1), (mast_x, y - 3 * scale), (mast_x + 0.3, y + 1)]
            ),
        )
    for left, right, radius in ship.nacelles[:1]:
        if radius:
            centre_x = (max(left, ship.stern) + min(right, ship.bow)) / 2
            y = (
                max(
                    measure_y_range(ship.compute_x(fraction))[1]
                    for fraction in (0.05, 0.2, 0.4, 0.6)
                )
                + radius * 0.9
            )
            canvas.add(
                "metal",
                shapely.Polygon(
                    [
                        (centre_x - scale, 0),
                        (centre_x + 4 * scale, 0),
                        (centre_x + scale, y),
                        (centre_x - 2 * scale, y),
                    ]
                ),
            )
            canvas.draw_nacelle(left, right, y, radius, is_pointed=False)
        else:
            canvas.add(
                "body",
                create_revolved_outline(
                    [
                        (left, 0.8 * scale),
                        (left + scale, 1.4 * scale),
                        (right - scale, 1.4 * scale),
                        (right, 0.8 * scale),
                    ]
                ),
            )
    canvas.draw_plating(outline, 0.8 * scale)
    band = shapely.box(ship.compute_x(0.9), -99, ship.compute_x(0.9) + scale, 99)
    canvas.add(canvas.livery, band & buffer_mitred(outline, -0.3))
