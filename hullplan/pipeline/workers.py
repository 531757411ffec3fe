"""Execution of calls in this process or in a process pool. The rasteriser is not thread-safe."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from multiprocessing import get_context
from typing import NoReturn, TypeVar

from hullplan.model.errors import InputError, validate_count

T = TypeVar("T")

ProgressCallback = Callable[[int, int], None]  # completed count, total count

MAX_JOBS = 64
_DEFAULT_MAX_PROCESSES = 4
_INTERRUPT_EXIT_CODE = 130
_MIN_SECONDS_PER_PROCESS = 1.5  # less work does not offset a process's start-up


def ignore_progress(completed_count: int, total_count: int) -> None:
    """Do nothing. This is the default `ProgressCallback`."""


def choose_process_count(jobs: int | None, estimated_seconds: float) -> int:
    """Return how many processes to use for `estimated_seconds` of work, at most `jobs`."""
    validate_count(jobs, MAX_JOBS, "jobs")
    max_processes = jobs or min(_DEFAULT_MAX_PROCESSES, os.cpu_count() or 1)
    return max(1, min(max_processes, int(estimated_seconds / _MIN_SECONDS_PER_PROCESS) + 1))


def create_killed_worker_error() -> InputError:
    problem = "a worker process was killed, as happens when memory runs out"
    return InputError(problem, "Free some memory, or reduce --px.")


def _raise_killed_worker_error(_: int) -> NoReturn:
    raise create_killed_worker_error()


def run_calls(
    calls: Sequence[Callable[[], T]],
    process_count: int,
    progress: ProgressCallback = ignore_progress,
    on_killed: Callable[[int], T] = _raise_killed_worker_error,
) -> Iterator[T]:
    """Yield the results of `calls` in order.

    `on_killed` takes the index of a call whose process was killed, and returns its result.
    """
    progress(0, len(calls))
    for completed_count, result in enumerate(
        _iter_results(calls, min(process_count, len(calls)), on_killed), 1
    ):
        progress(completed_count, len(calls))
        yield result


def create_process_pool(process_count: int) -> Executor:
    # SIGINT terminates the workers silently; the parent reports it once.
    return ProcessPoolExecutor(
        process_count, get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_DFL)
    )


def _iter_results(
    calls: Sequence[Callable[[], T]], process_count: int, on_killed: Callable[[int], T]
) -> Iterator[T]:
    """Yield the results of `calls`. If the pool breaks, retry the next call in isolation."""
    if process_count <= 1:
        yield from (call() for call in calls)
        return
    futures: dict[int, Future[T]] = {}
    completed_count, is_isolated = 0, False
    while completed_count < len(calls):
        pool = create_process_pool(process_count)
        indices = range(completed_count, completed_count + 1 if is_isolated else len(calls))
        try:
            futures |= {
                n: pool.submit(_run_with_cleanup, calls[n]) for n in indices if n not in futures
            }
            for index in indices:
                yield futures.pop(index).result()
                completed_count += 1
            is_isolated = False
        except BrokenExecutor:
            # A killed process breaks the pool, so only an isolated call is known to be the cause.
            if is_isolated:
                yield on_killed(completed_count)
                completed_count += 1
            is_isolated = not is_isolated
            futures = {
                n: future
                for n, future in futures.items()
                if future.done() and not future.exception()
            }
        finally:
            pool.shutdown(cancel_futures=True)


def _run_with_cleanup(call: Callable[[], T]) -> T:
    """Run `call` in a worker. On SIGINT or SIGTERM, let its cleanup finish, then exit."""
    state = "working"

    # Never uninstalled: Python prints a traceback if a pending signal's handler is removed.
    def handle_signal(*_: object) -> None:
        nonlocal state
        if state == "idle":
            os._exit(_INTERRUPT_EXIT_CODE)
        if state == "working":
            state = "cleanup"
            sys.unraisablehook = lambda _: None
            threading.Thread(target=_repeat_interrupt, daemon=True).start()
        elif sys.exception():
            return  # cleanup is in progress
        raise KeyboardInterrupt

    try:
        try:
            signal.signal(signal.SIGINT, handle_signal)
            signal.signal(signal.SIGTERM, handle_signal)
            return call()
        finally:
            if state == "cleanup":
                raise KeyboardInterrupt  # even if the call caught or converted it
            state = "idle"
    except KeyboardInterrupt:
        os._exit(_INTERRUPT_EXIT_CODE)  # otherwise the worker would start the next call


def _repeat_interrupt() -> None:
    """Raise SIGINT repeatedly, since finalizers and some libraries' imports swallow it."""
    while True:
        time.sleep(0.2)
        signal.raise_signal(signal.SIGINT)
