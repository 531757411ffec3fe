"""Universal VTT, Roll20 and plain images, read back with Pillow."""

import base64
import io
import json
import re
import subprocess
import sys

import numpy as np
import pytest
import shapely
from msgspec.structs import replace
from PIL import Image

import hullplan
from hullplan.export.roll20 import compress_to_limit
from hullplan.model.errors import InputError
from hullplan.model.view import find_hidden_spaces
from hullplan.model.walls import compute_wall_lines
from hullplan.pipeline.formats import rasterizer
from hullplan.storage.site_file import encode_site
from tests.support.vtt_sites import build_tower_site, build_wide_site, generate_site_with_vault
from tests.support.vtt_walls import find_uvtt_faults, parse_points

PIXELS_PER_SQUARE = 20


@pytest.fixture(scope="module")
def pack_directory(tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("pack")
    site = replace(generate_site_with_vault(), name="Post")
    hullplan.draw(site, output_directory, as_="uvtt,png", px=PIXELS_PER_SQUARE, theme="ink")
    return output_directory


@pytest.fixture(scope="module")
def split_pack_directory(tmp_path_factory):
    """Return a pack with a split level, drawn in two runs with different options."""
    output_directory = tmp_path_factory.mktemp("split")
    hullplan.draw(
        build_wide_site(), output_directory, as_="uvtt,roll20,png", for_="player", theme="ink"
    )
    hullplan.draw(
        build_wide_site(), output_directory, as_="foundry", level="loft", px=9, theme="ink"
    )
    return output_directory


def find_single_file(directory, pattern):
    (path,) = directory.glob(pattern)
    return path


def decode_image(document):
    return Image.open(io.BytesIO(base64.b64decode(document["image"], validate=True)))


def read_uvtt(directory, name):
    return json.loads((directory / "vtt" / f"{name}.dd2vtt").read_text())


def extract_wall_lines(document):
    return shapely.MultiLineString([parse_points(line) for line in document["line_of_sight"]])


def test_each_level_has_a_file_with_a_picture_of_the_right_size(pack_directory):
    names = sorted(path.stem for path in pack_directory.glob("vtt/*.dd2vtt"))
    assert names == ["post-basement", "post-main", "post-reveal-main", "post-vents"]
    columns, rows = generate_site_with_vault().levels[0].frame
    for document in (read_uvtt(pack_directory, name) for name in names):
        assert document["resolution"] == {
            "map_origin": {"x": 0, "y": 0},
            "map_size": {"x": columns, "y": rows},
            "pixels_per_grid": PIXELS_PER_SQUARE,
        }
        assert decode_image(document).size == (
            columns * PIXELS_PER_SQUARE,
            rows * PIXELS_PER_SQUARE,
        )
        assert document["format"] == 0.3 and document["lights"]
        assert all(re.fullmatch("[0-9a-f]{8}", lamp["color"]) for lamp in document["lights"])


@pytest.mark.parametrize("id", ["reveal-main", "basement", "vents"])
def test_walls_lie_on_the_drawn_walls(pack_directory, id):
    level = next(level for level in generate_site_with_vault().levels if id.endswith(level.id))
    document = read_uvtt(pack_directory, f"post-{id}")
    assert find_uvtt_faults(document, level, (0, 0, *level.frame)) == []
    grey = np.asarray(decode_image(document).convert("L"))
    rooms = shapely.MultiLineString(compute_wall_lines(level, level.openings)).buffer(0.01)
    positions = shapely.get_coordinates(extract_wall_lines(document).segmentize(0.37))
    positions = positions[shapely.contains_xy(rooms, positions)]

    def compute_dark_fraction(shift):
        x, y = ((positions + shift) * PIXELS_PER_SQUARE).astype(int).T
        return (grey[y, x] < 110).mean()

    assert (
        len(positions) > 100
        and compute_dark_fraction(0) > 0.85
        and compute_dark_fraction(0.5) < 0.5
    )


def test_a_secret_door_is_wall_until_it_is_revealed(pack_directory):
    site = generate_site_with_vault()
    door = next(opening for opening in site.levels[0].openings if opening.secret)
    vault = next(space for space in site.levels[0].spaces if space.id in find_hidden_spaces(site))
    before, after = (
        read_uvtt(pack_directory, "post-main"),
        read_uvtt(pack_directory, "post-reveal-main"),
    )
    assert extract_wall_lines(before).covers(shapely.LineString(door.endpoints))
    assert door.midpoint in parse_points(portal["position"] for portal in after["portals"])
    assert not shapely.contains_xy(
        vault.to_polygon(), parse_points(lamp["position"] for lamp in before["lights"])
    ).any()


@pytest.mark.slow
def test_players_files_do_not_depend_on_the_underbelly(pack_directory, tmp_path):
    site = replace(generate_site_with_vault(underbelly="vents"), name="Post")
    hullplan.draw(
        site,
        tmp_path,
        as_="uvtt,png",
        px=PIXELS_PER_SQUARE,
        theme="ink",
        level="main",
        for_="player",
    )
    for pattern in ("player/*", "vtt/post-main.dd2vtt"):
        assert (
            find_single_file(tmp_path, pattern).read_bytes()
            == find_single_file(pack_directory, pattern).read_bytes()
        )


def test_overlays_turn_the_players_map_into_the_referees(pack_directory):
    image = Image.open(find_single_file(pack_directory, "player/*-main-*")).convert("RGBA")
    gm_pixels = np.asarray(Image.open(find_single_file(pack_directory, "gm/*-main-*")), int)

    def compute_mismatch():
        # The threshold is low enough to count the translucent lines of the basement overlay.
        return (np.abs(np.asarray(image)[..., :3] - gm_pixels).max(axis=2) > 10).mean()

    first = compute_mismatch()
    for name in ("basement", "vents", "secrets"):
        before, overlay = (
            compute_mismatch(),
            Image.open(find_single_file(pack_directory, f"gm/overlays/*-{name}-overlay-main-*")),
        )
        assert (np.asarray(overlay)[..., 3] == 0).mean() > 0.85
        image.alpha_composite(overlay)
        assert compute_mismatch() < before
    assert compute_mismatch() < first / 3  # what is left is the hidden room


def test_image_names_give_the_grid_once(pack_directory, split_pack_directory):
    paths = [
        p
        for directory in (pack_directory, split_pack_directory)
        for p in directory.rglob("*-*")
        if p.is_file()
    ]
    assert all(re.fullmatch(r"[a-z0-9-]{1,80}\.\w+", path.name) for path in paths)
    for path in (path for path in paths if path.suffix in (".png", ".jpg", ".webp")):
        ((columns, rows),) = re.findall(r"(\d+)x(\d+)", path.name)
        width, height = Image.open(path).size
        px = width // int(columns)
        assert (width, height) == (int(columns) * px, int(rows) * px) and width <= 8192
        assert px == 70 or "roll20" not in path.parts or "overview" in path.name


def test_wide_level_is_split_into_parts_with_matching_overlaps(split_pack_directory):
    west, east = (
        np.asarray(Image.open(find_single_file(split_pack_directory, f"player/*-{p}-*")), int)
        for p in ("a1", "b1")
    )
    assert west.shape == east.shape == (700, 89 * 70, 3)
    assert west[:, -420:].std() > 10
    assert np.abs(west[:, -420:] - east[:, :420]).mean() < 0.5
    assert find_single_file(split_pack_directory, "player/*-main-overview-172x10.png")
    for name, box in (("a1", (0, 0, 89, 10)), ("b1", (83, 0, 172, 10))):
        document = read_uvtt(split_pack_directory, f"long-main-{name}")
        assert find_uvtt_faults(document, build_wide_site().levels[0], box) == []
        assert len(document["portals"]) in (10, 11)
        del document["image"]
        assert (
            json.loads(
                find_single_file(split_pack_directory, f"vtt/roll20/*-{name}-*.json").read_text()
            )
            == document
        )


def test_how_to_matches_the_files_after_separate_runs(split_pack_directory):
    text = (split_pack_directory / "vtt/how-to.md").read_text()
    rows = re.findall(r"\| `(\S+)` \| (\d+) × (\d+) \| (\d+) × (\d+) \| (\d+) \|", text)
    files = [
        *split_pack_directory.glob("vtt/*.dd2vtt"),
        *split_pack_directory.glob("vtt/roll20/*.jpg"),
    ]
    assert {row[0] for row in rows} == {p.name for p in files if "overview" not in p.name}
    for name, *numbers in rows:
        columns, _, width, height, px = map(int, numbers)
        path = find_single_file(split_pack_directory, f"vtt/**/{name}")
        image = (
            Image.open(path)
            if path.suffix == ".jpg"
            else decode_image(read_uvtt(split_pack_directory, path.stem))
        )
        assert image.size == (width, height) and columns * px == width
    assert find_single_file(split_pack_directory, "vtt/*.zip").name in text


@pytest.mark.parametrize("format", ["webp", "uvtt", "foundry", "png"])
@pytest.mark.parametrize("px", [0, 5000])
def test_out_of_range_scale_is_rejected_before_drawing(tmp_path, format, px):
    max_px = (65_500 if format == "png" else 16_383) // 172
    with pytest.raises(InputError, match=f"px: .*172 × 10.*Use 1 to {max_px},"):
        hullplan.draw(build_wide_site(), tmp_path / "out", as_=format, px=px)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("format", "channels"), [("jpg", 3), ("png", 4)])
