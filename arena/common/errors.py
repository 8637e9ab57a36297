"""The errors that users can expect. Each message says what is wrong and what to do."""


class ArenaError(Exception):
    """`status` names the gRPC status code that it travels as."""

    status = "UNKNOWN"
    retryable = False
    """Whether waiting a moment is likely to cure it."""


class Invalid(ArenaError):
    status = "INVALID_ARGUMENT"


class NotFound(ArenaError):
    status = "NOT_FOUND"


class AlreadyExists(ArenaError):
    status = "ALREADY_EXISTS"


class WrongState(ArenaError):
    status = "FAILED_PRECONDITION"


class Unauthenticated(ArenaError):
    status = "UNAUTHENTICATED"


class Denied(ArenaError):
    status = "PERMISSION_DENIED"


class OverLimit(ArenaError):
    status = "RESOURCE_EXHAUSTED"


class TooFast(OverLimit):
    retryable = True


class TimedOut(ArenaError):
    status = "DEADLINE_EXCEEDED"


class Replaced(ArenaError):
    status = "ABORTED"


class Unavailable(ArenaError):
    status = "UNAVAILABLE"


class NotReady(Unavailable):
    retryable = True


class LeaseLost(Unavailable):
    """Another server has become the active one."""
