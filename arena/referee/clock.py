"""The clock that bots are timed by. It stands still while the event loop is stalled."""

import asyncio
import math
import time
from collections.abc import Callable
from typing import Protocol

from arena.common import metrics

_BEAT = 0.005
_MOST_A_BEAT = 0.007  # what goes beyond this between two beats is the arena's delay
_BUSY = 30  # turns a beat
_LAGGING = 0.025
_LONG_STALL = 3.0  # well under the time after which a bot gives its connection up for dead


class Alarm(Protocol):
    """Something with a deadline, in seconds on the clock."""

    deadline: float

    def ring(self) -> None:
        """Act on the deadline having passed."""


class Clock:
    """A clock that a heartbeat advances, ringing the alarms that are due.

    The heartbeat rests while no alarm is set.
    """

    def __init__(self, source: Callable[[], float] = time.monotonic) -> None:
        self._source = source
        self.on_long_stall: Callable[[float], None] = lambda seconds: None
        """Called with the length of a stall so long that bots may have given up."""
        self.turns = 0
        """How many turns were answered since the last beat."""
        self.is_busy = False
        self._loop = asyncio.get_running_loop()
        self._time = 0.0
        self._last_beat, self._last_date = source(), time.time()
        self._resting = True
        self._lag = 0.0
        self._alarms: set[Alarm] = set()
        self._earliest = math.inf

    @property
    def is_lagging(self) -> bool:
        """Whether the latest beats ran so late that no more games should start."""
        return self._lag > _LAGGING

    def read(self) -> tuple[float, float]:
        """Return the time of the clock's source and the clock's own time, in seconds."""
        real = self._source()
        if self._resting:
            self._resting, self._last_beat, self._last_date = False, real, time.time()
            self._loop.call_later(_BEAT, self._beat)
        return real, self._time + min(real - self._last_beat, _MOST_A_BEAT)

    def set(self, alarm: Alarm) -> None:
        """Ring the alarm at its deadline, which its owner may still put off."""
        self._alarms.add(alarm)
        if alarm.deadline < self._earliest:
            self._earliest = alarm.deadline

    def clear(self, alarm: Alarm) -> None:
        """Forget the alarm, if it is set."""
        self._alarms.discard(alarm)

    def _beat(self) -> None:
        real, now = self.read()
        late = max(0.0, real - self._last_beat - _BEAT)
        self._time, self._last_beat = now, real
        self.is_busy, self.turns = self.turns > _BUSY, 0
        self._lag += (late - self._lag) / 4
        metrics.LAG_SECONDS.observe(late)
        if self._alarms:
            self._loop.call_later(_BEAT, self._beat)
        else:
            self._resting, self._lag, self.is_busy = True, 0.0, False
        # Only the date shows that the whole machine was asleep.
        date = time.time()
        stall, self._last_date = max(late, date - self._last_date), date
        if stall > _LONG_STALL:
            self.on_long_stall(stall)
        elif self._time >= self._earliest:
            due = [alarm for alarm in self._alarms if alarm.deadline <= self._time]
            self._alarms.difference_update(due)
            self._earliest = min((alarm.deadline for alarm in self._alarms), default=math.inf)
            for alarm in due:
                alarm.ring()
