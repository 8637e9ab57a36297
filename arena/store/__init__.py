"""Functions that read and write all that the arena keeps in Redis. `keys` describes the layout."""
