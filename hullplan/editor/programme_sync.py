"""Synchronisation of the programme with edited rooms, so that a new layout includes the edits."""

from collections import Counter
from collections.abc import Mapping
from typing import TypedDict, Unpack

from msgspec.structs import replace

from hullplan.editor.site_editor import SiteEditor
from hullplan.model.base import SecurityLevel
from hullplan.model.constraints import RoomConstraint
from hullplan.model.programme import ProgrammeRoom, Suite
from hullplan.model.site import Space


class RoomFields(TypedDict, total=False):
    """The fields of a `ProgrammeRoom` that an edit may replace."""

    purpose: str
    name: str
    description: str
    zones: int
    squares: int
    security: SecurityLevel
    people: int
    secret: bool
    dome: bool
    adjacent_ids: tuple[str, ...]
    parent_id: str


def find_planned_room(editor: SiteEditor, room_id: str) -> tuple[Suite, ProgrammeRoom] | None:
    """Return the suite and room `room_id`, or None for a space that only the layout has."""
    suites = editor.site.programme.suites
    return next(((s, room) for s in suites for room in s.rooms if room.id == room_id), None)


def update_room(editor: SiteEditor, room_id: str, **fields: Unpack[RoomFields]) -> None:
    """Set `fields` on the programme's room `room_id`, and any name or purpose on its constraint."""
    suites = (
        replace(s, rooms=tuple(replace(r, **fields) if r.id == room_id else r for r in s.rooms))
        for s in editor.site.programme.suites
    )
    editor.update_programme(suites=tuple(suites))
    if old_constraint := _find_constraint(editor, room_id):
        new_constraint = replace(
            old_constraint,
            name=fields.get("name", old_constraint.name),
            purpose=fields.get("purpose", old_constraint.purpose),
        )
        _replace_constraint(editor, old_constraint, new_constraint)


def _find_constraint(editor: SiteEditor, room_id: str) -> RoomConstraint | None:
    return next((c for c in editor.site.programme.constraints if c.room == room_id), None)


def _replace_constraint(
    editor: SiteEditor, old_constraint: RoomConstraint, new_constraint: RoomConstraint | None
) -> None:
    """Replace `old_constraint`, or remove it for None, and update references to its room."""

    def map_name(name: str | None) -> str | None:
        return (
            name if name != old_constraint.name else new_constraint.name if new_constraint else None
        )

    updated_constraints = (
        new_constraint if constraint is old_constraint else constraint
        for constraint in editor.site.programme.constraints
    )
    constraints = (
        replace(
            constraint,
            next_to=tuple(filter(None, map(map_name, constraint.next_to))),
            through=map_name(constraint.through),
        )
        for constraint in updated_constraints
        if constraint
    )
    editor.update_programme(constraints=tuple(constraints))


def remap_constraints(editor: SiteEditor, id_map: Mapping[str, str]) -> None:
    """Replace the room id of each constraint according to `id_map`."""
    constraints = editor.site.programme.constraints
    editor.update_programme(
        constraints=tuple(
            replace(constraint, room=id_map.get(constraint.room, constraint.room))
            for constraint in constraints
        )
    )


def sync_room(editor: SiteEditor, space: Space) -> None:
    """Copy the attributes of `space` to the programme.

    A room that leaves its module gets a new suite.
    """
    update_room(
        editor,
        space.id,
        purpose=space.purpose,
        name=space.name,
        description=space.description,
        zones=len(space.zones),
        security=space.security,
        people=space.people,
    )
    if programme_entry := find_planned_room(editor, space.id):
        suite, room = programme_entry
        if len(suite.rooms) == 1:
            suites = editor.site.programme.suites
            updated_suite = _update_suite_access(editor, replace(suite, module=space.module))
            editor.update_programme(
                suites=tuple(updated_suite if other is suite else other for other in suites)
            )
        elif suite.module != space.module:
            _remove_from_suite(editor, room.id)
            _add_suite(
                editor,
                Suite(
                    module=space.module,
                    rooms=(room,),
                    district=suite.district,
                    sector_id=suite.sector_id,
                ),
            )
    _update_zone_counts(editor, space.module)


def register_room(editor: SiteEditor, room: ProgrammeRoom, module: str, neighbour_id: str) -> None:
    """Add `room` to the programme, in the district, sector and storey of `neighbour_id`."""
    programme_entry = find_planned_room(editor, neighbour_id)
    _add_suite(
        editor,
        Suite(
            module=module,
            rooms=(room,),
            district=programme_entry[0].district if programme_entry else 0.5,
            sector_id=programme_entry[0].sector_id if programme_entry else "",
        ),
    )
    programme = editor.policy.register_room(editor.site.programme, room.id, neighbour_id)
    editor.site = replace(editor.site, programme=programme)
    _update_zone_counts(editor, module)


def unregister_room(editor: SiteEditor, room_id: str) -> None:
    """Remove the room `room_id`, and every reference to it, from the programme."""
    _remove_from_suite(editor, room_id)
    for room in [room for suite in editor.site.programme.suites for room in suite.rooms]:
        if room_id in room.adjacent_ids:
            update_room(
                editor,
                room.id,
                adjacent_ids=tuple(other for other in room.adjacent_ids if other != room_id),
                parent_id="" if room.parent_id == room_id else room.parent_id,
            )
    if constraint := _find_constraint(editor, room_id):
        _replace_constraint(editor, constraint, None)
    programme = editor.policy.unregister_room(editor.site.programme, room_id)
    editor.site = replace(editor.site, programme=programme)
    _update_zone_counts(editor, "")


def _add_suite(editor: SiteEditor, suite: Suite) -> None:
    editor.update_programme(
        suites=(*editor.site.programme.suites, _update_suite_access(editor, suite))
    )


def _remove_from_suite(editor: SiteEditor, room_id: str) -> None:
    suites = (
        replace(suite, rooms=tuple(room for room in suite.rooms if room.id != room_id))
        for suite in editor.site.programme.suites
    )
    old_suites = editor.site.programme.suites
    editor.update_programme(
        suites=tuple(
            s if s in old_suites else _update_suite_access(editor, s) for s in suites if s.rooms
        )
    )


def _update_suite_access(editor: SiteEditor, suite: Suite) -> Suite:
    """Return `suite` with the access that its hall requires.

    A suite in an annex or with a fixed module is unchanged.
    """
    if editor.policy.has_fixed_modules or suite.module == "annex":
        return suite
    return replace(suite, access=editor.policy.get_required_access(suite.rooms[0].purpose))


def _update_zone_counts(editor: SiteEditor, module: str) -> None:
    floors = (level for level in editor.site.levels if level.kind == "floor")
    zone_counts = Counter(s.module for floor in floors for s in floor.spaces for _ in s.zones)
    markers = [*editor.site.programme.zones, *([module] if module.isupper() else [])]
    editor.update_programme(
        zones={marker: zone_counts[marker] for marker in markers if zone_counts[marker]}
    )
