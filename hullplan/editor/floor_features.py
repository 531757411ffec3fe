"""Removal of the floor features that an edit has put a wall, door or connector across."""

import shapely
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from hullplan.editor.repair import remove_blocking_props
from hullplan.editor.site_editor import SiteEditor
from hullplan.model.floor_features import FloorFeature
from hullplan.model.site import Level, Site, Space

_DOORWAY_DEPTH = 1
_TOLERANCE = 0.06


def remove_conflicting_features(editor: SiteEditor, before: Site) -> None:
    """Remove each group of touching features that conflicts with what is new since `before`."""
    old_levels = {level.id: level for level in before.levels}
    for level in editor.site.levels:
        if level is (old_level := old_levels.get(level.id)) or not old_level:
            continue
        old_spaces = {space.id: space for space in old_level.spaces}
        for space in (space for space in level.spaces if space.features):
            old_space = old_spaces.get(space.id)
            is_unchanged = old_space and old_space.features == space.features
            # New features were planned round the doors, but restored connectors may cross them.
            entrances = _list_entrance_shapes(level, space, old_level if is_unchanged else None)
            features = _select_clear_features(space, entrances)
            if features != space.features:
                editor.update_level(
                    level.id,
                    spaces=tuple(
                        replace(other, features=features) if other.id == space.id else other
                        for other in editor.get_level(level.id).spaces
                    ),
                )
                remove_blocking_props(editor, level.id, space.id)


def _list_entrance_shapes(
    level: Level, space: Space, old_level: Level | None
) -> list[BaseGeometry]:
    """Return the doorways and connectors of `space` that are not in `old_level`.

    Vent entries are omitted, since they are placed on free squares of any level.
    """
    old_doorways = (
        {o.endpoints for o in old_level.openings if o.kind != "window"} if old_level else ()
    )
    old_positions = {c.position for c in old_level.connectors} if old_level else ()
    shapes: list[BaseGeometry] = [
        shapely.LineString(opening.endpoints).buffer(_DOORWAY_DEPTH, cap_style="flat")
        for opening in level.openings
        if space.id in opening.spaces
        and opening.kind != "window"
        and opening.endpoints not in old_doorways
    ]
    shapes += [
        connector.to_polygon()
        for connector in level.connectors
        if connector.space == space.id
        and connector.kind != "vent"
        and connector.position not in old_positions
    ]
    return [shape.buffer(-_TOLERANCE) for shape in shapes]


def _select_clear_features(space: Space, entrances: list[BaseGeometry]) -> tuple[FloorFeature, ...]:
    """Return the features whose whole group lies inside `space` and clear of `entrances`."""
    shapes = [feature.to_geometry() for feature in space.features]
    floor = space.to_polygon().buffer(_TOLERANCE)
    conflicts = [s for s in shapes if not floor.covers(s) or shapely.intersects(s, entrances).any()]
    if not conflicts:
        return space.features
    groups = shapely.get_parts(shapely.union_all(shapely.buffer(shapes, _TOLERANCE)))
    removed_area = shapely.union_all([g for g in groups if shapely.intersects(g, conflicts).any()])
    return tuple(f for f, s in zip(space.features, shapes, strict=True) if removed_area.disjoint(s))
