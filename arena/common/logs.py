"""The server's log on standard error, as text or as one JSON object a line."""

import json
import logging
from datetime import UTC, datetime

from arena.common.settings import LogFormat, LogLevel
from arena.common.text import escape_controls

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime"}


class _Formatter(logging.Formatter):
    """Formats a log record as text or JSON. Whatever a call passes as `extra` becomes fields."""

    def __init__(self, style: LogFormat) -> None:
        super().__init__()
        self._as_json = style is LogFormat.JSON

    def format(self, record: logging.LogRecord) -> str:
        """Return the record as one line. In text, a traceback follows on lines of its own."""
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        level, message = record.levelname.lower(), record.getMessage()
        fields = {key: value for key, value in vars(record).items() if key not in _STANDARD}
        trace = {"traceback": self.formatException(record.exc_info)} if record.exc_info else {}
        if self._as_json:
            line = {"time": time, "level": level, "message": message, **fields, **trace}
            return json.dumps(line, default=str)
        pairs = (f"{key}={json.dumps(value, default=str)}" for key, value in fields.items())
        return "\n".join(
            [" ".join([time, level, escape_controls(message), *pairs]), *trace.values()]
        )


def configure(style: LogFormat, level: LogLevel) -> None:
    """Send all logging to standard error: the arena's from `level` up, libraries' from warnings."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(style))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("arena").setLevel(level.upper())
