"""Boxes, transforms, paths, polygons, grids and graphs, with no knowledge of sites."""
