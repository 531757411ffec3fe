"""Partition a large level into overlapping regions, one for each page, none of them empty."""

import itertools
import math

import msgspec
import numpy as np
from numpy.typing import NDArray

from hullplan.geometry.points import Box, Point
from hullplan.publish.sheets.extent import LevelExtent

REGION_OVERLAP = 6  # squares; no label is wider, so each is whole on some page
_PAGE_PADDING = 0.75  # squares between the building and the edge of a page

_NUMERALS = {"C": 100, "XC": 90, "L": 50, "XL": 40, "X": 10, "IX": 9, "V": 5, "IV": 4, "I": 1}

_Interval = tuple[float, float]


class PageRegion(msgspec.Struct, frozen=True):
    """The part of a level that one page shows. Boxes are in squares."""

    name: str
    window: Box  # includes the overlap
    exclusive_box: Box  # excludes the neighbours' half of each overlap


def partition_into_regions(extent: LevelExtent, window_size: Point) -> list[PageRegion]:
    """Return few regions of `window_size` squares that cover `extent`, in reading order."""
    width, height = window_size
    in_rows = _cover_in_rows(extent.built_mask, width, height)
    in_columns = [(x, y) for y, x in _cover_in_rows(extent.built_mask.T, height, width)]
    cells = min(in_rows, in_columns, key=len)
    cells.sort(key=lambda cell: (round(cell[1][0] / height * 1.5), cell[0][0]))
    left, top, _, _ = extent.box
    return [
        PageRegion(
            _format_roman_numeral(index + 1),
            (left + x, top + y, left + x + width, top + y + height),
            (left + x_interval[0], top + y_interval[0], left + x_interval[1], top + y_interval[1]),
        )
        for index, ((x, x_interval), (y, y_interval)) in enumerate(cells)
    ]


def _format_roman_numeral(number: int) -> str:
    """Format `number` as a Roman numeral, since digits name rooms and letters name corridors."""
    numeral = ""
    for letters, value in _NUMERALS.items():
        count, number = divmod(number, value)
        numeral += letters * count
    return numeral


def _cover_in_rows(
    built_mask: NDArray[np.bool_], width: float, height: float
) -> list[tuple[tuple[float, _Interval], tuple[float, _Interval]]]:
    """Cover `built_mask` row by row.

    Return (start, exclusive interval) in x and y for each window.
    """
    cells = []
    for y, (first, last) in _cover_axis(built_mask.max(axis=1), height):
        band = built_mask[max(0, math.floor(first)) : math.ceil(last)]
        cells += [(x, (y, (first, last))) for x in _cover_axis(band.max(axis=0), width)]
    return cells


def _cover_axis(filled: NDArray[np.bool_], length: float) -> list[tuple[float, _Interval]]:
    """Return the start and exclusive interval of evenly spaced windows that cover `filled`."""
    cells = np.flatnonzero(filled)
    windows: list[tuple[float, _Interval]] = []
    while len(cells):
        first = int(cells[0]) - _PAGE_PADDING
        for count in itertools.count(1):
            end = first + length + (count - 1) * (length - REGION_OVERLAP) - _PAGE_PADDING
            covered, remaining = cells[cells + 1 <= end], cells[cells + 1 > end]
            if not len(remaining) or remaining[0] > covered[-1] + 1:
                break
        last = int(covered[-1]) + 1 + _PAGE_PADDING
        excess = last - first - length
        offsets = [excess / 2] if count == 1 else [excess * i / (count - 1) for i in range(count)]
        starts = [first + step for step in offsets]
        cuts = [first, *((a + length + b) / 2 for a, b in itertools.pairwise(starts)), last]
        windows += zip(starts, itertools.pairwise(cuts), strict=True)
        cells = remaining
    return windows
