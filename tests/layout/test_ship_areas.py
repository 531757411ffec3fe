"""Large ships divided into floors or sides, and one area rolled alone (S4)."""

import pytest
from msgspec.structs import replace

import hullplan
from tests.support.broken_sites import collect_fault_messages

pytestmark = pytest.mark.slow


def roll_ship(**options):
    return hullplan.roll("ship", seed="areas", underbelly="none", **options)


def test_floors_give_one_map_for_each_area():
    site = roll_ship(size="7", division="floors")
    assert [level.id for level in site.levels] == ["deck-a", "deck-b"]
    assert site.programme.ship.has_shared_shafts


def test_a_room_on_the_wrong_side_is_reported():
    site = roll_ship(size="7", division="sides")
    ship = site.programme.ship
    berths = tuple(
        replace(berth, part=berth.part and replace(berth.part, side=-berth.part.side))
        for berth in ship.berths
    )
    swapped = replace(site, programme=replace(site.programme, ship=replace(ship, berths=berths)))
    assert "is not in the part" in collect_fault_messages(swapped, "parts")


@pytest.mark.parametrize("as_written", [False, True])
def test_one_area_alone_is_entered_from_its_neighbours_and_can_be_laid_out_again(as_written):
    site = roll_ship(size="8", only="midships", as_written=as_written)
    for version in (site, hullplan.edit(site, "reroll", stage="layout", seed="again")):
        exits = [c for level in version.levels for c in level.connectors if not c.destination_ids]
        assert sorted(connector.label for connector in exits) == ["Aft", "Fore"]
        assert hullplan.check(version) == []


def test_an_edit_keeps_the_links_that_share_shafts():
    site = roll_ship(size="5")
    edited = hullplan.edit(site, "rename-room", room="1", name="Renamed")
    assert edited.programme.ship.links == site.programme.ship.links
    assert edited.figures[0] == site.figures[0]
