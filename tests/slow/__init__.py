"""Tests that take too long for the default run."""
