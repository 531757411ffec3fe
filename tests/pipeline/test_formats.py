"""Every format of the registry writes readable files, and keeps secrets from players."""

import base64
import io
import json
import zipfile
from functools import cache
from pathlib import PurePosixPath
from xml.dom import minidom

import pypdfium2
import pytest
from markdown_it import MarkdownIt
from msgspec.structs import fields, replace
from PIL import Image

import hullplan
from hullplan.model.marks import Mark
from hullplan.model.ruin import Damage
from hullplan.model.site import Opening
from hullplan.pipeline.formats import FORMATS, SELECTABLE_FORMATS, resolve_formats
from hullplan.pipeline.options import RenderOptions
from hullplan.storage.output_directory import OutputDirectory
from tests.support.vtt_sites import build_deck, generate_site_with_vault

DOOR_KINDS = ("door", "bulkhead", "airlock", "bay")
SECRET_WORDS = ("zebra", "basement", "sector", "-overlay-", "searched")
LEVEL_IDS = ("main", "basement", "sector")

# Each format with its default options, and the other layouts of true-scale formats.
VARIANTS = {name: (format, {}) for name, format in FORMATS.items()} | {
    f"{name}-{option}": (format, {option: value})
    for name, format in FORMATS.items()
    for option, value in (("cutouts", "all"), ("poster", True))
    if option in format.options
}
# These have no copy for players.
REFEREE_VARIANTS = ("key", "overlays")
PLAYER_VARIANTS = [name for name in VARIANTS if name not in REFEREE_VARIANTS]


@cache
def build_tiny_site(has_secrets):
    """Return a ruined floor, basement and sector of two rooms each, with or without secrets."""
    levels = []
    for name, height, changes in (
        ("main", 0, {}),
        ("basement", -1, {"kind": "basement"}),
        ("sector", 0, {"secret": True, "area": "sector"}),
    ):
        level = replace(build_deck(name, height, 2, has_entrance=True), **changes)
        damage = Damage(condition="abandoned", grade=1)
        level = replace(level, spaces=tuple(replace(s, damage=damage) for s in level.spaces))
        if has_secrets:
            doors = tuple(
                Opening(
                    id=f"{name}-{kind}",
                    kind=kind,
                    endpoints=((10, y), (10, y + 1)),
                    spaces=(f"{name}-0", f"{name}-1"),
                    secret=True,
                )
                for kind, y in zip(DOOR_KINDS, (2, 3, 6, 7), strict=True)
            )
            spaces = tuple(replace(s, note="Zebra", security=3) for s in level.spaces)
            openings = tuple(replace(o, locked=True, security=3) for o in level.openings)
            label = Mark(
                id=f"{name}-label", kind="label", text="Zebra", position=(5, 5), space=f"{name}-0"
            )
            level = replace(level, openings=openings + doors, spaces=spaces, marks=(label,))
        levels.append(level)
    site = generate_site_with_vault()
    brief = replace(site.brief, seed=str(has_secrets))
    return replace(site, brief=brief, levels=tuple(levels), texture="fixed")


@pytest.fixture(scope="module")
def draw_variant(tmp_path_factory):
    """Return a function that gives the content, by path, of the files of one variant."""

    @cache
    def draw_pack(has_secrets, audience, layout_options):
        directory = tmp_path_factory.mktemp("pack")
        options = dict(layout_options) or {"as_": list(SELECTABLE_FORMATS), "px": 4}
        site = build_tiny_site(has_secrets)
        hullplan.draw(site, directory, for_=audience, theme="ink", **options)
        return OutputDirectory(directory, False)

    def draw_variant_files(variant, has_secrets=True, audience="player"):
        format, options = VARIANTS[variant]
        if options:
            options = options | {"as_": format.name}
        pack = draw_pack(has_secrets, audience, tuple(options.items()))
        return {
            path: (pack.path / path).read_bytes()
            for path, entry in pack.manifest.files.items()
            if entry.format == format.name
        }

    return draw_variant_files


def read_image(content):
    with Image.open(io.BytesIO(content)) as image:
        assert image.getcolors(1) is None  # not blank
    return ""


def read_svg(content):
    assert minidom.parseString(content).getElementsByTagName("path")
    return content.decode()


def read_pdf(content):
    with pypdfium2.PdfDocument(content) as document:
        texts = [page.get_textpage().get_text_range() for page in document]
        assert all(texts)
        texts += [bookmark.get_title() for bookmark in document.get_toc()]
        return " ".join([*texts, *document.get_metadata_dict().values()])


