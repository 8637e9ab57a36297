"""Measurements of the real arena: `make bench` and `make chaos`."""
