"""The threshold for the k most frequent itemsets of shards, guessed from a sample."""

from collections.abc import Callable
from dataclasses import replace
from math import ceil, sqrt
from typing import NamedTuple, TypeVar

from orebody.itemsets.constraints import Narrowed
from orebody.itemsets.passes import Survey, room_for_entries
from orebody.itemsets.query import Query, TooManyError
from orebody.itemsets.ranking import rank_items
from orebody.itemsets.stored.parts import sample
from orebody.itemsets.top import search_top
from orebody.runtime.job import Job

Outcome = TypeVar("Outcome")

DEVIATIONS = 2
LEAST_IN_A_SAMPLE = 3
"""Below this count, a sample has far more itemsets than it can speak for."""


class Guess(NamedTuple):
    """A count, and by how much it may well be off."""

    min_count: int
    error: int


def guess_top(narrowed: Narrowed, job: Job) -> Guess:
    """About the highest count that `top` itemsets reach."""
    survey, ranking, query = narrowed[:3]
    assert isinstance(survey, Survey)
    one_in = -(-survey.size(ranking) // room_for_entries(job.resources))
    census = sample(survey, ranking, one_in, job)
    count = max(query.min_count // one_in, LEAST_IN_A_SAMPLE if one_in > 1 else 1)
    if (ranking := rank_items(census.counts, count)).n_items >= query.min_size:
        search = search_top(census, ranking, replace(query, min_count=count), job, keep=False)[1]
        count = search.min_count if search.n_itemsets >= query.top else count
    spread = sqrt(max(count * (1 - count / max(census.n_baskets, 1)), 1) * one_in * (one_in - 1))
    return Guess(max(count * one_in, query.min_count), ceil(DEVIATIONS * spread))


def descend(
    narrowed: Narrowed, query: Query, attempt: Callable[[int], Outcome | None], job: Job
) -> Outcome:
    """Try thresholds until one gives neither too few, as None, nor too many.

    Steps down double, but never pass half way to a threshold that gave too many.
    """
    least = query.min_count
    guess = guess_top(narrowed, job) if narrowed.has_search else Guess(least, 0)
    too_low, too_high, step = least - 1, max(narrowed.census.n_baskets, least) + 1, guess.error + 1
    count = min(max(guess.min_count - guess.error, guess.min_count // 2, least), too_high - 1)
    refusal = None
    while True:
        try:
            if (outcome := attempt(count)) is not None:
                return outcome
            too_high = count
            count = max(count - step, (too_low + too_high) // 2)
        except TooManyError as error:
            too_low, refusal = count, str(error)
            count = min(count + step, (too_low + too_high) // 2)
        if too_low + 1 >= too_high:
            raise TooManyError(refusal)
        step *= 2
