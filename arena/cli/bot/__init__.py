"""The `arena bot` commands."""
