"""The standard health service. The library's own lets a watcher that does not read block it."""

import asyncio
from collections.abc import AsyncIterator, Collection
from typing import Any

import grpc
from grpc_health.v1 import health_pb2_grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse

NAME = "grpc.health.v1.Health"
_MOST_WATCHERS = 1024
_LONGEST_NAME = 200


class Health(health_pb2_grpc.HealthServicer):
    """Reports one status for the server and all its services."""

    def __init__(self, services: Collection[str]) -> None:
        self._services = {"", *services}
        self._status: Any = HealthCheckResponse.NOT_SERVING
        self._watchers: set[asyncio.Event] = set()

    def report(self, serving: bool) -> None:
        """Set the status, and tell the watchers if it has changed."""
        status = HealthCheckResponse.SERVING if serving else HealthCheckResponse.NOT_SERVING
        if status != self._status:
            self._status = status
            for watcher in self._watchers:
                watcher.set()

    async def Check(self, request: HealthCheckRequest, context: Any) -> HealthCheckResponse:
        """Return the status now."""
        if request.service not in self._services:
            await context.abort(grpc.StatusCode.NOT_FOUND, "There is no such service.")
        return HealthCheckResponse(status=self._status)

    async def Watch(
        self, request: HealthCheckRequest, context: Any
    ) -> AsyncIterator[HealthCheckResponse]:
        """Yield the status now and after each change."""
        if len(self._watchers) >= _MOST_WATCHERS or request.ByteSize() > _LONGEST_NAME:
            await context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "Use Check instead.")
        known = request.service in self._services
        self._watchers.add(changed := asyncio.Event())
        try:
            while True:
                changed.clear()
                status = self._status if known else HealthCheckResponse.SERVICE_UNKNOWN
                yield HealthCheckResponse(status=status)
                await changed.wait()
        finally:
            self._watchers.discard(changed)
