"""The list store on disk. Each step is a task for each slice, which any worker can do, or redo.

A task reads a node's files, and writes its children's. The driver sees only where they are,
histograms, count matrices, proposed splits and finished subtrees.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice
from typing import Any

from orebody.data.stored import StoredArray, discard
from orebody.runtime.job import on_thread
from orebody.trees.disk import probes, scans, splits, subtrees
from orebody.trees.disk.presort import Presorted
from orebody.trees.disk.runs import Run, Span
from orebody.trees.disk.shards import Site
from orebody.trees.disk.tending import Tender
from orebody.trees.draft import Draft
from orebody.trees.probe import probe_words
from orebody.trees.schema import Rules
from orebody.trees.sprint import SUBTREES_PER_THREAD
from orebody.trees.steps import Family, Marked, Proposal, Shoot, Tally


class DiskStore:
    """Slices in files. It is a `levels.Store`, and a node has a `Span` in each slice.

    Attributes:
        bytes_exchanged: What the levels sent from one slice's worker to another's.
        probe_bytes: The largest probe that a worker builds.
    """

    def __init__(
        self, presorted: Presorted, rules: Rules, algorithm: str, tender: Tender, site: Site
    ) -> None:
        schema, room = presorted.schema, site.room
        self._scheme = scans.Scheme(schema, rules, room.folder, room.block)
        self._root, self._tender, self._site = presorted.spans, tender, site
        self._parts = range(len(self._root))
        self._owners = probes.Owners.of(
            len(self._parts) if algorithm == "scalparc" else 1, schema.n_rows
        )
        self._tallies: dict[Shoot, Sequence[Tally]] = {}
        self.bytes_exchanged, self._depth = 0, 0
        self.probe_bytes = 8 * probe_words(len(self._owners.rows_of(0)))

    def root(self) -> list[Span]:
        return self._root

    def is_large(self, shoot: Shoot) -> bool:
        """A node that fits is split for a few levels more, if it would leave workers idle."""
        schema, n = self._scheme.schema, len(self._parts)
        if subtrees.bytes_to_finish(schema, shoot.spans) > self._site.room.memory:
            return True
        is_much = shoot.rows * SUBTREES_PER_THREAD * n > schema.n_rows
        return n > 1 and is_much and shoot.depth < 2 * n.bit_length() + 4

    def tally(self, shoots: list[Shoot]) -> list[Sequence[Tally]]:
        """Children were tallied as they were written, so only the root has to be read."""
        if shoots[0].depth == 0:
            self._tallies = {shoots[0]: self._spread(scans.tally_span, self._root)}
        found = [self._tallies[shoot] for shoot in shoots]
        self._count(tally.nbytes for tallies in found for tally in tallies[1:])
        return found

    def scan(self, level: list[Shoot]) -> list[tuple[Proposal, ...]]:
        self._depth = level[0].depth
        tasks = [
            [scans.Scan(s.counts, s.spans[p].lists, s.histograms[p], *s.around(p)) for s in level]
            for p in self._parts
        ]
        self._count(scan.before.nbytes + scan.after.nbytes for task in tasks[1:] for scan in task)
        return list(zip(*self._spread(scans.scan_slice, tasks), strict=True))

    def mark(self, level: list[Shoot]) -> list[list[Marked]]:
        tasks = [[_marking(shoot, part) for shoot in level] for part in self._parts]
        by_slice = self._spread(splits.mark_slice, tasks, self._owners)
        self._mails: list[tuple[splits.Mail, ...]] = list(zip(*by_slice, strict=True))
        return [[mail.found for mail in mails] for mails in self._mails]

    def partition(self, families: list[Family]) -> None:
        pairs = list(zip(families, self._mails, strict=True))
        going_on = [
            (own, mails) for own, mails in pairs if own.others.is_open or own.marked.is_open
        ]
        spent = [array for own in families for span in own.parent.spans for array in span.arrays]
        spent += [own.rows for mails in self._mails for m in mails for own in m.marked + m.asked]
        if going_on:
            orders = self._orders(going_on)
            by_slice = self._spread(splits.partition_slice, orders, self._owners)
            spent += [
                a for own in orders for d in own.divisions for block in d.replies for a in block
            ]
            self._tallies = {}
            for (family, _), divided in zip(going_on, zip(*by_slice, strict=True), strict=True):
                family.others.spans, family.marked.spans = map(
                    list, zip(*(own.spans for own in divided), strict=True)
                )
                self._tallies[family.by_size[0]] = [own.tally for own in divided]
        on_thread(discard, *spent)

    def finish(self, small: list[Shoot]) -> list[Draft]:
        def take(outcome: tuple[Draft, int]) -> Draft:
            self._tender.note(*outcome)
            return outcome[0]

        work = partial(subtrees.finish, self._scheme, self._tender.anew(), self._site.room.memory)
        saplings = [subtrees.Sapling(shoot.spans, shoot.counts, shoot.depth) for shoot in small]
        return self._site.spread("Growing the subtrees", work, saplings, take)

    def _spread(self, work: Callable[..., Any], tasks: Iterable[Any], *shared: Any) -> list[Any]:
        description = f"Growing level {self._depth + 1:,}"
        return self._site.spread(description, partial(work, self._scheme, *shared), tasks)

    def _count(self, sizes: Iterable[int]) -> None:
        self.bytes_exchanged += sum(sizes)

    def _orders(self, level: list[tuple[Family, tuple[splits.Mail, ...]]]) -> list[splits.Orders]:
        """Deliver the marked rows: to every slice, or to their owners, who answer the slices."""
        mails = [[own[part] for _, own in level] for part in self._parts]
        marked = [[letters for mail in own for letters in mail.marked] for own in mails]
        everything: list[StoredArray] = []
        if self._owners.n > 1:
            replies = iter(self._ask(marked, [[a for m in own for a in m.asked] for own in mails]))
        else:
            everything, replies = [letters.rows for own in marked for letters in own], iter([])
            self._count(_size(rows) * (len(self._parts) - 1) for rows in everything)
        return [
            splits.Orders(
                [
                    _division(family, part, list(islice(replies, len(own[part].asked))))
                    for family, own in level
                ],
                everything,
            )
            for part in self._parts
        ]

    def _ask(
        self, marked: list[list[probes.Letters]], asked: list[list[probes.Letters]]
    ) -> list[Sequence[StoredArray]]:
        """For each block of each slice in turn, the answer of each owner."""
        posts = [
            probes.Post(
                self._owners.rows_of(owner),
                *(
                    [letters.to(owner) for own in sent for letters in own]
                    for sent in (marked, asked)
                ),
            )
            for owner in self._parts
        ]
        work, description = partial(probes.answer, self._scheme.folder), "Asking for the probe"
        answers = self._site.spread(description, work, posts)
        for sent, is_answered in (marked, False), (asked, True):
            for part, own in enumerate(sent):
                away = sum(letters.rows.length - letters.to(part).length for letters in own)
                self._count([4 * away, is_answered * away // 8])
        return list(zip(*answers, strict=True))


def _size(array: StoredArray) -> int:
    return array.length * array.dtype.itemsize


def _marking(shoot: Shoot, part: int) -> splits.Marking:
    span, which, winner = shoot.spans[part], shoot.best.split.place.source, Run()
    if which >= 0:
        winner = span.lists.part(*scans.list_starts(shoot.histograms[part])[which : which + 2])
    return splits.Marking(span, winner, shoot.best, shoot.marks_left)


def _division(family: Family, part: int, replies: list[Sequence[StoredArray]]) -> splits.Division:
    is_open = family.others.is_open, family.marked.is_open
    smaller = int(family.by_size[0] is family.marked)
    return splits.Division(family.parent.spans[part], is_open, smaller, replies)
