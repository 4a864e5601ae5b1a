"""The reports in headless Chromium. `visit` also fails on any console message or request."""

import numpy as np
import pytest

import orebody

ROWS = "#browser tbody tr:not(.group)"


def column(tab, number):
    return tab.locator(f"{ROWS} td:nth-child({number})").all_inner_texts()


@pytest.fixture
def tree():
    random = np.random.default_rng(0)
    tree = orebody.grow_tree(random.random((600, 3)), target=random.random(600) < 0.5, prune=None)
    assert tree.n_leaves >= 100
    return tree


def test_rows_come_a_page_at_a_time(visit, rules):
    tab = visit(rules)
    assert tab.inner_text("#status") == f"Showing 15 of {len(rules)} rules"
    tab.click("#all")
    assert tab.locator(ROWS).count() == len(rules)
    assert not tab.is_visible("#more")


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("CREME", lambda items: "crème" in items),
        ("tea sco", lambda items: items == {"tea", "scone"}),
        ('"green tea"', lambda items: "green tea" in items),
        ('"tea" -"green tea" -milk', lambda items: items == {"tea", "scone"}),
        ("baskets", lambda items: False),
        ("([*\\", lambda items: False),
    ],
)
def test_a_search_narrows_the_table_and_the_plot(visit, rules, query, wanted):
    tab, found = visit(rules), rules.filter(lambda rule: wanted({*rule[0], *rule[1]}))
    tab.fill("#search", query)
    labels = [row.locator("b").all_inner_texts() for row in tab.locator(ROWS).all()]
    assert labels == [[*rule.antecedent, *rule.consequent] for rule in found]
    assert tab.inner_text("#status") == f"{len(found)} rules found"
    assert tab.locator("#plot circle:not(.faint)").count() == len(found)


def test_a_heading_sorts_then_reverses_then_restores(visit, rules):
    tab = visit(rules)
    own, lifts = column(tab, 1), sorted(round(rule.lift, 2) for rule in rules)
    for expected in (lifts[::-1], lifts):
        tab.get_by_role("button", name="Lift").click()
        assert [float(text[:-1]) for text in column(tab, 4)] == expected[:15]
    tab.get_by_role("button", name="Lift").click()
    assert column(tab, 1) == own


def test_undefined_measures_sort_last_either_way(visit, rules):
    tab = visit(rules.evaluate([["tea", "milk"], ["tea"], ["bread"]]))
    tab.click("#all")
    for _ in range(2):
        tab.get_by_role("button", name="Confidence").click()
        undefined = [not text.strip().endswith("%") for text in column(tab, 3)]
        assert undefined == sorted(undefined) != undefined[::-1]


def test_rules_group_by_consequent(visit, rules):
    tab = visit(rules)
    tab.check("#group")
    names = tab.locator("tr.group bdi").all_inner_texts()
    assert names == list(dict.fromkeys(" + ".join(rule.consequent) for rule in rules))
    shown = tab.locator(f"{ROWS}:has(.then:text-is('tea')):not(:has(.then ~ .then))")
    assert shown.count() == 3
    tab.click("tr.group:has(bdi:text-is('tea')) button")
    assert shown.count() == len(rules.filter(consequent="tea")) > 3


def test_the_pictures_lead_to_the_table(visit, rules):
    tab = visit(rules)
    last = tab.locator(f"#plot circle[data-row='{len(rules) - 1}']")
    last.dispatch_event("click")
    assert tab.inner_text("tr.found td") == last.text_content()
    tab.click("#links button:text-is('jam')")
    assert tab.locator(ROWS).count() == len(rules.filter(require="jam"))


def test_itemsets_search_sort_and_group(visit, shop):
    tab = visit(orebody.mine_itemsets(shop, min_count=6))
    tab.fill("#search", "milk")
    tab.get_by_role("button", name="Baskets").click(click_count=2)
    assert column(tab, 3) == ["6", "6", "36", "50"]
    tab.check("#group")
    assert tab.locator("tr.group bdi").all_inner_texts() == ["2 items", "3 items", "1 item"]


def test_a_tree_unfolds_and_its_leaves_are_searched(visit, tree):
    tab = visit(tree)
    ends = tab.locator(".outline div:visible")
    tab.click("#unfold")
    assert ends.count() == tree.n_leaves
    tab.click("#fold")
    assert ends.count() <= 1
    box = tab.locator(".map a[style*='--level:4']").last
    box.click()
    assert tab.is_visible(box.get_attribute("href"))
    tab.fill("#search", '"true"')
    assert set(column(tab, 2)) == {"True"}
    tab.click("#copy")
    assert tab.evaluate("getSelection().toString()") == tree.to_sql()


@pytest.mark.parametrize("width", [320, 768])
def test_nothing_is_wider_than_a_small_screen(visit, tree, width):
    long, wide = "W" * 300, "緑茶" * 60
    baskets = [[long, wide, "tea"]] * 5 + [["jam"]] * 5
    named = orebody.grow_tree({long: [wide, "b"] * 9, wide: [long, "y"] * 9}, target=wide)
    rules = orebody.mine_rules(baskets, min_count=1)
    for result in (tree, named, rules, rules[:0], orebody.mine_itemsets(baskets, min_count=1)):
        assert visit(result, width).evaluate("document.documentElement.scrollWidth") == width


def test_the_colours_follow_the_readers_theme(visit, rules):
    colour = "getComputedStyle(document.body).color.match(/\\d+/)[0]"
    light, dark = (visit(rules, color_scheme=name).evaluate(colour) for name in ("light", "dark"))
    assert int(light) < 64 < 192 < int(dark)


def test_without_scripts_every_row_shows_and_no_control_does(visit, rules):
    tab = visit(rules, java_script_enabled=False)
    assert tab.locator(f"{ROWS}:visible").count() == len(rules)
    assert not tab.is_visible("#search")
