"""Encode Universal VTT: the .dd2vtt file, and the same data without an image for Roll20."""

import math
from typing import Any

import msgspec

from hullplan.export.tabletop_geometry import (
    TabletopGeometry,
    WallPolyline,
    build_tabletop_geometry,
    merge_polylines,
)
from hullplan.geometry.points import Point
from hullplan.model.site import Level
from hullplan.model.view import View
from hullplan.themes import Theme


def build_uvtt_geometry(view: View, level: Level, theme: Theme) -> TabletopGeometry:
    """Return the geometry with windows as walls, since some importers leave a gap for one."""
    window_ids = {o.id for o in level.openings if o.kind == "window"}
    return build_tabletop_geometry(
        view, level, theme, window_ids | {partition.id for partition in level.partitions}
    )


def encode_uvtt(geometry: TabletopGeometry, px: int, image: bytes | None = None) -> bytes:
    document: dict[str, Any] = {
        "format": 0.3,
        "resolution": {
            "map_origin": _encode_point((0, 0)),
            "map_size": _encode_point(geometry.frame),
            "pixels_per_grid": px,
        },
        # Obstacles go with the walls, since Foundry's importer ignores objects by default.
        "line_of_sight": [
            list(map(_encode_point, line))
            for line in merge_polylines(geometry.walls + geometry.obstacles + geometry.columns)
        ],
        "objects_line_of_sight": [],
        "portals": [
            *(_build_portal(door.endpoints, freestanding=False) for door in geometry.openings),
            *(_build_portal(line, freestanding=True) for line in geometry.barricades),
        ],
        "environment": {"baked_lighting": False, "ambient_light": "ffffffff"},
        "lights": [
            {
                "position": _encode_point(light.at),
                "range": light.radius,
                "intensity": light.intensity,
                "color": f"ff{light.colour[1:].lower()}",
                "shadows": True,
            }
            for light in geometry.lights
        ],
    }
    if image is not None:
        document["image"] = image  # msgspec writes bytes as base64
    return msgspec.json.encode(document)


def _build_portal(endpoints: WallPolyline, freestanding: bool) -> dict[str, Any]:
    (ax, ay), (bx, by) = endpoints
    return {
        "position": _encode_point(((ax + bx) / 2, (ay + by) / 2)),
        "bounds": list(map(_encode_point, endpoints)),
        "rotation": round(math.atan2(by - ay, bx - ax), 6),
        "closed": True,
        "freestanding": freestanding,
    }


def _encode_point(point: Point) -> dict[str, float]:
    return {"x": round(point[0], 3), "y": round(point[1], 3)}
