"""One signed POST to the webhook's URL, in the form of Standard Webhooks."""

import asyncio
import base64
import hmac
import secrets
import ssl
import threading
import time
import urllib.request
from concurrent.futures import Future
from dataclasses import dataclass, field
from http.client import HTTPException
from urllib.parse import urlsplit

from arena import __version__
from arena.common.settings import Settings
from arena.common.webhook_settings import SECRET_PREFIX, signing_key
from arena.system.data_folder import read_secret, write_secret
from fishbot.channel import is_loopback

_ANSWER_SECONDS = 15


@dataclass(frozen=True, slots=True)
class Failure:
    """Why an event was not delivered."""

    why: str
    """A few words for the log, which never hold any part of the URL."""
    status: int = 0
    retry_after: int = 0
    """The seconds that the receiver has asked the arena to wait."""


@dataclass(frozen=True, slots=True)
class Receiver:
    """The URL that events are posted to, and the key that signs them."""

    url: str = field(repr=False)
    key: bytes = field(repr=False)

    @staticmethod
    def of(settings: Settings) -> "Receiver | None":
        """Return the receiver of --webhook, if any. Its secret is made if there is none yet."""
        if not settings.webhook:
            return None
        file = settings.data.expanduser() / "webhook-secret"
        if not (secret := settings.webhook_secret or read_secret(file)):
            secret = SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
            write_secret(file, secret)
        return Receiver(settings.webhook, signing_key(secret))

    async def post(self, id: str, body: bytes) -> Failure | None:
        """Post an event, and return why that failed, if it did."""
        outcome: Future[Failure | None] = Future()
        outcome.set_running_or_notify_cancel()
        # A pool's thread would keep a stopping server waiting for a slow receiver.
        work = lambda: outcome.set_result(self._post(id, body))  # noqa: E731
        threading.Thread(target=work, daemon=True).start()
        try:
            return await asyncio.wait_for(asyncio.wrap_future(outcome), _ANSWER_SECONDS)
        except TimeoutError:
            return Failure(f"no answer within {_ANSWER_SECONDS} s")

    def _post(self, id: str, body: bytes) -> Failure | None:
        seconds = str(int(time.time()))
        signature = hmac.digest(self.key, f"{id}.{seconds}.".encode() + body, "sha256")
        headers = {
            "content-type": "application/json",
            "user-agent": f"fish-arena/{__version__}",
            "webhook-id": id,
            "webhook-timestamp": seconds,
            "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
        }
        try:
            request = urllib.request.Request(self.url, body, headers)
            with self._opener().open(request, timeout=_ANSWER_SECONDS) as response:
                status, wait = response.status, response.headers.get("retry-after", "")
        except (OSError, HTTPException, ValueError) as error:
            return Failure(_cause(error))
        if 200 <= status < 300:
            return None
        return Failure(f"HTTP {status}", status, int(wait[:9]) if wait.isdecimal() else 0)

    def _opener(self) -> urllib.request.OpenerDirector:
        """Return an opener that follows no redirect, and takes no status for an exception."""
        opener, is_local = (
            urllib.request.OpenerDirector(),
            is_loopback(urlsplit(self.url).hostname or ""),
        )
        opener.add_handler(urllib.request.ProxyHandler({} if is_local else None))
        opener.add_handler(urllib.request.HTTPHandler())
        opener.add_handler(urllib.request.HTTPSHandler())
        opener.add_handler(urllib.request.UnknownHandler())
        return opener


def _cause(error: BaseException) -> str:
    """Return the kind of an error. Its own words can hold the URL or its host."""
    if isinstance(reason := getattr(error, "reason", None), BaseException):
        error = reason
    if isinstance(error, ssl.SSLError):
        return f"TLS failed: {error.reason}"
    return getattr(error, "strerror", None) or type(error).__name__
