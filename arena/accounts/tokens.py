"""Making tokens, and the hashes that are stored in their place."""

import hashlib
import secrets


def new_token() -> str:
    """Return a new random token."""
    return "fish_" + secrets.token_hex(24)


def hash_secret(secret: str) -> str:
    """Return the hash under which a token or another secret is stored."""
    return hashlib.sha256(secret.encode()).hexdigest()
