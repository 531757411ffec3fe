"""Ship layout from room links, hull families, and the ship overview figure."""

import itertools
import random
import re
import statistics
import xml.etree.ElementTree as ET

import msgspec
import pytest
import shapely

from hullplan.audit import check
from hullplan.fonts import load_font_set
from hullplan.layout.ship.assembly import lay_out_ship
from hullplan.layout.ship.exterior.canvas import ShipCanvas
from hullplan.layout.ship.exterior.family_art import FAMILY_PAINTERS
from hullplan.layout.ship.exterior.silhouette import ShipSilhouette
from hullplan.layout.ship.families import HULL_FAMILIES
from hullplan.model.brief import AssetPaths, Brief
from hullplan.model.constraints import LinkSpec, RoomSpec
from hullplan.model.errors import InputError, UnmetConstraintError
from hullplan.model.view import create_view
from hullplan.pipeline.generation.generator import collect_site_symbols, generate_candidates
from hullplan.render.backends.svg import render_svg
from hullplan.render.drawing import Shape
from hullplan.render.figures import profile
from hullplan.rules.ship import roll_ship
from hullplan.themes import BUILT_IN_THEMES, load_theme
from tests.support.sites import generate_cached_site
from tests.sweeps.ship import build_options

PURPOSES = ("lounge", "airlock", "ship_bridge", "engine_room", "cargo", "hangar")
WARSHIP_FAMILIES = ("wedge", "dart", "hammerhead", "lance", "bastion")
COMPLEX_LINK_GRAPHS = {
    "doorway triangle": [(0, 1, "doorway"), (1, 2, "doorway"), (2, 0, "doorway")],
    "ring with a corridor across": [
        *((n, (n + 1) % 10, "doorway") for n in range(10)),
        (0, 5, "corridor"),
    ],
    "grid of doorways": [
        *((n, n + 1, "doorway") for n in range(9) if n % 3 < 2),
        *((n, n + 3, "doorway") for n in range(6)),
    ],
    "tower with express lifts": [
        *((n, n + 1, "stairwell up") for n in range(10)),
        (0, 10, "elevator up"),
        (2, 7, "elevator up"),
    ],
    "six shafts from one room": [
        (0, n, ("stairwell up", "elevator down", "hatchway up")[n % 3]) for n in range(1, 7)
    ],
    "one long deck": [(n, n + 1, "corridor") for n in range(24)],
}


def generate_first_candidate(**options):
    return next(
        generate_candidates(
            Brief(**{"kind": "ship", "underbelly": "none", **options}), AssetPaths()
        )
    )


def generate_ship_from_links(links):
    """Generate a ship from `links`, each a tuple (room index, room index, link type)."""
    room_count = 1 + max(max(a, b) for a, b, _ in links)
    purposes = itertools.islice(itertools.chain(PURPOSES, itertools.repeat("store")), room_count)
    return generate_first_candidate(
        seed="own",
        as_written=True,
        room=tuple(RoomSpec(name=f"R{n}", purpose=kind) for n, kind in enumerate(purposes)),
        link=tuple(LinkSpec(start=f"R{a}", to=f"R{b}", via=via) for a, b, via in links),
    )


def lay_out_unfurnished_ship(seed, hull=None, **options):
    """Return the programme, levels and overview figure of an unfurnished ship."""
    return lay_out_ship(roll_ship(Brief(kind="ship", seed=seed, **options))[1], hull, seed)


@pytest.mark.parametrize(
    "index", [i if 0 < i < 6 else pytest.param(i, marks=pytest.mark.slow) for i in range(13)]
)
def test_first_candidate_passes_every_check(index):
    site = generate_first_candidate(**build_options(index))
    assert check(site, collect_site_symbols(site)) == []


@pytest.mark.parametrize("name", COMPLEX_LINK_GRAPHS)
def test_complex_link_graphs_are_laid_out(name):
    site = generate_ship_from_links(COMPLEX_LINK_GRAPHS[name])
    assert len(site.programme.ship.links) == len(COMPLEX_LINK_GRAPHS[name])
    assert check(site, collect_site_symbols(site)) == []


