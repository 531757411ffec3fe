"""Time every kind of site and every format, through the command, the API and the studio.

formats.py [--runs N] [--sizes small,largest] [--kinds ...] [--formats ...] [--through ...]

Each site is rolled from a fresh seed, and then drawn in one process with every default.
"""

import argparse
import contextlib
import itertools
import json
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from timing import COMMAND, ProcessCost, measure_call, measure_process, summarize_costs

import hullplan
from hullplan.pipeline.formats import SELECTABLE_FORMATS

sys.path.insert(0, str(Path(__file__).parents[1] / "docs"))

_MAX_SIZE_OPTIONS = {"size": "large", "population": 332, "bunks": "normal"}
SITE_OPTIONS = {
    "small": {
        "colony": {"size": "small"},
        "station": {"size": "small"},
        "ship": {"size": "4"},
        "facility": {"sets": 1},
    },
    "largest": {
        "colony": _MAX_SIZE_OPTIONS,
        "station": _MAX_SIZE_OPTIONS,
        "ship": {"size": "10"},
        "facility": {"sets": 6},
    },
}
FORMAT_NAMES = [*SELECTABLE_FORMATS, "booklet"]

RollOptions = dict[str, Any]
STUDIO_EXIT_STACK = contextlib.ExitStack()


def time_command(
    choices: RollOptions, formats: list[str], directory: Path
) -> Iterator[ProcessCost]:
    """Yield the cost of rolling a site, then of each of `formats`, through the command."""
    options = [f"--{name}={value}" for name, value in choices.items() if name != "kind"]
    yield measure_process(
        [*COMMAND, "roll", choices["kind"], *options, "--as=key", f"--out={directory}"]
    )
    for format in formats:
        arguments = ["zine"] if format == "booklet" else ["draw", f"--as={format}", "--jobs=1"]
        with tempfile.TemporaryDirectory() as out:
            yield measure_process(
                [*COMMAND, *arguments, str(directory / "site.json"), f"--out={out}"]
            )


def time_api(choices: RollOptions, formats: list[str], _: Path) -> Iterator[float]:
    """Yield the seconds to roll a site, then to write each of `formats`, through the API."""
    roll = cache(lambda: hullplan.roll(**choices))
    yield measure_call(roll)
    for format in formats:
        write = hullplan.zine if format == "booklet" else partial(hullplan.draw, as_=format)
        with tempfile.TemporaryDirectory() as out:
            yield measure_call(partial(write, roll(), out))


@cache
def _start_studio() -> str:
    """Start the studio on the first call, and return its URL."""
    from studio_pictures import run_studio

    address = STUDIO_EXIT_STACK.enter_context(run_studio()).rstrip("/")
    urlopen(f"{address}/api/forms").close()  # answered once the studio has warmed up
    return address


def _request_json(path: str, body: RollOptions | None = None) -> Any:
    with urlopen(f"{_start_studio()}/api/{path}", body and json.dumps(body).encode()) as response:
        return json.load(response)


def time_studio(choices: RollOptions, formats: list[str], _: Path) -> Iterator[float]:
    """Yield the seconds to roll a site, then to download each of `formats`, in the studio."""

    def download_format(format: str) -> None:
        job = _request_json(f"sites/{roll()['id']}/downloads", {"as": format})["job"]
        while "files" not in (state := _request_json(f"downloads/{job}")):
            if "error" in state:
                raise SystemExit(f"failed: {choices} as {format}: {state['error']}")
            time.sleep(0.05)

    _start_studio()
    roll = cache(lambda: _request_json("roll", choices))
    yield measure_call(roll)
    for format in formats:
        yield measure_call(partial(download_format, format))


INTERFACES: dict[str, Callable[[RollOptions, list[str], Path], Iterator[Any]]] = {
    "command": time_command,  # first, while this process is still small
    "api": time_api,
    "studio": time_studio,
}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--runs", type=int, default=1)
    list_options = {"sizes": SITE_OPTIONS, "kinds": SITE_OPTIONS["small"], "through": INTERFACES}
    for name, all_values in {**list_options, "formats": FORMAT_NAMES}.items():
        parser.add_argument(
            f"--{name}", default=list(all_values), type=lambda text: text.split(",")
        )
    arguments = parser.parse_args()
    seeds = [str(random.randrange(10**6)) for _ in range(arguments.runs)]
    print("Seeds:", *seeds)
    with STUDIO_EXIT_STACK:
        for interface, size, kind in itertools.product(
            arguments.through, arguments.sizes, arguments.kinds
        ):
            runs = []
            for seed in seeds:
                choices = {"kind": kind, "seed": seed, **SITE_OPTIONS[size][kind]}
                with tempfile.TemporaryDirectory() as directory:
                    runs.append(
                        list(INTERFACES[interface](choices, arguments.formats, Path(directory)))
                    )
            for step_name, *costs in zip(["roll", *arguments.formats], *runs, strict=True):
                has_memory = isinstance(costs[0], ProcessCost)
                cost = (
                    summarize_costs(costs) if has_memory else f"{statistics.median(costs):6.2f} s"
                )
                print(f"{interface:8}{size:8}{kind:9}{step_name:8}{cost}", flush=True)


if __name__ == "__main__":
    main()
