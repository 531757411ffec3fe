"""The Foundry module, read back as Foundry would read it."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import lxml.html
import numpy as np
import pytest
import shapely
from msgspec.structs import replace

from hullplan.export.foundry.leveldb import build_database
from hullplan.model.floor_features import list_railing_segments
from hullplan.model.marks import KeyPassage
from hullplan.model.view import find_hidden_spaces
from tests.support.foundry_reader import FoundryModuleReader, compute_box_in_squares
from tests.support.vtt_sites import build_tower_site, build_wide_site, generate_site_with_vault
from tests.support.vtt_walls import find_room_faults, find_segment_faults

NODE_PROJECT = Path(__file__).parents[1] / "foundry"
MARKUP = '<img src=x onerror="go()"> & @UUID[Macro.x]{y} [[/r 1d6]]'


def compute_wall_endpoints(scene, wall):
    ax, ay, bx, by = (value / scene["grid"]["size"] for value in wall["c"])
    return (ax, ay), (bx, by)


@pytest.fixture(scope="module")
def vault_module(tmp_path_factory):
    return FoundryModuleReader(generate_site_with_vault(), tmp_path_factory.mktemp("vault"), px=20)


def test_leveldb_log_matches_the_reference_bytes():
    log = "24ab11b712000101000000000000000100000001016b027b7d"
    assert build_database(b"k", b"{}")["000003.log"].hex() == log


def test_foundrys_own_reader_finds_the_same_adventure(vault_module, tmp_path):
    if not (shutil.which("node") and (NODE_PROJECT / "node_modules").is_dir()):
        pytest.skip("needs Node, and: npm ci --prefix tests/foundry")
    vault_module.zip.extractall(tmp_path)
    manifest = json.loads((tmp_path / vault_module.id / "module.json").read_text())
    assert manifest["id"] == vault_module.id and manifest["packs"][0]["type"] == "Adventure"
    pack = tmp_path / vault_module.id / manifest["packs"][0]["path"]
    assert (pack / "000003.log").stat().st_size > 2 * 32768
    subprocess.run(["node", NODE_PROJECT / "unpack.mjs", pack, tmp_path / "out"], check=True)
    (file,) = (tmp_path / "out").iterdir()
    read = json.loads(file.read_text())
    assert read.pop("_key") == f"!adventures!{vault_module.adventure['_id']}"
    assert read == vault_module.adventure


def test_ids_are_unique_and_dates_fixed(vault_module):
    ids = re.findall(r'"_id": "(.*?)"', json.dumps(vault_module.adventure))
    assert len(ids) == len(set(ids)) and all(re.fullmatch("[A-Za-z0-9]{16}", id) for id in ids)
    assert {info.date_time for info in vault_module.zip.infolist()} == {(1980, 1, 1, 0, 0, 0)}


def test_walls_seal_the_rooms_and_doors_keep_their_state(vault_module):
    for level in vault_module.site.levels:
        scene = vault_module.scenes[level.name]
        assert vault_module.read_image(scene["background"]).size == tuple(
            20 * side for side in level.frame
        )
        assert scene["width"] == level.frame[0] * scene["grid"]["size"] and scene["lights"]
        walls = [
            compute_wall_endpoints(scene, wall)
            for wall in scene["walls"]
            if wall["move"] and not wall["door"]
        ]
        doors = {
            compute_wall_endpoints(scene, w): (w["door"], w["ds"])
            for w in scene["walls"]
            if w["door"]
        }
        assert find_segment_faults(walls, doors) == []
        assert find_room_faults(walls, doors, level, (0, 0, *level.frame)) == []
        assert doors == {
            o.endpoints: (1 + o.secret, 2 * o.locked) for o in level.openings if o.is_door
        } | {p.endpoints: (1, 0) for p in level.partitions if p.kind in ("door", "gate")}
        transparent_walls = {
            compute_wall_endpoints(scene, wall) for wall in scene["walls"] if not wall["sight"]
        }
        windows = {o.endpoints for o in level.openings if o.kind == "window"}
        windows |= {p.endpoints for p in level.partitions if p.kind in ("glass", "bars", "screen")}
        railings = list_railing_segments(f for space in level.spaces for f in space.features)
        assert windows <= transparent_walls
        assert shapely.MultiLineString(list(transparent_walls - windows)).equals(
            shapely.MultiLineString(railings)
        )
    main = vault_module.scenes[vault_module.site.levels[0].name]["walls"]
    assert {(2, 2), (1, 2), (1, 0)} <= {(wall["door"], wall["ds"]) for wall in main}
    assert {0, 10, 20} == {wall["sight"] for wall in main}


def test_a_patch_reveals_the_hidden_room(vault_module):
    floor = vault_module.site.levels[0]
    scene = vault_module.scenes[floor.name]
    room = next(
        s for s in floor.spaces if s.id in find_hidden_spaces(vault_module.site)
    ).to_polygon()
    (tile,) = (tile for tile in scene["tiles"] if "/secret-" in tile["texture"]["src"])
    box = compute_box_in_squares(scene, tile)
    assert shapely.box(*box).covers(room) and shapely.box(*box).area < 3 * room.area
    patch = np.asarray(vault_module.read_image(tile["texture"]), int)
    background = np.asarray(
        vault_module.read_image(scene["background"]).crop([20 * side for side in box]), int
    )
    opaque = patch[..., 3] == 255
    assert opaque.sum() >= room.area * 400 and not opaque.all()
    assert np.abs(patch[..., :3] - background)[opaque].mean() > 10


def test_players_are_shown_no_vent_or_hatch(vault_module):
    floor = vault_module.site.levels[0]
    scene = vault_module.scenes[floor.name]
    concealed = {end.to_polygon().bounds for end in floor.connectors if end.secret}
    assert all(
        tile["hidden"] and vault_module.read_image(tile["texture"]) for tile in scene["tiles"]
    )
    assert concealed and concealed < {
        compute_box_in_squares(scene, tile) for tile in scene["tiles"]
    }
    assert any("vents-overlay" in tile["texture"]["src"] for tile in scene["tiles"])
    assert all(region["visibility"] == 0 for region in scene["regions"])
    disabled_boxes = {
        box
        for name, box, *_, behaviour in vault_module.list_teleports()
        if name == floor.name and behaviour["disabled"]
    }
    assert concealed <= disabled_boxes


def test_each_connector_teleports_to_its_destination(vault_module):
    levels = vault_module.site.levels
    locations = {c.id: (lv.name, c.to_polygon().bounds) for lv in levels for c in lv.connectors}
    expected_teleports = {
        (*locations[c.id], *locations[to])
        for lv in levels
        for c in lv.connectors
        for to in c.destination_ids
    }
    assert {teleport[:4] for teleport in vault_module.list_teleports()} == expected_teleports
    assert any(
        not behaviour["disabled"]
        for name, *_, behaviour in vault_module.list_teleports()
        if name == "Vents"
    )


def test_each_room_has_a_pin_to_its_page_for_the_referee(vault_module):
    journals = {journal["_id"]: journal for journal in vault_module.adventure["journal"]}
    assert all(journal["ownership"] == {"default": 0} for journal in journals.values())
    for level in vault_module.site.levels:
        scene = vault_module.scenes[level.name]
        pins = {int(pin["text"].partition(".")[0]): pin for pin in scene["notes"]}
        rooms = {space.key: space for space in level.spaces if space.key}
        assert pins.keys() == rooms.keys()
        for number, pin in pins.items():
            position = (pin[axis] / scene["grid"]["size"] for axis in "xy")
            assert shapely.contains_xy(rooms[number].to_polygon(), *position)
            page = next(p for p in journals[pin["entryId"]]["pages"] if p["_id"] == pin["pageId"])
            assert (
                rooms[number].description
                in lxml.html.fromstring(page["text"]["content"]).text_content()
            )


def test_user_text_is_escaped(tmp_path):
    site = build_tower_site()
    deck = site.levels[0]
    deck = replace(deck, spaces=(replace(deck.spaces[0], name=MARKUP, description=MARKUP),))
    module = FoundryModuleReader(
        replace(site, name=MARKUP, levels=(deck, *site.levels[1:])), tmp_path, px=5
    )
    assert re.fullmatch("[a-z0-9-]+", module.id)
    assert "<img" not in json.dumps(module.adventure)
    assert b"<img" not in module.zip.read(f"{module.id}/module.json")
    page = lxml.html.fromstring(module.adventure["journal"][0]["pages"][1]["text"]["content"])
    assert MARKUP in page.text_content()
    assert not any("@U" in text or "[[" in text for text in page.itertext())


def test_the_journal_holds_the_referees_notes(tmp_path):
    site = build_tower_site()
    deck = site.levels[0]
    deck = replace(deck, spaces=(replace(deck.spaces[0], note="A ticking crate."),))
    passage = KeyPassage(section="History", heading="Founding", text="Built in haste.")
    programme = replace(site.programme, passages=(passage,))
    site = replace(site, programme=programme, levels=(deck, *site.levels[1:]))
    journals = json.dumps(FoundryModuleReader(site, tmp_path, px=5).adventure["journal"])
    assert all(text in journals for text in ("ticking crate", "History", "Built in haste."))


def test_shaft_teleports_both_up_and_down(tmp_path):
    teleports = FoundryModuleReader(build_tower_site(), tmp_path, px=5).list_teleports()
    starts = [teleport[:2] for teleport in teleports]
    assert len(starts) == len(set(starts)) == 14
    assert not any(behaviour["disabled"] for *_, behaviour in teleports)
    for shaft in (shapely.box(4, 3, 6, 5), shapely.box(7, 5, 10, 8)):
        inside = [t for t in teleports if shaft.covers(shapely.box(*t[1]) | shapely.box(*t[3]))]
        assert sorted(t[0] + t[2] for t in inside) == ["AB", "BA", "BC", "CB", "CD", "DC"]
    assert ("D", (3, 7, 4, 8), "Far", (22, 3, 23, 4)) in [teleport[:4] for teleport in teleports]


def test_shaft_skips_omitted_decks(tmp_path):
    teleports = FoundryModuleReader(
        build_tower_site(), tmp_path, px=5, level="a,d"
    ).list_teleports()
    assert sorted(teleport[0] + teleport[2] for teleport in teleports) == ["AD", "AD", "DA", "DA"]


def test_secret_level_hides_its_name_and_hatch_from_players(tmp_path):
    site = build_tower_site()
    far = site.levels[-1]
    hatch = replace(far.connectors[0], secret=True)
    far = replace(far, secret=True, name="Nest", public_name="Annex", connectors=(hatch,))
    module = FoundryModuleReader(replace(site, levels=(*site.levels[:-1], far)), tmp_path, px=20)
    scene = module.scenes["Nest"]
    assert (scene["navName"], scene["navigation"]) == ("Annex", False)
    assert "Nest" not in json.dumps([scene["regions"] for scene in module.scenes.values()])
    concealed = module.read_image(scene["background"]).convert("L").crop((440, 60, 460, 80))
    plain = (
        module.read_image(module.scenes["D"]["background"]).convert("L").crop((60, 140, 80, 160))
    )
    assert (np.asarray(concealed) < 160).sum() < (np.asarray(plain) < 160).sum() / 3


def test_tokens_cross_the_seam_of_a_wide_level(tmp_path):
    module = FoundryModuleReader(build_wide_site(), tmp_path)
    assert list(module.scenes) == ["Main A1", "Main B1", "Main Overview", "Loft"]
    teleports, offset = module.list_teleports(), {"Main A1": 0, "Main B1": 83}
    assert ("Loft", (4, 3, 5, 4), "Main B1", (74, 3, 75, 4)) in [
        teleport[:4] for teleport in teleports
    ]
    for name, edge in (("Main A1", 88), ("Main B1", 0)):
        rows = set()
        for start, box, end, landing, behaviour in teleports:
            if start == name and end in offset:
                assert (
                    end != start and not behaviour["disabled"] and not behaviour["system"]["choice"]
                )
                assert box[0] == edge == landing[0] + offset[end] - offset[start]
                assert box[1::2] == landing[1::2]
                assert not box[1] < 2 < box[3] and not box[1] < 8 < box[3]
                rows |= set(range(int(box[1]), int(box[3])))
        assert rows >= {0, *range(2, 8), 9}
