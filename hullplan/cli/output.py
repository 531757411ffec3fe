"""Terminal output: sanitised text, errors and progress bars."""

import contextlib
import sys
from collections.abc import Callable, Iterator


def sanitize_text(text: object) -> str:
    """Replace non-printable characters with spaces, so that text cannot control the terminal."""
    return "".join(character if character.isprintable() else " " for character in str(text))


def print_error(problem: object) -> None:
    entries = f"hullplan: {problem}".split("\n- ")  # a combined error has one entry a line
    print(*map(sanitize_text, entries), sep="\n- ", file=sys.stderr)


@contextlib.contextmanager
def show_progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a callback that updates a progress bar, or does nothing if stderr is not a terminal."""
    if not sys.stderr.isatty():
        yield lambda completed, total: None
        return
    import rich.console
    import rich.progress

    with rich.progress.Progress(console=rich.console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=None)
        yield lambda completed, total: bar.update(task, completed=completed, total=total)
