"""Convert Markdown to `Prose`. Visible HTML stays text, and URLs are printed but never fetched."""

import contextlib
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import unquote

from markdown_it.rules_block.table import escapedSplit
from markdown_it.tree import SyntaxTreeNode
from msgspec.structs import replace

from hullplan.fonts import FontRole, FontSet
from hullplan.model.errors import InputError
from hullplan.publish.zine import prose
from hullplan.publish.zine.prose import Prose, ProseNode, TextSpan, TextSpans, extract_plain_text
from hullplan.publish.zine.source.markdown_syntax import (
    MAX_LINE_LENGTH,
    build_markdown_parser,
    escape_reference_pipes,
    remove_hidden_text,
)
from hullplan.render.drawing import Picture

MAX_NESTING_DEPTH = 5  # of lists and quotes within one another
MAX_COLUMNS = 10
MAX_BLOCK_LENGTH = 200_000  # characters with no blank line among them
MAX_CHAPTERS = 200

_ALIGNS = {"text-align:center": 0.5, "text-align:right": 1.0}
_EMPHASIS_FONTS: dict[str, dict[FontRole, FontRole]] = {
    "em": {"prose": "italic", "strong": "strong_italic"},
    "strong": {"prose": "strong", "italic": "strong_italic"},
}


class MarkdownReader:
    """Parses one Markdown text. Every InputError names its file and line."""

    def __init__(
        self,
        file: Path | None,
        fonts: FontSet,
        resolve_reference: Callable[[str], TextSpans],
        load_image: Callable[[str], Picture],
    ) -> None:
        self.file, self.fonts, self.resolve_reference, self.load_image = (
            file,
            fonts,
            resolve_reference,
            load_image,
        )
        self.line_number = 1
        self.source: list[str] = []
        self.line_numbers: dict[int, int] = {}  # from a line of `source` to its line in the file

    def parse_text(self, text: str) -> Prose:
        text = text.replace("\xa0", " ")  # usually pasted; an intentional one is &nbsp;
        text = re.sub(r"\r\n?", "\n", text)
        self.line_numbers = {}
        with self._add_line_context():
            visible = remove_hidden_text("\n".join(self._validate_lines(text.split("\n"))))
            if visible.unclosed:
                self.line_number, opener, closer = visible.unclosed
                fix = f"End it with {closer}, or write \\{opener} to print it."
                raise InputError(f"{opener} starts hidden text that is never closed", fix)
            self.line_numbers = dict(enumerate(visible.line_numbers, 1))
            # Removing a comment can join lines or blocks, so the limits are checked again.
            self.source = [
                escape_reference_pipes(line) for line in self._validate_lines(visible.lines)
            ]
            return self._convert_blocks(
                SyntaxTreeNode(build_markdown_parser().parse("\n".join(self.source))), 0
            )

    def _validate_lines(self, lines: list[str]) -> Iterator[str]:
        """Yield `lines`, rejecting before parsing any input that would take minutes to typeset."""
        block_length = chapter_count = 0
        for line_number, line in enumerate(lines, 1):
            self.line_number = line_number
            block_length = block_length + len(line) if line.strip() else 0
            chapter_count += line.startswith("# ")
            if len(line) > MAX_LINE_LENGTH or block_length > MAX_BLOCK_LENGTH:
                problem = (
                    f"a line is over {MAX_LINE_LENGTH:,} characters, "
                    f"or a block over {MAX_BLOCK_LENGTH:,}"
                )
                raise InputError(problem, "Break it up with blank lines.")
            if chapter_count > MAX_CHAPTERS:
                raise InputError(f"there are over {MAX_CHAPTERS} chapters", "Use ## for sections.")
            yield line

    @contextlib.contextmanager
    def _add_line_context(self) -> Iterator[None]:
        try:
            yield
        except RecursionError:
            raise InputError("is nested too deeply", "Flatten it.", self.file) from None
        except InputError as error:
            problem = f"{Path(error.file).name} {error.problem}" if error.file else error.problem
            line_number = self.line_numbers.get(self.line_number, self.line_number)
            raise InputError(problem, error.fix, self.file, f"line {line_number}") from None

    def _convert_blocks(self, parent: SyntaxTreeNode, depth: int) -> Prose:
        if depth > MAX_NESTING_DEPTH:
            raise InputError(f"lists and quotes are over {MAX_NESTING_DEPTH} deep", "Flatten them.")
        return tuple(
            block for node in parent.children for block in self._convert_block(node, depth)
        )

    def _convert_block(self, node: SyntaxTreeNode, depth: int) -> Iterator[ProseNode]:
        self._update_line_number(node)
        match node.type:
            case "paragraph":
                yield from self._convert_paragraph(node.children[0])
            case "heading":
                rank = max(int(node.tag[1]), 3 if depth else 1)
                yield prose.Heading(rank, self._convert_inline_children(node.children[0]))
            case "blockquote":
                yield prose.BlockQuote(self._convert_blocks(node, depth + 1))
            case "bullet_list" | "ordered_list":
                entries = tuple(self._convert_blocks(entry, depth + 1) for entry in node.children)
                start = int(node.attrs.get("start", 1)) if node.type == "ordered_list" else None
                yield prose.ListBlock(entries, start)
            case "table":
                rows = [row for part in node.children for row in part.children]
                aligns = (_ALIGNS.get(str(c.attrs.get("style")), 0) for c in rows[0].children)
                yield prose.ProseTable(tuple(map(self._convert_table_row, rows)), tuple(aligns))
            case "fence" | "code_block":
                self.line_number -= node.type == "code_block"
                lines = node.content.expandtabs(4).splitlines()
                for line in lines:
                    self.line_number += 1
                    self.fonts.require_glyphs(line, "")
                yield prose.CodeBlock(tuple(lines))
            case "hr":
                yield prose.Divider()

    def _update_line_number(self, node: SyntaxTreeNode) -> None:
        self.line_number = node.map[0] + 1 if node.map else self.line_number

    def _convert_table_row(self, row: SyntaxTreeNode) -> tuple[TextSpans, ...]:
        self._update_line_number(row)
        column_count = len(row.children)
        if column_count > MAX_COLUMNS:
            raise InputError(f"the table has over {MAX_COLUMNS} columns", "Split it in two.")
        # The parser would drop the cells that have no heading.
        if (
            len(escapedSplit(self.source[self.line_number - 1].lstrip("> \t").strip("| \t")))
            > column_count
        ):
            fix = r"Add a heading for each cell. Write \| for a bar inside a cell."
            raise InputError("this row has more cells than its table has headings", fix)
        return tuple(self._convert_inline_children(cell.children[0]) for cell in row.children)

    def _convert_paragraph(self, inline: SyntaxTreeNode) -> Iterator[ProseNode]:
        """Yield the paragraph, split around each image, which becomes a block of its own."""
        spans: list[TextSpan] = []
        for node in inline.children:
            if node.type != "image":
                spans += self._convert_inline(node, "prose")
                continue
            if extract_plain_text(spans):
                yield prose.Paragraph(tuple(spans))
            spans = []
            picture = self.load_image(unquote(str(node.attrs["src"])))
            yield prose.Illustration(picture, self._convert_inline_children(node, "italic"))
        if extract_plain_text(spans):
            yield prose.Paragraph(tuple(spans))

    def _convert_inline_children(
        self, parent: SyntaxTreeNode, font: FontRole = "prose"
    ) -> TextSpans:
        return tuple(span for node in parent.children for span in self._convert_inline(node, font))

    def _convert_inline(self, node: SyntaxTreeNode, font: FontRole) -> TextSpans:
        match node.type:
            case "softbreak" | "hardbreak":
                self.line_number += 1
                return (TextSpan(" " if node.type == "softbreak" else "\n", font),)
            case "em" | "strong":
                return self._convert_inline_children(
                    node, _EMPHASIS_FONTS[node.type].get(font, font)
                )
            case "room":
                label, number = self.resolve_reference(" ".join(node.content.split()))
                self.fonts.require_glyphs(label.text, "")
                self.line_number += node.content.count("\n")
                return replace(label, font=font), number
            case "link":
                link_spans, url = self._convert_inline_children(node, font), str(node.attrs["href"])
                if extract_plain_text(link_spans) in (url, url.removeprefix("mailto:")):
                    return link_spans
                self.fonts.require_glyphs(url, "")
                return *link_spans, TextSpan(f" ({url})", font, "muted")
            case "image":
                fix = "Put it on a line of its own."
                raise InputError("a picture cannot be in a heading, table, link or emphasis", fix)
        self.fonts.require_glyphs(node.content, "")
        return (TextSpan(node.content, "bold" if node.type == "code_inline" else font),)
