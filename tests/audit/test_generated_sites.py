"""Unchecked first candidates pass the audit, and a room without openings fails it."""

import msgspec
import pytest

from hullplan.audit import check, structure_faults
from hullplan.furnish.symbols import load_symbols
from hullplan.model.brief import AssetPaths, Brief
from hullplan.model.site import Site
from hullplan.pipeline.generation.generator import generate_candidates
from tests.support.broken_sites import load_valid_site
from tests.support.outpost import remove_entities
from tests.support.sites import COLONY_SHAPES

CASES = [("small", shape) for shape in COLONY_SHAPES] + [
    ("medium", "h"),
    pytest.param("large", "c", marks=pytest.mark.slow),
]


@pytest.mark.parametrize(("size", "shape"), CASES)
def test_first_candidate_passes_after_json_round_trip(size: str, shape: str) -> None:
    brief = Brief(kind="colony", seed=f"audit-{shape}", size=size, shape=shape, underbelly="both")
    site = next(generate_candidates(brief, AssetPaths()))
    decoded_site = msgspec.json.decode(msgspec.json.encode(site), type=Site)
    assert check(decoded_site, load_symbols()) == []


def test_room_without_openings_is_reported_unreachable() -> None:
    site, symbols = (
        load_valid_site("colony"),
        load_symbols(),
    )
    floor = next(level for level in site.levels if level.kind == "floor")
    rooms = [space for space in floor.spaces if space.kind == "room"]
    assert rooms
    for room in rooms:
        opening_ids = [opening.id for opening in floor.openings if room.id in opening.spaces]
        faults = check(remove_entities(*opening_ids)(site), symbols)
        assert ("reach", (floor.id, room.id)) in [fault.identity for fault in faults]


def test_built_in_symbols_are_valid_when_embedded() -> None:
    site = load_valid_site("colony")
    assert (
        structure_faults(msgspec.structs.replace(site, symbols=dict(load_symbols())), site.symbols)
        == []
    )
