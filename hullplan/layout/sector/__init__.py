"""Layout of one sector of a facility."""
