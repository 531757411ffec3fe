"""The theme model. Colours are names in the theme's palette, and lengths are in squares."""

from typing import Annotated, Literal

from msgspec import Meta

from hullplan.fonts import FontConfig
from hullplan.model.base import FrozenStruct

NO_COLOUR = "none"  # as a colour, removes the one inherited from the base theme

MIN_DASH_PERIOD = 0.05  # a finer pattern cannot be seen, and takes minutes to draw

ThemeFraction = Annotated[float, Meta(ge=0, le=1)]
DashPattern = Annotated[tuple[Annotated[float, Meta(ge=0.001, le=20)], ...], Meta(max_length=12)]
FloorMaterial = Literal[
    "none", "plate", "tread", "tile", "carpet", "concrete", "grating", "panel", "roofing"
]
Landform = Literal["crags", "floes", "dunes", "growth", "stars"]

# The parts of a plan that a theme paints, as docs/themes.md describes them.
ThemeElement = Literal[
    "structure",
    "hatching",
    "outboard",
    "outboard_veil",
    "bilge",
    "bilge_dots",
    "bilge_veil",
    "hull",
    "plating",
    "plating_lit",
    "plating_shaded",
    "bolt",
    "rib",
    "wall",
    "post",
    "trim",
    "seam",
    "gleam",
    "tone",
    "recess",
    "grating",
    "grating_bars",
    "pipe",
    "pipe_other",
    "stencil",
    "stripe_band",
    "stripe",
    "dome",
    "pit",
    "dais",
    "void",
    "void_depth",
    "basin",
    "ripple",
    "level_edge",
    "level_trim",
    "level_shadow",
    "hachure",
    "catwalk",
    "mesh",
    "stair",
    "stair_shade",
    "stair_tread",
    "stair_arrow",
    "railing",
    "railing_post",
    "railing_shadow",
    "column_base",
    "column",
    "column_core",
    "grid",
    "zone",
    "sill",
    "jamb",
    "leaf",
    "leaf_detail",
    "leaf_stripe",
    "leaf_lamp",
    "window",
    "security_1",
    "security_2",
    "security_3",
    "pip",
    "mark",
    "mark_line",
    "sign",
    "shaft",
    "token",
    "token_threat",
    "scorch",
    "duct",
    "vent",
    "vent_line",
    "ghost",
    "ghost_run",
    "faint",
    "roof",
    "roof_edge",
    "roof_shadow",
    "roof_veil",
    "track",
    "stone",
    "stone_line",
    "bedrock",
    "drop_shadow",
    "crack",
    "fissure",
    "stipple",
    "growth",
    "growth_core",
    "growth_vein",
    "growth_pod",
    "unlit",
    "unlit_lines",
    "red_lit",
    "veil",
]


class PaintStyle(FrozenStruct, frozen=True, kw_only=True):
    """One fill and stroke pass. An element's paint styles are drawn in order."""

    fill: str = NO_COLOUR
    stroke: str = NO_COLOUR
    width: Annotated[float, Meta(ge=0.001, le=2)] = 0.03
    dash: DashPattern = ()
    round: bool = False  # round ends and corners
    opacity: ThemeFraction = 1

    def __post_init__(self) -> None:
        if self.dash and sum(self.dash) < MIN_DASH_PERIOD:
            raise ValueError(f"The lengths in dash must add up to at least {MIN_DASH_PERIOD}")


class FloorStyle(FrozenStruct, frozen=True, kw_only=True):
    """The colour, material and light colour of a floor."""

    colour: str
    others: Annotated[
        tuple[str, ...], Meta(max_length=12)
    ] = ()  # alternative colours for equal rooms
    material: FloorMaterial = "none"
    light: str


class TerrainStyle(FrozenStruct, frozen=True, kw_only=True):
    """The landform and colours of a world's surface in a full-colour theme."""

    landform: Landform
    low: str
    high: str
    patch: str  # a second soil, in drifts
    stone: str
    dark: str
    bright: str


class ThemeEffects(FrozenStruct, frozen=True, kw_only=True):
    """Strengths of the raster effects. With all at 0, a plan is pure vector art."""

    shadow: ThemeFraction = 0
    light: ThemeFraction = 0
    wear: ThemeFraction = 0


class Theme(FrozenStruct, frozen=True, kw_only=True):
    """A complete theme, with all inherited values resolved."""

    name: str
    description: str
    fonts: FontConfig
    palette: dict[str, str]
    elements: dict[str, tuple[PaintStyle, ...]]
    roles: dict[str, tuple[PaintStyle, ...]]
    floors: dict[str, FloorStyle]  # by purpose, or else by kind of space, or else "default"
    grounds: dict[str, TerrainStyle]  # by world; one that is missing is line art
    effects: ThemeEffects

    @property
    def has_effects(self) -> bool:
        return self.effects != ThemeEffects()

    def get_floor_style(self, purpose: str, kind: str) -> FloorStyle:
        """Return the style for `purpose`, or else for the `kind` of space, or else the default."""
        return self.floors.get(purpose) or self.floors.get(kind) or self.floors["default"]
