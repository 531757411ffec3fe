"""Layout passes that several kinds of site share: corridors, openings, hull, zones, vents."""
