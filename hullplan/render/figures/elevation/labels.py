"""The labels of the elevation: on the levels where they fit, or else in a table."""

from collections.abc import Iterable, Iterator

from hullplan.fonts import FontSet
from hullplan.geometry.paths import create_rect_path
from hullplan.geometry.points import Point, compute_centred_box
from hullplan.model.station import DECK_LETTERS, Elevation
from hullplan.model.strings import format_string
from hullplan.render.blocks import LayoutBlock, stack_horizontally, stack_vertically
from hullplan.render.drawing import Group, Item, Paint, Shape, Text
from hullplan.render.figures.elevation import spire
from hullplan.render.figures.elevation.scene import ElevationScene, SpirePlacement
from hullplan.render.text_layout import MIN_FONT_SIZE, draw_badge, wrap_and_truncate

FONT_SIZE = MIN_FONT_SIZE + 0.1
_LINE_HEIGHT = 7.0
_DECK_LETTER_WIDTH = 8.5
_ROW_HEIGHT = 9.4
_LABEL_PAINT = Paint(fill="paper", stroke="ink", width=0.4)


def get_module_marker(module: str) -> str:
    return "AA" if module == "annex" else module


def draw_level_labels(fonts: FontSet, scene: ElevationScene) -> tuple[list[Item], bool] | None:
    """Return a label of deck and modules for each level, and whether any uses markers for names.

    Return None if even the markers do not fit on some level.
    """
    items: list[Item] = []
    zoom, uses_markers = max(1, min(1.35, scene.scale / 7.5)), False

    def add_label(letter: str, rows: list[str], position: Point) -> None:
        items.append(Group(tuple(_draw_label(fonts, letter, rows)), position=position, scale=zoom))

    for placement in (*scene.placements, *([scene.orbital] if scene.orbital else ())):
        scale = scene.scale * placement.scale / zoom
        for deck, tier in enumerate(placement.tower.tiers):
            ports_width = spire.measure_front_ports(tier)
            letter = "" if placement is scene.orbital else DECK_LETTERS[deck]
            letter_width = _DECK_LETTER_WIDTH if letter else 0
            width = (2 * tier.radius - ports_width) * scale - letter_width - 5
            max_lines = min(2, int((scene.storey_height * 0.9 * scale - 2) / _LINE_HEIGHT))
            names = [scene.figure.names.get(module, module) for module in tier.modules]
            rows = _wrap_labels(fonts, names, " · ", width, max_lines)
            if rows is None:
                rows, uses_markers = (
                    _wrap_labels(
                        fonts, map(get_module_marker, tier.modules), " ", width, max_lines
                    ),
                    True,
                )
            if rows is None:
                return None
            if letter or rows:
                add_label(
                    letter,
                    rows,
                    scene.convert_to_sheet(
                        placement, -ports_width / 2, -deck * scene.storey_height - 0.2
                    ),
                )
        if placement.tower.service:
            add_label(
                "",
                [format_string("elevation.service_deck")],
                scene.convert_to_sheet(placement, 0, scene.storey_height - 0.6),
            )
    return items, uses_markers


def _wrap_labels(
    fonts: FontSet, labels: Iterable[str], separator: str, width: float, max_lines: int
) -> list[str] | None:
    """Return `labels` joined into `max_lines` lines of `width`, or None if they overflow."""
    rows: list[str] = []
    for label in labels:
        if rows and fonts.measure_width(rows[-1] + separator + label, "bold", FONT_SIZE) <= width:
            rows[-1] += separator + label
        else:
            rows.append(label)
    fits = all(fonts.measure_width(row, "bold", FONT_SIZE) <= width for row in rows)
    return rows if fits and max(1, len(rows)) <= max_lines else None


def _draw_label(fonts: FontSet, letter: str, rows: list[str]) -> Iterator[Item]:
    """Yield a label whose bottom centre is the origin."""
    letter_width = _DECK_LETTER_WIDTH if letter else 0
    width = letter_width + max(
        (fonts.measure_width(row, "bold", FONT_SIZE) + 5 for row in rows), default=0
    )
    left, top = -width / 2, -max(1, len(rows)) * _LINE_HEIGHT - 2
    yield Shape(create_rect_path(left, top, -left, 0), _LABEL_PAINT)
    if letter:
        yield Shape(create_rect_path(left, top, left + letter_width, 0), Paint(fill="badge"))
        yield _create_centred_text(letter, left + letter_width / 2, top / 2 + 2.2, "badge_text")
    for index, row in enumerate(rows):
        yield _create_centred_text(row, letter_width / 2, top + 6.7 + index * _LINE_HEIGHT)


