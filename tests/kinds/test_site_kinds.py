"""Every registered kind keeps the registry's contract, and a new kind needs only table entries."""

import subprocess
import sys
from xml.etree import ElementTree

import pikepdf
import pytest
from msgspec.structs import fields, replace

import hullplan
from hullplan.audit.rule_tables import AUDITS_BY_KIND, GENERAL_RULES, KindAudit
from hullplan.kinds import COMMON_OPTIONS, SITE_KINDS, SiteKind
from hullplan.kinds.site_generator import SiteGenerator
from hullplan.model.base import create_rng
from hullplan.model.brief import AssetPaths, Brief
from hullplan.model.programme import Programme, Suite
from hullplan.model.site import HullShell, Level, Opening, Space
from hullplan.pipeline.generation.dice_moves import move_dice
from hullplan.pipeline.generation.generator import resolve_kind
from hullplan.pipeline.previews import render_thumbnail
from hullplan.rules.rooms import create_room
from hullplan.studio.forms import build_forms
from hullplan.studio.site_description import summarize_site

SHELTER_DEPTH = 6


def build_box(left, top, right, bottom):
    return ((left, top), (right, top), (right, bottom), (left, bottom))


class ShelterGenerator(SiteGenerator):
    """A fifth kind: an airlock and two rolled rooms in a row, with only the required stages."""

    def roll_programme(self, brief, asset_paths):
        rolled = create_rng(brief.seed, "rules").sample(["store", "workshop", "office"], 2)
        rooms = [
            create_room(brief.seed, f"room{index}", purpose, 1)
            for index, purpose in enumerate(["airlock", *rolled])
        ]
        return brief, Programme(
            kind="shelter",
            name=brief.name or "Storm Shelter",
            form="row",
            facts=("Shelter",),
            public_facts=("Shelter",),
            use="cargo",
            world="rock",
            vents=False,
            basement=False,
            zones={},
            suites=tuple(Suite(module="service", rooms=(room,), district=0.5) for room in rooms),
        )

    def generate_layouts(self, brief, programme, assets, base_seed):
        rng, left, top = create_rng(base_seed, "layout"), 4, 4
        spaces, doors = [], []
        for key, room in enumerate((suite.rooms[0] for suite in programme.suites), 1):
            right = left + rng.randint(5, 8)
            outline = build_box(left, top, right, top + SHELTER_DEPTH)
            doors.append(
                Opening(
                    id=f"door{key}",
                    kind="door" if spaces else "airlock",
                    endpoints=((left, top + 2), (left, top + 4)),
                    spaces=(room.id, spaces[-1].id if spaces else None),
                )
            )
            spaces.append(
                Space(
                    id=room.id,
                    kind="room",
                    purpose=room.purpose,
                    name=room.name,
                    description=room.description,
                    module="service",
                    outline=outline,
                    zones=(outline,),
                    key=key,
                )
            )
            left = right
        level = Level(
            id="main",
            name="Main level",
            kind="floor",
            height=0,
            frame=(left + 4, SHELTER_DEPTH + 8),
            hull=(HullShell(outline=build_box(3.5, 3.5, left + 0.5, top + SHELTER_DEPTH + 0.5)),),
            spaces=tuple(spaces),
            openings=tuple(doors),
        )
        levels = (assets.furnish_level(level, programme, base_seed),)
        yield self.create_site(brief, programme, assets, levels)


@pytest.fixture
def shelter(monkeypatch):
    """Register the fifth kind in the two tables, and return a site of it."""
    audit = KindAudit(
        form="row",
        has_records=lambda programme: True,
        find_record_faults=lambda site: iter(()),
        rules=GENERAL_RULES,
    )
    monkeypatch.setitem(AUDITS_BY_KIND, "shelter", audit)
    kind = SiteKind(name="shelter", load_generator=ShelterGenerator)
    monkeypatch.setitem(SITE_KINDS, "shelter", kind)
    return hullplan.roll("Shelter", seed="a")


