"""Secret doors are wall in the first copy of each level that players get."""

import pytest
from msgspec.structs import replace

import hullplan
from hullplan.model.view import create_view
from hullplan.pipeline.generation.generator import collect_site_symbols
from tests.support.sites import generate_cached_site
from tests.support.vtt_sites import generate_site_with_vault

DOOR_KINDS = ("door", "bulkhead", "airlock", "bay")


def replace_level(site, level):
    return replace(site, levels=tuple(level if lv.id == level.id else lv for lv in site.levels))


@pytest.mark.parametrize(
    "kind", ["colony", "station", "ship", pytest.param("facility", marks=pytest.mark.slow)]
)
def test_secret_door_of_each_kind_is_absent_from_the_first_copy_of_each_level(kind):
    site = generate_site_with_vault() if kind == "colony" else generate_cached_site("v", kind=kind)
    symbols = collect_site_symbols(site)
    for level in {(lv.kind, lv.secret): lv for lv in site.levels if lv.openings}.values():
        door, *others = sorted(level.openings, key=lambda o: (o.spaces[1] is None, o.secret))
        for door_kind in DOOR_KINDS:
            openings = (replace(door, kind=door_kind, secret=True), *others)
            edited = replace_level(site, replace(level, openings=openings))
            reveal = create_view(edited, "reveal", symbols)
            is_known = level.kind == "floor" and not level.secret
            first = (create_view(edited, "player", symbols) if is_known else reveal).get_level(
                level.id
            )
            assert door.endpoints not in [opening.endpoints for opening in first.openings], level.id
            revealed_level = reveal.get_level(level.id if is_known else f"{level.id}-searched")
            assert door.endpoints in [opening.endpoints for opening in revealed_level.openings]


def test_cellar_behind_a_secret_door_leaves_no_trace_on_the_first_copy():
    site = hullplan.edit(
        generate_site_with_vault(), "add-room", purpose="store", level="basement", secret=True
    )
    reveal = create_view(site, "reveal", collect_site_symbols(site))
    first, searched = reveal.get_level("basement"), reveal.get_level("basement-searched")
    [cellar] = set(searched.spaces) - set(first.spaces)
    assert not first.compute_hull_shape().intersects(cellar.to_polygon().buffer(-0.6))
