"""`arena staff add`, `list` and `revoke`, and `arena audit`."""

from itertools import islice
from typing import Annotated

import typer

from arena.cli.options import Json, Limit, expand
from arena.cli.output import print_json, print_list, say
from arena.client.connection import Connection
from arena.client.staff import audit_json
from arena.v1 import staff_pb2 as pb

Member = Annotated[str, typer.Argument(metavar="NAME", help="The name that the audit log shows.")]


@expand
def add(name: Member, connection: Connection, json: Json = False) -> None:
    """Make a token for an assistant, who can run tournaments and manage the bots with it."""
    with connection.client() as client:
        made = client.call(client.staff.AddStaffMember, pb.AddStaffMemberRequest(name=name))
    if json:
        print_json({"name": made.name, "token": made.token})
    else:
        say(f"The token of {made.name} is {made.token}")
        say("It is shown only now. `arena login ADDRESS` asks for it and remembers it.")


@expand
def list_(connection: Connection, json: Json = False) -> None:
    """List the members of the staff."""
    with connection.client() as client:
        names = client.call(client.staff.ListStaffMembers, pb.ListStaffMembersRequest()).names
    rows = [{"name": name} for name in names]
    print_list(rows, json, ["name"], "There is no staff yet: `arena staff add NAME`.")


@expand
def revoke(name: Member, connection: Connection, json: Json = False) -> None:
    """End an assistant's token."""
    with connection.client() as client:
        client.call(client.staff.RevokeStaffMember, pb.RevokeStaffMemberRequest(name=name))
    if json:
        print_json({"name": name.lower(), "revoked": True})
    else:
        say(f"The token of {name.lower()} no longer works.")


@expand
def audit(
    connection: Connection,
    who: Annotated[str, typer.Option(metavar="NAME", help="Only this member's, or admin's.")] = "",
    limit: Limit = 50,
    json: Json = False,
) -> None:
    """Show what the admin and the staff have changed, newest first."""
    with connection.client() as client:
        pages = client.pages(client.staff.ListAuditEntries, pb.ListAuditEntriesRequest(who=who))
        entries = islice((entry for page in pages for entry in page.entries), limit or None)
        rows = [audit_json(entry) for entry in entries]
    if not json:
        for row in rows:
            row["details"] = "; ".join(f"{name}: {text}" for name, text in row["details"].items())
    print_list(rows, json, ["time", "who", "action", "details"], "The audit log has no entries.")
