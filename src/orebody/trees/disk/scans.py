"""One slice's search for a node's best split, a block of entries at a time."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.runtime.job import Job
from orebody.runtime.kernel import kernel
from orebody.runtime.unsafe import pointers
from orebody.trees import slices
from orebody.trees.disk.runs import Block, Run, Span
from orebody.trees.disk.shards import checking
from orebody.trees.gini import Split, no_split
from orebody.trees.schema import Rules, Schema
from orebody.trees.slices import node_of
from orebody.trees.steps import NO_SPLIT, Proposal, Tally, best_of, carried, classes_of, propose
from orebody.trees.subsets import Values, search_subsets
from orebody.trees.sums import Sums, summed


class Scheme(NamedTuple):
    """What every task of a growth knows."""

    schema: Schema
    rules: Rules
    folder: str
    block: int

    def blocks(self, span: Span, job: Job) -> Iterator[Block]:
        return checking(job, span.blocks(self.schema, self.block))


class Scan(NamedTuple):
    """A node's lists in one slice, with their histograms there and in the slices around it."""

    counts: Longs
    lists: Run
    own: Ints
    before: Ints
    after: Ints


def list_starts(histograms: Ints) -> list[int]:
    """Where each list begins in a run, and where the last ends."""
    return [0, *np.cumsum(histograms.sum((1, 2))).tolist()]


def tally_span(scheme: Scheme, span: Span, job: Job) -> Tally:
    tally = Tally.empty(scheme.schema)
    for block in scheme.blocks(span, job):
        tally.add(*block.alone(scheme.schema))
    return tally


def scan_slice(scheme: Scheme, scans: list[Scan], job: Job) -> list[Proposal]:
    """Each node's best split among those that lie in this slice."""
    return [
        best_of(classes_of(scheme.rules, scan.counts), _NOTHING, _proposals(scheme, scan, job))
        for scan in scans
    ]


_NOTHING = Proposal(NO_SPLIT, np.zeros(1, np.int64))


def _proposals(scheme: Scheme, scan: Scan, job: Job) -> Iterator[Proposal]:
    starts, kinds = list_starts(scan.own), scheme.schema.lists.categorical.tolist()
    for is_category, group in groupby(range(len(kinds)), kinds.__getitem__):
        own = list(group)
        if is_category:
            for which in own:
                run = scan.lists.part(starts[which], starts[which + 1])
                yield _best_subset(scheme, scan.counts, which, run, job) if run else _NOTHING
        else:
            run = scan.lists.part(starts[own[0]], starts[own[-1] + 1])
            yield _NOTHING._replace(split=_best_threshold(scheme, scan, run, job))


def _best_threshold(scheme: Scheme, scan: Scan, run: Run, job: Job) -> Split:
    """Each block is scanned as a slice is: from the histograms of the entries around it."""
    schema, classes = scheme.schema, classes_of(scheme.rules, scan.counts)
    before, after, best = scan.before.copy(), scan.after + scan.own, NO_SPLIT
    buffer, unused = np.empty(min(scheme.block + 2, len(run)), np.int64), Values.with_room(0, 0)
    for start in checking(job, range(0, len(run), scheme.block)):
        lead = min(start, 1)
        window = run.part(start - lead, start + scheme.block + 1).read(buffer)
        inside = Tally.empty(schema).add(schema, window[lead : lead + scheme.block]).histograms
        after -= inside
        block = _to_last_cuts(schema, window, lead, lead + scheme.block)
        best = slices.scan_slice(schema, classes, block, carried(before, after), best, unused)
        before += inside
    return best


def _to_last_cuts(schema: Schema, window: Longs, begin: int, end: int) -> Longs:
    """A block, less any value that a sweep would end on although it goes on in the window."""
    block, shift, lists = window[begin:end], schema.packing.id_shift, schema.lists

    def parts(value_id: int) -> tuple[bool, bool]:
        """Whether a value is in the low part of its list, and whether in the high part."""
        which = np.searchsorted(lists.first_id, value_id, "right") - 1
        omitted = lists.omitted_id[which]
        return lists.first_id[which] < value_id < omitted, omitted < value_id

    if begin and parts(previous := window[0] >> shift)[1]:
        block = block[np.searchsorted(block, (previous + 1) << shift) :]
    if end < len(window) and parts(following := window[end] >> shift)[0]:
        block = block[: np.searchsorted(block, following << shift)]
    return block


def _best_subset(scheme: Scheme, counts: Longs, which: int, run: Run, job: Job) -> Proposal:
    """Count a category's whole list into a sparse matrix, and search that."""
    (class_shift, id_shift), lists = scheme.schema.packing, scheme.schema.lists
    blocks = checking(job, run.blocks(scheme.block))
    cells, rows = summed(Sums.of(block >> class_shift) for block in blocks)
    ids, classes = np.divmod(cells, 1 << (id_shift - class_shift))
    starts = np.flatnonzero(np.diff(ids, prepend=-1, append=-1))
    values = Values.with_room(len(starts), 0)._replace(
        code=ids[starts[:-1]] - lists.first_id[which], starts=starts, classes=classes, counts=rows
    )
    node = classes_of(scheme.rules, counts)
    return propose(partial(_search, node, len(starts) - 1, lists.column[which], which), values)


@kernel
def _search(classes: slices.Classes, n: int, column: int, which: int, values: Values) -> Split:
    return search_subsets(node_of(classes), pointers(values), n, column, which, no_split())
