"""The console at /admin, in which the staff do their everyday work."""
