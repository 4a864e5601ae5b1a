"""Tasks for other processes, which must be able to import them."""

import os
import time


def share(_, job):
    return job.threads, job.resources.memory


def where(number, job):
    time.sleep(0.05)
    return number, os.getpid()


def die(_, job):
    os._exit(1)
