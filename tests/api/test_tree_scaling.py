"""Trees past memory and on clusters: the same files, and faults that do no harm."""

import os
import pickle
import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import orebody
from orebody.export.table_files import arrow_table
from orebody.sklearn import SprintClassifier
from orebody.synthetic import agrawal
from orebody.trees.disk.store import DiskStore
from tests.naive.tasks import doom_a_worker

SMALL = "1MB"
ALGORITHMS = ["sprint", "scalparc"]


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    """A file with missing values, a code of 400 labels, and some rows that have no target."""
    table, random = agrawal(12_000, function=5), np.random.default_rng(0)
    frame = arrow_table({name: table.column(name) for name in table.columns}).to_pandas()
    frame["branch"] = [f"b{n}" for n in random.integers(0, 200, 12_000) + 200 * (frame.age > 55)]
    for name in ("salary", "hyears", "branch", "group"):
        frame[name] = frame[name].mask(random.random(len(frame)) < 0.02)
    frame.to_csv(path := tmp_path_factory.mktemp("people") / "people.csv", index=False)
    return path


@pytest.fixture(scope="module")
def expected(people):
    return orebody.grow_tree(people, target="group")


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "scratch").mkdir()
    yield tmp_path / "scratch"
    assert not list((tmp_path / "scratch").iterdir())


def grown(people, **options):
    tree = orebody.grow_tree(people, target="group", **options)
    assert tree.stats["on_disk"]
    return tree


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_tree_from_disk_is_that_from_memory(people, expected, scratch, algorithm):
    tree = grown(people, memory=SMALL, scratch=scratch, algorithm=algorithm)
    assert tree.to_json() == expected.to_json()
    assert tree.reading.describe() == expected.reading.describe()


@pytest.mark.parametrize("n_workers", [1, 2, 5])
def test_the_tree_from_dask_is_that_from_memory(people, expected, scratch, dask_client, n_workers):
    options = {"executor": dask_client(n_workers), "scratch": scratch}
    for algorithm in ALGORITHMS:
        tree = grown(people, algorithm=algorithm, **options)
        assert (tree.stats["slices"], tree.to_json()) == (n_workers, expected.to_json())


def test_the_tree_from_mpi_is_that_from_memory(people, expected, scratch, tmp_path, mpiexec):
    mpiexec(f"""
        import orebody
        from mpi4py.futures import MPIPoolExecutor
        if __name__ == "__main__":
            with MPIPoolExecutor() as pool:
                for name in {ALGORITHMS}:
                    options = dict(algorithm=name, executor=pool, scratch="scratch")
                    tree = orebody.grow_tree({str(people)!r}, target="group", **options)
                    assert tree.stats["slices"] == 3
                    tree.save(name + ".json")
    """)
    assert {(tmp_path / f"{name}.json").read_text() for name in ALGORITHMS} == {expected.to_json()}


@pytest.mark.parametrize("where", [("--memory", SMALL), ("--cluster", "local", "--threads", 2)])
def test_the_command_says_and_writes_the_same(people, scratch, tmp_path, command, where):
    def outcome(*options):
        outputs = "-o", "tree.json", "-o", "tree.html"
        ended = command("tree", people, "--target", "group", *outputs, *options)
        said = [line for line in ended.stderr.splitlines() if not line.startswith("Compiling")]
        return said, ended.stdout, *((tmp_path / name).read_text() for name in outputs[1::2])

    assert outcome("--scratch", scratch, *where) == outcome()


def test_the_estimator_shares_its_executor_with_clones_and_pickles_without_it(people, scratch):
    frame = pd.read_csv(people).dropna(subset="group")
    y = frame.pop("group")
    with ThreadPoolExecutor(2) as pool:
        model = clone(SprintClassifier(executor=pool, scratch=scratch)).fit(frame, y)
    assert (model.executor, model.tree_.stats["slices"]) == (pool, 2)
    assert model.tree_.to_json() == SprintClassifier().fit(frame, y).tree_.to_json()
    assert pickle.loads(pickle.dumps(model)).score(frame, y) == model.score(frame, y)


def test_predictions_in_pieces_are_those_of_the_whole(people, expected, scratch):
    frame = pd.read_csv(people)
    for source in (people, frame):
        options = {"memory": SMALL, "scratch": scratch}
        assert (expected.predict(source, **options) == expected.predict(source)).all()
        assert (expected.predict_proba(source, **options) == expected.predict_proba(source)).all()
        assert expected.evaluate(source, **options) == expected.evaluate(source)
    strange = np.where(
        frame.index % 3, frame.group.fillna("A"), np.where(frame.index < 8000, "Z", "C")
    )
    judged = expected.evaluate(people, strange, **options)
    assert list(judged.confusion.items()) == list(
        expected.evaluate(people, strange).confusion.items()
    )


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_the_command_writes_the_same_predictions_in_pieces(
    people, expected, scratch, tmp_path, command, suffix
):
    def outcome(*options):
        wanted = "--proba", "--explain", "--keep", "branch,loan", "-o", f"out.{suffix}"
        ended = command("predict", "tree.json", people, *wanted, *options)
        assert "Accuracy" in ended.stderr
        return ended.stderr.splitlines()[-6:], getattr(pd, f"read_{suffix}")(tmp_path / wanted[-1])

    expected.save(tmp_path / "tree.json")
    (said, written), (said_whole, whole) = (
        outcome("--memory", SMALL, "--scratch", scratch),
        outcome(),
    )
    assert said == said_whole
    pd.testing.assert_frame_equal(written, whole)


