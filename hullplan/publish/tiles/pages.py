"""Build the pages of a tiled map and its assembly sheet, and render them as a PDF."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from hullplan.fonts import FontRole
from hullplan.geometry.paths import (
    CLOSE,
    END_SUBPATH,
    Path,
    create_bevelled_rect_path,
    create_rect_path,
)
from hullplan.geometry.points import Box, compute_centred_box, expand_box
from hullplan.model.strings import format_string
from hullplan.model.text import format_count
from hullplan.publish.tiles.grid import (
    TILE_OVERLAP,
    TileLayout,
    describe_miniature_fit,
    format_dimensions,
    format_length,
    format_tile_name,
)
from hullplan.publish.tiles.margins import (
    TEXT_INSET,
    create_cutting_line,
    create_guide_line,
    create_margin_text,
    create_sheet_drawing,
    draw_captions,
)
from hullplan.publish.tiles.printable_map import PrintableMap, place_map_window
from hullplan.render.backends.pdf import PdfPage, PdfSettings, render_pdf_document
from hullplan.render.drawing import Drawing, Item, Paint, Shape
from hullplan.render.text_layout import wrap_and_truncate

_ASSEMBLY_STEP_COUNT = 3


def summarize_tiles(layout: TileLayout) -> str:
    count = len(layout.tiles)
    sheets = f"{count} tiles and an assembly sheet" if count > 1 else format_count(count, "tile")
    fit = describe_miniature_fit(layout.square_size)
    return f"{sheets}; {format_length(layout.square_size)} squares: {fit}"


def build_tile_pages(print_map: PrintableMap, layout: TileLayout) -> list[Drawing]:
    """Return a page for each tile, after an assembly sheet if there are several."""
    tiles = [_build_tile_page(print_map, layout, index) for index in range(len(layout.tiles))]
    return [_build_assembly_page(print_map, layout), *tiles] if len(tiles) > 1 else tiles


def compute_trim_box(layout: TileLayout) -> Box:
    """Return the box of a tile's squares on its sheet, excluding the overlap."""
    (width, height), (columns, rows) = layout.paper, layout.tile_size
    return compute_centred_box(
        (width / 2, height / 2), (columns * layout.square_size, rows * layout.square_size)
    )


def _build_tile_page(print_map: PrintableMap, layout: TileLayout, index: int) -> Drawing:
    tile, square_size, trim = layout.tiles[index], layout.square_size, compute_trim_box(layout)
    window = expand_box(layout.compute_tile_box(tile), TILE_OVERLAP / square_size)
    name = format_tile_name(tile)
    sheet_label = format_string("tiles.tile_number", number=index + 1, total=len(layout.tiles))
    items = (
        place_map_window(
            (print_map.to_layer(),), window, expand_box(trim, TILE_OVERLAP)[:2], square_size
        ),
        *_draw_alignment_marks(print_map, layout, tile, trim),
        *draw_captions(print_map, layout.paper, square_size, name, sheet_label),
    )
    return create_sheet_drawing(name, layout.paper, items)


def _draw_alignment_marks(
    print_map: PrintableMap, layout: TileLayout, tile: tuple[int, int], trim: Box
) -> Iterator[Item]:
    """Yield the marks for each side that adjoins another tile. Only the diamonds enter `trim`."""
    left, top, right, bottom = trim
    for (dy, dx), start, end in (
        ((-1, 0), (left, top), (right, top)),
        ((1, 0), (left, bottom), (right, bottom)),
        ((0, -1), (left, top), (left, bottom)),
        ((0, 1), (right, top), (right, bottom)),
    ):
        neighbour = tile[0] + dy, tile[1] + dx
        if neighbour not in layout.tiles:
            continue
        a, b, normal = np.array(start), np.array(end), np.array((dx, dy))
        tangent = np.sign(b - a)  # the sides are axis-aligned
        before, after = a - tangent * TILE_OVERLAP, b + tangent * TILE_OVERLAP
        if dy + dx < 0:
            note = format_string("tiles.cut", tile=format_tile_name(neighbour))
            yield create_cutting_line(
                _convert_vectors_to_path(before + normal * 0.3, after + normal * 0.3)
            )
        else:
            note = format_string("tiles.glue", tile=format_tile_name(neighbour))
            yield create_guide_line(
                (
                    *_convert_vectors_to_path(before, a),
                    END_SUBPATH,
                    *_convert_vectors_to_path(b, after),
                )
            )
        for middle in (a + tangent * layout.square_size / 2, b - tangent * layout.square_size / 2):
            corners = _convert_vectors_to_path(
                *(middle + offset for offset in ((5, 0), (0, 5), (-5, 0), (0, -5)))
            )
            yield create_guide_line(
                (
                    *corners,
                    CLOSE,
                    *_convert_vectors_to_path(middle - 5 * normal, middle + 5 * normal),
                    END_SUBPATH,
                )
            )
        x, y = ((a + b) / 2 + normal * (TILE_OVERLAP / 2 + 1)).tolist()
        length = print_map.fonts.measure_width(note, "bold", 7) + 8
        size = (10, length) if dx else (length, 10)
        yield Shape(
            create_bevelled_rect_path(*compute_centred_box((x, y), size), 2),
            Paint(fill="margin_paper"),
        )
        baseline = (x + 2.5, y) if dx else (x, y + 2.5)
        yield create_margin_text(note, baseline, 7, "bold", "middle", -90 if dx else 0)


