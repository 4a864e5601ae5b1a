"""The whole product in hard places: among threads, after a fork, and short of room."""

import os
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import orebody
from tests.naive.jobs import BAKERY, CUSTOMERS

PROJECT = Path(__file__).parents[1]
TREE = ["tree", CUSTOMERS, "--target", "churned"]
RULES = ["rules", BAKERY, "--min-count", 1]


def in_new_process(python, script):
    path = os.pathsep.join([str(PROJECT), *sys.path])
    opening = "from tests.naive.jobs import JOBS, outcome\nnumbers = range(3 * len(JOBS))\nif True:"
    ended = python("-c", opening + script, PYTHONPATH=path)
    assert (ended.returncode, ended.stdout) == (0, "True\n"), ended.stderr


def test_threads_that_all_start_at_once_get_what_one_gets(python):
    script = """
        from concurrent.futures import ThreadPoolExecutor
        with ThreadPoolExecutor(len(numbers)) as pool:
            print(list(pool.map(outcome, numbers)) == list(map(outcome, numbers)))
    """
    in_new_process(python, script)


def test_children_forked_after_every_job_get_what_their_parent_got(python):
    script = """
        from multiprocessing import get_context
        expected = list(map(outcome, numbers))
        with get_context("fork").Pool(3) as pool:
            print(pool.map_async(outcome, numbers).get(120) == expected)
    """
    in_new_process(python, script)


def test_threads_share_one_result():
    def uses(rules, tree):
        found = list(rules.sort("lift")), rules.recommend(["scone"]), rules.to_arrow()
        return *found, tree.predict(CUSTOMERS).tolist(), tree.to_text()

    def made():
        return orebody.mine_rules(BAKERY, min_count=2), orebody.grow_tree(
            CUSTOMERS, target="churned"
        )

    shared = made()
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda _: uses(*shared), range(16))) == [uses(*made())] * 16


def limited(folder, arguments, limit=None, most=0, **options):
    return subprocess.run(
        [sys.executable, "-m", "orebody", *map(str, arguments)],
        cwd=folder,
        preexec_fn=None if limit is None else lambda: resource.setrlimit(limit, (most, most)),
        **{"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE} | options,
        text=True,
        timeout=600,
        check=False,
    )


@pytest.mark.parametrize(("arguments", "name"), [(RULES, "out.parquet"), (TREE, "out.json")])
def test_a_limit_on_address_space_gives_the_same_file_or_a_refusal(tmp_path, arguments, name):
    limited(tmp_path, [*arguments, "-o", f"free-{name}"])
    ended = limited(tmp_path, [*arguments, "-o", name], resource.RLIMIT_AS, 750 * 10**6)
    assert ended.returncode == 0, ended.stderr
    assert (tmp_path / name).read_bytes() == (tmp_path / f"free-{name}").read_bytes()
    ended = limited(tmp_path, arguments, resource.RLIMIT_AS, 300 * 10**6)
    assert (ended.returncode, "ulimit -v" in ended.stderr) == (2, True)


@pytest.fixture(scope="module")
def writers(tmp_path_factory):
    """By name, the arguments of each command that writes rows."""
    folder = tmp_path_factory.mktemp("models")
    orebody.grow_tree(CUSTOMERS, target="churned").save(folder / "tree.json")
    orebody.mine_rules(BAKERY, min_count=2).save(folder / "rules.json")
    return {
        "rules": RULES,
        "tree": TREE,
        "predict": ["predict", folder / "tree.json", CUSTOMERS],
        "recommend": ["predict", folder / "rules.json", BAKERY],
        "inspect": ["inspect", BAKERY],
        "quest": ["generate", "quest", "--baskets", 1000],
        "agrawal": ["generate", "agrawal", "--rows", 1000],
    }


@pytest.mark.parametrize(
    "case",
    [
        "rules.csv",
        "rules.parquet",
        "rules.html",
        "tree.json",
        "predict.parquet",
        "recommend.csv",
        "quest.gz",
        "agrawal.parquet",
    ],
)
def test_a_full_disk_leaves_the_earlier_file_and_no_other(tmp_path, writers, case):
    (tmp_path / case).write_text("earlier")
    arguments = [*writers[case.split(".")[0]], "-o", case]
    ended = limited(tmp_path, arguments, resource.RLIMIT_FSIZE, 100)
    assert (ended.returncode, "Traceback" in ended.stderr) == (2, False), ended.stderr
    assert f"Cannot write {case}" in ended.stderr
    assert {it.name: it.read_text() for it in tmp_path.iterdir()} == {case: "earlier"}


@pytest.mark.parametrize("name", ["rules", "tree", "predict", "inspect", "quest", "agrawal"])
def test_standard_output_may_be_closed_or_full(tmp_path, writers, name):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as closed, Path("/dev/full").open("wb") as full:
        piped, filled = (limited(tmp_path, writers[name], stdout=it) for it in (closed, full))
    assert not any(word in piped.stderr for word in ("Traceback", "Error", "Exception"))
    assert (filled.returncode, "Traceback" in filled.stderr) == (2, False), filled.stderr
    assert filled.stderr.endswith("No space left on device.\n")
