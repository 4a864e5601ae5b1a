"""Finding the examples of a page of the manual, and running them as a reader would."""

import doctest
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

import orebody
from orebody.runtime.progress import COMPILING

NOT_RUN = re.compile(r"<!-- not run: \S.*-->")
NOT_CODE = ("", "text", "csv", "json", "sql", "verilog")


class Example(NamedTuple):
    page: Path
    line: int
    language: str
    text: str
    is_run: bool


def examples_of(page):
    """The page's fenced blocks, less those that show data or output."""
    source = page.read_text("utf-8")
    lines = ["", *source.splitlines()]
    for token in MarkdownIt().parse(source):
        if token.type not in ("fence", "code_block"):
            continue
        line, language, text = token.map[0], token.info.strip(), token.content
        if language == "python" and text.startswith(">>> "):
            language = "pycon"
        if language == "json" and '"format": "orebody.' in text:
            language = "saved"
        if language in NOT_CODE:
            assert not re.match(r">>> |\$ |import |orebody ", text), f"{page}:{line}: no language"
            continue
        assert language in RUNNERS, f"{page}:{line}: nothing runs {language}"
        yield Example(page, line + 1, language, text, not NOT_RUN.fullmatch(lines[line].strip()))


def run_page(page):
    """Run the page's examples in order, in the current folder and with one set of names."""
    names = {"__name__": "__main__"}
    for example in examples_of(page):
        if example.is_run:
            RUNNERS[example.language](example, names)
        elif example.language == "python":
            _compiled(example)
        elif example.language == "sh":
            _shell(example, example.text, "-n")


def _compiled(example):
    return compile("\n" * example.line + example.text, example.page, "exec")


def _run_python(example, names):
    exec(_compiled(example), names)


def _run_python_session(example, names):
    page = example.page
    test = doctest.DocTestParser().get_doctest(example.text, {}, page.name, str(page), example.line)
    test.globs, report = names, []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    assert not runner.run(test, out=report.append, clear_globs=False).failed, "".join(report)


def _run_shell(example, names):
    _shell(example, example.text)


def _run_shell_session(example, names):
    """Each command follows "$ ". Below it is what it prints, where "..." stands for any text."""
    before, *steps = re.split(r"^\$ ((?:.*\\\n)*.*)\n", example.text, flags=re.MULTILINE)
    assert not before, f"{example.page}:{example.line}: no command"
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    for command, shown in zip(steps[::2], steps[1::2], strict=True):
        printed = _shell(example, command).replace(COMPILING, "")
        assert doctest.OutputChecker().check_output(shown, printed, flags), (
            f"{example.page}:{example.line}: {command}\nprinted:\n{printed}"
        )


def _open_saved(example, names):
    path = Path(f"line-{example.line}.json")
    path.write_text(example.text, "utf-8")
    orebody.load(path)


def _shell(example, script, *flags):
    """What a script prints in a terminal. Every command of it must succeed."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    screen, terminal = os.openpty()
    with subprocess.Popen(
        ["bash", *flags, "-euo", "pipefail", "-c", script],
        env=os.environ | {"PATH": path, "TERM": "dumb", "COLUMNS": "100"},
        stdin=subprocess.DEVNULL,
        stdout=terminal,
        stderr=terminal,
    ) as shell:
        os.close(terminal)
        printed = bytearray()
        with suppress(OSError):  # How Linux says that the terminal was closed.
            while chunk := os.read(screen, 1 << 16):
                printed += chunk
        os.close(screen)
    text = printed.decode().replace("\r\n", "\n")
    assert shell.returncode == 0, f"{example.page}:{example.line}:\n{script}\nprinted:\n{text}"
    return text


RUNNERS = {
    "python": _run_python,
    "pycon": _run_python_session,
    "sh": _run_shell,
    "console": _run_shell_session,
    "saved": _open_saved,
}
