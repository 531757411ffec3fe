"""The surroundings of a building: terrain, scenery and stars."""
