"""The life cycle of `arena serve`: its process, its lease, and the wiring of its parts."""
