"""A site with one of every kind of user work, and a reader for that work that ignores `origin`."""

import random
from functools import cache

import msgspec

import hullplan
from hullplan.model import edits
from hullplan.model.view import find_hidden_spaces
from tests.support.random_edits import (
    SMALL_SITE_OPTIONS,
    create_random_edit,
    find_neighbours,
    list_entities,
    list_rooms,
)
from tests.support.sites import generate_cached_site

# No kit of these sites has this symbol, so it identifies the user's piece.
USER_SYMBOL = "cryo_pod"


def get_room(site, name):
    return next((s for s in list_entities(site, "spaces") if name in (s.name, s.key, s.id)), None)


def find_doors(site, room):
    return [o for o in list_entities(site, "openings") if o.is_door and room.id in o.spaces]


def find_vents(site, room):
    return [e for e in list_entities(site, "connectors") if (e.kind, e.space) == ("vent", room.id)]


def find_props(site, room, symbol=None):
    props = (p for p in list_entities(site, "props") if p.space == room.id)
    return [p for p in props if symbol in (None, p.symbol)]


def find_leaf_rooms(site):
    """Return the visible rooms with one unlocked door and no stairs, largest first."""
    excluded_ids = {
        connector.space
        for connector in list_entities(site, "connectors")
        if connector.kind != "vent"
    }
    excluded_ids |= find_hidden_spaces(site)
    excluded_ids |= {
        side for o in list_entities(site, "openings") if o.kind == "open" for side in o.spaces
    }
    leaf_rooms = [
        room
        for _, room in list_rooms(site)
        if room.id not in excluded_ids
        and room.purpose != "airlock"
        and [door.locked for door in find_doors(site, room)] == [False]
    ]
    return sorted(leaf_rooms, key=lambda room: -room.to_polygon().area)


@cache
def build_edited_site(kind, seed=1):
    site = generate_cached_site(seed, kind=kind, **SMALL_SITE_OPTIONS[kind])
    if not find_leaf_rooms(site):
        site = hullplan.edit(site, "add-room", purpose="store")
    return add_user_work(site, find_leaf_rooms(site)[0])


def add_user_work(site, room):
    """Rename `room` to "Subject", and add the work that `find_missing_work` looks for."""
    (door,) = find_doors(site, room)
    operations = [
        edits.RenameRoom(room.key, "Subject"),
        edits.Describe(room.key, "user description"),
        edits.Note(room.key, "user note"),
        edits.SetHazard("gas", room.key, name="user hazard"),
        edits.AddContent(room.key, "clue", "user clue"),
        edits.SetDoor(door.id, locked=True, secret=True),
        edits.AddVent(room.key),
        edits.AddFurniture(USER_SYMBOL, room.key),
    ]
    return hullplan.edit(site, operations)


def find_missing_work(site):
    """Return a word that a loss message must contain, for each item that `site` lacks."""
    spaces = list_entities(site, "spaces")
    room = next((space for space in spaces if "user note" in space.note), None)
    if not room:
        return {"user note"}
    marks = [mark.text for mark in list_entities(site, "marks") if mark.space == room.id]
    checks = {
        "Subject": "Subject" in room.name + room.note,
        "user description": "user description" in room.description + room.note,
        "user hazard": room.hazard and room.hazard.name == "user hazard",
        "user clue": "user clue" in marks,
        "locked": any(door.locked and door.secret for door in find_doors(site, room)),
        "secrecy": room.id in find_hidden_spaces(site),
        "vent": any(connector.id.startswith("own-") for connector in find_vents(site, room)),
        USER_SYMBOL.replace("_", " "): find_props(site, room, USER_SYMBOL),
    }
    return {keyword for keyword, is_present in checks.items() if not is_present}


def prepare_site(site, name):
    """Return `site` with a target for the operation `name` that is not in the room "Subject"."""
    if name in ("change-mark", "remove-mark"):
        return hullplan.edit(site, "reroll", stage="contents", seed="x")
    if name == "remove-door":
        return hullplan.edit(
            site, "add-door", room=next(r.key for _, r in list_rooms(site) if r.name != "Subject")
        )
    return site


def create_edit(site, name, seed):
    """Return an edit called `name`, aimed at the room "Subject" where the operation allows it."""
    subject = get_room(site, "Subject")
    level = next(level for level in site.levels if subject in level.spaces)
    rng = random.Random(f"{name}/{seed}")
    adjacent_rooms = [space for space in find_neighbours(level, subject) if space.kind == "room"]
    if name == "merge-rooms" and adjacent_rooms:
        return edits.MergeRooms(adjacent_rooms[0].key, subject.key)
    candidates = [edit for _ in range(60) if (edit := create_random_edit(site, name, rng))]
    if name == "move-furniture":  # a long counter does not fit at every point of a room
        chair_ids = {p.id for p in list_entities(site, "props") if p.symbol.endswith("chair")}
        candidates = [edit for edit in candidates if edit.piece in chair_ids]
    # These replace or remove their target on purpose, so they are aimed elsewhere.
    is_explicit = name in ("rename-room", "describe", "note", "set-hazard", "add-door", "add-hatch")
    protected_ids = {subject.id, *(o.id for o in find_doors(site, subject))}
    protected_ids |= {
        entity.id
        for field in ("props", "marks", "connectors")
        for entity in list_entities(site, field)
        if entity.id.startswith("own-")
    }

    def is_aimed_at_subject(edit):
        return subject.key in (getattr(edit, field, None) for field in ("room", "beside"))

    allowed_edits = [
        edit
        for edit in candidates
        if protected_ids.isdisjoint(v for v in msgspec.structs.astuple(edit) if isinstance(v, str))
        and not (is_explicit and is_aimed_at_subject(edit))
    ]
    return max(allowed_edits, key=is_aimed_at_subject, default=None)


def assert_work_is_kept_or_listed(site, edit):
    """Return the losses that `edit` declared, after checking that it has no others."""
    try:
        after, losses = hullplan.edit(site, [edit]), ()
    except hullplan.InputError as error:
        if not (losses := getattr(error, "losses", ())):
            raise
        after = hullplan.edit(site, [edit], force=True)
    assert {
        keyword for keyword in find_missing_work(after) if keyword not in " ".join(losses)
    } == set()
    assert hullplan.check(after) == []
    return losses
