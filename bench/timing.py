"""Timing of whole processes and of calls."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

COMMAND = [str(Path(sys.executable).with_name("hullplan"))]


class ProcessCost(NamedTuple):
    """The wall-clock time and peak memory of a process."""

    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:6.2f} s {self.megabytes:5.0f} MB"


def measure_process(command: list[str]) -> ProcessCost:
    """Run `command` and return its cost.

    A child's peak memory is never below its parent's, so call this while the parent is small.
    """
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {' '.join(command)}")
    return ProcessCost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def summarize_costs(costs: list[ProcessCost]) -> ProcessCost:
    """Return the median time and the maximum memory of `costs`."""
    return ProcessCost(statistics.median(c.seconds for c in costs), max(c.megabytes for c in costs))


def measure_call(function: Callable[[], object]) -> float:
    """Return the wall-clock seconds that `function` takes."""
    start = time.perf_counter()
    function()
    return time.perf_counter() - start
