"""The limits on a roster's rows, which the server checks and the roster reader keeps to."""

MOST_MEMBERS = 100
"""The rows of one bot."""
MOST_HEADING_BYTES = 8_000
"""All headings together, which are stored again for each bot."""
MOST_BOT_BYTES = 64_000
"""One bot's rows together with the headings."""
