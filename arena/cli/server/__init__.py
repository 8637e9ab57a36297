"""The commands for operators, which run an arena's processes and look after it."""
