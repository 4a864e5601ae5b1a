"""The kernel cache, tried on a copy of the package in new processes."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import orebody

CALLEE = """
from orebody.runtime.kernel import step

@step
def scaled(x):
    return {factor} * x
"""
CALLER = """
from orebody.callee import scaled
from orebody.runtime.kernel import kernel

@kernel
def answer(x):
    return scaled(x)
"""
PROGRAM = """
import logging, os, numba
before = dict(os.environ), numba.config.CACHE_DIR
logging.basicConfig(level="INFO")
from orebody.caller import answer
print(answer(21))
assert (dict(os.environ), numba.config.CACHE_DIR) == before
"""


@pytest.fixture
def run(python, tmp_path):
    """Calls a kernel, and gives its answer and whether it was compiled."""
    package = tmp_path / "copy" / "orebody"
    shutil.copytree(Path(orebody.__file__).parent, package)
    (package / "callee.py").write_text(CALLEE.format(factor=2))
    (package / "caller.py").write_text(CALLER)

    def call(cache="cache"):
        done = python("-B", "-c", PROGRAM, PYTHONPATH=str(package.parent), OREBODY_CACHE_DIR=cache)
        assert done.returncode == 0, done.stderr
        return int(done.stdout), "Compiling" in done.stderr

    return call


def kernel_files(folder):
    return [path for path in (folder / "cache").iterdir() if path.suffix != ".lock"]


def test_a_kernel_is_compiled_again_only_when_a_callee_changes(run, tmp_path):
    assert [run(), run()] == [(42, True), (42, False)]
    (tmp_path / "copy/orebody/callee.py").write_text(CALLEE.format(factor=3))
    assert run() == (63, True)


def test_a_damaged_file_is_replaced(run, tmp_path):
    run()
    [file] = kernel_files(tmp_path)
    whole = file.read_bytes()
    file.write_bytes(whole[: len(whole) // 2])
    assert run()[0] == 42
    assert file.stat().st_size > len(whole) * 0.9


def test_kernels_run_where_nothing_can_be_written(run, tmp_path):
    (tmp_path / "file").touch()
    assert run(cache="file/cache") == (42, True)


def test_first_runs_at_once_share_one_private_cache(run, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        assert {answer for answer, _ in pool.map(run, ["cache"] * 4)} == {42}
    assert len(kernel_files(tmp_path)) == 1
    assert (tmp_path / "cache").stat().st_mode & 0o077 == 0
