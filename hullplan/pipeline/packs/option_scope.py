"""Rejection of drawing options that affect none of the requested formats."""

from collections.abc import Collection

from hullplan.model.errors import InputError
from hullplan.pipeline.formats import SELECTABLE_FORMATS
from hullplan.pipeline.formats.output_format import OutputFormat
from hullplan.pipeline.options import RenderOptions
from hullplan.pipeline.render_context import RenderContext

_POSTER_PAPER_PROBLEM = "has no effect on a poster, whose page fits its map"
_PLAN_OPTIONS = frozenset({"grid", "zones", "ghost", "names", "px"})  # figures read none of these


def validate_option_scope(
    explicit_options: Collection[str], formats: Collection[OutputFormat], context: RenderContext
) -> None:
    """Raise one InputError that lists the `explicit_options` that affect none of `formats`."""
    reasons = {
        name: reason
        for name in sorted(explicit_options)
        if name not in ("as", "for") and (reason := _explain_unused_option(name, formats, context))
    }
    if reasons:
        first_name = next(iter(reasons))
        problem = "; ".join(f"{name}: {reason}" for name, reason in reasons.items())
        fix = f"Remove {' and '.join(reasons)}, or request an output that it applies to."
        raise InputError(problem.removeprefix(f"{first_name}: "), fix, field=first_name)


def validate_poster_options(explicit_options: Collection[str], style: RenderOptions) -> None:
    """Reject `paper` for a poster, whose page size follows from its map."""
    if style.poster and "paper" in explicit_options:
        raise InputError(_POSTER_PAPER_PROBLEM, "Remove paper, or remove poster.", field="paper")


def _explain_unused_option(
    name: str, formats: Collection[OutputFormat], context: RenderContext
) -> str | None:
    """Return why option `name` affects none of `formats`, or None if it affects one."""
    readers = [format for format in formats if name in format.options]
    if not readers:
        supported = [f.name for f in SELECTABLE_FORMATS.values() if name in f.options]
        requested = [format.name for format in formats if format.name in SELECTABLE_FORMATS]
        return f"has no effect on {', '.join(requested)} (it applies to {', '.join(supported)})"
    is_true_scale_only = all(format.is_true_scale for format in readers)
    if name == "paper" and is_true_scale_only and context.style.poster:
        return _POSTER_PAPER_PROBLEM
    if name in _PLAN_OPTIONS and not context.list_levels("gm"):
        return f"has no effect on a figure (level={','.join(context.style.level)})"
    if name == "ghost" and (
        context.is_player_only or (is_true_scale_only and not context.style.for_)
    ):
        return "has no effect on players' maps (it applies to the referee's)"
    return None
