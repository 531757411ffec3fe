"""Typeset a manuscript as the pages of a saddle-stitched booklet."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from hullplan.fonts import load_font_set
from hullplan.model.errors import InputError
from hullplan.publish.press.publication import (
    BLEED,
    SAFE_MARGIN,
    PageLink,
    Publication,
    PublicationPage,
)
from hullplan.publish.zine import cover, generated_parts
from hullplan.publish.zine.artwork import frame_artwork, scale_to_cover
from hullplan.publish.zine.chapters import ChapterTypesetter
from hullplan.publish.zine.flow_boxes import (
    FlowBox,
    compute_bottom,
    fill_column,
    justify_column,
    offset_box,
    stack_boxes,
    tighten_spacing,
)
from hullplan.publish.zine.illustrations import SiteIllustrator
from hullplan.publish.zine.manuscript import Article, Chapter, Manuscript
from hullplan.publish.zine.pagination import (
    COVER_PAGES,
    FIRST_PAGE,
    TIGHT_SPACING_COST,
    LayoutOption,
    PageBody,
    compute_page_count,
    paginate_parts,
)
from hullplan.publish.zine.prose import Heading, extract_plain_text
from hullplan.publish.zine.typesetter import KEY_SIZE, NOTE_SIZE, ProseTypesetter
from hullplan.render.drawing import Drawing, Group, Item, Picture, Text
from hullplan.render.page import MILLIMETRE, PAPER_SIZES
from hullplan.render.text_layout import convert_to_uppercase, wrap_and_truncate

OUTER_MARGIN, INNER_MARGIN = SAFE_MARGIN + 1, SAFE_MARGIN + 7  # allows for the fold
TOP_MARGIN, BOTTOM_MARGIN = SAFE_MARGIN + 21, SAFE_MARGIN + 2
_MIN_FILLER_HEIGHT = 105  # a larger gap gets an illustration or note paper
_FILLER_SPACE = 18


def typeset_booklet(manuscript: Manuscript) -> Publication:
    """Return `manuscript` as a booklet. Raise InputError if it exceeds its page count."""
    return _BookletBuilder(manuscript).build_publication()


class _BookletBuilder:
    """Paginates a manuscript and adds covers, running heads, links and fillers."""

    def __init__(self, manuscript: Manuscript) -> None:
        self.manuscript, self.fonts = manuscript, load_font_set(manuscript.theme.fonts)
        short_side, long_side = PAPER_SIZES[manuscript.paper]
        self.size = width, height = long_side / 2, short_side
        self.bleed = -BLEED, -BLEED, width + BLEED, height + BLEED
        self.typesetter = ProseTypesetter(self.fonts, width - OUTER_MARGIN - INNER_MARGIN)
        self.text_height = height - TOP_MARGIN - BOTTOM_MARGIN
        chapters, theme = manuscript.chapters, manuscript.theme
        self.illustrators = {c.id: SiteIllustrator(c, manuscript.art_theme) for c in chapters}
        self.chapters = {
            c.id: ChapterTypesetter(c, self.typesetter, self.text_height, theme) for c in chapters
        }
        self.filler_counts: Counter[str] = Counter()

    def build_publication(self) -> Publication:
        manuscript, bodies = self.manuscript, list(self._paginate_body())
        required_pages = compute_page_count(len(bodies))
        if manuscript.pages and required_pages > manuscript.pages:
            excess = len(bodies) + COVER_PAGES - manuscript.pages
            problem = f"the zine overruns {manuscript.pages} pages by {excess}"
            fix = (
                f"Use pages = {required_pages}, cut some text, pick fewer levels, "
                'or omit = ["plans"].'
            )
            raise InputError(problem, fix, field="pages")
        bodies += [PageBody(())] * (
            (manuscript.pages or required_pages) - COVER_PAGES - len(bodies)
        )
        bodies.append(self._layout_inside_back_cover())
        anchors = {
            anchor: page_number - 1
            for page_number, body in enumerate(bodies, FIRST_PAGE)
            for _, box in body.placed_boxes
            for anchor in box.anchors
        }
        cover_args = (
            manuscript,
            self.illustrators[manuscript.cover_site_id],
            self.fonts,
            self.size,
            self.bleed,
        )
        pages = [
            self._create_page(cover.draw_front_cover(*cover_args, OUTER_MARGIN)),
            self._create_page(self._draw_inside_front_cover()),
            *(
                self._build_inner_page(body, n, anchors)
                for n, body in enumerate(bodies, FIRST_PAGE)
            ),
            self._create_page(cover.draw_back_cover(*cover_args, OUTER_MARGIN)),
        ]
        return Publication(
            title=manuscript.title,
            author=manuscript.author,
            paper=manuscript.paper,
            pages=tuple(_normalize_bookmark_depths(pages)),
            palette=manuscript.palette,
            fonts=self.fonts,
        )

    def _paginate_body(self) -> Sequence[PageBody]:
        """Paginate twice: the second pass only updates the page numbers in the table of
        contents.
        """
        parts = [
            list(self._iter_part_options(index)) for index in range(len(self.manuscript.parts))
        ]
        boxes = [box for part in parts for options in part for box in options[0].boxes]
        last_boxes = [box for _, box in self._layout_inside_back_cover().placed_boxes]
        rows = generated_parts.collect_contents_rows([boxes, last_boxes], FIRST_PAGE)
        legend = self._layout_legend() if "legend" in self.manuscript.parts else []
        max_height = self.text_height - sum(box.space_before + box.height for box in legend)
        for _ in range(2):
            contents = [
                [
                    LayoutOption(
                        boxes=generated_parts.layout_contents(self.typesetter, rows, max_height),
                        starts_page=True,
                    )
                ]
            ]
            all_parts = (
                contents if name == "contents" else part
                for name, part in zip(self.manuscript.parts, parts, strict=True)
            )
            bodies = paginate_parts(
                itertools.chain(*all_parts), self.text_height, self.manuscript.pages
            )
            pages = [[box for _, box in body.placed_boxes] for body in bodies]
            padding = max(self.manuscript.pages or 0, compute_page_count(len(bodies))) - COVER_PAGES
            pages += [[]] * (padding - len(bodies))
            rows = generated_parts.collect_contents_rows([*pages, last_boxes], FIRST_PAGE)
        return bodies

    def _layout_legend(self) -> list[FlowBox]:
        return generated_parts.layout_legend(
            self.typesetter, self.chapters.values()
        ) + generated_parts.layout_reading_guide(self.typesetter)

    def _layout_inside_back_cover(self) -> PageBody:
        """Return the credits if they are the last part, and otherwise an empty page for notes."""
        manuscript = self.manuscript
        if manuscript.parts[-1] != "credits":
            return PageBody(())
        placed, _ = fill_column(
            generated_parts.layout_credits(self.typesetter, manuscript), self.text_height
        )
        return PageBody(placed, site_id=manuscript.chapters[-1].id)

    def _iter_part_options(self, index: int) -> Iterator[list[LayoutOption]]:
        """Yield the layout options of each section of the manuscript's part at `index`."""
        manuscript, typesetter = self.manuscript, self.typesetter
        match part := manuscript.parts[index]:
            case Chapter():
                yield from self.chapters[part.id].iter_section_options(
                    self.illustrators[part.id], part is manuscript.cover
                )
            case Article(text):
                yield from (
                    self._iter_article_options(part, self._find_illustrating_site(index))
                    if text
                    else ()
                )
            case Picture():
                yield [
                    LayoutOption(
                        full_page_items=(scale_to_cover(part, self.bleed),), starts_page=True
                    )
                ]
            case "legend":
                yield [LayoutOption(boxes=self._layout_legend())]
            case "handouts":
                yield from generated_parts.iter_handout_options(
                    typesetter, manuscript.chapters, self.text_height, manuscript.theme
                )
            case "notes":
                paper = FlowBox(
                    self.text_height, generated_parts.draw_note_paper(typesetter, self.text_height)
                )
                yield [LayoutOption(boxes=[paper], starts_page=True)]
            case "credits" if index < len(manuscript.parts) - 1:
                starts_page = index > 0 and manuscript.parts[index - 1] == "handouts"
                boxes = generated_parts.layout_credits(typesetter, manuscript)
                yield [
                    LayoutOption(
                        boxes=boxes,
                        site_id=self._find_illustrating_site(index),
                        starts_page=starts_page,
                    )
                ]

    def _iter_article_options(self, article: Article, site: str) -> Iterator[list[LayoutOption]]:
        """Start a page at each rank 1 heading.

        Text before the first continues the previous part.
        """
        text = article.text
        titles = {
            n: extract_plain_text(h.spans)
            for n, h in enumerate(text)
            if isinstance(h, Heading) and h.rank == 1
        }
        for start, end in itertools.pairwise(sorted({0, *titles, len(text)})):
            boxes = self.typesetter.layout_prose(text[start:end])
            option = LayoutOption(
                boxes=boxes,
                running_head=titles.get(start, ""),
                site_id=site,
                starts_page=start in titles,
            )
            yield [option, replace(option, boxes=tighten_spacing(boxes), cost=TIGHT_SPACING_COST)]

    def _find_illustrating_site(self, index: int) -> str:
        """Return the id of the last site before the part at `index`, or else of the first site."""
        earlier = [part for part in self.manuscript.parts[:index] if isinstance(part, Chapter)]
        return (earlier[-1] if earlier else self.manuscript.chapters[0]).id

    def _draw_inside_front_cover(self) -> tuple[Item, ...]:
        """Draw a frontispiece, above the copyright notice if there is one."""
        manuscript, width = self.manuscript, self.typesetter.width
        notice = stack_boxes(
            self.typesetter.create_nested(0, KEY_SIZE).layout_prose(manuscript.copyright)
        )
        bottom = self.size[1] - BOTTOM_MARGIN - notice.height
        if bottom < OUTER_MARGIN:
            problem = (
                f"is {(OUTER_MARGIN - bottom) / MILLIMETRE:.0f} mm too long for the inside cover"
            )
            raise InputError(problem, "Shorten it, or put it in the order.", field="copyright")
        items = [Group(notice.items, position=(OUTER_MARGIN, bottom))]
        height = bottom - OUTER_MARGIN - (_FILLER_SPACE if notice.items else 0)
        illustrator = min(
            self.illustrators.values(), key=lambda a: a.chapter.id == manuscript.cover_site_id
        )
        if height > _MIN_FILLER_HEIGHT and "art" not in illustrator.chapter.omit:
            box = 0, 0, width, height
            on_cover = illustrator.chapter is manuscript.cover
            if on_cover:  # repeat the cover's site, in the page theme
                illustrator = SiteIllustrator(illustrator.chapter, manuscript.theme, "")
            if on_cover and illustrator.chapter.has_close_ups:
                art, _ = illustrator.draw_close_up(box, -2)
            else:
                art = illustrator.draw_whole_site(box, (10, 10, width - 10, height - 10))
            items.append(replace(frame_artwork(art, box), position=(OUTER_MARGIN, OUTER_MARGIN)))
        return tuple(items)

    def _build_inner_page(
        self, body: PageBody, page_number: int, anchors: Mapping[str, int]
    ) -> PublicationPage:
        if body.full_page_items:
            return self._create_page(body.full_page_items)
        left = INNER_MARGIN if page_number % 2 else OUTER_MARGIN
        used_height = compute_bottom(body.placed_boxes) + (
            _FILLER_SPACE if body.placed_boxes else 0
        )
        # Contents and handout pages tolerate a larger gap.
        needs_filler = self.text_height - used_height >= (
            _MIN_FILLER_HEIGHT if body.site_id else self.text_height * 0.36
        )
        placed = (
            body.placed_boxes
            if needs_filler
            else justify_column(body.placed_boxes, self.text_height)
        )
        boxes = [offset_box(box, left, TOP_MARGIN + y) for y, box in placed]
        items = [item for box in boxes for item in box.items]
        if needs_filler:
            items.append(
                Group(
                    self._draw_filler(body, self.text_height - used_height),
                    position=(left, TOP_MARGIN + used_height),
                )
            )
        links = (
            PageLink(link_box, target if isinstance(target, int) else anchors[target])
            for box in boxes
            for link_box, target in box.links
            if isinstance(target, int) or target in anchors
        )
        return replace(
            self._create_page((*items, *self._draw_running_head(body, page_number))),
            links=tuple(links),
            bookmarks=tuple(box.bookmark for box in boxes if box.bookmark),
        )

    def _draw_filler(self, body: PageBody, height: float) -> tuple[Item, ...]:
        """Draw an unused illustration of the site, or note paper if there is none."""
        self.filler_counts[body.site_id] += 1
        index, illustrator = self.filler_counts[body.site_id], self.illustrators.get(body.site_id)
        if not illustrator or "art" in illustrator.chapter.omit or index > illustrator.filler_count:
            return generated_parts.draw_note_paper(self.typesetter, height)
        width = self.typesetter.width
        box = 0, 0, width, height - 13
        art, space = illustrator.draw_close_up(box, index)
        text = f"{illustrator.view.name}: {space.name}"
        (line,) = wrap_and_truncate(self.fonts, text, "italic", NOTE_SIZE, width)
        caption = Text(
            text=line, position=(0, height - 3), size=NOTE_SIZE, colour="muted", font="italic"
        )
        return frame_artwork(art, box), caption

    def _draw_running_head(self, body: PageBody, page_number: int) -> tuple[Text, Text]:
        on_right = page_number % 2
        text = convert_to_uppercase(self.fonts, body.running_head or self.manuscript.title)
        text = wrap_and_truncate(
            self.fonts, text, "body", 6.6, self.typesetter.width - 30, 1, 0.12
        )[0]
        x, y = self.size[0] - OUTER_MARGIN if on_right else OUTER_MARGIN, SAFE_MARGIN + 8
        folio = Text(
            text=str(page_number),
            position=(x, y),
            size=8.5,
            colour="ink",
            font="bold",
            anchor="end" if on_right else "start",
        )
        step = self.fonts.measure_width(folio.text, "bold", 8.5) + 8
        position = x - step if on_right else x + step, y
        return folio, replace(
            folio,
            text=text,
            position=position,
            size=6.6,
            colour="muted",
            font="body",
            tracking=0.12,
        )

    def _create_page(self, items: tuple[Item, ...]) -> PublicationPage:
        title = self.manuscript.title
        return PublicationPage(
            drawing=Drawing(title=title, box=(0, 0, *self.size), points_per_unit=1, items=items)
        )


def _normalize_bookmark_depths(pages: Sequence[PublicationPage]) -> Iterator[PublicationPage]:
    """Yield `pages` with each bookmark at most one level deeper than the previous one."""
    open_depths: list[int] = []
    for page in pages:
        bookmarks = []
        for depth, title in page.bookmarks:
            open_depths = [parent for parent in open_depths if parent < depth]
            bookmarks.append((len(open_depths), title))
            if depth < 2:
                open_depths.append(depth)
        yield replace(page, bookmarks=tuple(bookmarks))
