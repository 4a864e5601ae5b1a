"""Tasks for other processes, which must be able to import them."""

import importlib
import os
import time


def share(_, job):
    return job.threads, job.resources.memory


def where(number, job):
    time.sleep(0.05)
    return number, os.getpid()


def die(_, job):
    os._exit(1)


def doom_a_worker(client, function):
    """Have one Dask worker be killed when it calls a function. Returns its process id."""

    def arm():
        module, name = function.rsplit(".", 1)
        setattr(importlib.import_module(module), name, lambda *_: os.kill(os.getpid(), 9))
        return os.getpid()

    (victim,) = client.run(arm, workers=[min(client.nthreads())]).values()
    return victim
