import os
import signal
import stat
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import psutil
import pytest

from orebody import ClusterError, InputError, ScratchError
from orebody.data.stored import ArrayWriter
from orebody.runtime import cluster
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources
from orebody.runtime.scratch import Scratch
from orebody.runtime.spread import spread
from tests.naive import tasks


def done(work, given, **options):
    with Job(Resources(**options), "") as job:
        return spread(job, "Working", work, given)


def test_tasks_share_out_the_threads_and_the_memory():
    assert done(tasks.share, range(9), threads=4, memory="1GB") == [(1, 250_000_000)] * 9
    assert done(tasks.share, range(9), threads=8, memory="130MB") == [(4, 65_000_000)] * 9
    with ThreadPoolExecutor(5) as pool:
        assert done(tasks.share, [0], executor=pool, memory="1GB") == [(1, 200_000_000)]


@pytest.mark.parametrize("n_workers", [1, 2])
def test_dask_workers_are_other_processes_with_a_budget_each(dask_client, n_workers):
    client = dask_client(n_workers)
    assert done(tasks.share, [0], executor=client, memory="1GB") == [(1, 10**9)]
    numbers, pids = zip(*done(tasks.where, range(12), executor=client), strict=True)
    assert numbers == tuple(range(12))
    assert len(set(pids) - {os.getpid()}) == n_workers


def test_a_local_cluster_listens_only_on_loopback_and_needs_its_keys(dask_client):
    client = dask_client(2)
    processes = map(psutil.Process, [os.getpid(), *client.run(os.getpid).values()])
    sockets = [it for process in processes for it in process.net_connections()]
    assert {it.laddr.ip for it in sockets if it.status == "LISTEN"} == {"127.0.0.1"}
    assert all(it.startswith("tls://") for it in [client.scheduler.address, *client.nthreads()])


def test_mpi_has_a_worker_for_each_process_but_the_driver(mpiexec):
    script = """
        from mpi4py.futures import MPIPoolExecutor
        from orebody.runtime.resources import Resources
        if __name__ == "__main__":
            with MPIPoolExecutor() as pool:
                print(Resources(executor=pool).cluster[1:3])
    """
    assert mpiexec(script) == "(3, 1)\n"


@pytest.mark.parametrize("error", [InputError("bad"), KeyboardInterrupt()])
@pytest.mark.parametrize("is_far", [False, True])
def test_an_error_stops_the_tasks_that_are_running(tmp_path, error, is_far):
    stopped = threading.Event()

    def work(task, job):
        if task and isinstance(error, KeyboardInterrupt):
            return os.kill(os.getpid(), signal.SIGINT)
        if task:
            raise error
        try:
            for _ in range(6000):
                job.run(lambda: time.sleep(0.01))
                job.check()
        finally:
            stopped.set()

    with ThreadPoolExecutor(2) as pool:
        with pytest.raises(type(error)):
            done(work, [0, 1], threads=2, scratch=tmp_path, executor=pool if is_far else None)
        assert stopped.wait(30)
    assert not list(tmp_path.iterdir())


def test_a_pool_whose_worker_dies_says_so(tmp_path):
    with (
        ProcessPoolExecutor(1, get_context("spawn")) as pool,
        pytest.raises(ClusterError, match="A worker died"),
    ):
        done(tasks.die, [0], executor=pool, scratch=tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_worker_that_cannot_see_the_folder_is_refused_before_any_task(tmp_path):
    class Elsewhere(ThreadPoolExecutor):
        def submit(self, work, folder, *others):
            assert work is cluster._survey
            return super().submit(work, f"/elsewhere{folder}", *others)

    with Elsewhere(2) as pool, pytest.raises(ClusterError, match=r"cannot see .*`scratch=`"):
        done(tasks.share, [0], executor=pool, scratch=tmp_path)


@pytest.mark.parametrize("options", [{"executor": "local"}, {"scratch": "no/such/folder"}])
def test_what_is_no_executor_or_no_folder_is_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Resources(**options)


def test_scratch_files_are_private_and_go_with_their_owner(tmp_path):
    scratch = Scratch(tmp_path)
    with ArrayWriter(scratch.path) as file:
        file.write(np.arange(3, dtype=np.int8))
        stored = file.write(np.arange(10))
    assert stored.part(2, 5).read().tolist() == [2, 3, 4]
    modes = [stat.S_IMODE(Path(it).stat().st_mode) for it in (scratch.path, stored.path)]
    assert modes == [0o700, 0o600]
    del scratch
    assert not list(tmp_path.iterdir())


def test_a_forked_child_leaves_its_parents_folder(python):
    script = """if True:
        import os, sys
        from orebody.runtime.scratch import Scratch
        scratch = Scratch(".")
        if not os.fork():
            sys.exit()
        os.wait()
        print(os.path.isdir(scratch.path))
    """
    assert python("-c", script).stdout == "True\n"


def test_the_next_run_removes_a_killed_ones_folder_and_no_other(python, tmp_path):
    start = "import os; from orebody.runtime.scratch import Scratch; kept = Scratch('.')"
    python("-c", f"{start}; os.kill(os.getpid(), 9)")
    (killed,) = tmp_path.iterdir()
    others = {Path((living := Scratch(tmp_path)).path), tmp_path / "orebody-my_notes"}
    for folder in (killed, *others):
        folder.mkdir(exist_ok=True)
        os.utime(folder, (0, 0))
    python("-c", start)
    assert set(tmp_path.iterdir()) == others
    living.remove()


def test_a_file_that_was_cut_short_is_not_read(tmp_path):
    with ArrayWriter(tmp_path) as file:
        stored = file.write(np.arange(10))
    os.truncate(stored.path, 79)
    with pytest.raises(ScratchError, match="cut short"):
        stored.read()
