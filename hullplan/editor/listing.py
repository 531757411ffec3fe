"""Text listings of a site's entities, with the numbers, ids and positions that edits accept."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from hullplan.editor.purposes import list_room_purposes
from hullplan.editor.site_editor import (
    SiteEditor,
    get_space_ids,
    is_user_defined,
)
from hullplan.geometry.points import Point
from hullplan.model.edits import RoomReference
from hullplan.model.labels import SECURITY_COLOURS
from hullplan.model.marks import Mark
from hullplan.model.partitions import Partition
from hullplan.model.site import Connector, Level, LevelEntity, Opening, Prop, Site, Space

_MAX_LISTED_CHANGES = 12
_SpacesById = Mapping[str | None, Space]


def list_entities(editor: SiteEditor, name: RoomReference | None) -> Iterator[str]:
    """Yield the lines of a listing.

    `name` is a level (listed without indoor furniture), a room, "purposes", or None for all rooms.
    """
    site, spaces = editor.site, _index_spaces(editor.site)
    level = next((level for level in site.levels if level.id == name), None)
    if name is None:
        for level in site.levels:
            yield _format_heading(level)
            rooms = (space for space in level.spaces if space.key is not None)
            yield from (
                _format_row(room, spaces) for room in sorted(rooms, key=lambda s: s.key or 0)
            )
    elif name == "purposes":
        yield from (
            f"  {purpose:22} {title}" for purpose, title in list_room_purposes(editor).items()
        )
    elif level:
        yield _format_heading(level)
        listed_entities = (
            t for t in level.list_entities() if not (isinstance(t, (Prop, Partition)) and t.space)
        )
        yield from (
            _format_row(entity, spaces) for entity in listed_entities if not _is_arch(entity)
        )
    else:
        level, room = editor.get_space(name)
        yield _format_heading(level)
        yield _format_row(room, spaces)
        yield from (f"  {'':22} {text}" for text in (room.description, room.note) if text)
        room_entities = (
            t for t in level.list_entities() if room.id in get_space_ids(t) and not _is_arch(t)
        )
        room_entities = (entity for entity in room_entities if not isinstance(entity, Space))
        yield from (
            _format_row(t, spaces) for t in sorted(room_entities, key=lambda t: isinstance(t, Prop))
        )


def list_changes(before: Site, after: Site) -> Iterator[str]:
    """Yield lines for what was added, changed and removed. More than three props are summarised."""
    old_entities, new_entities = _index_entities(before), _index_entities(after)
    spaces = {**_index_spaces(before), **_index_spaces(after)}
    differences = [
        ("Added", entity)
        for entity_id, entity in new_entities.items()
        if entity_id not in old_entities
    ]
    differences += [
        ("Changed", entity)
        for entity_id, entity in new_entities.items()
        if old_entities.get(entity_id, entity) != entity
    ]
    differences += [
        ("Removed", entity)
        for entity_id, entity in old_entities.items()
        if entity_id not in new_entities
    ]
    differences = [
        (verb, entity) for verb, entity in differences if not _is_ductwork(entity, spaces)
    ]
    prop_count = sum(isinstance(entity, Prop) for _, entity in differences)
    rows = [(verb, t) for verb, t in differences if prop_count <= 3 or not isinstance(t, Prop)]
    if before.name != after.name:
        yield f"Renamed {before.name} to {after.name}"
    listed_rows = rows
    if len(rows) > _MAX_LISTED_CHANGES:
        listed_rows = [
            (v, entity) for v, entity in rows if v == "Added" and is_user_defined(entity)
        ]
    yield from (f"{verb:7}{_format_row(entity, spaces)}" for verb, entity in listed_rows)
    if count := len(rows) - len(listed_rows):
        yield f"Changed {count} spaces, doors, entries and marks"
    if prop_count > 3:
        yield "Changed the furniture"
    headings = set(map(_format_heading, before.levels))
    yield from (
        f"Now {text}" for text in map(_format_heading, after.levels) if text not in headings
    )
    if new_waivers := [rule for rule in after.waived if rule not in before.waived]:
        yield f"The site is valid, but `check` will now skip: {', '.join(new_waivers)}"


def _index_entities(site: Site) -> dict[str, LevelEntity]:
    """Return the entities by id, ignoring the keycard fields that are derived from the doors."""
    entities = (entity for level in site.levels for entity in level.list_entities())
    return {
        t.id: replace(t, key=replace(t.key, opens=(), order=0))
        if isinstance(t, Mark) and t.key
        else t
        for t in entities
    }


def _index_spaces(site: Site) -> _SpacesById:
    return {space.id: space for level in site.levels for space in level.spaces}


def _is_arch(entity: LevelEntity) -> bool:
    return isinstance(entity, Opening) and entity.kind == "open"


def _is_ductwork(entity: LevelEntity, spaces: _SpacesById) -> bool:
    """Return whether `entity` is duct structure, which is rebuilt whenever a vent entry moves."""
    space = spaces.get(get_space_ids(entity)[0])
    if isinstance(entity, Space):
        return entity.kind == "duct" and not (entity.note or entity.hazard)
    return bool(space and space.kind == "duct") and not isinstance(entity, Mark)


def _format_heading(level: Level) -> str:
    hazards = "".join(f", {hazard.name}" for hazard in level.hazards)
    return "{}: {}, {} by {} squares{}".format(level.id, level.name, *level.frame, hazards)


def _format_position(position: Point) -> str:
    return f"{round(position[0], 2):g},{round(position[1], 2):g}"


def _format_space_title(space: Space | None) -> str:
    if not space:
        return "outside"
    return space.id if space.key is None else f"{space.key} ({space.name})"


def _format_row(entity: LevelEntity, spaces: _SpacesById) -> str:
    """Return the identifier that edits accept for `entity`, followed by its description."""
    name: object = entity.id
    space_titles = " and ".join(
        _format_space_title(spaces.get(space_id)) for space_id in get_space_ids(entity)
    )
    match entity:
        case Space():
            left, top, right, bottom = entity.to_polygon().bounds
            name, span = (
                entity.key or entity.id,
                f"{_format_position((left, top))} to {_format_position((right, bottom))}",
            )
            details = [
                f"{entity.name} [{entity.purpose}] {span}",
                SECURITY_COLOURS[entity.security],
            ]
            details += [
                entity.hazard.name if entity.hazard else "",
                "has a note" if entity.note else "",
            ]
        case Opening():
            details = [
                f"{entity.kind} at {_format_position(entity.midpoint)} between {space_titles}"
            ]
            details += [SECURITY_COLOURS[entity.security] if entity.is_door else ""]
            details += ["locked" if entity.locked else "", "secret" if entity.secret else ""]
        case Connector():
            details = [
                f"{entity.kind} at {_format_position(entity.position)} in {space_titles}",
                entity.label,
            ]
        case Prop():
            details = [f"{entity.symbol} at {_format_position(entity.position)}"]
            if entity.rotation_degrees:
                details.append(f"turned {entity.rotation_degrees:g}")
        case Mark():
            mark_title = entity.key.title if entity.key else entity.kind
            details = [f"{mark_title} at {_format_position(entity.position)}: {entity.text}"]
            details += ["" if entity.secret else "players see it"]
    return f"  {name!s:22} {', '.join(filter(None, details))}"
