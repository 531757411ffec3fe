"""Check that newly generated sites pass `check`, and have valid walls and low ink coverage.

python -m tests.sweeps.all_kinds [KIND[=COUNT]]... [--seed TEXT] [--plain [OPTIONS]]
"""

import argparse
import gc
import importlib
import json
import os
import tempfile
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from functools import partial

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pypdfium2

import hullplan
from hullplan.kinds import SITE_KINDS
from hullplan.rules.names import generate_seed
from tests.support.vtt_walls import find_wall_faults
from tests.sweeps.formats import find_format_faults
from tests.sweeps.section import find_section_faults

DEFAULT_COUNTS = {"colony": 3000, "station": 2000, "ship": 3000, "section": 3000, "facility": 300}
DEFAULT_COUNTS |= {"formats": 8}  # cycles through the kinds, exporting every format
KINDS = tuple(SITE_KINDS)
CONDITIONS = ("intact", "infested", "abandoned", "breached")
WALL_CHECK_INTERVAL = 19  # coprime with the periods of the option cycles
INK_CHECK_INTERVAL = 97


def find_ink_faults(site):
    """Report the pages of the GM's PDF with over 10% ink coverage.

    Pages are rendered at 300 dpi, because lower resolutions thicken thin lines.
    """
    with tempfile.TemporaryDirectory() as directory:
        files = hullplan.draw(site, directory, as_="pdf", for_="gm")
        (pdf_data,) = (file.read_bytes() for file in files if file.suffix == ".pdf")
    pages = pypdfium2.PdfDocument(pdf_data)
    coverages = (
        1 - p.render(scale=300 / 72, grayscale=True).to_numpy().mean() / 255 for p in pages
    )
    return [
        f"page {n} has {coverage:.1%} ink"
        for n, coverage in enumerate(coverages, 1)
        if coverage > 0.10
    ]


def build_sweep_options(kind, seed, index):
    if kind == "formats":
        kind, index = KINDS[index % len(KINDS)], index // len(KINDS)
    return importlib.import_module(f"tests.sweeps.{kind}").build_options(index) | {
        "seed": f"{seed}-{index}"
    }


def find_site_faults(kind, seed, index):
    """Return up to three faults of the site number `index` in the sweep of `kind`."""
    options = {"index": index}
    try:
        if kind == "section":
            faults = find_section_faults(seed, index)
        else:
            options = build_sweep_options(kind, seed, index)
            if index % INK_CHECK_INTERVAL == 1:
                options["condition"] = CONDITIONS[index % len(CONDITIONS)]
            site = hullplan.roll(**options)  # raises if the site fails `check`
            faults = find_format_faults(site) if kind == "formats" else []
            faults += find_wall_faults(site) if index % WALL_CHECK_INTERVAL == 0 else []
            faults += find_ink_faults(site) if index % INK_CHECK_INTERVAL == 1 else []
    except Exception:
        faults = [traceback.format_exc(limit=-2)]
    return [f"{options}: {fault}" for fault in faults[:3]]


def find_plain_roll_faults(options, kind, seed, index):
    """Return the traceback, in a list, if generating `kind` with only `options` fails."""
    try:
        hullplan.roll(kind=kind, seed=f"{seed}-{index}", **options)
    except Exception:
        return [f"{kind} {seed}-{index}: {traceback.format_exc(limit=-2)}"]
    return []


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("kinds", nargs="*", default=list(DEFAULT_COUNTS))
    parser.add_argument("--seed", default=generate_seed())
    parser.add_argument("--jobs", type=int)
    plain_help = "run only `check`, with no options except those given as JSON"
    parser.add_argument("--plain", nargs="?", const={}, type=json.loads, help=plain_help)
    arguments = parser.parse_args()
    find_faults = (
        find_site_faults
        if arguments.plain is None
        else partial(find_plain_roll_faults, arguments.plain)
    )
    print("Seed:", arguments.seed, flush=True)
    failure_count = 0
    with ProcessPoolExecutor(
        arguments.jobs, initializer=gc.set_threshold, initargs=(200_000,)
    ) as pool:
        for kind, _, count_text in (argument.partition("=") for argument in arguments.kinds):
            count, start_time, previous_failure_count = (
                int(count_text or DEFAULT_COUNTS[kind]),
                time.time(),
                failure_count,
            )
            for faults in pool.map(partial(find_faults, kind, arguments.seed), range(count)):
                failure_count += bool(faults)
                for line in faults:
                    print(line, flush=True)
            seconds = time.time() - start_time
            kind_failure_count = failure_count - previous_failure_count
            print(f"{kind}: {kind_failure_count} of {count} failed in {seconds:.0f} s", flush=True)
    raise SystemExit(bool(failure_count))


if __name__ == "__main__":
    main()
