"""Explain TOML syntax errors: the line number, the line's text and a correction."""

import re

import tomli

from hullplan.model.errors import MAX_LISTED_ERRORS, InputError, combine_errors

BACKSLASH_FIX = "In a path, write / for each backslash."

_ASSIGNMENT = re.compile(r"""([^\W\d][\w .-]*+)[=:]\s*+([^\[{]*+)""")
_QUOTES = "\"'“”‘’«»"
# Searched in the line: causes that the parser's message does not identify.
_CHARACTER_CAUSES = {
    "\r": ("has a carriage return", "Save it again with Windows or Unix line endings."),
    "\xa0": ("has no-break spaces, as text from a web page does", "Type its spaces again."),
    "```": ("is Markdown", "Remove the lines of backticks."),
}
# Searched in the parser's message, in order.
_MESSAGE_CAUSES = {
    "Cannot declare|Cannot redefine|Cannot mutate": (
        "repeats a table",
        "Merge the two tables. Only a heading in double brackets, such as [[map]], may repeat.",
    ),
    "Cannot overwrite|Duplicate": ("repeats a key", "Keep one."),
    "table declaration|array declaration": (
        "is not a complete heading",
        "Write a heading like [fonts] or [[map]], with _ for each space.",
    ),
    "Unclosed array": (
        "is in a list that lacks a comma or its closing bracket",
        "Put a comma between the items, and ] after the last.",
    ),
    "Unclosed inline": (
        "is in a table that lacks a comma or its closing brace",
        "Put a comma between the keys, and } after the last.",
    ),
    r"""Unterminated|character '\\n'|Expected "'|Expected ''""": (
        "has text with no closing quote",
        'Close the quote. Put text of several lines between """ and """.',
    ),
    "character": ("has a control character", "Type the line again."),
}
_DEFAULT_CAUSE = (
    "is not a key and a value",
    'Write it like name = "Ada", with text in straight quotes, or start a comment with #.',
)


def build_syntax_error(text: str, error: tomli.TOMLDecodeError) -> InputError:
    """Return one error for `error` and for later syntax errors in `text`.

    The parser stops at its first error, so each invalid one-line assignment is removed and the
    text parsed again. After any other error, the meaning of the remaining lines is unknown.
    """
    lines, errors = text.replace("\r\n", "\n").rstrip().split("\n"), list[InputError]()
    while len(errors) <= MAX_LISTED_ERRORS:
        index = min(error.lineno, len(lines)) - 1
        line = lines[index].strip(" \t")
        cause, fix = _find_cause(line, error.msg)
        excerpt = "".join(c if c.isprintable() else " " for c in line[:80])
        if len(line) > 80:
            excerpt += "..."
        errors.append(InputError(f"`{excerpt}` {cause}", fix, field=f"line {index + 1}"))
        if not _ASSIGNMENT.fullmatch(line) or re.search("\"\"\"|'''|\r", line):
            break
        if re.search("Unclosed|Unterminated|character", error.msg):
            break
        lines[index] = ""
        try:
            tomli.loads("\n".join(lines))
        except tomli.TOMLDecodeError as next_error:
            error = next_error
        except (ValueError, RecursionError):  # reported once the syntax is valid
            break
        else:
            break
    return combine_errors(errors)


def _find_cause(line: str, message: str) -> tuple[str, str]:
    for characters, cause in _CHARACTER_CAUSES.items():
        if characters in line:
            return cause
    if re.search("Unescaped|hex value|Escaped character", message) or (
        line.endswith('\\"') and re.search("character|Unterminated", message)
    ):
        return "has a backslash, which starts an escape sequence in double quotes", BACKSLASH_FIX
    for pattern, cause in _MESSAGE_CAUSES.items():
        if re.search(pattern, message):
            return cause
    if len(line) <= 200 and (assignment := _ASSIGNMENT.fullmatch(line)):
        key = assignment[1].strip().replace(" ", "_")
        key = key if key.isascii() else f'"{key}"'
        if not (value := assignment[2].split(" #")[0].strip()):
            return "has no value", "Add a value, or remove the line."
        return "is not valid TOML", f"Write {key} = {_correct_value(value)}"
    return _DEFAULT_CAUSE


def _correct_value(value: str) -> str:
    """Return `value` as a TOML literal."""
    if value.lower() in ("true", "false"):
        return value.lower()
    if number := re.fullmatch(r"0*(\d*)(\.\d+)?,?", value, re.ASCII):
        return f"{number[1] or 0}{number[2] or ''}"
    if re.fullmatch(r'"[^"\\]*"(\s*,\s*"[^"\\]*")+', value):
        return f"[{value}]"
    text = value.rstrip(",;").strip(_QUOTES).replace("\\", "/").replace('"', '\\"')
    return f'"{text}"'
