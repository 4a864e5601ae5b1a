"""When a source goes to disk, who reads it, and what is left behind."""

import gc
import gzip
import io
import json
import threading
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import duckdb
import pytest

from orebody import InputError, LimitError, read_baskets, read_table
from orebody.readers import contents, files, room
from orebody.readers.stored import baskets as stored_baskets
from tests.readers.pieces import both_ways, facts, is_stored, tiny_pieces

SALES = "id,item,n\n" + "".join(f"{at * 7 % 1000},i{at % 37},{at % 5}.5\n" for at in range(60_000))
LONG = {"basket": "id", "item": "item"}
SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture
def scratch(tmp_path):
    (folder := tmp_path / "scratch").mkdir()
    return folder


@pytest.fixture
def small_budgets(monkeypatch):
    monkeypatch.setattr(room, "LEAST_TASK_MEMORY", 1)


def test_a_table_that_would_take_over_a_quarter_of_the_budget_goes_to_disk(save):
    path, n_bytes = save(SALES), 60_000 * 3 * 8
    assert is_stored(read_table(path, memory=3 * n_bytes))
    assert not is_stored(read_table(path, memory=10 * n_bytes))


def test_a_later_file_that_unpacks_too_far_sends_all_to_disk(save):
    paths = [save(SALES[:1000].rpartition("\n")[0]), save(gzip.compress(SALES.encode()), "b.gz")]
    stored = read_baskets(paths, memory="4MB", **LONG)
    assert is_stored(stored)
    assert facts(stored) == facts(read_baskets(paths, **LONG))


@pytest.mark.parametrize("stream", [io.StringIO, lambda text: io.BytesIO(text.encode())])
def test_a_stream_is_read_once(stream):
    assert len(both_ways(read_baskets, lambda: stream(SALES), 200_000, **LONG)) == 1000


def test_a_query_streams():
    query = "SELECT range % 99 AS id, range % 7 AS item FROM range(5000)"
    assert len(both_ways(read_baskets, lambda: duckdb.sql(query), 9000, **LONG)) == 99


def test_only_the_result_keeps_files_and_only_while_it_lives(save, scratch):
    path = save(gzip.compress(SALES.encode()))
    baskets = read_baskets(path, memory="1MB", scratch=scratch, **LONG)
    assert [str(folder) for folder in scratch.iterdir()] == [baskets.rows.owner.path]
    del baskets
    gc.collect()
    assert not list(scratch.iterdir())


def test_an_error_leaves_no_files(save, scratch):
    path = save(gzip.compress(f"{SALES}1,i1,many\n".encode()))
    with pytest.raises(InputError, match='"many" at line 60002') as held:
        read_table(path, memory="1MB", scratch=scratch)
    assert held.traceback
    assert not list(scratch.iterdir())


def test_ctrl_c_leaves_no_files(save, scratch, monkeypatch):
    def press(*arguments):
        assert len(list(scratch.iterdir())) == 2
        raise KeyboardInterrupt

    monkeypatch.setattr(stored_baskets, "joined_rows", press)
    with pytest.raises(KeyboardInterrupt) as held:
        read_baskets(save(SALES), memory="1MB", scratch=scratch, **LONG)
    assert held.traceback
    assert not list(scratch.iterdir())


def test_a_file_that_is_rewritten_while_it_is_read_is_refused(save):
    file = files.load(path := save(SALES), None)
    with path.open("a") as log:
        log.write("1,i1,1\n")
    assert file.content[-6:] == SALES[-6:].encode()
    path.write_text(SALES[:-9])
    with pytest.raises(InputError, match="it has changed"):
        file.content[:9]


