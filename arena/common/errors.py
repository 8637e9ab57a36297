"""The errors that users can expect. Each message says what is wrong and what to do."""


class ArenaError(Exception):
    """The base of all expected errors. `status` names the gRPC status code that carries it."""

    status = "UNKNOWN"
    retryable = False
    """Whether waiting a moment is likely to cure it."""


class Invalid(ArenaError):
    """The input is malformed or breaks a rule, so sending it again will not help."""

    status = "INVALID_ARGUMENT"


class NotFound(ArenaError):
    """The bot, game or other thing that was asked for does not exist, or has been deleted."""

    status = "NOT_FOUND"


class AlreadyExists(ArenaError):
    """The name that was asked for is already in use."""

    status = "ALREADY_EXISTS"


class WrongState(ArenaError):
    """The request is well formed, but cannot be carried out as things stand now."""

    status = "FAILED_PRECONDITION"


class Unauthenticated(ArenaError):
    """The call needs a token, and came with none or with one that is not valid."""

    status = "UNAUTHENTICATED"


class Denied(ArenaError):
    """The caller is not allowed to do this."""

    status = "PERMISSION_DENIED"


class OverLimit(ArenaError):
    """The request would exceed a quota or a limit on size."""

    status = "RESOURCE_EXHAUSTED"


class TooFast(OverLimit):
    """The caller has exceeded a rate limit, and can try again shortly."""

    retryable = True


class TimedOut(ArenaError):
    """Something did not happen within the time allowed for it."""

    status = "DEADLINE_EXCEEDED"


class Replaced(ArenaError):
    """A stream has been replaced by a newer one, or a watched game has been interrupted."""

    status = "ABORTED"


class Unavailable(ArenaError):
    """The server, or the Redis behind it, cannot be reached or used at present."""

    status = "UNAVAILABLE"


class NotReady(Unavailable):
    """The server is running but cannot serve the call yet, so the caller can try again shortly."""

    retryable = True


class LeaseLost(Unavailable):
    """This server may no longer write, because another is active or Redis has failed over."""
