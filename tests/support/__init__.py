"""Builders, fixtures and assertions that test modules share."""
