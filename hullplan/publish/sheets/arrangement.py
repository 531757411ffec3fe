"""Position a map and its panels on a sheet. Lengths are in points.

Panels use the space around the level's outline. If they do not fit, a smaller map scale or a larger
sheet is tried.
"""

from collections.abc import Callable, Iterable, Sequence

import msgspec
import numpy as np

from hullplan.geometry.points import Box, Point
from hullplan.publish.sheets.extent import LevelExtent
from hullplan.render.blocks import LayoutBlock

PANEL_CLEARANCE = 13  # between a panel and the map; twice this between panels

# (fraction of the free width left of the map, fraction of the free height above it, score)
_MAP_ALIGNMENTS = (
    *((0.5, 0.5, 1), (0, 0.5, 0.99), (0.5, 1, 0.99), (1, 0.5, 0.985), (0.5, 0, 0.98)),
    *((0.5, 0.75, 0.996), (0.25, 0.5, 0.995), (0.75, 0.5, 0.994)),
    *((0, 1, 0.975), (1, 1, 0.97), (0, 0, 0.965), (1, 0, 0.96)),
)
# The same fractions for a panel, best first: corners, then along the edges.
_PANEL_POSITIONS = np.array(
    [(0, 0), (1, 0), (1, 1), (0, 1)]
    + [
        place
        for fraction in (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.1, 0.9)
        for place in ((fraction, 0), (1, fraction), (0, fraction), (fraction, 1))
    ]
)
_BOTTOM_FIRST_ORDER = np.argsort(-_PANEL_POSITIONS[:, 1], kind="stable")


class SheetCandidate(msgspec.Struct, frozen=True):
    """A candidate size for the area inside the page frame, with a map scale."""

    size: Point
    square_size: float
    score: float


class PanelGrouping(msgspec.Struct, frozen=True):
    """A grouping of the title, key and legend into panels. The title panel is first."""

    panels: tuple[LayoutBlock, ...]
    score: float


class SheetArrangement(msgspec.Struct, frozen=True):
    """The chosen sheet size, map scale and positions of the map and panels."""

    size: Point
    square_size: float
    origin: Point  # of the level's own coordinates
    panels: tuple[tuple[LayoutBlock, Box], ...]
    score: float


def find_best_arrangement(
    extent: LevelExtent,
    candidates: Iterable[SheetCandidate],
    groupings: Sequence[PanelGrouping],
    build_scale_bar: Callable[[float], LayoutBlock],
) -> SheetArrangement | None:
    """Return the arrangement with the highest score, or None if none fits."""
    groupings = sorted(groupings, key=lambda grouping: -grouping.score)
    blocks = list({id(b): b for grouping in groupings for b in grouping.panels}.values())
    block_indexes = {id(block): i for i, block in enumerate(blocks)}
    members = [[block_indexes[id(block)] for block in grouping.panels] for grouping in groupings]
    fractions = np.array(_MAP_ALIGNMENTS)[:, :2]
    best: SheetArrangement | None = None
    for candidate in sorted(candidates, key=lambda candidate: -candidate.score):
        if best and best.score >= candidate.score:
            break
        square_size, panels = (
            candidate.square_size,
            [*blocks, build_scale_bar(candidate.square_size)],
        )
        sizes = np.array([(block.width, block.height) for block in panels])[:, None]
        free_space = candidate.size - sizes
        starts = free_space * _PANEL_POSITIONS  # panel, place, axis
        offsets = fractions * (
            np.array(candidate.size) - (extent.width * square_size, extent.height * square_size)
        )
        min_corners = (starts - PANEL_CLEARANCE - offsets[:, None, None]) / square_size
        max_corners = min_corners + (sizes + 2 * PANEL_CLEARANCE) / square_size
        clear_mask = extent.is_clear(
            min_corners[..., 0], min_corners[..., 1], max_corners[..., 0], max_corners[..., 1]
        )
        clear_mask &= (free_space >= 0).all(axis=2)
        boxes = np.concatenate([starts, starts + sizes], axis=2)
        for (x, y), (*_, alignment_score), free_mask, fits in zip(
            offsets.tolist(),
            _MAP_ALIGNMENTS,
            clear_mask,
            clear_mask.max(axis=2).tolist(),
            strict=True,
        ):
            for grouping, indexes in zip(groupings, members, strict=True):
                score = candidate.score * alignment_score * grouping.score
                if best and best.score >= score:
                    break
                if not (fits[-1] and all(fits[i] for i in indexes)):
                    continue
                choices = [boxes[i][free_mask[i]].tolist() for i in indexes]
                choices.append(
                    boxes[-1][_BOTTOM_FIRST_ORDER][free_mask[-1][_BOTTOM_FIRST_ORDER]].tolist()
                )
                if not (placed := _select_disjoint_boxes(choices)):
                    continue
                score *= 1 if placed[0][1] == 0 else 0.88  # a title belongs at the top
                if not best or score > best.score:
                    origin = x - extent.box[0] * square_size, y - extent.box[1] * square_size
                    pairs = tuple(zip((*grouping.panels, panels[-1]), placed, strict=True))
                    best = SheetArrangement(candidate.size, square_size, origin, pairs, score)
    return best


def _select_disjoint_boxes(choices: list[list[Box]]) -> list[Box]:
    """Return the first box of each list that is clear of the earlier selections, or [] on
    failure.
    """
    placed: list[Box] = []
    gap = 2 * PANEL_CLEARANCE
    for boxes in choices:
        for left, top, right, bottom in boxes:
            if all(
                left >= r + gap or right <= x - gap or top >= b + gap or bottom <= y - gap
                for x, y, r, b in placed
            ):
                placed.append((left, top, right, bottom))
                break
        else:
            return []
    return placed
