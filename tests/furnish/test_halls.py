"""Floor features and the measures of halls, from furnishing to editing and export."""

import functools
import itertools

import pytest
import shapely
from msgspec.structs import replace

import hullplan
from hullplan.export.uvtt import build_uvtt_geometry
from hullplan.furnish.halls.designs import load_hall_designs
from hullplan.furnish.level import furnish_level
from hullplan.geometry.grid import MAX_OVERHANG
from hullplan.key.floor_levels import describe_floor_levels
from hullplan.model.floor_features import FloorFeature, build_railed_void
from hullplan.model.site import Prop
from hullplan.model.view import create_view
from hullplan.render.plan import PlanOptions, build_legend_entries
from hullplan.themes import load_theme
from tests.support.foundry_reader import FoundryModuleReader
from tests.support.furnished_rooms import (
    KITS,
    SYMBOLS,
    build_room_level,
    furnish_test_level,
    list_footprints,
)
from tests.support.hall_measures import find_hall_faults, survey_space
from tests.support.random_edits import SMALL_SITE_OPTIONS
from tests.support.sites import generate_cached_site
from tests.support.vtt_sites import build_deck, build_tower_site

DESIGNS = load_hall_designs()
VOID = build_railed_void(((4, 4), (6, 4), (6, 6), (4, 6)))
COLUMN = FloorFeature(
    kind="column", points=((8.2, 6.2), (8.8, 6.2), (8.8, 6.8), (8.2, 6.8)), height=1.7
)


@functools.cache
def build_hall(purpose, seed):
    size, corner_style = (((14, 12), ""), ((18, 11), "chamfer"), ((13, 16), "round"))[seed % 3]
    return furnish_test_level(build_room_level(purpose, size, seed, corner_style), seed)


def build_site_with_features(*features):
    """Return a site of two empty rooms; the first, from (2, 2) to (10, 8), has `features`."""
    level = build_deck("main", 0, 2, has_entrance=True)
    spaces = (replace(level.spaces[0], features=features), level.spaces[1])
    return replace(build_tower_site(), levels=(replace(level, spaces=spaces),))


def test_designs_name_only_known_elements_and_pieces():
    elements = DESIGNS.platforms | DESIGNS.courts | DESIGNS.columns
    halls = (DESIGNS.default, *DESIGNS.halls)
    purposes = [purpose for hall in halls for purpose in hall.purposes]
    assert len(purposes) == len(set(purposes)) and set(purposes) <= KITS.kits.keys()
    names = {name for hall in halls for plan in hall.plans if plan for name in plan.split(" + ")}
    assert names == elements.keys()
    assert {name for hall in halls for name in hall.surrounds} == DESIGNS.surrounds.keys()
    expressions = [text for hall in halls for text in (hall.cover, hall.marking)]
    for design in (*DESIGNS.platforms.values(), *DESIGNS.courts.values()):
        steps = KITS.parse_steps((*design.furniture, *getattr(design, "floor_furniture", ())))
        expressions += [piece for step in steps if step.verb != "fit" for piece in step.pieces]
    for name in "|".join(expressions).replace(">", "|").split("|"):
        assert name in KITS.sets or KITS.get_piece(name).members


@pytest.mark.parametrize(
    ("purpose", "seed"),
    [
        pytest.param(hall.purposes[0], index + offset, marks=pytest.mark.slow if offset else ())
        for index, hall in enumerate(DESIGNS.halls)
        for offset in range(3)
    ],
)
def test_features_are_inside_the_room_clear_of_furniture_and_reachable(purpose, seed):
    level = build_hall(purpose, seed)
    (space,) = level.spaces
    survey = survey_space(level, space, SYMBOLS)
    reachable_mask = survey.find_reachable_squares(space.features)
    assert not survey.door_mask & ~reachable_mask
    furniture = shapely.union_all(list_footprints(level, "low", "solid", "tall")).buffer(
        -MAX_OVERHANG
    )
    for feature in space.features:
        shape = feature.to_geometry()
        assert space.to_polygon().buffer(0.01).covers(shape)
        is_level = feature.kind in ("pit", "dais", "catwalk")
        assert furniture.disjoint(shape.boundary if is_level else shape), feature
        if feature.kind in ("steps", "ramp", "catwalk"):
            assert survey.grid.rasterize_interior(feature.points) & reachable_mask, feature
    assert sum(feature.kind in ("steps", "ramp") for feature in space.features) != 1
    assert find_hall_faults(level, SYMBOLS) == []


