"""`mine_rules`."""

from collections.abc import Iterator
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from orebody.api.advice import advising, highest_pair, noted, why_no_itemsets
from orebody.api.devices import cpu_only, with_device
from orebody.api.questions import (
    Share,
    check_threshold,
    optional_count,
    result_limit,
    shape_of,
    share,
    threshold,
    with_items,
)
from orebody.api.sources import baskets_from, check_reach, check_reading, check_splits, mining_job
from orebody.data.baskets import Baskets, Vocabulary
from orebody.data.errors import InputError, LimitError
from orebody.data.labels import Items, codes_of
from orebody.data.text import counted
from orebody.itemsets import mining
from orebody.itemsets.family import Family
from orebody.itemsets.query import ANY_SIZE, Query, TooManyError
from orebody.results.itemsets import Itemsets
from orebody.results.rules import Rules
from orebody.rules.completion import generate_by_asking
from orebody.rules.generation import RuleQuery, generate
from orebody.rules.significance import Multiplicity
from orebody.runtime.files import FilePath
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources


def mine_rules(
    baskets: Any,
    *,
    min_support: Share | None = None,
    min_count: int | None = None,
    min_confidence: Share = 0.5,
    min_lift: float | None = None,
    max_size: int | None = None,
    max_consequent: int | None = None,
    antecedent: Items | None = None,
    consequent: Items | None = None,
    exclude: Items | None = None,
    max_results: int | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    scratch: FilePath | None = None,
    executor: Any = None,
    device: str = "cpu",
    core_size: int | None = None,
    vcd: FilePath | None = None,
    port: str | None = None,
    progress: bool | None = None,
    **reading: Any,
) -> Rules:
    """Find every rule X => Y that meets the thresholds.

    Args:
        baskets: `Baskets` or anything that `read_baskets` takes, whose options may be passed
            here. Or `Itemsets`, which need no threshold: each is split into X and Y in every way.
        min_support: The least share of the baskets that must hold X and Y.
        min_count: The least number of baskets that must hold X and Y.
        min_confidence: The least share of the baskets with X that must hold Y too.
        min_lift: The least ratio of that share to the share of all baskets that hold Y.
        max_size: The most items in X and Y together.
        max_consequent: The most items in Y.
        antecedent: The only items that X may hold.
        consequent: The only items that Y may hold.
        exclude: Items that no rule may hold.
        max_results: Raise `LimitError` if there are more rules than this.
        threads, memory, scratch, executor, device, core_size, vcd, port, progress: As for
            `mine_itemsets`.

    >>> mine_rules([["tea", "milk"], ["tea", "milk"], ["tea"], ["jam"]], min_count=2)
    2 rules from 4 baskets
    count  support  confidence    lift  rule
        2   50.00%      100.0%    1.33  {milk} => {tea}
        2   50.00%       66.7%    1.33  {tea} => {milk}
    """
    check_reading(reading, mine_rules)
    from_itemsets = isinstance(baskets, Itemsets)
    has_threshold = min_support is not None or min_count is not None
    if has_threshold or not from_itemsets:
        check_threshold(min_support=min_support, min_count=min_count)
    query = rule_query(min_confidence, min_lift, max_consequent, max_results)
    shape = with_device(
        shape_of("all", "auto", 1, max_size, None, None), device, core_size, vcd, port
    )
    resources = Resources(threads, memory, scratch=scratch, executor=executor, progress=progress)
    if from_itemsets:
        for name in reading:
            raise InputError(f"`{name}=` says how to read baskets, and these are itemsets.")
        cpu_only(device, "Itemsets that are mined already are split into rules")
        query = with_sides(query, baskets._family.labels, antecedent, consequent)
        least = baskets.min_count
        least = threshold(min_support, min_count, baskets.n_baskets) if has_threshold else least
        check_reach(baskets.baskets, resources)
        return _rules_of(_among(baskets, least, shape.max_size, exclude), query, resources, None)
    check_splits(shape, resources)
    with baskets_from(baskets, reading, resources) as source:
        query = with_sides(query, source.items, antecedent, consequent)
        least = threshold(min_support, min_count, len(source))
        wanted = with_items(replace(shape, min_count=least), source, None, exclude)
        return _rules_of(_itemsets_for(source, wanted, query, resources), query, resources, wanted)


def rule_query(
    min_confidence: Share,
    min_lift: float | None,
    max_consequent: int | None,
    max_results: int | None,
) -> RuleQuery:
    """The parts of a query that do not depend on the baskets."""
    if min_lift is not None and not (isinstance(min_lift, Real) and min_lift >= 0):
        raise InputError(f"min_lift must be a number, 0 or more, not {min_lift!r}.")
    return RuleQuery(
        share("min_confidence", min_confidence, may_be_zero=True),
        float(min_lift or 0),
        optional_count("max_consequent", max_consequent),
        max_results=result_limit(max_results),
    )


