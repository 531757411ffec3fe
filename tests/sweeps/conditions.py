"""Apply every condition to newly generated sites of every kind, and report faults.

python -m tests.sweeps.conditions [SITES_OF_EACH_KIND [FIRST_SEED]]
"""

import itertools
import sys

from hullplan import check, roll
from hullplan.pipeline.generation.postprocess import remove_damage
from tests.support.ruined_sites import (
    CONDITIONS,
    SMALL_SITE_OPTIONS,
    apply_condition,
    find_blocked_squares,
)


def iter_condition_faults(intact_site, condition):
    site = apply_condition(intact_site, condition, finds=True)
    yield from map(str, check(site))
    for level, intact_level, restored_level in zip(
        site.levels, intact_site.levels, remove_damage(site).levels, strict=True
    ):
        if (restored_level.spaces, restored_level.props) != (
            intact_level.spaces,
            intact_level.props,
        ):
            yield f"{level.id} is not restored"
        if not find_blocked_squares(site, level) <= find_blocked_squares(intact_site, intact_level):
            yield f"{level.id} has a newly blocked square"


if __name__ == "__main__":
    count, first = map(int, [*sys.argv[1:], *("20", "0")[len(sys.argv) - 1 :]])
    failed = 0
    for kind, seed in itertools.product(SMALL_SITE_OPTIONS, range(first, first + count)):
        intact = roll(kind, seed=f"play-{seed}", **SMALL_SITE_OPTIONS[kind])
        for condition in CONDITIONS:
            for fault in iter_condition_faults(intact, condition):
                failed += 1
                print(kind, intact.brief.seed, condition, fault)
    print(f"{failed} faults in {count * len(SMALL_SITE_OPTIONS) * len(CONDITIONS)} ruined sites")
    sys.exit(bool(failed))
