"""`best_rules`."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from orebody.api.advice import noted
from orebody.api.devices import cpu_only
from orebody.api.questions import Share, check_threshold, optional_count, share, threshold
from orebody.api.rules import rule_query, with_sides
from orebody.api.sources import baskets_from, check_reading
from orebody.data.errors import LimitError, whole_number
from orebody.data.labels import Items, codes_of
from orebody.data.reading import quoted
from orebody.data.text import counted
from orebody.itemsets.family import Family
from orebody.itemsets.query import ANY_SIZE, TooManyError, check_results
from orebody.itemsets.stored.spilling import placed
from orebody.results.rules import Rules
from orebody.rules.best.board import BestQuery
from orebody.rules.best.finding import Best, find_best
from orebody.rules.generation import RuleQuery
from orebody.rules.significance import Multiplicity
from orebody.runtime.files import FilePath
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources

FIRST_RULES = 100
FEWEST_IN_A_CROWD = 10


def best_rules(
    baskets: Any,
    *,
    top: int = 100,
    alpha: Share = 0.05,
    max_size: int | None = 4,
    min_support: Share | None = None,
    min_count: int | None = None,
    min_confidence: Share | None = None,
    min_lift: float | None = None,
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
    progress: bool | None = None,
    **reading: Any,
) -> Rules:
    """Find the strongest rules that neither chance nor a shorter rule explains.

    No threshold is needed. Each rule has one item on its right, each itemset gives at most one
    rule, and the most informative come first. docs/best-rules.md has the exact definition.

    Args:
        baskets: `Baskets`, or anything that `read_baskets` takes. Its options may be passed here.
        top: The most rules to return. If there are fewer, the result's `notes` say why.
        alpha: The accepted risk that any rule at all comes from chance alone.
        max_size: The most items in a rule. None is no limit, which dense baskets may not finish.
        min_support, min_count, min_confidence, min_lift, max_consequent, antecedent, consequent,
            exclude, max_results: As for `mine_rules`, but none is set by default.
        threads, memory, scratch, executor, device, progress: As for `mine_itemsets`.

    >>> best_rules([["tea", "milk"]] * 9 + [["milk"], ["jam"], ["jam", "egg"]] * 6)[0][:3]
    (('tea',), ('milk',), 9)
    """
    check_reading(reading, best_rules)
    if min_support is not None or min_count is not None:
        check_threshold(min_support=min_support, min_count=min_count)
    top, alpha = whole_number("top", top), share("alpha", alpha)
    if max_size is not None:
        whole_number("max_size", max_size, least=2)
    wanted = rule_query(
        0 if min_confidence is None else min_confidence, min_lift, max_consequent, max_results
    )
    cpu_only(device, "The best rules are found")
    resources = Resources(threads, memory, scratch=scratch, executor=executor, progress=progress)
    with baskets_from(baskets, reading, resources) as source:
        query = BestQuery(
            top,
            alpha,
            optional_count("max_size", max_size),
            threshold(min_support, min_count, len(source)),
            codes_of(source.items, exclude),
            with_sides(wanted, source.items, antecedent, consequent),
        )
        try:
            with Job(resources, "Counting items") as job, placed(source, job) as at_hand:
                best = find_best(at_hand, query, job)
        except TooManyError as error:
            advice = "Lower `max_size=` or `top=`, or raise `min_count=`."
            raise LimitError(f"{error} {advice}") from None
    check_results(len(best.arrays.counts), wanted.max_results, "rules")
    family = Family(best.tree, best.codes, source.items)
    rules = Rules(
        family, best.arrays, resources.here(), best.stats, tests=Multiplicity(best.n_items)
    )._as_made()
    rules.reading = source.reading
    if len(rules):
        rules.notes = tuple(_about(rules, best, query))
    else:
        rules.notes = noted(_why_none(best, query, len(source)))
    return rules


def _sized(query: BestQuery) -> str:
    if query.max_size == ANY_SIZE:
        return "of any size"
    return f"of at most {query.max_size} items (`max_size=`)"


def _is_narrowed(query: BestQuery) -> bool:
    rules = query.rules
    unnarrowed = RuleQuery(0, max_consequent=rules.max_consequent, max_results=rules.max_results)
    return query.min_count > 1 or rules != unnarrowed


def _why_none(best: Best, query: BestQuery, n_baskets: int) -> str:
    if best.n_items < 2:
        return (
            f"There is no rule {_sized(query)}: a rule needs two items that are in some baskets "
            "but not in all."
        )
    reason = f"{counted(n_baskets, 'basket')} cannot show that any of {best.n_items:,} items"
    if not best.could_pass:
        reason += " go together: that takes more baskets."
    elif _is_narrowed(query):
        reason = "none that meets the other options stands out from chance. Loosen those."
    else:
        reason = (
            f"in these {n_baskets:,} baskets, no items are together more often than chance "
            f"could explain among {best.n_items:,} items. More baskets, or broader items such as "
            "categories, may show some."
        )
    return (
        f"No rule {_sized(query)} is significant at {100 * query.alpha:g}% (`alpha=`): {reason} "
        "Mining with a support threshold lists rules without testing them."
    )


def _about(rules: Rules, best: Best, query: BestQuery) -> Iterator[str]:
    """Each speaks of the search, and so stays true of rules that are later cut or sorted."""
    yield (
        f"The search covered rules {_sized(query)}. Each one here beats its shorter forms, and is "
        f"significant at {100 * query.alpha:g}% (`alpha=`) after allowing for every rule that "
        f"{best.n_items:,} items could form."
    )
    if len(rules) < query.top:
        others = "chance or a shorter rule could explain every other"
        yield (
            f"The search found {counted(len(rules), 'rule')}, not {query.top:,}: {others}"
            f"{' that meets the options' * _is_narrowed(query)}, or it has the same items as one "
            "of those."
        )
    else:
        yield f"The search kept the {query.top:,} most informative (`top=`). There may be more."
    leaders = Counter(rule.consequent[0] for rule in rules[:FIRST_RULES])
    item, n_rules = leaders.most_common(1)[0]
    if query.rules.consequent is None and n_rules >= max(FEWEST_IN_A_CROWD, leaders.total() / 2):
        yield (
            f"{n_rules} of its {leaders.total()} best rules predict {quoted(item)}. "
            f"To see others, leave it out with `exclude={quoted(item)}`."
        )
