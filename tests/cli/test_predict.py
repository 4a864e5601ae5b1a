"""`orebody rules` with no threshold, and `orebody predict` with the rules that it saved."""

import csv

import pytest

import orebody

SHOP = "tea,milk\njam,=toast()\negg\n" * 30 + "tea\n" * 10


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "shop.csv").write_text(SHOP)
    (tmp_path / "new.csv").write_text("Order,Product\nA7,tea\nB2,egg\nA7,jam\nC9,milk\n")
    orebody.mine_rules(tmp_path / "shop.csv", min_count=5).save(tmp_path / "rules.parquet")


def cells(done, *names):
    assert done.returncode == 0, done.stderr
    return [tuple(row[name] for name in names) for row in csv.DictReader(done.stdout.splitlines())]


def test_rules_without_a_threshold_are_the_best_ones(shop, command):
    done = command("rules", "shop.csv")
    assert cells(done, "antecedent", "count") == [("{=toast()}", "30"), ("{milk}", "30")]
    assert "at most 4 items (--max-size)" in done.stderr
    assert len(cells(command("rules", "shop.csv", "--min-count", 5, "--top", 1), "count")) == 1


def test_mined_rules_are_thinned_on_request(tmp_path, command):
    (tmp_path / "shop.csv").write_text("tea,milk,jam\ntea,milk\njam\negg\n" * 30)
    mine = "rules", "shop.csv", "--min-count", 5, "--consequent", "milk"
    done = command(*mine, "--without-redundant")
    assert cells(done, "antecedent") == [("{tea}",), ("{jam}",)]
    assert "Dropped 1 of 3 rules" in done.stderr
    assert cells(command(*mine, "--significant"), "antecedent") == [("{tea}",), ("{jam, tea}",)]


def test_an_empty_result_says_why_once(shop, command):
    done = command("rules", "shop.csv", "--alpha", "1e-40%")
    assert cells(done, "count") == []
    assert done.stderr.count("No rule of at most 4 items") == 1


def test_recommendations_go_by_basket_id_and_are_safe_in_a_spreadsheet(shop, command):
    done = command("predict", "rules.parquet", "new.csv", "--basket", "Order", "--item", "Product")
    assert cells(done, "Order", "rank", "item", "confidence") == [
        ("A7", "1", "'=toast()", "1"),
        ("A7", "2", "milk", "0.75"),
        ("C9", "1", "tea", "1"),
    ]
    assert "3 recommendations for 2 of 3 baskets" in done.stderr


def test_saved_rules_are_counted_in_new_baskets(shop, command, tmp_path):
    options = "--basket", "Order", "--item", "Product", "--evaluate", "-o", "scored.json"
    assert command("predict", "rules.parquet", "new.csv", *options).returncode == 0
    scored = orebody.load(tmp_path / "scored.json")
    assert sorted(rule[2:4] for rule in scored) == [(0, 0), (0, 1), (0, 1), (0, 1)]


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--proba"], "--proba does not apply"), (["-o", "rules.parquet"], "rules.parquet")],
)
def test_what_cannot_be_done_with_rules_is_refused(shop, command, tmp_path, options, message):
    done = command("predict", "rules.parquet", "shop.csv", *options)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert len(orebody.load(tmp_path / "rules.parquet")) == 4
