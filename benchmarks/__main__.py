"""Runs suites of benchmarks, checks that the results agree, and prints or publishes the tables."""

import argparse
import os
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Run

SUITES = [
    "itemsets",
    "algorithms",
    "writing",
    "rule_uses",
    "trees",
    "scaling_trees",
    "reading",
    "fpga",
    "fpga_simulator",
    "scaling",
    "whole",
]
"""Modules with `SECTIONS`: by name, functions that take the `Run` and call its `publish`."""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="SUITE[:SECTION]", help=f"{', '.join(SUITES)}; all by default"
    )
    parser.add_argument("--data", type=Path, help="a folder of data, beside what is generated")
    parser.add_argument("--only", default="", help="only the cases whose names hold this text")
    parser.add_argument("--write", action="store_true", help="put the tables and charts in docs/")
    args = parser.parse_args()
    if args.write and args.only:
        parser.error("--write publishes whole tables, so it cannot go with --only")
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    run = Run(args.data, args.only, args.write)
    for name in args.names or SUITES:
        suite, _, section = name.partition(":")
        if suite not in SUITES:
            parser.error(f"there is no suite {suite}")
        sections = import_module(f"benchmarks.{suite}").SECTIONS
        if section and section not in sections:
            parser.error(f"{suite} has the sections {', '.join(sections)}")
        for chosen in [section] if section else sections:
            sections[chosen](run)


if __name__ == "__main__":
    main()
