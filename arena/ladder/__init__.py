"""The ladders, which play rated games among the current versions when nothing else wants to."""
