import time

import pytest

from orebody.runtime import progress
from orebody.runtime.job import STOP, Job
from orebody.runtime.resources import Resources


def until_stopped(job):
    while not job.flag[STOP]:
        time.sleep(0.001)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("steps", [None, 1, 10**6])
def test_outcomes_come_in_the_order_of_their_tasks(threads, steps):
    with Job(Resources(threads), "") as job:
        assert job.map(lambda n: n * n, range(50), steps=steps) == [n * n for n in range(50)]
        assert list(job.stream(str, range(50))) == [*map(str, range(50))]


def test_the_pieces_of_a_range_cover_it():
    with Job(Resources(3), "") as job:
        pieces = job.map_range(range, 1001, steps=10**9)
    assert len(pieces) > 1
    assert [n for piece in pieces for n in piece] == list(range(1001))


def test_one_tasks_error_stops_the_others():
    with Job(Resources(2), "") as job, pytest.raises(ZeroDivisionError):
        job.map(lambda n: until_stopped(job) if n else 1 / n, [1, 0])


def test_a_job_with_a_deadline_stops_its_tasks():
    with Job(Resources(1), "", seconds=0) as job, pytest.raises(TimeoutError):
        job.run(lambda: until_stopped(job))


@pytest.mark.parametrize(("wanted", "shown"), [(True, True), (False, False), (None, False)])
def test_long_work_shows_a_bar_on_standard_error_if_wanted(wanted, shown, monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    with Job(Resources(progress=wanted), "[bold]Digging", 4) as job:
        job.advance(1)
    out, err = capsys.readouterr()
    assert (out, "[bold]Digging" in err, "25%" in err) == ("", shown, shown)


def test_a_forked_child_can_mine(python):
    program = """
import os, orebody
def count():
    return orebody.count_itemsets([[1, 2], [2, 3]], min_count=1, threads=2)
count()
if not (child := os.fork()):
    os._exit(count())
print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""
    assert python("-c", program).stdout == "5\n"
