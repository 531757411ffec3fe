"""Table rows that describe a room's contents, and their text in the key."""

import re
from collections.abc import Mapping
from typing import Literal, TypeVar

from hullplan.model.marks import MarkKind, RolledContent
from hullplan.rules.tables import RollTable, TableRow

ContentKind = MarkKind | Literal["nothing"] | None

_EMPTY_RESULT_PATTERN = re.compile(r"(nothing|empty|none)\b", re.IGNORECASE)


class ContentRow(TableRow, frozen=True, kw_only=True):
    """A row that gives an item, or refers to another table.

    `one` and `many` are its singular and plural.
    """

    table: str = ""  # the table to roll next
    kind: ContentKind = None  # None inherits from the referring row
    quantity: str = ""
    unit: str = ""
    one: str = ""  # text in the key, if it differs from `result`
    many: str = ""
    damage: str = ""
    note: str = ""


ContentRowT = TypeVar("ContentRowT", bound=ContentRow)


def find_reachable_tables(tables: Mapping[str, RollTable[ContentRowT]], name: str) -> list[str]:
    """Return `name` and the names of all tables that it refers to, directly or indirectly."""
    table_names = [name]
    for table_name in table_names:
        references = dict.fromkeys(row.table for row in tables[table_name].rows)
        table_names += [
            other for other in references if other in tables and other not in table_names
        ]
    return table_names


def build_contents(row: ContentRow, kind: ContentKind, count: int) -> tuple[RolledContent, ...]:
    """Return the contents for `count` items of the final `row`; empty if it gives nothing."""
    if kind == "nothing" or (not row.kind and _EMPTY_RESULT_PATTERN.match(row.result)):
        return ()
    if count < 1 and not row.unit:
        return ()
    return (RolledContent(kind=kind or "gear", text=format_content(row, max(count, 0))),)


def format_content(row: ContentRow, count: int) -> str:
    """Return text such as "3 zombies" or "Rail gun (4 rounds; damage 1d8×6; ignores armour)"."""
    times_sign = "\N{MULTIPLICATION SIGN}"
    item_text, details = row.one or row.result, []
    if row.unit:
        details.append(f"{count} {row.unit.removesuffix('s') if count == 1 else row.unit}")
    elif count > 1:
        item_text = f"{count} {row.many}" if row.many else f"{item_text} {times_sign} {count}"
    if row.damage:
        details.append(f"damage {row.damage.replace('*', times_sign)}")
    if row.note:
        details.append(row.note)
    return f"{item_text} ({'; '.join(details)})" if details else item_text
