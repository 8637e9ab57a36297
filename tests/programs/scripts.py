"""Stdio bots, written in Python so that a test can bend any one step."""

import sys
import textwrap

BOT = """\
import os, subprocess, sys, time
{load}
for line in sys.stdin:
    word, *rest = line.split()
    if word == "hello":
        {ready}
    elif word == "turn":
        id, action = rest[0], rest[6]
{think}
        {answer}
"""


def script(
    folder,
    load="",
    ready='print("ready", flush=True)',
    think="",
    answer='print("play", id, action, flush=True)',
):
    think = textwrap.indent(think, " " * 8)
    (folder / "lines.py").write_text(BOT.format(load=load, ready=ready, think=think, answer=answer))
    return f"stdio:{sys.executable} -E -S {folder / 'lines.py'}"
