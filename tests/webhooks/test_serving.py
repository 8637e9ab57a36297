"""`arena serve --webhook`, with a receiver that checks signatures as any other would."""

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from tests.rig import wait_for
from tests.rig.webhook import MockReceiver

PAIR = ["house-random", "house-greedy"]


@pytest.mark.long
def test_an_event_outlasts_a_silent_receiver_and_a_crash_but_not_a_restore(new_arena, stack):
    mock = stack.enter_context(MockReceiver())
    flags = "--house-bots", f"--webhook={mock.url}", "--log-level=debug"
    arena = new_arena(*flags)
    mock.answering.clear()
    arena.finish(first := arena.create(PAIR))
    wait_for(lambda: mock.posts)
    arena.finish(second := arena.create(PAIR))  # while the receiver keeps the server waiting
    arena.kill()
    mock.answering.set()
    arena.start()
    wait_for(lambda: mock.events[-1]["data"]["tournament"] == second)
    *attempts, last = mock.events
    assert len(attempts) > 1 and all(event == attempts[0] for event in attempts)
    assert (attempts[0]["data"]["tournament"], attempts[0]["id"] != last["id"]) == (first, True)

    secret, post = arena.data / "webhook-secret", mock.posts[-1]
    assert secret.stat().st_mode & 0o077 == 0
    verifier = Webhook(secret.read_text().strip())
    assert verifier.verify(post.body, post.headers)["id"] == post.headers["webhook-id"]
    with pytest.raises(WebhookVerificationError):
        verifier.verify(post.body + b" ", post.headers)
    assert "secret-path" not in arena.log()

    backup = arena.backup()
    arena.kill()
    mock.posts.clear()
    restored = new_arena(*flags)
    restored.restore(backup)
    restored.finish(third := restored.create(PAIR))
    assert wait_for(lambda: mock.events)[0]["data"]["tournament"] == third
