"""How long a call is tried again, on a clock that the test moves."""

from contextlib import closing
from types import SimpleNamespace

import grpc
import pytest

from fishbot import retry
from fishbot.channel import Target


class Broken(grpc.RpcError):
    def code(self):
        return grpc.StatusCode.UNAVAILABLE

    def details(self):
        return "Socket closed"

    def trailing_metadata(self):
        return ()


def test_a_long_call_has_a_whole_takeover_from_its_first_failure(monkeypatch):
    now, starts = [0.0], []

    def sleep(seconds):
        now[0] += seconds

    def upload():
        starts.append(now[0])
        sleep(60 if len(starts) == 1 else 1)
        raise Broken

    monkeypatch.setattr(retry, "time", SimpleNamespace(monotonic=lambda: now[0], sleep=sleep))
    monkeypatch.setattr(retry, "active_first", lambda target: target)
    never_dialled = retry.RetryingChannel(Target("a.invalid:1,b.invalid:1"))
    with closing(never_dialled), pytest.raises(Broken):
        never_dialled.call_with_retry(upload, repeatable=True)
    assert 78 < starts[-1] < 81
