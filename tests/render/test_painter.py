"""The theme painter, the raster blur and the table of figure renderers."""

import numpy as np
import pytest

from hullplan.model.figure import Figure
from hullplan.render.figures import FIGURE_RENDERERS
from hullplan.render.painter import ThemePainter
from hullplan.render.plan.canvas import RasterCanvas
from hullplan.themes import load_theme
from hullplan.themes.loader import BUILT_IN_THEMES


def test_every_figure_type_has_a_renderer():
    figure_types = {
        cls for cls in Figure.__subclasses__() if cls.__module__.startswith("hullplan.")
    }

    assert set(FIGURE_RENDERERS) == figure_types


@pytest.mark.parametrize("theme_name", BUILT_IN_THEMES)
def test_figure_colours_are_in_the_palette(theme_name):
    painter = ThemePainter(load_theme(theme_name))
    colours = {*painter.section_colours, painter.outline_colour, painter.get_role_colour("metal")}

    assert colours <= set(painter.theme.palette)


def test_lamp_has_a_halo_in_a_painted_theme_and_an_outline_in_a_line_theme():
    *halo, disc = ThemePainter(load_theme("deck")).paint_lamp("alert", (0, 0), 1, 0.1)
    (line_disc,) = ThemePainter(load_theme("ink")).paint_lamp("alert", (0, 0), 1, 0.1)

    assert halo and all(shape.paint.opacity < 1 for shape in halo)
    assert disc.paint.stroke is None
    assert (line_disc.paint.stroke, line_disc.paint.width) == ("ink", 0.1)


@pytest.mark.parametrize("radius", [0.1, 0.5, 2])
def test_blur_softens_an_edge_within_about_its_radius(radius):
    canvas = RasterCanvas((12, 3))
    plane = canvas.create_plane()
    plane[:, 6 * canvas.scale :] = 1

    blurred = canvas.blur(plane, radius)

    assert (blurred.shape, blurred.dtype) == (plane.shape, np.float32)
    distances = abs(canvas.x[0] - 6)
    changes = abs(blurred - plane)
    assert changes[:, distances < radius / 2].min() > 0.1
    assert changes[:, distances > radius * 1.1 + 0.1].max() < 1e-4  # also at the frame's edges
