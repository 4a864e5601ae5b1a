"""From a saved file's contents back to `Itemsets` and `Rules`."""

from dataclasses import replace
from typing import Any

import numpy as np

from orebody.data.baskets import Baskets
from orebody.data.errors import InputError
from orebody.data.labels import codes_of
from orebody.itemsets.family import Family
from orebody.itemsets.query import KINDS
from orebody.readers.baskets import read_baskets
from orebody.readers.saved import Saved, require
from orebody.results.itemsets import Itemsets
from orebody.results.rules import Rules
from orebody.rules.generation import RuleArrays
from orebody.rules.significance import Multiplicity
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources


def restore_itemsets(saved: Saved, heading: dict[str, Any], baskets: Any) -> Itemsets:
    require(heading["kind"] in KINDS and type(heading["min_count"]) is int, "the heading")
    family = Family(
        saved.tree, saved.codes, saved.labels, every_closed=heading["every_closed"] is True
    )
    if baskets is not None:
        family = _with_baskets(family, read_baskets(baskets))
    itemsets = Itemsets(family, heading["kind"], heading["min_count"], Resources(), {})
    return itemsets._with_rows(saved.nodes[0])


def restore_rules(saved: Saved, heading: dict[str, Any]) -> Rules:
    tests, notes = Multiplicity(**heading["tests"]), tuple(heading["notes"])
    require(all(n is None or (type(n) is int and n >= 0) for n in tests), "the heading")
    require(all(type(note) is str for note in notes), "the heading")
    arrays = RuleArrays(saved.nodes[0], saved.nodes[1], saved.counts)
    family = Family(saved.tree, saved.codes, saved.labels)
    return Rules(family, arrays, Resources(), {}, notes, tests=tests)._as_made()


def _with_baskets(family: Family, baskets: Baskets) -> Family:
    """The family over the baskets' labels, if they give the counts that it lists."""
    if set(family.labels) <= set(baskets.items):
        codes = np.array(codes_of(baskets.items, family.labels), np.int32)[family.codes]
        family, listed = (
            replace(family, codes=codes, labels=baskets.items, baskets=baskets),
            family.tree.counts > 0,
        )
        with Job(Resources(), "Checking counts") as job:
            if (family.count(family.tree, job) == family.tree.counts)[listed].all():
                return family
    raise InputError("These are not the baskets that the itemsets were mined from.")
