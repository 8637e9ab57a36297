"""Plays authoritative games with connected bots. It knows nothing of storage."""
