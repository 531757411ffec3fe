"""The entry point of the `hullplan` command."""

import gc
import os
import sys


def main() -> None:
    """Configure the process, run the command line and exit with its status."""
    # No large matrices are multiplied, and one BLAS thread per core slows start-up.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A map has millions of small objects and few cycles, so collect garbage less often.
    gc.set_threshold(200_000)
    from hullplan.cli import run_and_flush  # after the settings, which apply to imports too

    exit_code = run_and_flush(sys.argv[1:])
    gc.freeze()  # otherwise Python searches every cached object for cycles as it exits
    sys.exit(exit_code)


if __name__ == "__main__":
    main()