def test_worker_processes_read_every_format_as_the_driver_does(save):
    reads = [(read_table, save(SALES), {"where": "n > 1"}), (read_baskets, save(SALES), LONG)]
    reads += [
        (read_baskets, SAMPLES / name, {}) for name in ("onehot.arff", "spmf.txt", "lists.tsv")
    ]
    reads += [(read_table, SAMPLES / name, {}) for name in ("long.xlsx", "long.parquet")]
    reads += [(read_baskets, SAMPLES / "lists.jsonl", {}), (read_baskets, save(SALES), {"bins": 3})]
    reads += [(read_baskets, SAMPLES / "documents.txt", {"layout": "text"})]
    with ProcessPoolExecutor(2, get_context("spawn")) as executor, tiny_pieces(300_000):
        for read, path, options in reads:
            stored = read(path, executor=executor, **options)
            assert is_stored(stored)
            assert facts(stored) == facts(read(path, **options))


def test_workers_that_cannot_see_a_file_are_given_a_copy(save, monkeypatch):
    path, copy_to = save(SALES), contents.OnDisk.copy_to

    def only_for_the_driver(self, *arguments):
        if threading.current_thread() is not threading.main_thread() and self.path == path:
            self = contents.OnDisk(path.with_name("elsewhere"), path.stat())
        copy_to(self, *arguments)

    expected = facts(read_table(path))
    monkeypatch.setattr(contents.OnDisk, "copy_to", only_for_the_driver)
    with ThreadPoolExecutor(2) as executor:
        assert facts(read_table(path, executor=executor)) == expected


def test_what_must_be_held_whole_is_refused_past_the_budget(save, small_budgets):
    ids = save("code,n\n" + "".join(f"c{at},1\n" for at in range(9000)))
    array = save(json.dumps([{"a": 1}] * 9000), "a.json")
    refused = {
        'values of "code"': lambda: read_table(ids, memory="100KB"),
        "distinct items": lambda: read_baskets(ids, layout="lines", memory="100KB"),
        "baskets' ids": lambda: read_baskets(ids, basket="code", keep_ids=True, memory="100KB"),
        "one JSON array": lambda: read_table(array, memory="100KB"),
        "workbook": lambda: read_table(SAMPLES / "long.xlsx", memory="1KB"),
        "iterator": lambda: read_table(({"a": at} for at in range(10**9)), memory="1MB"),
        "other rows": lambda: read_table(ids, where="n > avg(n) OVER ()", memory="100KB"),
    }
    for what, read in refused.items():
        with pytest.raises(LimitError, match=what):
            read()


def test_ids_that_a_tree_has_no_use_for_stay_with_their_shards(save, small_budgets):
    codes = [f"c{at}" for at in range(9000)]
    path = save("code,n\n" + "".join(f"{code},1\n" for code in codes))
    table = read_table(path, types={"n": "number"}, memory="100KB")
    parts = [shard.load().column("code") for shard in table.shards]
    assert [code for part in parts for code in part.labels[part.values]] == codes
    with pytest.raises(LimitError, match="too many values"):
        table.column("code")


def test_inspect_shows_a_stored_table_as_it_shows_one_in_memory(save, command):
    whole, stored = (
        command("inspect", "-", "--memory", size, stdin=SALES) for size in ("1GB", "1MB")
    )
    assert "0.5 to 4.5" in whole.stdout
    assert stored.stdout == whole.stdout


def test_a_wide_table_takes_next_to_no_memory_for_each_column_of_each_piece(save):
    width, n_pieces = 400, 25
    top, row = (",".join(f"{mark}{j}" for j in range(width)) + "\n" for mark in "n1")
    path = save(top + row * n_pieces)
    read_table(save("n\n1\n", "first.csv"), memory=1)
    tracemalloc.start()
    with tiny_pieces(len(row)):
        table = read_table(path, memory=1)
    gc.collect()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(table.shards) == n_pieces
    assert held < 100 * width * n_pieces
    assert table.column("n399").values.tolist() == [1399] * n_pieces


def test_ids_that_a_tree_has_no_use_for_are_given_up_before_larger_labels_that_it_needs(
    save, small_budgets
):
    path = save("code,kind\n" + "".join(f"c{at % 150},k{at % 200}\n" for at in range(30_000)))
    table = read_table(path, types={"kind": "category"}, memory="100KB")
    assert [labels is None for labels in table.labels] == [True, False]
