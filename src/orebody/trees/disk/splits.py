"""One slice's share in splitting the nodes of a level: marking rows, and writing the children."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Longs
from orebody.data.stored import StoredArray
from orebody.runtime.job import Job
from orebody.trees import slices
from orebody.trees.disk.probes import Letters, Owners, partition_by_answers, probe_of
from orebody.trees.disk.runs import Block, Span, SpanWriter
from orebody.trees.disk.scans import Scheme
from orebody.trees.disk.seals import SealingWriter
from orebody.trees.schema import MOST_CODES, Schema
from orebody.trees.steps import Marked, Proposal, Tally, joined

Partition = Callable[[Longs, Longs], int]
"""Moves a block's marked entries behind the others, by way of a spill, and counts the others."""


class Marking(NamedTuple):
    span: Span
    tested: Span
    """The part of it that the split tests: one list, or the rows."""
    best: Proposal
    marks_left: bool


class Mail(NamedTuple):
    """What a slice has to say of one node."""

    found: Marked
    marked: list[Letters]
    asked: list[Letters]


def mark_slice(scheme: Scheme, owners: Owners, markings: list[Marking], job: Job) -> list[Mail]:
    """Address each node's marked rows to their owners and, if there are several, ask them."""
    with SealingWriter(scheme.folder) as file:
        send = partial(Letters.of, scheme.schema.packing, owners=owners, file=file)
        mails = [_mark(scheme, marking, send, job) for marking in markings]
        if owners.n > 1:
            for mail, marking in zip(mails, markings, strict=True):
                mail.asked.extend(send(block.entries) for block in scheme.blocks(marking.span, job))
    return mails


def _mark(scheme: Scheme, marking: Marking, send: Callable[[Longs], Letters], job: Job) -> Mail:
    schema, left, (split, chosen) = scheme.schema, marking.marks_left, marking.best
    counts, marks, letters = np.zeros(schema.n_classes, np.int32), [], []
    marked = np.empty(scheme.block + 1 + MOST_CODES, np.int64)
    for block in scheme.blocks(marking.tested, job):
        own, run = block.alone(schema)
        marks.append(slices.mark_slice(own, run, split, left, chosen, marked, None, counts))
        if n_marked := marks[-1].n_marked:
            letters.append(send(block.restored(schema, marked[:n_marked])))
    return Mail(Marked(joined(marks), counts), letters, [])


class Division(NamedTuple):
    """A span to divide. Its children are the others, at 0, and the marked, at 1."""

    span: Span
    is_open: tuple[bool, bool]
    smaller: int
    replies: list[Sequence[StoredArray]]
    """For each block, what each owner answered."""


class Divided(NamedTuple):
    others: Span
    marked: Span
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
    with SpanWriter(scheme.folder) as others, SpanWriter(scheme.folder) as marked:
        for block in scheme.blocks(division.span, job):
            sides = _sides(schema, block, partition, spill)
            for file, side in compress(zip((others, marked), sides, strict=True), division.is_open):
                file.append(side)
            tally.add(*sides[division.smaller].alone(schema))
    return Divided(others.span, marked.span, tally)


def _sides(schema: Schema, block: Block, partition: Partition, spill: Longs) -> list[Block]:
    """A block's two sides. Rows carry their places as value ids, for their codes to follow."""
    (entries, codes), shift = block, schema.packing.id_shift
    if codes is None:
        return list(map(Block, np.split(entries, [partition(entries, spill)])))
    entries |= np.arange(len(entries)) << shift
    kept = partition(entries, spill)
    codes = codes.take(entries >> shift, axis=0)
    entries &= (1 << shift) - 1
    return [Block(entries[:kept], codes[:kept]), Block(entries[kept:], codes[kept:])]
