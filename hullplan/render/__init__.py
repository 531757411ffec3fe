"""Convert a View to a Drawing, and a Drawing to SVG, PDF or pixels."""
