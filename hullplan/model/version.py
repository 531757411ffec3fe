"""The package version. A constant, because importlib.metadata is slow to import."""

VERSION = "0.2.0"
