"""The JSON shape of the audit log's entries."""

from typing import Any

from arena.client.messages import iso_time
from arena.v1.staff_pb2 import AuditEntry


def audit_json(entry: AuditEntry) -> dict[str, Any]:
    """Return an entry of the audit log as JSON values."""
    return {
        "time": iso_time(entry.create_time),
        "who": entry.who,
        "action": entry.action,
        "details": dict(sorted(entry.details.items())),
    }
