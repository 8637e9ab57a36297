"""Posting the arena's news to the organiser's webhook."""
