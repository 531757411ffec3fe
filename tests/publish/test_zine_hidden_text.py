"""Front matter, comments and style sheets are never printed."""

import pytest

from hullplan.fonts import FontConfig, load_font_set
from hullplan.key.markdown import escape_markdown
from hullplan.model.errors import InputError
from hullplan.publish.zine.source.markdown import MarkdownReader


def parse_markdown(text):
    return MarkdownReader(None, load_font_set(FontConfig()), None, None).parse_text(text)


@pytest.mark.parametrize(
    "header",
    [
        "---\ntitle: Dim Harbour\ndate created: 2026-01-01\nspoiler: the cook\n---\n",
        "---\r\ntitle: A\r\n\r\nspoiler: the cook\r\n---\r\n",
        "\n\n---\n\n# a note\nspoiler: |\n  the cook %%\n...\n",
        "---\n---\n",
        '+++\nspoiler = "the cook"\n+++\n',
        "```metadata\ntitle: A\n```\n\n```css\n.page { color: black; }\n```\n\n",
        "<style>\n.page { color: black; }\n\n</style>\n",
    ],
)
def test_metadata_is_not_printed(header):
    assert parse_markdown(header + "# Arrival\n\nDark.") == parse_markdown("# Arrival\n\nDark.")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dark. %%cut%%\n\n%%\nEnd.\n\n# More\n%%\n\n<!-- x -->\n\nOpen.", "Dark.\n\nOpen."),
        ("One %%a\n\nb%% two <!-- c\nd --> three", "One two three"),
        ("# Title %%draft%%\n%%a%%     Text", "# Title\nText"),
        ("%%a%%\n%%b%%\n\n%%c%%\nText", "Text"),
        ("- a\n<!-- - b -->\n- c %%d%%\n\n> e %%f%%", "- a\n- c\n\n> e"),
        ("|a|b|\n|-|-|\n%%|x|y|%%\n|1 <!-- | -->|2|", "|a|b|\n|-|-|\n|1|2|"),
        ("%%![](gone.png) [[No room]] 漢%%Text", "Text"),
        ("%%\n```\n%%\n\nText %%secret%%", "Text"),
        ("- a ` b\n- %%secret%% c ` d", "- a ` b\n- c ` d"),
        ("<!-- 5%% -->Text", "Text"),
    ],
)
def test_comments_are_not_printed(text, expected):
    assert parse_markdown(text) == parse_markdown(expected)


@pytest.mark.parametrize(
    "text",
    [
        "```\n%%kept%%\n```",
        "`<!-- kept -->`",
        r"\%%kept\%%",
        "---\n\nA kept line.\n\n---",
        "Text\n\n```css\nkept\n```",
        escape_markdown("%%kept%% <!-- a"),
    ],
)
def test_code_escapes_and_prose_between_rules_are_printed(text):
    assert "kept" in repr(parse_markdown(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Text\n\n%%secret", "line 3: %% starts hidden text that is never closed"),
        ("%%a\nb%%\n<!-- secret", "line 3: <!-- starts hidden"),
        ("---\na b: c\n---\n%%\n\n%%\n\nx %%a\nb%%\n\n漢", "line 11: no loaded font"),
    ],
)
def test_errors_name_the_source_line(text, expected):
    with pytest.raises(InputError, match=expected):
        parse_markdown(text)
