"""What a visitor of a static Space sees."""

import posixpath
import re
from html import unescape
from urllib.parse import unquote

import pytest

from speechgauge import list_metrics
from speechgauge.hub.building import build_space, write_space
from speechgauge.hub.links import SPACES, manual_files, relinked
from speechgauge.hub.static_pages import manual_pages
from support.chromium import browser  # noqa: F401
from support.samples import ROOT


@pytest.fixture(scope="module")
def spaces():
    return {name: build_space(name, "acme", "static") for name in ("overview", *list_metrics())}


def values(attribute, page):
    found = re.findall(rf'<\w[^>]* (?:{attribute})="([^"]*)"', page.decode())
    return [unquote(unescape(value)) for value in found]


def test_a_card_keeps_every_link(spaces):
    for name in list_metrics():
        written = (ROOT / "metrics" / name / "README.md").read_text(encoding="utf-8")
        card = spaces[name]["README.md"].decode()
        assert card.count("](https://") == written.count("]("), name
        assert len(values("href", spaces[name]["index.html"])) == written.count("]("), name
        for repo, path in re.findall(rf"{SPACES}/acme/(\w+)/blob/main/([^#)]+)", card):
            assert repo == name
            assert path in spaces[name], name


def test_every_link_leads_to_a_file_and_a_heading_that_exist(spaces):
    homes = {f"{SPACES}/acme/{name}": own for name, own in spaces.items()}
    homes[f"{SPACES}/acme/speechgauge"] = homes.pop(f"{SPACES}/acme/overview")
    # The overview has every page of the manual that another Space has.
    pages = [("overview", path) for path in spaces["overview"] if path.endswith(".html")]
    assert len(pages) > 1
    broken = []
    for name, path in [*pages, *((name, "index.html") for name in list_metrics())]:
        for link in values("href|src", spaces[name][path]):
            target, _, anchor = link.partition("#")
            if target.startswith(f"{SPACES}/acme/"):
                found = homes.get(target, {}).get("index.html")
            elif "://" in target:
                continue
            else:
                beside = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
                found = spaces[name].get(beside if target else path)
            if not found or (anchor and anchor not in values("id", found)):
                broken.append((name, path, link))
    assert broken == []


def test_the_manual_is_followed_through_folders_and_its_code_is_left_alone(tmp_path):
    pages = {
        "docs/guides/a.md": "# A\n[b](../reference/b.md#the-rules) `f[0](x)` [code](../../x.py)",
        "docs/reference/b.md": "# B\n## The `rules`\n![p](../p.png) [m](../../metrics/mrr/#use)",
        "docs/p.png": "picture",
        "docs/unlinked.md": "# No",
    }
    for path, text in pages.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    card = relinked("[a](../../docs/guides/a.md)", "metrics/der", "acme/der")
    assert card == f"[a]({SPACES}/acme/der/blob/main/docs/guides/a.md)"
    files = manual_files([card], tmp_path, "acme/der")
    assert files.keys() == pages.keys() - {"docs/unlinked.md"}
    a, b = manual_pages(files, "der").values()
    assert values("href", a) == ["../../index.html", "../reference/b.html#the-rules"]
    assert b"<code>f[0](x)</code> code" in a
    assert values("href|src", b)[1:] == ["../p.png", f"{SPACES}/acme/mrr#use"]
    assert values("id", b) == ["b", "the-rules"]


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.slow
def test_nothing_is_cut_off_on_a_phone(spaces, browser, tmp_path, scheme):  # noqa: F811
    for name, files in spaces.items():
        write_space(
            files if name == "overview" else {"p.html": files["index.html"]}, tmp_path / name
        )
    page = browser.new_page(viewport={"width": 390, "height": 800}, color_scheme=scheme)
    cut_off = """[...document.querySelectorAll('html, table, pre:not(:has(.language-text))')]
        .filter(box => box.scrollWidth > box.clientWidth).map(box => box.innerText.slice(0, 40))"""
    for file in tmp_path.rglob("*.html"):
        page.goto(file.as_uri())
        assert page.evaluate(cut_off) == [], file
        paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert (int(re.search(r"\d+", paper)[0]) < 50) == (scheme == "dark")
    page.close()
