"""The hash that commits a tournament to its seed without giving the seed away."""

import hashlib


def seed_hash(seed: int, salt: str) -> str:
    """Return the hash to publish at the start, against which the seed can be checked at the end."""
    return hashlib.sha256(f"{seed}:{salt}".encode()).hexdigest()
