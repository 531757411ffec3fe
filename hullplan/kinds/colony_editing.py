"""The editing rules of a colony."""

from hullplan.editor.policy import EditPolicy
from hullplan.layout.passes.vents import SOLE_VENT_LEVEL, VentLevelName
from hullplan.model.site import Level


class ColonyEditPolicy(EditPolicy):
    """The default rules, for a site with a single floor."""

    def name_vent_level(self, floor: Level) -> VentLevelName:
        return SOLE_VENT_LEVEL
