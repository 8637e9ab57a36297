"""The arena's pages: a process of its own, which knows the server only as a gRPC client."""
