"""Trees against YDF, XGBoost and scikit-learn. The tables go to docs/performance-trees.md."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from statistics import geometric_mean
from typing import Any
from unittest import mock

import numpy as np
from scipy import sparse

import orebody
from benchmarks.harness import Run, duration, note, table, timed, times
from benchmarks.table_cases import Case, from_table, generated, hard_shapes, public_tables
from benchmarks.tree_peers import encoded, peers, tuned_scikit_learn
from orebody.runtime.memory import usable_cores
from orebody.sklearn import SprintClassifier
from orebody.trees import fit

PAGE = "performance-trees.md"
TIMED_TABLES = ("adult", "bank", "covertype", "dna", "letter", "satimage", "shuttle")
SPLITS = 20

NEARLY_THE_SAME = 0.01
"""How far training accuracies may differ. Peers round values, or stop at a split of no gain."""


def _grow(case: Case, **options: Any) -> Callable[[], orebody.Tree]:
    options = {"categorical": case.categorical, "prune": None} | options
    call = partial(orebody.grow_tree, case.matrix, target=case.y, **options)
    call().predict(case.matrix[:1])  # Loads the kernels.
    return call


def _race(case: Case, threads: int) -> tuple[list[str], list[str]]:
    """The cells for fitting and for predicting: our time, and the best peer's."""
    growing, tree = timed(_grow(case, threads=threads), budget=1.5)
    rows = case.matrix.tocsr() if sparse.issparse(case.matrix) else case.matrix
    tree.predict(rows)
    predicting, predicted = timed(partial(tree.predict, rows, threads=threads))
    fits, predictions = [], []
    for peer in peers(case._replace(matrix=rows), threads):
        seconds, model = timed(peer.fit)
        fits.append((seconds, peer.name))
        seconds, theirs = timed(partial(peer.predict, model))
        accuracies = np.mean(predicted == case.y), np.mean(theirs == case.y)
        if accuracies[0] < accuracies[1] - NEARLY_THE_SAME:
            raise SystemExit(f"{peer.name} fits {case.name} better: {accuracies}")
        predictions.append((seconds, peer.name))
        note(f"{case.name}, {threads}: {peer.name} {duration(fits[-1][0])}, {duration(seconds)}")

    def cells(ours: float, best: tuple[float, str]) -> list[str]:
        return [duration(ours), f"{duration(best[0])} ({best[1]})", f"**{times(best[0] / ours)}**"]

    return cells(growing, min(fits)), cells(predicting, min(predictions))


def _races(run: Run, name: str, cases: Iterable[Case]) -> None:
    rows = []
    for case in cases:
        for threads in sorted({1, usable_cores()}) if run.only in case.name else ():
            fitting, predicting = _race(case, threads)
            rows.append([case.name, threads, *fitting, *predicting])
    header = ["Table", "Threads", "Fit", "Best peer", "Ratio", "Predict", "Best peer", "Ratio"]
    run.publish(PAGE, name, table(header, rows))


def _both_ways(cases: Iterable[Case]) -> Iterator[Case]:
    """A table with labels is also grown with their codes as numbers, which is the peers' job."""
    for case in cases:
        yield case
        if case.categorical:
            yield case._replace(name=f"{case.name}, as numbers", categorical=())


def agrawal_2(run: Run) -> None:
    _races(run, "agrawal-2", _both_ways([generated(2)]))


def agrawal_7(run: Run) -> None:
    _races(run, "agrawal-7", _both_ways([generated(7)]))


def tables(run: Run) -> None:
    cases = (from_table(*found) for found in public_tables(run) if found[0] in TIMED_TABLES)
    _races(run, "tables", _both_ways(cases))


def shapes(run: Run) -> None:
    _races(run, "shapes", hard_shapes())


def scaling(run: Run) -> None:
    rows = []
    for function in (2, 7):
        small, large = generated(function), generated(function, 10_000_000)
        for threads in sorted({1, usable_cores()}):
            calls = (_grow(case, threads=threads, max_depth=10) for case in (small, large))
            first, second = (timed(call, budget=4)[0] for call in calls)
            with mock.patch.object(fit, "pruned", wraps=fit.pruned) as pruned:
                whole, _ = timed(_grow(small, threads=threads, prune="auto"), budget=1.5)
            pruning, _ = timed(partial(fit.pruned, *pruned.call_args.args))
            growth = duration(first), duration(second), f"{second / first:.1f}"
            rows.append([function, threads, *growth, duration(whole), f"{pruning / whole:.1%}"])
    header = ["Function", "Threads", "1M rows", "10M rows", "Ratio", "Default fit, 1M", "Pruning"]
    run.publish(PAGE, "scaling", table(header, rows))


