"""The Python examples of the manual run, as do those of the released one, and its links lead somewhere."""

import ast
import asyncio
import inspect
import re
from pathlib import Path

import pytest

from fleetlore.store import keys

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
RELEASED = sorted(Path(__file__).parent.glob("manual-*/*.md"))


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.M | re.S)


def run(page):
    namespace = {"__name__": "example"}
    with asyncio.Runner() as runner:
        for example in examples(page):
            outcome = eval(compile(example, page.name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), namespace)
            if inspect.iscoroutine(outcome):
                runner.run(outcome)


@pytest.mark.parametrize(
    "page", [*filter(examples, PAGES), *RELEASED], ids=lambda page: f"{page.parent.name}/{page.name}"
)
async def test_examples_run(page, real_world, monkeypatch):
    monkeypatch.setenv("FLEETLORE_URL", real_world.url)
    monkeypatch.setenv("FLEETLORE_KEY_PREFIX", real_world.prefix)
    await asyncio.to_thread(run, page)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}, anchor


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_the_architecture_names_only_paths_that_exist():
    paths = re.findall(r"`([\w/]+(?:/|\.py|\.lua))`", (ROOT / "docs/architecture.md").read_text())
    assert paths
    assert [p for p in paths if not ((ROOT / "service/fleetlore" / p).exists() or (ROOT / p).exists())] == []


def test_the_storage_page_lists_every_key():
    page = (ROOT / "docs/storage.md").read_text()
    parts = {*keys.PARTS.values()} - {keys.PARTS["postings"]}  # that one stands where a bucket does
    assert [part for part in parts if not re.search(rf"[`:}}]{re.escape(part)}[`<]", page)] == []
    assert f"`{keys.scope(keys.Keys('fleetlore').root('acme'), 0, 'f').decode()}records`" in page
