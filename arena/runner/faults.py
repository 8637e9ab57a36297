"""A bot's own failures, told so that its author can act on them."""

import re

_MISSING = re.compile(
    r"^(?:/bin/)?sh: (?:(?:line )?\d+: )?(?:exec: )?([\w.+-]+): .*not found$", re.M
)


class BotFault(Exception):
    """Whatever else stops a job is the runner's fault."""


def explain(what: str, command: str, output: str, advice: str = "") -> str:
    lines = [what, f"Command: {command.strip()}", *shown(output)]
    if missing := _MISSING.search(re.sub(r"(?m)^\s+", "", output)):
        advice = (
            f"This runner has no `{missing[1]}`. Ask the organiser to install it, or build a "
            "program that does not need it and send that with `arena bot submit --build`."
        )
    return "\n".join([*lines, advice]).rstrip()


def shown(output: str) -> list[str]:
    lines = [f"  {line[:500]}" for line in output[-6000:].split("\n")[-60:]]
    return ["Its output:", *lines] if output else ["It printed nothing."]
