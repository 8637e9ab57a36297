"""The pages on which a person plays, in an arena and without one."""
