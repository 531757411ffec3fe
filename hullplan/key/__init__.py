"""The content of the referee's key, independent of any page or format."""
