"""The add-room operation, which builds on unused ground or partitions a host room."""

import itertools
import math
from collections.abc import Iterable, Iterator

import shapely
from msgspec.structs import replace
from shapely.affinity import translate

from hullplan.editor import doors, exterior, hulls, programme_sync
from hullplan.editor.purposes import (
    choose_module,
    compute_capacity,
    create_default_room,
    parse_purpose,
)
from hullplan.editor.repair import refurnish_spaces
from hullplan.editor.room_placement import (
    MAP_EDGE_MARGIN,
    NewRoomPlacement,
    iter_adjacent_placements,
    iter_neighbour_partitions,
    list_room_sizes,
)
from hullplan.editor.rooms import ensure_vent_entry
from hullplan.editor.site_editor import SiteEditor, validate_map_position
from hullplan.editor.text_edits import parse_single_line
from hullplan.geometry.points import Point
from hullplan.geometry.rects import Rect
from hullplan.layout.passes.hull import HULL_THICKNESS, chamfer_corners
from hullplan.layout.passes.space_builder import create_room_builder
from hullplan.layout.passes.zones import compute_zone_count, replace_outline
from hullplan.model import edits, labels
from hullplan.model.errors import InputError, NoFitError
from hullplan.model.marks import Mark
from hullplan.model.programme import ProgrammeRoom
from hullplan.model.site import Connector, Level, Space

_MAX_HOST_DISTANCE = 10  # squares from the requested position
_SQUARES_PER_ZONE = 60
_MAX_VOID_PLACEMENTS = 4  # leaves validation attempts for other placements
_SIZE_TOLERANCE = 0.5  # squares that a hull may trim from a requested width or depth


def add_room(editor: SiteEditor, edit: edits.AddRoom) -> Iterator[SiteEditor]:
    """Yield a copy of `editor` for each placement of the new room, best first.

    Raise InputError if none fits.
    """
    purpose = parse_purpose(editor, edit.purpose)
    level = (
        editor.get_level(edit.level)
        if edit.beside is None
        else editor.get_space(edit.beside, "beside")[0]
    )
    if level.kind == "vents":
        raise InputError("a room cannot be added to a vent level", "Choose a floor.")
    hosts = [space for space in level.spaces if space.kind != "outdoor"]
    at, location_text = edit.at and validate_map_position(level, edit.at), f"on {level.name}"
    if edit.beside is not None:
        host = editor.get_space(edit.beside)[1]
        hosts = [host] if host in hosts else []
        location_text = f"that adjoins {labels.format_space_title(host)}"
    elif at:
        hosts = [
            host
            for host in hosts
            if host.to_polygon().dwithin(shapely.Point(at), _MAX_HOST_DISTANCE)
        ]
        location_text = "that adjoins a room or corridor"
    if at:
        location_text += f" and contains {labels.format_point(at)}"
    id_prefix = editor.policy.get_room_id_prefix(level)
    room = create_default_room(editor, next(editor.iter_unused_ids(id_prefix)), purpose)
    room = replace(room, name=parse_single_line(edit.name or room.name, "name"), secret=edit.secret)
    sizes = list_room_sizes(room, edit.size)

    def iter_placements(position: Point | None) -> Iterator[NewRoomPlacement]:
        """Yield the placements that have the requested size and contain any `position`."""

        def is_acceptable(placement: NewRoomPlacement) -> bool:
            left, top, right, bottom = placement.shape.bounds
            if edit.size and math.dist(edit.size, (right - left, bottom - top)) > _SIZE_TOLERANCE:
                return False
            return position is None or bool(shapely.intersects_xy(placement.shape, *position))

        if edit.secret and at is None:
            # A secret room inside a service void leaves the players' map unchanged.
            interior = level.compute_hull_shape().buffer(0.01 - HULL_THICKNESS, join_style="mitre")

            def is_in_void(placement: NewRoomPlacement) -> bool:
                is_large_enough = bool(edit.size) or placement.shape.area >= 0.6 * room.squares
                return (
                    not placement.host_remainder
                    and is_large_enough
                    and interior.covers(placement.shape)
                    and is_acceptable(placement)
                )

            void_placements = iter_adjacent_placements(
                editor, level, hosts, sizes, None, is_in_void
            )
            yield from itertools.islice(void_placements, _MAX_VOID_PLACEMENTS)
        yield from iter_adjacent_placements(editor, level, hosts, sizes, at, is_acceptable)
        if edit.beside is not None:
            yield from filter(is_acceptable, iter_neighbour_partitions(level, hosts, sizes))

    def iter_built_placements(
        placements: Iterable[NewRoomPlacement], position: Point | None
    ) -> Iterator[tuple[NewRoomPlacement, SiteEditor]]:
        for placement in placements:
            trial = editor.copy()
            try:
                _build_room(trial, level.id, placement, room, position)
            except NoFitError:
                continue
            if edit.name:
                _, space = trial.get_space(room.id)
                trial.put_entities(level.id, replace(space, user_fields=("name",)))
            yield placement, trial

    has_candidate = False
    for _, trial in iter_built_placements(iter_placements(at), at):
        has_candidate = True
        yield trial
    if has_candidate:
        return
    fix = "Choose a smaller size, or change the purpose of a room instead."
    if at or edit.beside is not None:
        fix = "Choose a smaller size or another position, or omit the position."
    if at and (alternative := next(iter_built_placements(iter_placements(None), None), None)):
        center = alternative[0].shape.centroid
        fix = f"A nearby position that fits is {round(center.x, 1):g},{round(center.y, 1):g}."
    raise InputError(f"there is no space for a room {location_text}", fix)


