"""The errors that are reported to users."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

MAX_LISTED_ERRORS = 20

_MAX_MESSAGE_LENGTH = 1000


class InputError(Exception):
    """Bad input. The message names the file or option, the cause and the fix."""

    def __init__(
        self, problem: str, fix: str = "", file: Path | str | None = None, field: str = ""
    ) -> None:
        super().__init__(problem, fix, file, field)
        self.problem, self.fix, self.file, self.field = problem, fix, file, field

    def __str__(self) -> str:
        prefix = "".join(f"{part}: " for part in (self.file, self.field) if part)
        if isinstance(self.problem, ProblemList):
            return f"{prefix}{self.problem}\n{self.fix}".rstrip()
        problem = _truncate_middle(self.problem.rstrip("."))
        return f"{prefix}{problem}. {_truncate_middle(self.fix)}".rstrip()


class ProblemList(str):
    """The `problem` of a combined error. It keeps `entries` when a caller adds a file or field."""

    entries: list[str]


def combine_errors(errors: Sequence[InputError], file: Path | str | None = None) -> InputError:
    """Return one error about `file` that lists `errors`, of which there is at least one."""
    entries: list[str] = []
    for error in errors:
        error_file = None if error.file == file else error.file
        if isinstance(error.problem, ProblemList):
            prefix = "".join(f"{part}: " for part in (error_file, error.field) if part)
            entries += [prefix + entry for entry in error.problem.entries]
        else:
            entries.append(str(InputError(error.problem, error.fix, error_file, error.field)))
    entries = list(dict.fromkeys(entries))
    if len(entries) == 1:
        first = errors[0]
        return type(first)(first.problem, first.fix, first.file or file, first.field)
    count = len(entries) if len(entries) <= MAX_LISTED_ERRORS else f"over {MAX_LISTED_ERRORS}"
    problem = ProblemList("\n- ".join([f"{count} problems:", *entries[:MAX_LISTED_ERRORS]]))
    problem.entries = entries
    return InputError(problem, file=file)


class ErrorCollector:
    """Collect the errors of independent checks of `file`, to raise them as one."""

    def __init__(self, file: Path | str | None = None) -> None:
        self.file = file
        self.errors: list[InputError] = []

    @contextlib.contextmanager
    def collect_error(self) -> Iterator[None]:
        """Record an InputError that the block raises, and continue after the block."""
        try:
            yield
        except InputError as error:
            self.errors.append(error)
        if len(self.errors) > MAX_LISTED_ERRORS:
            self.raise_errors()

    def raise_errors(self) -> None:
        if self.errors:
            raise combine_errors(self.errors, self.file) from None


def _truncate_middle(text: str) -> str:
    """Shorten a long `text` in the middle, since the cause is at one end of a quoted value."""
    return (
        text
        if len(text) <= _MAX_MESSAGE_LENGTH
        else f"{text[: _MAX_MESSAGE_LENGTH // 2]} ... {text[-_MAX_MESSAGE_LENGTH // 2 :]}"
    )


class UnmetConstraintError(InputError):
    """One layout did not satisfy the user's constraints. Another attempt might."""


def format_suggestion(value: str, choices: Iterable[str]) -> str:
    """Return a fix for a `value` that is not in `choices`: the closest one, and a short list."""
    import difflib

    names = list(choices)
    matches = difflib.get_close_matches(value, names, n=1)
    hint = f"Did you mean {matches[0]}? " if matches else ""
    listing = f"Use one of {', '.join(names)}." if len(names) <= 30 else ""
    return (hint + listing).strip()


def validate_count(count: int | None, max_count: int, field: str) -> None:
    """Raise InputError unless `count` is None or from 1 to `max_count`."""
    if count is not None and not 1 <= count <= max_count:
        raise InputError(f"{count} is out of range", f"Use 1 to {max_count}.", field=field)


class LostWorkError(InputError):
    """The edit is valid, but needs `force=True`. `losses` describes each discarded item."""

    def __init__(self, losses: Iterable[str]) -> None:
        self.losses = tuple(losses)
        fix = "To accept that, repeat it with --force (in Python, force=True)."
        super().__init__("this edit would discard some of your work", fix)
        self.args = (self.losses,)

    def __str__(self) -> str:
        prefix = f"{self.file}: " if self.file else ""
        rows = "".join(f"  - {loss}\n" for loss in self.losses)
        return f"{prefix}{self.problem}:\n{rows}{self.fix}"


class NoFitError(Exception):
    """A layout attempt cannot be completed. The caller may try another seed."""
