"""Generation stages of a colony."""

import contextlib
from collections.abc import Iterator, Sequence

from hullplan.kinds.assets import AssetLibrary, derive_retry_seeds
from hullplan.kinds.settlement import SettlementGenerator, list_settlement_choices
from hullplan.kinds.site_generator import OptionChoices
from hullplan.layout.colony.main_level import lay_out_colony
from hullplan.layout.passes.underbelly import add_underbelly
from hullplan.model.brief import AssetPaths, Brief
from hullplan.model.errors import NoFitError
from hullplan.model.programme import Programme
from hullplan.model.site import AnyFigure, Level, Site
from hullplan.rules.settlement.colony import roll_colony
from hullplan.rules.settlement.construction import CONSTRUCTIONS, select_construction


class ColonyGenerator(SettlementGenerator):
    """Generates one floor on a footprint, with vents above it or a basement below."""

    underbelly_level_kinds = ("vents", "basement")

    def roll_modules(self, brief: Brief) -> Programme:
        return roll_colony(brief)

    def roll_programme(self, brief: Brief, asset_paths: AssetPaths) -> tuple[Brief, Programme]:
        return select_construction(*super().roll_programme(brief, asset_paths))

    def generate_layouts(
        self, brief: Brief, programme: Programme, assets: AssetLibrary, base_seed: str
    ) -> Iterator[Site]:
        for floor_seed in derive_retry_seeds(base_seed):
            with contextlib.suppress(NoFitError):
                floor = lay_out_colony(programme, floor_seed)
                floor = assets.furnish_level(floor, programme, floor_seed)
                # Retry the underbelly before the floor, so that the floor does not depend on it.
                for seed in derive_retry_seeds(floor_seed):
                    levels = self.add_underbelly([floor], programme, (), assets, seed)
                    yield self.create_site(brief, programme, assets, levels)

    def add_underbelly(
        self,
        floors: Sequence[Level],
        programme: Programme,
        figures: Sequence[AnyFigure],
        assets: AssetLibrary,
        seed: str,
    ) -> tuple[Level, ...]:
        levels = (
            level
            for floor in floors
            for level in add_underbelly(floor, programme, assets.symbols, seed)
        )
        return self.furnish_underbelly(levels, programme, assets, seed)

    def list_option_choices(self) -> OptionChoices:
        return list_settlement_choices("colony", {}) | {"construction": CONSTRUCTIONS}
