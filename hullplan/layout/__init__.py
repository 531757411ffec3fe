"""Conversion of a Programme into levels of spaces and openings. Corridors are placed first."""
