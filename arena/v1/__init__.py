"""Code generated from proto/arena/v1 by `make proto`."""
