"""A package, so that its file names cannot clash with those in tests/cli."""