def test_generation_recovers_when_rolled_links_do_not_fit_the_first_hull(monkeypatch):
    seeds = []

    def fail_once(programme, hull, seed, as_written):
        seeds.append(seed)
        if len(seeds) == 1:
            raise UnmetConstraintError("these links cannot all be built", "Remove one.")
        return lay_out_ship(programme, hull, seed, as_written)

    monkeypatch.setattr("hullplan.kinds.ship.lay_out_ship", fail_once)
    site = generate_first_candidate(seed="a", size="2", as_written=True)
    assert len(set(seeds)) == 2
    assert check(site, collect_site_symbols(site)) == []


@pytest.mark.slow
def test_error_lists_unsatisfiable_links():
    # Rooms surround the airlock, so it cannot have an outer door.
    rim = (0, 2, 3, 4)
    links = [(1, room, "doorway") for room in rim]
    links += [(a, b, "doorway") for a, b in itertools.pairwise((*rim, rim[0]))]
    with pytest.raises(InputError, match=r"cannot all be built: .*R\d to R\d \(doorway\)"):
        generate_ship_from_links(links)


@pytest.mark.parametrize("family", HULL_FAMILIES)
def test_every_family_can_be_requested_and_varies_by_seed(family):
    figures = [
        lay_out_unfurnished_ship(seed, family, size=size)[2] for seed in "ab" for size in "03"
    ]
    assert {figure.family for figure in figures} == {family}
    assert len({figure.above_box for figure in figures}) == len(figures)


@pytest.mark.slow
def test_ship_type_determines_hull_family():
    assert lay_out_unfurnished_ship("a", type="large freighter")[2].family == "freighter"
    assert lay_out_unfurnished_ship("a", type="attack ship")[2].family in WARSHIP_FAMILIES


def test_the_help_lists_every_family():
    help_text = msgspec.json.schema(Brief)["$defs"]["Brief"]["properties"]["hull"]["description"]
    assert set(re.findall(r"[\w-]+", help_text)) - {"Ship", "or"} == set(HULL_FAMILIES)


def build_family_outline(family, seed, armed):
    """Draw `family` around a rectangular hull. Return the body and the combined outline."""
    body = ShipSilhouette(
        shapely.box(0, -6, 36, 6), 34, [], is_armed=armed, has_drives=True, is_small=False
    )
    sketch = ShipCanvas(random.Random(seed))
    FAMILY_PAINTERS[family](sketch, body)
    solids = [shape.buffer(0) for _, shape in sketch.layers if shape.area > 3]
    return body, shapely.union_all([body.outline, *solids])


def test_a_saucer_has_no_nacelles():
    assert not any(build_family_outline("saucer", seed, False)[0].nacelles for seed in range(8))


@pytest.mark.parametrize("family", ["wedge", "hammerhead", "carrier", "twin-boom", "freighter"])
def test_outline_varies_by_seed_for_identical_decks(family):
    outlines = [build_family_outline(family, seed, True)[1] for seed in range(5)]
    changes = [(a ^ b).area / (a | b).area for a, b in itertools.combinations(outlines, 2)]
    assert statistics.median(changes) > 0.15


@pytest.mark.slow
def test_outboard_art_of_an_area_is_broken_off_just_outside_the_frame():
    for level in generate_cached_site("a", kind="ship", size="7").levels:
        points = [step[-2:] for part in level.outboard for step in part.path if len(step) > 1]
        assert points or level.kind == "vents"
        limit = shapely.box(0, 0, *level.frame).buffer(3.1, join_style="mitre")
        assert limit.covers(shapely.MultiPoint(points)) or not points


def test_unknown_family_is_rejected_with_a_suggestion():
    with pytest.raises(InputError, match="Did you mean wedge"):
        lay_out_unfurnished_ship("a", "wedgie", size="0")


