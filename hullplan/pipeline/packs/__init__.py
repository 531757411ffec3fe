"""Planning and writing of map packs."""