def read_markdown(content):
    html = MarkdownIt().render(content.decode())
    assert "<h1>" in html
    return html


def read_json(content):
    document = json.loads(content)
    assert document
    return json.dumps(document)


def read_universal_vtt(content):
    scene = json.loads(content)
    assert scene["line_of_sight"]
    read_image(base64.b64decode(scene.pop("image")))
    return json.dumps(scene)


def read_zip(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert members
    return " ".join(
        read_file(name, member)
        if PurePosixPath(name).suffix in READERS
        else f"{name} {member.decode('latin-1')}"  # a LevelDB file, whose records are JSON
        for name, member in members.items()
    )


# Each checks that a file has content, and returns its text.
READERS = {
    ".svg": read_svg,
    ".pdf": read_pdf,
    ".md": read_markdown,
    ".json": read_json,
    ".dd2vtt": read_universal_vtt,
    ".zip": read_zip,
    **dict.fromkeys((".png", ".webp", ".jpg"), read_image),
}


def read_file(path, content):
    """Return `path` and the text in its `content`, in lower case."""
    return f"{path} {READERS[PurePosixPath(path).suffix](content)}".lower()


def drop_reveal_files(files):
    return {path: content for path, content in files.items() if not path.startswith("reveal/")}


@pytest.mark.parametrize("variant", VARIANTS)
def test_format_writes_readable_files_and_its_handout(draw_variant, variant):
    audience = "gm,player" if variant in REFEREE_VARIANTS else "player"
    files = draw_variant(variant, audience=audience)

    assert files
    for path, content in files.items():
        read_file(path, content)
    assert any(path.startswith("handout/") for path in files) == VARIANTS[variant][0].has_handout


@pytest.mark.parametrize("variant", VARIANTS)
def test_for_player_writes_secrets_only_to_reveal(draw_variant, variant):
    actual = drop_reveal_files(draw_variant(variant))
    expected = drop_reveal_files(draw_variant(variant, has_secrets=False))

    assert bool(actual) == (variant in PLAYER_VARIANTS)
    assert sorted(actual) == sorted(expected)
    assert [path for path in actual if actual[path] != expected[path]] == []
    for path, content in actual.items():
        text = read_file(path, content)
        assert [word for word in SECRET_WORDS if word in text] == [], path


@pytest.mark.parametrize("variant", PLAYER_VARIANTS)
def test_reveal_files_hold_the_secret_level_but_no_notes(draw_variant, variant):
    files = draw_variant(variant)
    text = " ".join(read_file(p, files[p]) for p in files if p.startswith("reveal/"))

    # A cut-out is labelled with its room, not its level.
    assert ("store" if variant.endswith("cutouts") else "sector") in text
    assert "zebra" not in text


@pytest.mark.parametrize("variant", ["svg", "pdf", "key", "foundry"])
def test_readers_find_the_notes_in_the_referees_files(draw_variant, variant):
    files = draw_variant(variant, audience="gm,player")

    assert any("zebra" in read_file(path, content) for path, content in files.items())


@pytest.mark.parametrize(
    "variant", [name for name in PLAYER_VARIANTS if not name.endswith(("how-to", "cutouts"))]
)
def test_secret_doors_change_no_first_copy(draw_variant, variant):
    actual, expected = draw_variant(variant), draw_variant(variant, has_secrets=False)
    # These contain the searched copies as well.
    paths = [path for path in expected if not path.endswith(("-reveal-foundry.zip", "-reveal.pdf"))]

    assert paths
    if VARIANTS[variant][0].legacy_layout.has_file_per_level:
        assert all(any(f"-{level_id}" in path for path in paths) for level_id in LEVEL_IDS)
    assert [path for path in paths if actual[path] != expected[path]] == []


@pytest.mark.parametrize("format", SELECTABLE_FORMATS.values(), ids=SELECTABLE_FORMATS)
def test_each_spelling_selects_the_format_and_its_companions(format):
    for spelling in (format.name, *format.aliases):
        style = RenderOptions(as_=(spelling.upper(),))
        assert resolve_formats(style) == [format, *format.companions]


@pytest.mark.parametrize("format", SELECTABLE_FORMATS.values(), ids=SELECTABLE_FORMATS)
def test_format_names_real_options_and_is_listed_in_help(format):
    option_fields = {field.encode_name: field for field in fields(RenderOptions)}
    default_help, _, other_help = (
        option_fields["as"].type.__metadata__[0].description.partition("(the default)")
    )

    assert format.implied_by <= format.options <= option_fields.keys()
    assert set(format.download.settings) <= format.saved_options
    assert format.name in (default_help if format.is_default else other_help)