@pytest.mark.parametrize(
    ("step", "algorithm"),
    [("piles._retag", "sprint"), ("splits._sides", "scalparc"), ("subtrees._name_rows", "sprint")],
)
def test_a_worker_that_is_killed_in_mid_task_changes_nothing(
    people, expected, scratch, dask_client, step, algorithm
):
    client = dask_client(2)
    victim = doom_a_worker(client, f"orebody.trees.disk.{step}")
    tree = grown(people, executor=client, scratch=scratch, algorithm=algorithm)
    assert victim not in client.run(os.getpid).values()
    assert tree.to_json() == expected.to_json()


def test_two_runs_share_a_scratch_folder(people, expected, scratch):
    with ThreadPoolExecutor(2) as pool:
        runs = [pool.submit(grown, people, memory=SMALL, scratch=scratch) for _ in range(2)]
    assert {run.result().to_json() for run in runs} == {expected.to_json()}


@pytest.mark.parametrize(
    ("harm", "cause"),
    [(Path.unlink, "No such file"), (lambda path: os.truncate(path, 10), "cut short")],
)
def test_an_unreadable_list_is_named_and_all_files_go_at_once(
    people, scratch, monkeypatch, harm, cause
):
    def scan_after_harm(store, level, scan=DiskStore.scan):
        if level[0].depth:
            harm(Path(level[0].spans[0].arrays[-1].path))
        return scan(store, level)

    monkeypatch.setattr(DiskStore, "scan", scan_after_harm)
    with pytest.raises(
        orebody.ScratchError, match=f"Cannot read scratch data in .*{cause}"
    ) as raised:
        grown(people, memory="1MB", scratch=scratch)
    assert raised.traceback
    assert not list(scratch.iterdir())


def started(people, scratch, *options, **popen):
    (output := scratch.parent / "tree.json").write_text("earlier")
    arguments = ["tree", people, "--target", "group", "--scratch", scratch, "-o", output, *options]
    program = [sys.executable, "-m", "orebody", *map(str, arguments)]
    return subprocess.Popen(program, stderr=subprocess.PIPE, text=True, **popen), output


def test_a_full_disk_is_named_and_leaves_the_output(people, scratch):
    """The table fits in memory, so it is growth that fills the disk."""

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    run, output = started(people, scratch, "--algorithm", "scalparc", preexec_fn=limit)
    message = run.communicate(timeout=300)[1]
    assert (run.returncode, output.read_text()) == (2, "earlier")
    assert "Error: Cannot write scratch data" in message
    assert "Traceback" not in message


@pytest.mark.parametrize("where", [("--memory", "1MB"), ("--cluster", "local", "--threads", 1)])
def test_ctrl_c_leaves_the_output_and_no_scratch_files(scratch, tmp_path, where):
    """Each level peels one row off this table, so it would take many minutes."""
    chain = tmp_path / "chain.csv"
    chain.write_text("x,group\n" + "".join(f"{row},{'ab'[row % 2]}\n" for row in range(400_000)))
    run, output = started(chain, scratch, *where, start_new_session=True)
    try:
        assert any(line.startswith("Found") for line in run.stderr)
        time.sleep(1.5)
        assert any(path.is_file() for path in scratch.glob("*/*"))
        os.killpg(run.pid, signal.SIGINT)
        message = run.communicate(timeout=60)[1]
    finally:
        with suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)
    assert (run.returncode, output.read_text()) == (130, "earlier")
    assert "Traceback" not in message


@pytest.mark.skipif(sys.platform != "linux", reason="It reads the peak from /proc.")
def test_the_process_grows_by_less_than_the_budget(python):
    """In memory, these lists would take over twice the budget."""
    script = """if True:
        import numpy as np, orebody
        def peak():
            return 1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
        x = np.random.default_rng(0).random((1_500_000, 5))
        y = x[:, 0] + x[:, 1] > 1
        orebody.grow_tree(x[:20_000], target=y[:20_000], memory="1MB")
        open("/proc/self/clear_refs", "w").write("5")
        idle = peak()
        orebody.grow_tree(x, target=y, memory="80MB")
        print(peak() - idle)
    """
    python("-c", script)  # Compiling the kernels for a table of this size is outside the budget.
    assert 0 < int(python("-c", script).stdout) < 80_000_000
