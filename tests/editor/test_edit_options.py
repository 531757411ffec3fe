"""An option of an edit has its effect, or the edit is rejected."""

import re

import pytest
import shapely

import hullplan as api
from tests.support.random_edits import SMALL_SITE_OPTIONS
from tests.support.sites import generate_cached_site


@pytest.fixture
def colony():
    return generate_cached_site(1, kind="colony", **SMALL_SITE_OPTIONS["colony"])


def add_room(site, position, **options):
    """Return the new room's polygon, in the coordinates from before the map grew."""
    level_id = site.levels[0].id
    after = api.edit(site, "add-room", purpose="store", name="New", at=position, **options)
    spaces = {s.id: s for level in after.levels if level.id == level_id for s in level.spaces}
    reference_space = max(
        site.levels[0].spaces, key=lambda space: (space.kind == "corridor", space.id)
    )
    offset = (
        shapely.bounds(reference_space.to_polygon())[:2]
        - shapely.bounds(spaces[reference_space.id].to_polygon())[:2]
    )
    polygon = next(space.to_polygon() for space in spaces.values() if space.name == "New")
    return shapely.transform(polygon, lambda points: points + offset)


@pytest.mark.parametrize("kind", SMALL_SITE_OPTIONS)
def test_room_contains_the_requested_position_or_is_rejected(kind):
    site = generate_cached_site(1, kind=kind, **SMALL_SITE_OPTIONS[kind])
    level = next(level for level in site.levels if level.spaces)
    corridor = next(space for space in level.spaces if space.kind == "corridor")
    for position in (corridor.to_polygon().representative_point().coords[0], (level.frame[0], 2)):
        try:
            polygon = add_room(site, position, size=(3, 3), level=level.id)
        except api.InputError as error:
            assert "no space" in str(error)
        else:
            assert shapely.intersects_xy(polygon, *position)


def test_rejected_position_suggests_one_that_works(colony):
    corridor = next(space for space in colony.levels[0].spaces if space.kind == "corridor")
    with pytest.raises(api.InputError, match="no space") as raised:
        add_room(colony, corridor.to_polygon().representative_point().coords[0], size=(4, 3))
    position = tuple(map(float, re.search(r"([\d.]+),([\d.]+)\.$", str(raised.value)).groups()))
    polygon = add_room(colony, position, size=(4, 3))
    left, top, right, bottom = polygon.bounds
    assert shapely.intersects_xy(polygon, *position)
    assert (right - left, bottom - top) == (4, 3)


@pytest.mark.parametrize(
    ("operation", "options", "field"),
    [
        ("set-hazard", {"look": "gas", "room": 1, "level": "vents"}, "level"),
        ("add-door", {"room": 1, "level": "vents"}, "level"),
        ("add-furniture", {"symbol": "barrel", "room": 1, "level": "vents"}, "level"),
        ("add-room", {"purpose": "store", "beside": 1, "level": "vents"}, "level"),
        ("set-hazard", {"look": "none", "name": "Gas", "text": "Burns."}, "name, text"),
        ("note", {"room": 1, "text": "x", "kits": "kits.toml"}, "kits"),
        ("note", {"room": 1, "text": "x", "symbols": "symbols.toml"}, "symbols"),
        ("reroll-room", {"room": 1, "tables": "empty.toml"}, "tables"),
        ("note", {"room": 1, "text": "x", "dice": "empty.toml"}, "dice"),
    ],
)
def test_option_without_effect_is_rejected(
    colony, tmp_path, monkeypatch, operation, options, field
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.toml").touch()
    (tmp_path / "kits.toml").write_text('[kits.lounge.arrangements]\nbare = ["wall shelf"]')
    (tmp_path / "symbols.toml").write_text('[box]\nsize = [1, 1]\nparts = "wood circle 0 0 .4"')
    with pytest.raises(api.InputError, match=r"no effect|not on") as raised:
        api.edit(colony, operation, **options)
    assert raised.value.field == field


def test_door_of_another_width_than_requested_is_rejected(colony):
    from hullplan.editor.option_validation import validate_edit_result
    from hullplan.model.edits import AddDoor

    arch = next(
        opening
        for opening in colony.levels[0].openings
        if opening.kind == "open" and shapely.LineString(opening.endpoints).length == 2
    )
    after = api.edit(colony, "add-door", room=arch.spaces[0], to=arch.spaces[1], at=arch.midpoint)
    validate_edit_result(colony, after, AddDoor(width=2))
    with pytest.raises(api.InputError, match="must fill an opening of width 2"):
        validate_edit_result(colony, after, AddDoor(width=3))


def test_change_to_a_derived_mark_is_saved_or_rejected():
    site = generate_cached_site("edits", kind="colony", rooms=9, condition="breached")
    marks = {mark.id[:4]: mark for level in site.levels for mark in level.marks}
    assert "ruin" in marks
    for mark in marks.values():
        try:
            after = api.edit(site, "change-mark", mark=mark.id, players=mark.secret)
        except api.InputError as error:
            assert error.field == "players"
        else:
            edited_marks = [
                m for level in after.levels for m in level.marks if m.position == mark.position
            ]
            assert mark.secret not in [m.secret for m in edited_marks if m.text == mark.text]
