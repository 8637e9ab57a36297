"""Who may use the arena: the registered bots, everyone's tokens, and the rate limits."""
