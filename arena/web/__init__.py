"""The arena's web pages, served by a process that knows the server only as a gRPC client."""
