"""Markova's benchmarks. Run them with ./dev bench."""
