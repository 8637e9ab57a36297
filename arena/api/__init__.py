"""The gRPC services. A handler only translates between its messages and a use case."""
