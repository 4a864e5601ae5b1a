"""Every main job on the example files, as calls whose outcomes can be compared."""

import io
from pathlib import Path

import orebody

EXAMPLES = Path(__file__).parents[2] / "examples"
BAKERY, CUSTOMERS = EXAMPLES / "bakery.csv", EXAMPLES / "customers.csv"


def _parquet(result):
    result.write(file := io.BytesIO(), "parquet")
    return file.getvalue()


def _orders():
    options = {"basket": "InvoiceNo", "item": "Description", "where": "Quantity > 0"}
    return orebody.read_baskets(EXAMPLES / "orders.csv", **options)


def _tree(**options):
    tree = orebody.grow_tree(CUSTOMERS, target="churned", **options)
    return tree.to_sql(), tree.predict(CUSTOMERS).tolist()


JOBS = [
    lambda: _parquet(orebody.mine_itemsets(BAKERY, min_count=1)),
    lambda: list(orebody.mine_itemsets(BAKERY, min_count=2, kind="closed", algorithm="apriori")),
    lambda: _parquet(orebody.mine_rules(_orders(), min_count=3)),
    lambda: list(orebody.best_rules(BAKERY).recommend(BAKERY)),
    lambda: list(orebody.mine_itemsets(orebody.synthetic.quest(50_000), top=50, memory="4MB")),
    _tree,
    lambda: _tree(prune="cv"),
]


def outcome(number):
    return JOBS[number % len(JOBS)]()
