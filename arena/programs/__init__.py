"""Bots as programs in any language: finding, building and running them, and their pipes."""
