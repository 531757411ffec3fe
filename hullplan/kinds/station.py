"""Generation stages of a station."""

import contextlib
from collections.abc import Iterator, Sequence

from hullplan.kinds.assets import AssetLibrary, derive_retry_seeds
from hullplan.kinds.settlement import SettlementGenerator, list_settlement_choices
from hullplan.kinds.site_generator import OptionChoices
from hullplan.layout.passes.underbelly import add_vents
from hullplan.layout.station.decks import build_elevation, lay_out_station
from hullplan.layout.station.service_hatches import add_service_hatches
from hullplan.model.brief import AssetPaths, Brief
from hullplan.model.errors import NoFitError
from hullplan.model.programme import Programme
from hullplan.model.site import AnyFigure, Level, Site
from hullplan.model.station import Elevation
from hullplan.rules.settlement.catalogue import load_station_catalogue
from hullplan.rules.settlement.station import get_module_names, roll_station
from hullplan.rules.settlement.station_arrangement import validate_arrangement

_MAX_LAYOUT_ATTEMPTS = 8


class StationGenerator(SettlementGenerator):
    """Generates the decks of one or more spires, and their elevation.

    The service deck is part of the spires, so `add_underbelly` builds only vents.
    """

    def roll_modules(self, brief: Brief) -> Programme:
        return roll_station(brief)

    def roll_programme(self, brief: Brief, asset_paths: AssetPaths) -> tuple[Brief, Programme]:
        brief, programme = super().roll_programme(brief, asset_paths)
        return brief, validate_arrangement(brief, programme)

    def generate_layouts(
        self, brief: Brief, programme: Programme, assets: AssetLibrary, base_seed: str
    ) -> Iterator[Site]:
        for seed in derive_retry_seeds(base_seed, _MAX_LAYOUT_ATTEMPTS):
            with contextlib.suppress(NoFitError):
                yield self._build_site(brief, programme, assets, seed)

    def _build_site(
        self, brief: Brief, programme: Programme, assets: AssetLibrary, seed: str
    ) -> Site:
        """Lay out and furnish a station with `seed`. Raise NoFitError if it does not fit."""
        station = lay_out_station(programme, assets.symbols, seed)
        is_grid = bool(programme.spires and programme.spires.arrangement == "grid")
        figures = [build_elevation(station, get_module_names(programme), has_flat_roofs=is_grid)]
        decks = tuple(assets.furnish_level(deck, programme, seed) for deck in station.decks)
        extra_levels = list(station.extra_levels)
        if station.shafts:
            decks, extra_levels[-1] = add_service_hatches(
                decks, extra_levels[-1], station.shafts, assets.symbols
            )
        other_levels = tuple(assets.furnish_level(level, programme, seed) for level in extra_levels)
        deck_count = len(decks)
        if programme.vents:
            decks = self.add_underbelly(decks, programme, figures, assets, seed)
        levels = (*decks[:deck_count], *other_levels, *decks[deck_count:])
        return self.create_site(brief, programme, assets, levels, figures)

    def add_underbelly(
        self,
        floors: Sequence[Level],
        programme: Programme,
        figures: Sequence[AnyFigure],
        assets: AssetLibrary,
        seed: str,
    ) -> tuple[Level, ...]:
        elevations = (figure for figure in figures if isinstance(figure, Elevation))
        spire_positions = [tower.position for figure in elevations for tower in figure.towers]
        levels = add_vents(floors, assets.symbols, seed, spire_positions)
        return self.furnish_underbelly(levels, programme, assets, seed)

    def list_option_choices(self) -> OptionChoices:
        return list_settlement_choices("station", load_station_catalogue().module_names)
