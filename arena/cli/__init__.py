"""The `arena` command. `commands.py` lists every subcommand with the module that holds it."""

import os

# gRPC reads this when it is first imported. Its own log lines would only repeat our errors.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
