"""Reading and building of maps.toml projects."""
