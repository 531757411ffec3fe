"""Restoration of the user's entities that an edit dropped, in the successors of their rooms."""

import contextlib

import shapely
from msgspec.structs import replace

from hullplan.editor import connectors, doors, ducts
from hullplan.editor.furniture import compute_open_ground, restore_prop
from hullplan.editor.provenance import TrackedEntity, find_user_entities, iter_tracked_entities
from hullplan.editor.site_editor import SiteEditor, find_space_at
from hullplan.editor.text_edits import relocate_marks
from hullplan.geometry.points import Point
from hullplan.model import edits
from hullplan.model.errors import InputError
from hullplan.model.marks import Mark
from hullplan.model.site import Connector, Level, Opening, Prop, Site, Space


def restore_entities(
    editor: SiteEditor, before: Site, types: tuple[type, ...], exempt_ids: set[str]
) -> None:
    """Restore the missing user entities of `types`, and record each one's successor or None."""
    present_ids = {entity.id for _, entity in find_user_entities(editor.site)} | exempt_ids
    missing = [
        (level, entity)
        for level, entity in find_user_entities(before)
        if isinstance(entity, types) and entity.id not in present_ids
    ]
    for level, entity in sorted(missing, key=lambda pair: pair[1].origin == "added"):
        new_id, trial = None, editor.copy()
        with contextlib.suppress(InputError):
            if new_id := _restore_entity(trial, level, entity):
                editor.site = trial.site
        editor.record_successors({entity.id: new_id})


def _restore_entity(editor: SiteEditor, old_level: Level, entity: TrackedEntity) -> str | None:
    if isinstance(entity, Opening):
        return _restore_door(editor, old_level, entity)
    if not (container_id := editor.find_successor(entity.space or old_level.id)):
        return None
    level, room = (
        editor.get_space(container_id) if entity.space else (editor.get_level(container_id), None)
    )
    position: Point | None = entity.position
    if not room:
        position = scale_point(entity.position, old_level, level)
    elif not shapely.intersects_xy(room.to_polygon(), *entity.position):
        position = None
    if isinstance(entity, Connector):
        return _restore_entry(editor, level, room, entity, position) if room else None
    if any(other.id == entity.id for _, other in iter_tracked_entities(editor.site)):
        if isinstance(entity, Prop):
            entity = replace(entity, id=editor.create_user_id("piece"), source="furnishing")
        else:
            entity = replace(entity, id=editor.create_user_id("mark"), source="contents")
    if isinstance(entity, Prop):
        restore_prop(editor, level.id, room, entity, position)
    elif room:
        relocate_marks(editor, level.id, room.id, [entity])
    elif position:
        editor.put_entities(
            level.id, _move_label_outside(editor, level, replace(entity, position=position))
        )
    return entity.id


def scale_point(point: Point, old_level: Level, new_level: Level) -> Point:
    """Return `point` scaled from the frame of `old_level` to that of `new_level`."""
    (new_width, new_height), (old_width, old_height) = new_level.frame, old_level.frame
    return point[0] * new_width / old_width, point[1] * new_height / old_height


def _move_label_outside(editor: SiteEditor, level: Level, label: Mark) -> Mark:
    """Return `label` moved clear of the walls, if `level` has open ground."""
    point = shapely.Point(label.position)
    if ground := compute_open_ground(editor, level).buffer(-1):
        point = shapely.Point(shapely.shortest_line(ground, point).coords[0])
    space = find_space_at(level, position := (round(point.x, 2), round(point.y, 2)))
    return replace(label, position=position, space=space.id if space else None)


def _restore_entry(
    editor: SiteEditor, level: Level, room: Space, entry: Connector, position: Point | None
) -> str | None:
    if level.kind != "floor" or (entry.kind == "vent" and room.purpose == "airlock"):
        return None
    for candidate_position in dict.fromkeys((position, None)):
        with contextlib.suppress(InputError):
            if entry.kind == "vent":
                connector = ducts.add_vent_entry(editor, level.id, room, candidate_position)
            else:
                edit = edits.AddHatch(room.id, candidate_position)
                outcome, connector = next(connectors.iter_hatch_outcomes(editor, edit))
                editor.site = outcome.site
            editor.put_entities(level.id, replace(connector, origin="added"))
            return connector.id
    return None


def _restore_door(editor: SiteEditor, old_level: Level, door: Opening) -> str | None:
    """Restore `door` and return its new id, or None.

    An edited door passes its settings to a generated one, and an added door is inserted again.
    """

    def count_doors(space: Space) -> int:
        return sum(o.is_door and space.id in o.spaces for o in old_level.openings)

    sides = [s for s in old_level.spaces if s.id in door.spaces and s.kind != "outdoor"]
    sides.sort(key=lambda space: (space.kind != "room", count_doors(space)))
    successor_ids = [editor.find_successor(space.id) for space in sides]
    if not (sides and successor_ids[0]) or len(set(filter(None, successor_ids))) < len(sides):
        return None
    level, near_space = editor.get_space(successor_ids[0])
    spaces = {space.id: space for space in level.spaces}

    def is_outside(space: Space | None) -> bool:
        return not space or space.kind == "outdoor"

    def matches_far_side(space: Space | None) -> bool:
        if len(sides) == 1 or not space:
            return len(sides) == 1 and is_outside(space)
        return space.id == successor_ids[1] or space.kind == sides[1].kind != "room"

    generated = [
        (o, spaces.get(next(side for side in o.spaces if side != near_space.id) or ""))
        for o in level.openings
        if o.is_door and o.origin == "generated" and near_space.id in o.spaces
    ]
    candidates = [o for o, far_space in generated if matches_far_side(far_space)]
    if door.origin == "edited":
        candidates += [
            o for o, far_space in generated if is_outside(far_space) == (len(sides) == 1)
        ]
    if (door.origin == "added" or not candidates) and level.kind != "vents":
        widths = dict.fromkeys((max(1, round(shapely.LineString(door.endpoints).length)), 1))
        door_candidates = (
            candidate
            for width in widths
            for candidate in doors.find_door_candidates(editor, level, [near_space], width)
        )
        if candidate := next(
            (candidate for candidate in door_candidates if matches_far_side(candidate.far_space)),
            None,
        ):
            candidates = [doors.insert_door(editor, level.id, candidate)]
    if not candidates:
        return None
    new_door = candidates[0]
    editor.put_entities(
        level.id,
        replace(door, id=new_door.id, endpoints=new_door.endpoints, spaces=new_door.spaces),
    )
    return new_door.id
