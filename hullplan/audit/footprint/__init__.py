"""The checks of colonies; stations share some of them."""
