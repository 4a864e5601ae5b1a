"""The driver's part in the probe: it tells each worker where the letters to it are."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

from orebody.data.stored import StoredArray
from orebody.trees.disk.probes import Letters, Owners, Post, answer
from orebody.trees.disk.shards import Site

ID_BYTES = 4

Sent = Sequence[Sequence[Letters]]
"""Each slice's letters."""


class Delivery(NamedTuple):
    marked: list[StoredArray]
    """SPRINT's: all the marked rows, for every slice."""
    replies: list[Sequence[StoredArray]]
    """ScalParC's: for each block of each slice in turn, the answer of each owner."""
    n_bytes: int
    """That went from one worker to another."""


def deliver(owners: Owners, marked: Sent, asked: Sent, site: Site) -> Delivery:
    """With one owner, every slice builds the probe itself. With more, the owners answer now."""
    if owners.n == 1:
        rows = [letters.rows for letters in chain(*marked)]
        return Delivery(rows, [], ID_BYTES * sum(own.length for own in rows) * (len(marked) - 1))
    posts = [
        Post(owners.rows_of(owner), _to(owner, marked), _to(owner, asked))
        for owner in range(owners.n)
    ]
    answers = site.spread("Asking for the probe", partial(answer, site.room.folder), posts)
    n_bytes = ID_BYTES * (_n_away(marked) + _n_away(asked)) + _n_away(asked) // 8
    return Delivery([], list(zip(*answers, strict=True)), n_bytes)


def _to(owner: int, sent: Sent) -> list[StoredArray]:
    return [letters.to(owner) for letters in chain(*sent)]


def _n_away(sent: Sent) -> int:
    """How many rows went to another owner than the slice that sent them."""
    return sum(
        letters.rows.length - letters.to(part).length
        for part, own in enumerate(sent)
        for letters in own
    )
