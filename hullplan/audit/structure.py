"""Check the invariants that later rules and renderers assume of a decoded site.

Comparisons are written so that NaN fails them.
"""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import shapely

from hullplan.audit import records, shapes
from hullplan.audit.rule_tables import AUDITS_BY_KIND
from hullplan.geometry.paths import CLOSE, END_SUBPATH, Path
from hullplan.geometry.points import Point
from hullplan.model.ship import Profile
from hullplan.model.site import SITE_FORMAT, Level, Site, compute_footprints
from hullplan.model.symbol import Symbol

MAX_LEVELS = 500
MAX_FRAME_SIZE = 2_000  # squares a side
MAX_ENTITIES = 200_000  # spaces, openings, connectors and props in a site
MAX_POINTS = 2_000  # in one ring or run
MAX_COVERED_SQUARES = 2_000_000  # squares under the bounding boxes of everything on a level
MAX_TOTAL_LENGTH = 200_000  # of all the outlines and runs of a level
MAX_OVERLAP_COUNT = 100  # bounding boxes over one square
MAX_COUNT = 99_999  # room numbers, people, beds and zones
MAX_SIDE_LENGTH = 200  # of a symbol, a prop or a connector
MAX_PATH_STEPS = 100_000  # in the paths of one symbol
MAX_NAME_LENGTH = 600
MAX_MODULE_LENGTH = 60
MAX_DESCRIPTION_LENGTH = 10_000

LabelledPoints = tuple[str, Sequence[Point]]  # its label in a fault, and its points


def find_structure_faults(site: Site, symbols: Mapping[str, Symbol]) -> list[str]:
    """Return the faults of the first stage that has any; each stage relies on earlier ones."""
    for stage in (
        _find_site_faults,
        _find_reference_faults,
        _find_range_faults,
        _find_metadata_faults,
        _find_point_faults,
        _find_shape_faults,
        _find_complexity_faults,
    ):
        if faults := list(stage(site, symbols)):
            return faults
    return []


def _find_site_faults(site: Site, symbols: Mapping[str, Symbol]) -> Iterator[str]:
    if site.format != SITE_FORMAT:
        yield f"the format is {site.format}, and this version reads format {SITE_FORMAT}"
    if not any(level.kind == "floor" for level in site.levels):
        yield 'there is no level of kind "floor"'
    if len(site.levels) > MAX_LEVELS:
        yield f"there are more than {MAX_LEVELS} levels"
    if len({(lv.area, lv.frame) for lv in site.levels}) > len({lv.area for lv in site.levels}):
        yield "the levels of one area have different frames; give them all the same"
    for level_id in _find_duplicate_ids([sheet.id for sheet in (*site.levels, *site.figures)]):
        yield f"more than one level has the id {level_id!r}"
    for sheet in (*site.levels, *site.figures):
        if not re.fullmatch(r"[a-z0-9-]{1,24}", sheet.id):
            yield f"the level id {sheet.id!r} is not 1 to 24 of a-z, 0-9 and hyphens"
    for level in site.levels:
        if not all(
            _is_valid_path(part.path, 2 * MAX_FRAME_SIZE) for part in level.outboard + level.inboard
        ):
            yield f"{level.id}: its outboard or inboard art has a malformed path"
        if not all(1 <= side <= MAX_FRAME_SIZE for side in level.frame):
            yield f"{level.id}: each side of the frame must be from 1 to {MAX_FRAME_SIZE} squares"
        if not level.spaces:
            yield f"{level.id}: the level has no spaces"
    for profile in (figure for figure in site.figures if isinstance(figure, Profile)):
        if not all(
            _is_valid_path(part.path, 2 * MAX_FRAME_SIZE) for part in profile.above + profile.side
        ):
            yield f"{profile.id}: its art has a malformed path"
    for name, symbol in site.symbols.items():
        yield from (f"symbol {name!r} {problem}" for problem in _find_symbol_faults(symbol))


