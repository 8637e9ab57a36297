"""The checks of --webhook and --webhook-secret. Both are secrets, so no message repeats them."""

import base64
import re
from contextlib import suppress
from urllib.parse import urlsplit

from arena.common.errors import Invalid

SECRET_PREFIX = "whsec_"


def check_url(url: str) -> None:
    """Raise Invalid unless events can be posted to this URL."""
    with suppress(ValueError):
        parts = urlsplit(url)
        is_http = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        if is_http and "@" not in parts.netloc and re.fullmatch("[!-~]{1,2000}", url):
            return
    raise Invalid(
        "--webhook takes an http:// or https:// URL of at most 2,000 ASCII characters, "
        "with no spaces and no user name."
    )


def signing_key(secret: str) -> bytes:
    """Return the key in a Standard Webhooks secret, or raise Invalid."""
    with suppress(ValueError):
        key = base64.b64decode(secret.strip().removeprefix(SECRET_PREFIX), validate=True)
        if 24 <= len(key) <= 64:
            return key
    raise Invalid(
        "The webhook's secret must be whsec_ and then 24 to 64 bytes in base64. "
        "`echo whsec_$(openssl rand -base64 32)` makes one."
    )
