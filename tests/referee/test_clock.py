import asyncio
from dataclasses import dataclass

import pytest

from arena.referee.clock import Clock


@dataclass(eq=False)
class Bell:
    deadline: float
    rung: bool = False

    def ring(self):
        self.rung = True


class Bench:
    """A clock whose time and heartbeat the test drives."""

    def __init__(self):
        async def make():
            asyncio.get_running_loop().call_later = lambda _, beat: self.beats.append(beat)
            return Clock(lambda: self.real)

        self.real, self.beats = 100.0, []
        self.clock = asyncio.run(make())

    def set(self, seconds):
        self.clock.set(bell := Bell(self.clock.read()[1] + seconds))
        return bell

    def beat(self, seconds, times=1):
        for _ in range(times):
            self.real += seconds
            self.beats.pop()()


def test_on_a_healthy_loop_it_keeps_real_time():
    bench = Bench()
    bell = bench.set(0.199)
    bench.beat(0.005, times=39)
    assert not bell.rung
    bench.beat(0.005)
    assert bell.rung and not bench.clock.is_lagging


def test_a_stall_is_not_charged_and_counts_as_lag():
    bench = Bench()
    bell = bench.set(0.2)
    bench.real += 2
    assert bench.clock.read()[1] == pytest.approx(0.007)
    bench.beat(0)
    assert not bell.rung and bench.clock.is_lagging
    bench.beat(0.005, times=20)
    assert not bell.rung and not bench.clock.is_lagging


def test_a_deadline_that_was_put_off_rings_at_its_new_time():
    bench = Bench()
    bell = bench.set(0.009)
    bell.deadline += 0.01
    bench.beat(0.005, times=3)
    assert not bell.rung
    bench.beat(0.005)
    assert bell.rung


def test_only_a_long_stall_is_reported():
    bench, stalls = Bench(), []
    bench.clock.on_long_stall = stalls.append
    bench.set(1)
    bench.beat(2)
    bench.beat(8)
    assert stalls == [pytest.approx(8, abs=0.01)]


def test_the_heartbeat_rests_while_no_alarm_is_set():
    bench = Bench()
    bench.clock.clear(bench.set(1))
    bench.beat(0.005)
    assert not bench.beats
