"""Binding a tournament to its seed without giving the seed away."""

import hashlib


def seed_hash(seed: int, salt: str) -> str:
    return hashlib.sha256(f"{seed}:{salt}".encode()).hexdigest()
