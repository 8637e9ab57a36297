"""The gRPC services: one thin module each, behind one gate."""