def _find_symbol_faults(symbol: Symbol) -> Iterator[str]:
    if not all(shapes.TOLERANCE <= side <= MAX_SIDE_LENGTH for side in symbol.size):
        yield f"must be from {shapes.TOLERANCE} to {MAX_SIDE_LENGTH} squares wide and deep"
    if not (0 <= symbol.beds <= MAX_COUNT and 0 <= symbol.seats <= MAX_COUNT):
        yield f"must have from 0 to {MAX_COUNT} beds and seats"
    if len(symbol.name) > MAX_NAME_LENGTH:
        yield f"has a name of more than {MAX_NAME_LENGTH} characters"
    if sum(len(part.path) for part in symbol.parts) > MAX_PATH_STEPS:
        yield f"has more than {MAX_PATH_STEPS} steps in its paths"
    for number, part in enumerate(symbol.parts, 1):
        if not _is_valid_path(part.path):
            yield (
                f"has a malformed path in part {number}: a figure starts with [x, y], and goes on "
                "with [x, y], six numbers, [] or [0], "
                f"all within {MAX_SIDE_LENGTH} squares of the centre"
            )


def _is_valid_path(path: Path, max_coordinate: float = MAX_SIDE_LENGTH) -> bool:
    in_subpath = False
    for step in path:
        if len(step) == 2:
            in_subpath = True
        elif in_subpath and step in (CLOSE, END_SUBPATH):
            in_subpath = False
        elif not (in_subpath and len(step) == 6):
            return False
    coordinates = np.fromiter(itertools.chain.from_iterable(path), float)
    return bool(path) and bool((abs(coordinates) <= max_coordinate).all())


def _find_duplicate_ids(ids: list[str]) -> list[str]:
    return [name for name, count in Counter(ids).items() if count > 1]


def _find_reference_faults(site: Site, symbols: Mapping[str, Symbol]) -> Iterator[str]:
    ids = [entity.id for level in site.levels for entity in level.list_entities()]
    if len(ids) > MAX_ENTITIES:
        yield f"there are more than {MAX_ENTITIES} spaces, openings, connectors and props"
    if "" in ids:
        yield "a space, opening, connector or prop has an empty id"
    for name in _find_duplicate_ids(ids):
        yield f'the id "{name}" is used more than once'
    spaces = {space.id for level in site.levels for space in level.spaces}
    yield from (
        f'ways_in: "{name}" is not a space' for name in site.entry_space_ids if name not in spaces
    )
    connector_ids = {connector.id for level in site.levels for connector in level.connectors}
    for level in site.levels:
        known_ids = {None, *(space.id for space in level.spaces)}
        references = [("opening", o.id, side) for o in level.openings for side in o.spaces]
        references += [
            ("connector", connector.id, connector.space) for connector in level.connectors
        ]
        references += [("prop", prop.id, prop.space) for prop in level.props]
        references += [("mark", mark.id, mark.space) for mark in level.marks]
        references += [("partition", p.id, p.space) for p in level.partitions]
        for kind, name, space in references:
            if space not in known_ids:
                yield f'{level.id}: {kind} "{name}" names the space "{space}", which is not here'
        for opening in level.openings:
            if opening.spaces[0] == opening.spaces[1]:
                yield f'{level.id}: opening "{opening.id}" has the same space on both sides'
        for connector in level.connectors:
            for partner in connector.destination_ids:
                if partner not in connector_ids:
                    yield (
                        f'{level.id}: connector "{connector.id}" '
                        f'leads to "{partner}", which is missing'
                    )
        for prop in level.props:
            if prop.symbol not in symbols:
                yield f'{level.id}: prop "{prop.id}" has the unknown symbol "{prop.symbol}"'


def _find_range_faults(site: Site, symbols: Mapping[str, Symbol]) -> Iterator[str]:
    programme = site.programme
    if not all(0 <= n <= MAX_COUNT for n in (programme.population, *programme.zones.values())):
        yield f"the programme's population and zones must be from 0 to {MAX_COUNT}"
    if max(map(len, (site.name, programme.kind, programme.use))) > MAX_NAME_LENGTH:
        yield f"the site's name, kind or use has more than {MAX_NAME_LENGTH} characters"
    for level in site.levels:
        yield from (
            f"{level.id}: {problem}" for problem in _find_level_range_faults(level, symbols)
        )


