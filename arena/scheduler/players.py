"""The two places where a scheduler finds players."""

from dataclasses import dataclass

from arena.hosted.runner_pool import RunnerPool
from arena.hosted.versions import HostedVersions
from arena.referee.lobby import Lobby


@dataclass(frozen=True, slots=True)
class Players:
    """The outside bots that are connected, and the hosted versions with the runners for them."""

    lobby: Lobby
    versions: HostedVersions
    runner_pool: RunnerPool
