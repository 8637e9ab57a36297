"""The list of all checks. The slow ones run side by side."""

import asyncio

from arena.client.connection import Connection
from arena.common.settings import RunnerSettings, Settings
from arena.doctor import machine, running_arena, sandbox, storage
from arena.doctor.findings import Finding, ok


async def run_checks(
    settings: Settings, runner_settings: RunnerSettings, connection: Connection
) -> dict[str, list[Finding]]:
    """Return the findings of each check by its name, in the order in which to show them."""
    data = settings.data.expanduser().resolve()
    own_ports = running_arena.own_ports(connection)

    async def redis() -> list[Finding]:
        if settings.redis:
            return await storage.check_given_redis(settings.redis)
        in_use = own_ports is not None
        return await asyncio.to_thread(storage.check_own_redis, data / "redis", in_use)

    async def hosting() -> dict[str, list[Finding]]:
        if not settings.runner:
            return {"sandbox": [ok("With --no-runner, this machine needs none.")]}
        return await sandbox.check_hosting(runner_settings, data)

    on_redis, on_hosting, arena = await asyncio.gather(
        redis(), hosting(), asyncio.to_thread(running_arena.check_arena, connection)
    )
    # Only its own data folder says which ports an arena holds.
    presumed = (settings.port, settings.http_port, settings.metrics_port) if arena.is_local else ()
    held = own_ports or presumed
    return {
        "redis": on_redis,
        **on_hosting,
        "ports": list(machine.check_ports(settings, held)),
        "file limit": [machine.check_file_limit(settings)],
        "disk": [machine.check_disk(settings, data)],
        "rules": [machine.check_rules()],
        "time zone": [machine.check_time_zone()],
        **arena.findings,
    }
