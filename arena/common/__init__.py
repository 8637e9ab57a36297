"""What several packages share: errors, settings, metrics, logs, and the checks on users' text."""
