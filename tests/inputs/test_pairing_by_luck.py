"""Order pairs items only where nothing else can be meant, or where the user says so."""

import json
from pathlib import Path

import pytest

from speechgauge import InputError
from speechgauge.inputs.columns.column import Column
from speechgauge.inputs.columns.column_files import read_column_file
from speechgauge.inputs.pairing.joining import pair_columns

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")


@pytest.fixture
def clips(write, tmp_path):
    def make(column, names):
        for name in names.split():
            write(f"{column}/{name}.wav")
        return read_column_file(tmp_path / column, column)

    return make


def stems(corpus, column):
    return " ".join(Path(path).stem for path in corpus.columns[column])


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("bus owl", "1 2"), ("a b", "c d"), ("gen0 gen1", "src1 src2"), ("s1_1 s1_2", "s2_1 s2_2")],
)
def test_folders_whose_names_do_not_match(clips, ours, theirs):
    columns = clips("audio", ours), clips("reference_audio", theirs)
    with pytest.raises(InputError, match=f"{ours.replace(' ', ', ')}.*--in-order"):
        pair_columns(columns)
    corpus = pair_columns(columns, in_order=True)
    assert (stems(corpus, "audio"), stems(corpus, "reference_audio")) == (ours, theirs)


@pytest.mark.parametrize(
    ("names", "is_plain"),
    [("0 1 2", True), ("out_01 out_02 out_03", True), ("a b c", False), ("1 3 4", False)],
)
def test_a_folder_beside_lines_or_a_list(clips, write, names, is_plain):
    prompts = read_column_file(write("list.txt", "x.wav\nz.wav\ny.wav\n"), "reference_audio")
    for other in (Column("text", ["x", "z", "y"]), prompts):
        columns = [clips("audio", names), other]
        if not is_plain:
            with pytest.raises(InputError, match="--in-order"):
                pair_columns(columns)
        corpus = pair_columns(columns, in_order=not is_plain)
        assert stems(corpus, "audio") == names and stems(corpus, other.name) == "x z y"


def test_one_clip_has_one_partner(clips):
    corpus = pair_columns([clips("audio", "a"), clips("reference_audio", "b"), Column("text", "x")])
    assert len(corpus) == 1


def test_files_in_subfolders_are_not_left_out_unseen(clips):
    audio = clips("audio", "a more/b")
    with pytest.raises(InputError, match="files of its own, and more in more"):
        pair_columns([audio])
    assert pair_columns([audio, Column("text", ["x"], ["a"])]).ids == ["a"]


@pytest.mark.parametrize(
    ("name", "predictions", "references"),
    [
        ("a.txt", "utt2 b\nutt1 a\n", "a\nb\n"),
        ("a.txt", "utt1 b\nutt2 a\n", "seg1 a\nseg2 b\n"),
        ("a.csv", ",text\n5,b\n0,a\n", "text\na\nb\n"),
        ("a.csv", ",text\n1,b\n2,a\n", ",text\n0,a\n2,b\n"),
        ("a.csv", "Unnamed: 0,text\n1,b\n0,a\n", "Unnamed: 0,text\n0,a\n1,b\n"),
        ("a.csv", "path,text\nx.wav,b\ny.wav,a\n", "path,text\np.wav,a\nq.wav,b\n"),
    ],
)
def test_texts_that_may_not_be_in_step(compare_texts, name, predictions, references):
    names = f"h{name}", f"r{name}"
    refused = compare_texts(predictions, references, names=names)
    assert refused.code == 2 and "--in-order" in refused.err
    assert compare_texts(predictions, references, "--in-order", names=names).scores["wer"] == 1


def test_a_manifest_gives_the_order_of_plain_lines(score, write):
    manifest = write("m.tsv", "id\treferences\nutt2\tb\nutt1\ta\n")
    assert score(manifest, "--predictions", write("h.txt", "b\na\n")).scores["wer"] == 0


def test_in_order_needs_equal_lengths(write):
    columns = [read_column_file(write("h.txt", "utt1 a\nutt2 b\n"), "predictions")]
    with pytest.raises(InputError, match="differ in length"):
        pair_columns([*columns, Column("references", ["a"])], in_order=True)


def test_a_column_of_systems_gives_a_run_each(score, write):
    path = write("a.tsv", "system\thyp\tref\nA\ta\ta\nB\tb\ta\n")
    systems = json.loads(score(path).out)["systems"]
    assert {name: own["scores"]["wer"] for name, own in systems.items()} == {"A": 0, "B": 1}
    assert score(path, "--by=system").scores["wer"] == 0.5
    refused = score("--predictions", path, "--references", path)
    assert refused.code == 2 and "--split-by system" in refused.err


@pytest.mark.parametrize("header", ["model", "system_name", "checkpoint", "模型", "epoch"])
def test_systems_under_another_header_are_not_pooled(score, write, header):
    path = write("a.tsv", f"{header}\thyp\tref\nA\ta\ta\nB\tb\ta\n")
    refused = score(path)
    assert refused.code == 2 and f"--split-by {header}" in refused.err
    assert set(json.loads(score(path, "--split-by", header).out)["systems"]) == {"A", "B"}
    for flag in (f"--by={header}", f"--column={header}=none"):
        assert score(path, flag).scores["wer"] == 0.5
