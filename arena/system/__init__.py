"""What the server needs from its machine: child processes, a data folder and a Redis."""
