"""What the arena needs from its machine: child processes, cores, a data folder and a Redis."""
