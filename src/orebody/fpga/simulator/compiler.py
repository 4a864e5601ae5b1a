"""Building a design's C++ into a shared library, once for each user and processor."""

import ctypes
import hashlib
import logging
import os
import platform
import shutil
import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from llvmlite.binding import get_host_cpu_features

from orebody.data.errors import OrebodyError
from orebody.runtime.cache import cache_folder, log
from orebody.runtime.files import replacing
from orebody.runtime.progress import explain_compiling

FLAGS = ["-O2", "-std=c++17", "-shared", "-fPIC", "-w"]
FLAGS += ["-march=native"] if platform.machine() == "x86_64" else []


def cached(key: object, build: Callable[[], bytes]) -> bytes:
    """What `build` gives, from the user's cache unless its file is missing or damaged."""
    path = cache_folder() / f"orebody.fpga-{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}"
    with suppress(OSError):
        saved = path.read_bytes()
        if hashlib.sha256(saved[32:]).digest() == saved[:32]:
            return saved[32:]
    log.info("Compiling the simulator")
    if not log.isEnabledFor(logging.INFO):
        explain_compiling()
    built = build()
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(hashlib.sha256(built).digest() + built)
    return built


def library_of(source: str) -> ctypes.CDLL:
    """A design with its loops."""
    here = Path(__file__).parent
    source = (here / "lanes.cpp").read_text() + source + (here / "loops.cpp").read_text()
    key = source, FLAGS, platform.system(), get_host_cpu_features().flatten()
    built = cached(key, lambda: _compiled(source))
    home = cache_folder() if os.access(cache_folder(), os.W_OK) else None  # /tmp may be noexec.
    with TemporaryDirectory(prefix="orebody-", dir=home) as folder:
        library = Path(folder, "simulator.so")
        library.write_bytes(built)
        return ctypes.CDLL(str(library))


def _compiled(source: str) -> bytes:
    with TemporaryDirectory(prefix="orebody-") as folder:
        library = Path(folder, "simulator.so")
        command = [*_compiler(), *FLAGS, "-x", "c++", "-", "-o", str(library)]
        done = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
        if done.returncode or not library.is_file():
            raise OrebodyError(
                f"{command[0]} could not compile the simulator, which needs g++ or clang++. Name "
                f"another C++ compiler in the variable CXX.\n{done.stderr[-1000:]}".rstrip()
            )
        return library.read_bytes()


def _compiler() -> list[str]:
    """CXX is a path, whatever it holds, or else a command and its arguments."""
    variable = os.environ.get("CXX", "")
    named = [variable] if shutil.which(variable) else variable.split()
    for command in [named] if named else [["c++"], ["g++"], ["clang++"]]:
        if shutil.which(command[0]):
            return command
    missing = f"CXX names {named[0]}, which was not found" if named else "none was found"
    raise OrebodyError(
        f"Simulating an FPGA core needs a C++ compiler, and {missing}. Install g++ or clang++ "
        "(on Debian: apt install g++), or give the path of one in the variable CXX."
    )
