"""Rolling of finds, clues and dangers that suit a room, the site's use and its condition."""

import random
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import get_args

from hullplan.model.base import FrozenStruct, create_rng
from hullplan.model.errors import InputError
from hullplan.model.marks import RolledContent
from hullplan.model.ruin import Condition
from hullplan.model.site import Site, Space
from hullplan.model.text import normalize_token
from hullplan.rules.contents import ContentKind, ContentRow, build_contents, find_reachable_tables
from hullplan.rules.rooms import load_all_purposes
from hullplan.rules.table_files import (
    FIND_TABLE_PATTERN,
    create_unused_table_error,
    merge_tables,
    read_raw_tables,
    validate_content_row,
    validate_rows,
)
from hullplan.rules.tables import DATA_DIRECTORY, RollTable, read_data_file, roll_dice

FindTables = Mapping[str, RollTable[ContentRow]]

# A row that names a family rolls on whichever of that family's tables suits the room.
_TABLE_FAMILIES: dict[str, ContentKind] = {"find": "gear", "clue": "clue", "danger": "danger"}
_ZONES_PER_ROLL, _MAX_ROLLS_PER_ROOM = 3, 3
_MAX_ATTEMPTS = 25  # to roll a result that the site does not have yet
_FINDS_DIRECTORY = DATA_DIRECTORY / "finds"


class _FindTopics(FrozenStruct, frozen=True):
    """The room groups and site uses for which tables of finds may be defined."""

    rooms: dict[str, str]  # space-separated purposes, by room group
    uses: dict[str, str]  # space-separated substrings of uses and ship types, by topic


@cache
def _load_topics() -> _FindTopics:
    return read_data_file("finds/topics.toml", _FindTopics)


@cache
def _load_built_in_tables() -> FindTables:
    raw_tables = read_raw_tables(
        [_FINDS_DIRECTORY / f"{name}.toml" for name in ("general", "rooms")]
    ).finds
    families = dict.fromkeys(_TABLE_FAMILIES, RollTable[ContentRow]("1", ()))
    return merge_tables(families, raw_tables, ContentRow)


def _list_topic_table_names() -> list[str]:
    """Return every valid name of a topic table, such as "find_anywhere" or "clue_in_mess"."""
    topics = ["anywhere", *(f"for_{use}" for use in _load_topics().uses)]
    topics += [f"in_{room}" for room in (*_load_topics().rooms, *load_all_purposes())]
    topics += [f"when_{condition}" for condition in ("intact", *get_args(Condition))]
    return [f"{family}_{topic}" for family in _TABLE_FAMILIES for topic in topics]


def list_find_table_names() -> list[str]:
    return ["finds", *_list_topic_table_names()]


def load_find_tables(files: Sequence[Path] = ()) -> FindTables:
    """Return the built-in tables of finds, overridden by the validated tables in `files`."""
    raw_tables = read_raw_tables(files).finds
    tables = merge_tables(_load_built_in_tables(), raw_tables, ContentRow)
    for name, (_, path) in raw_tables.items():
        is_topic_table = name != "finds" and FIND_TABLE_PATTERN.fullmatch(name)
        if name in _TABLE_FAMILIES:
            fix = f"Call it {name}_anywhere, or give it another name."
            raise InputError("is the name of a family of tables", fix, path, name)
        if is_topic_table and name not in _list_topic_table_names():
            raise create_unused_table_error(name, path, _list_topic_table_names())
        if is_topic_table and not _TABLE_FAMILIES.keys().isdisjoint(
            find_reachable_tables(tables, name)
        ):
            fix = "Only [finds] may lead to those. Name one table, such as find_anywhere."
            raise InputError("leads to find, clue or danger", fix, path, name)
        validate_rows(tables[name], name, path, validate_content_row)
    return tables


def roll_finds(site: Site, tables: FindTables, seed: str) -> dict[str, list[RolledContent]]:
    """Return contents by the id of each numbered indoor space, avoiding repeats where possible."""
    used_results: set[str] = set()
    contents: dict[str, list[RolledContent]] = {}
    for level in sorted(site.levels, key=lambda level: level.kind != "floor"):
        for space in (s for s in level.spaces if s.key is not None and s.kind != "outdoor"):
            rng, weights = (
                create_rng(seed, f"finds/{space.id}"),
                _compute_topic_weights(site, space),
            )
            contents[space.id] = []
            for _ in range(min(_MAX_ROLLS_PER_ROOM, 1 + len(space.zones) // _ZONES_PER_ROLL)):
                initial_row = tables["finds"].roll_row(rng)[1]
                for _ in range(_MAX_ATTEMPTS):
                    row, kind = _follow_table_references(initial_row, tables, weights, rng)
                    if row.result not in used_results:
                        break
                used_results.add(row.result)
                contents[space.id] += build_contents(row, kind, roll_dice(row.quantity or "1", rng))
    return contents


def _compute_topic_weights(site: Site, space: Space) -> dict[str, int]:
    """Return the weight of each topic in `space`.

    A purpose's table takes precedence over its group's.
    """
    topics, use = _load_topics(), normalize_token(site.programme.use)
    groups = [name for name, tokens in topics.rooms.items() if space.purpose in tokens.split()]
    uses = [name for name, tokens in topics.uses.items() if any(w in use for w in tokens.split())]
    condition = space.damage.condition if space.damage else "intact"
    return {
        f"in_{space.purpose}": 10,
        **{f"in_{group}": 10 for group in groups},
        **{f"for_{name}": 3 for name in uses[:1]},
        f"when_{condition}": 3 + 2 * space.damage.grade if space.damage else 2,
        "anywhere": 2,
    }


def _follow_table_references(
    row: ContentRow, tables: FindTables, weights: dict[str, int], rng: random.Random
) -> tuple[ContentRow, ContentKind]:
    """Roll on the tables that `row` refers to, and return the final row and its content kind."""
    kind = row.kind
    while name := row.table:
        if name in _TABLE_FAMILIES:
            topics = [topic for topic in weights if f"{name}_{topic}" in tables]
            room_topics = [topic for topic in topics if topic.startswith("in_")]
            topics = [topic for topic in topics if topic not in room_topics[1:]]
            (topic,) = rng.choices(topics, [weights[topic] for topic in topics])
            kind, name = kind or _TABLE_FAMILIES[name], f"{name}_{topic}"
        row = tables[name].roll_row(rng)[1]
        kind = row.kind or kind
    return row, kind
