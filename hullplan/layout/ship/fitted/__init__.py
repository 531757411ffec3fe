"""Layout that fits rooms into a hull, around a lobby whose shafts all vertical links share."""