def with_sides(
    query: RuleQuery, labels: Vocabulary, antecedent: Items | None, consequent: Items | None
) -> RuleQuery:
    """The query with the items that each side may hold, as codes."""
    return replace(
        query,
        antecedent=None if antecedent is None else codes_of(labels, antecedent),
        consequent=None if consequent is None else codes_of(labels, consequent),
    )


def _among(itemsets: Itemsets, min_count: int, max_size: int, exclude: Items | None) -> Itemsets:
    """The given itemsets that meet the options."""
    if min_count < itemsets.min_count:
        raise InputError(
            f"These itemsets have a count of {itemsets.min_count:,} or more, so they cannot give "
            f"the rules with a count of {min_count:,}. Mine the rules from the baskets."
        )
    if min_count == itemsets.min_count and max_size == ANY_SIZE and exclude is None:
        return itemsets
    return itemsets.filter(
        min_count=min_count, max_size=max_size, exclude=() if exclude is None else exclude
    )


def _itemsets_for(
    baskets: Baskets, wanted: Query, query: RuleQuery, resources: Resources
) -> Itemsets:
    """Mine only the itemsets that a wanted rule could split."""
    sides = [side for side in (query.consequent, query.antecedent) if side is not None]
    if len(sides) == 2:
        others = set(range(len(baskets.items))).difference(*sides)
        wanted = replace(wanted, exclude=tuple(others.union(wanted.exclude)))
    wanted = replace(wanted, one_of=min(sides, key=len, default=()))
    with (
        advising(baskets, wanted, resources, for_rules=True),
        mining_job(baskets, wanted, resources, "Mining") as arguments,
    ):
        mined = mining.mine(*arguments)
    family = Family(mined.tree, mined.codes, baskets.items, baskets, mined.complete)
    return Itemsets(family, "all", wanted.min_count, resources, mined.stats)


def _rules_of(
    itemsets: Itemsets, query: RuleQuery, resources: Resources, mined: Query | None
) -> Rules:
    """`mined` is what was asked for, unless the itemsets are the user's own."""
    family, sources = itemsets._family, np.ascontiguousarray(itemsets._rows)
    try:
        with Job(resources, "Making rules") as job:
            if family.complete:
                tree, arrays = family.tree, generate(family.tree, sources, family.codes, query, job)
            else:
                tree, arrays = generate_by_asking(
                    family.tree,
                    sources,
                    family.codes,
                    query,
                    lambda tree: family.count(tree, job),
                    job,
                )
    except TooManyError as error:
        options = "`max_consequent=1` or " * (query.max_consequent > 1) + "a low `max_size=`"
        raise LimitError(
            f"{error} Raise the support or `min_confidence=`, or set {options}."
        ) from None
    stats = itemsets.stats | {"itemsets": len(itemsets)}
    tests = Multiplicity(None if family.baskets is None else len(family.labels))
    family = Family(tree, family.codes, family.labels)
    rules = Rules(family, arrays, resources.here(), stats, tests=tests)
    rules.reading = itemsets.reading
    if not len(rules):
        rules.notes = noted(*_why_no_rules(itemsets, query, mined))
    return rules


def _why_no_rules(itemsets: Itemsets, query: RuleQuery, mined: Query | None) -> Iterator[str]:
    """Some ways of mining also give itemsets that no side allows, so those must not show here."""
    sides = [side for side in (query.antecedent, query.consequent) if side is not None]
    can_split = itemsets.measure("size") > 1
    for side in sides:
        can_split &= itemsets._n_among(side)["items"] > 0
    allowed = " that the other options allow" * bool(sides or (mined and mined.exclude))
    baskets, resources = itemsets.baskets, itemsets._resources
    if n_split := int(np.count_nonzero(can_split)):
        yield (
            f"No rule from the {counted(n_split, 'itemset')} of two or more items meets the other "
            "thresholds. Lower `min_confidence=`, or the support."
        )
    elif mined is None or baskets is None:
        none = f"None of these itemsets has two items{allowed}."
        yield itemsets.notes[0] if itemsets.notes else none
    elif mined.max_size == 1:
        yield "A rule has two items or more, so `max_size=1` allows none."
    elif not (sides or len(itemsets)):
        yield why_no_itemsets(baskets, mined, resources)
    else:
        yield f"No two items{allowed} are together in {counted(mined.min_count, 'basket')} or more."
        yield from () if sides else highest_pair(baskets, mined.exclude, resources)
