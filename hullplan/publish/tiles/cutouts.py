"""Pack single rooms onto sheets as cut-outs, to lay on the table as the players reach them."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import shapely
from msgspec.structs import replace
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from hullplan.geometry.paths import convert_to_path
from hullplan.geometry.points import Box, Point
from hullplan.model.site import Space
from hullplan.model.strings import format_string
from hullplan.publish.tiles.grid import (
    CAPTION_HEIGHT,
    UNPRINTABLE_MARGIN,
    compute_map_area_size,
    format_tile_name,
)
from hullplan.publish.tiles.margins import (
    create_cutting_line,
    create_margin_text,
    create_sheet_drawing,
    draw_captions,
)
from hullplan.publish.tiles.printable_map import PrintableMap, place_map_window
from hullplan.render.drawing import Drawing, Group, Item, Stamp, StampInstance
from hullplan.render.text_layout import wrap_and_truncate

CUTOUT_MARGIN = 0.22  # squares beyond a room's outline, which hold its walls and doors
_LABEL_HEIGHT = 11  # points above a cut-out for its name
_GAP = 6


class RoomCutout(NamedTuple):
    """A room, or a part of one, that fits on a sheet."""

    source: str  # identifies the map that it is cut from
    label: str
    shape: BaseGeometry  # in squares
    floor: BaseGeometry  # of the whole room


class CutoutPlacement(NamedTuple):
    """The position of a cut-out on its sheet, in points."""

    cutout: RoomCutout
    position: Point
    is_rotated: bool


def split_into_cutouts(
    source: str, space: Space, paper: Point, square_size: float
) -> Iterator[RoomCutout]:
    """Yield the cut-outs of `space`, split along grid lines into the fewest even parts that fit."""
    label = f"{space.key}. {space.name}" if space.key else space.name
    outline = space.to_polygon()
    buffered = outline.buffer(CUTOUT_MARGIN, join_style="mitre", mitre_limit=2)
    width, height = compute_map_area_size(paper)
    left, top, right, bottom = outline.bounds
    xs, ys = min(
        (
            (
                _compute_cut_positions(left, right, max_width / square_size),
                _compute_cut_positions(top, bottom, (max_height - _LABEL_HEIGHT) / square_size),
            )
            for max_width, max_height in ((width, height), (height, width))
        ),
        key=lambda cuts: (len(cuts[0]) - 1) * (len(cuts[1]) - 1),
    )
    for (row, (north, south)), (column, (west, east)) in itertools.product(
        enumerate(itertools.pairwise(ys)), enumerate(itertools.pairwise(xs))
    ):
        part = buffered.intersection(shapely.box(west, north, east, south))
        if part.area:
            is_split = len(xs) + len(ys) > 4
            name = (
                format_string("tiles.room_part", room=label, part=format_tile_name((row, column)))
                if is_split
                else label
            )
            yield RoomCutout(source, name, part, outline)


def _compute_cut_positions(low: float, high: float, max_length: float) -> list[float]:
    first, length = math.floor(low), math.ceil(high) - math.floor(low)
    part_count = math.ceil(length / int(max_length - 2 * CUTOUT_MARGIN))
    return [
        low - CUTOUT_MARGIN,
        *(first + length * part // part_count for part in range(1, part_count)),
        high + CUTOUT_MARGIN,
    ]


def pack_cutouts(
    cutouts: Sequence[RoomCutout], paper: Point, square_size: float
) -> list[list[CutoutPlacement]]:
    """Pack `cutouts` onto sheets, largest first, each in the smallest gap in either orientation."""
    sheets: list[list[CutoutPlacement]] = []
    gaps: list[tuple[int, Box]] = []  # sheet index, and (x, y, width, height)
    map_size = compute_map_area_size(paper)
    empty_sheet: Box = (
        UNPRINTABLE_MARGIN,
        UNPRINTABLE_MARGIN + CAPTION_HEIGHT,
        map_size[0] + _GAP,
        map_size[1] + _GAP,
    )
    for cutout in sorted(cutouts, key=lambda cutout: -cutout.shape.envelope.area):
        size = _measure_cutout(cutout, square_size)
        orientations = [
            (size[0] + _GAP, size[1] + _GAP, False),
            (size[1] + _GAP, size[0] + _GAP, True),
        ]
        _, (index, gap), (width, height, is_rotated) = min(
            ((gap[1][2] * gap[1][3], gap[0]), gap, orientation)
            for gap in (*gaps, (len(sheets), empty_sheet))
            for orientation in orientations
            if orientation[0] <= gap[1][2] + 1e-6 and orientation[1] <= gap[1][3] + 1e-6
        )
        if index == len(sheets):
            sheets.append([])
        else:
            gaps.remove((index, gap))
        x, y, free_width, free_height = gap
        sheets[index].append(CutoutPlacement(cutout, (x, y), is_rotated))
        is_wider = free_width - width > free_height - height  # the larger remainder gets the corner
        gaps.append(
            (index, (x + width, y, free_width - width, free_height if is_wider else height))
        )
        gaps.append(
            (index, (x, y + height, width if is_wider else free_width, free_height - height))
        )
    return sheets


def _measure_cutout(cutout: RoomCutout, square_size: float) -> Point:
    left, top, right, bottom = cutout.shape.bounds
    return (right - left) * square_size, (bottom - top) * square_size + _LABEL_HEIGHT


def build_cutout_pages(
    sheets: Sequence[Sequence[CutoutPlacement]],
    print_maps: Mapping[str, PrintableMap],
    paper: Point,
    square_size: float,
) -> list[Drawing]:
    pages = []
    for number, placements in enumerate(sheets, 1):
        items: list[Item] = []
        for cutout, (x, y), is_rotated in placements:
            print_map, (width, height) = (
                print_maps[cutout.source],
                _measure_cutout(cutout, square_size),
            )
            artwork = _draw_cutout(cutout, print_map, square_size)
            stamp = Stamp(f"piece {number} {len(items)}", artwork, (0, 0, width, height))
            items.append(
                StampInstance(stamp, (x, y + width), -90)
                if is_rotated
                else Group(artwork, position=(x, y))
            )
        heading = replace(print_map, subtitle=format_string("tiles.cutouts"))
        sheet_label = format_string("tiles.sheet_number", number=number, total=len(sheets))
        items += draw_captions(heading, paper, square_size, "", sheet_label)
        pages.append(
            create_sheet_drawing(
                "; ".join(cutout.label for cutout, _, _ in placements), paper, items
            )
        )
    return pages


def _draw_cutout(
    cutout: RoomCutout, print_map: PrintableMap, square_size: float
) -> tuple[Item, ...]:
    """Draw `cutout` with its name outside the cutting line, so that players never see it."""
    left, top, right, _ = bounds = cutout.shape.bounds
    on_page = affinity.affine_transform(
        cutout.shape,
        (square_size, 0, 0, square_size, -left * square_size, _LABEL_HEIGHT - top * square_size),
    )
    label = wrap_and_truncate(
        print_map.fonts, cutout.label, "bold", 7, (right - left) * square_size
    )[0]
    # The margin shows walls and doors, but nothing of adjacent rooms.
    art = (*print_map.structure, Group((print_map.to_layer(),), clip=convert_to_path(cutout.floor)))
    return (
        place_map_window(
            art, bounds, (0, _LABEL_HEIGHT), square_size, convert_to_path(cutout.shape)
        ),
        create_cutting_line(convert_to_path(on_page)),
        create_margin_text(label, (0, _LABEL_HEIGHT - 4), 7, "bold"),
    )
