"""The checks of an arena that is running: whether it answers, what ails it, and its runners."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from arena.client.calls import Client
from arena.client.connection import Connection, OwnConnection
from arena.common.errors import ArenaError, Denied, Unauthenticated
from arena.doctor.findings import Finding, ok, problem, warning
from arena.v1.arena_pb2 import GetArenaRequest
from arena.v1.runners_pb2 import ListRunnersRequest, ListRunnersResponse, Runner
from fishbot.channel import Target

_ANSWER_SECONDS = 3
_START_RUNNER = "ARENA_TOKEN=RUNNER-TOKEN arena runner --addr HOST:PORT"


class ArenaReport(NamedTuple):
    """The findings on an arena by check, and whether an arena answered on this machine."""

    findings: dict[str, list[Finding]]
    is_local: bool = False


def own_ports(connection: Connection) -> Collection[int] | None:
    """Return the ports that the data folder's arena holds, or None if it is not running."""
    endpoint = connection.folder.endpoint()
    if endpoint and connection.is_own(Target(f"unix:{endpoint.socket}")):
        return {endpoint.port, *endpoint.other_ports}
    return None


def check_arena(connection: Connection) -> ArenaReport:
    """Check the arena of --addr or of the data folder. No other address is tried."""
    if not connection.addr and own_ports(connection) is None:
        return ArenaReport({"arena": [ok("None is running in the data folder.")]})
    own = OwnConnection(token=connection.token, data=connection.data)
    with (connection if connection.addr else own).client() as client:
        try:
            found = {"arena": _check_server(client)}
            found["runners"] = _check_runners(client)
        except (Denied, Unauthenticated) as error:
            fix = f"ARENA_TOKEN=ADMIN-TOKEN arena doctor --addr {client.target.address}"
            lack = "The arena answers, but only the admin sees its problems and runners."
            found = {"arena": [warning(f"{lack} {error}", fix)]}
        except ArenaError as error:
            if "stands by" in str(error):
                standby = warning(str(error), "arena doctor --addr ACTIVE-HOST:PORT")
                return ArenaReport({"arena": [standby]}, client.target.is_local)
            silence = f"The arena does not answer within {_ANSWER_SECONDS} s. Start it again."
            message = silence if error.status == "DEADLINE_EXCEEDED" else str(error)
            return ArenaReport({"arena": [problem(message, "arena serve")]})
        return ArenaReport(found, client.target.is_local)


def _check_server(client: Client) -> list[Finding]:
    with client.translating():
        answer = client.arena.GetArena(GetArenaRequest(), _ANSWER_SECONDS, client.metadata)
    troubles = [problem(text, _command_in(text)) for text in answer.problems]
    version = answer.arena.server_version
    return [ok(f"Version {version} answers at {client.target.address}."), *troubles]


def _command_in(text: str) -> str | None:
    return found[1] if (found := re.search("`(arena [^`]+)`", text)) else None


def _check_runners(client: Client) -> list[Finding]:
    with client.translating():
        request = ListRunnersRequest(page_size=200)
        page = client.runners.ListRunners(request, _ANSWER_SECONDS, client.metadata)
    return _judge_runners(page)


def _judge_runners(page: ListRunnersResponse) -> list[Finding]:
    if not page.runners:
        if page.queue:
            return [
                problem("Submitted bots are waiting, and no runner is connected.", _START_RUNNER)
            ]
        return [warning("No runner is connected, so submitted bots cannot play.", _START_RUNNER)]
    unusable = warning if any(runner.cores for runner in page.runners) else problem
    connected = [
        unusable(f"{runner.name} takes no games. {runner.problem}", "ssh RUNNER-HOST arena doctor")
        if runner.problem
        else ok(
            f"{runner.name} is connected. Cores: {runner.cores}. Sandbox: {runner.sandbox}. "
            f"Rules: {runner.rules or 'python'}."
        )
        for runner in page.runners
    ]
    return [*connected, *_judge_packages([runner for runner in page.runners if runner.cores])]


def _judge_packages(runners: Sequence[Runner]) -> Iterator[Finding]:
    lacking = problem if all(runner.packages_problem for runner in runners) else warning
    for runner in runners:
        if runner.packages_problem:
            yield lacking(
                f"{runner.name} lacks the packages of --bot-packages, and takes no work that needs "
                f"what it lacks. {runner.packages_problem}",
                "arena runners",
            )
        elif runner.installing:
            yield ok(f"{runner.name} is installing the packages of --bot-packages.")
