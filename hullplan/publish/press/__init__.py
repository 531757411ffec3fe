"""Convert finished pages to PDF editions, and validate the results (preflight)."""
