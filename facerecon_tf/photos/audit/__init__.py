"""Checking a redacted photo against its own original, before it is published."""
