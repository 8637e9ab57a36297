"""The chaos run, which plays tournaments through faults and then audits the arena."""
