"""The checks of facilities: of the section, and of the sectors' battle maps."""
