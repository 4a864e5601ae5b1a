from orebody.report.links import MOST_ARCS, MOST_ITEMS, Bond, picture


def test_items_that_go_together_are_neighbours_of_one_colour():
    drawn = picture(
        [Bond(1, "a", "z"), Bond(9, "abc", "abc"), Bond(8, "xy", "z"), Bond(7, "x", "y")]
    )
    items = list(drawn.items)
    assert (sorted(items[:3]), list(drawn.items.values())) == (list("abc"), [0, 0, 0, 1, 1, 1])
    arcs = {"".join(sorted(items[arc.top] + items[arc.bottom])): arc for arc in drawn.arcs}
    assert sorted(arcs) == ["ab", "ac", "az", "bc", "xy", "xz", "yz"]
    assert arcs["az"].group is None
    assert arcs["az"].thickness < arcs["xy"].thickness < arcs["ab"].thickness


def test_a_crowd_is_cut_to_the_strongest_links():
    pairs = picture(Bond(n, [n], [-n]) for n in range(1, 100))
    assert min(map(abs, pairs.items)) == 100 - MOST_ITEMS // 2
    assert len(picture([Bond(1, range(5000), range(5000))]).arcs) == MOST_ARCS


def test_single_items_give_no_picture():
    assert picture([Bond(3, "a", "a")]) is None
