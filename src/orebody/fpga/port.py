"""The port through which a host driver reaches its core."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

from orebody.fpga.words import NO_WORDS, Words

TILE_WORDS = 30_720
"""The words that the replay buffer holds, unless a port says otherwise."""


class Replay(Enum):
    REPLAY = "the words that are held"


REPLAY = Replay.REPLAY
Part = Words | Replay


class Cost(NamedTuple):
    """What a piece of work takes of the core's clock, and of the link both ways."""

    cycles: int
    link_bytes: int


class Port(ABC):
    """A core behind a replay buffer of `tile_words`. Both keep their state between calls.

    `cycles` runs from an exchange's first word in to its last word out. `link_bytes` counts what
    is held once, however often it is replayed.
    """

    def __init__(self, tile_words: int = TILE_WORDS) -> None:
        self.tile_words = tile_words
        self.cycles = self.link_bytes = 0

    @abstractmethod
    def hold(self, words: Words) -> None:
        """Put at most `tile_words` in the buffer, in place of what it held. The core sees none."""

    @abstractmethod
    def exchange(self, parts: Iterable[Part]) -> Words:
        """Send the parts back to back and then a `SYNC`. Returns what comes out before that.

        No part may hold a `SYNC` of its own.
        """


class LocalPort(Port):
    """A port whose buffer is an array. It counts the bytes of a link that needs no framing."""

    def __init__(self, word_bytes: int, tile_words: int = TILE_WORDS) -> None:
        super().__init__(tile_words)
        self._word_bytes, self._held = word_bytes, NO_WORDS

    def hold(self, words: Words) -> None:
        if len(words) > self.tile_words:
            raise ValueError(f"{len(words)} words do not fit a buffer of {self.tile_words}")
        self._held = words
        self.link_bytes += len(words) * self._word_bytes

    def exchange(self, parts: Iterable[Part]) -> Words:
        parts = list(parts)
        answers = self.run([self._held if part is REPLAY else part for part in parts])
        n_sent = sum(len(part) for part in parts if part is not REPLAY)
        self.link_bytes += (n_sent + len(answers) + 2) * self._word_bytes
        return answers

    @abstractmethod
    def run(self, parts: list[Words]) -> Words:
        """`exchange`, with the replays filled in."""
