"""TLS certificates for tests, each signed by a new authority of its own."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import trustme


@dataclass(frozen=True)
class Certificate:
    """The PEM files of a server's certificate chain, its key, and the authority that signed it."""

    authority: Path
    chain: Path
    key: Path

    @classmethod
    def issue(cls, folder: Path, *addresses: str) -> Self:
        """Write a new certificate for these addresses into the folder, and return its files."""
        folder.mkdir(parents=True, exist_ok=True)
        files = cls(folder / "authority.pem", folder / "chain.pem", folder / "key.pem")
        issued = (authority := trustme.CA()).issue_cert(*addresses)
        authority.cert_pem.write_to_path(files.authority)
        issued.cert_chain_pems[0].write_to_path(files.chain)
        issued.private_key_pem.write_to_path(files.key)
        return files
