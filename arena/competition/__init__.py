"""Pairings, standings and ratings, as pure logic with no clock, network or storage."""
