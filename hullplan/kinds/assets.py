"""The symbols and kits of a generation run, and its retry seeds."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from hullplan.furnish.kits import KitLibrary, load_kits
from hullplan.furnish.level import furnish_level
from hullplan.furnish.symbols import load_symbols, read_symbols
from hullplan.model.brief import AssetPaths
from hullplan.model.programme import Programme
from hullplan.model.site import Level
from hullplan.model.symbol import Symbol


class AssetLibrary:
    """The built-in and user-defined symbols and furniture kits."""

    def __init__(self, asset_paths: AssetPaths) -> None:
        self.paths = asset_paths
        symbol_paths = [Path(name) for name in asset_paths.symbols]
        self.symbols = load_symbols(symbol_paths, include_fitted_art=False)
        self.user_symbols = {
            name: symbol for path in symbol_paths for name, symbol in read_symbols(path).items()
        }
        kit_paths = [Path(name) for name in asset_paths.kits]
        self.kits = (
            load_kits(self.symbols, kit_paths)
            if symbol_paths or kit_paths
            else _load_built_in_kits()
        )

    def add_site_symbols(self, symbols: Mapping[str, Symbol]) -> None:
        """Add the `symbols` stored in a saved site. The user's files take precedence."""
        self.user_symbols = {**symbols, **self.user_symbols}
        base_symbols: Any = self.symbols
        self.symbols = ChainMap(self.user_symbols, base_symbols)
        self.kits = self.kits.copy_with_symbols(self.symbols) if symbols else self.kits

    def furnish_level(self, level: Level, programme: Programme, seed: str) -> Level:
        """Return `level` furnished for the use and world of `programme`."""
        use, world = programme.use, programme.world
        is_playable = not programme.as_written
        return furnish_level(
            level, self.kits, seed=seed, use=use, world=world, is_playable=is_playable
        )

    def select_used_user_symbols(self, levels: Sequence[Level]) -> dict[str, Symbol]:
        """Return the user-defined symbols that props on `levels` use, intact or ruined."""
        used_names = {prop.symbol for level in levels for prop in level.props}
        used_names |= {
            prop.intact_pose.symbol for level in levels for prop in level.props if prop.intact_pose
        }
        return {name: symbol for name, symbol in self.user_symbols.items() if name in used_names}


@cache
def _load_built_in_kits() -> KitLibrary:
    """Load the built-in kits once, so that all sites share their parsed pieces."""
    return load_kits(load_symbols(include_fitted_art=False))


def derive_retry_seeds(seed: str, count: int = 3) -> list[str]:
    """Return `seed` and `count` - 1 seeds derived from it, for retrying a failed layout."""
    return [seed, *(f"{seed}/again{attempt}" for attempt in range(1, count))]
