"""The diagram of rooms and links."""

import itertools
from collections.abc import Iterator

import pytest
import shapely

from hullplan.fonts import load_font_set
from hullplan.model.brief import Brief
from hullplan.model.ship import LinkDiagram
from hullplan.model.site import Level, Space
from hullplan.model.view import View
from hullplan.render.backends.raster import render_pixels
from hullplan.render.drawing import Group, Item, Text
from hullplan.render.figures import draw_figure
from hullplan.render.figures.diagram.layout import build_diagram_grid, route_links
from hullplan.rules.ship import build_link_diagram, roll_ship
from hullplan.themes import load_theme

CASES = [(1, False), (2, False), (9, True), (20, False), (20, True), (125, False), (125, True)]


def build_diagram(room_count: int, as_written: bool) -> LinkDiagram:
    return build_link_diagram(
        roll_ship(Brief(seed="d", rooms=room_count, as_written=as_written))[1]
    )


def iter_text_sizes(items: tuple[Item, ...], scale: float = 1) -> Iterator[tuple[str, float]]:
    for item in items:
        if isinstance(item, Group):
            yield from iter_text_sizes(item.items, scale * item.scale)
        elif isinstance(item, Text):
            yield item.text, item.size * scale


@pytest.mark.parametrize(("room_count", "as_written"), CASES)
def test_each_line_touches_its_two_rooms_and_no_other(room_count: int, as_written: bool) -> None:
    ship, drawn_links = build_diagram(room_count, as_written).ship, set()
    for area in range(len(ship.areas)):
        chart = build_diagram_grid(ship, area)
        wiring = route_links(chart, (37, 24), 1)
        cells = zip(chart.cells, wiring.boxes, strict=True)
        boxes = {cell.room: shapely.box(*box) for cell, box in cells if cell.room}
        lines = [shapely.LineString(points) for _, points in wiring.lines]
        for (link, _), line in zip(wiring.lines, lines, strict=True):
            assert {room for room, box in boxes.items() if box.distance(line) < 2} == {*link.rooms}
            assert sum((box & line).length for box in boxes.values()) < 1e-6
            drawn_links.add(link)
        assert all((a & b).length < 1e-6 for a, b in itertools.combinations(lines, 2))
        deck = {berth.room: berth.deck for berth in ship.berths if berth.area == area}
        rooms_top_down = sorted(deck, key=lambda room: boxes[room].bounds[1])
        assert [deck[room] for room in rooms_top_down] == sorted(deck.values(), reverse=True)
    assert drawn_links == set(ship.links)


@pytest.mark.parametrize(("room_count", "as_written"), CASES)
def test_sheet_has_legible_numbers_and_low_ink_coverage(room_count: int, as_written: bool) -> None:
    figure = build_diagram(room_count, as_written)
    spaces = tuple(
        Space(id=room, kind="room", purpose="", name="", outline=(), zones=(), key=key)
        for key, room in enumerate(figure.names, 201)
    )
    level = Level(id="a", name="Deck", kind="floor", height=0, frame=(1, 1), hull=(), spaces=spaces)
    view = View(
        name="Ada", audience="gm", facts=(), world="space", texture="", levels=(level,), symbols={}
    )
    sheet = draw_figure(view, figure, ink := load_theme("ink"))
    strings, sizes = zip(*iter_text_sizes(sheet.items), strict=True)
    assert {str(space.key) for space in spaces} <= set(strings)
    assert {link.kind.capitalize() for link in figure.ship.links} <= set(strings)
    assert min(sizes) >= 6
    assert max(sheet.box) < (842 if room_count <= 20 else 1191)
    assert 1 - render_pixels(sheet, ink.palette, load_font_set(ink.fonts), 1).mean() / 255 < 0.09


def test_diagram_is_hidden_from_players() -> None:
    assert build_diagram(9, False).filter_for_audience("player") is None
