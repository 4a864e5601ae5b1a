"""Wall time and peak resident memory of a job, in a process of its own."""

import json
import subprocess
import sys
from textwrap import dedent
from typing import Any, NamedTuple

_PROGRAM = """
import json, time

def high_water_mark():
    with open("/proc/self/status") as status:
        return 1024 * int(status.read().split("VmHWM:")[1].split()[0])

if __name__ == "__main__":
    names = {{"high_water_mark": high_water_mark}}
    exec({setup!r}, names)
    idle, start = high_water_mark(), time.perf_counter()
    exec({job!r}, names)
    seconds, peak = time.perf_counter() - start, high_water_mark()
    exec({after!r}, names)
    print(json.dumps([seconds, idle, peak, names.get("result")]))
"""


class Measured(NamedTuple):
    seconds: float
    idle: int  # bytes, after the setup
    peak: int
    result: Any

    @property
    def growth(self) -> int:
        return self.peak - self.idle


def measured(setup: str, job: str, after: str = "", seconds: float | None = None) -> Measured:
    """Run three pieces of code on Linux, and time the second. Any may set `result`, for JSON."""
    program = _PROGRAM.format(setup=dedent(setup), job=dedent(job), after=dedent(after))
    ended = subprocess.run(
        [sys.executable, "-c", program],
        stdout=subprocess.PIPE,
        text=True,
        timeout=seconds,
        check=True,
    )
    return Measured(*json.loads(ended.stdout.splitlines()[-1]))
