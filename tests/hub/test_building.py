import ast
import re

import pytest
import yaml
from evaluate.loading import files_to_hash, get_imports

from speechgauge import SpeechgaugeError, list_metrics
from speechgauge.hub import building
from speechgauge.hub.building import build_space, write_space
from speechgauge.hub.card import published_card
from speechgauge.hub.library import flatten, reachable
from speechgauge.hub.requirements import distribution, import_name, listed
from speechgauge.metrics.registry import scorer_class
from support.samples import ROOT

# Installed with evaluate, or with the packages that a module with a model lists.
BROUGHT = {"datasets", "huggingface_hub", "numpy", "safetensors", "tokenizers", "yaml"}
# Every module has the code that reads audio, which runs only when it is given some.
FOR_AUDIO = {"av", "soundfile", "soxr"}
# Imported inside functions of shared files, which only a module with one of these options calls.
FOR_OPTIONS = {
    "jieba": {"tokenize"},
    "sacrebleu": {"tokenize", "char_order"},
    "omegaconf": {"emotion_model"},
    **{package: {"alignment"} for package in ("ipadic", "jiwer", "MeCab", "pypinyin")},
}


@pytest.fixture(scope="module", params=list_metrics())
def space(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("built") / request.param
    write_space(build_space(request.param, "acme"), folder)
    return folder


def test_the_loader_finds_every_file_that_the_module_imports(space):
    script = space / f"{space.name}.py"
    imports = get_imports(str(script))
    assert {kind for kind, *_ in imports} == {"internal"}
    fetched = {name for _, name, *_ in imports}
    assert fetched == {file.stem for file in space.glob("*.py")} - {space.name, "app"}
    demo = {file.stem for file in space.glob("demo/*.py")}
    for file in [*space.glob("*.py"), *space.glob("demo/*.py")]:
        text = file.read_text(encoding="utf-8")
        beside = fetched if file.parent == space else fetched | demo
        assert set(re.findall(r"(?m)^ *from \.(\w+) import", text)) <= beside
        assert not re.search(r"(?m)^\s*(from|import) speechgauge\b", text), file
        assert not re.search(r"""(import_module|files|PackageLoader)\(f?["']speechgauge""", text)
        # Only Python files are fetched, so none may look for data beside itself.
        assert file.name == "app.py" or "__file__" not in text, file


def test_the_requirements_cover_the_import_graph(space):
    lines = listed((space / "requirements.txt").read_text())
    assert "speechgauge" not in (space / "requirements.txt").read_text()
    script = (ROOT / "metrics" / space.name / f"{space.name}.py").read_text(encoding="utf-8")
    sources = reachable(flatten(script, space.name)).values()
    imported = {package for source in sources for package in source.imported}
    asked_for_on_use = {import_name(name) for source in sources for name in source.optional}
    scorer = scorer_class(space.name)
    hears = any(wanted.kind.name in ("audio", "trace") for wanted in scorer.inputs)
    unused = {name for name, used in FOR_OPTIONS.items() if used.isdisjoint(scorer.option_names)}
    unused |= set() if hears else FOR_AUDIO
    assert imported - set(map(import_name, lines)) - asked_for_on_use - BROUGHT - unused == set()


def test_the_module_lists_what_it_imports_at_once(space):
    declared = listed((ROOT / "metrics" / space.name / "requirements.txt").read_text())
    script = (ROOT / "metrics" / space.name / f"{space.name}.py").read_text(encoding="utf-8")
    sources = reachable(flatten(script, space.name)).values()
    at_once = {package for source in sources for package in source.at_once}
    assert at_once - set(map(import_name, declared)) - BROUGHT == set()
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
    card = published_card(f"# x\n\n## Example\n\n```python\n{block}```\n", "acme", "x")
    code = re.search(r"(?s)```python\n(.*?)```", card)[1]
    assert re.fullmatch(
        r'(?s)import evaluate\nfrom huggingface_hub import snapshot_download\n.*"acme/x".*'
        r'local_dir="speechgauge-examples".*\["speechgauge-examples/clips/train.flac"\]\n',
        code,
    )


def test_only_import_statements_are_rewritten():
    source = flatten(
        '"""from speechgauge.core.errors import warn"""\n'
        "import numpy\n"
        "def f():\n"
        '    名 = "_speechgauge_state"; from speechgauge.core.errors import (\n'
        "        needs,  # why\n"
        "    )\n"
        "    from speechgauge.runner import (\n"
        "        job, measuring as m)  # why\n"
        '    with needs("speech", "faster-whisper"):\n'
        "        import faster_whisper\n",
        "x",
    )
    assert source.text == (
        '"""from speechgauge.core.errors import warn"""\n'
        "import numpy\n"
        "def f():\n"
        '    名 = "_speechgauge_state"; from .core_errors import (\n'
        "        needs,  # why\n"
        "    )\n"
        "    from . import runner_job as job, runner_measuring as m  # why\n"
        '    with needs("speech", "faster-whisper"):\n'
        "        import faster_whisper\n"
    )
    assert len(source.library) == 3
    assert (source.at_once, source.imported) == ({"numpy"}, {"numpy"})
    assert source.optional == {"faster-whisper"}


@pytest.mark.parametrize(
    "statement",
    ["import speechgauge.core.errors", "from speechgauge import load", "from . import x"],
)
def test_an_import_that_cannot_be_copied_is_named(statement):
    with pytest.raises(SpeechgaugeError, match=r"some\.py, line 2"):
        flatten(f"import os\n{statement}\n", "some.py")


def test_a_change_after_a_hash_sign_reaches_evaluates_cache(tmp_path):
    hashes = set()
    for colour in ("#fff", "#000"):
        source = flatten(f'COLOUR = "{colour}"\n', "x")
        (tmp_path / "script.py").write_text(building._listing({"x": source}))
        hashes.add(files_to_hash([str(tmp_path / "script.py")]))
    assert len(hashes) == 2


def test_build_only_uploads_nothing_and_replaces_an_earlier_build(hub, command, tmp_path):
    words = ("publish", "--org", "acme", "--build-only", tmp_path, "cjk_bleu")
    assert command(*words).code == 0
    folder = tmp_path / "cjk_bleu"
    (folder / "left_over.py").write_text("")
    (folder / "notes.txt").write_text("mine")
    assert command(*words).code == 0
    found = {
        file.relative_to(folder).as_posix(): file.read_bytes()
        for file in folder.rglob("*")
        if file.is_file()
    }
    assert found == {**build_space("cjk_bleu", "acme"), "notes.txt": b"mine"}
    assert hub.requests == []


def test_a_folder_that_is_no_build_is_left_alone(command, tmp_path):
    (tmp_path / "cjk_chrf").mkdir()
    (tmp_path / "cjk_chrf/README.md").write_text("mine")
    finished = command("publish", "--build-only", tmp_path, "cjk_bleu", "cjk_chrf")
    assert finished.code == 2
    assert "not an earlier build" in finished.err
    assert [file.name for file in tmp_path.rglob("*.*")] == ["README.md"]
    assert (tmp_path / "cjk_chrf/README.md").read_text() == "mine"


def test_a_wheels_cards_come_before_the_clones(tmp_path, monkeypatch):
    monkeypatch.setattr(building, "PACKAGE", tmp_path / "src/speechgauge")
    with pytest.raises(SpeechgaugeError, match="Publish from a clone"):
        building.cards_folder()
    for folder in ("metrics", "src/speechgauge/hub/cards"):
        (tmp_path / folder).mkdir(parents=True)
        assert building.cards_folder() == tmp_path / folder
