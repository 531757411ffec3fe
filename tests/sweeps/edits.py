"""Apply long random edit sequences to every kind of site, and report rejection rates.

python -m tests.sweeps.edits [SEQUENCES] [FIRST_SEED] [KIND] [OPERATION...]
"""

import random
import sys
import time
import traceback
from collections import Counter

import hullplan
from hullplan.pipeline.editing import apply_edits
from hullplan.pipeline.generation.postprocess import remove_damage
from tests.support.random_edits import OPERATION_NAMES, assert_edit_applied, create_random_edit
from tests.support.vtt_walls import find_wall_faults

SITE_OPTIONS = {
    "colony": {"size": "small"},
    "station": {"size": "small"},
    "ship": {"size": 4},
    "facility": {"sets": 1},
}


def main(count="1", first_seed="0", kind_filter="all", *operation_names):
    attempts, rejections, seconds, failure_count = Counter(), Counter(), Counter(), 0
    for seed in range(int(first_seed), int(first_seed) + int(count)):
        for kind in SITE_OPTIONS if kind_filter == "all" else [kind_filter]:
            rng = random.Random(f"{kind}{seed}")
            condition = rng.choice([None, None, "breached"])
            site = hullplan.roll(
                kind, seed=f"edits{seed}", condition=condition, **SITE_OPTIONS[kind]
            )
            for name in rng.sample(
                operation_names or OPERATION_NAMES, len(operation_names or OPERATION_NAMES)
            ):
                if not (edit := create_random_edit(site, name, rng)):
                    continue
                attempts[name] += 1
                start_time = time.process_time()
                try:
                    before, site = site, apply_edits(site, [edit])
                    assert_edit_applied(before, edit, site)
                except hullplan.LostWorkError as error:
                    rejections[name] += 1
                    print(f"{kind} {seed} {name} needs force: {error.losses}", flush=True)
                except hullplan.InputError as error:
                    rejections[name] += 1
                    print(f"{kind} {seed} {name}: {error.problem}", flush=True)
                except Exception:
                    failure_count += 1
                    print(f"FAILED {kind} {seed} {edit}", traceback.format_exc(limit=-3))
                seconds[name] += time.process_time() - start_time
            if faults := [*hullplan.check(site), *find_wall_faults(remove_damage(site))]:
                failure_count += 1
                print(f"FAILED {kind} {seed}", *faults[:3])
    for name in sorted(attempts):
        mean_seconds = seconds[name] / attempts[name]
        counts = f"{rejections[name]:3} of {attempts[name]:3}"
        print(f"{name:18} {counts} rejected, {mean_seconds:.2f} s each")
    print(f"{rejections.total()} of {attempts.total()} rejected; {failure_count} failures")
    return bool(failure_count)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