def list_room_names(site):
    return [space.name for space in site.levels[0].spaces]


def test_fifth_kind_is_rolled_and_audited(shelter):
    assert len(shelter.levels[0].spaces) == 3
    assert shelter.levels[0].props
    level = shelter.levels[0]
    sealed = replace(shelter, levels=(replace(level, openings=level.openings[:2]),))
    assert "reach" in {fault.rule for fault in hullplan.check(sealed)}
    with pytest.raises(hullplan.InputError, match="option for a ship, not a shelter"):
        hullplan.roll("shelter", hull="wedge")


def test_fifth_kind_is_edited_and_rerolled(shelter):
    edited = hullplan.edit(
        shelter,
        [
            {"op": "rename-room", "room": 3, "name": "Radio shack"},
            {"op": "reroll", "stage": "layout", "seed": "b"},
            {"op": "reroll", "stage": "furniture", "seed": "c"},
            {"op": "reroll", "stage": "contents", "seed": "d"},
            {"op": "add-room", "purpose": "store", "name": "Lean-to"},
        ],
    )
    assert {"Radio shack", "Lean-to"} <= set(list_room_names(edited))
    assert edited.levels[0].spaces[2].outline != shelter.levels[0].spaces[2].outline
    assert edited.levels[0].marks
    with pytest.raises(hullplan.InputError, match="a shelter has no dice"):
        move_dice(edited, [])


def test_fifth_kind_is_drawn_and_reopened(shelter, tmp_path):
    paths = hullplan.draw(shelter, tmp_path, as_="svg")
    svg_path = next(path for path in paths if path.suffix == ".svg" and "gm" in path.parts)
    assert ElementTree.parse(svg_path).findall(".//{*}path")
    assert hullplan.load(tmp_path / "site.json") == shelter
    assert render_thumbnail(shelter, "ink", 200).std() > 0


@pytest.mark.slow
def test_fifth_kind_is_set_in_a_zine(shelter, tmp_path):
    pdf_path = next(path for path in hullplan.zine(shelter, tmp_path) if path.suffix == ".pdf")
    with pikepdf.open(pdf_path) as document:
        assert len(document.pages) > 1


def test_fifth_kind_appears_in_the_studio(shelter):
    field_names = {field.name for field in build_forms()["kinds"]["shelter"]}
    assert "rooms" in field_names
    assert "hull" not in field_names
    assert summarize_site("id", shelter)["first"] == "main"


def test_every_kind_has_audit_rules():
    assert set(AUDITS_BY_KIND) == set(SITE_KINDS)


def test_every_option_belongs_to_a_kind():
    kind_options = {option for kind in SITE_KINDS.values() for option in kind.options}
    all_options = {field.encode_name for field in fields(Brief) + fields(AssetPaths)}
    assert kind_options | {*COMMON_OPTIONS, "kits", "symbols", "tables"} == all_options


@pytest.mark.parametrize("name", SITE_KINDS)
def test_option_choices_name_accepted_options(name):
    kind = SITE_KINDS[name]
    choices = kind.generator.list_option_choices()
    assert choices
    assert all(choices.values())
    assert set(choices) <= {*kind.options, *COMMON_OPTIONS}


@pytest.mark.parametrize(
    ("options", "expected"),
    [({"way": "Bridge"}, "station"), ({"way": "track"}, "colony"), ({"sets": 1}, "facility")],
)
def test_options_imply_a_kind_without_a_roll(options, expected):
    brief, log = resolve_kind(Brief(seed="a", **options), AssetPaths())
    assert (brief.kind, log) == (expected, [])


def test_importing_the_registry_loads_no_rules_or_layout():
    script = "import sys, hullplan.kinds; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "hullplan.kinds" in modules
    assert not {"hullplan.rules", "hullplan.layout", "hullplan.editor"} & set(modules)
