import numpy as np

from orebody.data.reading import Places, Reading


def test_only_the_first_few_lines_of_rows_left_out_are_shown():
    reading = Reading("f.csv", places=Places("line", np.arange(10, 20)))
    reading = reading.leaving_out("with no target", np.arange(2, 9)).leaving_out("unseen", [])
    assert reading.describe() == [
        "Read f.csv.",
        "Left out 7 rows with no target (lines 12, 13, 14, 15, 16, ...).",
    ]


def test_rows_keep_their_file_and_line_when_others_are_taken_out():
    places = Places("line", np.array([2, 3, 2, 3]), ("a", "b", "c"), (0, 2, 2))
    assert places.take(np.array([1, 3])).names([0, 1]) == "line 3 of a, line 3 of c"
