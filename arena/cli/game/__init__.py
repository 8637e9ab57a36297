"""The `arena game` commands."""
