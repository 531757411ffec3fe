"""The building planner that colonies and sectors share: a corridor skeleton lined with suites."""
