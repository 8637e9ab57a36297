"""`arena bot packages`, which lists what submitted bots can use."""

from collections.abc import Iterable
from typing import Any

from arena.cli.options import Json, expand
from arena.cli.output import print_json, print_table, say
from arena.client.connection import Connection
from arena.v1.submissions_pb2 import GetSoftwareRequest, Software


@expand
def packages(connection: Connection, json: Json = False) -> None:
    """List the Python packages and toolchains that submitted bots can use."""
    with connection.reader() as client:
        found = client.call(client.submissions.GetSoftware, GetSoftwareRequest())
    if json:
        print_json({"packages": _json(found.packages), "toolchains": _json(found.toolchains)})
        return
    _print("package", found.packages)
    say()
    _print("toolchain", found.toolchains)


def _json(software: Iterable[Software]) -> list[dict[str, Any]]:
    return [{"name": each.name, "versions": list(each.versions)} for each in software]


def _print(kind: str, software: Iterable[Software]) -> None:
    rows = [
        {kind: each.name, "version": " or ".join(each.versions) or "on no runner now"}
        for each in software
    ]
    print_table(rows, (kind, "version"), "No runner has named its toolchains.")