def test_each_measure_detects_its_fault():
    level = build_room_level("store", (12, 12), 1)
    faults = [measure for _, measure in find_hall_faults(level, SYMBOLS)]
    assert faults == ["bare floor", "cover", "focal point", "lines of attack"]
    crate = Prop(id="p", symbol="crate", space="r1", position=(7.5, 7.5))
    survey = survey_space(replace(level, props=(crate,)), level.spaces[0], SYMBOLS)
    measures = survey.measure_bare_side(), survey.measure_cover_distance(), survey.count_loops()
    assert measures == (6, 11, 1)


@pytest.mark.slow
@pytest.mark.parametrize("kind", SMALL_SITE_OPTIONS)
def test_the_halls_of_a_new_site_meet_the_measures(kind):
    site = generate_cached_site(1, kind=kind, **SMALL_SITE_OPTIONS[kind])
    assert [
        (space.id, measure)
        for level in site.levels
        for space, measure in find_hall_faults(level, SYMBOLS)
    ] == []


def test_as_written_rooms_have_no_features():
    level = build_hall("cargo", 0)
    assert level.spaces[0].features
    plain = furnish_level(level, KITS, seed="0", use="ore", world="rock", is_playable=False)
    assert not plain.spaces[0].features


def test_furnishing_keeps_a_layout_void_and_stays_off_it():
    level = build_room_level("mess", (14, 12), 1)
    void = build_railed_void(((7, 6), (11, 6), (11, 10), (7, 10)))
    level = furnish_test_level(replace(level, spaces=(replace(level.spaces[0], features=void),)))
    assert level.spaces[0].features == void
    footprints = list_footprints(level, "low", "solid", "tall")
    assert footprints and not void[0].to_geometry().intersects(footprints).any()


def test_the_key_and_the_legend_name_the_features():
    view = create_view(build_site_with_features(*VOID, COLUMN), "gm", SYMBOLS)
    level = view.levels[0]
    assert describe_floor_levels(level.spaces[0]) == "A drop of 3 m and a column"
    labels = {
        name for name, _ in build_legend_entries(view, level, load_theme("ink"), PlanOptions())
    }
    assert {"Open drop", "Railing", "Column"} <= labels and "Catwalk" not in labels


def test_railings_stop_only_tokens_and_columns_also_stop_sight(tmp_path):
    site = build_site_with_features(*VOID, COLUMN)
    (scene,) = FoundryModuleReader(site, tmp_path, px=20).scenes.values()

    def list_restrictions(start, end):
        ray = shapely.LineString([[scene["grid"]["size"] * n for n in p] for p in (start, end)])
        return [
            (wall["move"], wall["sight"])
            for wall in scene["walls"]
            if ray.intersects(shapely.LineString([wall["c"][:2], wall["c"][2:]]))
        ]

    assert list_restrictions((3, 5), (5, 5)) == [(20, 0)]
    assert list_restrictions((7.5, 6.5), (8.5, 6.5)) == [(20, 20)]
    view = create_view(site, "player", SYMBOLS)
    geometry = build_uvtt_geometry(view, view.levels[0], load_theme("ink"))
    assert [len(list(itertools.pairwise(line))) for line in geometry.columns] == [4]


def test_a_new_door_removes_only_the_features_in_its_way():
    gallery = (
        FloorFeature(kind="dais", points=((2, 2), (10, 2), (10, 3), (2, 3)), height=1),
        FloorFeature(kind="railing", points=((3, 3), (9, 3)), base_height=1, height=1.7),
    )
    site = build_site_with_features(*gallery, COLUMN)
    edited = hullplan.edit(site, "add-door", at=(5.5, 2), level="main")
    assert edited.levels[0].spaces[0].features == (COLUMN,)
    edited = hullplan.edit(site, "add-door", at=(5.5, 8), level="main")
    assert edited.levels[0].spaces[0].features == (*gallery, COLUMN)


def test_added_furniture_keeps_off_a_void():
    site = build_site_with_features(*VOID)
    edited = hullplan.edit(site, "add-furniture", symbol="crate", at=(5.8, 5), level="main")
    assert VOID[0].to_geometry().disjoint(list_footprints(edited.levels[0], "solid")[0])