@pytest.fixture(scope="module")
def ship_layouts():
    return [lay_out_unfurnished_ship(str(seed), size=str(2 + seed % 4)) for seed in range(20)]


@pytest.mark.slow
def test_airlock_area_is_close_to_the_requested_area(ship_layouts):
    area_ratios = []
    for programme, levels, _ in ship_layouts:
        requested_areas = {
            room.id: room.squares for suite in programme.suites for room in suite.rooms
        }
        airlocks = [s for level in levels for s in level.spaces if s.purpose == "airlock"]
        area_ratios += [
            airlock.to_polygon().area / requested_areas[airlock.id] for airlock in airlocks
        ]
    assert statistics.median(area_ratios) < 1.4


@pytest.mark.slow
def test_the_bridge_is_forward_and_the_engines_aft(ship_layouts):
    forward = aft = 0
    for _, levels, _ in ship_layouts:
        rooms = [(s.purpose, s.to_polygon().bounds) for level in levels for s in level.spaces]
        stern, bow = min(box[0] for _, box in rooms), max(box[2] for _, box in rooms)
        forward += any(kind == "ship_bridge" and box[2] >= bow - 2 for kind, box in rooms)
        aft += any(kind in ("engine_room", "power") and box[0] <= stern + 2 for kind, box in rooms)
    assert forward == aft == len(ship_layouts)


def test_fighter_is_one_cockpit_with_windows_and_an_airlock():
    (deck,) = lay_out_unfurnished_ship("a", type="snub fighter")[1]
    assert [space.purpose for space in deck.spaces] == ["cockpit"]
    assert deck.spaces[0].to_polygon().area <= 20
    assert {opening.kind for opening in deck.openings} == {"airlock", "window"}


@pytest.mark.slow
def test_areas_are_ordered_from_bow_to_stern():
    _, levels, figure = lay_out_unfurnished_ship("a", size="8")
    outlines = [shapely.Polygon(area.outline).bounds for area in figure.areas]
    assert len(outlines) == 3
    assert all(0 < fore[0] - aft[2] < 5 for fore, aft in itertools.pairwise(outlines))
    assert [band.level for area in figure.areas for band in area.decks] == [d.id for d in levels]
    assert levels[0].id == "area-1-deck-a"


@pytest.mark.slow
def test_equal_briefs_give_equal_ships():
    first, second = (
        msgspec.json.encode(generate_first_candidate(seed="x", size="5")) for _ in range(2)
    )
    assert first == second


@pytest.mark.parametrize("name", BUILT_IN_THEMES)
def test_the_overview_names_every_area_and_deck(name):
    site, theme = generate_cached_site("a", kind="ship", size="7"), load_theme(name)
    view = create_view(site, "player", collect_site_symbols(site))
    figure = view.figures[0]
    svg = render_svg(
        profile.draw_sheet(view, figure, theme), theme.palette, load_font_set(theme.fonts), True
    )
    tokens = " ".join(" ".join(ET.fromstring(svg).itertext()).split()).split()
    for area in figure.areas:
        assert area.name in tokens
        assert {band.letter for band in area.decks} <= set(tokens)


def test_the_locator_fills_a_different_band_for_each_deck():
    site, theme = generate_cached_site("a", kind="ship", size="7"), load_theme("ink")
    view = create_view(site, "gm", collect_site_symbols(site))
    filled_paths = {
        level.id: tuple(
            item.path
            for item in profile.draw_locator(view, view.figures[0], level, theme).items
            if isinstance(item, Shape) and item.paint.fill == "ink"
        )
        for level in view.levels
    }
    decks = [level.id for level in view.levels if level.kind == "floor"]
    assert len({filled_paths[deck] for deck in decks if filled_paths[deck]}) == len(decks)
    assert all(
        paths == filled_paths[name.removesuffix("-vents")] for name, paths in filled_paths.items()
    )
