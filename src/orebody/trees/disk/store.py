"""The list store on disk. Each step is a task for each slice, which any worker can do, or redo.

A task reads a node's files, and writes its children's. The driver sees only where they are,
histograms, count matrices, proposed splits and finished subtrees.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain, compress, islice
from typing import Any

from orebody.data.errors import LimitError
from orebody.data.stored import StoredArray, discard
from orebody.runtime.job import on_thread
from orebody.runtime.memory import format_size
from orebody.runtime.resources import LEAST_TASK_MEMORY
from orebody.trees.disk import probes, scans, splits, subtrees
from orebody.trees.disk.exchange import Delivery, deliver
from orebody.trees.disk.presort import Presorted
from orebody.trees.disk.runs import Span
from orebody.trees.disk.shards import Site
from orebody.trees.disk.tending import Tender
from orebody.trees.draft import Draft
from orebody.trees.probe import probe_words
from orebody.trees.schema import Rules
from orebody.trees.sprint import SUBTREES_PER_THREAD
from orebody.trees.steps import Family, Marked, Proposal, Shoot, Tally

COPIES = 4
"""Of a level's histograms: the parents', the children's, and those around each slice."""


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
        self._mails: list[list[splits.Mail]] = []
        """Each slice's, for the nodes that were last marked."""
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
        self.bytes_exchanged += sum(tally.nbytes for tallies in found for tally in tallies[1:])
        return found

    def scan(self, level: list[Shoot]) -> list[tuple[Proposal, ...]]:
        self._depth = level[0].depth
        self._check_room(level)
        tasks = [
            [scans.Scan(s.counts, s.spans[p].lists, s.histograms[p], *s.around(p)) for s in level]
            for p in self._parts
        ]
        self.bytes_exchanged += sum(2 * scan.own.nbytes for scan in chain(*tasks[1:]))
        return list(zip(*self._spread(scans.scan_slice, tasks), strict=True))

    def mark(self, level: list[Shoot]) -> list[list[Marked]]:
        tasks = [[_marking(shoot, part) for shoot in level] for part in self._parts]
        self._mails = self._spread(splits.mark_slice, tasks, self._owners)
        return [[mail.found for mail in mails] for mails in zip(*self._mails, strict=True)]

    def partition(self, families: list[Family]) -> None:
        spent = [array for own in families for span in own.parent.spans for array in span.arrays]
        spent += [own.rows for mail in chain(*self._mails) for own in mail.marked + mail.asked]
        goes_on = [family.others.is_open or family.marked.is_open for family in families]
        if any(goes_on):
            mails = [list(compress(own, goes_on)) for own in self._mails]
            marked = [[letters for mail in own for letters in mail.marked] for own in mails]
            asked = [[letters for mail in own for letters in mail.asked] for own in mails]
            delivery = deliver(self._owners, marked, asked, self._site)
            self.bytes_exchanged += delivery.n_bytes
            self._divide(list(compress(families, goes_on)), mails, delivery)
            spent += chain(*delivery.replies)
        on_thread(discard, *spent)

    def _divide(
        self, families: list[Family], mails: list[list[splits.Mail]], delivery: Delivery
    ) -> None:
        replies, orders = iter(delivery.replies), []
        for part, own in enumerate(mails):
            divisions = [
                _division(family, part, list(islice(replies, len(mail.asked))))
                for family, mail in zip(families, own, strict=True)
            ]
            orders.append(splits.Orders(divisions, delivery.marked))
        by_slice, self._tallies = self._spread(splits.partition_slice, orders, self._owners), {}
        for family, *divided in zip(families, *by_slice, strict=True):
            others, marked, self._tallies[family.by_size[0]] = zip(*divided, strict=True)
            family.others.spans, family.marked.spans = others, marked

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

    def _check_room(self, level: list[Shoot]) -> None:
        needed = COPIES * sum(shoot.histograms.nbytes for shoot in level)
        if needed > max(budget := self._site.resources.memory, LEAST_TASK_MEMORY):
            raise LimitError(
                f"The class histograms of one level need {format_size(needed)}, and the budget is "
                f"{format_size(budget)}. Raise `memory=`, or use fewer columns or classes."
            )


def _marking(shoot: Shoot, part: int) -> splits.Marking:
    span, which = shoot.spans[part], shoot.best.split.place.source
    tested = Span(span.rows, span.codes)
    if which >= 0:
        starts = scans.list_starts(shoot.histograms[part])
        tested = Span(lists=span.lists.part(starts[which], starts[which + 1]))
    return splits.Marking(span, tested, shoot.best, shoot.marks_left)


def _division(family: Family, part: int, replies: list[Sequence[StoredArray]]) -> splits.Division:
    is_open = family.others.is_open, family.marked.is_open
    smaller = int(family.by_size[0] is family.marked)
    return splits.Division(family.parent.spans[part], is_open, smaller, replies)