def _create_centred_text(text: str, x: float, y: float, colour: str = "ink") -> Text:
    return Text(
        text=text, position=(x, y), size=FONT_SIZE, colour=colour, font="bold", anchor="middle"
    )


def draw_spire_numbers(fonts: FontSet, scene: ElevationScene) -> list[Item]:
    """Return a numbered badge on each mast. One that would overlap another is raised."""
    items: list[Item] = []
    badge_positions: list[tuple[float, float]] = []
    for number, placement in enumerate(scene.placements if scene.placements[1:] else (), 1):
        x, y = _compute_badge_position(scene, placement)
        while any(abs(x - u) < 14 and abs(y - v) < 12.5 for u, v in badge_positions):
            y -= 3
        badge_positions.append((x, y))
        items += draw_badge(fonts, str(number), (x, y), 7)
    if scene.orbital:
        x, y = _compute_badge_position(scene, scene.orbital)
        name = (
            format_string("elevation.orbital")
            if scene.is_separated
            else scene.figure.names.get("annex", format_string("elevation.orbital"))
        )
        items.append(Group(tuple(_draw_label(fonts, "", [name])), position=(x, y + 4)))
    return items


def _compute_badge_position(
    scene: ElevationScene, placement: SpirePlacement
) -> tuple[float, float]:
    x, y = scene.convert_to_sheet(
        placement, 0, spire.compute_spire_bounds(placement.tower, scene.storey_height)[1]
    )
    return x, y - 7


def build_module_table(fonts: FontSet, figure: Elevation, width: float) -> LayoutBlock:
    """Return a table with a column for each spire and a row for each deck, wrapped to `width`."""
    deck_count = max(len(tower.tiers) for tower in figure.towers)
    letters = [
        _create_centred_text(DECK_LETTERS[d], 4, (deck_count - d) * _ROW_HEIGHT - 2.5, "muted")
        for d in range(deck_count)
    ]
    letter_column = LayoutBlock(8, (deck_count + 1) * _ROW_HEIGHT + 5, tuple(letters))
    cells = [
        [" ".join(map(get_module_marker, t.modules)) for t in tower.tiers]
        for tower in figure.towers
    ]
    widths = [
        max(14, *(fonts.measure_width(c, "bold", FONT_SIZE) + 5 for c in column))
        for column in cells
    ]
    extra_width = min(70, max(0, (width - 11 - sum(widths)) / len(widths) - 2.01))
    bands = [[letter_column]]
    for number, (tower, column, min_width) in enumerate(
        zip(figure.towers, cells, widths, strict=True), 1
    ):
        column_width = min_width + extra_width
        items: list[Item] = []
        for deck, (tier, markers) in enumerate(zip(tower.tiers, column, strict=True)):
            cell_width = min_width + extra_width * (tier.radius / tower.tiers[0].radius) ** 2
            y = (deck_count - deck - 0.5) * _ROW_HEIGHT
            names = [figure.names.get(module, module) for module in tier.modules]
            (label,) = _wrap_labels(fonts, names, " · ", cell_width - 4, 1) or [markers]
            items += [
                Shape(
                    create_rect_path(
                        *compute_centred_box((column_width / 2, y), (cell_width, _ROW_HEIGHT))
                    ),
                    _LABEL_PAINT,
                ),
                _create_centred_text(label, column_width / 2, y + 2.2),
            ]
        items += draw_badge(
            fonts, str(number), (column_width / 2, deck_count * _ROW_HEIGHT + 8), FONT_SIZE
        )
        if sum(block.width + 2 for block in bands[-1]) + column_width > width:
            bands.append([letter_column])
        bands[-1].append(LayoutBlock(column_width, letter_column.height, tuple(items)))
    return stack_vertically((stack_horizontally(band, 2) for band in bands), 6)


def build_marker_rows(fonts: FontSet, figure: Elevation) -> list[LayoutBlock]:
    """Return a legend row for each module marker."""
    rows = []
    for module, name in sorted(figure.names.items(), key=lambda entry: get_module_marker(entry[0])):
        label = wrap_and_truncate(fonts, name, "body", 7, 90)[0]
        items = (
            Text(
                text=get_module_marker(module), position=(0, 7), size=7, colour="ink", font="bold"
            ),
            Text(text=label, position=(15, 7), size=7, colour="ink"),
        )
        rows.append(LayoutBlock(15 + fonts.measure_width(label, "body", 7), 10, items))
    return rows
