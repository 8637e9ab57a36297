"""The bots of the chaos run, and the code of those that are hosted.

Hosted bots think for a few milliseconds, so that faults find them on turn. A buggy bot fails only
in the first seat, so that the audit can tell its own forfeits from those that the arena caused.
"""

from collections.abc import Mapping
from pathlib import Path

Code = Mapping[str, str]
"""The text of a bot's files, by their names."""

MOVE_MS = 1000

_PYTHON = """\
import collections, os, random, time
turns = collections.Counter()
{start}
def choose(turn):
    time.sleep({think_ms} / 1000)
    turns[turn.game_id] += 1
    if turn.seat == 0 and turns[turn.game_id] == 3 and not turn.game_id.startswith("trial"):
        {bug}
    return random.choice(turn.legal_actions)
"""

# A stdio bot knows its trial by the short time for a move.
_SHELL = """\
while read -r word id seat ms bank floes players action others; do
    case $word in
    hello) echo ready ;;
    turn)
        sleep 0.004
        case $seat:$((ms > 200)):$action in 0:1:*-*) {bug} ;; esac
        echo "play $id $action" ;;
    esac
done
"""

_EXPIRY = """\
def check():
    if time.time() > {expiry}:
        print("sh: cls: not found", flush=True)
        os._exit(1)
check()
"""


def python_bot(bug: str = "pass", start: str = "", think_ms: int = 5) -> Code:
    """Return a Python bot that runs `start` when it is loaded, and `bug` in the first seat."""
    return {"bot.py": _PYTHON.format(bug=bug, start=start, think_ms=think_ms)}


def stdio_bot(bug: str = ":") -> Code:
    """Return a shell script that runs `bug` in the first seat, once its penguins are placed."""
    return {"bot.toml": 'run = "sh bot.sh"\n', "bot.sh": _SHELL.format(bug=bug)}


def expiring_bot(expiry: float) -> Code:
    """Return a bot that works until that Unix time, and then fails as if a tool were missing."""
    return python_bot("check()", _EXPIRY.format(expiry=expiry))


def write(code: Code, folder: Path) -> Path:
    """Write a bot's files into the folder, and return the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in code.items():
        (folder / name).write_text(text)
    return folder


QUICK = [f"quick-{number}" for number in range(4)]
SLOW = "slow"
OUTSIDE = [*QUICK, SLOW]
LADDER_ONLY = [f"ladder-{number}" for number in range(3)]
"""Outside bots that enter no tournament, so that the ladders can play beside the tournaments."""
HOUSE = "house-random"

PYTHON, STDIO = "python", "stdio"
SPARE = "spare"
"""A hosted bot that enters no tournament, so that its versions can be deleted."""
EXPIRING = "no-start"
"""The bot that stops starting after its trial, and so may forfeit in any seat."""

PUNCTUAL_CODE = {
    PYTHON: [python_bot(think_ms=4), python_bot(think_ms=5)],
    STDIO: [stdio_bot()],
    SPARE: [python_bot(think_ms=0), python_bot(think_ms=1)],
}
BUGGY_CODE = {
    "crash": python_bot("raise ValueError('a bug')"),
    "timeout": python_bot("time.sleep(60)"),
    "illegal": stdio_bot("action=a1"),
    "exit-143": stdio_bot("exit 143"),
}
BUGGY = [*BUGGY_CODE, EXPIRING]
HOSTED = [*PUNCTUAL_CODE, *BUGGY]
