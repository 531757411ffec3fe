"""Validation of a user-defined room list, and inference of purposes, for every kind of site."""
