"""Build a facility's Section from its Programme, on the smallest sheet that holds it."""

import contextlib
import itertools
import math
from collections.abc import Iterator
from typing import cast

import shapely

from hullplan.geometry.points import Point, Ring
from hullplan.layout.section.captions import CaptionPlacer
from hullplan.layout.section.caverns import build_cavern_outline
from hullplan.layout.section.placement import (
    SECTOR_SHAPES,
    SectionPlacement,
    has_cavern,
    place_sectors,
)
from hullplan.layout.section.routing import SectionBlockedError, SectionRouter
from hullplan.model.base import create_rng
from hullplan.model.errors import NoFitError
from hullplan.model.facility import (
    STATION_SIGN_RADIUS,
    Chamber,
    Facility,
    LinkRoute,
    OrdinaryLinkStyle,
    Section,
    SectorLink,
)
from hullplan.model.programme import Programme

PORTRAIT_SIZE, LANDSCAPE_SIZE = (555, 712), (802, 465)  # the usable area of an A4 sheet
GROUND_Y = 52
SHEET_GROWTH_FACTOR = 2**0.125  # four steps enlarge A4 to A3
MAX_GROWTH_STEPS = 48
MAX_STRIP_WIDTH = 30  # dice spread over less than this form a row or column
# Multipliers of the (horizontal, vertical) gaps, from widest to tightest.
SPACING_FACTORS = ((1.5, 1.7), (1.25, 1.7), (1.25, 1.3), (1, 1.6), (1.4, 1), (1, 1.25), (1, 1))
TIGHT_SPACING_FACTORS = ((0.82, 1.25), (0.82, 0.9))  # tried only to stay on A4 or A3
CANDIDATE_COUNT = 3  # layouts compared by overlap area
MAX_COMPARED_SECTORS = 60  # above this count, the first valid layout is used


def lay_out_section(programme: Programme, seed: str) -> Section:
    """Return the section of the facility in `programme`. Raise NoFitError if no sheet fits."""
    facility = programme.facility
    assert facility is not None
    candidate_count = CANDIDATE_COUNT if len(facility.sectors) <= MAX_COMPARED_SECTORS else 1
    for size, spacings in _iter_sheet_sizes(facility):
        routers = []
        for router in itertools.islice(
            _iter_routed_layouts(facility, size, spacings), candidate_count
        ):
            routers.append(router)
            if not router.overlap_area:
                break
        for router in sorted(routers, key=lambda router: router.overlap_area):
            with contextlib.suppress(SectionBlockedError):
                return _build_section(facility, router, size, seed)
    raise NoFitError(f"no section found for the seed {seed!r}")


def _iter_sheet_sizes(facility: Facility) -> Iterator[tuple[Point, list[Point]]]:
    """Yield increasing sheet sizes, each with the spacing factors to try.

    A sheet smaller than A4 is enlarged to fill the page, so it gets only the widest spacings.
    """
    base_sizes = (
        (LANDSCAPE_SIZE, PORTRAIT_SIZE)
        if facility.sheet[0] > facility.sheet[1]
        else (PORTRAIT_SIZE, LANDSCAPE_SIZE)
    )
    first_step = max(-3, math.floor(math.log(len(facility.sectors) / 14, SHEET_GROWTH_FACTOR) / 2))
    # Dice in a row or a column get a strip, which grows mostly along its length.
    coordinates = zip(*((sector.die.x, sector.die.y) for sector in facility.sectors), strict=True)
    growth_rates = [0.3 if max(axis) - min(axis) < MAX_STRIP_WIDTH else 1 for axis in coordinates]
    for step in range(first_step, first_step + MAX_GROWTH_STEPS):
        # Later steps also widen the gaps, since a larger sheet alone leaves clusters tight.
        slack = 1 + 0.05 * max(0, step - first_step - 5)
        spacings = [
            (x * slack, y * slack)
            for x, y in (SPACING_FACTORS if step >= 0 else SPACING_FACTORS[:3])
        ]
        if step in (0, 4):
            spacings += TIGHT_SPACING_FACTORS
        for width, height in base_sizes if step >= 0 else base_sizes[:1]:
            x_scale, y_scale = (
                SHEET_GROWTH_FACTOR ** min(step, step * rate) for rate in growth_rates
            )
            yield (math.floor(width * x_scale), math.floor(height * y_scale)), spacings


def _iter_routed_layouts(
    facility: Facility, size: Point, spacings: list[Point]
) -> Iterator[SectionRouter]:
    """Yield a finished router for each of `spacings` at which placement and routing succeed."""
    if not place_sectors(facility, size, GROUND_Y, spacings[-1]):
        return
    for spacing in spacings:
        if placement := place_sectors(facility, size, GROUND_Y, spacing):
            router = SectionRouter(facility, _build_chambers(facility, placement), size, GROUND_Y)
            try:
                router.route_links(facility.links, placement.shafts)
            except SectionBlockedError:
                continue
            yield router


