"""Extract the referee's layers as transparent drawings aligned with the players' map."""

from collections.abc import Iterator

from msgspec.structs import replace

from hullplan.model.site import Level
from hullplan.render.drawing import Drawing, Group

# Each of these layers of the referee's plan is an overlay; the lowest comes first.
OVERLAY_LAYERS = ("hazard", "basement", "vents", "secrets")
_EXTRA_LAYERS = {"secrets": ("labels",)}


def extract_overlays(plan: Drawing, level: Level) -> Iterator[tuple[str, Drawing]]:
    """Yield each non-empty overlay of `plan` with its name, except one of the level's own kind."""
    for name in OVERLAY_LAYERS:
        names = (name, *_EXTRA_LAYERS.get(name, ()))
        layers = tuple(
            i for i in plan.items if isinstance(i, Group) and i.name in names and i.items
        )
        if layers and name != level.kind:
            yield name, replace(plan, items=layers, background=None)
