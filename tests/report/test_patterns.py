"""What the reports of rules and itemsets say."""

import gzip

import numpy as np
import pytest

import orebody
from orebody.report.wording import LOADED

SENTENCES = "#browser//tbody/tr/td[1]"


def test_a_rule_reads_as_a_sentence_with_counts(page_of, rules):
    sentences = page_of(rules).texts(SENTENCES)
    assert len(sentences) == len(rules)
    assert (
        "Of 45 baskets with tea, 36 (80%) also had milk, against 50% of all baskets." in sentences
    )
    assert (
        "Of 20 baskets with jam and scone, 12 (60%) also had crème, against 12% of all baskets."
        in sentences
    )


def test_a_report_opens_with_how_the_file_was_read_and_hides_its_folder(page_of, tmp_path):
    (tmp_path / "private").mkdir()
    for name in ("may.csv", "june.csv"):
        (tmp_path / "private" / name).write_text("order;item\n1;tea\n1;milk\n;jam\n2;tea\n")
    for pattern, opening in (("may.csv", "may.csv"), ("*.csv", "2 files, june.csv to may.csv")):
        baskets = orebody.read_baskets(tmp_path / "private" / pattern, basket="order", item="item")
        itemsets = orebody.mine_itemsets(baskets, min_count=1)
        for result in (itemsets, orebody.mine_rules(itemsets)[:1]):
            page = page_of(result)
            assert page.text("#reading").startswith(
                f"Read {opening} (text, separated by semicolons"
            )
            assert "Left out" in page.text("header")
            assert "private" not in page.html


def test_a_loaded_result_says_that_it_was_loaded(page_of, rules, tmp_path):
    rules.save(tmp_path / "rules.json")
    page = page_of(orebody.load(tmp_path / "rules.json"))
    assert page.text("#reading") == LOADED
    assert page.texts(SENTENCES) == page_of(rules).texts(SENTENCES)


@pytest.mark.parametrize("words", ["rules", "rules --min-count 3", "itemsets --min-count 3"])
def test_the_same_result_gives_the_same_bytes(command, tmp_path, shop, words):
    name, *options = words.split()
    for run, baskets in (("1", shop), ("2", shop[::-1])):
        (tmp_path / run).mkdir()
        lines = "".join(",".join(basket) + "\n" for basket in baskets)
        (tmp_path / run / "shop.csv.gz").write_bytes(gzip.compress(lines.encode()))
        arguments = [f"{run}/shop.csv.gz", *options, "--threads", run, "-o", f"{run}.html"]
        assert command(name, *arguments, PYTHONHASHSEED=run).returncode == 0
    assert (tmp_path / "1.html").read_bytes() == (tmp_path / "2.html").read_bytes()
    assert "in shop.csv.gz</h1>" in (tmp_path / "1.html").read_text("utf-8")


def test_a_part_is_announced_at_the_top(page_of, rules):
    page = page_of(rules.sort("lift"), max_rows=5)
    assert page.text("header/p[@id='partial']/strong").endswith(f"first 5 of {len(rules)} rules")
    assert len(page.texts(SENTENCES)) == len(page.find("#plot//circle")) == 5
    assert not page_of(rules, max_rows=len(rules)).find("#partial")


def test_a_thousand_rules_with_long_names_take_under_a_megabyte(page_of):
    names = np.array([f"SET OF {n} RED RETROSPOT TEA & CAKE TINS" for n in range(12)])
    baskets = [names[row].tolist() for row in np.random.default_rng(1).random((400, 12)) < 0.7]
    rules = orebody.mine_rules(baskets, min_support=0.1).filter(min_size=6)
    page = page_of(rules)
    assert f"first 1,000 of {len(rules):,} rules, from the highest confidence" in page.text(
        "#partial"
    )
    assert len(page.texts(SENTENCES)) == 1000
    assert len(page.html.encode()) < 1_000_000
    assert len(page_of(rules[:1200], max_rows=None).texts(SENTENCES)) == 1200


def test_rules_that_new_baskets_never_meet_are_worded_so(page_of, rules):
    counted = rules.filter(max_size=2).evaluate([["tea"], ["tea"], ["milk"], ["bread"]])
    page = page_of(counted)
    assert {
        "Of 2 baskets with tea, none also had milk, against 25% of all baskets.",
        "No basket had jam, so nothing shows whether scone would come too.",
    } <= {*page.texts(SENTENCES)}
    assert page.text("#reading").startswith("Read the lists.")
    assert "nan" not in page.text("main") + repr(counted)


def test_an_empty_result_says_why(page_of, shop):
    rules = orebody.mine_rules(shop, min_count=40)
    assert page_of(rules).text("#notes") == rules.notes[0]
    none = orebody.mine_itemsets(shop, min_count=40)[:0]
    assert page_of(none).text("#notes") == "This result has no rows."


def test_notes_are_shown_in_the_opening(page_of, shop):
    best = orebody.best_rules(shop)
    notes = page_of(best).text("header//dd[@id='notes']")
    assert "rules of at most 4 items. " in notes
    assert notes.endswith(best.notes[-1])


def test_itemsets_have_counts_and_are_all_counted_by_size(page_of, shop):
    page = page_of(orebody.mine_itemsets(shop, min_count=12), max_rows=3)
    assert page.texts("#browser//tbody/tr[3]/td") == ["milk and tea", "2", "36", "36%"]
    bars = dict(zip(page.texts("#sizes//dt"), page.texts("#sizes//dd"), strict=True))
    assert bars == {"1 item": "6", "2 items": "4", "3 items": "1"}


def test_a_notebook_shows_the_start_of_the_same_table(page_of, parsed, rules, shop):
    for result in (rules, orebody.mine_itemsets(shop, min_count=1)):
        cell = parsed(result._repr_html_())
        assert cell.texts("tbody/tr") == page_of(result).texts("tbody/tr")[:10]
        assert cell.texts("p") == [result.summary(), f"… and {len(result) - 10} more."]
        assert not cell.find("script")


def test_a_bad_limit_leaves_the_earlier_file(rules, tmp_path):
    (tmp_path / "r.html").write_text("earlier")
    with pytest.raises(orebody.InputError, match="max_rows"):
        rules.report(tmp_path / "r.html", max_rows=0)
    assert (tmp_path / "r.html").read_text() == "earlier"
