"""`arena runner`, a gRPC client that plays an arena's submitted bots, each in a sandbox."""
