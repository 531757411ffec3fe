"""Every rule of every kind reports a broken site, and its conditions in the table hold."""

import pytest
from msgspec.structs import replace

from hullplan.audit.rule_tables import AUDITS_BY_KIND
from hullplan.editor.validation import EditValidator
from hullplan.model.constraints import RoomConstraint
from hullplan.model.errors import InputError
from hullplan.model.facility import TramLine
from hullplan.model.marks import Breach, Mark
from hullplan.model.programme import RoomCountConstraint
from hullplan.model.ship import ShipExit
from hullplan.model.site import HullShell
from hullplan.model.version import VERSION
from tests.support.broken_sites import (
    audit_site,
    change_entities,
    change_levels,
    collect_fault_messages,
    load_valid_site,
    map_entities,
    map_figures,
    map_levels,
    map_sector_exits,
    remove_connectors,
)
from tests.support.outpost import (
    SYMBOLS,
    add_entities,
    build_box,
    build_prop,
    change_entity,
    change_programme,
    change_site,
    mutate_outpost,
    remove_entities,
)


def duplicate_first_entity(field):
    def duplicate_entity(level):
        entities = getattr(level, field)
        copies = (replace(entity, id=f"{entity.id}-copy") for entity in entities[:1])
        return replace(level, **{field: (*entities, *copies)})

    return map_levels(duplicate_entity)


def contradict_chosen_arrangement(site):
    site = change_programme(spires=replace(site.programme.spires, arrangement="row"))(site)
    return replace(site, brief=replace(site.brief, arrangement="ring"))


def add_breach_outside_the_walls(level):
    breach = Breach(mouth=(1, 0), sides=(((0.5, 1), (0.5, 0)), ((1.5, 1), (1.5, 0))))
    space_id = level.spaces[0].id
    mark = Mark(
        id=f"{level.id}-hole",
        kind="breach",
        text="",
        position=(1, 1),
        space=space_id,
        breach=breach,
    )
    return replace(level, marks=(mark,))


def require_missing_room(site, version=VERSION):
    constraint = RoomCountConstraint(name="Aviary", min_count=1, purposes=("aviary",))
    site = change_programme(count_constraints=(constraint,))(site)
    return replace(site, hullplan_version=version)


def change_ship_links(transform):
    def apply_mutation(site):
        ship = site.programme.ship
        return change_programme(ship=replace(ship, links=tuple(transform(ship.links))))(site)

    return apply_mutation


def claim_shared_shafts(site):
    return change_programme(ship=replace(site.programme.ship, has_shared_shafts=True))(site)


def require_missing_exit(site):
    ship_exit = ShipExit(deck=0, direction=-1, kind="stairwell", label="Aft", area_count=1)
    return change_programme(ship=replace(site.programme.ship, exits=(ship_exit,)))(site)


def fill_frame_with_hull(level):
    return replace(level, hull=(HullShell(outline=build_box(0, 0, *level.frame)),))


def stack_chambers(section):
    position = section.chambers[0].position
    return replace(section, chambers=tuple(replace(c, position=position) for c in section.chambers))


def require_three_hazards(site):
    return replace(site, brief=replace(site.brief, hazards=("3",)))


def change_facility(**changes):
    return lambda site: change_programme(facility=replace(site.programme.facility, **changes))(site)


def change_facility_links(**changes):
    def apply_mutation(site):
        links = tuple(replace(link, **changes) for link in site.programme.facility.links)
        return change_facility(links=links)(site)

    return apply_mutation


UNBUILT_LINE = TramLine(letter="A", sector_ids=("sector-01", "sector-02"))
REMOVE_OPENINGS = change_levels(openings=())
MAKE_OPENINGS_SECRET = change_entities("openings", secret=True)
MISSING_ROOM = RoomConstraint(room="aviary", name="Aviary", purpose="store")

