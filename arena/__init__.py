"""Fish Arena: a tournament server for Hey, That's My Fish!

The public interfaces are the `arena` command, the protocol in `arena.v1` and the `fishbot` SDK.
Every other module here is internal.
"""

import os

__version__ = "0.2.0"

# gRPC's fork handlers can abort a new child before its exec. They run for every subprocess on
# macOS, and for a bot's `multiprocessing` on Linux. This has to be set before gRPC is loaded.
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
