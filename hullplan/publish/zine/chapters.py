"""List the layout options for a site's chapter: its opening, then each level's map and key."""

import itertools
from collections.abc import Iterator, Sequence
from functools import partial

import shapely
from msgspec.structs import replace

from hullplan.key.entries import (
    KeyEntry,
    build_key_entries,
    build_level_notes,
    list_key_conventions,
    summarize_level,
)
from hullplan.key.routes import analyze_routes
from hullplan.key.text import terminate_sentence
from hullplan.model.site import Level, Space
from hullplan.model.strings import format_string
from hullplan.publish.sheets.detail_pages import LevelAtlas, draw_region_outlines
from hullplan.publish.sheets.regions import PageRegion, partition_into_regions
from hullplan.publish.zine.artwork import frame_artwork
from hullplan.publish.zine.flow_boxes import (
    FlowBox,
    keep_together,
    set_space_before,
    stack_boxes,
    tighten_spacing,
)
from hullplan.publish.zine.illustrations import SiteIllustrator
from hullplan.publish.zine.key_entries import layout_key_entries, split_authored_rooms
from hullplan.publish.zine.manuscript import Chapter
from hullplan.publish.zine.maps import MapWindow, ZineMapBuilder, layout_retouched_map
from hullplan.publish.zine.overview import format_map_anchor, layout_overview
from hullplan.publish.zine.pagination import TIGHT_SPACING_COST, LayoutOption
from hullplan.publish.zine.play_aids import (
    layout_passage,
    layout_play_aids,
)
from hullplan.publish.zine.prose import Heading, TextSpan
from hullplan.publish.zine.typesetter import KEY_SIZE, NOTE_SIZE, ProseTypesetter
from hullplan.render.blocks import LayoutBlock
from hullplan.render.level_stack import find_vented_floors
from hullplan.themes import Theme

# Points per square, below which a level is split across pages. The key shows rooms larger.
MIN_SQUARE_SIZES = {"floor": 5.0, "basement": 3.4, "vents": 2.0}
_REGION_SQUARE_SIZES = (8.6, 8.0, 7.4, 6.8)
# (size, cost) alternatives for the paginator. The first is preferred.
_BANNER_HEIGHTS = ((190, 0), (150, 0.02), (240, 0.02), (110, 0.08))
_OVERVIEW_FRACTIONS = ((1, 0), (0.8, 0.02), (0.65, 0.05), (0.52, 0.12))
_MAP_FRACTIONS = ((1, 0), (0.84, 0.05), (0.7, 0.16))
_ROOM_PLAN_WIDTHS = ((88, 0), (72, 0.03), (108, 0.02), (58, 0.09))
_MAP_HEADING_HEIGHT = 30


