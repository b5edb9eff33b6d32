import ast
import importlib.metadata
import re
from html.parser import HTMLParser

import pytest
import yaml
from evaluate.loading import files_to_hash, get_imports
from packaging.requirements import Requirement

from speechgauge import SpeechgaugeError, list_metrics
from speechgauge.hub import building
from speechgauge.hub.building import build_space, write_space
from speechgauge.hub.library import (
    bundle,
    distribution,
    import_name,
    listed,
    reachable,
    read_source,
)
from speechgauge.hub.ownership import RECORD
from speechgauge.hub.pages import module_card
from speechgauge.hub.static_pages import static_page
from speechgauge.metrics.registry import scorer_class
from support.samples import ROOT

# Installed with evaluate, or with the packages that a module with a model lists.
BROUGHT = {
    "datasets",
    "huggingface_hub",
    "numpy",
    "pandas",
    "safetensors",
    "tokenizers",
    "tqdm",
    "yaml",
}
# Every module has the code that reads audio, which runs only when it is given some.
FOR_AUDIO = {"av", "soundfile", "soxr"}
# Imported inside functions of shared files, which only a module with one of these options calls.
FOR_OPTIONS = {
    "scipy": {"align", "aesthetics_model"},
    "jieba": {"tokenize"},
    "sacrebleu": {"tokenize", "char_order"},
    "pycld2": {"normalize", "word_times", "utmos_model"},
    "omegaconf": {"emotion_model"},
    **{
        package: {"alignment"} for package in ("ipadic", "jiwer", "kaldialign", "MeCab", "pypinyin")
    },
}


