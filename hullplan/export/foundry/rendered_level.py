"""A level and the names of its rendered images."""

from collections.abc import Sequence
from typing import NamedTuple

from hullplan.export.splitting import LevelSplit
from hullplan.geometry.points import Box
from hullplan.model.site import Level

MIN_GRID_PIXELS = 50  # pixels; Foundry stretches a coarser picture to fit


class HiddenTile(NamedTuple):
    """An image over the background that only the referee sees at first."""

    image: str
    box: Box  # on the level
    locked: bool = False  # True for overlays, so that clicks reach patches


class PartImages(NamedTuple):
    """The file names of one part's images."""

    background: str
    hidden_tiles: Sequence[HiddenTile]  # lowest first


class RenderedLevel(NamedTuple):
    """A level with its split into parts and its images."""

    level: Level
    split: LevelSplit
    images: Sequence[PartImages]  # for each part
    overview: str | None

    @property
    def grid_pixels(self) -> int:
        return max(self.split.px, MIN_GRID_PIXELS)
