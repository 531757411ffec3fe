"""The frame that a station's decks share. Fittings run off it where they would waste the map."""

from collections.abc import Sequence

from hullplan.geometry.rects import Rect
from hullplan.layout.station.fittings import measure_spire_extents
from hullplan.layout.station.spires import Spire

_MAP_MARGIN = 2  # squares beyond the outermost wall
_MIN_FLOOR_FRACTION = 0.35  # of the frame, on the fullest deck


def fit_spires_to_frame(spires: Sequence[Spire]) -> tuple[int, int]:
    """Translate `spires` in place so that the map starts at the origin; return its size."""
    floor_area = max(
        sum(
            level.plan.corridors.union.area + sum(room.area for room in level.plan.rooms)
            for spire in spires
            if (level := spire.get_level(deck))
        )
        for deck in (0, 1, 2)
    )
    min_bounds, bounds = (_measure_bounds(spires, fittings) for fittings in (False, True))
    while bounds != min_bounds and floor_area < _MIN_FLOOR_FRACTION * bounds.area:
        # Crop the side whose fittings add the most area.
        lengths = (bounds.height, bounds.width) * 2
        index = max(range(4), key=lambda i: abs(bounds[i] - min_bounds[i]) * lengths[i])
        bounds = bounds._replace(**{Rect._fields[index]: bounds[index] + (1 if index < 2 else -1)})
    for spire in spires:
        spire.position = spire.position[0] - bounds.left, spire.position[1] - bounds.top
    return bounds.width, bounds.height


def _measure_bounds(spires: Sequence[Spire], includes_fittings: bool) -> Rect:
    rects = []
    for spire in spires:
        north, east, south, west = measure_spire_extents(spire, includes_fittings)
        rects.append(Rect(-west, -north, east, south).translate(*spire.position))
    return Rect.from_union(rects).expand(_MAP_MARGIN)
