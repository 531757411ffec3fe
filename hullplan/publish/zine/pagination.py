"""Break a booklet into pages, by a beam search over the layout options of each part."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec
from msgspec.structs import replace

from hullplan.publish.zine.flow_boxes import (
    FlowBox,
    PlacedBoxes,
    compute_bottom,
    fill_column,
    measure_height,
)
from hullplan.render.drawing import Item

FIRST_PAGE = 3  # after the cover and its inside; odd pages are on the right
COVER_PAGES = 4
_BEAM_WIDTH = 8
# Costs are relative to 1 for an empty page.
_PAGE_COST = 0.3
_KEY_WITHOUT_MAP_COST = 0.85  # for each key page whose map is on another spread
_REPEATED_MAP_COST = 0.3
_PADDING_COST = 0.85
TIGHT_SPACING_COST = 0.06


class LayoutOption(msgspec.Struct, frozen=True, kw_only=True):
    """One possible layout of a part of the booklet, with its cost."""

    boxes: Sequence[FlowBox] = ()
    map: FlowBox | None = None  # follows the first box, its heading, or else faces it
    repeated_map: FlowBox | None = None  # the map again, for each further spread of a long key
    running_head: str = ""
    site_id: str = ""  # whose art may fill a gap
    starts_page: bool = False
    full_page_items: tuple[Item, ...] = ()  # a whole page, with no margins
    cost: float = 0


class PageBody(msgspec.Struct, frozen=True):
    """The content of one inner page, before its running head and filler are added."""

    placed_boxes: PlacedBoxes
    running_head: str = ""
    site_id: str = ""
    full_page_items: tuple[Item, ...] = ()


class _PaginationState(msgspec.Struct, frozen=True):
    """A partial pagination and its cost."""

    pages: tuple[PageBody, ...] = ()  # the last is still being filled
    cost: float = 0


def compute_page_count(inner_page_count: int) -> int:
    """Return the page count with covers, rounded up to a multiple of four."""
    return -(-(inner_page_count + COVER_PAGES) // 4) * 4


def paginate_parts(
    parts: Iterable[Sequence[LayoutOption]], text_height: float, page_limit: int | None
) -> Sequence[PageBody]:
    """Return the cheapest pagination within `page_limit` (None for any), or else the shortest."""
    paginator, states = _Paginator(text_height), [_PaginationState()]
    for options in parts:
        best: dict[tuple[int, int], _PaginationState] = {}
        successors = (
            successor
            for state in states
            for option in options
            for successor in paginator.iter_successors(state, option)
        )
        for state in sorted(successors, key=lambda state: state.cost):
            best.setdefault((len(state.pages), int(_measure_used_height(state) // 60)), state)
        # Also keep the best state of each page count, since only some counts fill the last sheet.
        lengths = {length: (length, used) for length, used in reversed(best)}
        beam = [*list(best)[:_BEAM_WIDTH], *sorted(lengths.values())[:_BEAM_WIDTH], min(best)]
        states = [best[key] for key in dict.fromkeys(beam)]
    fitting = [
        d for d in states if not page_limit or compute_page_count(len(d.pages)) <= page_limit
    ]
    if not fitting:
        return min((state.pages for state in states), key=len)

    def compute_total_cost(state: _PaginationState) -> float:
        padding = (
            (page_limit or compute_page_count(len(state.pages))) - COVER_PAGES - len(state.pages)
        )
        return state.cost + padding * _PADDING_COST

    return min(fitting, key=compute_total_cost).pages


def _measure_used_height(state: _PaginationState) -> float:
    return compute_bottom(state.pages[-1].placed_boxes) if state.pages else 0


def _is_on_left_page(state: _PaginationState) -> bool:
    return (FIRST_PAGE + len(state.pages)) % 2 == 1


def _prepend_continuation_header(boxes: Sequence[FlowBox]) -> Sequence[FlowBox]:
    """Return `boxes` with the first one's continuation header, for an entry that resumes below a
    map.
    """
    if not (boxes and boxes[0].continuation_header):
        return boxes
    return [replace(boxes[0].continuation_header, space_before=8, keep_with_next=True), *boxes]


class _Paginator:
    """Extends pagination states by one layout option at a time."""

    def __init__(self, text_height: float) -> None:
        self.text_height = text_height

    def iter_successors(
        self, state: _PaginationState, option: LayoutOption
    ) -> Iterator[_PaginationState]:
        """Yield each state that can result from appending `option` to `state`."""
        state = replace(state, cost=state.cost + option.cost)
        if option.starts_page or not state.pages or state.pages[-1].full_page_items:
            state = self._start_page(state, option)
        if option.map is None:
            yield self._flow_boxes(state, option, option.boxes)
            return
        # A map shares a spread with its key: all of it, or as much as that spread holds.
        heading, *key = option.boxes
        for _ in range(3):
            placed, count = fill_column(
                [heading, option.map, *key], self.text_height, state.pages[-1].placed_boxes
            )
            if count == len(key) + 2 or (count >= 2 and _is_on_left_page(state)):
                yield from self._iter_key_layouts(
                    self._replace_page_content(state, placed), option, key[count - 2 :]
                )
            placed, count = fill_column(
                option.boxes, self.text_height, state.pages[-1].placed_boxes
            )
            if (
                _is_on_left_page(state)
                and measure_height(option.boxes[:count]) > self.text_height / 4
            ):
                facing = self._start_page(self._replace_page_content(state, placed), option)
                yield from self._iter_key_layouts(
                    facing,
                    option,
                    [option.map, *_prepend_continuation_header(option.boxes[count:])],
                )
            state = self._start_page(state, option)

    def _iter_key_layouts(
        self, state: _PaginationState, option: LayoutOption, boxes: Sequence[FlowBox]
    ) -> Iterator[_PaginationState]:
        """Fill the map's spread, and continue on the next both with and without a repeated map."""
        if _is_on_left_page(state) and boxes:
            state, boxes = self._fill_page(state, option, boxes)
        state, boxes = self._fill_page(state, option, boxes)
        pages = measure_height(boxes) / self.text_height
        penalty = _KEY_WITHOUT_MAP_COST * (pages + 0.3) if boxes else 0
        yield self._flow_boxes(replace(state, cost=state.cost + penalty), option, boxes)
        if option.repeated_map and pages > 0.5:
            state = self._replace_page_content(state, ((0, option.repeated_map),))
            state = replace(state, cost=state.cost + _REPEATED_MAP_COST)
            yield from self._iter_key_layouts(state, option, _prepend_continuation_header(boxes))

    def _flow_boxes(
        self, state: _PaginationState, option: LayoutOption, boxes: Sequence[FlowBox]
    ) -> _PaginationState:
        while boxes:
            state, boxes = self._fill_page(state, option, boxes)
        return state

    def _fill_page(
        self, state: _PaginationState, option: LayoutOption, boxes: Sequence[FlowBox]
    ) -> tuple[_PaginationState, Sequence[FlowBox]]:
        """Fill the current page, and start another if any `boxes` remain. Also return those."""
        placed, count = fill_column(boxes, self.text_height, state.pages[-1].placed_boxes)
        state, overflow = self._replace_page_content(state, placed), boxes[count:]
        return self._start_page(state, option) if overflow else state, overflow

    def _replace_page_content(
        self, state: _PaginationState, placed: PlacedBoxes
    ) -> _PaginationState:
        return replace(
            state, pages=(*state.pages[:-1], replace(state.pages[-1], placed_boxes=placed))
        )

    def _start_page(self, state: _PaginationState, option: LayoutOption) -> _PaginationState:
        gap = (
            1 - _measure_used_height(state) / self.text_height
            if state.pages and not state.pages[-1].full_page_items
            else 0
        )
        page = PageBody((), option.running_head, option.site_id, option.full_page_items)
        return _PaginationState((*state.pages, page), state.cost + gap**2 + _PAGE_COST)
