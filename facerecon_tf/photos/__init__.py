"""Working on picture files."""