def test_roll20_images_are_compressed_below_the_limit(format, channels):
    noise = np.random.default_rng(1).integers(0, 256, (280, 350, channels), np.uint8)
    file = io.BytesIO()
    Image.fromarray(noise).save(file, format.replace("jpg", "jpeg"), quality=95)
    limit = file.tell() // 3
    smaller = compress_to_limit(file.getvalue(), format, limit)
    assert len(smaller) < limit and Image.open(io.BytesIO(smaller)).size == (350, 280)


def test_formats_share_their_pictures(tmp_path, monkeypatch):
    formats, render_image = [], rasterizer.render_image
    monkeypatch.setattr(
        rasterizer, "render_image", lambda *args: formats.append(args[-1]) or render_image(*args)
    )
    hullplan.draw(
        build_tower_site(), tmp_path, as_="webp,uvtt,foundry", for_="player", px=5, theme="ink"
    )
    assert formats.count("webp") == len(build_tower_site().levels)


@pytest.mark.slow
def test_another_process_writes_the_same_bytes(tmp_path):
    (tmp_path / "site.json").write_bytes(encode_site(generate_site_with_vault()))
    options = {"as_": "uvtt,foundry", "px": 4, "theme": "ink"}
    local_paths = hullplan.draw(tmp_path / "site.json", tmp_path / "here", **options)
    code = f"import hullplan; hullplan.draw('site.json', 'there', **{options})"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    for path in local_paths:
        subprocess_path = tmp_path / "there" / path.relative_to(tmp_path / "here")
        assert path.read_bytes() == subprocess_path.read_bytes()
