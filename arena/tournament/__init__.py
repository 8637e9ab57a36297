"""A tournament as the protocol describes it: its spec, entrants, plan and score. It does no I/O."""
