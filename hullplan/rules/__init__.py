"""Dice and tables that convert a Brief to a Programme. Rule numbers refer to docs/rules.md."""
