"""The outer door and the windows of a room that an edit adds or changes."""

import shapely
from msgspec.structs import replace

from hullplan.editor import doors
from hullplan.editor.site_editor import SiteEditor
from hullplan.geometry.polygons import buffer_mitred
from hullplan.layout.passes.level_openings import APRON_DEPTH
from hullplan.layout.passes.openings import ExteriorDoorKind
from hullplan.model.site import Opening, Space

_DOOR_KIND_BY_ACCESS: dict[str, ExteriorDoorKind] = {"airlock": "airlock", "bay": "bay"}


def add_outer_door(editor: SiteEditor, level_id: str, room: Space) -> None:
    """Add an outer door to an airlock, garage or hangar that has none, if a wall has space."""
    level = editor.get_level(level_id)
    kind = _DOOR_KIND_BY_ACCESS.get(editor.policy.get_required_access(room.purpose))
    if not kind or any(o.is_door and o.spaces == (room.id, None) for o in level.openings):
        return
    if candidate := doors.create_opening_finder(editor, level).find_exterior_door(room, kind):
        door = doors.insert_door(editor, level_id, candidate)
        editor.put_entities(level_id, replace(door, kind=kind))
        apron = buffer_mitred(shapely.LineString(candidate.endpoints), APRON_DEPTH)
        doors.remove_outdoor_props(editor, level, apron)


def add_windows(editor: SiteEditor, level_id: str, room: Space) -> None:
    """Add the windows that generation would give `room`, unless it has a window."""
    level = editor.get_level(level_id)
    if any(o.kind == "window" and room.id in o.spaces for o in level.openings):
        return
    for wall in doors.create_opening_finder(editor, level).find_windows(room):
        window_id = editor.create_user_id("window")
        window = Opening(
            id=window_id, kind="window", endpoints=wall.endpoints, spaces=(room.id, None)
        )
        editor.put_entities(level_id, window)
