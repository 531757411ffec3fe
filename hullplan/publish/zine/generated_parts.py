"""Typeset the generated parts of a zine: contents, legend, handouts, credits and note paper."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from hullplan.geometry.paths import END_SUBPATH
from hullplan.model.strings import format_string
from hullplan.publish.zine.chapters import ChapterTypesetter
from hullplan.publish.zine.flow_boxes import (
    FlowBox,
    keep_together,
    measure_height,
    set_space_before,
)
from hullplan.publish.zine.manuscript import Chapter, Manuscript
from hullplan.publish.zine.maps import ZineMapBuilder
from hullplan.publish.zine.overview import layout_overview
from hullplan.publish.zine.pagination import LayoutOption
from hullplan.publish.zine.prose import (
    Heading,
    ListBlock,
    Paragraph,
    ProseNode,
    TextSpan,
    create_run_in_paragraph,
)
from hullplan.publish.zine.typesetter import (
    BODY_SIZE,
    KEY_SIZE,
    NOTE_SIZE,
    ProseTypesetter,
    create_title_text,
)
from hullplan.render.blocks import ROW_HEIGHT, build_legend_rows, draw_horizontal_rule
from hullplan.render.drawing import Item, Paint, Shape, Text
from hullplan.render.text_layout import convert_to_uppercase, wrap_and_truncate
from hullplan.themes import Theme

_CONTENTS_TITLE, _LEGEND_TITLE = "Contents", "Reading the maps"
_NOTE_GRID_SIZE = 72 / 25.4 * 5  # 5 mm


def layout_contents(
    typesetter: ProseTypesetter, rows: Sequence[tuple[int, str, int]], max_height: float
) -> list[FlowBox]:
    """Lay out (depth, title, page number) `rows`, with as many depths as fit `max_height`."""
    layouts = [
        _layout_contents_rows(typesetter, [row for row in rows if row[0] <= depth])
        for depth in (2, 1, 0)
    ]
    return next((boxes for boxes in layouts if measure_height(boxes) <= max_height), layouts[-1])


def _layout_contents_rows(
    typesetter: ProseTypesetter, rows: Iterable[tuple[int, str, int]]
) -> list[FlowBox]:
    fonts, width = typesetter.fonts, typesetter.width
    boxes = typesetter.layout_chapter_title(_CONTENTS_TITLE)
    for depth, title, page in rows:
        size, x = (KEY_SIZE, 12) if depth else (BODY_SIZE + 0.6, 0)
        text = wrap_and_truncate(fonts, title, "prose" if depth else "bold", size, width - 50)[0]
        name = Text(
            text=text,
            position=(x, size),
            size=size,
            colour="ink",
            font="prose" if depth else "bold",
        )
        end = x + fonts.measure_width(text, name.font, size) + 5
        dots = Paint(stroke="muted", width=0.6, dash=(0.01, 3), cap="round")
        items = (
            name,
            Shape(((width - 20, size), (end, size)), dots),
            replace(name, text=str(page), position=(width, size), anchor="end"),
        )
        link = (0, 0, width, size * 1.32), page - 1
        boxes.append(FlowBox(size * 1.32, items, 0 if depth else 4.5, links=(link,)))
    return boxes


def layout_legend(
    typesetter: ProseTypesetter, chapters: Iterable[ChapterTypesetter]
) -> list[FlowBox]:
    """Lay out every symbol that appears on any map of `chapters`."""
    entries: dict[str, tuple[Item, ...]] = {}
    for builder in (builder for chapter in chapters for builder in chapter.map_builders):
        entries |= {name: art for name, art in builder.list_legend_entries() if name not in entries}
    rows = build_legend_rows(typesetter.fonts, list(entries.items()))
    column_count = max(
        1, int(typesetter.width // (max((row.width for row in rows), default=0) + 5))
    )
    row_count = -(-len(rows) // column_count)
    lines = [
        FlowBox(
            ROW_HEIGHT,
            tuple(
                row.translate(typesetter.width / column_count * n, 0)
                for n, row in enumerate(rows[line::row_count])
            ),
            keep_with_next=line < row_count - 1,
        )
        for line in range(row_count)
    ]
    return (
        typesetter.layout_section_title(_LEGEND_TITLE) + set_space_before(lines, 5) if lines else []
    )


def layout_reading_guide(typesetter: ProseTypesetter) -> list[FlowBox]:
    notes = (
        create_run_in_paragraph(
            "Rooms", "A number in the text is that of a room, on its map and in its key."
        ),
        create_run_in_paragraph(
            "Zones", "Each is a room, or a part of a hall or corridor. Movement counts them."
        ),
        create_run_in_paragraph(
            "Secrets", "Read shaded boxes aloud. Show players only the covers and handouts."
        ),
    )
    lines = [
        line
        for note in notes
        for line in set_space_before(typesetter.layout_spans(note.spans, KEY_SIZE), 2)
    ]
    return set_space_before(keep_together(lines), 9)


def iter_handout_options(
    typesetter: ProseTypesetter, chapters: Iterable[Chapter], text_height: float, theme: Theme
) -> Iterator[list[LayoutOption]]:
    """Yield layout options for the players' maps.

    No page mixes sites, so each can be handed out.
    """
    has_bookmark = False
    for chapter in chapters:
        if "handouts" in chapter.omit:
            continue
        for index, (title, pictures) in enumerate(
            _iter_site_handouts(typesetter, chapter, text_height - 30, theme)
        ):
            heading = typesetter.layout_level_heading(
                title,
                format_string("page.as_built" if chapter.intact_view else "page.audience.player"),
            )
            if not has_bookmark:
                heading, has_bookmark = replace(heading, bookmark=(0, "Handouts")), True
            yield [
                LayoutOption(
                    boxes=[heading, picture],
                    running_head="Handouts",
                    starts_page=not index,
                    cost=0.06 * rank,
                )
                for rank, picture in enumerate(pictures)
            ]


def _iter_site_handouts(
    typesetter: ProseTypesetter, chapter: Chapter, max_height: float, theme: Theme
) -> Iterator[tuple[str, list[FlowBox]]]:
    view, printed_ids = (
        chapter.intact_view or chapter.player_view,
        {level.id for level in chapter.levels},
    )
    if not view.levels and (
        figure := layout_overview(chapter.id, view, theme, (typesetter.width, max_height))
    ):
        yield format_string("section.directory_title", site=view.name), [figure]
    for level in (level for level in view.levels if level.id in printed_ids):
        builder = ZineMapBuilder(chapter.id, view, level, theme)
        sizes = [
            builder.layout_fitted_map((typesetter.width, max_height)),
            builder.layout_fitted_map(
                (typesetter.width, (max_height - 42) / 2), show_locator=False
            ),
        ]
        legible = [box for n, (window, box) in enumerate(sizes) if not n or window.square_size >= 7]
        yield f"{view.name}: {level.name}", legible


def build_credits(manuscript: Manuscript) -> list[ProseNode]:
    sources = dict.fromkeys(chapter.credit for chapter in manuscript.chapters if chapter.credit)
    byline = create_run_in_paragraph(manuscript.title, f"Written by {manuscript.author}.")
    notice = (
        "The maps, the pictures of the sites and the generated text were made with hullplan, and "
        "may be used freely, also in work that is sold. The dice tables and their procedures come "
        "from these blogs, whose authors have no part in this publication:"
    )
    return [
        *([byline] if manuscript.author else []),
        Paragraph((TextSpan(notice),)),
        ListBlock(tuple((source,) for source in sources), None),
    ]


def layout_credits(typesetter: ProseTypesetter, manuscript: Manuscript) -> list[FlowBox]:
    (heading,) = typesetter.layout_prose([Heading(2, (TextSpan("Credits"),))])
    text = set_space_before(
        typesetter.create_nested(0, KEY_SIZE).layout_prose(build_credits(manuscript)), 6
    )
    boxes = [replace(heading, bookmark=(0, "Credits"), space_before=24), *text]
    return [replace(box, keep_with_next=box is not boxes[-1]) for box in boxes]


def draw_note_paper(typesetter: ProseTypesetter, height: float) -> tuple[Item, ...]:
    """Draw a "Notes" heading over a dot grid, `height` points tall in all."""
    column_count, row_count = (
        int(typesetter.width // _NOTE_GRID_SIZE),
        int((height - 12) // _NOTE_GRID_SIZE),
    )
    step, top = typesetter.width / column_count, 12
    row_count -= top + row_count * step > height
    dots = [
        point
        for row in range(1, row_count + 1)
        for point in (
            (0, top + row * step),
            (typesetter.width + 0.1, top + row * step),
            END_SUBPATH,
        )
    ]
    paint = Paint(stroke="muted", width=0.8, dash=(0.01, step - 0.01), cap="round")
    title = create_title_text(
        convert_to_uppercase(typesetter.fonts, "Notes"), 0, 7, NOTE_SIZE + 1, "muted"
    )
    return (
        title,
        draw_horizontal_rule(0, typesetter.width, top, 0.4, "muted"),
        Shape(tuple(dots), paint),
    )


def collect_contents_rows(
    pages: Sequence[Sequence[FlowBox]], first_page: int
) -> list[tuple[int, str, int]]:
    """Return (depth, title, page number) for each bookmark that the table of contents lists."""
    return [
        (*box.bookmark, number)
        for number, boxes in enumerate(pages, first_page)
        for box in boxes
        if box.bookmark and box.bookmark[1] not in (_CONTENTS_TITLE, _LEGEND_TITLE)
    ]
