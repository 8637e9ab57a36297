"""The flags with which `arena bot check`, `play` and `compare` apply a runner's conditions."""

from collections.abc import Sequence
from dataclasses import dataclass

from arena.cli.options import flag
from arena.common.settings import Millis, RunnerSettings
from arena.workshop.series import BotSpec

_USUAL = RunnerSettings()


@dataclass(frozen=True, slots=True)
class SandboxOptions:
    """Whether bots play in a runner's sandbox, and with how much memory."""

    sandbox: bool = flag(False, "Apply a runner's limits, and freeze bots off their turn.")
    bot_memory_mb: int = flag(
        _USUAL.bot_memory_mb, "The memory that your arena's runners allow.", min=128, max=2**20
    )

    def limits(self, start_time: Millis = _USUAL.start_time) -> RunnerSettings:
        """Return a runner's usual settings, with this memory and this time to start."""
        return RunnerSettings(bot_memory_mb=self.bot_memory_mb, start_time=start_time)

    def apply(
        self, bots: Sequence[str], specs: list[BotSpec], start_time: Millis = _USUAL.start_time
    ) -> list[BotSpec]:
        """Return the specs of these BOT arguments, which with --sandbox are those of copies."""
        if not self.sandbox:
            return specs
        from arena.workshop.sandbox_copies import sandboxed  # loading it would slow other games

        return sandboxed(bots, specs, self.limits(start_time))
