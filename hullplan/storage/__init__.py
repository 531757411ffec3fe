"""Reading and writing of site files, TOML and output directories."""
