"""The `arena tournament` commands."""
