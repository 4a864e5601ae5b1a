import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orebody.report.plot import plot
from orebody.results.rules import Rule

N = 2**31 - 1


def rule(count, others):
    confidence = count / (count + others) if count + others else math.nan
    return Rule(
        ("a",), ("b",), count, count + others, N // 2, count / N, confidence, 2 * confidence, 0
    )


def read_off(ticks, at, warp):
    """The share that a reader would find at a place on an axis, as a distance along it."""
    ends = [warp(float(tick.text[:-1]) / 100) for tick in (ticks[0], ticks[-1])]
    return lambda share: abs(
        (warp(share) - ends[0]) / (ends[1] - ends[0])
        - (at - ticks[0].at) / (ticks[-1].at - ticks[0].at)
    )


@given(st.lists(st.builds(rule, st.integers(1, N // 2), st.integers(0, N // 2)), min_size=1))
def test_each_dot_lies_where_the_axes_say(rules):
    drawn = plot(rules)
    assert sorted(dot.row for dot in drawn.dots) == list(range(len(rules)))
    for row, x, y, heat in drawn.dots:
        assert 0 <= min(x, y, heat) <= max(x, y, heat) <= 100
        warp = math.log if drawn.is_logarithmic else float
        assert read_off(drawn.across, x, warp)(rules[row].support) == pytest.approx(0, abs=1e-3)
        assert read_off(drawn.up, y, float)(rules[row].confidence) == pytest.approx(0, abs=1e-3)


def test_rules_that_hold_in_no_basket_have_no_dot():
    assert [dot.row for dot in plot([rule(0, 0), rule(0, 4), rule(2, 2)]).dots] == [2]
    assert plot([rule(0, 0)]) is None
