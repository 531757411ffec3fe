"""The option that makes command a through route (C18)."""

from msgspec.structs import replace

from hullplan.model.programme import Programme, ProgrammeRoom, RollRecord


def allow_command_route(programme: Programme) -> Programme:
    """Return `programme` with through traffic allowed in each public command room."""

    def update_room(room: ProgrammeRoom) -> ProgrammeRoom:
        is_public_command = room.purpose == "command" and not (room.secret or room.parent_id)
        return replace(room, allows_through_route=True) if is_public_command else room

    suites = (
        replace(suite, rooms=tuple(map(update_room, suite.rooms))) for suite in programme.suites
    )
    record = RollRecord(rule="C18", subject="Command", result="A through route", how="chosen")
    return replace(programme, suites=tuple(suites), log=(*programme.log, record))
