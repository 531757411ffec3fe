"""Layout of a colony's main level and its outbuildings."""
