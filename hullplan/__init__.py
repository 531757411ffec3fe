"""Science-fiction battle maps from dice."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hullplan.api import InputError, LostWorkError, Site, check, draw, edit, load, roll, zine

__all__ = ["InputError", "LostWorkError", "Site", "check", "draw", "edit", "load", "roll", "zine"]


def __getattr__(name: str) -> object:
    # Imported lazily, so that `hullplan --help` does not load the geometry libraries.
    if name not in __all__:
        raise AttributeError(f"module 'hullplan' has no attribute '{name}'")
    from hullplan import api

    return getattr(api, name)
