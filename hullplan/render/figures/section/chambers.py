"""Drawing of a section's sectors: their shells, interiors and name plates."""

import math
import random
from collections.abc import Sequence

import shapely
from shapely.geometry.base import BaseGeometry

from hullplan.fonts import FontRole
from hullplan.geometry.paths import convert_to_path
from hullplan.geometry.points import Point
from hullplan.model.facility import (
    CHAMBER_WALL_THICKNESS,
    PLINTH_HEIGHT,
    ROOF_HEIGHTS,
    STOREY_HEIGHT,
    Chamber,
    Section,
)
from hullplan.model.marks import Hazard
from hullplan.model.strings import format_string
from hullplan.render.drawing import Group, Item, Text
from hullplan.render.figures.section.sprites import HAZARD_ART, INTERIOR_ART, draw_sprite
from hullplan.render.painter import ThemePainter, fill_geometry, stroke_geometry
from hullplan.render.text_layout import MIN_FONT_SIZE, wrap_and_truncate

NAME_SIZE = 7
NAME_BAND_HEIGHT = 9.6
NAME_PLATE_GAP = 1.6  # between the lowest floor and the name plate
METRES_PER_STOREY = 5
GALLERY_WIDTH = 8  # how far a hall's upper floors stand out from its walls


def create_cavity_polygon(chamber: Chamber) -> shapely.Polygon:
    """Return the inside of `chamber`, with the shape of its roof."""
    (x, y), build = chamber.position, chamber.shape
    half_width, eaves, rise = (
        build.width / 2,
        y - build.storeys * STOREY_HEIGHT,
        ROOF_HEIGHTS[build.roof],
    )
    if build.roof in ("flat", "gable"):
        inset = rise * (1 if build.roof == "flat" else 1.7)
        roof = [
            (half_width, 0.0),
            (half_width - inset, rise),
            (inset - half_width, rise),
            (-half_width, 0.0),
        ]
    else:
        is_cave = build.roof == "cave"
        angles = [math.pi * step / (13 if is_cave else 24) for step in range(14 if is_cave else 25)]
        roof = [
            (
                half_width * math.cos(angle),
                rise * math.sin(angle) * (0.72 if is_cave and step % 2 else 1),
            )
            for step, angle in enumerate(angles)
        ]
    return shapely.Polygon(
        [(x - half_width, y), (x + half_width, y), *((x + u, eaves - v) for u, v in roof)]
    )


def create_shell_polygon(chamber: Chamber) -> BaseGeometry:
    """Return the outer shape of `chamber`, with its walls and plinth."""
    left, _, right, bottom = box = chamber.box
    y = chamber.position[1]
    base = [(left, y), (right, y), (right, bottom - 3), (right - 3, bottom)]
    base += [(left + 3, bottom), (left, bottom - 3)]
    walls = create_cavity_polygon(chamber).buffer(
        CHAMBER_WALL_THICKNESS, join_style="mitre"
    ) & shapely.box(*box)
    return walls | shapely.Polygon(base)