def accuracy(run: Run) -> None:
    rows, means = [], []
    for name, whole, target in public_tables(run):
        case, results = from_table(name, whole, target), []
        matrix = encoded(case)
        for seed in range(SPLITS):
            seen = np.random.default_rng(seed).permutation(len(whole)) < 0.7 * len(whole)
            ours = orebody.grow_tree(whole.take(seen), target=target)
            theirs = tuned_scikit_learn(matrix[seen], case.y[seen])
            scores = ours.score(whole.take(~seen)), theirs.score(matrix[~seen], case.y[~seen])
            results.append([*np.multiply(scores, 100), ours.n_leaves, theirs.get_n_leaves()])
        means.append(mean := np.mean(results, axis=0))
        error = np.std([a - b for a, b, *_ in results], ddof=1) / SPLITS**0.5
        lead = f"{mean[0] - mean[1]:+.2f} ± {error:.2f}"
        rows.append(
            [name, f"{mean[0]:.2f}", f"{mean[1]:.2f}", lead, *map(round, mean[2:].tolist())]
        )
        note(str(rows[-1]))
    if means:
        ours, theirs, *leaves = np.transpose(means)
        overall = f"{ours.mean():.2f}", f"{theirs.mean():.2f}", f"{(ours - theirs).mean():+.2f}"
        rows.append(["**Mean**", *overall, *(round(geometric_mean(n)) for n in leaves)])
        header = ["Table", "Orebody, %", "scikit-learn, %", "Difference", "Leaves", "Its leaves"]
        run.publish(PAGE, "accuracy", table(header, rows))


_SCRIPT = """
import sys, pandas, sklearn.tree
frame = pandas.read_csv(sys.argv[1])
y = frame.pop("group")
sklearn.tree.DecisionTreeClassifier().fit(frame, y)
"""


def interfaces(run: Run) -> None:
    """Whole commands, start-up included, and the overheads of the estimator and of one row."""
    from sklearn.tree import DecisionTreeClassifier

    def python(*words: str) -> Callable[[], Any]:
        return partial(subprocess.run, [sys.executable, *words], check=True, capture_output=True)

    races = {}
    with tempfile.TemporaryDirectory() as folder:
        for n in ("1K", "1M"):
            path, command = f"{folder}/{n}.csv", ("-m", "orebody")
            python(*command, "generate", "agrawal", "--rows", n, "--function", "2", "-o", path)()
            ours = python(*command, "tree", path, "--target", "group", "--holdout", "0")
            ours()
            theirs = timed(python("-c", _SCRIPT, path), budget=3)[0]
            races[f"Command, from a CSV file of {n} rows"] = timed(ours, budget=3)[0], theirs
    for n in (100, 10_000):
        case = generated(2, n)
        models = [
            m.fit(case.matrix, case.y) for m in (SprintClassifier(), DecisionTreeClassifier())
        ]
        fits = (timed(partial(model.fit, case.matrix, case.y))[0] for model in models)
        races[f"Estimator, fit on {n:,} rows"] = tuple(fits)
    row = case.matrix[:1]
    ours, theirs, bare = (timed(partial(m.predict, row))[0] for m in (*models, models[0].tree_))
    races |= {
        "Estimator, predict one row": (ours, theirs),
        "`Tree.predict`, one row": (bare, theirs),
    }
    rows = [[name, duration(a), duration(b), times(b / a)] for name, (a, b) in races.items()]
    run.publish(PAGE, "interfaces", table(["Job", "Orebody", "scikit-learn", "Ratio"], rows))


SECTIONS = {
    "agrawal-2": agrawal_2,
    "agrawal-7": agrawal_7,
    "tables": tables,
    "shapes": shapes,
    "scaling": scaling,
    "accuracy": accuracy,
    "interfaces": interfaces,
}
