"""The edit policy of a facility."""

from collections.abc import Mapping

from msgspec.structs import replace
from shapely.affinity import translate
from shapely.geometry.base import BaseGeometry

from hullplan.editor.policy import EditPolicy
from hullplan.model.facility import SIDE_NORMALS, CompassSide, Section
from hullplan.model.marks import Hazard, HazardStyle
from hullplan.model.programme import Programme
from hullplan.model.site import Connector, Level, Site
from hullplan.model.symbol import Symbol
from hullplan.rules.facility.hazards import find_table_hazard
from hullplan.rules.facility.programme import build_sector_passage
from hullplan.rules.sectors import get_sector_definition


class FacilityEditPolicy(EditPolicy):
    """Keeps each sector's exits, its use and its entry in the section."""

    requires_airlock = False
    has_fixed_modules = True  # a module is the room's role in its sector

    def update_figures(self, site: Site, symbols: Mapping[str, Symbol]) -> Site:
        """Copy the hazards of the levels to the sectors, their key passages and the section."""
        programme = site.programme
        assert programme.facility
        hazards = {level.id: level.hazards for level in site.levels}
        old_sectors = programme.facility.sectors
        room_hazards = {
            level.id: {s.id: s.hazard for s in level.spaces if s.hazard and s.hazard.is_generated}
            for level in site.levels
        }
        sectors = tuple(
            replace(
                s, hazards=hazards.get(s.id, s.hazards), room_hazards=room_hazards.get(s.id, {})
            )
            for s in old_sectors
        )
        new_passages = {
            build_sector_passage(old_sector): build_sector_passage(sector)
            for old_sector, sector in zip(old_sectors, sectors, strict=True)
            if old_sector != sector
        }
        programme = replace(
            programme,
            facility=replace(programme.facility, sectors=sectors),
            passages=tuple(new_passages.get(passage, passage) for passage in programme.passages),
        )

        def update_section(section: Section) -> Section:
            chambers = (
                replace(chamber, hazards=hazards.get(chamber.sector, chamber.hazards))
                for chamber in section.chambers
            )
            return replace(section, chambers=tuple(chambers))

        figures = tuple(update_section(f) if isinstance(f, Section) else f for f in site.figures)
        return replace(site, programme=programme, figures=figures)

    def get_level_use(self, programme: Programme, level: Level) -> str:
        assert programme.facility
        sector = next((s for s in programme.facility.sectors if s.id == level.id), None)
        return get_sector_definition(sector).use if sector else programme.use

    def find_table_hazard(self, style: HazardStyle, name: str, is_local: bool) -> Hazard | None:
        return find_table_hazard(style, name, is_local)

    def get_room_id_prefix(self, level: Level) -> str:
        return f"{level.id}-own"

    def list_reserved_areas(self, programme: Programme, level: Level) -> list[BaseGeometry]:
        """Return the lane of each exit, which runs straight to the edge of the map."""
        assert programme.facility
        sides = {e.id: e.side for sector in programme.facility.sectors for e in sector.exits}
        sides |= {
            connector.id: _find_nearest_side(connector, level)
            for connector in level.connectors
            if connector.id not in sides  # on a link's own map
        }
        lanes: list[BaseGeometry] = []
        for connector in filter(_is_exit, level.connectors):
            start, (dx, dy) = connector.to_polygon(), SIDE_NORMALS[sides[connector.id]]
            end = translate(start, dx * 2 * level.frame[0], dy * 2 * level.frame[1])
            lanes.append((start | end).envelope.buffer(1, join_style="mitre"))
        return lanes

    def is_room_id_fixed_by(self, connector: Connector) -> bool:
        return _is_exit(connector)


def _is_exit(connector: Connector) -> bool:
    return connector.kind != "vent"


def _find_nearest_side(connector: Connector, level: Level) -> CompassSide:
    """Return the side that `connector` leaves a link's map by. Only a ravine has a north exit."""
    if connector.size[0] > connector.size[1]:
        return "north"
    return "west" if connector.position[0] < level.frame[0] / 2 else "east"
