"""Seeded mutations of user-written input files."""

import json
import re
from collections import defaultdict

TOML_VALUES = ['""', "-1", "nan", "true", "[]", "[[1]]", "{a = 1}", "2020-01-01", '"../x.toml"']
TOML_VALUES += ['"\\u0000.toml"', '"🚀<&/"', f'"{"x" * 500}.toml"', "9" * 30, "9" * 5000]
NUMBER_LITERALS = [
    "0",
    "1",
    "2",
    "3",
    "-1",
    "0.001",
    "0.5",
    "7",
    "20",
    "40",
    "100",
    "400",
    "720",
    "1e-9",
]
NUMBER_LITERALS += ["99999", "9" * 20, "nan", "inf"]
INSERTED_TOKENS = [
    *"|>+&*@?=,-#[]()<\\`_!~:/ \t",
    "\\n",
    "[[",
    "]]",
    "é",
    "\u202e",
    "\u0301",
    "W" * 300,
]
STRING_VALUES = [
    "",
    " ",
    "\n",
    "\0",
    "a\nb",
    "é",
    "🚀",
    "<&\"'>",
    "../x",
    "{0}%s",
    "[[x]] *",
    "\u200b",
    "0",
]
STRING_VALUES += ["W" * 500, "word " * 110, "word " * 1900, "W" * 30_000]
_NUMBER_PATTERN = re.compile(r"-?\d*\.?\d+")
_WORD_PATTERN = re.compile(r"[A-Za-z_]{2,}")


def mutate_text(text, rng):
    """Return `text` with one to three lines mutated.

    Most mutations still parse, because those exercise the most code.
    """
    lines = [line for line in text.splitlines() if not line.startswith("# ") or rng.random() < 0.3]
    for _ in range(rng.choice([1, 1, 2, 3])):
        line_index = rng.choice([index for index, line in enumerate(lines) if line])
        line = lines[line_index]
        column = rng.randrange(len(line))
        lines[line_index] = rng.choice(
            [
                *[_replace_random_match(line, _NUMBER_PATTERN, NUMBER_LITERALS, rng)] * 5,
                *[_replace_random_match(line, _WORD_PATTERN, _WORD_PATTERN.findall(text), rng)] * 3,
                *[re.sub("=.*", lambda _: f"= {rng.choice(TOML_VALUES)}", line)] * 2,
                line[:column] + rng.choice(INSERTED_TOKENS) + line[column:],
                line[:column] + line[column + 1 :],
                "\n".join([line] * rng.choice([2, 40])),
                rng.choice(lines),
                "",
            ]
        )
    return "\n".join(lines)


def _replace_random_match(line, pattern, replacements, rng):
    if not (matches := list(pattern.finditer(line))):
        return line + rng.choice(["", line[-1]])
    start, end = rng.choice(matches).span()
    return line[:start] + rng.choice(replacements) + line[end:]


def group_paths_by_field(document):
    """Return the key paths of the JSON `document`, grouped by field.

    Choosing a field first mutates rare fields as often as common ones.
    """
    paths_by_field = defaultdict(list)

    def collect_paths(value, key_path, field):
        paths_by_field[field].append(key_path)
        if isinstance(value, dict):
            for key, item in value.items():
                collect_paths(item, (*key_path, key), f"{field}.{key}")
        elif isinstance(value, list):
            for index, item in enumerate(value):
                collect_paths(item, (*key_path, index), f"{field}[]")

    for key, value in document.items():
        collect_paths(value, (key,), key)
    return dict(paths_by_field)


def get_value_at(document, key_path):
    for key in key_path:
        document = document[key]
    return document


def mutate_json(text, key_paths, rng):
    """Replace the value at one of `key_paths` in the JSON `text` with another of its type.

    Return the new text and the key path.
    """
    document = json.loads(text)
    key_path = rng.choice(key_paths)
    value = get_value_at(document, key_path)
    sibling = get_value_at(document, rng.choice(key_paths))
    if isinstance(value, bool):
        replacements = [not value]
    elif isinstance(value, int):
        replacements = [0, -1, value + 1, value - 1, 99, 2000, 10**9, 10**30]
    elif isinstance(value, float):
        replacements = [
            0,
            -1,
            value + 1,
            value + 1e-9,
            value - 0.5,
            sibling,
            150,
            199_999,
            1e9,
            1e300,
        ]
    elif isinstance(value, list):
        replacements = [[], [], value[:1], value[1:], value[:-1], value[::-1], value + value[:1]]
        replacements.append(value[:1] * 300)
    elif isinstance(value, dict):
        replacements = [sibling, *({k: v for k, v in value.items() if k != key} for key in value)]
    else:
        replacements = [*STRING_VALUES, *[sibling, "gone"] * 3]
    get_value_at(document, key_path[:-1])[key_path[-1]] = rng.choice(replacements)
    return json.dumps(document, ensure_ascii=False), key_path
