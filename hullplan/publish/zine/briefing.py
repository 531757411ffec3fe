"""Generate a scenario briefing that refers to a site's rooms, for sites with no author's text."""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from hullplan.key.entries import sort_numbered_spaces
from hullplan.key.markdown import escape_markdown
from hullplan.model.base import create_rng
from hullplan.model.site import Level, Site, Space
from hullplan.rules.common_options import parse_condition
from hullplan.storage.files import read_builtin_toml

_MAX_LISTED_ROOMS = 6


@functools.cache
def _load_tables() -> dict[str, Any]:
    return read_builtin_toml(Path(__file__).with_name("briefing.toml"), dict[str, Any])


def generate_arrival_text(site: Site) -> str:
    """Return a read-aloud arrival text that reveals no secret."""
    arrivals, programme = _load_tables()["arrivals"], site.programme
    # No world table covers space: there, a kind with no table of its own uses a station's.
    choices = _get_first_table(
        arrivals, parse_condition(site.brief), programme.kind, programme.world, "station"
    )
    text: str = create_rng(site.brief.seed, "zine/arrival").choice(choices)
    return text.format(site=escape_markdown(site.name.strip()))


def generate_briefing(site: Site, levels: Sequence[Level]) -> str:
    """Return a Markdown briefing that refers only to rooms on `levels`."""
    tables, programme, rng = (
        _load_tables(),
        site.programme,
        create_rng(site.brief.seed, "zine/briefing"),
    )
    condition = parse_condition(site.brief)
    situation = _get_first_table(
        tables["situations"], condition, programme.kind, programme.use, "cargo"
    )
    parts = [f"> {generate_arrival_text(site)}", "## What has happened"]
    parts.append(rng.choice(situation))
    rooms = [space for level in levels for _, space in sort_numbered_spaces(level.spaces)]
    if not rooms:
        return "\n\n".join(parts)
    inner_rooms = [
        room for room in rooms if room.kind == "room" and room.purpose != "airlock"
    ] or rooms
    # One room of each purpose, or a site's many bunkrooms would get every part.
    distinct = {room.purpose: room for room in rng.sample(inner_rooms, len(inner_rooms))}
    room_cycle = itertools.cycle(distinct.values())

    def sample_lines(table: str, count: int) -> list[str]:
        lines = rng.sample(_get_first_table(tables["tables"], f"{condition} {table}", table), count)
        return [line.format(room=_format_inline_reference(next(room_cycle))) for line in lines]

    room_events = [
        line.format(room=_format_inline_reference(rng.choice(matches)))
        for purposes, line in tables["events"].items()
        if (matches := [room for room in rooms if room.purpose in purposes.split()])
    ]
    events = [*rng.sample(room_events, min(4, len(room_events))), *sample_lines("events", 6)][:6]
    parts += [
        "## Why the characters come",
        _format_bullet_list(sample_lines("jobs", 3)),
        "## Who is still here",
        _format_bullet_list(sample_lines("people", 3)),
        "## The clock",
        sample_lines("clocks", 1)[0],
        "## When things go quiet",
        "\n".join(["|d6|Event|", "|:-:|-|", *(f"|{n}|{e}|" for n, e in enumerate(events, 1))]),
    ]
    if facts := list(_list_layout_facts(site, levels, rooms)):
        parts += ["## The lie of the land", _format_bullet_list(facts)]
    return "\n\n".join(parts)


def _get_first_table(tables: Mapping[str, list[str]], *names: str | None) -> list[str]:
    return next(tables[name] for name in names if name and name in tables)


def _list_layout_facts(
    site: Site, levels: Sequence[Level], rooms: Sequence[Space]
) -> Iterator[str]:
    doors = [opening for level in levels for opening in level.openings if opening.is_door]
    entry_ids = {door.spaces[0] for door in doors if door.spaces[1] is None} | set(
        site.entry_space_ids
    )
    secret_ids = {room.id for suite in site.programme.suites for room in suite.rooms if room.secret}
    for heading, matches in (
        ("Ways in", [room for room in rooms if room.id in entry_ids]),
        ("High security", [room for room in rooms if room.security == 3]),
        ("On no public plan", [room for room in rooms if room.id in secret_ids]),
    ):
        if matches:
            listed = ", ".join(map(_format_room_reference, matches[:_MAX_LISTED_ROOMS]))
            if len(matches) > _MAX_LISTED_ROOMS:
                listed += f", and {len(matches) - _MAX_LISTED_ROOMS} more"
            yield f"**{heading}:** {listed}."


def _format_room_reference(room: Space) -> str:
    return f"[[{room.id}]]"


def _format_inline_reference(room: Space) -> str:
    """Return a reference that reads "the mess hall", but "Lounge 2" or "Miss Orr’s Parlour"."""
    name = room.name
    if name != name.capitalize() or not re.fullmatch(r"[A-Za-z' -]+", name) or name[:4] == "The ":
        return _format_room_reference(room)
    return f"the [[{room.id}|{name.lower()}]]"


def _format_bullet_list(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)
