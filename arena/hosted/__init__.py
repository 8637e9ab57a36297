"""The server's side of submitted bots: their uploads, their versions, and the runners."""
