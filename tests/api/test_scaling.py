"""Itemsets and rules past memory and on clusters: the same files, and faults that do no harm."""

import os
import pickle
import resource
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

import orebody
from tests.naive.shards import QUESTIONS, saved_answers
from tests.naive.tasks import doom_a_worker

SMALL = "6MB"


@pytest.fixture(scope="module")
def shops(tmp_path_factory):
    """A file of two shops' baskets, one after the other."""
    path = tmp_path_factory.mktemp("shops") / "shops.dat"
    halves = [
        orebody.synthetic.quest(60_000, items=300, patterns=100, seed=seed) for seed in (1, 2)
    ]
    lines = (" ".join(map(str, row)) for half in halves for row in half.to_item_lists())
    path.write_text("\n".join(lines))
    return path


@pytest.fixture(scope="module")
def expected(shops, tmp_path_factory):
    return saved_answers(shops, tmp_path_factory.mktemp("expected"))


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "scratch").mkdir()
    yield tmp_path / "scratch"
    assert not list((tmp_path / "scratch").iterdir())


def test_files_from_disk_are_those_from_memory(shops, expected, scratch, tmp_path):
    assert saved_answers(shops, tmp_path, memory="24MB", scratch=scratch) == expected


@pytest.mark.parametrize("n_workers", [1, 2, 5])
def test_files_from_dask_are_those_from_memory(
    shops, expected, scratch, tmp_path, dask_client, n_workers
):
    client = dask_client(n_workers)
    assert saved_answers(shops, tmp_path, executor=client, scratch=scratch) == expected


def test_files_from_mpi_are_those_from_memory(shops, expected, scratch, tmp_path, mpiexec):
    mpiexec(f"""
        import sys
        from pathlib import Path
        from mpi4py.futures import MPIPoolExecutor
        if __name__ == "__main__":
            sys.path.append({str(Path(__file__).parents[2])!r})
            from tests.naive.shards import saved_answers
            with MPIPoolExecutor() as pool:
                saved_answers({str(shops)!r}, Path(), executor=pool, scratch="scratch")
    """)
    assert {name: (tmp_path / name).read_bytes() for name in QUESTIONS} == expected


def test_the_command_starts_a_local_cluster(shops, expected, scratch, tmp_path, command):
    options = "--cluster", "local", "--threads", 2, "--scratch", scratch, "--stats"
    ended = command("itemsets", shops, "--min-support", "2%", "-o", "all.parquet", *options)
    assert ended.returncode == 0
    assert "partition" in ended.stderr
    assert (tmp_path / "all.parquet").read_bytes() == expected["all.parquet"]


def test_a_scheduler_that_is_not_there_is_named(shops, monkeypatch):
    from orebody.cli import resources

    monkeypatch.setattr(resources, "CONNECT_SECONDS", 0.2)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        options = resources.ClusterOptions(cluster=f"127.0.0.1:{unheard.getsockname()[1]}")
        with pytest.raises(orebody.ClusterError, match="Cannot reach"), options.opened():
            pass


@pytest.mark.parametrize("step", ["stored.parts.store_rows", "partition.take_census"])
def test_a_worker_that_is_killed_in_mid_task_changes_nothing(shops, scratch, dask_client, step):
    client = dask_client(2)
    victim = doom_a_worker(client, f"orebody.itemsets.{step}")
    found = orebody.mine_itemsets(shops, min_support=0.02, executor=client, scratch=scratch)
    assert victim not in client.run(os.getpid).values()
    assert list(found) == list(orebody.mine_itemsets(shops, min_support=0.02))


def test_two_runs_share_a_scratch_folder(shops, scratch):
    def mined(support):
        return list(
            orebody.mine_itemsets(shops, min_support=support, memory=SMALL, scratch=scratch)
        )

    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(mined, [0.02, 0.03]))
    assert found == [list(orebody.mine_itemsets(shops, min_support=it)) for it in (0.02, 0.03)]


def test_a_result_still_counts_in_its_shards_and_can_be_pickled(shops, scratch):
    found = orebody.mine_itemsets(shops, min_support=0.05, memory=SMALL, scratch=scratch)
    assert list(scratch.iterdir())
    rare, whole = found.baskets.items[:2], orebody.mine_itemsets(shops, min_support=0.05)
    assert found.count_of(rare) == whole.count_of(rare)
    found = pickle.loads(pickle.dumps(found))
    assert found.count_of(rare) == whole.count_of(rare)


