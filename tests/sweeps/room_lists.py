"""Report how many random room lists generate a site.

python -m tests.sweeps.room_lists KIND COUNT [FIRST_SEED]
"""

import statistics
import sys
import time

import hullplan
from tests.support.random_room_lists import create_random_room_list


def main(kind, count, first_seed="0"):
    durations, rejection_count = [], 0
    for seed in range(int(first_seed), int(first_seed) + int(count)):
        start_time, rest = time.process_time(), ("rolled", "none")[seed % 2]
        try:
            hullplan.roll(kind, seed=seed, rooms=create_random_room_list(seed), rest=rest)
        except hullplan.InputError as error:
            rejection_count += 1
            print(f"{kind} {seed}, rest {rest}: {error}")
        durations.append(time.process_time() - start_time)
    timing_summary = f"median {statistics.median(durations):.1f} s, slowest {max(durations):.1f} s"
    print(f"{kind}: {len(durations) - rejection_count} of {len(durations)} built; {timing_summary}")


if __name__ == "__main__":
    main(*sys.argv[1:])
