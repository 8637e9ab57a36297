"""Bots as programs in any language: finding, building and running them, and the stdio bridge."""