# By rule name: the expected message fragment, then the mutations that violate the rule.
VIOLATIONS = {
    "overlap": (" share ", duplicate_first_entity("spaces")),
    "zones": ("leave a gap", map_entities("spaces", lambda s: replace(s, zones=s.zones * 2))),
    "programme": ("but the programme has", change_entities("spaces", purpose="aviary")),
    "doors": ("overlaps", duplicate_first_entity("openings")),
    "breaches": ("is not in a wall", map_levels(add_breach_outside_the_walls)),
    "connectors": ("leads nowhere", change_entities("connectors", destination_ids=(), label="")),
    "reach": ("cannot be reached", REMOVE_OPENINGS),
    "dead-ends": ("leads nowhere", REMOVE_OPENINGS),
    "keys": ("has no number", change_entities("spaces", key=None)),
    "furniture": ("has no furniture", change_levels(props=())),
    "keycards": ("no keycard", change_entities("openings", locked=True), change_levels(marks=())),
    "choices": ("requires 1 of Aviary", require_missing_room),
    "vents": ("has no vent entry", remove_connectors(lambda c: c.kind == "vent")),
    "wishes": ("Aviary is not on the map", change_programme(constraints=(MISSING_ROOM,))),
    "through-routes": ("only through housing", change_entities("spaces", module="HO")),
    "security": ("but should be red", change_entities("spaces", security=1)),
    "beds": ("a population of 999", change_programme(population=999)),
    "exits": ("no door to the outside", REMOVE_OPENINGS),
    "loops": ("loop", MAKE_OPENINGS_SECRET),
    "levels": ("the programme has 0", change_programme(vents=False)),
    "basement": ("no hatch", remove_connectors(lambda c: c.kind == "hatch")),
    "lockdown": ("has no red room", change_programme(lockdown=True)),
    "annex-route": (
        "by the sub-basement alone",
        change_programme(annex_connection="basement"),
        change_entities("spaces", module="annex"),
    ),
    "spires": ("one level on each deck", change_levels(height=1)),
    "cores": ("has no lift", remove_connectors(lambda c: c.kind == "lift")),
    "bridges": ("does not join", REMOVE_OPENINGS),
    "arrangement": ("was chosen", contradict_chosen_arrangement),
    "elevation": ("does not show", change_entities("spaces", module="HO")),
    "berths": ("no door to the outside", REMOVE_OPENINGS),
    "placement": (
        "not at the top",
        map_entities("spaces", lambda s: replace(s, module="CC" if s.module == "PS" else "MH")),
    ),
    "service-deck": ("no shaft", remove_connectors(lambda c: c.kind == "hatch")),
    "decks": ("is at height 9", change_levels(height=9)),
    "links": ("no doorway leads", REMOVE_OPENINGS),
    "extra-links": ("matches no link", change_ship_links(lambda links: links[1:])),
    "shafts": ("outside the hull", change_entities("connectors", position=(2, 2))),
    "landings": ("has no landing", claim_shared_shafts),
    "parts": ("no stairwell leads to Aft", require_missing_exit),
    "hull": (
        "port and starboard",
        change_levels(hull=(HullShell(outline=build_box(0, 0, 3, 3)),)),
    ),
    "spare-space": ("tanks and machinery", map_levels(fill_frame_with_hull)),
    "airlocks": ("no outer door", REMOVE_OPENINGS),
    "section": ("has no section", change_site(figures=())),
    "section-whole": ("not in the section", map_figures(lambda f: replace(f, routes=f.routes[1:]))),
    "section-dice": ("is not drawn so", map_figures(stack_chambers)),
    "section-clear": ("overlaps", map_figures(stack_chambers)),
    "sector-reach": (
        "cannot be reached",
        map_sector_exits(lambda sector_exit: replace(sector_exit, destination_ids=())),
    ),
    "clearances": (
        "checkpoints, not",
        map_sector_exits(lambda sector_exit: replace(sector_exit, clearance=None)),
    ),
    "hazards": ("requires 3, but", require_three_hazards),
    "tram-lines": ("has no tramway", change_facility(tram_lines=(UNBUILT_LINE,))),
    "tram-states": (
        "is on no battle map",
        change_site(hullplan_version=VERSION),
        change_facility_links(kind="tramway", blocked_by="obstruction"),
    ),
    "connection-maps": ("has no battle map", change_facility_links(level_id="link-01-02")),
    "sector-plans": ("players would learn", change_levels(secret=False)),
    "sector-rooms": ("particular to", change_entities("spaces", module="service")),
    "sector-exits": ("differs from the section", change_entities("connectors", label="Elsewhere")),
    "checkpoints": ("not a locked red door", change_entities("openings", locked=False)),
}


