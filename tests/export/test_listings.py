import csv
import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import orebody
from orebody.export import listings
from tests.naive import itemsets as naive
from tests.naive.itemsets import as_dict, random_baskets, repeated

AWKWARD = repeated(
    [
        ["nuts, salted", '12" pan', "007"],
        ["nuts, salted", "007"],
        ["7", "NA"],
        ["chef's {x}|y;z", '12" pan'],
        ["=cmd()", "line\nbreak\x1b[2J", "é" * 90],
    ],
    [2, 1, 2, 2, 2],
)
NUMBERS = [[item * 10**15 - 3 for item in row] for row in random_baskets(0, 40, [0.6] * 5)]
RELEASED = Path(__file__).with_name("saved")
SAVED = pytest.mark.parametrize("suffix", ["json", "parquet"])
BOTH = pytest.mark.parametrize("mine", [orebody.mine_itemsets, orebody.mine_rules])


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    monkeypatch.setattr(listings, "ROWS_A_BATCH", 8)


def reloaded(result, path, **options):
    result.save(path)
    return orebody.load(path, **options)


@SAVED
@BOTH
@pytest.mark.parametrize("baskets", [AWKWARD, NUMBERS])
@pytest.mark.parametrize("cut", [slice(None), slice(None, None, -3), slice(0)])
def test_what_is_saved_comes_back_and_saves_the_same(mine, baskets, cut, suffix, tmp_path):
    result, first, second = (
        mine(baskets, min_count=2)[cut],
        tmp_path / f"a.{suffix}",
        tmp_path / f"b.{suffix}",
    )
    loaded = reloaded(result, first)
    assert (type(loaded), list(loaded), loaded.summary()) == (
        type(result),
        list(result),
        result.summary(),
    )
    loaded.save(second)
    assert first.read_bytes() == second.read_bytes()


@SAVED
def test_loaded_itemsets_give_the_same_rules(suffix, tmp_path):
    loaded = reloaded(orebody.mine_itemsets(AWKWARD, min_count=2), tmp_path / f"x.{suffix}")
    assert {("007",), ("7",), ("NA",)} <= {itemset.items for itemset in loaded}
    assert list(orebody.mine_rules(loaded)) == list(orebody.mine_rules(AWKWARD, min_count=2))


@BOTH
@pytest.mark.parametrize("suffix", ["json", "parquet", "csv", "txt"])
def test_files_are_the_same_for_any_threads_and_order_of_rows(mine, suffix, tmp_path):
    mine(NUMBERS, min_count=2, threads=1).save(tmp_path / f"a.{suffix}")
    mine([row[::-1] for row in NUMBERS[::-1]], min_count=2, threads=3).save(
        tmp_path / f"b.{suffix}"
    )
    assert (tmp_path / f"a.{suffix}").read_bytes() == (tmp_path / f"b.{suffix}").read_bytes()


def test_loaded_closed_sets_derive_every_frequent_count(tmp_path):
    closed = reloaded(
        orebody.mine_itemsets(NUMBERS, min_count=6, kind="closed"), tmp_path / "x.json"
    )
    assert all(closed.count_of(items) == n for items, n in naive.frequent(NUMBERS, 6).items())
    assert as_dict(orebody.mine_rules(closed)) == naive.rules(NUMBERS, as_dict(closed))
    with pytest.raises(orebody.InputError, match="baskets"):
        closed.count_of({item for row in NUMBERS for item in row})


@pytest.mark.parametrize(("kind", "cut"), [("maximal", slice(None)), ("closed", slice(1, None))])
def test_a_count_that_cannot_be_derived_asks_for_the_baskets(kind, cut, tmp_path):
    itemsets, path = (
        orebody.mine_itemsets(AWKWARD, min_count=2, kind=kind)[cut],
        tmp_path / "x.parquet",
    )
    loaded = reloaded(itemsets, path)
    for question in (lambda: loaded.count_of(['12" pan']), lambda: orebody.mine_rules(loaded)):
        with pytest.raises(orebody.InputError, match=r"load\(path, baskets="):
            question()
    assert orebody.load(path, baskets=AWKWARD).count_of(['12" pan']) == 4
    assert list(orebody.mine_rules(orebody.load(path, baskets=AWKWARD))) == list(
        orebody.mine_rules(itemsets)
    )
    with pytest.raises(orebody.InputError, match="not the baskets"):
        orebody.load(path, baskets=AWKWARD[1:])


def test_parquet_and_json_are_plain_to_other_programs(tmp_path):
    itemsets = orebody.mine_itemsets(AWKWARD, min_count=2)
    itemsets.save(tmp_path / "x.parquet")
    itemsets.save(tmp_path / "x.JSON")
    assert pq.read_table(tmp_path / "x.parquet").to_pylist() == itemsets.to_arrow().to_pylist()
    document = json.loads((tmp_path / "x.JSON").read_bytes())
    assert (document["format"], document["version"]) == ("orebody.itemsets", 1)
    assert document["itemsets"][0] == {"items": ['12" pan'], "count": 4}


