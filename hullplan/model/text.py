"""Match user input against choices, and format counts and number ranges."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from hullplan.model.errors import InputError, format_suggestion


@lru_cache(maxsize=4096)
def normalize_token(token: str) -> str:
    """Return `token` case-folded, without spaces, hyphens and underscores."""
    return re.sub(r"[\s_-]+", "", token).casefold()


def is_blank(text: str) -> bool:
    """Return whether `text` has only whitespace and invisible characters."""
    return all(unicodedata.category(c) in ("Zs", "Zl", "Zp", "Cc", "Cf", "Mn") for c in text)


def match_choice(value: str, choices: Iterable[str], field: str) -> str:
    """Return the item of `choices` that matches `value`, or raise InputError for `field`."""
    names = {normalize_token(name): name for name in choices}
    if normalize_token(value) not in names:
        fix = format_suggestion(value.casefold(), names.values())
        raise InputError(f'"{value}" is not known', fix, field=field)
    return names[normalize_token(value)]


def split_list_option(values: Iterable[str]) -> list[str]:
    """Return the non-empty items of `values`, split at commas and semicolons."""
    items = (item.strip() for value in values for item in re.split("[,;]", value))
    return [item for item in items if item]


def pluralize(name: str, count: int) -> str:
    """Return `name` in the plural unless `count` is 1, it is plural, or it is not English."""
    if count == 1 or not (name[-2:].isascii() and name[-2:].isalpha() and name[-1].islower()):
        return name
    if name.endswith(("ss", "x", "ch", "sh")):
        return f"{name}es"
    if name.endswith("y") and name[-2:-1] not in "aeiou":
        return f"{name[:-1]}ies"
    return name if name.endswith(("s", "ing")) else f"{name}s"


def format_count(count: int, noun: str, zero_text: str = "no") -> str:
    return f"{count or zero_text} {pluralize(noun, count)}"


def group_number_ranges(numbers: Iterable[int]) -> list[range]:
    """Return the runs of consecutive `numbers`, in ascending order."""
    ranges: list[range] = []
    for number in sorted(numbers):
        if ranges and ranges[-1].stop == number:
            ranges[-1] = range(ranges[-1].start, number + 1)
        else:
            ranges.append(range(number, number + 1))
    return ranges


def format_number_ranges(numbers: Iterable[int]) -> list[str]:
    """Return `numbers` as ranges: 2, 3, 4, 9 gives "2–4" and "9"."""
    return [
        str(run[0]) if len(run) == 1 else f"{run[0]}–{run[-1]}"
        for run in group_number_ranges(numbers)
    ]