def break_rule(kind, rule):
    site = load_valid_site(kind)
    for mutation in VIOLATIONS[rule][1:]:
        site = mutation(site)
    return site


@pytest.mark.parametrize("kind", AUDITS_BY_KIND)
def test_saved_site_is_valid(kind):
    assert audit_site(load_valid_site(kind)) == []


@pytest.mark.parametrize(
    ("kind", "rule"),
    [(kind, rule) for kind, audit in AUDITS_BY_KIND.items() for rule in audit.rules],
)
def test_every_rule_of_every_kind_reports_a_broken_site(kind, rule):
    assert VIOLATIONS[rule][0] in collect_fault_messages(break_rule(kind, rule), rule)


@pytest.mark.parametrize("kind", AUDITS_BY_KIND)
def test_every_kind_requires_its_own_records(kind):
    remove_records = change_programme(divisions=(), spires=None, ship=None, facility=None)
    site = remove_records(load_valid_site(kind))
    assert f'not those of the kind "{kind}"' in collect_fault_messages(site, "structure")


def test_advisory_rule_names_are_those_that_saved_sites_may_waive():
    released_names = {
        *("airlocks", "basement", "beds", "berths", "checkpoints", "choices", "dead-ends"),
        *("exits", "extra-links", "furniture", "loops", "placement", "sector-rooms", "security"),
        *("service-deck", "spare-space", "spires", "through-routes", "vents", "wishes"),
    }
    for audit in AUDITS_BY_KIND.values():
        assert all(audit.rules[name].advisory for name in released_names & audit.rules.keys())
    assert released_names <= {name for audit in AUDITS_BY_KIND.values() for name in audit.rules}


@pytest.mark.parametrize(("rule", "is_reported"), [("furniture", False), ("reach", True)])
def test_only_an_advisory_rule_can_be_waived(rule, is_reported):
    site = replace(break_rule("colony", rule), waived=(rule,))
    assert bool(collect_fault_messages(site, rule)) == is_reported


@pytest.mark.parametrize(
    ("version", "is_reported"),
    [
        ("0.1.0", False),
        ("", False),
        ("unknown", False),
        ("0.2.0", True),
        ("0.10.0", True),
        ("1.0.0rc1", True),
    ],
)
def test_rule_with_min_version_exempts_older_sites(version, is_reported):
    site = require_missing_room(load_valid_site("colony"), version)
    assert bool(collect_fault_messages(site, "choices")) == is_reported


@pytest.mark.parametrize(("kind", "rule"), [("colony", "loops"), ("facility", "sector-rooms")])
def test_sparse_site_is_exempt_from_full_site_rules(kind, rule):
    assert not collect_fault_messages(change_programme(sparse=True)(break_rule(kind, rule)), rule)


def test_fault_names_the_level_and_entities_concerned():
    add_crate = add_entities("main", build_prop("extra", "crate", "mess", 18.6, 12.5))
    (fault,) = audit_site(add_crate(load_valid_site("colony")))
    assert fault.identity == ("overlap", ("main", "table", "extra"))


def test_edit_keeps_an_old_fault_whose_room_is_renamed_and_renumbered():
    before = mutate_outpost(remove_entities("mess-west"))
    after = change_entity("mess", name="Canteen (old) 2", key=30)(before)
    assert EditValidator(before, SYMBOLS, None).validate_site(after) == after


def test_edit_may_not_move_a_fault_to_another_room():
    before = mutate_outpost(remove_entities("mess-west"))
    after = mutate_outpost(remove_entities("bunks-west"))
    with pytest.raises(InputError, match=r"\(Bunks\).* cannot be reached"):
        EditValidator(before, SYMBOLS, None).validate_site(after)