def test_csv_keeps_labels_apart_and_starts_no_formula(tmp_path):
    rules = orebody.mine_rules(AWKWARD, min_count=2)
    rules.save(tmp_path / "x.csv")
    text = (tmp_path / "x.csv").read_text("utf-8")
    rows = list(csv.DictReader(text.splitlines()))
    assert [float(row["lift"]) for row in rows] == [rule.lift for rule in rules]
    assert {'{007, "nuts, salted"}', "{=cmd()}"} <= {row["antecedent"] for row in rows}
    assert "\x1b" not in text


def test_an_undefined_measure_is_an_empty_cell(tmp_path):
    orebody.mine_rules([["a", "b"]], min_count=1).evaluate([["a"], ["c"]]).save(tmp_path / "x.csv")
    rows = csv.DictReader((tmp_path / "x.csv").read_text().splitlines())
    assert {row["antecedent"]: row["confidence"] for row in rows} == {"{a}": "0", "{b}": ""}


def test_txt_is_in_fimis_form_and_refuses_spaces(tmp_path):
    path, baskets = tmp_path / "x.txt", [["a", "b"], ["a", "b"], ["a"]]
    orebody.mine_rules(baskets, min_count=2).save(path)
    assert path.read_text() == "b => a (2)\na => b (2)\n"
    orebody.mine_itemsets(baskets, min_count=2).save(path)
    with pytest.raises(orebody.InputError, match="cannot hold"):
        orebody.mine_itemsets(AWKWARD, min_count=2).save(path)
    assert path.read_text() == "a (3)\nb (2)\na b (2)\n"


@SAVED
@BOTH
def test_the_files_of_format_version_1_open(mine, suffix):
    noun = mine.__name__.removeprefix("mine_")
    assert list(orebody.load(RELEASED / f"{noun}-1.{suffix}")) == list(
        mine(AWKWARD[:7], min_count=2)
    )


@SAVED
def test_a_file_cut_short_is_refused(suffix, tmp_path):
    whole, path = (RELEASED / f"rules-1.{suffix}").read_bytes(), tmp_path / f"x.{suffix}"
    for length in (0, 10, len(whole) // 2, len(whole) - 3):
        path.write_bytes(whole[:length])
        with pytest.raises(orebody.InputError, match=f"x.{suffix}"):
            orebody.load(path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 99', "Upgrade"),
        ('"orebody.itemsets"', '"other"', "not a .parquet or .json file that Orebody saved"),
        ('"count": 4', '"count": 8', "damaged"),
        ('"count": 4', '"count": "4"', "damaged"),
        ('"count": 4', '"count": null', "damaged"),
        ('{"items": ["7"]', '{"items": ["8"]', "damaged"),
        ('{"items": ["7"]', '{"items": []', "damaged"),
        ('{"items": ["7"]', '{"items": ["7", "7"]', "damaged"),
        ('{"items": ["7"]', '{"items": ["007"]', "damaged"),
        ('{"items": ["7"], "count": 2},', "", "damaged"),
    ],
)
def test_an_edited_file_is_refused(old, new, message, tmp_path):
    text = (RELEASED / "itemsets-1.json").read_text("utf-8")
    assert old in text
    (tmp_path / "x.json").write_text(text.replace(old, new), "utf-8")
    with pytest.raises(orebody.InputError, match=message):
        orebody.load(tmp_path / "x.json")


def test_each_row_group_holds_only_its_own_of_very_many_labels(monkeypatch, tmp_path):
    monkeypatch.setattr(listings, "ROWS_A_BATCH", 1000)
    itemsets = orebody.mine_itemsets([[f"item {n}"] for n in range(20_000)], min_count=1)
    assert list(reloaded(itemsets, tmp_path / "many.parquet")) == list(itemsets)
    assert (tmp_path / "many.parquet").stat().st_size < 40 * len(itemsets)


@SAVED
def test_long_itemsets_are_written_in_smaller_batches(monkeypatch, suffix, tmp_path):
    monkeypatch.setattr(listings, "ROWS_A_BATCH", 10_000)
    monkeypatch.setattr(listings, "BATCH_BYTES", 100_000)
    itemsets = orebody.mine_itemsets([range(40), range(40)], min_count=1, min_size=38)
    assert list(reloaded(itemsets, tmp_path / f"long.{suffix}")) == list(itemsets)
    assert suffix == "json" or pq.read_metadata(tmp_path / "long.parquet").num_row_groups == 3
