"""Flags, printing and exit status. Commands import their work when they run, to start quickly."""
