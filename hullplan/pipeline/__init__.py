"""Orchestration of generation, map packs, projects, output formats and worker processes."""
