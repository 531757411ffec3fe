"""Count the halls of fresh sites that fail a measure, and the first candidates that fail `check`.

python -m tests.sweeps.halls [COUNT] [SEED]
"""

import sys
from collections import Counter

from hullplan.audit import check
from hullplan.furnish.halls.survey import is_hall
from hullplan.kinds import SITE_KINDS
from hullplan.model.brief import AssetPaths, Brief
from hullplan.pipeline.generation.generator import collect_site_symbols, generate_candidates
from tests.support.hall_measures import find_hall_faults


def run_sweep(count="100", seed="halls"):
    totals = Counter()
    for index in range(int(count)):
        for kind in SITE_KINDS:
            brief = Brief(seed=f"{seed}{index}", kind=kind)
            site = next(generate_candidates(brief, AssetPaths()))
            symbols = collect_site_symbols(site)
            faults = [(fault.rule, fault.message) for fault in check(site, symbols)]
            for level in site.levels:
                halls = list(filter(is_hall, level.spaces))
                totals.update(halls=len(halls), levelled=sum(bool(h.features) for h in halls))
                faults += [
                    (measure, f"{level.id} {space.id} {space.purpose}")
                    for space, measure in find_hall_faults(level, symbols)
                ]
            for name, message in faults:
                totals[name] += 1
                print(kind, brief.seed, name, message, flush=True)
    print(dict(totals))
    return bool(totals.keys() - {"halls", "levelled"})


if __name__ == "__main__":
    sys.exit(run_sweep(*sys.argv[1:]))
