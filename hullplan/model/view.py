"""Filter a site to what one audience may see. Drawing and export use only a View."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence

import msgspec
import shapely
from msgspec.structs import replace

from hullplan.geometry.graph import KeyedGraph
from hullplan.model.base import FrozenStruct, World
from hullplan.model.brief import MovementRates
from hullplan.model.figure import Audience
from hullplan.model.marks import KeyPassage
from hullplan.model.site import AnyFigure, HullShell, Level, Site
from hullplan.model.strings import format_string
from hullplan.model.symbol import Symbol

SEARCHED_SUFFIX = "-searched"  # ends the id of a level's second copy in the reveal
_LINING_THICKNESS = 0.45  # of a basement's hull, in squares


class View(FrozenStruct, frozen=True, kw_only=True):
    """The parts of a site that `audience` may see."""

    name: str
    audience: Audience
    facts: tuple[str, ...]  # for the subtitle: ("Ore colony", "Population 41")
    world: World
    texture: str  # seeds wear and ground; the same for all audiences, so that images register
    levels: tuple[Level, ...]
    symbols: dict[str, Symbol]  # every symbol that a prop names
    seed: str | None = None
    figures: tuple[AnyFigure, ...] = ()
    passages: tuple[KeyPassage, ...] = ()
    entry_space_ids: tuple[str, ...] = ()
    movement: MovementRates = msgspec.field(default_factory=MovementRates)

    def get_level(self, level_id: str) -> Level:
        return next(level for level in self.levels if level.id == level_id)


def create_view(site: Site, audience: Audience, symbols: Mapping[str, Symbol]) -> View:
    programme = site.programme
    floors = [level for level in site.levels if level.kind == "floor"]
    if audience == "gm":
        levels = site.levels
    elif audience == "reveal":
        hidden_ids = find_unsearched_spaces(site)
        levels = tuple(
            copy for level in site.levels for copy in _build_reveal_copies(level, hidden_ids)
        )
    else:
        hidden_ids = find_hidden_spaces(site)
        levels = _reassign_ids(
            tuple(
                _strip_referee_data(_remove_secrets(f, hidden_ids)) for f in floors if not f.secret
            )
        )
    figures = (figure.filter_for_audience(audience) for figure in site.figures)
    symbol_names = sorted({prop.symbol for level in levels for prop in level.props})
    condition_facts = (
        [site.brief.condition.capitalize()] if site.brief.condition and site.is_ruined else []
    )
    return View(
        name=site.name,
        audience=audience,
        facts=(*programme.facts, *condition_facts) if audience == "gm" else programme.public_facts,
        world=programme.world,
        texture=compute_texture_seed(site),
        levels=levels,
        figures=tuple(figure for figure in figures if figure),
        passages=programme.passages if audience == "gm" else (),
        entry_space_ids=site.entry_space_ids if audience == "gm" else (),
        symbols={name: symbols[name] for name in symbol_names},
        movement=MovementRates.from_brief(site.brief),
        seed=site.brief.seed if audience == "gm" else None,
    )


def compute_texture_seed(site: Site) -> str:
    outlines = msgspec.json.encode([level.hull for level in site.levels if level.kind == "floor"])
    return site.texture or hashlib.sha256(outlines).hexdigest()[:16]


def find_hidden_spaces(site: Site) -> set[str]:
    """Return the ids of floor spaces that are reachable from outside only by a secret route."""
    return _find_unreachable(
        [level for level in site.levels if level.kind == "floor"], site.entry_space_ids
    )


def find_unsearched_spaces(site: Site) -> set[str]:
    """Return the ids of hidden spaces on the levels that players receive only on arrival."""
    secret_level_space_ids = {
        space.id for level in site.levels if level.secret for space in level.spaces
    }
    hidden_ids = find_hidden_spaces(site) & secret_level_space_ids
    for level in site.levels:
        if level.kind != "floor" and any(opening.secret for opening in level.openings):
            hidden_ids |= _find_unreachable(
                [level], [connector.space for connector in level.connectors]
            )
    return hidden_ids


def _find_unreachable(levels: Sequence[Level], entry_ids: Iterable[str]) -> set[str]:
    """Return the ids of spaces with no public route from the outside or from `entry_ids`."""
    ids = [space.id for level in levels for space in level.spaces]
    connectors = {
        connector.id: connector
        for level in levels
        for connector in level.connectors
        if not connector.secret
    }
    edges: list[tuple[str | None, str | None]] = [
        o.spaces for level in levels for o in level.openings if not o.secret and o.kind != "window"
    ]
    edges += [
        (connector.space, connectors[target_id].space)
        for connector in connectors.values()
        for target_id in connector.destination_ids
        if target_id in connectors
    ]
    edges += [(space, None) for space in entry_ids]
    return set(ids).difference(KeyedGraph([None, *ids], edges).find_reachable_nodes(None))


def _build_reveal_copies(level: Level, hidden_ids: set[str]) -> tuple[Level, ...]:
    """Return `level` as seen on arrival and, if it has secrets, a second copy that shows them.

    The first copy of a floor that players know from the start is in the "player" view.
    """
    full_level = _strip_referee_data(level)
    has_secret = (
        any(opening.secret for opening in level.openings)
        or any(connector.secret and connector.kind != "vent" for connector in level.connectors)
        or any(space.id in hidden_ids for space in level.spaces)
    )
    if not has_secret or (level.kind == "floor" and not level.secret):
        return (full_level,)
    searched_level = replace(
        full_level,
        id=level.id + SEARCHED_SUFFIX,
        name=format_string("page.searched_level", level=full_level.name),
    )
    unsearched_level = _remove_secrets(level, hidden_ids)
    if not has_voids(level) and len(unsearched_level.spaces) < len(level.spaces):
        unsearched_level = _trim_to_spaces(unsearched_level)
    return _strip_referee_data(unsearched_level), searched_level


def has_voids(level: Level) -> bool:
    """Return whether solid blocks in `level` are plant, as on a floor or a service deck."""
    return level.kind == "floor" or bool(level.inboard)


def _trim_to_spaces(level: Level) -> Level:
    """Remove the hull and runs of missing spaces from a `level` that has no service voids."""
    floor = shapely.union_all([space.to_polygon() for space in level.spaces])
    lining = level.compute_hull_shape() & floor.buffer(_LINING_THICKNESS, join_style="mitre")
    hull = tuple(
        HullShell(
            outline=tuple(part.exterior.coords[:-1]),
            holes=tuple(tuple(hole.coords[:-1]) for hole in part.interiors),
        )
        for part in shapely.get_parts(lining.simplify(0.01))
        if part.area
    )
    runs = tuple(
        replace(run, points=tuple(part.coords))
        for run in level.runs
        for part in shapely.get_parts(shapely.LineString(run.points) & floor)
        if part.length
    )
    return replace(level, hull=hull, runs=runs)


def _remove_secrets(level: Level, hidden_ids: set[str]) -> Level:
    return replace(
        level,
        spaces=tuple(space for space in level.spaces if space.id not in hidden_ids),
        openings=tuple(
            o for o in level.openings if not o.secret and hidden_ids.isdisjoint(o.spaces)
        ),
        connectors=tuple(c for c in level.connectors if not c.secret and c.space not in hidden_ids),
        props=tuple(prop for prop in level.props if prop.space not in hidden_ids),
        marks=tuple(mark for mark in level.marks if mark.space not in hidden_ids),
        partitions=tuple(p for p in level.partitions if p.space not in hidden_ids),
    )


def _strip_referee_data(level: Level) -> Level:
    """Return `level` without the fields and marks that only the referee may read."""
    return replace(
        level,
        spaces=tuple(
            replace(
                space,
                security=0,
                key=None,
                description="",
                module="",
                people=0,
                hazard=None,
                note="",
            )
            for space in level.spaces
        ),
        openings=tuple(replace(o, security=0, secret=False, locked=False) for o in level.openings),
        connectors=tuple(
            replace(c, security=0, secret=False, detail="", clearance=None)
            for c in level.connectors
        ),
        marks=tuple(replace(mark, key=None) for mark in level.marks if not mark.secret),
        hazards=(),
        name=level.public_name or level.name,
        public_name=None,
    )


def _reassign_ids(levels: tuple[Level, ...]) -> tuple[Level, ...]:
    """Return `levels` with sequential ids, since a gap would reveal a removed entity."""
    old_ids = [entity.id for level in levels for entity in level.list_entities()]
    new_ids = {name: f"v{index}" for index, name in enumerate(old_ids)}
    return tuple(
        replace(
            level,
            spaces=tuple(replace(space, id=new_ids[space.id]) for space in level.spaces),
            openings=tuple(
                replace(
                    o,
                    id=new_ids[o.id],
                    spaces=(new_ids[o.spaces[0]], new_ids.get(o.spaces[1] or "")),
                )
                for o in level.openings
            ),
            connectors=tuple(
                replace(
                    c,
                    id=new_ids[c.id],
                    space=new_ids[c.space],
                    destination_ids=tuple(new_ids[t] for t in c.destination_ids if t in new_ids),
                )
                for c in level.connectors
            ),
            props=tuple(
                replace(p, id=new_ids[p.id], space=new_ids.get(p.space or "")) for p in level.props
            ),
            partitions=tuple(
                replace(p, id=new_ids[p.id], space=new_ids[p.space]) for p in level.partitions
            ),
            marks=tuple(
                replace(m, id=new_ids[m.id], space=new_ids.get(m.space or "")) for m in level.marks
            ),
        )
        for level in levels
    )
