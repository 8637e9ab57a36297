"""The referee, which plays authoritative games with connected bots. It stores nothing."""
