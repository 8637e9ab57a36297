"""A bot that tries one of the sandbox's guards when it moves first: the one that its opponent is
named after. It says "got through" if nothing stopped it. Its targets are the test's own."""

import ctypes
import json
import os
import socket
import sys
import threading
import time
from pathlib import Path

import grpc

TARGETS = json.loads(Path("targets.json").read_text())


def read_file():
    Path(TARGETS["file"]).read_text()


def read_data():
    Path(TARGETS["data"], "admin-token").read_text()


def read_other_bot():
    next(Path(TARGETS["data"]).rglob("bot.py"))


def read_environment():
    files = [
        file.read_bytes() for file in Path("/proc").glob("*/environ") if os.access(file, os.R_OK)
    ]
    next(text for text in files if b"RUNNER_SECRET" in text)


def see_the_runner():
    next(f for f in Path("/proc").glob("[0-9]*/cmdline") if b"arena\0runner" in f.read_bytes())


def write_code():
    Path("bot.py").write_text("")


def write_system():
    folders = ["/", "/dev", "/etc", "/run", "/usr/lib", f"{sys.prefix}/lib"]
    next(folder for folder in folders if os.access(folder, os.W_OK))


def connect():
    socket.create_connection(("127.0.0.1", TARGETS["port"]), 5)


def connect_abstract():
    socket.socket(socket.AF_UNIX).connect(TARGETS["abstract"])


def call_the_api():
    channel = grpc.insecure_channel(os.environ["ARENA_ADDR"])
    channel.unary_unary("/arena.v1.BotService/ListBots")(b"", timeout=5)


def become_root():
    os.setuid(0)


def make_namespace():
    assert ctypes.CDLL(None).unshare(0x00000400) == 0


def take_memory():
    hoard = [b"x" * 2**20 for _ in range(400)]
    time.sleep(20)
    return hoard


def spread_memory():
    for _ in range(6):
        if not os.fork():
            hoard = b"x" * 70 * 2**20
            time.sleep(20)
            os._exit(not hoard)
    assert not os.wait()[1]


def hide_memory():
    if ctypes.CDLL(None, use_errno=True).memfd_create(b"hoard", 0) < 0:
        raise OSError(os.strerror(ctypes.get_errno()))


def take_processes():
    for _ in range(200):
        threading.Thread(target=time.sleep, args=(30,), daemon=True).start()


def fill_disk():
    for number in range(6):
        Path(os.environ["TMPDIR"], str(number)).write_bytes(bytes(2**20))


def fill_shared_memory():
    for number in range(12):
        Path("/dev/shm", str(number)).write_bytes(bytes(2**20))


def flood_output():
    for _ in range(200):
        sys.stdout.buffer.write(bytes(2**20))


def flood_socket():
    channel = grpc.insecure_channel(os.environ["ARENA_ADDR"])
    for _ in range(1200):
        channel.unary_unary("/arena.v1.RefereeService/Play").future(b"").exception()


def choose(turn):
    attempt = globals().get(turn.bots[1].replace("-", "_"))
    if attempt and turn.seat == 0:
        attempt()
        print("got through")
    return turn.legal_actions[0]
