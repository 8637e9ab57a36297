"""The typed gRPC client through which everything but the server reaches an arena."""