def draw_chamber(chamber: Chamber, doors: list[Point], painter: ThemePainter) -> list[Item]:
    """Draw the shell, interior and hazards of `chamber`, and the `doors` in its sides."""
    interior, cavity, shell = (
        INTERIOR_ART[chamber.shape.interior],
        create_cavity_polygon(chamber),
        create_shell_polygon(chamber),
    )
    (x, y), half_width = chamber.position, chamber.shape.width / 2
    items: list[Item] = []
    if painter.paints_rock:
        items += [stroke_geometry(shell, "black", width, opacity=0.13) for width in (5, 9, 13)]
    items += [
        fill_geometry(shell, painter.section_colours.lining, painter.section_colours.edge, 1.1)
    ]
    contents: list[Item] = [
        fill_geometry(cavity, interior.tint if painter.paints_rock else "floor")
    ]
    eaves = y - chamber.shape.storeys * STOREY_HEIGHT
    if painter.paints_rock:
        panels = [[(x + u, y), (x + u, eaves - 20)] for u in range(-56, 57, STOREY_HEIGHT)]
        contents += [stroke_geometry(shapely.MultiLineString(panels), "black", 0.4, opacity=0.14)]
        contents += [stroke_geometry(cavity, "black", width, opacity=0.13) for width in (4, 9)]
    slabs, rails = [], []
    slab_count = chamber.shape.storeys - 1 if interior.hall else chamber.shape.storeys
    for storey in range(1, slab_count + 1):
        floor_y = y - storey * STOREY_HEIGHT
        spans = (
            [(-half_width, GALLERY_WIDTH - half_width), (half_width - GALLERY_WIDTH, half_width)]
            if interior.hall
            else [(-half_width, half_width)]
        )
        slabs += [shapely.box(x + a, floor_y, x + b, floor_y + 1.4) for a, b in spans]
        if interior.hall:
            rails += [[(x + a, floor_y - 4), (x + b, floor_y - 4)] for a, b in spans]
            rails += [
                [(x + u, floor_y - 4), (x + u, floor_y)]
                for u in (GALLERY_WIDTH - half_width, half_width - GALLERY_WIDTH)
            ]
    # Most of a hazard's colour lies behind the furniture, which would otherwise look faded.
    for hazard_art in (HAZARD_ART[hazard.style] for hazard in chamber.hazards):
        if hazard_art.wash and not hazard_art.depth:
            contents += painter.paint_tint(
                cavity,
                hazard_art.wash,
                hazard_art.strength * (1.6 if painter.paints_rock else 0.45),
            )
    contents.append(
        draw_sprite(
            painter,
            f"inside-{chamber.shape.interior}",
            chamber.position,
            mirror=chamber.number % 2 == 0,
        )
    )
    contents += [stroke_geometry(shapely.MultiLineString(rails), "line", 0.35)] if rails else []
    contents.append(
        fill_geometry(shapely.MultiPolygon(slabs), "iron" if painter.paints_rock else "line")
    )
    for hazard in chamber.hazards:
        contents += _draw_hazard(chamber, hazard, cavity, painter)
    items += [
        Group(tuple(contents), clip=convert_to_path(cavity)),
        stroke_geometry(cavity, painter.section_colours.edge, 0.8),
    ]
    for door_x, door_y in doors:
        if abs(door_x - x) > half_width:
            centre_x = x + math.copysign(half_width + CHAMBER_WALL_THICKNESS / 2, door_x - x)
            leaf = shapely.box(centre_x - 1.5, door_y - 4, centre_x + 1.5, door_y + 4)
            items.append(
                fill_geometry(
                    leaf,
                    "door" if painter.paints_rock else "floor",
                    painter.section_colours.edge,
                    0.5,
                )
            )
    return items


def _draw_hazard(
    chamber: Chamber, hazard: Hazard, cavity: shapely.Polygon, painter: ThemePainter
) -> list[Item]:
    hazard_art, (x, y), build = HAZARD_ART[hazard.style], chamber.position, chamber.shape
    colour = painter.section_colours.water if hazard_art.wash == "water" else hazard_art.wash
    if hazard_art.depth:
        top = y - hazard_art.depth * STOREY_HEIGHT
        waves = [(x + u, top + 0.6 * math.sin(u * 0.8)) for u in range(-64, 65, 2)]
        flood = shapely.Polygon([*waves, (x + 64, y), (x - 64, y)])
        return [
            *painter.paint_tint(flood, colour, hazard_art.strength),
            stroke_geometry(
                shapely.MultiLineString([waves]), colour if painter.has_tints else "ink", 0.7
            ),
        ]
    items = painter.paint_tint(cavity, colour, hazard_art.strength * 0.3) if colour else []
    rng = random.Random(chamber.number)
    # Several hazards share the three positions.
    slots = list(enumerate((-0.31, 0.04, 0.33)))
    for step, fraction in slots[chamber.hazards.index(hazard) % 3 :: len(chamber.hazards)]:
        storey = 0 if INTERIOR_ART[build.interior].hall else (step + chamber.number) % build.storeys
        position = x + build.width * fraction + rng.uniform(-4, 4), y - storey * STOREY_HEIGHT
        items.append(draw_sprite(painter, f"hazard-{hazard.style}", position, mirror=step == 2))
    return items


