"""Bots that speak the protocol directly, so that a test decides every frame."""

import queue
import threading
from collections import deque

import grpc

from arena.v1 import referee_pb2 as pb
from arena.v1.referee_pb2_grpc import RefereeServiceStub
from fishbot.channel import Target, authorization


class WireBot:
    def __init__(self, address, name, token, say_hello=True, seconds=170, **hello):
        self.name, self.token = name, token
        self.games_at_once = self.most_games_at_once = self.games_ended = 0
        self.channel = Target(address).channel()
        self._outgoing = queue.SimpleQueue()
        self._unread = {"starts": deque(), "turns": deque(), "ends": deque(), "notices": deque()}
        self.stream = RefereeServiceStub(self.channel).Play(
            iter(self._outgoing.get, None), metadata=authorization(token), timeout=seconds
        )
        if say_hello:
            self.send(hello=pb.Hello(**hello))
            self.welcome = self.read().welcome

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.stream.cancel()
        self._outgoing.put(None)
        self.channel.close()

    def send(self, **fields):
        self._outgoing.put(pb.PlayRequest(**fields))

    def reply(self, turn, **fields):
        fields = {"turn_id": turn.id, "action": turn.legal_actions[0], **fields}
        self.send(replies=[pb.Reply(**fields)])

    def read(self):
        self.frame = next(self.stream)
        for kind, unread in self._unread.items():
            unread.extend(getattr(self.frame, kind))
        self.games_at_once += len(self.frame.starts) - len(self.frame.ends)
        self.games_ended += len(self.frame.ends)
        self.most_games_at_once = max(self.most_games_at_once, self.games_at_once)
        return self.frame

    def next(self, kind):
        while not self._unread[kind]:
            self.read()
        return self._unread[kind].popleft()

    def play_out(self):
        """Answer turns until a game ends, and return its end."""
        while not self._unread["ends"]:
            if self._unread["turns"]:
                self.reply(self.next("turns"))
            else:
                self.read()
        return self.next("ends")

    def play_on(self, answer=None):
        """Answer every turn from now on, in the background."""

        def work():
            try:
                while True:
                    (answer or WireBot.reply)(self, self.next("turns"))
            except (grpc.RpcError, StopIteration):
                pass

        threading.Thread(target=work, daemon=True).start()
        return self

    def ending(self):
        """The status with which the stream ends."""
        try:
            while True:
                self.read()
        except (grpc.RpcError, StopIteration):
            return self.stream.code().name, self.stream.details()
