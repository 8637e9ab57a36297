"""The settings that `arena serve` and `arena web` hand to the site."""

import json
import os
from dataclasses import asdict, dataclass, field
from typing import Self

from arena.common.settings import (
    Settings,
    parse_allowed_hosts,
    parse_base_path,
    parse_trusted_proxies,
    setting,
)

_VARIABLE = "ARENA_SITE_SETTINGS"


@dataclass(frozen=True, slots=True)
class HttpOptions:
    """The flags that say where the pages are served, and behind which proxies."""

    http_host: str = setting("127.0.0.1", "The address to serve pages on.", metavar="HOST")
    http_port: int = setting(8080, "The pages' port; 0 picks a free one.", min=0, max=65535)
    base_path: str | None = setting(
        None, "Serve the pages under this path, such as /fish.", metavar="PATH"
    )
    allowed_hosts: str | None = setting(
        None,
        "Names besides localhost under which pages on loopback may be opened.",
        metavar="NAME,NAME",
    )
    trusted_proxies: str | None = setting(
        None,
        "The addresses or networks of the reverse proxies in front. Their X-Forwarded-For and "
        "X-Forwarded-Proto are believed.",
        metavar="IP,IP",
    )
    web_token: str | None = setting(
        None,
        "The server's --web-token, so that its limits apply to each visitor. "
        "Safer as ARENA_WEB_TOKEN.",
        metavar="TOKEN",
    )

    def __post_init__(self) -> None:
        Settings(web_token=self.web_token)  # which checks it
        parse_trusted_proxies(self.trusted_proxies)
        parse_base_path(self.base_path)
        parse_allowed_hosts(self.allowed_hosts)


@dataclass(frozen=True, slots=True)
class SiteSettings:
    """How visitors reach the site. Each field is the checked value of the flag of that name."""

    base_path: str = ""
    trusted_proxies: str | None = None
    allowed_hosts: str | None = None
    web_token: str | None = field(default=None, repr=False)

    @classmethod
    def of(cls, flags: Settings | HttpOptions) -> Self:
        """Return the site's part of the flags of `arena serve` or `arena web`."""
        return cls(
            parse_base_path(flags.base_path),
            flags.trusted_proxies,
            flags.allowed_hosts,
            flags.web_token,
        )

    def environment(self) -> dict[str, str]:
        """Return the variables that hand these settings to a child process."""
        return {_VARIABLE: json.dumps(asdict(self))}

    @classmethod
    def inherited(cls) -> Self:
        """Return the settings that the parent process has handed over, or else the defaults."""
        return cls(**json.loads(os.environ.get(_VARIABLE, "{}")))
