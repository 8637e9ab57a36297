"""The page /tv, for an unattended screen. Each address is one scene, and names the next."""
