"""A docking arm: a passage that extends a room beyond the hull, to the craft at its end."""

import shapely

from hullplan.layout.passes.zones import split_zones
from hullplan.layout.station.outline import compute_side_rect, simplify_polygon
from hullplan.model.errors import NoFitError

_MIN_LENGTH, _MAX_LENGTH = 2, 4
_MIN_CORNER_DISTANCE = 3  # from an off-centre arm's axis to the end of the straight wall


def extend_with_arm(
    room: shapely.Polygon, zone_count: int, side: int, radius: int, flat_radius: int
) -> tuple[shapely.Polygon, int]:
    """Return `room` with an arm on `side`, and the arm's length. Raise NoFitError if none fits.

    The arm is shorter than the room behind it, so that the room's centre stays within the level.
    """
    max_offset = max(0, flat_radius - _MIN_CORNER_DISTANCE)
    for length in range(_MAX_LENGTH, _MIN_LENGTH - 1, -1):
        for offset in sorted(range(-max_offset, max_offset + 1), key=abs):
            offsets = offset - 1, offset + 1
            approach = compute_side_rect(side, offsets, (radius - length - 1, radius))
            if room.covers(approach.to_polygon()):
                arm = compute_side_rect(side, offsets, (radius, radius + length))
                extended = simplify_polygon(room | arm.to_polygon())
                split_zones(extended, zone_count)
                return extended, length
    raise NoFitError
