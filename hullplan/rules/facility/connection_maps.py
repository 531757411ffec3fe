"""The selection of the links that get a battle map of their own."""

import re
from collections.abc import Mapping

from hullplan.model.errors import InputError
from hullplan.model.text import match_choice
from hullplan.rules.facility.links import SectorLinkBuilder
from hullplan.rules.tables import Roller

CONNECTION_MAP_KINDS = ("all", "tramway", "roadway", "cavern", "bridge", "anomalous")
_PAIR_PATTERN = re.compile(r"([0-9]{1,3}) *[-\N{EN DASH}] *([0-9]{1,3})")


def normalize_connection_item(text: str) -> str:
    """Return one of CONNECTION_MAP_KINDS, or two ascending sector numbers such as "03-05"."""
    if match := _PAIR_PATTERN.fullmatch(text.strip()):
        return _format_pair(*map(int, match.groups()))
    return match_choice(text, CONNECTION_MAP_KINDS, "connection_maps")


def _format_pair(first: int, second: int) -> str:
    return f"{min(first, second):02}-{max(first, second):02}"


def renumber_pairs(items: tuple[str, ...], new_numbers: Mapping[int, int]) -> tuple[str, ...]:
    """Return the normalized `items` with each pair's sector numbers mapped by `new_numbers`."""
    return tuple(
        _format_pair(*(new_numbers.get(int(n), int(n)) for n in match.groups()))
        if (match := _PAIR_PATTERN.fullmatch(item))
        else item
        for item in items
    )


def _list_matching_items(link: SectorLinkBuilder) -> list[str]:
    """Return the items that select `link`, its pair of sectors first; none if it has no map."""
    kinds = ["anomalous" if link.kind == "anomaly" else link.kind]
    if link.cavern and link.kind != "elevator":
        kinds.append("cavern")
    if not (kinds := [kind for kind in kinds if kind in CONNECTION_MAP_KINDS]):
        return []
    return [_format_pair(link.endpoints[0].number, link.endpoints[1].number), "all", *kinds]


def select_connection_maps(
    links: list[SectorLinkBuilder], items: tuple[str, ...], roller: Roller, *, is_strict: bool
) -> None:
    """Set `level_id` on the `links` that the normalized `items` select.

    If `is_strict`, raise InputError for a pair of sectors that no such link joins.
    """
    pairs = []
    for link in links:
        matching_items = _list_matching_items(link)
        pairs += matching_items[:1]
        if any(item in items for item in matching_items):
            link.level_id = f"link-{matching_items[0]}"
            roller.log_result("F8", f"Link {link.title}", "has a battle map", "chosen")
    unknown_pairs = [item for item in items if item not in (*CONNECTION_MAP_KINDS, *pairs)]
    if unknown_pairs and is_strict:
        problem = (
            "no tramway, roadway, cavern, bridge or anomalous connection joins "
            f"{', '.join(unknown_pairs)}"
        )
        fix = f"Use {', '.join(pairs)}." if pairs else "This facility has none. Change --seed."
        raise InputError(problem, fix, field="connection_maps")