def _find_level_range_faults(level: Level, symbols: Mapping[str, Symbol]) -> Iterator[str]:
    if not abs(level.height) <= MAX_LEVELS:
        yield f"the height must be from -{MAX_LEVELS} to {MAX_LEVELS} storeys"
    if len(level.name) > MAX_NAME_LENGTH:
        yield f"the name has more than {MAX_NAME_LENGTH} characters"
    for space in level.spaces:
        if not (0 <= (space.key or 0) <= MAX_COUNT and 0 <= space.people <= MAX_COUNT):
            yield f'the key and people of space "{space.id}" must be from 0 to {MAX_COUNT}'
        if len(space.name) > MAX_NAME_LENGTH or len(space.purpose) > MAX_NAME_LENGTH:
            yield (
                f'the name or purpose of space "{space.id}" '
                f"has more than {MAX_NAME_LENGTH} characters"
            )
        if max(len(space.description), len(space.note)) > MAX_DESCRIPTION_LENGTH:
            yield (
                f'the description of space "{space.id}" is over {MAX_DESCRIPTION_LENGTH} characters'
            )
        if len(space.module) > MAX_MODULE_LENGTH:
            yield f'the module of space "{space.id}" has more than {MAX_MODULE_LENGTH} characters'
        if not space.zones:
            yield f'space "{space.id}" has no zones'
    for connector in level.connectors:
        if not all(1 <= side <= MAX_SIDE_LENGTH for side in connector.size):
            yield (
                f'connector "{connector.id}" must be from 1 '
                f"to {MAX_SIDE_LENGTH} squares wide and deep"
            )
    for prop in level.props:
        if not shapes.TOLERANCE <= max(symbols[prop.symbol].size) * prop.scale <= MAX_SIDE_LENGTH:
            yield (
                f'the scale of prop "{prop.id}" must make it '
                f"{shapes.TOLERANCE} to {MAX_SIDE_LENGTH} squares"
            )
        if not abs(prop.rotation_degrees) <= 3600:
            yield f'the turn of prop "{prop.id}" must be from -3600 to 3600 degrees'


def _find_metadata_faults(site: Site, symbols: Mapping[str, Symbol]) -> Iterator[str]:
    yield from records.find_text_faults(site)
    programme = site.programme
    audit = AUDITS_BY_KIND.get(programme.kind)
    if not (audit and audit.form == programme.form and audit.has_records(programme)):
        yield f'the programme: its form and records are not those of the kind "{programme.kind}"'
    yield from records.find_programme_faults(programme)
    # A damaged file may also hold the records or figures of another kind.
    for kind_audit in AUDITS_BY_KIND.values():
        yield from kind_audit.find_record_faults(site)


def _list_space_rings(level: Level) -> list[LabelledPoints]:
    rings: list[LabelledPoints] = []
    for space in level.spaces:
        rings.append((f'the outline of space "{space.id}"', space.outline))
        rings += [
            (f'zone {number} of space "{space.id}"', zone)
            for number, zone in enumerate(space.zones, 1)
            if zone != space.outline
        ]
        rings += [
            (f'compartment {number} of space "{space.id}"', compartment.outline)
            for number, compartment in enumerate(space.compartments, 1)
        ]
        rings += [
            (f'feature {number} of space "{space.id}"', feature.points)
            for number, feature in enumerate(space.features, 1)
            if feature.kind != "railing"
        ]
    return rings


def _list_hull_rings(level: Level) -> list[LabelledPoints]:
    return [
        (f"hull {number}", ring)
        for number, shell in enumerate(level.hull, 1)
        for ring in (shell.outline, *shell.holes)
    ]


def _list_polylines(level: Level) -> list[LabelledPoints]:
    paths: list[LabelledPoints] = [(f'opening "{o.id}"', o.endpoints) for o in level.openings]
    paths += [(f'partition "{p.id}"', p.endpoints) for p in level.partitions]
    paths += [
        (f'feature {number} of space "{space.id}"', feature.points)
        for space in level.spaces
        for number, feature in enumerate(space.features, 1)
        if feature.kind == "railing"
    ]
    return paths + [(f"run {number}", run.points) for number, run in enumerate(level.runs, 1)]


