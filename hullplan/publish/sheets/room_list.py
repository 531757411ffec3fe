"""The list of room numbers and names that is printed beside a map."""

from collections import defaultdict
from collections.abc import Iterable

from hullplan.fonts import FontRole, FontSet
from hullplan.key.entries import sort_numbered_spaces, split_number_ranges
from hullplan.model.site import Space
from hullplan.model.strings import format_string
from hullplan.model.text import pluralize
from hullplan.render.blocks import BODY_FONT_SIZE, ROW_HEIGHT, SMALL_FONT_SIZE, LayoutBlock
from hullplan.render.drawing import Text
from hullplan.render.text_layout import wrap_and_truncate


def build_room_list_rows(
    fonts: FontSet,
    spaces: Iterable[Space],
    size: float = BODY_FONT_SIZE,
    pitch: float = ROW_HEIGHT,
    max_width: float = 132,
) -> list[LayoutBlock]:
    """Return one row for each room name.

    Numbers beyond the first consecutive run follow the name.
    """
    numbers_by_name: dict[str, list[int]] = defaultdict(list)
    for number, space in sort_numbered_spaces(spaces):
        numbers_by_name[space.name].append(number)
    entries = [
        (*split_number_ranges(numbers), pluralize(name, len(numbers)))
        for name, numbers in numbers_by_name.items()
    ]
    number_width = max(
        (fonts.measure_width(first_run, "bold", size) for first_run, _, _ in entries), default=0
    )
    indent, leading = number_width + size * 0.75, size * 1.13
    rows = []
    for first_run, other_runs, name in entries:
        lines: list[tuple[str, FontRole, float]] = [
            (line, "body", size)
            for line in wrap_and_truncate(fonts, name, "body", size, max_width - indent, 2)
        ]
        if other_runs:
            extra_lines = fonts.wrap_text(
                format_string("page.other_numbers", numbers=other_runs),
                "bold",
                SMALL_FONT_SIZE,
                size * 9,
            )
            lines += [(line, "bold", SMALL_FONT_SIZE) for line in extra_lines]
        items = [
            Text(
                text=first_run,
                position=(number_width, leading),
                size=size,
                colour="ink",
                font="bold",
                anchor="end",
            )
        ]
        items += [
            Text(
                text=line, position=(indent, leading * row), size=font_size, colour="ink", font=font
            )
            for row, (line, font, font_size) in enumerate(lines, 1)
        ]
        width = indent + max(fonts.measure_width(*line) for line in lines)
        rows.append(LayoutBlock(width, pitch + leading * (len(lines) - 1), tuple(items)))
    return rows
