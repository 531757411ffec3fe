"""Layout of the battle map of a link between the sectors of a facility."""