def _find_point_faults(site: Site, symbols: Mapping[str, Symbol]) -> Iterator[str]:
    for level in site.levels:
        rings, paths = _list_space_rings(level) + _list_hull_rings(level), _list_polylines(level)
        for figures, min_count in ((rings, 3), (paths, 2)):
            for label, points in figures:
                if len(set(points)) < min_count or len(points) > MAX_POINTS:
                    yield f"{level.id}: {label} needs {min_count} to {MAX_POINTS} different points"
        figures = rings + paths + [(f'prop "{prop.id}"', [prop.position]) for prop in level.props]
        figures += [(f'mark "{mark.id}"', [mark.position]) for mark in level.marks]
        for mark in level.marks:
            if not mark.breach:
                continue
            lines = (*mark.breach.sides, (mark.position, mark.breach.mouth))
            if mark.kind != "breach" or not all(0.04 < math.dist(*line) < 10 for line in lines):
                yield f'{level.id}: mark "{mark.id}" has a malformed breach'
        for connector in level.connectors:
            (x, y), (width, depth) = connector.position, connector.size
            corners = [(x - width / 2, y - depth / 2), (x + width / 2, y + depth / 2)]
            figures.append((f'connector "{connector.id}"', corners))
        coordinates, figure_indices = shapes.flatten_points([points for _, points in figures])
        is_outside = ~((coordinates >= 0) & (coordinates <= level.frame)).all(axis=1)
        outside_points = dict(
            zip(figure_indices[is_outside].tolist(), coordinates[is_outside].tolist(), strict=True)
        )
        for index, (x, y) in outside_points.items():
            frame = "the frame of {} by {} squares".format(*level.frame)
            yield f"{level.id}: {figures[index][0]} has the point ({x:g}, {y:g}), outside {frame}"


def _find_shape_faults(site: Site, symbols: Mapping[str, Symbol]) -> Iterator[str]:
    for level in site.levels:
        rings = _list_space_rings(level)
        labels = [label for label, _ in rings] + [f"hull {n + 1}" for n in range(len(level.hull))]
        shells = np.array([shell.to_polygon() for shell in level.hull], object)
        areas = np.concatenate([shapes.build_polygons([ring for _, ring in rings]), shells])
        for index in np.flatnonzero(~shapely.is_valid(areas) | (shapely.area(areas) < 0.1)):
            problem = "has an area under 0.1 squares"
            if not areas[index].is_valid:
                problem = f"is not a simple shape: {shapely.is_valid_reason(areas[index])}"
            yield f"{level.id}: {labels[index]} {problem}"
        for label, points in _list_polylines(level):
            if all(math.dist(points[0], other) < 0.1 for other in points):
                yield f"{level.id}: {label} is under 0.1 squares long"


def _find_complexity_faults(site: Site, symbols: Mapping[str, Symbol]) -> Iterator[str]:
    """Enforce limits that bound the cost of later per-square and pairwise rules."""
    for level in site.levels:
        figures = [ring for _, ring in _list_space_rings(level)] + [
            o.endpoints for o in level.openings
        ]
        lines = shapes.build_lines(figures + [run.points for run in level.runs])
        props, connector_boxes = (
            compute_footprints(level.props, symbols),
            shapes.build_connector_boxes(level.connectors),
        )
        bounds = shapely.bounds(np.concatenate([lines[: len(figures)], props, connector_boxes]))
        min_corners = np.clip(np.floor(bounds[:, :2]), 0, level.frame).astype(np.intp)
        max_corners = np.clip(np.floor(bounds[:, 2:]), 0, level.frame).astype(np.intp) + 1
        if (max_corners - min_corners).prod(axis=1).sum() > MAX_COVERED_SQUARES:
            yield (
                f"{level.id}: its spaces, zones and props "
                f"cover more than {MAX_COVERED_SQUARES} squares"
            )
        elif shapely.length(lines).sum() > MAX_TOTAL_LENGTH:
            yield f"{level.id}: its outlines and runs are more than {MAX_TOTAL_LENGTH} squares long"
        else:
            _, column, row = shapes.find_squares_in_bounds(
                np.hstack([min_corners, max_corners]).astype(float)
            )
            overlap_counts = np.bincount(column * (level.frame[1] + 1) + row)
            if overlap_counts.max() > MAX_OVERLAP_COUNT:
                x, y = divmod(int(overlap_counts.argmax()), level.frame[1] + 1)
                yield f"{level.id}: more than {MAX_OVERLAP_COUNT} entities overlap at ({x}, {y})"
