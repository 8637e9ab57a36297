"""Erasing a person from all that is stored.

A call only stores an `Erasure`. The next active server carries it out before it loads anything, so
nothing else writes meanwhile, and no copy in memory can bring a name back. Every step is safe to
repeat, and the `Erasure` is deleted in the last one, so a crash only delays it.
"""
