"""Layout in which each vertical link has its own shaft, inside the two rooms that it joins.

It serves as-written ships, and room lists whose doorways the fitted layout cannot build.
"""
