"""Division of rooms into compartments by thin walls, and the furnishing of each."""
