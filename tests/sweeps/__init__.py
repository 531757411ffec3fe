"""Scripts that check many generated sites. Run them with `python -m`."""
