"""Measures how often the 95% intervals hold the true rating, with real games of real bots."""