@pytest.fixture(scope="module", params=list_metrics())
def space(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("built") / request.param
    write_space(build_space(request.param, "acme"), folder)
    return folder


def unbundled(text):
    namespace = {}
    exec(text, namespace)
    return namespace["PACKAGE"], namespace["FILES"]


def sources_of(name, follows):
    """The library's files that the module's script leads to, by the imports that are followed."""
    script = (ROOT / "metrics" / name / f"{name}.py").read_text(encoding="utf-8")
    waiting = [*read_source(script, name).library]
    every, found = reachable(waiting), {}
    while waiting:
        if (module := waiting.pop()) not in found:
            found[module] = source = every[module]
            waiting += [other for other in source.library if follows(module, source, other)]
    return found.values()


def is_for_a_corpus(module, source, other):
    """A module's request has a corpus, and so neither reads files nor shows a run."""
    shown = ("speechgauge.inputs.", "speechgauge.tables.", "speechgauge.runs.frame")
    return not (module.startswith("speechgauge.runs.") and other.startswith(shown))


def is_no_reader(module, source, other):
    """The readers are imported only when a request names files."""
    is_imported_late = re.search(rf"(?m)^ +from {other} import", source.text)
    return not (module == "speechgauge.runs.work" and is_imported_late)


def test_the_loader_fetches_one_file_beside_the_script(space):
    imports = get_imports(str(space / f"{space.name}.py"))
    assert [(kind, name) for kind, name, *_ in imports] == [("internal", "speechgauge_library")]


def test_every_space_has_the_same_library(space):
    library = (space / "speechgauge_library.py").read_bytes()
    assert library == build_space("overview", "other")["speechgauge_library.py"]


def test_the_library_is_whole_and_is_the_source_line_for_line():
    package, files = unbundled(build_space("mrr", "acme")["speechgauge_library.py"])
    assert {scorer_class(name).__module__ for name in list_metrics()} <= {
        f"speechgauge.{path[:-3].replace('/', '.')}" for path in files
    }
    for path, text in files.items():
        if not path.endswith("__init__.py"):
            original = (ROOT / "src/speechgauge" / path).read_text(encoding="utf-8")
            assert text.replace(package, "speechgauge") == original
        assert not re.search(r"(?m)^\s*(from|import) speechgauge\b", text), path
        assert not re.search(r"""(import_module|files|PackageLoader)\(f?["']speechgauge\b""", text)
        # Only Python files and templates are copied, so none may look for data beside itself.
        assert not re.search(r"(?<![.\"])__file__", text), path


def test_the_requirements_cover_the_import_graph(space):
    lines = listed((space / "requirements.txt").read_text())
    assert "speechgauge" not in (space / "requirements.txt").read_text()
    sources = sources_of(space.name, is_for_a_corpus)
    imported = {package for source in sources for package in source.imported}
    asked_for_on_use = {import_name(name) for source in sources for name in source.optional}
    scorer = scorer_class(space.name)
    hears = any(wanted.kind.name in ("audio", "trace") for wanted in scorer.inputs)
    unused = {name for name, used in FOR_OPTIONS.items() if used.isdisjoint(scorer.own_options)}
    unused |= set() if hears else FOR_AUDIO
    missing = imported - set(map(import_name, lines)) - asked_for_on_use - BROUGHT - unused
    assert not missing, f"add them to metrics/{space.name}/requirements.txt"


def test_the_overview_and_so_all_but_mcd_need_no_compiler():
    """pip tags a wheel that it had to compile with this machine's bare platform."""
    waiting = [
        *map(Requirement, listed(build_space("overview", "acme")["requirements.txt"].decode()))
    ]
    wheels = {}
    while waiting:
        wanted = waiting.pop()
        installed = importlib.metadata.distribution(wanted.name)
        if installed.name not in wheels:
            wheels[installed.name] = installed.read_text("WHEEL") or ""
            waiting += [
                own
                for own in map(Requirement, installed.requires or ())
                if not own.marker
                or any(own.marker.evaluate({"extra": e}) for e in ("", *wanted.extras))
            ]
    compiled = {name for name, wheel in wheels.items() if re.search(r"Tag: \S*-linux_", wheel)}
    assert "torch" in wheels
    # Without a compiler, crcmod installs as plain Python.
    assert compiled <= {"crcmod"}


def test_the_overview_lists_all_that_its_pages_import():
    files = build_space("overview", "acme")
    names = set(map(import_name, listed(files["requirements.txt"].decode())))
    modules = ["speechgauge.app.serving", *(scorer_class(n).__module__ for n in list_metrics())]
    imported = {package for source in reachable(modules).values() for package in source.imported}
    # The Hub installs Gradio, a back end asks for itself, and no page prints to a terminal.
    assert imported - names - BROUGHT == {"gradio", "whisper", "rich"}


def test_the_module_lists_what_it_imports_at_once(space):
    declared = listed((ROOT / "metrics" / space.name / "requirements.txt").read_text())
    sources = sources_of(space.name, is_no_reader)
    at_once = {package for source in sources for package in source.at_once}
    missing = at_once - set(map(import_name, declared)) - BROUGHT
    assert not missing, f"add them to metrics/{space.name}/requirements.txt"
    assert "speechgauge" not in map(distribution, declared)


def test_the_card_is_right_for_the_hub(space):
    card = (space / "README.md").read_text(encoding="utf-8")
    metadata = yaml.safe_load(card.split("---\n")[1])
    assert (metadata["sdk"], metadata["app_file"]) == ("gradio", "app.py")
    assert {"evaluate", "metric"} <= set(metadata["tags"])
    assert f"gradio=={metadata['sdk_version']}\n" in (ROOT / "constraints.txt").read_text()
    assert not re.search(r"""["']metrics/|src/speechgauge|\]\(\.\./|import speechgauge""", card)
    assert not re.search(r"`make |`docs/|`\s+extra\b", card)
    blocks = re.findall(r"(?s)```python\n(.*?)```", card)
    assert f'"acme/{space.name}"' in blocks[0]
    for block in blocks:
        ast.parse(block)
    for clip in re.findall(r"speechgauge-examples/(clips/\w+\.\w+)", card):
        assert (space / clip).is_file()


def test_an_example_fetches_its_clips_before_it_reads_them():
    block = 'import evaluate\n\nheard = ["src/speechgauge/demo/clips/train.flac"]\n'
    text = f"---\ntitle: x\n---\n# x\n\n## Example\n\n```python\n{block}```\n"
    card = module_card(text, scorer_class("utmos"), "acme")
    code = re.search(r"(?s)```python\n(.*?)```", card)[1]
    assert re.fullmatch(
        r'(?s)import evaluate\nfrom huggingface_hub import snapshot_download\n.*"acme/utmos".*'
        r'local_dir="speechgauge-examples".*\["speechgauge-examples/clips/train.flac"\]\n',
        code,
    )


def test_a_card_names_the_demos_models():
    def card(name):
        text = build_space(name, "acme")["README.md"].decode()
        return yaml.safe_load(text.split("---\n")[1])["models"], text.partition("## Demo")[2]

    models, demo = card("cer_consistency")
    assert models == ["openai/whisper-small"]
    assert "`asr_model`: openai/whisper-small" in demo
    assert card("simul_latency")[0] == card("cjk_bleu")[0] == []
    assert {"openai/whisper-small", "openai-community/gpt2"} <= set(card("overview")[0])


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def values(self, attribute):
        return [attributes[attribute] for _, attributes in self.tags if attribute in attributes]


def test_the_page_shows_the_card(space):
    page = Page((space / "index.html").read_text(encoding="utf-8"))
    assert {"h1", "table", "pre"} <= {tag for tag, _ in page.tags}
    assert f'evaluate.load("acme/{space.name}"' in page.text
    assert not re.search(r"sdk_version|```|\|---", page.text)
    assert page.values("src") == []


def test_the_overviews_page_shows_every_module():
    files = build_space("overview", "acme", "static")
    page = Page(files["index.html"].decode())
    assert [own["id"] for tag, own in page.tags if tag == "section" and own] == list_metrics()
    assert {f"#{name}" for name in list_metrics()} <= set(page.values("href"))
    metadata = yaml.safe_load(files["README.md"].decode().split("---\n")[1])
    assert (metadata["sdk"], metadata["app_file"]) == ("static", "index.html")
    assert "metric" not in metadata["tags"]
    lines = set(listed(files["requirements.txt"].decode()))
    for name in set(list_metrics()) - {"mcd"}:
        own = listed(build_space(name, "acme")["requirements.txt"].decode())
        assert set(map(distribution, own)) <= set(map(distribution, lines))


def test_markup_in_a_card_stays_text():
    page = Page(static_page("---\ntitle: <i>\n---\nThe label <unk> & 好\n", "acme", {}))
    assert "The label <unk> & 好" in page.text
    assert not {"i", "unk"} & {tag for tag, _ in page.tags}


def test_only_imports_are_renamed():
    text = (
        '"""from speechgauge.core.errors import warn\f"""\n'
        "import numpy\n"
        "def f():\n"
        '    名 = "_speechgauge_state"; from {0}.core.errors import (\n'
        "        needs,  # why\n"
        "    )\n"
        "    from {0}.engine import (\n"
        "        job, measuring as m)  # why\n"
        '    import_module(f"{0}.metrics.{{名}}")\n'
        "    odd = '''\\n''' + r'''\\''''\n"
        '    with needs("speech", "faster-whisper"):\n'
        "        import faster_whisper\n"
    )
    source = read_source(text.format("speechgauge"), "x")
    package, bundled = bundle({"speechgauge.a.x": source})
    expected = {"__init__.py": "", "a/__init__.py": "", "a/x.py": text.format(package)}
    assert unbundled(bundled) == (package, expected)
    assert len(source.library) == 3
    assert (source.at_once, source.imported) == ({"numpy"}, {"numpy"})
    assert source.optional == {"faster-whisper"}


@pytest.mark.parametrize(
    "statement",
    ["import speechgauge.core.errors", "from speechgauge import load", "from . import x"],
)
def test_an_import_that_cannot_be_copied_is_named(statement):
    with pytest.raises(SpeechgaugeError, match=r"some\.py, line 2"):
        read_source(f"import os\n{statement}\n", "some.py")


def test_a_change_after_a_hash_sign_reaches_evaluates_cache(tmp_path):
    hashes = set()
    for colour in ("#fff", "#000"):
        source = read_source(f'COLOUR = "{colour}"\n', "x")
        (tmp_path / "script.py").write_text(bundle({"speechgauge.x": source})[1])
        hashes.add(files_to_hash([str(tmp_path / "script.py")]))
    assert len(hashes) == 2


def files_in(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != RECORD)
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def test_build_only_uploads_nothing_and_replaces_only_an_earlier_build(hub, command, tmp_path):
    folder, built = tmp_path / "cjk_bleu", build_space("cjk_bleu", "acme")
    write_space({**built, "app.py": b"old", "old.py": b"old", "edited.py": b"old"}, folder)
    (folder / "clips").mkdir()
    mine = dict.fromkeys(["mine.py", "edited.py", "clips/mine.wav", "notes.txt"], b"mine")
    for path, content in mine.items():
        (folder / path).write_bytes(content)
    assert command("publish", "--org", "acme", "--build-only", tmp_path, "cjk_bleu").code == 0
    assert files_in(folder) == {**built, **mine}
    assert hub.requests == []


def test_an_edit_to_a_build_is_replaced_only_when_asked(command, tmp_path):
    words = ("publish", "--org", "acme", "--build-only", tmp_path, "mrr")
    command(*words)
    (tmp_path / "mrr/README.md").write_text("mine")
    refused = command(*words)
    assert refused.code == 2
    assert re.search(r"README\.md.*--overwrite", refused.err)
    assert (tmp_path / "mrr/README.md").read_text() == "mine"
    assert command(*words, "--overwrite").code == 0
    assert files_in(tmp_path / "mrr") == build_space("mrr", "acme")


def test_a_static_build_differs_in_its_cards_settings_alone(command, tmp_path):
    assert (
        command("publish", "--org", "acme", "--build-only", tmp_path, "--sdk", "static", "mrr").code
        == 0
    )
    built = files_in(tmp_path / "mrr")
    files = dict(build_space("mrr", "acme"))
    card = files.pop("README.md").replace(b"sdk: gradio", b"sdk: static")
    assert built == {**files, "README.md": card.replace(b"file: app.py", b"file: index.html")}


def test_a_folder_that_is_no_build_is_left_alone(command, tmp_path):
    (tmp_path / "cjk_chrf").mkdir()
    (tmp_path / "cjk_chrf/README.md").write_text("mine")
    finished = command("publish", "--build-only", tmp_path, "cjk_bleu", "cjk_chrf")
    assert finished.code == 2
    assert "no record of writing: README.md" in finished.err
    assert [file.name for file in tmp_path.rglob("*.*")] == ["README.md"]
    assert (tmp_path / "cjk_chrf/README.md").read_text() == "mine"


def test_a_wheels_cards_come_before_the_clones(tmp_path, monkeypatch):
    monkeypatch.setattr(building, "PACKAGE", tmp_path / "src/speechgauge")
    with pytest.raises(SpeechgaugeError, match="Publish from a clone"):
        building.cards_folder()
    for folder in ("metrics", "src/speechgauge/hub/cards"):
        (tmp_path / folder).mkdir(parents=True)
        assert building.cards_folder() == tmp_path / folder
