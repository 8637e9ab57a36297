"""Code that several packages share: errors, settings, metrics, logs, and checks on users' text."""
