"""`arena runner`: plays submitted bots for an arena, each in a sandbox. It is only a client."""
