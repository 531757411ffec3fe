"""Recording and look-up of the entities and fields that the user added or edited."""

from collections.abc import Iterator
from functools import cache

from msgspec.structs import replace

from hullplan.editor.site_editor import SiteEditor, is_user_defined
from hullplan.model import edits
from hullplan.model.marks import Mark
from hullplan.model.origin import SpaceField
from hullplan.model.partitions import Partition
from hullplan.model.site import Connector, Level, Opening, Prop, Site, Space
from hullplan.rules.connections import load_connection_catalogue
from hullplan.rules.room_types import load_room_types
from hullplan.rules.rooms import load_all_purposes
from hullplan.rules.sectors import load_sector_catalogue
from hullplan.rules.settlement.catalogue import load_station_catalogue

TrackedEntity = Opening | Connector | Prop | Mark

_ADDED_TYPES: dict[type, type] = {
    edits.AddLabel: Mark,
    edits.AddContent: Mark,
    edits.ChangeMark: Mark,  # a reworded mark gets a new id
    edits.AddVent: Connector,
    edits.AddHatch: Connector,
    edits.AddDoor: Opening,
    edits.AddFurniture: Prop,
}
_WRITTEN_FIELDS: dict[type, SpaceField] = {edits.RenameRoom: "name", edits.Describe: "description"}


def iter_tracked_entities(site: Site) -> Iterator[tuple[Level, TrackedEntity]]:
    return (
        (lv, e)
        for lv in site.levels
        for e in lv.list_entities()
        if not isinstance(e, (Space, Partition))
    )


def find_user_entities(site: Site) -> list[tuple[Level, TrackedEntity]]:
    """Return the added and edited entities. A connector pair is represented by its entry."""
    entry_ids = find_entry_ids(site)
    return [
        (level, entity)
        for level, entity in iter_tracked_entities(site)
        if is_user_defined(entity) and (entity.id in entry_ids or not isinstance(entity, Connector))
    ]


def find_entry_ids(site: Site) -> set[str]:
    """Return the ids of the connectors on floors that lead to no higher floor.

    Of the two ends of a vent or a hatch, that is the one in the room that it was added to.
    """
    floors = [level for level in site.levels if level.kind == "floor"]
    heights = {connector.id: floor.height for floor in floors for connector in floor.connectors}
    return {
        connector.id
        for floor in floors
        for connector in floor.connectors
        if all(heights.get(i, floor.height) <= floor.height for i in connector.destination_ids)
    }


def get_target_id(edit: edits.Edit) -> str | None:
    """Return the id of the entity that `edit` explicitly changes or removes."""
    match edit:
        case edits.SetDoor() | edits.RemoveDoor():
            return edit.door
        case edits.MoveFurniture() | edits.RemoveFurniture():
            return edit.piece
        case edits.ChangeMark() | edits.RemoveMark():
            return edit.mark
        case edits.RemoveEntry():
            return edit.entry
        case _:
            return None


def record_origins(editor: SiteEditor, before: Site, edit: edits.Edit) -> None:
    """Set `origin`, `user_fields` and `user_hazards` on whatever `edit` created or changed."""
    old_ids = {entity.id for _, entity in iter_tracked_entities(before)}
    added_type, target_id = _ADDED_TYPES.get(type(edit)), get_target_id(edit)
    if isinstance(edit, edits.RemoveDoor):
        return  # a door across a corridor leaves a plain opening with the same id
    for level, entity in iter_tracked_entities(editor.site):
        if type(entity) is added_type and entity.id not in old_ids:
            editor.put_entities(level.id, replace(entity, origin="added"))
        elif entity.id == target_id and entity.origin == "generated":
            editor.put_entities(level.id, replace(entity, origin="edited"))
    if isinstance(edit, edits.RenameRoom | edits.Describe):
        level, space = editor.get_space(editor.with_site(before).get_space(edit.room)[1].id)
        fields = tuple(sorted({*space.user_fields, _WRITTEN_FIELDS[type(edit)]}))
        editor.put_entities(level.id, replace(space, user_fields=fields))
    elif isinstance(edit, edits.SetHazard) and edit.room is None:
        editor.update_level(editor.get_level(edit.level).id, user_hazards=True)


def has_user_description(space: Space) -> bool:
    """Return whether the user wrote the description of `space`.

    Format 1 sites and room lists set no `user_fields`, so the tables are compared too.
    """
    if "description" in space.user_fields:
        return True
    if space.kind == "duct" and space.purpose != "duct":  # a vent chamber is in no table
        return False
    purpose = load_all_purposes().get(space.purpose)
    if not space.description or (purpose and space.description in purpose.lines):
        return False
    return space.description not in _load_default_descriptions()


@cache
def _load_default_descriptions() -> frozenset[str]:
    tables = (
        load_all_purposes(),
        load_sector_catalogue().variants,
        load_connection_catalogue().rooms,
        load_station_catalogue().wording,
        load_room_types(),
    )
    return frozenset(line for table in tables for row in table.values() for line in row.lines)
