"""Format the key and the roll log as Markdown."""

import re
from collections.abc import Sequence

from hullplan.fonts import normalize_display_text
from hullplan.key.entries import (
    KeyEntry,
    build_key_entries,
    build_level_notes,
    list_key_conventions,
    summarize_level,
)
from hullplan.key.passages import build_passage_sections
from hullplan.key.text import (
    terminate_sentence,
)
from hullplan.model.programme import RollRecord
from hullplan.model.strings import format_string
from hullplan.model.view import View

_ROLL_COLUMNS = ("rule", "subject", "dice", "roll", "result", "how")
# Inline markup anywhere; then what would start a list, a rule or a bare link.
_MARKUP_PATTERN = re.compile(
    r"[\\`*_\[\]<>|&~$@]|%(?=%)|#(?!\d)|^[-+=]|(?<=\d)[.)](?= |$)|:(?=//)|(?<=www)\."
)


def format_key_markdown(view: View, log: Sequence[RollRecord]) -> str:
    facts = [*view.facts, *([format_string("key.seed", seed=view.seed)] if view.seed else [])]
    blocks = [
        f"# {escape_markdown(view.name)}",
        escape_markdown(" · ".join(facts)),
        escape_markdown(" ".join(map(terminate_sentence, list_key_conventions(view)))),
    ]
    for title, section in build_passage_sections(view).items():
        blocks += [
            f"## {escape_markdown(title)}",
            *(_format_paragraph(*paragraph) for paragraph in section.paragraphs),
        ]
    entries = build_key_entries(view)
    for level in view.levels:
        blocks += [f"## {escape_markdown(level.name)}", escape_markdown(summarize_level(level))]
        blocks += [_format_paragraph(*note) for note in build_level_notes(view, level)]
        for entry in entries:
            if entry.level == level.id:
                blocks += _format_entry(entry)
    if log:
        blocks += [
            f"## {escape_markdown(format_string('key.roll_log.title'))}",
            _format_roll_table(log),
        ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _format_paragraph(heading: str, text: str) -> str:
    prefix = f"**{escape_markdown(heading.removesuffix('.'))}.** " if heading.strip() else ""
    return (prefix + escape_markdown(text)).rstrip()


def _format_entry(entry: KeyEntry) -> list[str]:
    lines = (
        f"- **{escape_markdown(heading)}** {escape_markdown(text)}"
        for heading, text in entry.list_headed_lines()
    )
    facts = escape_markdown(terminate_sentence(entry.facts))
    return [
        f"### {entry.numbers}. {escape_markdown(entry.title)}",
        f"*{facts}* {escape_markdown(entry.description)}".rstrip(),
        "\n".join(lines),
    ]


def _format_roll_table(log: Sequence[RollRecord]) -> str:
    rows: list[tuple[str, ...]] = [
        tuple(
            escape_markdown(format_string(f"key.roll_log.column.{name}")) for name in _ROLL_COLUMNS
        ),
        ("---",) * len(_ROLL_COLUMNS),
    ]
    for roll in log:
        value = "" if roll.value is None else str(roll.value)
        cells = roll.rule, roll.subject, roll.dice, value, roll.result, roll.how
        rows.append(tuple(map(escape_markdown, cells)))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def escape_markdown(text: str) -> str:
    return _MARKUP_PATTERN.sub(r"\\\g<0>", normalize_display_text(text).strip())
