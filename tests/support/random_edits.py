"""Random plausible edits, and the postcondition of each edit operation."""

import math
import re

import msgspec

from hullplan.model import edits

PURPOSES = (
    "store",
    "medbay",
    "workshop",
    "armoury",
    "mess",
    "office",
    "cabin",
    "science_lab",
    "garage",
)
SYMBOLS = ("crate", "locker_bank", "chair", "desk", "bunk")
SMALL_SITE_OPTIONS = {
    "colony": {"rooms": 9, "underbelly": "both"},
    "station": {"rooms": 9, "underbelly": "both"},
    "ship": {"size": "3", "underbelly": "vents", "condition": "breached"},
    "facility": {"sets": 1},
}
# Each stage of a re-roll counts as an operation of its own.
OPERATION_NAMES = [name for name in edits.OPERATIONS if name != "reroll"]
OPERATION_NAMES += [f"reroll {stage}" for stage in edits.list_literal_values(edits.RerollStage)]


def list_entities(site, field):
    """Return the items of the level field `field`, across all levels of `site`."""
    return [entity for level in site.levels for entity in getattr(level, field)]


def list_rooms(site):
    """Return (level, room) for each room on a floor level of `site`."""
    floor_levels = (level for level in site.levels if level.kind == "floor")
    return [
        (level, space) for level in floor_levels for space in level.spaces if space.kind == "room"
    ]


def find_neighbours(level, room):
    """Return the indoor spaces that share at least 3 squares of wall with `room`."""
    indoor_spaces = (
        space for space in level.spaces if space is not room and space.kind != "outdoor"
    )
    return [
        space for space in indoor_spaces if (space.to_polygon() & room.to_polygon()).length >= 3
    ]


def create_random_edit(site, operation_name, rng):
    """Return a random edit of the type `operation_name`, or None if `site` has no target for it."""
    level, room = rng.choice(list_rooms(site))
    interior_point = room.to_polygon().representative_point().coords[0]
    marker_text = f"w{rng.randrange(10**6)} {operation_name}"
    adjacent_spaces = find_neighbours(level, room)
    doors = [o for o in level.openings if o.is_door and all(o.spaces)]
    marks = [mark for mark in list_entities(site, "marks") if not (mark.key or "ruin" in mark.id)]
    props = [prop for prop in level.props if prop.space == room.id]
    entries = [
        connector
        for connector in list_entities(site, "connectors")
        if connector.kind in ("vent", "hatch")
    ]
    redundant_doors = [
        door
        for door in doors
        if all(sum(side in other.spaces for other in doors) > 1 for side in door.spaces)
    ]
    heights = [other.height for other in site.levels if other.area == level.area]
    choose = rng.choice
    argument_factories = {
        "rename-site": lambda: [marker_text],
        "rename-room": lambda: [room.key, marker_text],
        "note": lambda: [choose(list_entities(site, "spaces")).id, marker_text],
        "describe": lambda: [room.key, marker_text],
        "add-label": lambda: [marker_text, choose([interior_point, (1, 1)]), level.id],
        "add-content": lambda: [room.key, "clue", marker_text],
        "change-mark": lambda: marks and [choose(marks).id, marker_text],
        "remove-mark": lambda: marks and [choose(marks).id],
        "set-hazard": lambda: ["gas", choose([room.key, None]), level.id],
        "set-purpose": lambda: [room.key, choose(PURPOSES)],
        "add-room": lambda: [
            choose(PURPOSES),
            choose([room.key, None]),
            None,
            level.id,
            None,
            marker_text,
        ],
        "remove-room": lambda: [room.key],
        "merge-rooms": lambda: (
            (other_rooms := [s for s in adjacent_spaces if s.kind == "room"])
            and [room.key, choose(other_rooms).key]
        ),
        "swap-rooms": lambda: (
            (other_rooms := [s for _, s in list_rooms(site) if s is not room])
            and [room.key, choose(other_rooms).key]
        ),
        "add-vent": lambda: [room.key],
        "add-hatch": lambda: level.height - 1 in heights and [room.key],
        "remove-entry": lambda: entries and [choose(entries).id],
        "add-door": lambda: adjacent_spaces and [room.key, choose(adjacent_spaces).id],
        "set-door": lambda: (
            doors and [choose(doors).id, choose([True, None]), choose([True, None, None]), "red"]
        ),
        "remove-door": lambda: redundant_doors and [choose(redundant_doors).id],
        "add-furniture": lambda: [choose(SYMBOLS), room.key],
        "move-furniture": lambda: props and [choose(props).id, interior_point],
        "remove-furniture": lambda: props and [choose(props).id],
        "reroll-room": lambda: [room.key],
        "reroll-purpose": lambda: [room.key],
    }
    if operation_name.startswith("reroll "):
        lacks_underbelly = operation_name.endswith("underbelly") and all(
            lv.kind == "floor" for lv in site.levels
        )
        return None if lacks_underbelly else edits.Reroll(operation_name.split()[1])
    arguments = argument_factories[operation_name]()
    return edits.OPERATIONS[operation_name](*arguments) if arguments else None


