"""Draw props as stamps, lowest first."""

from collections.abc import Sequence
from functools import cache

from msgspec.structs import replace

from hullplan.model.site import Prop
from hullplan.model.symbol import SymbolPart
from hullplan.render.drawing import Item, Stamp, StampInstance
from hullplan.render.plan.scene import PlanScene
from hullplan.render.plan.silhouettes import EMISSIVE_ROLES


def apply_power_state(scene: PlanScene, parts: Sequence[SymbolPart]) -> Sequence[SymbolPart]:
    """Return the outboard `parts`, with lamps and drives darkened if the site is abandoned."""
    return _darken_emissive_parts(parts) if None in scene.unpowered_space_ids else parts


def _darken_emissive_parts(parts: Sequence[SymbolPart]) -> tuple[SymbolPart, ...]:
    return tuple(
        replace(part, role="dark") if part.role in EMISSIVE_ROLES else part for part in parts
    )


def filter_props(scene: PlanScene, *bulks: str) -> list[Prop]:
    """Return the level's props whose bulk is in `bulks`, in the order of `bulks`."""
    symbols = scene.view.symbols
    return [p for bulk in bulks for p in scene.level.props if symbols[p.symbol].bulk == bulk]


def draw_furniture(scene: PlanScene, *bulks: str) -> list[Item]:
    """Draw the props whose bulk is in `bulks`, in the order of `bulks`."""
    props = filter_props(scene, *bulks)

    @cache
    def create_prop_stamp(name: str, is_unpowered: bool) -> Stamp:
        symbol = scene.view.symbols[name]
        if is_unpowered and any(part.role in EMISSIVE_ROLES for part in symbol.parts):
            name, symbol = (
                f"plan-unlit-{name}",
                replace(symbol, parts=_darken_emissive_parts(symbol.parts)),
            )
        return scene.painter.get_symbol_stamp(name, symbol)

    return [
        StampInstance(
            create_prop_stamp(p.symbol, p.space in scene.unpowered_space_ids),
            p.position,
            p.rotation_degrees,
            p.scale,
            p.mirror,
        )
        for p in props
    ]