class ChapterTypesetter:
    """Produces the alternative layouts of each section of one chapter."""

    def __init__(
        self, chapter: Chapter, typesetter: ProseTypesetter, text_height: float, theme: Theme
    ) -> None:
        self.chapter, self.typesetter, self.text_height, self.theme = (
            chapter,
            typesetter,
            text_height,
            theme,
        )
        self.view = view = chapter.view
        self.map_builders = [
            ZineMapBuilder(chapter.id, view, level, theme) for level in chapter.levels
        ]
        self.entries = list(split_authored_rooms(chapter, build_key_entries(view)))
        self._route_analyses = analyze_routes(view).values()
        self._create_option = partial(LayoutOption, running_head=view.name, site_id=chapter.id)

    def iter_section_options(
        self, illustrator: SiteIllustrator, on_cover: bool
    ) -> Iterator[list[LayoutOption]]:
        """Yield the layout options of each section.

        `on_cover` is true if the cover shows this site.
        """
        yield list(self._iter_opening_options(illustrator, on_cover))
        if "overview" not in self.chapter.omit and (options := list(self._iter_overview_options())):
            yield options
        yield [self._create_option(boxes=self.layout_passages())]
        for builder in self.map_builders:
            yield from self._iter_level_options(builder)
            if aids := self.layout_aids(builder.level):
                yield [self._create_option(boxes=aids)]

    def layout_passages(self) -> list[FlowBox]:
        boxes = []
        for title, section in self.chapter.passages.items():
            if section.topic not in ("distances", "tactics"):
                boxes += self.typesetter.layout_prose([Heading(2, (TextSpan(title),))])
                notes = (
                    layout_passage(self.typesetter, self.chapter, *paragraph)
                    for paragraph in section.paragraphs
                )
                lines = [line for note in notes for line in note]
                boxes += keep_together(lines) if len(lines) < 8 else lines
        return boxes

    def layout_aids(self, level: Level) -> list[FlowBox]:
        """Return the play aids of the site or sector whose last printed level is `level`, or []."""
        by_last_level = {
            printed[-1].id: analysis
            for analysis in self._route_analyses
            if (
                printed := [
                    candidate for candidate in self.chapter.levels if candidate in analysis.levels
                ]
            )
        }
        if level.id not in by_last_level:
            return []
        boxes = layout_play_aids(
            self.typesetter,
            self.chapter,
            by_last_level[level.id],
            level.id == next(iter(by_last_level)),
        )
        if len(by_last_level) == 1:
            return boxes
        # Keep a sector's aids on one page, or they would seem to belong to the next sector.
        return keep_together([replace(box, bookmark=None) for box in boxes])

    def layout_level_notes(self, level: Level) -> list[FlowBox]:
        """Return the notes for the whole of `level`, and for its vents if they have no map."""
        key_typesetter, view = self.typesetter.create_nested(0, KEY_SIZE), self.view
        if "level notes" in self.chapter.omit:
            return []
        vents = [
            other
            for other in view.levels
            if level in find_vented_floors(view, other) and other not in self.chapter.levels
        ]
        notes = [
            note for candidate in (level, *vents) for note in build_level_notes(view, candidate)
        ]
        boxes = [
            box for note in notes for box in layout_passage(key_typesetter, self.chapter, *note)
        ]
        if "exits" not in self.chapter.omit:
            rules = list_key_conventions(view) if level == self.chapter.levels[0] else []
            ducts = (summarize_level(other) for other in vents)
            text = " ".join([summarize_level(level), *ducts, *map(terminate_sentence, rules)])
            boxes += set_space_before(
                key_typesetter.layout_spans([TextSpan(text, "italic")], NOTE_SIZE), 3
            )
        return set_space_before(keep_together(boxes) if len(boxes) < 9 else boxes, 7)

    def _iter_opening_options(
        self, illustrator: SiteIllustrator, on_cover: bool
    ) -> Iterator[LayoutOption]:
        typesetter, view = self.typesetter, self.view
        text = set_space_before(typesetter.layout_prose(self.chapter.text), 6)
        title = typesetter.layout_chapter_title(view.name, self.chapter.facts)
        if "art" in self.chapter.omit:
            yield self._create_option(boxes=title + text, starts_page=True)
            return
        for height, cost in _BANNER_HEIGHTS:
            box = 0, 0, typesetter.width, height
            if not self.chapter.has_close_ups or (
                self.chapter.opens_with_whole_site and not on_cover
            ):
                art = illustrator.draw_whole_site(box, (8, 8, typesetter.width - 8, height - 8))
            else:
                art, _ = illustrator.draw_close_up(box)
            banner = FlowBox(height, (frame_artwork(art, box),), keep_with_next=True)
            header = [banner, *set_space_before(title, 14)]
            yield self._create_option(boxes=header + text, starts_page=True, cost=cost)
            yield self._create_option(
                boxes=header + tighten_spacing(text),
                starts_page=True,
                cost=cost + TIGHT_SPACING_COST,
            )

    def _iter_overview_options(self) -> Iterator[LayoutOption]:
        for fraction, cost in _OVERVIEW_FRACTIONS:
            max_size = self.typesetter.width, self.text_height * fraction
            box = layout_overview(self.chapter.id, self.view, self.theme, max_size)
            if box and box.height <= self.text_height:
                yield self._create_option(boxes=[box], cost=cost)

    def _iter_level_options(self, builder: ZineMapBuilder) -> Iterator[list[LayoutOption]]:
        level, width, max_height = (
            builder.level,
            self.typesetter.width,
            self.text_height - _MAP_HEADING_HEIGHT,
        )
        entries = [entry for entry in self.entries if entry.level == level.id]
        anchor, notes = format_map_anchor(self.chapter.id, level.id), self.layout_level_notes(level)
        zones = sum(len(space.zones) for space in level.spaces)
        rooms = sum(len(entry.rooms) for entry in entries)
        facts = format_string("page.level_facts", count=rooms, zones=zones) if rooms else ""
        heading = replace(
            self.typesetter.layout_level_heading(level.name, facts), bookmark=(1, level.name)
        )
        if picture := self.chapter.maps.get(level.id):
            maps = [(layout_retouched_map(picture, (width, max_height)), 0.0)]
        else:
            maps = list(self._iter_map_sizes(builder, self._select_listed_spaces(builder, entries)))
        if maps:
            small_window = builder.fit_window((width, max_height * 0.55))
            legible = not picture and small_window.square_size >= MIN_SQUARE_SIZES[level.kind] * 1.2
            repeated_map = (
                builder.layout_map(small_window, (), show_locator=False) if legible else None
            )
            yield self._combine_map_and_key_options(
                builder, heading, maps, anchor, notes, entries, repeated_map
            )
            return
        atlas, window = self._plan_atlas(builder), builder.fit_window((width, max_height * 0.62))
        marks = draw_region_outlines(builder.fonts, atlas, builder.extent, window.square_size)
        overview_box = replace(builder.layout_map(window, (), marks), anchors=(anchor,))
        yield [
            self._create_option(
                boxes=[heading, replace(overview_box, keep_with_next=bool(notes)), *notes]
            )
        ]
        for region, region_entries in zip(
            atlas.regions, _group_entries_by_region(level, entries, atlas.regions), strict=True
        ):
            title = format_string("page.level_part", level=level.name, part=region.name)
            heading = replace(self.typesetter.layout_level_heading(title), bookmark=(2, title))
            part_window = MapWindow(region.window, atlas.square_size)
            boxes = (
                builder.layout_map(part_window, spaces)
                for spaces in (self._select_listed_spaces(builder, region_entries), ())
            )
            maps = [(next(box for box in boxes if box.height <= max_height), 0)]
            yield self._combine_map_and_key_options(
                builder, heading, maps, f"{anchor}/{region.name}", [], region_entries
            )

    def _select_listed_spaces(
        self, builder: ZineMapBuilder, entries: Sequence[KeyEntry]
    ) -> list[Space]:
        """Return the rooms to list under a map: none for five `entries` or fewer."""
        ids = {room_entry.space for entry in entries for room_entry in entry.rooms}
        return [s for s in builder.level.spaces if s.id in ids] if len(entries) > 5 else []

    def _iter_map_sizes(
        self, builder: ZineMapBuilder, listed_spaces: Sequence[Space]
    ) -> Iterator[tuple[FlowBox, float]]:
        """Yield (map, cost) alternatives, or nothing if the level is too large for one page."""
        width, max_height = self.typesetter.width, self.text_height - _MAP_HEADING_HEIGHT
        min_square_size = MIN_SQUARE_SIZES[builder.level.kind]
        if builder.fit_window((width, max_height)).square_size < min_square_size:
            return
        window, _ = builder.layout_fitted_map((width, max_height), listed_spaces)
        if window.square_size < min_square_size:
            window, _ = builder.layout_fitted_map((width, max_height), listed_spaces := ())
        full_height = (window.box[3] - window.box[1]) * window.square_size
        for fraction, cost in _MAP_FRACTIONS:
            window = builder.fit_window((width, full_height * fraction))
            if fraction == 1 or window.square_size >= min_square_size * 1.3:
                box = builder.layout_map(window, listed_spaces)
                if box.height <= max_height + 0.01:
                    yield box, cost

    def _plan_atlas(self, builder: ZineMapBuilder) -> LevelAtlas:
        """Return the atlas with the fewest regions, then the largest scale."""
        max_size = self.typesetter.width, self.text_height - _MAP_HEADING_HEIGHT - 84
        atlases = (
            LevelAtlas(
                max_size,
                s,
                partition_into_regions(builder.extent, (max_size[0] / s, max_size[1] / s)),
                LayoutBlock(0, 0, ()),
            )
            for s in _REGION_SQUARE_SIZES
        )
        return min(atlases, key=lambda atlas: len(atlas.regions))

    def _combine_map_and_key_options(
        self,
        builder: ZineMapBuilder,
        heading: FlowBox,
        maps: Sequence[tuple[FlowBox, float]],
        anchor: str,
        notes: Sequence[FlowBox],
        entries: Sequence[KeyEntry],
        repeated_map: FlowBox | None = None,
    ) -> list[LayoutOption]:
        keys = [
            (
                layout_key_entries(
                    self.typesetter, self.chapter, builder, entries, plan_width, anchor
                ),
                cost,
            )
            for plan_width, cost in (
                ((0, 0),) if "plans" in self.chapter.omit else _ROOM_PLAN_WIDTHS
            )
        ]
        assert heading.bookmark
        title = heading.bookmark[1]
        repeat = stack_boxes(
            [
                self.typesetter.layout_level_heading(title, format_string("page.continued")),
                repeated_map or maps[-1][0],
            ]
        )
        return [
            self._create_option(
                boxes=[heading, *notes, *set_space_before(key, 7)],
                map=replace(map_box, anchors=(anchor,)),
                repeated_map=repeat if repeat.height <= self.text_height else None,
                running_head=f"{self.view.name}  /  {title}",
                cost=map_cost + key_cost,
            )
            for (map_box, map_cost), (key, key_cost) in itertools.product(maps, keys)
        ]


def _group_entries_by_region(
    level: Level, entries: Sequence[KeyEntry], regions: Sequence[PageRegion]
) -> list[list[KeyEntry]]:
    """Assign each room of `entries` to the region that contains its centre."""
    region_boxes = [shapely.box(*region.exclusive_box) for region in regions]
    region_indexes = {
        space.id: int(
            shapely.distance(region_boxes, space.to_polygon().point_on_surface()).argmin()
        )
        for space in level.spaces
    }
    return [
        [
            replace(entry, rooms=rooms)
            for entry in entries
            if (
                rooms := tuple(
                    key_room for key_room in entry.rooms if region_indexes[key_room.space] == index
                )
            )
        ]
        for index in range(len(regions))
    ]
