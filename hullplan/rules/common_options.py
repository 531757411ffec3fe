"""The roll for the kind of site, and validation of the options that all kinds share."""

import unicodedata
from collections.abc import Sequence
from typing import cast, get_args

from msgspec.structs import replace

from hullplan.model.brief import Brief
from hullplan.model.errors import InputError, validate_count
from hullplan.model.programme import RollRecord
from hullplan.model.ruin import Condition
from hullplan.model.text import is_blank, match_choice
from hullplan.rules.tables import Roller, TableRow, read_tables

MAX_ROOMS = 400
MAX_SPEED = 50  # zones a turn
MAX_TEXT_LENGTH = 500


def normalize_common_options(brief: Brief) -> Brief:
    """Return `brief` with its seed, name and condition normalized, or raise InputError."""
    validate_count(brief.rooms, MAX_ROOMS, "rooms")
    validate_count(brief.walk_speed, MAX_SPEED, "walk_speed")
    validate_count(brief.crawl_speed, MAX_SPEED, "crawl_speed")
    validate_count(brief.creature_speed, MAX_SPEED, "creature_speed")
    name = None if brief.name is None else normalize_line(brief.name, "name")
    seed = normalize_line(brief.seed, "seed")
    return replace(brief, seed=seed, name=name, condition=parse_condition(brief))


def choose_kind(kind_names: Sequence[str], seed: str) -> tuple[str, list[RollRecord]]:
    """Return one of `kind_names`, and the log of its roll.

    It is rolled (C2) if every row of the table is among them. Otherwise it is the first.
    """
    table = read_tables("structure", TableRow)["structure_type"]
    if not set(table.rows_by_option) <= set(kind_names):
        return kind_names[0], []
    roller = Roller(seed)
    return roller.select_row("C2", "Kind of site", table).option_value, roller.log


def parse_condition(brief: Brief) -> Condition | None:
    """Return the condition of `brief`, or None for an intact site."""
    valid_values = ("intact", *get_args(Condition))
    value = (
        "intact"
        if brief.condition is None
        else match_choice(brief.condition, valid_values, "condition")
    )
    return None if value == "intact" else cast(Condition, value)


def normalize_line(text: str, field: str) -> str:
    """Return `text` as one NFC line.

    Raises InputError for `field` if it is blank, long or invalid.
    """
    if len(text) > MAX_TEXT_LENGTH:
        raise InputError(f"is over {MAX_TEXT_LENGTH} characters long", "Shorten it.", field=field)
    line = " ".join(unicodedata.normalize("NFC", text).split())
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in line):
        raise InputError("contains a control character", "Remove it.", field=field)
    if is_blank(line):
        raise InputError("is empty", "Give some text, or leave it out.", field=field)
    return line