def _convert_vectors_to_path(*points: NDArray[np.float64]) -> Path:
    return tuple((float(x), float(y)) for x, y in points)


def _build_assembly_page(print_map: PrintableMap, layout: TileLayout) -> Drawing:
    boxes = [layout.compute_tile_box(tile) for tile in layout.tiles]
    left, top = layout.origin
    right, bottom = max(box[2] for box in boxes), max(box[3] for box in boxes)
    short_side, long_side = sorted(layout.paper)
    width, height = (
        (long_side, short_side) if right - left > bottom - top else (short_side, long_side)
    )
    max_size = width - 2 * TEXT_INSET, height - 2 * TEXT_INSET - 140
    scale = min(max_size[0] / (right - left), max_size[1] / (bottom - top))
    x, y, _, _ = compute_centred_box(
        (width / 2, TEXT_INSET + 72 + max_size[1] / 2),
        ((right - left) * scale, (bottom - top) * scale),
    )
    clip_path = tuple(step for box in boxes for step in create_rect_path(*box))
    # At this scale the map's own wall strokes are too thin to see.
    walls = Shape(print_map.walls, Paint(stroke="ink", width=1.1 / scale))
    map_items = print_map.to_layer(), walls
    items: list[Item] = [
        place_map_window(map_items, (left, top, right, bottom), (x, y), scale, clip_path)
    ]
    size = min(10, min(layout.tile_size) * scale / 3)
    for tile, box in zip(layout.tiles, boxes, strict=True):
        west, east = (x + (side - left) * scale for side in box[::2])
        north, south = (y + (side - top) * scale for side in box[1::2])
        name = format_tile_name(tile)
        tab = (
            west,
            north,
            west + print_map.fonts.measure_width(name, "bold", size) + 5,
            north + size + 3,
        )
        border = Paint(stroke="margin_accent", width=0.7)
        items += (
            Shape(
                create_rect_path(*tab),
                Paint(fill="margin_paper", stroke="margin_accent", width=0.7),
            ),
            Shape(create_rect_path(west, north, east, south), border),
            create_margin_text(name, (west + 2.5, north + size * 0.85 + 1.5), size, "bold"),
        )
    total_size = format_dimensions(
        (right - left) * layout.square_size, (bottom - top) * layout.square_size
    )
    facts = format_string(
        "tiles.summary",
        count=len(boxes),
        size=total_size,
        length=format_length(layout.square_size),
        fit=describe_miniature_fit(layout.square_size),
    )
    heading: tuple[tuple[str, FontRole, float, float], ...] = (
        (print_map.title, "title", 22, 18),
        (print_map.subtitle, "bold", 11, 36),
        (facts, "body", 9, 52),
    )
    for text, font, font_size, y_offset in heading:
        line = wrap_and_truncate(print_map.fonts, text, font, font_size, max_size[0])[0]
        items.append(create_margin_text(line, (TEXT_INSET, TEXT_INSET + y_offset), font_size, font))
    for number in range(1, _ASSEMBLY_STEP_COUNT + 1):
        step = format_string(f"tiles.step.{number}")
        baseline = height - TEXT_INSET - (_ASSEMBLY_STEP_COUNT - number) * 14
        items.append(create_margin_text(str(number), (TEXT_INSET, baseline), 9, "bold"))
        items.append(create_margin_text(step, (TEXT_INSET + 12, baseline), 9))
    return create_sheet_drawing(format_string("tiles.assembly"), (width, height), items)


def render_print_pdf(pages: Sequence[Drawing], print_map: PrintableMap) -> bytes:
    pdf_pages = [PdfPage(page, ((0, page.title),)) for page in pages]
    pdf_options = PdfSettings(print_map.title, true_size=True)
    return render_pdf_document(pdf_pages, pdf_options, print_map.palette, print_map.fonts)
