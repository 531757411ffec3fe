"""Impose a publication's pages and render the preflighted PDF files of one edition."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from hullplan.fonts import FontSet
from hullplan.geometry.paths import create_rect_path
from hullplan.geometry.points import Box, intersect_boxes, is_box_empty
from hullplan.model.errors import InputError
from hullplan.publish.press.color_conversion import (
    CmykConverter,
    GreyscaleConverter,
    add_single_ink_colors,
    recolor_small_text,
)
from hullplan.publish.press.flatten import PRESS_PPI, flatten_transparency
from hullplan.publish.press.item_bounds import (
    LeafItem,
    PageTransform,
    compute_text_box,
    map_leaf_items,
)
from hullplan.publish.press.preflight import PreflightRequirements, SheetSideGeometry, run_preflight
from hullplan.publish.press.publication import (
    BLEED,
    COLOUR_EDITIONS,
    PANEL_MARGIN,
    SAFE_MARGIN,
    Edition,
    PrintOptions,
    Publication,
)
from hullplan.render.backends.pdf import PdfPage, PdfSettings, render_pdf_document
from hullplan.render.backends.pdf_forms import ColorConverter
from hullplan.render.drawing import Drawing, Group, Item, Paint, Shape, Stamp, StampInstance, Text
from hullplan.render.page import PAPER_SIZES

MIN_PPI: dict[Edition, int] = {"screen": 72, "booklet": 150, "pamphlet": 150, "press": PRESS_PPI}
_COLOR_CONVERTERS = {
    "srgb": ColorConverter(),
    "grey": GreyscaleConverter(),
    "cmyk": CmykConverter(),
}

_SheetSides = list[tuple[PdfPage, SheetSideGeometry]]


def iter_saddle_stitch_order(page_count: int) -> Iterator[tuple[int, int]]:
    """Yield the (left, right) page indexes of each side, from the front of the outermost sheet."""
    for first in range(0, page_count // 2, 2):
        yield page_count - 1 - first, first
        yield first + 1, page_count - 2 - first


def join_pages(pages: Sequence[Drawing], box: Box) -> Drawing:
    """Place `pages` edge to edge. They bleed only outwards, as far as `box`."""
    width = pages[0].box[2]
    items: list[Item] = []
    for index, page in enumerate(pages):
        left = 0 if index else box[0]
        right = width if index < len(pages) - 1 else box[2] - index * width
        window = create_rect_path(left, box[1], right, box[3])
        background = (Shape(window, Paint(fill=page.background)),) if page.background else ()
        items.append(Group((*background, *page.items), clip=window, position=(index * width, 0)))
    return Drawing(title="", box=box, points_per_unit=1, items=tuple(items), background=None)


def rotate_half_turn(side: Drawing, name: str) -> Drawing:
    rotated = StampInstance(Stamp(name, side.items, side.box), side.box[2:], rotation_degrees=180)
    return Drawing(title="", box=side.box, points_per_unit=1, items=(rotated,), background=None)


def render_edition_files(
    publication: Publication, edition: Edition, print_options: PrintOptions
) -> Iterator[tuple[str, bytes]]:
    """Yield the file name suffix and content of each PDF of `edition`.

    Raise InputError if the page count or size is wrong, or if preflight fails.
    """
    _validate_pages(publication, edition)
    pages = [_remove_clipped_text(page.drawing, publication.fonts) for page in publication.pages]
    pdf_options = PdfSettings(publication.title, publication.author, true_size=edition != "screen")
    margin = PANEL_MARGIN if edition == "pamphlet" else SAFE_MARGIN
    requirements = PreflightRequirements(sides=(), margin=margin, min_ppi=MIN_PPI[edition])
    colour = print_options.colour if edition in COLOUR_EDITIONS[print_options.colour] else "srgb"
    if colour != "srgb":
        publication = replace(publication, palette=add_single_ink_colors(publication.palette))
        pages = [replace(p, items=recolor_small_text(p.items, publication.palette)) for p in pages]
    pdf_options, requirements = (
        replace(pdf_options, color_converter=_COLOR_CONVERTERS[colour]),
        replace(requirements, colour=colour),
    )
    if edition == "screen":
        files = {"screen": _impose_screen_pages(publication, pages)}
        pdf_options = replace(pdf_options, spreads=True)
    elif edition == "press":
        files = _impose_press_sheets(publication, pages, print_options)
        requirements = replace(requirements, opaque=True)
    else:
        order = (
            [(0,), (1,)] if edition == "pamphlet" else list(iter_saddle_stitch_order(len(pages)))
        )
        files = {edition: _impose_duplex_sheets(pages, order, print_options)}
        pdf_options = replace(pdf_options, duplex_edge=print_options.flip)
    for stem, sheets in files.items():
        pdf_pages, sides = zip(*sheets, strict=True)
        pdf = render_pdf_document(pdf_pages, pdf_options, publication.palette, publication.fonts)
        run_preflight(pdf, f"{stem}.pdf", replace(requirements, sides=sides))
        yield f"{stem}.pdf", pdf


def _validate_pages(publication: Publication, edition: Edition) -> None:
    page_count, (short_side, long_side) = len(publication.pages), PAPER_SIZES[publication.paper]
    min_count = 8 if edition == "press" else 4
    if edition == "pamphlet":
        is_valid, requirement, size = page_count == 2, "2", (long_side, short_side)
    else:
        is_valid, size = (
            page_count >= min_count and page_count % 4 == 0,
            (long_side / 2, short_side),
        )
        requirement = f"a multiple of 4, and at least {min_count}"
    if not is_valid:
        problem = f"there are {page_count} pages, and the {edition} edition needs {requirement}"
        raise InputError(problem, "Add or remove pages.", field="pages")
    for number, page in enumerate(publication.pages, 1):
        box = page.drawing.box
        if max(abs(a - b) for a, b in zip(box, (0, 0, *size), strict=True)) > 0.05:
            problem = f"is {box[2]:g} × {box[3]:g} pt, not {size[0]:g} × {size[1]:g} pt"
            raise InputError(problem, "Typeset it for this paper size.", field=f"page {number}")


def _remove_clipped_text(page: Drawing, fonts: FontSet) -> Drawing:
    """Remove fully clipped text, so that a search cannot find it, and outline partly clipped
    text.
    """

    def clip_text(item: LeafItem, transform: PageTransform) -> LeafItem | None:
        if not isinstance(item, Text) or item.outlined:
            return item
        box = transform.transform_box(compute_text_box(item, fonts))
        visible_box = intersect_boxes(box, transform.clip_box)
        if is_box_empty(visible_box):
            return None
        return item if visible_box == box else replace(item, outlined=True)

    return replace(
        page, items=map_leaf_items(page.items, PageTransform((-1e6, -1e6, 1e6, 1e6)), clip_text)
    )


def _describe_sheet_side(
    pages: Sequence[Drawing], indexes: Sequence[int], box: Box
) -> SheetSideGeometry:
    """Return the expected geometry of the pages at `indexes`, side by side within `box`."""
    width, height = pages[0].box[2:]
    left, bottom = -box[0], box[3] - height
    page_boxes = tuple(
        (index + 1, (left + i * width, bottom, left + (i + 1) * width, bottom + height))
        for i, index in enumerate(indexes)
    )
    trim = left, bottom, left + len(indexes) * width, bottom + height
    return SheetSideGeometry((box[2] - box[0], box[3] - box[1]), trim, page_boxes)


def _impose_screen_pages(publication: Publication, pages: Sequence[Drawing]) -> _SheetSides:
    return [
        (
            PdfPage(
                drawing, page.bookmarks, tuple((link.box, link.page_index) for link in page.links)
            ),
            _describe_sheet_side(pages, [index], drawing.box),
        )
        for index, (page, drawing) in enumerate(zip(publication.pages, pages, strict=True))
    ]


def _impose_duplex_sheets(
    pages: Sequence[Drawing], order: Sequence[Sequence[int]], print_options: PrintOptions
) -> _SheetSides:
    sheets = []
    for side_index, indexes in enumerate(order):
        box = 0, 0, pages[0].box[2] * len(indexes), pages[0].box[3]
        side = join_pages([pages[index] for index in indexes], box)
        if side_index % 2 and print_options.flip == "long":
            side, indexes = rotate_half_turn(side, f"side-{side_index}"), indexes[::-1]
        sheets.append((PdfPage(side), _describe_sheet_side(pages, indexes, box)))
    return sheets


def _impose_press_sheets(
    publication: Publication, pages: Sequence[Drawing], print_options: PrintOptions
) -> dict[str, _SheetSides]:
    (width, height), page_count = pages[0].box[2:], len(pages)
    # A white background would be flattened with the art, rasterizing the whole page.
    white_names = {
        name for name, colour in publication.palette.items() if colour.lower() == "#ffffff"
    }
    pages = [replace(p, background=None) if p.background in white_names else p for p in pages]

    def impose_side(
        indexes: Sequence[int], left: float, right: float
    ) -> tuple[PdfPage, SheetSideGeometry]:
        trim = 0, 0, width * len(indexes), height
        box = -left, -BLEED, trim[2] + right, height + BLEED
        side = join_pages([pages[index] for index in indexes], box)
        flattened = flatten_transparency(side, publication.palette, publication.fonts)
        return PdfPage(flattened, trim=trim), _describe_sheet_side(pages, indexes, box)

    spine = BLEED if print_options.spine_bleed else 0
    return {
        "press-interior": [
            impose_side([index], BLEED, spine) if index % 2 else impose_side([index], spine, BLEED)
            for index in range(2, page_count - 2)
        ],
        "press-cover": [
            impose_side(pair, BLEED, BLEED)
            for pair in list(iter_saddle_stitch_order(page_count))[:2]
        ],
    }