def _build_chambers(facility: Facility, placement: SectionPlacement) -> list[Chamber]:
    return [
        Chamber(
            sector=sector.id,
            number=sector.number,
            name=sector.name,
            public_name=sector.public_name,
            position=position,
            shape=SECTOR_SHAPES[sector.row],
            secret=sector.secret,
            die=sector.die.sides,
            hazards=sector.hazards,
        )
        for sector, position in zip(facility.sectors, placement.sectors, strict=True)
    ]


def _build_section(facility: Facility, router: SectionRouter, size: Point, seed: str) -> Section:
    caverns = _build_caverns(facility, router, size, seed)
    placer = CaptionPlacer(
        shapely.box(5, GROUND_Y + 5, size[0] - 5, size[1] - 5),
        router.sectors,
        router.list_bands(),
        [shapely.Polygon(ring) for ring in caverns.values()],
    )
    checkpoints = {
        link.id: tuple(
            placer.place_checkpoint(
                stretch.points[::direction],
                clearance,
                2 * STATION_SIGN_RADIUS + 2 if link.kind == "tramway" else 4,
            )
            for stretch in router.stretches[link.id]
            for direction, exit_id in zip((1, -1), stretch.exits, strict=False)
            if (clearance := router.terminals[exit_id].exit.clearance)
        )
        for link in facility.links
    }
    courses = {}
    # A short connection has the fewest places for its caption.
    for link in sorted(facility.links, key=lambda k: math.dist(*_get_endpoints(router, k))):
        stretches, terminal = router.stretches[link.id], router.terminals[link.exits[0]]
        public_name = (
            "Entrance" if terminal.exit.is_entrance else terminal.exit.label.partition(" to ")[0]
        )
        letter = _find_line_letter(facility, link, stretches[0].sectors)
        noun, comma, state = link.name.partition(",")
        name = f"{noun} {letter}{comma}{state}" if letter else link.name
        courses[link.id] = LinkRoute(
            link=link.id,
            style=link.style,
            public_style=_choose_public_style(link, terminal.is_horizontal),
            public_name=public_name,
            polylines=tuple(stretches),
            blocked_by=link.blocked_by,
            cavity=caverns.get(link.id, ()),
            checkpoints=checkpoints[link.id],
            caption=placer.place_caption(name, public_name, stretches[0]),
            line=letter,
            level_id=link.level_id,
        )
    return Section(
        id="section",
        name="Section",
        size=size,
        ground=GROUND_Y,
        texture=create_rng(seed, "section/texture").getrandbits(31),
        chambers=tuple(router.chambers),
        routes=tuple(courses[link.id] for link in facility.links),
    )


def _find_line_letter(facility: Facility, link: SectorLink, sector_ids: tuple[str, ...]) -> str:
    """Return the letter of the tram line that runs on `link` between `sector_ids`, or ""."""
    for line in facility.tram_lines or () if link.kind == "tramway" else ():
        if set(sector_ids) in map(set, itertools.pairwise(line.sector_ids)):
            return line.letter
    return ""


def _get_endpoints(router: SectionRouter, link: SectorLink) -> tuple[Point, Point]:
    points = router.stretches[link.id][0].points
    return points[0], points[-1]


def _choose_public_style(link: SectorLink, is_horizontal: bool) -> OrdinaryLinkStyle | None:
    """Return the style that players see for `link`, or None if it is hidden."""
    if link.kind != "anomaly":
        return cast(OrdinaryLinkStyle, link.style)
    return None if link.style == "stub" else "hall" if is_horizontal else "stairwell"


def _build_caverns(
    facility: Facility, router: SectionRouter, size: Point, seed: str
) -> dict[str, Ring]:
    """Return a cavern outline by link id, clear of sectors, other links and earlier caverns."""
    rock = shapely.box(6, GROUND_Y + 14, size[0] - 6, size[1] - 6)
    link_shapes = {
        link.id: shapely.union_all(
            [shapely.LineString(s.points).buffer(s.width / 2) for s in router.stretches[link.id]]
        )
        for link in facility.links
    }
    rings = {}
    for link in filter(has_cavern, facility.links):
        search_area = link_shapes[link.id].buffer(80, quad_segs=2)
        others = [*router.sectors, *(v for k, v in link_shapes.items() if k != link.id)]
        obstacles = [
            other
            for other, is_near in zip(others, search_area.intersects(others), strict=True)
            if is_near
        ]
        free_rock = rock - shapely.union_all(shapely.buffer(obstacles, 6, quad_segs=2))
        rng = create_rng(seed, f"section/{link.id}")
        rings[link.id] = build_cavern_outline(link, router.stretches[link.id], free_rock, rng)
        link_shapes[link.id] |= shapely.Polygon(rings[link.id]).buffer(0)
    return rings
