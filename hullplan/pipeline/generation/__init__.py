"""Generation of a site from a brief, and regeneration of its parts."""
