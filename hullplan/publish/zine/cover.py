"""Draw the front and back covers of a booklet, or the same panels of a pamphlet."""

import numpy as np

from hullplan.fonts import FontSet
from hullplan.geometry.paths import create_rect_path
from hullplan.geometry.points import Box, Point
from hullplan.model.errors import InputError
from hullplan.model.text import format_count
from hullplan.publish.zine.artwork import ART_COLOR_PREFIX, ArtworkPrefixer, scale_to_cover
from hullplan.publish.zine.flow_boxes import set_space_before, stack_boxes
from hullplan.publish.zine.illustrations import SiteIllustrator
from hullplan.publish.zine.manuscript import Manuscript
from hullplan.publish.zine.prose import TextSpan
from hullplan.publish.zine.typesetter import TRACKING, ProseTypesetter, create_title_text
from hullplan.render.blocks import draw_horizontal_rule
from hullplan.render.drawing import Group, Item, Paint, Picture, Shape
from hullplan.render.page import MILLIMETRE
from hullplan.render.text_layout import convert_to_uppercase

_INK, _ACCENT, _PAPER = (ART_COLOR_PREFIX + name for name in ("ink", "accent", "paper"))


def draw_front_cover(
    manuscript: Manuscript,
    illustrator: SiteIllustrator,
    fonts: FontSet,
    size: Point,
    bleed: Box,
    margin: float,
) -> tuple[Item, ...]:
    """Draw the title over an illustration of the site that fills `bleed`, or the author's image."""
    if isinstance(manuscript.cover, Picture):
        return (scale_to_cover(manuscript.cover, bleed),)
    width, height = size
    text_width, items = width - 2 * margin, []
    font_size, lines = _fit_title(fonts, manuscript.title, text_width)
    y = margin + 4 + fonts.compute_cap_height("title", font_size) - font_size * 0.98
    for line in lines:
        y += font_size * 0.98
        items.append(create_title_text(line, margin, y, font_size, _INK))
    y += 11
    bar = draw_horizontal_rule(margin, margin + text_width, y, 2.2, _ACCENT)
    y += 4
    for line in _wrap_capitals(fonts, manuscript.subtitle, text_width):
        y += 13.5
        items.append(create_title_text(line, margin, y, 9.5, _ACCENT))
    author_lines = _wrap_capitals(fonts, manuscript.author, text_width)
    author_y = height - margin - 3 - 13.5 * (len(author_lines) - 1)
    items += [
        create_title_text(line, margin, author_y + 13.5 * row, 9.5, _INK)
        for row, line in enumerate(author_lines)
    ]
    subject_box = 10, y + 22, width - 10, height - (margin + 16 if author_lines else 18)
    left, top, right, bottom = bleed
    gradients = [_create_gradient(manuscript, (left, top, right, y + 75), y + 2 - top)]
    if author_lines:
        author_box = left, author_y - 60, right, bottom
        gradients.append(_create_gradient(manuscript, author_box, bottom - author_y, True))
    return illustrator.draw_whole_site(bleed, subject_box), *gradients, bar, *items


def draw_back_cover(
    manuscript: Manuscript,
    illustrator: SiteIllustrator,
    fonts: FontSet,
    size: Point,
    bleed: Box,
    margin: float,
) -> tuple[Item, ...]:
    """Draw the blurb below a close-up, or the author's image.

    Raise InputError if it is too long.
    """
    if manuscript.back_cover:
        return (scale_to_cover(manuscript.back_cover, bleed),)
    width, height = size
    typesetter = ProseTypesetter(fonts, width - 2 * margin, 10.5)
    boxes = typesetter.layout_section_title(manuscript.title) + set_space_before(
        typesetter.layout_prose(manuscript.blurb), 9
    )
    room_count = sum(
        s.key is not None for c in manuscript.chapters for v in c.levels for s in v.spaces
    )
    map_count = sum(len(chapter.levels) for chapter in manuscript.chapters)
    summary = (
        f"{format_count(map_count, 'map', '0')}  /  {room_count} keyed rooms  /  For any rules"
    )
    boxes += set_space_before(
        typesetter.layout_spans(
            [TextSpan(convert_to_uppercase(fonts, summary), "bold", "accent")], 8.5
        ),
        12,
    )
    text = stack_boxes(boxes)
    top = height - margin - text.height
    if top < margin:
        problem = f"is {(margin - top) / MILLIMETRE:.0f} mm too long for the back cover"
        raise InputError(problem, "Shorten it.", field="blurb")
    left, bleed_top, right, _ = bleed
    art, _ = illustrator.draw_close_up((left, bleed_top, right, top - 8), -1)
    text_items = ArtworkPrefixer("", ART_COLOR_PREFIX, outline_text=False)(text.items)
    return (
        Shape(create_rect_path(*bleed), Paint(fill=_PAPER)),
        art,
        _create_gradient(manuscript, (left, top - 110, right, top - 4), 10, True),
        Group(text_items, position=(margin, top)),
    )


def _fit_title(fonts: FontSet, title: str, width: float) -> tuple[float, list[str]]:
    """Return the largest font size, and its lines, that fits a third of the page with no word
    split.
    """
    text = convert_to_uppercase(fonts, title)
    max_word_width = max(fonts.measure_width(word, "title", 1, TRACKING) for word in text.split())
    layouts = [
        (size, fonts.wrap_text(text, "title", size, width, TRACKING)) for size in range(62, 9, -1)
    ]
    fitting = [
        (s, lines) for s, lines in layouts if max_word_width * s <= width and len(lines) * s <= 140
    ]
    # Use another line only if it allows a clearly larger font.
    return max(fitting or layouts[-1:], key=lambda layout: layout[0] * 0.8 ** len(layout[1]))


def _wrap_capitals(fonts: FontSet, text: str, width: float) -> list[str]:
    return fonts.wrap_text(convert_to_uppercase(fonts, text), "title", 9.5, width, TRACKING)


def _create_gradient(
    manuscript: Manuscript, box: Box, solid_height: float, from_bottom: bool = False
) -> Picture:
    """Return a backdrop for text in the paper colour, fading out after `solid_height` points."""
    height = box[3] - box[1]
    transparency = np.clip(
        (np.linspace(0, height, 256) - solid_height) / (height - solid_height), 0, 1
    )
    opacity = 1 if from_bottom else 0.93
    pixels = np.empty((256, 2, 4), np.uint8)
    pixels[..., :3] = tuple(bytes.fromhex(manuscript.art_theme.palette["paper"][1:]))
    pixels[..., 3] = (255 * opacity * (1 - transparency * transparency * (3 - 2 * transparency)))[
        :, None
    ]
    return Picture(pixels[::-1].copy() if from_bottom else pixels, box)
