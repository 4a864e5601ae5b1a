import os
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A shell starts a background job with Ctrl-C ignored, and some tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def python(tmp_path):
    """Runs a new interpreter in the test's folder, with extra environment variables."""

    def run(*args, stdin=None, **variables):
        return subprocess.run(
            [sys.executable, *map(str, args)],
            cwd=tmp_path,
            env=os.environ | variables,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )

    return run


@pytest.fixture
def command(python):
    """Runs `orebody` as a user would."""
    return lambda *args, **options: python("-m", "orebody", *args, **options)


@pytest.fixture(scope="session")
def dask_client():
    """Gives a client of so many single-threaded worker processes, on one cluster that it scales."""
    from orebody.cli.resources import ClusterOptions

    with ClusterOptions(threads=1, cluster="local").opened() as options:
        client = options["executor"]

        def with_workers(n_workers):
            client.cluster.scale(n_workers)
            deadline = time.monotonic() + 120
            while len(client.nthreads()) != n_workers:
                assert time.monotonic() < deadline
                time.sleep(0.05)
            return client

        yield with_workers


@pytest.fixture
def mpiexec(tmp_path):
    """Runs a script in the test's folder as four MPI processes: a driver and three workers."""

    def run(script):
        (tmp_path / "driver.py").write_text(textwrap.dedent(script))
        launcher = [
            Path(sys.executable).with_name("mpiexec"),
            "-hosts",
            "127.0.0.1",
            "-iface",
            "lo",
        ]
        program = [sys.executable, "-m", "mpi4py.futures", "driver.py"]
        ended = subprocess.run(
            [*launcher, "-n", "4", *program],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )
        assert ended.returncode == 0, ended.stderr
        return ended.stdout

    return run
