"""Counts that kernels ask for, when the baskets are in shards and cannot be looked up.

A kernel runs as usual, but gets each count from a hash table. An itemset that is not there is
entered as a *question*. One pass over the shards answers all questions, and the kernel runs again.
"""

from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.runtime.kernel import step, subkernel
from orebody.runtime.machine import GOLDEN, shift_down
from orebody.runtime.unsafe import Pointer, at, first

UNKNOWN = -1
N_ITEMS, COUNT, ITEMS = range(3)
"""The columns of the table. A slot with no items is free."""

N_ENTERED, N_OPEN, IS_FULL = range(3)


class Answers(NamedTuple):
    """A table of `2**bits` slots and one for the itemset at hand, whose items are kept rising."""

    slots: Ints
    width: int
    bits: int
    state: Longs


def blank_answers(bits: int, most_items: int) -> Answers:
    width = ITEMS + most_items
    slots = np.zeros(((1 << bits) + 1) * width, np.int32)
    return Answers(slots, width, bits, np.zeros(3, np.int64))


NO_ANSWERS = blank_answers(0, 0)
"""For baskets that are in memory."""


@step
def is_asking(answers: Answers) -> bool:
    return answers.bits > 0


@step
def is_full(answers: Answers) -> bool:
    """Whether a question was dropped, so that the run is of no use."""
    return bool(first(answers.state)[IS_FULL])


@subkernel
def ask(answers: Answers, items: Pointer, size: int, extra: int) -> int:
    """The count of some items, and of one more unless that is UNKNOWN. UNKNOWN if not yet known."""
    key, n_items, signature = at(first(answers.slots), answers.width << answers.bits), 0, 0
    for j in range(size + (extra != UNKNOWN)):
        item, place = items[j] if j < size else extra, n_items
        while place and key[place - 1] > item:
            key[place], place = key[place - 1], place - 1
        key[place], n_items = item, n_items + 1
    for j in range(n_items):
        signature = ((signature ^ shift_down(signature, 32)) + key[j] + 1) * GOLDEN
    place = shift_down(signature, 64 - answers.bits)
    while True:
        slot = at(first(answers.slots), place * answers.width)
        if slot[N_ITEMS] == 0:
            _enter(answers, slot, key, n_items)
            return UNKNOWN
        differences = slot[N_ITEMS] ^ n_items
        for j in range(n_items):
            differences |= slot[ITEMS + j] ^ key[j]
        if differences == 0:
            return int(np.int64(slot[COUNT]))
        place = place + 1 & (1 << answers.bits) - 1


@step
def _enter(answers: Answers, slot: Pointer, key: Pointer, n_items: int) -> None:
    state = first(answers.state)
    if 2 * state[N_ENTERED] >= 1 << answers.bits:
        state[IS_FULL] = 1
        return
    slot[N_ITEMS], slot[COUNT] = n_items, UNKNOWN
    for j in range(n_items):
        slot[ITEMS + j] = key[j]
    state[N_ENTERED] += 1
    state[N_OPEN] += 1
