"""Floor levels, columns and cover in large rooms."""
