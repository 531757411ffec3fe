"""Zones of open ground, crawling, and movement rates."""

import itertools
import math

import pytest
import shapely
from msgspec.structs import replace

import hullplan
from hullplan.gameplay.distances import RouteCost, RouteGraph, compute_outdoor_distances
from hullplan.key.routes import build_route_paragraphs
from hullplan.model.brief import MovementRates
from hullplan.model.ground_zones import compute_ground_zones
from hullplan.model.view import create_view
from hullplan.pipeline.generation.generator import collect_site_symbols
from tests.support.sites import generate_cached_site


def roll_colony(seed=1):
    return generate_cached_site(seed, kind="colony", rooms=12, way="track", underbelly="vents")


def format_distances(site):
    distances, _ = build_route_paragraphs(create_view(site, "gm", collect_site_symbols(site)))
    return " ".join(f"{heading}: {text}" for heading, text in distances)


@pytest.mark.parametrize("seed", range(3))
def test_c1_open_ground_is_cut_into_zones_of_at_most_25_metres(seed):
    site = roll_colony(seed)
    level = site.levels[0]

    zones = compute_ground_zones(level, site.programme.world)

    polygons = [zone.polygon for zone in zones]
    for polygon in polygons:
        corners = itertools.combinations(polygon.exterior.coords, 2)
        assert max(itertools.starmap(math.dist, corners)) * 1.5 <= 25
    ground = shapely.union_all(polygons)
    hull = shapely.union_all([shell.to_polygon() for shell in level.hull])
    assert ground.area == pytest.approx(sum(shapely.area(polygons)))
    assert (ground & hull).area < 1e-6
    assert {"approach", "yard"} <= {zone.kind for zone in zones}


@pytest.mark.parametrize("seed", range(3))
def test_c1_the_additional_area_has_a_distance_across_the_ground(seed):
    site = roll_colony(seed)
    level = site.levels[0]
    modules = {space.id: space.module for space in level.spaces}

    distances = compute_outdoor_distances(level, compute_ground_zones(level, site.programme.world))

    assert ("EA", "annex") in {(modules[start], modules[goal]) for start, goal in distances}
    assert all(count == distances[goal, start] >= 2 for (start, goal), count in distances.items())
    assert "Across open ground" in format_distances(site)


def test_c1_there_is_no_open_ground_in_space_or_under_ground():
    level = roll_colony().levels[0]

    assert compute_ground_zones(level, "space") == compute_ground_zones(level, "underground") == []


def test_c22_characters_crawl_in_ducts_and_a_creature_does_not():
    site = roll_colony()
    rooms = [c.space for c in site.levels[0].connectors if c.kind == "vent"]

    on_foot, by_vent, _ = RouteGraph(site.levels).find_routes(rooms[0], rooms[-1])

    assert on_foot.duct_zone_count == 0 < by_vent.duct_zone_count <= by_vent.zone_count
    assert RouteCost(8).count_turns(MovementRates()) == (4, 2)
    assert RouteCost(8, duct_zone_count=5).count_turns(MovementRates()) == (7, 2)


def test_c1_movement_rates_change_the_turns_in_the_key():
    site = roll_colony()
    brief = replace(site.brief, walk_speed=5, crawl_speed=5, creature_speed=1)

    assert "“5 zones (3/2)”" in format_distances(site)
    assert "“5 zones (1/5)”" in format_distances(replace(site, brief=brief))
    with pytest.raises(hullplan.InputError, match="walk_speed"):
        hullplan.roll("colony", walk_speed=0)
