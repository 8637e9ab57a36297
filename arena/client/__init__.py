"""The gRPC client of an arena, and all else that the CLI and the pages share.

`calls` and `connection` reach the server. Each resource, such as `bots` or `games`, has a module
with its common calls and its JSON shapes, whose keys are a public interface.
"""
