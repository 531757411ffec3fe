"""Draw the small images that the referee reveals over the players' map as secrets are found."""

import math
from collections.abc import Collection, Iterator

import shapely
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.paths import convert_to_path
from hullplan.geometry.polygons import buffer_mitred
from hullplan.model.site import Connector, Level
from hullplan.model.view import SEARCHED_SUFFIX, View
from hullplan.render.bare_map import TRUE_SCALE_POINTS
from hullplan.render.drawing import Drawing, Group, StampInstance
from hullplan.render.painter import ThemePainter
from hullplan.render.plan.connectors import create_connector_stamp
from hullplan.render.plan.underbelly import create_vent_entry_stamp
from hullplan.themes import Theme


def iter_secret_areas(level: Level, hidden_ids: Collection[str]) -> Iterator[BaseGeometry]:
    """Yield the area of each hidden room, and of each secret door between visible rooms."""
    for space in level.spaces:
        if space.id in hidden_ids:
            opening_lines = shapely.MultiLineString(
                [o.endpoints for o in level.openings if space.id in o.spaces]
            )
            yield shapely.union(buffer_mitred(space.to_polygon(), 0.2), opening_lines.buffer(0.5))
    for door in level.openings:
        if door.secret and not any(side in hidden_ids for side in door.spaces):
            yield shapely.LineString(door.endpoints).buffer(0.5)


def remove_secret_connectors(reveal: View, level: Level, remove_doors: bool) -> View:
    """Return `reveal` without the secret connectors of the referee's `level`.

    With `remove_doors`, remove its secret doors too.
    """
    secret_connector_ids = {connector.id for connector in level.connectors if connector.secret}
    secret_door_ids = {door.id for door in level.openings if door.secret and remove_doors}
    searched_copies = (
        lv for lv in reveal.levels if lv.id == level.id + SEARCHED_SUFFIX and not remove_doors
    )
    visible_level = next(searched_copies, reveal.get_level(level.id))
    visible_level = replace(
        visible_level,
        id=level.id,
        connectors=tuple(
            connector
            for connector in visible_level.connectors
            if connector.id not in secret_connector_ids
        ),
        openings=tuple(door for door in visible_level.openings if door.id not in secret_door_ids),
    )
    return replace(
        reveal, levels=tuple(visible_level if lv.id == level.id else lv for lv in reveal.levels)
    )


def crop_patch(plan: Drawing, area: BaseGeometry, clip_area: BaseGeometry) -> Drawing:
    """Return `plan` clipped to `area`, in a transparent box of whole squares."""
    left, top, right, bottom = area.intersection(clip_area).bounds
    box = math.floor(left), math.floor(top), math.ceil(right), math.ceil(bottom)
    return replace(
        plan, box=box, items=(Group(plan.items, clip=convert_to_path(area)),), background=None
    )


def draw_connector_marker(connector: Connector, theme: Theme) -> Drawing:
    painter = ThemePainter(theme)
    stamp = (
        create_vent_entry_stamp(painter)
        if connector.kind == "vent"
        else create_connector_stamp(painter, connector.kind, connector.size)
    )
    return Drawing(
        title=connector.kind,
        box=(0, 0, *connector.size),
        points_per_unit=TRUE_SCALE_POINTS,
        items=(StampInstance(stamp, (connector.size[0] / 2, connector.size[1] / 2)),),
        background=None,
    )
