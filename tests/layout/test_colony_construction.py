"""Styles of construction, corridor widths, second exits and frames of colonies."""

import itertools
import statistics
from collections import defaultdict
from functools import cache

import pytest
import shapely
from msgspec.structs import replace

import hullplan
from hullplan.layout.colony import main_level
from hullplan.layout.colony.main_level import lay_out_colony
from hullplan.layout.planner.voids import add_voids
from hullplan.model.brief import AssetPaths, Brief
from hullplan.model.view import create_view
from hullplan.pipeline.generation import generator
from hullplan.render.plan.hull import draw_hull
from hullplan.render.plan.outcrop import draw_outcrop
from hullplan.render.plan.scene import PlanScene
from hullplan.rules.settlement.construction import CONSTRUCTIONS
from hullplan.themes import load_theme
from tests.support.sites import COLONY_SHAPES, generate_cached_site


def roll_programme(seed, **options):
    brief = Brief(kind="colony", seed=str(seed), **{"size": "small", **options})
    return generator.roll_programme(brief, AssetPaths())[1]


@cache
def lay_out_floor(seed, **options):
    return lay_out_colony(roll_programme(seed, **options), str(seed))


def merge_indoor_floor(level):
    return shapely.union_all([s.to_polygon() for s in level.spaces if s.kind != "outdoor"])


def list_exit_counts(level):
    """Return the number of exits that are not dead ends, for each large room that needs two."""
    neighbours = defaultdict(set)
    for a, b in (o.spaces for o in level.openings if o.kind != "window" and not o.secret):
        neighbours[a].add(b)
        neighbours[b].add(a)
    exit_room_ids = {space.id for space in level.spaces if space.module == "exit"}
    for connector in level.connectors:
        if connector.space in exit_room_ids:  # its lift, tram or tunnel leaves the sector
            neighbours[connector.space].add(None)
    room_ids = {space.id for space in level.spaces if space.kind == "room"}
    return [
        sum(other not in room_ids or len(neighbours[other]) > 1 for other in neighbours[room.id])
        for room in level.spaces
        if room.id in room_ids and room.module not in ("HO", "CC") and room.to_polygon().area >= 40
    ]


def test_construction_depends_on_seed_and_use():
    ore, medical = (
        {roll_programme(seed, use=use).construction for seed in range(16)}
        for use in ("ore", "medical")
    )
    assert ore == {"block", "modules", "rock"} and medical == {"block", "modules", "domes"}
    assert roll_programme(0, as_written=True).construction == "block"


def test_linked_construction_rejects_rooms_with_constraints():
    rooms = [{"name": "Chapel", "beside": ["Bar"]}, {"name": "Bar"}]
    with pytest.raises(hullplan.InputError, match="Use block or rock"):
        hullplan.roll("colony", seed="a", construction="domes", room=rooms)


@pytest.mark.parametrize("construction", CONSTRUCTIONS)
def test_only_a_block_has_no_tubes_and_only_rock_has_no_windows(construction):
    level = lay_out_floor("style", construction=construction, shape="square", area="none")
    building_count = shapely.get_num_geometries(merge_indoor_floor(level).buffer(-1.6))
    assert (building_count == 1) if construction == "block" else (building_count >= 4)
    has_window = any(opening.kind == "window" for opening in level.openings)
    assert level.is_excavated == (construction == "rock") == (not has_window)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("construction", "shape"), list(itertools.product(CONSTRUCTIONS, COLONY_SHAPES))
)
def test_first_candidate_is_valid_in_every_construction(construction, shape):
    options = {"construction": construction, "shape": shape, "underbelly": "both"}
    brief = Brief(kind="colony", seed=f"{construction}-{shape}", size="small", **options)
    assert hullplan.check(next(generator.generate_candidates(brief, AssetPaths()))) == []


@pytest.mark.slow
def test_small_colonies_fill_their_frames_and_offer_choices_of_route():
    levels = [lay_out_floor(seed) for seed in range(24)]
    coverages = [
        sum(space.to_polygon().area for space in level.spaces) / level.frame[0] / level.frame[1]
        for level in levels
    ]
    assert statistics.mean(coverages) >= 0.42
    assert statistics.mean(n >= 2 for level in levels for n in list_exit_counts(level)) >= 0.8
    corridors = (
        [space.to_polygon() for space in level.spaces if space.kind == "corridor"]
        for level in levels
    )
    wide_count = sum(not shapely.union_all(parts).buffer(-1.9).is_empty for parts in corridors)
    assert wide_count >= 18


@pytest.mark.slow
def test_large_rooms_of_sectors_have_two_exits():
    sites = (generate_cached_site(seed, kind="facility", rooms=6) for seed in range(3))
    floors = [level for site in sites for level in site.levels if level.kind == "floor"]
    assert statistics.mean(n >= 2 for level in floors for n in list_exit_counts(level)) >= 0.8


@pytest.mark.slow
@pytest.mark.parametrize("construction", ["block", "domes"])
def test_c18_command_may_be_chosen_as_a_through_route(construction):
    site = generate_cached_site(
        "c18", size="small", construction=construction, through_command=True
    )
    assert hullplan.check(site) == []
    for through_command, faulty in (
        (False, site),
        (True, generate_cached_site("c18", size="small", construction=construction)),
    ):
        brief = replace(faulty.brief, through_command=through_command)
        assert [f.rule for f in hullplan.check(replace(faulty, brief=brief))] == ["through-routes"]


@pytest.mark.slow
def test_secret_room_in_rock_is_drawn_as_solid_rock():
    site = generate_cached_site(
        "vault", size="small", use="black ops", with_=("armoury:5",), construction="rock"
    )
    view = create_view(site, "player", generator.collect_site_symbols(site))
    scene = PlanScene(view, view.levels[0], load_theme("ink"))
    secret_ids = {room.id for suite in site.programme.suites for room in suite.rooms if room.secret}
    (vault,) = (space for space in site.levels[0].spaces if space.id in secret_ids)
    assert scene.structure.buffer(0.01).covers(vault.to_polygon())
    # The rock is drawn from the view alone, and has no machinery art that could mark the vault.
    assert draw_hull(scene) == draw_outcrop(scene)


@pytest.mark.slow
def test_service_voids_may_adjoin_so_that_a_merged_block_reveals_no_secret(monkeypatch):
    void_pairs = []

    def record_voids(*arguments):
        voids = add_voids(*arguments)
        void_pairs.extend(itertools.combinations([void.polygon for void in voids], 2))
        return voids

    monkeypatch.setattr(main_level, "add_voids", record_voids)
    for seed in range(10):
        lay_out_colony(roll_programme(seed, use="ore", construction="block"), str(seed))
    assert any(a.intersection(b).length >= 2 for a, b in void_pairs)
