"""Ship layout: place rooms to satisfy their links, fit them to a hull, then connect them."""
