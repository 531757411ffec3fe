from hullplan.fonts import FontConfig, load_font_set
from hullplan.publish.press.publication import PageLink, Publication, PublicationPage
from hullplan.render.drawing import Drawing, Text

FONT_SET = load_font_set(FontConfig())
PALETTE = {"paper": "#ffffff", "ink": "#14171c", "navy": "#000050", "red": "#d92b2b"}
HALF_LETTER_BOX, LETTER_BOX = (0, 0, 396, 612), (0, 0, 792, 612)


def create_text(text, position=(40, 60), size=12):
    return Text(text=text, position=position, size=size, colour="ink")


def create_drawing(*items, box=HALF_LETTER_BOX):
    return Drawing(title="", box=box, points_per_unit=1, items=items)


def build_publication(page_count=8, third=(), box=HALF_LETTER_BOX):
    """Build `page_count` pages, each numbered at its top left, with the items `third` on page 3."""
    pages = tuple(
        PublicationPage(
            drawing=create_drawing(create_text(f"P{n}"), *(third if n == 3 else ()), box=box),
            links=(PageLink((40, 50, 90, 62), page_count - n),),
            bookmarks=((0, f"Part {n}"), (1, f"Room {n}")),
        )
        for n in range(1, page_count + 1)
    )
    return Publication(
        title="Δ", author="Ada", paper="letter", pages=pages, palette=PALETTE, fonts=FONT_SET
    )
