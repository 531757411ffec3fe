"""The editing rules that differ between kinds of site."""

from collections.abc import Mapping
from typing import ClassVar, Literal

from shapely.geometry.base import BaseGeometry

from hullplan.layout.passes.vents import VentLevelName, name_vent_level
from hullplan.model.base import SecurityLevel
from hullplan.model.marks import Hazard, HazardStyle
from hullplan.model.programme import Programme
from hullplan.model.site import Connector, Level, Site
from hullplan.model.symbol import Symbol
from hullplan.rules.settlement.catalogue import load_settlement_catalogue

ExteriorAccess = Literal["inner", "private", "view", "airlock", "bay", "outdoor"]


class EditPolicy:
    """The editing rules of one kind of site.

    The defaults suit one building with no figures, such as a colony. Other kinds override them.
    """

    requires_airlock: ClassVar[bool] = True  # a new layout is entered through an airlock
    has_fixed_modules: ClassVar[bool] = False  # module and access do not follow a room's purpose
    allows_corridor_hatches: ClassVar[bool] = True

    def update_figures(self, site: Site, symbols: Mapping[str, Symbol]) -> Site:
        """Return `site` with the figures and records that are derived from its levels updated."""
        return site

    def list_modules(self, purpose: str, current_module: str) -> list[str]:
        """Return the modules that can hold a room with `purpose`, the default first."""
        catalogue = load_settlement_catalogue()
        markers = [marker for marker, module in catalogue.modules.items() if module.hall == purpose]
        if purpose in catalogue.housing.values():
            markers.append("HO")
        if (module := catalogue.modules.get(current_module)) and purpose in module.sides:
            markers.append(current_module)
        return markers

    def get_default_security(self, module: str, purpose: str) -> SecurityLevel:
        """Return the security level of a new room with `purpose` in `module`."""
        definition = load_settlement_catalogue().modules.get(module)
        return definition.security if definition else 1

    def get_required_access(self, purpose: str) -> ExteriorAccess:
        """Return the exterior access that a hall with `purpose` requires, or "inner" for none."""
        modules = load_settlement_catalogue().modules.values()
        return next((module.access for module in modules if module.hall == purpose), "inner")

    def get_level_use(self, programme: Programme, level: Level) -> str:
        """Return the use that selects the furniture of `level`."""
        return programme.use

    def find_table_hazard(self, style: HazardStyle, name: str, is_local: bool) -> Hazard | None:
        """Return the hazard of `style` and `name` in the kind's tables. A blank `name` is any."""
        return None

    def get_room_id_prefix(self, level: Level) -> str:
        """Return the prefix for the id of a room that is added to `level`."""
        return "own-room"

    def name_vent_level(self, floor: Level) -> VentLevelName:
        """Return the id and name of a vent level that is added above `floor`."""
        return name_vent_level(floor)

    def list_reserved_areas(self, programme: Programme, level: Level) -> list[BaseGeometry]:
        """Return further areas of `level` that a new room must not cover."""
        return []

    def is_room_id_fixed_by(self, connector: Connector) -> bool:
        """Return whether the programme needs the room of `connector` to keep its id."""
        return False

    def can_remove_connector(self, level: Level, connector: Connector) -> bool:
        """Return whether `remove-entry` accepts `connector`."""
        return connector.kind in ("vent", "hatch")

    def can_remove_with_room(self, connector: Connector) -> bool:
        """Return whether `remove-room` accepts a room that holds `connector`."""
        return connector.kind in ("vent", "hatch")

    def can_have_no_rooms(self, level: Level) -> bool:
        """Return whether `remove-room` accepts the last room of `level`."""
        return False

    def register_room(self, programme: Programme, room_id: str, neighbour_id: str) -> Programme:
        """Return `programme` with `room_id` beside `neighbour_id` in the kind's own records."""
        return programme

    def unregister_room(self, programme: Programme, room_id: str) -> Programme:
        """Return `programme` without `room_id` in the kind's own records."""
        return programme
