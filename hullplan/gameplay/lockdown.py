"""Selection of the sealed modules: those that can be entered only by the underbelly (C20, C24)."""

from collections.abc import Collection, Iterable

from hullplan.geometry.graph import KeyedGraph
from hullplan.model.site import Level, Site

_LOCKDOWN_MODULES = ("CC", "PS", "A", "S", "D")  # in order of preference
_MAX_LOCKDOWN_MODULES = 2


def select_sealed_modules(site: Site) -> list[str]:
    """Return the markers of the modules whose keycards belong behind their own doors.

    They are those of a lockdown, and an additional area that is reached by the sub-basement.
    """
    programme = site.programme
    sealed_modules: list[str] = []
    for modules, max_count in (
        (("annex",), 1 if programme.annex_connection == "basement" else 0),
        (_LOCKDOWN_MODULES, _MAX_LOCKDOWN_MODULES if programme.lockdown else 0),
    ):
        max_total = len(sealed_modules) + max_count
        for module in modules:
            if len(sealed_modules) < max_total and _can_seal(site, [*sealed_modules, module]):
                sealed_modules.append(module)
    return sealed_modules


def _can_seal(site: Site, modules: Collection[str]) -> bool:
    """Return whether each of `modules`, with its locks shut, is entered by the underbelly alone."""
    floors = [level for level in site.levels if level.kind == "floor"]
    module_by_room = {s.id: s.module for f in floors for s in f.spaces if s.module in modules}
    entered_modules = [
        {module_by_room[s] for s in reached_ids if s in module_by_room}
        for reached_ids in (
            _find_reachable_ids(site, floors, module_by_room, use_hatches=False),
            _find_reachable_ids(site, site.levels, module_by_room, use_hatches=True),
        )
    ]
    return entered_modules == [set(), set(modules)]


def _find_reachable_ids(
    site: Site, levels: Collection[Level], sealed_ids: Collection[str], *, use_hatches: bool
) -> Iterable[str | None]:
    """Return the ids reachable from outside on `levels` without unlocking `sealed_ids`."""
    connectors = {
        connector.id: connector
        for level in levels
        for connector in level.connectors
        if use_hatches or connector.kind != "hatch"
    }
    edges: list[tuple[str | None, str | None]] = [
        opening.spaces
        for level in levels
        for opening in level.openings
        if opening.kind != "window"
        and not (opening.locked and any(side in sealed_ids for side in opening.spaces))
    ]
    edges += [
        (connector.space, connectors[destination_id].space)
        for connector in connectors.values()
        for destination_id in connector.destination_ids
        if destination_id in connectors
    ]
    edges += [(None, space_id) for space_id in site.entry_space_ids]
    edges += [(None, s.id) for level in levels for s in level.spaces if s.kind == "outdoor"]
    nodes = [None, *(space.id for level in levels for space in level.spaces)]
    return KeyedGraph(nodes, edges).find_reachable_nodes(None)
