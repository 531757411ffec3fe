"""Output back ends that convert a Drawing to SVG, PDF or pixels, and the SVG reader."""
