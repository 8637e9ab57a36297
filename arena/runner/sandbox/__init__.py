"""Sandboxes, in which an untrusted command can harm nothing and can be frozen at any moment."""
