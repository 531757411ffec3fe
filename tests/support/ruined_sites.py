from functools import cache

import numpy as np
import shapely
from msgspec.structs import replace

from hullplan.model.view import create_view
from hullplan.pipeline.generation.generator import collect_site_symbols
from hullplan.pipeline.generation.postprocess import postprocess_site
from hullplan.storage.site_file import normalize_site
from tests.support.sites import generate_cached_site

CONDITIONS = ("abandoned", "breached", "infested")
SMALL_SITE_OPTIONS = {
    "colony": {"size": "small"},
    "station": {"size": "small"},
    "ship": {"size": "2"},
    "facility": {"sets": 1},
}


def roll_intact_site(kind):
    return generate_cached_site(1, kind=kind, **SMALL_SITE_OPTIONS[kind])


def apply_condition(site, condition, **options):
    return normalize_site(
        postprocess_site(replace(site, brief=replace(site.brief, condition=condition, **options)))
    )


@cache
def roll_ruined_site(kind, condition):
    return apply_condition(roll_intact_site(kind), condition)


def create_site_view(site, audience="gm"):
    return create_view(site, audience, collect_site_symbols(site))


def find_blocked_squares(site, level):
    """Return the indices of the squares of `level` that a solid or tall prop overlaps."""
    symbols = collect_site_symbols(site)
    solid = [p for p in level.props if symbols[p.symbol].bulk in ("solid", "tall")]
    x, y = np.indices(level.frame).reshape(2, -1)
    squares = shapely.box(x + 0.051, y + 0.051, x + 0.949, y + 0.949)
    shapes = shapely.get_parts([p.compute_footprint(symbols[p.symbol]) for p in solid])
    return set(shapely.STRtree(squares).query(shapes, "intersects")[1].tolist()) if solid else set()
