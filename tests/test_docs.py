import re
import shutil
from pathlib import Path

import pytest

from orebody import InputError
from tests.manual import run_page

PROJECT = Path(__file__).parents[1]
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current folder, which holds only a copy of examples/."""
    shutil.copytree(PROJECT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run_and_give_what_the_page_shows(page, folder):
    run_page(page)


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("```python\n1 / 0\n```", ZeroDivisionError),
        ("```python\n>>> 1 + 1\n3\n```", AssertionError),
        ("```sh\nfalse\ntrue\n```", AssertionError),
        ("1. In a list:\n\n   ```sh\n   false | cat\n   ```", AssertionError),
        ("```console\n$ echo tea\ntea\n$ echo milk >&2\njam\n```", AssertionError),
        ("```console\necho tea\n```", AssertionError),
        ("```bash\ntrue\n```", AssertionError),
        ("```\norebody --version\n```", AssertionError),
        ('```json\n{"format": "orebody.tree", "version": 1}\n```', InputError),
        ("<!-- not run: -->\n```sh\nfalse\n```", AssertionError),
        ("<!-- not run: it needs a board -->\n```python\nprint(\n```", SyntaxError),
        ("<!-- not run: it needs a board -->\n```sh\necho '\n```", AssertionError),
    ],
)
def test_a_wrong_example_fails(text, error, folder):
    (folder / "page.md").write_text(text + "\n")
    with pytest.raises(error):
        run_page(folder / "page.md")


def test_a_pages_examples_share_names_and_files_and_marked_ones_are_not_run(folder):
    blocks = [
        "```python\n>>> word = 'tea'\n```",
        "```python\nimport pathlib\npathlib.Path('a').write_text(word)\n```",
        "```sh\ncp a b\n```",
        "<!-- not run: it needs a board -->\n```sh\nrm b\n```",
    ]
    (folder / "page.md").write_text("\n\n".join(blocks))
    run_page(folder / "page.md")
    assert (folder / "b").read_text() == "tea"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for name, anchor in re.findall(
        r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")
    ):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
