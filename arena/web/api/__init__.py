"""The HTTP API under /api: the unary calls of the protos, and uploads."""
