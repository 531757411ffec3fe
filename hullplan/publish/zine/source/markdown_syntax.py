"""The Markdown parser with room references, and the removal of text that editors hide from readers.

Hidden text is front matter, comments and style sheets.
"""

import functools
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.front_matter import front_matter_plugin

MAX_LINE_LENGTH = 20_000

_REFERENCE = re.compile(r"\[\[([^\[\]]{1,300})\]\]")

# Front matter has a key; other text between two rules is prose.
_PROPERTY = re.compile(r"""^["']?\w[^:=\n]{0,200}(?::(?:\s|$)|=)""", re.MULTILINE)
_TOML_DELIMITER = re.compile(r"^\+\+\+ *$", re.MULTILINE)
_TOKEN = re.compile(
    r"\\.|(?<!`)(`++)[^\n]*?(?<!`)\1(?!`)"  # nothing is hidden in an escape or a code span
    r"|(?P<opener>%%|<!--|<style\b[^<>\n]*>)",
    re.IGNORECASE,
)
_CLOSERS = {"%%": "%%", "<!--": "-->"}
# Markers for removed text, and for a line break in it. Neither is printable.
_REMOVED, _REMOVED_NEWLINE = "\0", "\x01\n\0"


def _parse_room_reference(state: StateInline, silent: bool) -> bool:
    match = _REFERENCE.match(state.src, state.pos, state.posMax)
    if match:
        if not silent:
            state.push("room", "", 0).content = match[1].replace("\\|", "|")
        state.pos = match.end()
    return bool(match)


def escape_reference_pipes(line: str) -> str:
    """Escape the pipe of each labelled room reference in a table row, so that it does not end the
    cell.
    """
    if "|" not in _REFERENCE.sub("", line):
        return line
    return _REFERENCE.sub(lambda match: re.sub(r"\\?\|", r"\\|", match[0]), line)


@functools.cache
def build_markdown_parser() -> MarkdownIt:
    markdown = MarkdownIt("commonmark", {"html": False, "typographer": True})
    markdown.inline.ruler.before("link", "room", _parse_room_reference)
    return markdown.enable(["table", "smartquotes", "replacements"])


def list_image_paths(text: str) -> list[str]:
    text = "\n".join(
        line[:MAX_LINE_LENGTH] for line in text.splitlines()
    )  # longer lines are rejected later
    inlines = (
        child for token in build_markdown_parser().parse(text) for child in token.children or ()
    )
    return [unquote(str(token.attrs["src"])) for token in inlines if token.type == "image"]


class VisibleText(NamedTuple):
    lines: list[str]
    line_numbers: list[int]  # of each line in the source, from 1
    unclosed: tuple[int, str, str] | None  # line number, opener and closer of an open comment


def remove_hidden_text(text: str) -> VisibleText:
    """Return the lines of `text` that are printed. `text` has Unix line endings."""
    text = _mask_metadata(re.sub("[\0\x01]", "", text))
    # A fence inside a comment makes the first pass mistake later text for code.
    text, _ = _mask_comments(text)
    text, unclosed = _mask_comments(text)
    lines: list[str] = []
    line_numbers: list[int] = []
    line_number = 1
    for match in re.finditer(r"((?:\x01\n|[^\n])*+)\n", text + "\n"):
        line = match[1].replace(_REMOVED_NEWLINE, "")
        # A line of only comments is dropped, so that it ends no table, list or paragraph.
        if _REMOVED not in line or line.replace(_REMOVED, "").strip():
            line = re.sub(r"(^| )\0[\0 ]*", r"\1", line)
            lines.append(line.replace(_REMOVED, ""))
            line_numbers.append(line_number)
        line_number += match[0].count("\n")
    return VisibleText(lines, line_numbers, unclosed)


def _mask_metadata(text: str) -> str:
    """Blank the front matter, and the `metadata` and `css` fences of a Homebrewery document."""
    lines, body = text.split("\n"), text.lstrip(" \n")
    offset = len(lines) - body.count("\n") - 1
    delimited = _TOML_DELIMITER.sub("---", body, count=2) if body.startswith("+++") else body
    for token in (
        _build_block_parser().parse(delimited) if body[:3] in ("---", "+++", "```") else ()
    ):
        if token.type == "front_matter":
            is_metadata = not token.content.strip() or bool(_PROPERTY.search(token.content))
        else:
            is_metadata = token.type == "fence" and token.info.strip() in ("metadata", "css")
        if not (is_metadata and token.map):
            break
        start, end = (min(index + offset, len(lines)) for index in token.map)
        lines[start:end] = [""] * (end - start)
    return "\n".join(lines)


def _mask_comments(text: str) -> tuple[str, tuple[int, str, str] | None]:
    """Replace each comment outside code blocks with markers that keep its line count."""
    if not re.search("%%|<!--|<style", text, re.IGNORECASE):
        return text, None
    code_line_indexes = set(_list_code_line_indexes(text))
    fragments: list[str] = []
    copied_until = position = line_index = 0
    while match := _TOKEN.search(text, position):
        line_index += text.count("\n", position, match.start())
        position = match.end()
        if not (opener := match["opener"]) or line_index in code_line_indexes:
            continue
        closer = _CLOSERS.get(opener, "</style>")
        end = re.compile(closer, re.IGNORECASE).search(text, position)
        if not end:
            return "".join([*fragments, text[copied_until:]]), (line_index + 1, opener, closer)
        newline_count = text.count("\n", position, end.end())
        fragments += [
            text[copied_until : match.start()],
            _REMOVED + _REMOVED_NEWLINE * newline_count,
        ]
        line_index += newline_count
        copied_until = position = end.end()
    return "".join([*fragments, text[copied_until:]]), None


def _list_code_line_indexes(text: str) -> Iterator[int]:
    tokens = _build_block_parser().parse(text)
    spans = (token.map for token in tokens if token.type in ("fence", "code_block") and token.map)
    return itertools.chain.from_iterable(itertools.starmap(range, spans))


@functools.cache
def _build_block_parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": False}).use(front_matter_plugin).disable("inline")
