"""Generation options that cover every dice set count and sector type over a range of indexes."""

from hullplan.rules.facility.tables import get_sector_row

DICE_SET_COUNTS = (None, 1, 2, 3, None, 1, 4, None, 2, 1, 6)


def build_options(index: int) -> dict:
    options = {"kind": "facility", "seed": f"sweep-{index}"}
    if set_count := DICE_SET_COUNTS[index % len(DICE_SET_COUNTS)]:
        options["sets"] = set_count
    if index % 3:
        # High table rows are rarely rolled, so request them explicitly.
        options["with_"] = [get_sector_row((index + step) % 20 + 1).result for step in (0, 7)]
    return options
