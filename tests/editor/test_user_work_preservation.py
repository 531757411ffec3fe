"""No operation discards the user's work without consent."""

import json
from pathlib import Path

import pytest
import shapely
from msgspec.structs import replace

import hullplan
from hullplan.model.view import find_hidden_spaces
from hullplan.storage.site_file import decode_site, encode_site
from hullplan.studio.site_description import summarize_site
from tests.support.random_edits import (
    OPERATION_NAMES,
    SMALL_SITE_OPTIONS,
    list_entities,
    list_rooms,
)
from tests.support.sites import generate_cached_site
from tests.support.user_work import (
    USER_SYMBOL,
    add_user_work,
    assert_work_is_kept_or_listed,
    build_edited_site,
    create_edit,
    find_doors,
    find_leaf_rooms,
    find_missing_work,
    find_props,
    find_vents,
    get_room,
    prepare_site,
)


def roll_colony():
    return generate_cached_site(1, kind="colony", rooms=9, underbelly="both")


def reroll_stage(site, stage):
    return hullplan.edit(site, "reroll", stage=stage, seed="x")


@pytest.mark.parametrize("name", OPERATION_NAMES)
def test_every_operation_keeps_or_lists_the_users_work(name):
    site = build_edited_site("colony")
    assert find_missing_work(site) == set()
    site = prepare_site(site, name)
    losses = assert_work_is_kept_or_listed(site, create_edit(site, name, 0))
    assert bool(losses) == (name in ("remove-room", "merge-rooms"))


def test_a_loss_leaves_the_file_unchanged_until_it_is_forced(tmp_path):
    path = tmp_path / "site.json"
    path.write_bytes(content := encode_site(build_edited_site("colony")))
    with pytest.raises(hullplan.InputError, match=r'(?s)the note "user note" of room.*--force'):
        hullplan.edit(path, "remove-room", room="Subject")
    assert path.read_bytes() == content
    hullplan.edit(path, "remove-room", room="Subject", force=True)
    assert not get_room(hullplan.load(path), "Subject")


def test_a_format_1_site_is_protected():
    def strip_fields(value):
        if isinstance(value, dict):
            new_fields = ("origin", "source", "user_fields", "hullplan_version", "constraints")
            return {key: strip_fields(v) for key, v in value.items() if key not in new_fields}
        return list(map(strip_fields, value)) if isinstance(value, list) else value

    table = strip_fields(json.loads(encode_site(build_edited_site("colony")))) | {"format": 1}
    site = decode_site(json.dumps(table).encode(), None)
    site = hullplan.edit(site, "set-purpose", room="Subject", purpose="office")
    assert find_missing_work(reroll_stage(site, "layout")) == set()


def test_layout_reroll_keeps_doors_removals_and_outdoor_furniture():
    site = roll_colony()
    first = find_leaf_rooms(site)[0]
    second = next(
        room for _, room in list_rooms(site) if room.id != first.id and find_vents(site, room)
    )
    symbol = find_props(site, first)[0].symbol
    operations = [
        {"op": "remove-furniture", "piece": prop.id} for prop in find_props(site, first, symbol)
    ]
    operations += [
        {"op": "remove-entry", "entry": connector.id} for connector in find_vents(site, second)
    ]
    operations += [
        {"op": "add-door", "room": first.key, "to": "outside", "locked": True},
        {"op": "add-hatch", "room": first.key},
        {"op": "add-furniture", "symbol": USER_SYMBOL, "at": (1.5, 1.5)},
    ]
    site = reroll_stage(hullplan.edit(site, operations), "layout")
    assert not find_props(site, first, symbol)
    assert not find_vents(site, second)
    assert any(door.locked and door.spaces[1] is None for door in find_doors(site, first))
    connectors = [
        connector
        for connector in list_entities(site, "connectors")
        if connector.id.startswith("own-")
    ]
    assert ("hatch", first.id) in [(connector.kind, connector.space) for connector in connectors]
    assert [prop.space for prop in list_entities(site, "props") if prop.symbol == USER_SYMBOL] == [
        None
    ]


def test_a_revealed_room_stays_revealed():
    site = hullplan.edit(roll_colony(), "add-room", purpose="store", name="Vault", secret=True)
    room = get_room(site, "Vault")
    site = hullplan.edit(site, "set-door", door=find_doors(site, room)[0].id, secret=False)
    assert room.id not in find_hidden_spaces(reroll_stage(site, "layout"))


def test_furniture_reroll_keeps_a_moved_prop():
    site = roll_colony()
    prop = find_props(site, room := find_leaf_rooms(site)[0])[0]
    site = hullplan.edit(site, "move-furniture", piece=prop.id, mirror=not prop.mirror)
    (moved_prop,) = (p for p in find_props(site, room) if p.id == prop.id)
    assert moved_prop in list_entities(reroll_stage(site, "furniture"), "props")


@pytest.mark.slow
def test_a_new_door_moves_the_users_furniture_aside():
    site = roll_colony()
    room = find_leaf_rooms(site)[0]
    edit = {"op": "add-door", "room": room.key}
    (door,) = set(find_doors(hullplan.edit(site, [edit]), room)) - set(find_doors(site, room))
    inner = room.to_polygon().buffer(-0.6, join_style="mitre").exterior
    x, y = inner.interpolate(inner.project(shapely.Point(door.midpoint))).coords[0]
    operations = [{"op": "remove-furniture", "piece": p.id} for p in find_props(site, room)]
    operations += [{"op": "add-furniture", "symbol": "crate", "at": (x, y)}]
    site = hullplan.edit(site, [*operations, edit | {"at": door.midpoint}])
    (crate,) = find_props(site, room, "crate")
    assert crate.position != (x, y)


@pytest.mark.slow
def test_swap_rooms_keeps_a_secret_room_secret():
    site = hullplan.edit(roll_colony(), "add-room", purpose="store", name="Vault", secret=True)
    expected = {room.key for _, room in list_rooms(site) if room.id in find_hidden_spaces(site)}
    for other in find_leaf_rooms(site)[:2]:
        swapped = hullplan.edit(site, "swap-rooms", room="Vault", other=other.key)
        hidden = find_hidden_spaces(swapped)
        assert {room.key for _, room in list_rooms(swapped) if room.id in hidden} == expected


@pytest.mark.slow
def test_moving_a_die_keeps_the_edits_of_its_sector():
    from hullplan.pipeline.generation.dice_moves import move_dice

    site = hullplan.edit(
        generate_cached_site(1, kind="facility", rooms=3), "rename-site", name="Deep"
    )
    site = add_user_work(site, next(r for r in find_leaf_rooms(site) if "01-room" in r.id))
    rows = summarize_site("", site)["dice"]["drop"]
    # Mirrored vertically, the sectors are numbered in the opposite order.
    moved_site = move_dice(site, [replace(row["die"], y=280 - row["die"].y) for row in rows])
    assert find_missing_work(moved_site) == set()
    assert (moved_site.name, hullplan.check(moved_site)) == ("Deep", [])
    assert get_room(moved_site, "Subject").id.startswith("sector-03-")


@pytest.mark.parametrize("kind", SMALL_SITE_OPTIONS)
def test_generated_entities_are_not_classified_as_user_work(kind):
    from hullplan.editor.provenance import find_user_entities, has_user_description

    site = hullplan.load(Path(__file__).parents[1] / "saved" / f"{kind}-1.json")
    assert [e.id for _, e in find_user_entities(site) if not e.id.startswith("own-")] == []
    site = generate_cached_site(1, kind=kind, **SMALL_SITE_OPTIONS[kind])
    assert not any(map(has_user_description, list_entities(site, "spaces")))