def _build_room(
    editor: SiteEditor,
    level_id: str,
    placement: NewRoomPlacement,
    room: ProgrammeRoom,
    position: Point | None,
) -> None:
    """Add `room` at `placement` with its hull, openings, furniture and vent entry.

    Raise NoFitError if there is no position for its door.
    """
    level, shape = editor.get_level(level_id), placement.shape
    if placement.host_remainder:
        _shrink_host(editor, level, placement.host, placement.host_remainder)
    else:
        if editor.site.programme.world != "space" and room.purpose != "airlock":
            walls = shapely.union_all([space.to_polygon() for space in level.spaces])
            chamfered_shape = chamfer_corners(shape, walls)
            if position is None or shapely.intersects_xy(chamfered_shape, *position):
                shape = chamfered_shape
        old_frame = Rect(0, 0, *level.frame)
        frame = Rect.from_union(
            [old_frame, Rect(*map(round, shape.bounds)).expand(MAP_EDGE_MARGIN)]
        )
        if frame != old_frame and editor.site.programme.world != "space":
            hulls.expand_frame(editor, level.area, frame)
            shape = translate(shape, -frame.left, -frame.top)
    zone_count = max(compute_zone_count(shape), round(shape.area / _SQUARES_PER_ZONE))
    module = choose_module(editor, room.purpose) if level.kind == "floor" else ""
    security = editor.policy.get_default_security(module, room.purpose)
    room = replace(room, zones=zone_count, squares=round(shape.area), dome=False, security=security)
    space = create_room_builder(room, shape, module).build_space(
        _find_next_room_number(editor, level)
    )
    space = replace(space, people=compute_capacity(space), origin="added")
    editor.put_entities(level_id, space)
    if placement.host_remainder:
        _transfer_host_entities(editor, level_id, placement, space)
    else:
        hulls.extend_hull(editor, level_id, shape)
    candidates = doors.find_door_candidates(editor, editor.get_level(level_id), [space], 1)
    access_space_id = (placement.access_space or placement.host).id
    if not (
        candidate := next(
            (
                candidate
                for candidate in candidates
                if candidate.far_space and candidate.far_space.id == access_space_id
            ),
            None,
        )
    ):
        raise NoFitError
    editor.put_entities(
        level_id, replace(doors.insert_door(editor, level_id, candidate), secret=room.secret)
    )
    if not room.secret:
        exterior.add_outer_door(editor, level_id, space)
        if room.windows:
            exterior.add_windows(editor, level_id, space)
    refurnish_spaces(editor, level_id, [space.id], editor.site.brief.seed, move_vents=True)
    if placement.host_remainder:
        refurnish_spaces(
            editor, level_id, [placement.host.id], editor.site.brief.seed, move_vents=True
        )
    for ventilated_room in (
        space,
        *([editor.get_space(placement.host.id)[1]] if placement.host_remainder else []),
    ):
        ensure_vent_entry(editor, level_id, ventilated_room)
    if level.kind == "floor":
        _, _, nearest_id = min(
            (abs(other.height - level.height), s.to_polygon().distance(shape), s.id)
            for other in editor.site.levels
            for s in other.spaces
            if other.area == level.area and programme_sync.find_planned_room(editor, s.id)
        )
        programme_sync.register_room(editor, replace(room, people=space.people), module, nearest_id)


def _shrink_host(editor: SiteEditor, level: Level, host: Space, remainder: shapely.Polygon) -> None:
    """Reduce `host` to the outline `remainder`, and remove its props outside that outline."""
    shrunk_host = replace_outline(host, remainder)
    shrunk_host = replace(shrunk_host, people=min(host.people, compute_capacity(shrunk_host)))
    editor.put_entities(level.id, replace(shrunk_host, compartments=()))
    editor.remove_entities(level.id, [p for p in level.partitions if p.space == host.id])
    editor.remove_entities(
        level.id,
        [
            p
            for p in level.props
            if p.space == host.id
            and not remainder.covers(p.compute_footprint(editor.symbols[p.symbol]))
        ],
    )
    programme_sync.sync_room(editor, shrunk_host)
    programme_sync.update_room(editor, host.id, squares=round(remainder.area))


def _transfer_host_entities(
    editor: SiteEditor, level_id: str, placement: NewRoomPlacement, room: Space
) -> None:
    """Move the windows, connectors and marks within `placement` from its host to `room`."""
    level, host_id, region = (
        editor.get_level(level_id),
        placement.host.id,
        placement.shape.buffer(0.01),
    )
    for window in (o for o in level.openings if o.kind == "window" and o.spaces[0] == host_id):
        line = shapely.LineString(window.endpoints)
        if region.covers(line):
            editor.put_entities(level_id, replace(window, spaces=(room.id, None)))
        elif (region & line).length > 0.02:
            editor.remove_entities(level_id, [window])
    entities: list[Connector | Mark] = [*level.connectors, *level.marks]
    for entity in entities:
        if entity.space == host_id and shapely.intersects_xy(region, *entity.position):
            editor.put_entities(level_id, replace(entity, space=room.id))


def _find_next_room_number(editor: SiteEditor, level: Level) -> int:
    """Return the first unused room number above the highest on `level`."""
    used_numbers = {space.key for other in editor.site.levels for space in other.spaces}
    max_number = max(space.key or 0 for space in level.spaces)
    return next(key for key in itertools.count(max_number + 1) if key not in used_numbers)
