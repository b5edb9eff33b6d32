import re

import pytest

from speechgauge.metrics.registry import known_options, list_metrics
from support.examples import python_blocks, run_page
from support.samples import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]
OTHERS = [
    ROOT / "CHANGELOG.md",
    *ROOT.glob("metrics/*/*.md"),
    *ROOT.glob("datasets_scripts/*/*.md"),
]


def read(page):
    return page.read_text(encoding="utf-8")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"(?m)^#+ (.*)$", re.sub(r"(?s)```.*?```", "", read(page)))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")
@pytest.mark.parametrize("page", [*filter(python_blocks, PAGES)], ids=name_of)
def test_the_examples_run(page, tmp_path, monkeypatch):
    for name in ("metrics", "src", "examples"):
        (tmp_path / name).symlink_to(ROOT / name)
    monkeypatch.chdir(tmp_path)
    run_page(page)


@pytest.mark.parametrize("page", [*PAGES, *sorted(OTHERS)], ids=name_of)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", read(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert [name_of(page) for page in PAGES[2:] if name_of(page) not in read(PAGES[0])] == []


def test_the_manual_stays_short():
    words = {page: len(read(page).split()) for page in [PAGES[0], *PAGES[2:]]}
    assert sum(words.values()) <= 25_000
    assert max(count for page, count in words.items() if page.parent.name == "guides") <= 600


def test_the_readme_lists_every_module():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [name for name in list_metrics() if f"(metrics/{name}/README.md)" not in readme] == []


def test_every_option_is_documented():
    text = "".join(p.read_text(encoding="utf-8") for p in [*PAGES, *ROOT.glob("metrics/*/*.md")])
    assert [name for name in known_options() if not re.search(rf"`{name}[`=]", text)] == []
