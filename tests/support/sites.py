"""Generated sites, cached across tests."""

from functools import cache

from hullplan.model.brief import Brief
from hullplan.pipeline.generation.generator import generate_site

COLONY_SIZES = ("small", "medium", "large")
COLONY_SHAPES = ("square", "plus", "c", "h", "l")


@cache
def generate_cached_site(seed, **options):
    """Return the site for `seed` and the brief's `options`. The default kind is "colony"."""
    return generate_site(Brief(seed=str(seed), **{"kind": "colony", **options}))