def find_user_texts(site):
    """Return the marker texts from `create_random_edit` that the name and levels of `site`
    contain.
    """
    text = msgspec.json.encode((site.name, site.levels)).decode()
    return set(re.findall(r"w\d+ [a-z-]+", text))


def assert_edit_applied(before, edit, after):
    """Assert the postcondition of `edit`, given the site `before` and `after` it."""

    def list_added_entities(field):
        old_ids = {entity.id for entity in list_entities(before, field)}
        return [entity for entity in list_entities(after, field) if entity.id not in old_ids]

    def find_space_by_key(site, key):
        return next((space for space in list_entities(site, "spaces") if space.key == key), None)

    def find_entity_by_id(field, entity_id):
        return next(
            (entity for entity in list_entities(after, field) if entity.id == entity_id), None
        )

    def list_floor_outlines(site):
        return [[s.outline for s in lv.spaces] for lv in site.levels if lv.kind == "floor"]

    def index_rooms_by_key(site):
        return {room.key: (room.purpose, room.note) for _, room in list_rooms(site)}

    old_room, room = (
        find_space_by_key(site, getattr(edit, "room", None) or -1) for site in (before, after)
    )
    match edit:
        case edits.SetPurpose():
            assert (room.purpose, room.outline) == (edit.purpose, old_room.outline)
        case edits.RerollPurpose():
            assert room.purpose != old_room.purpose and room.outline == old_room.outline
        case edits.AddRoom():
            (new_room,) = (space for space in list_added_entities("spaces") if space.kind == "room")
            assert (new_room.name, new_room.purpose) == (edit.name, edit.purpose)
        case edits.RemoveRoom():
            assert index_rooms_by_key(after).keys() == index_rooms_by_key(before).keys() - {
                edit.room
            }
        case edits.MergeRooms():
            merged_polygon = (
                old_room.to_polygon() | find_space_by_key(before, edit.other).to_polygon()
            )
            assert (room.to_polygon() ^ merged_polygon).area < 0.05
            assert not find_space_by_key(after, edit.other)
        case edits.SwapRooms():
            assert (room.outline, room.name) == (
                find_space_by_key(before, edit.other).outline,
                old_room.name,
            )
            assert find_user_texts(before) <= find_user_texts(after)
        case edits.AddVent() | edits.AddHatch():
            kind = "vent" if isinstance(edit, edits.AddVent) else "hatch"
            assert (kind, room.id) in [
                (connector.kind, connector.space) for connector in list_added_entities("connectors")
            ]
        case edits.RemoveEntry():
            assert not find_entity_by_id("connectors", edit.entry)
        case edits.AddDoor():
            assert {room.id, edit.to} in [
                set(door.spaces) for door in list_added_entities("openings")
            ]
        case edits.SetDoor():
            door = find_entity_by_id("openings", edit.door)
            assert door.security == 3
            assert door.locked >= bool(edit.locked)
            assert door.secret >= bool(edit.secret)
        case edits.RemoveDoor():
            door = find_entity_by_id("openings", edit.door)
            assert not (door and door.is_door)
        case edits.AddFurniture():
            assert (edit.symbol, room.id) in [
                (p.symbol, p.space) for p in list_added_entities("props")
            ]
        case edits.MoveFurniture():
            assert math.dist(find_entity_by_id("props", edit.piece).position, edit.at) < 1.5
        case edits.RemoveFurniture():
            assert not find_entity_by_id("props", edit.piece)
        case edits.RemoveMark():
            assert not find_entity_by_id("marks", edit.mark)
        case edits.SetHazard():
            hazards = [room.hazard] if room else [h for lv in after.levels for h in lv.hazards]
            assert edit.look in [hazard.style for hazard in hazards]
        case edits.Reroll() | edits.RerollRoom():
            assert find_user_texts(before) <= find_user_texts(after), find_user_texts(
                before
            ) - find_user_texts(after)
            assert index_rooms_by_key(after) == index_rooms_by_key(before)
            assert getattr(edit, "stage", "") == "layout" or list_floor_outlines(
                after
            ) == list_floor_outlines(before)
        case _:
            assert (getattr(edit, "text", None) or edit.name) in find_user_texts(after)
