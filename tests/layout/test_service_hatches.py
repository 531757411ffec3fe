"""The secret hatches of a station's service shafts leave no trace on the players' floors."""

import pytest

import hullplan
from hullplan.model.view import create_view
from hullplan.pipeline.generation.generator import collect_site_symbols
from tests.support.sites import generate_cached_site


@pytest.mark.parametrize(
    "seed", ["annex", *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4))]
)
@pytest.mark.slow
def test_player_floors_are_independent_of_the_service_deck(seed):
    vents_site, service_site = sites = [
        generate_cached_site(seed, kind="station", size="small", way="bridge", underbelly=layer)
        for layer in ("vents", "basement")
    ]
    assert any(c.kind == "hatch" and c.secret for c in service_site.levels[0].connectors)
    assert vents_site.levels[0].props and hullplan.check(service_site) == []
    vents_view, service_view = (
        create_view(site, "player", collect_site_symbols(site)) for site in sites
    )
    assert vents_view.levels == service_view.levels
