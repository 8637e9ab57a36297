"""Tools for a bot's author that need no server."""
