"""The rolls of colonies and stations (C1 to C26)."""
