"""One slice's share in splitting the nodes of a level: marking rows, and writing the children."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Bytes, Longs
from orebody.data.stored import ArrayWriter, StoredArray
from orebody.runtime.job import Job
from orebody.trees import slices
from orebody.trees.disk.probes import Letters, Owners, partition_by_answers, probe_of
from orebody.trees.disk.runs import Run, RunWriter, Span, with_codes
from orebody.trees.disk.scans import Scheme, renumbered
from orebody.trees.disk.shards import checking
from orebody.trees.schema import MOST_CODES, Schema
from orebody.trees.steps import Marked, Proposal, Tally, joined

Partition = Callable[[Longs, Longs], int]
"""Moves a block's marked entries behind the others, by way of a spill, and counts the others."""


class Marking(NamedTuple):
    span: Span
    winner: Run
    """The part of the span's lists that the split tests, if it tests a list."""
    best: Proposal
    marks_left: bool


class Mail(NamedTuple):
    """What a slice has to say of one node."""

    found: Marked
    marked: list[Letters]
    asked: list[Letters]


def mark_slice(scheme: Scheme, owners: Owners, markings: list[Marking], job: Job) -> list[Mail]:
    """Address each node's marked rows to their owners and, if there are several, ask them."""
    with ArrayWriter(scheme.folder) as file:
        send = partial(Letters.of, scheme.schema.packing, owners=owners, file=file)
        mails = [_mark(scheme, marking, send, job) for marking in markings]
        for mail, marking in zip(mails, markings if owners.n > 1 else [], strict=False):
            mail.asked.extend(send(block) for block, _ in _blocks(scheme, marking.span, job))
    return mails


def _mark(scheme: Scheme, marking: Marking, send: Callable[[Longs], Letters], job: Job) -> Mail:
    schema, (split, chosen), is_counted = (
        scheme.schema,
        marking.best,
        marking.best.split.place.source < 0,
    )
    counts, marks, letters = np.zeros(schema.n_classes, np.int32), [], []
    marked, nothing = np.empty(scheme.block + 1 + MOST_CODES, np.int64), Run()
    span = (
        marking.span._replace(lists=nothing)
        if is_counted
        else Span(nothing, nothing, marking.winner)
    )
    for block, codes in _blocks(scheme, span, job):
        own, run = (
            (schema, block)
            if codes is None
            else (with_codes(schema, codes), renumbered(schema, block))
        )
        marks.append(
            slices.mark_slice(own, run, split, marking.marks_left, chosen, marked, None, counts)
        )
        entries = marked[: marks[-1].n_marked]
        if len(entries):
            letters.append(
                send(
                    block[entries & ((1 << schema.packing.class_shift) - 1)]
                    if is_counted
                    else entries
                )
            )
    return Mail(Marked(joined(marks), counts), letters, [])


def _blocks(scheme: Scheme, span: Span, job: Job) -> Iterator[tuple[Longs, Bytes | None]]:
    """All of a span's entries, each block with its codes if it has rows."""
    yield from checking(job, span.row_blocks(scheme.schema, scheme.block))
    yield from checking(job, ((block, None) for block in span.lists.blocks(scheme.block)))


class Division(NamedTuple):
    """A span to divide. Its children are the others, at 0, and the marked, at 1."""

    span: Span
    is_open: tuple[bool, bool]
    smaller: int
    replies: list[Sequence[StoredArray]]
    """For each block, what each owner answered."""


class Divided(NamedTuple):
    spans: list[Span]
    tally: Tally
    """Of the smaller child."""


class Orders(NamedTuple):
    """What a slice needs for a level: with one owner, all marked rows; else its replies."""

    divisions: list[Division]
    marked: list[StoredArray]


def partition_slice(scheme: Scheme, owners: Owners, orders: Orders, job: Job) -> list[Divided]:
    """Write the entries of the children that may be split again."""
    packing = scheme.schema.packing
    if owners.n > 1:
        replies = (reply for division in orders.divisions for reply in division.replies)
        partition: Partition = partial(partition_by_answers, packing, owners, replies)
    else:
        probe = probe_of(owners.rows_of(0), orders.marked, job)

        def partition(block: Longs, spill: Longs) -> int:
            return slices.partition_slice(packing, block, probe, spill)

    return [_divide(scheme, division, partition, job) for division in orders.divisions]


def _divide(scheme: Scheme, division: Division, partition: Partition, job: Job) -> Divided:
    schema, tally = scheme.schema, Tally.empty(scheme.schema)
    spill = np.empty(scheme.block + 1, np.int64)
    with ExitStack() as stack:
        files = [
            [stack.enter_context(RunWriter(scheme.folder)) for _ in Span._fields * is_open]
            for is_open in division.is_open
        ]
        for block, codes in _blocks(scheme, division.span, job):
            sides = _sides(schema, block, codes, partial(_cut, partition, spill))
            for own, (entries, own_codes) in zip(files, sides, strict=True):
                if own and own_codes is None:
                    own[-1].append(entries)
                elif own and own_codes is not None:
                    own[0].append(entries)
                    own[1].append(own_codes.ravel())
            entries, codes = sides[division.smaller]
            if codes is None:
                tally.add(schema, entries)
            else:
                tally.add(with_codes(schema, codes), renumbered(schema, entries))
    runs = [[file.run for file in own] or [Run()] * len(Span._fields) for own in files]
    return Divided(list(map(Span._make, runs)), tally)


def _cut(partition: Partition, spill: Longs, block: Longs) -> list[slice]:
    kept = partition(block, spill)
    return [slice(kept), slice(kept, None)]


def _sides(
    schema: Schema, block: Longs, codes: Bytes | None, cut: Callable[[Longs], list[slice]]
) -> list[tuple[Longs, Bytes | None]]:
    """A block's two sides. Rows carry their places as value ids, for their codes to follow."""
    if codes is None:
        return [(block[side], None) for side in cut(block)]
    shift = schema.packing.id_shift
    block |= np.arange(0, len(block) << shift, 1 << shift)
    sides = cut(block)
    codes = codes.take(block >> shift, axis=0)
    block &= (1 << shift) - 1
    return [(block[side], codes[side]) for side in sides]
