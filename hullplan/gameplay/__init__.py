"""Content added to a finished layout for play: keycards, finds, ruin and routes."""