def test_workers_that_cannot_see_shards_that_were_read_earlier_are_refused(shops, scratch):
    class Elsewhere(ThreadPoolExecutor):
        def submit(self, work, folder, *others):
            return super().submit(work, folder.replace(str(scratch), "/elsewhere"), *others)

    stored = orebody.read_baskets(shops, memory=SMALL, scratch=scratch)
    with Elsewhere(1) as pool, pytest.raises(orebody.ClusterError, match=r"see .*`read_baskets`"):
        orebody.best_rules(stored, executor=pool, scratch=scratch.parent)
    stored.rows.owner.remove()


def test_rules_are_counted_and_matched_in_shards(shops, scratch):
    rules = orebody.mine_rules(shops, min_support=0.03)
    stored = orebody.read_baskets(shops, memory=SMALL, scratch=scratch)
    assert list(rules.evaluate(stored)) == list(rules)
    assert rules.recommend(stored).to_arrow() == rules.recommend(shops).to_arrow()


def test_other_algorithms_load_shards_that_fit_and_refuse_the_rest(shops, scratch):
    stored = orebody.read_baskets(shops, memory=SMALL, scratch=scratch)
    options = {"min_support": 0.05, "algorithm": "apriori"}
    assert list(orebody.mine_itemsets(stored, **options)) == list(
        orebody.mine_itemsets(shops, **options)
    )
    with pytest.raises(orebody.LimitError, match="needs the baskets in memory"):
        orebody.mine_itemsets(stored, **options, memory=SMALL)


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (Path.unlink, "No such file"),
        (lambda path: os.truncate(path, 10), "cut short"),
        (lambda path: path.write_bytes(path.read_bytes()[::-1]), "changed"),
    ],
)
def test_an_unreadable_shard_is_named(shops, scratch, harm, cause):
    stored = orebody.read_baskets(shops, memory=SMALL, scratch=scratch)
    harm(Path(stored.rows.pieces[-1].codes.path))
    with pytest.raises(orebody.ScratchError, match=f"Cannot read scratch data in .*{cause}"):
        orebody.mine_itemsets(stored, min_support=0.02, memory=SMALL, scratch=scratch)
    assert [str(it) for it in scratch.iterdir()] == [stored.rows.owner.path]
    stored.rows.owner.remove()


def test_an_error_removes_the_shards_at_once(shops, scratch):
    with pytest.raises(orebody.LimitError) as raised:
        orebody.mine_itemsets(shops, min_support=0.02, max_results=5, memory=SMALL, scratch=scratch)
    assert raised.traceback
    assert not list(scratch.iterdir())


def started(shops, scratch, *options, **popen):
    (output := scratch.parent / "out.csv").write_text("earlier")
    arguments = ["itemsets", shops, "--scratch", scratch, "-o", output, *options]
    program = [sys.executable, "-m", "orebody", *map(str, arguments)]
    return subprocess.Popen(program, stderr=subprocess.PIPE, text=True, **popen), output


def test_a_full_disk_is_named_and_leaves_the_output(shops, scratch):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    run, output = started(
        shops, scratch, "--min-support", "2%", "--memory", SMALL, preexec_fn=limit
    )
    message = run.communicate(timeout=300)[1]
    assert (run.returncode, output.read_text()) == (2, "earlier")
    assert "Error: Cannot write scratch data" in message
    assert "Traceback" not in message


@pytest.mark.parametrize("where", [("--memory", SMALL), ("--cluster", "local", "--threads", 1)])
def test_ctrl_c_leaves_the_output_and_no_scratch_files(shops, scratch, where):
    options = "--min-count", 1, "--kind", "maximal", *where
    run, output = started(shops, scratch, *options, start_new_session=True)
    try:
        assert any(line.startswith("Found") for line in run.stderr)
        time.sleep(0.5)
        os.killpg(run.pid, signal.SIGINT)
        message = run.communicate(timeout=60)[1]
    finally:
        with suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)
    assert (run.returncode, output.read_text()) == (130, "earlier")
    assert "Traceback" not in message
