"""Expansion of the short forms of rooms and links into tables."""

import re
from collections.abc import Mapping

from hullplan.model.errors import InputError
from hullplan.storage.files import normalize_key
from hullplan.storage.validation import RenamedTable

_ARROW_PATTERN = re.compile(r"<?-+>|→|↔|\s[-\N{EN DASH}\N{EM DASH}]+\s")
_VIA_PATTERN = re.compile(r":|\s(?:via|by)\s|\((?=[^(]*\)\s*$)", re.IGNORECASE)
_KEY_ALIASES = {
    "room": {
        "type": "purpose",
        "kind": "purpose",
        "note": "description",
        "sector": "area",
        "number": "key",
        "beside": "next_to",
        "only_through": "through",
        "reached_only_through": "through",
        "hidden": "secret",
    },
    "link": {"room": "from", "connects_to": "to", "type": "via", "kind": "via", "by": "via"},
}


def expand_shorthand(keywords: Mapping[str, object]) -> dict[str, object]:
    """Return `keywords` with every room and link as a table under `room` and `link`."""
    expanded = dict(keywords)
    for key, expand_item in (("room", _expand_room), ("link", _expand_link)):
        if isinstance(expanded.get(f"{key}s"), list | tuple | dict):
            if key in expanded:
                raise InputError(f"is given as both {key} and {key}s", "Keep one.", field=key)
            expanded[key] = expanded.pop(f"{key}s")
        if (value := expanded.get(key)) is not None:
            items = value if isinstance(value, list | tuple) else [value]
            expanded[key] = [
                _resolve_key_aliases(expand_item(item), _KEY_ALIASES[key]) for item in items
            ]
    if isinstance(rooms := expanded.get("room"), list):
        expanded["room"] = [_normalize_room(room) for room in rooms]
    return expanded


def _normalize_room(room: object) -> object:
    """Convert a single `next_to` to a list, and a numeric `size` to `squares`."""
    if not isinstance(room, RenamedTable):
        return room
    if isinstance(room.get("next_to"), str):
        room["next_to"] = [room["next_to"]]
    if str(room.get("size")).strip().isdecimal() and "squares" not in room:
        room["squares"] = str(room.pop("size")).strip()
        room.source_keys["squares"] = "size"
    return room


def _expand_room(item: object) -> object:
    return {"name": item} if isinstance(item, str) else item


def _expand_link(item: object) -> object:
    """Parse "Bridge -> Lounge: stairs down" or ["Bridge", "Lounge", "stairs down"] to a table."""
    if isinstance(item, str):
        text = " ".join(item[:2000].split())
        endpoints = _ARROW_PATTERN.split(text)
        endpoints = endpoints if len(endpoints) > 1 else re.split(r"\sto\s", text)
        target, *via = _VIA_PATTERN.split(endpoints[-1], maxsplit=1)
        parts = (
            [*endpoints[:-1], target, *(text.rstrip(")") for text in via)]
            if len(endpoints) == 2
            else []
        )
    elif isinstance(item, list | tuple):
        parts = list(item)
    else:
        return item
    if len(parts) not in (2, 3):
        fix = 'Write it like "Bridge -> Lounge: stairwell down".'
        raise InputError(f"{str(item)[:80]!r} does not name two rooms", fix, field="link")
    return dict(zip(("from", "to", "via"), parts, strict=False))


def _resolve_key_aliases(item: object, aliases: Mapping[str, str]) -> object:
    if not isinstance(item, dict):
        return item
    table = {normalize_key(str(key)): value for key, value in item.items()}
    resolved = {
        key if aliases.get(key, key) in table else aliases[key]: (
            str(value) if type(value) is int and key not in ("squares", "secret") else value
        )
        for key, value in table.items()
    }
    source_keys = {
        aliases[key]: key for key in table if key in aliases and aliases[key] not in table
    }
    return RenamedTable(resolved, source_keys)
