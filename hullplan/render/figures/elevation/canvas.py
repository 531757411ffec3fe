"""The list of items that the parts of an elevation are drawn into. Lengths are squares."""

from hullplan.geometry.paths import Path, transform_path
from hullplan.geometry.points import Point
from hullplan.geometry.transforms import create_placement_matrix
from hullplan.model.symbol import PaintRole
from hullplan.render.drawing import Item, Paint, Shape
from hullplan.render.painter import ThemePainter

HEAVY_WEIGHT, FINE_WEIGHT = 1.0, 0.42  # fractions of the canvas's line width


class ElevationCanvas:
    """Collects painted items and their silhouette. Each `weight` multiplies `line_width`."""

    def __init__(self, painter: ThemePainter, line_width: float) -> None:
        self.painter, self.line_width = painter, line_width
        self.items: list[Item] = []
        self.occluders: list[Path] = []  # the solid shapes, which haze is drawn over

    def draw_solid(self, role: PaintRole, path: Path, weight: float = HEAVY_WEIGHT) -> None:
        """Draw a filled shape and record it as an occluder."""
        self.occluders.append(path)
        self.draw_patch(role, path, weight)

    def draw_patch(self, role: PaintRole, path: Path, weight: float = FINE_WEIGHT) -> None:
        self.items += self.painter.paint_outlined(role, path, weight * self.line_width)

    def draw_line(self, path: Path, weight: float = FINE_WEIGHT) -> None:
        self.items += self.painter.paint_line(path, weight * self.line_width)

    def draw_strut(self, path: Path, weight: float = HEAVY_WEIGHT) -> None:
        self.items += self.painter.paint_strut(path, weight * self.line_width)

    def draw_shading(self, path: Path, strength: float) -> None:
        self.items += self.painter.paint_shading(path, strength)

    def draw_lamp(self, role: PaintRole, x: float, y: float, radius: float) -> None:
        self.items += self.painter.paint_lamp(role, (x, y), radius, FINE_WEIGHT * self.line_width)

    def draw_lift_cars(self, path: Path) -> None:
        width = FINE_WEIGHT * self.line_width
        self.items.append(
            Shape(path, Paint(fill="accent", stroke=self.painter.outline_colour, width=width))
        )


def place_path(
    path: Path, position: Point, x_sign: float = 1, rotation_degrees: float = 0, scale: float = 1
) -> Path:
    """Return `path` scaled, rotated, mirrored if `x_sign` is -1, then moved to `position`."""
    matrix = create_placement_matrix(position, rotation_degrees * x_sign, scale, mirror=x_sign < 0)
    return transform_path(path, matrix)