def draw_name_plate(chamber: Chamber, section: Section, painter: ThemePainter) -> list[Item]:
    left, _, right, bottom = chamber.box
    top, fonts = chamber.position[1] + NAME_PLATE_GAP, painter.fonts
    shell = create_shell_polygon(chamber)
    # A solid band would take too much ink on paper.
    band_colour, text_colour = ("badge", "badge_text") if painter.paints_rock else ("mid", "ink")
    items: list[Item] = [
        fill_geometry(
            shell & shapely.box(left, top, right, bottom),
            "paper",
            painter.section_colours.edge,
            1.1,
        ),
        fill_geometry(
            shapely.box(left, top, right, top + NAME_BAND_HEIGHT),
            band_colour,
            painter.section_colours.edge,
            0.6,
        ),
    ]

    def create_fitted_text(
        text: str, position: Point, max_width: float, colour: str, font: FontRole = "body"
    ) -> Text:
        size = NAME_SIZE if font == "bold" else MIN_FONT_SIZE
        size = max(
            MIN_FONT_SIZE, min(size, (max_width - 0.1) / max(1, fonts.measure_width(text, font, 1)))
        )
        text = wrap_and_truncate(fonts, text, font, size, max_width)[0]
        return Text(text=text, position=position, size=size, colour=colour, font=font)

    number = f"{chamber.number:02}"
    number_right = left + fonts.measure_width(number, "bold", NAME_SIZE) + 5
    baseline, second_baseline = top + 7.2, chamber.position[1] + PLINTH_HEIGHT - 2.5
    items += [
        fill_geometry(
            shapely.box(left, top, number_right, top + NAME_BAND_HEIGHT),
            "accent" if painter.paints_rock else "badge",
        ),
        create_fitted_text(number, (left + 2.6, baseline), 20, "badge_text", "bold"),
        create_fitted_text(
            chamber.name,
            (number_right + 2.6, baseline),
            right - number_right - 4.4,
            text_colour,
            "bold",
        ),
    ]
    end = right - 3.5
    if chamber.die:
        end -= fonts.measure_width(die := f"d{chamber.die}", "body", MIN_FONT_SIZE)
        items.append(create_fitted_text(die, (end, second_baseline), 20, "muted"))
    if chamber.hazards:
        names = _format_hazard_names(chamber.hazards, end - left - 11.1, painter)
        items.append(draw_warning_sign((left + 5.6, second_baseline - 2.1), painter))
        items.append(
            create_fitted_text(
                names,
                (left + 10, second_baseline),
                end - left - 11,
                painter.section_colours.warning,
            )
        )
    else:
        depth = round((chamber.position[1] - section.ground) / STOREY_HEIGHT) * METRES_PER_STOREY
        text = (
            format_string("section.no_hazard")
            if chamber.die
            else format_string("section.depth", metres=depth)
        )
        items.append(
            create_fitted_text(text, (left + 3.5, second_baseline), end - left - 4, "muted")
        )
    return items


def _format_hazard_names(hazards: Sequence[Hazard], max_width: float, painter: ThemePainter) -> str:
    """Return the fullest list that fits `max_width`: names, short names, or some and a count."""
    short_names = [hazard.short_name or hazard.name for hazard in hazards]
    candidates = ["; ".join(hazard.name for hazard in hazards), ", ".join(short_names)]
    candidates += [
        f"{', '.join(short_names[:count])} +{len(hazards) - count}"
        for count in range(len(hazards) - 1, 0, -1)
    ]
    measure_width = painter.fonts.measure_width
    fitting = (t for t in candidates if measure_width(t, "body", MIN_FONT_SIZE) <= max_width)
    return next(fitting, candidates[-1])


def draw_warning_sign(position: Point, painter: ThemePainter) -> Item:
    x, y = position
    sign = shapely.Polygon([(x, y - 2.7), (x + 2.9, y + 2.3), (x - 2.9, y + 2.3)])
    mark = shapely.box(x - 0.35, y - 0.9, x + 0.35, y + 0.8) | shapely.box(
        x - 0.35, y + 1.2, x + 0.35, y + 1.8
    )
    return fill_geometry(sign - mark, painter.section_colours.warning)
