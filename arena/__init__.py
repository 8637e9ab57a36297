"""Fish Arena: a tournament server for Hey, That's My Fish!

The public interfaces are the `arena` command, the protocol in `arena.v1` and the `fishbot` SDK.
Every other module here is internal.
"""

__version__ = "0.1.0"
