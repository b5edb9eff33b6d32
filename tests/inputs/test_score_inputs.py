"""The readers, through ``speechgauge score``."""

import shutil
from pathlib import Path

import pytest
import sacrebleu

from support.samples import AUDIO, CLIPS, PROMPTS, read_lines

PREDICTIONS = ["今天天气很好啊", "", "我们明天去公园散步"]
REFERENCES = ["今天天气很好", "再见", "我们明天去公园跑步"]
CER = (1 + 2 + 1) / 17
QUICK = ("--json", "--set", "confidence=false")


def lines(texts):
    return "".join(f"{text}\n" for text in texts)


@pytest.fixture
def score(command):
    return lambda metric, *words: command("score", "--metrics", metric, *QUICK, *words)


def test_line_files_in_different_encodings(score, write):
    predictions = write("hyp.txt", lines(PREDICTIONS).encode("gbk"))
    references = write("ref.txt", lines(REFERENCES).replace("\n", "\r\n").encode("utf-16"))
    files = ("--predictions", predictions, "--references", references)
    finished = score("error_rate", *files, "--lang", "zh")
    assert finished.scores["cer"] == pytest.approx(CER)
    assert "note: " in finished.err and "GB18030" in finished.err
    assert score("error_rate", *files).scores["cer"] == pytest.approx(CER)


def test_the_encoding_can_be_named(score, write):
    files = ("--predictions", write("h.txt", "Привет мир\n".encode("koi8-r")), "--references")
    files += (write("r.txt", "Привет мир\n"),)
    assert score("error_rate", *files, "--encoding", "koi8-r").scores["cer"] == 0
    assert "no known encoding" in score("error_rate", *files, "--encoding", "hex").err


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"m.csv": "hyp,ref\nмир,мир\n"}, "m.csv"),
        ({"d/a.txt": "мир\n"}, "--predictions d --references d"),
        (
            {"k/wav.scp": "a a.wav\n", "k/text": "a мир\n"},
            "k --predictions h --column references=text",
        ),
        ({"a.trn": "мир (s_1)\n"}, "--predictions a.trn --references a.trn"),
        ({"docs": "мир\n"}, "--predictions h --references h --documents docs"),
        (
            {"s.yaml": "- {wav: мир.wav, offset: 0, duration: 1}\n"},
            "--predictions h --references h --segmentation s.yaml",
        ),
    ],
)
def test_a_named_encoding_reaches_every_file(score, write, tmp_path, monkeypatch, files, words):
    monkeypatch.chdir(tmp_path)
    write("h", "мир\n")
    for name, text in files.items():
        write(name, text.encode("cp1251"))
    assert score("error_rate", *words.split(), "--encoding=cp1251").scores["cer"] == 0


@pytest.mark.parametrize("mapping", ["references=Gold", "Gold=references", "ref=2"])
def test_a_manifest_mixed_with_flags(score, write, mapping):
    rows = [f"k{at};{text}" for at, text in enumerate(REFERENCES)]
    outputs = [f"k{at}\t{text}" for at, text in enumerate(PREDICTIONS)]
    manifest, hyp = write("m.csv", lines(["id;Gold", *rows])), write("h.tsv", lines(outputs[::-1]))
    finished = score("error_rate", manifest, "--predictions", hyp, "--column", mapping)
    assert finished.scores["cer"] == pytest.approx(CER)


def test_a_manifest_of_ids_and_groups_alone(score, write):
    manifest = write("m.tsv", "id\tspeaker\na\tann\nb\tbo\nc\tann\n")
    hyp, ref = write("h.txt", lines(PREDICTIONS)), write("r.txt", lines(REFERENCES))
    finished = score("error_rate", manifest, "--predictions", hyp, "--references", ref)
    assert finished.scores["cer"] == pytest.approx(CER)


def test_several_references(score, write):
    others = ["今天天气很好啊", "你好", "明天我们去公园散步"]
    words = ["--predictions", write("h.txt", lines(PREDICTIONS))]
    for name, texts in (("a.txt", REFERENCES), ("b.txt", others)):
        words += ["--references", write(name, lines(texts))]
    expected = sacrebleu.corpus_bleu(PREDICTIONS, [REFERENCES, others], tokenize="zh").score
    assert score("cjk_bleu", *words).scores["bleu"] == pytest.approx(expected)


def test_seed_tts_outputs_and_a_missing_one(score, write, tmp_path):
    clips = [Path(clip) for clip in AUDIO]
    rows = [f"{c.stem}|prompt|{p}|words" for c, p in zip(clips, PROMPTS, strict=True)]
    meta, outputs = write("meta.lst", lines(rows)), tmp_path / "out"
    outputs.mkdir()
    for clip in clips:
        shutil.copy(clip, outputs)
    assert "--audio" in score("duration_ratio", meta).err
    expected = score("duration_ratio", CLIPS / "manifest.tsv").scores["duration_ratio"]
    whole = score("duration_ratio", meta, "--audio", outputs)
    assert whole.scores["duration_ratio"] == pytest.approx(expected)

    (outputs / "train.flac").unlink()
    refused = score("duration_ratio", meta, "--audio", outputs)
    assert refused.code == 2 and "item train: audio has no file in" in refused.err
    skipped = score("duration_ratio", meta, "--audio", outputs, "--set", "on_error=skip")
    assert skipped.scores["duration_ratio_skipped"] == 1


def test_one_prompt_serves_every_item(score, write):
    listed = ("--audio", write("a.txt", lines(AUDIO)), "--reference-audio")
    repeated = score("duration_ratio", *listed, write("p.txt", lines([PROMPTS[0]] * 4)))
    assert score("duration_ratio", *listed, PROMPTS[0]).scores == repeated.scores


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ((), "Give a manifest"),
        (("absent.tsv",), "absent.tsv does not exist"),
        (("--predictions", ""), "empty path"),
        (("--predictions", "a", "--predictions", "b"), "only once"),
        (("m.tsv", "--column", "audio"), "NAME=YOURS"),
    ],
)
def test_bad_arguments(score, words, cause):
    finished = score("error_rate", *words)
    assert finished.code == 2 and cause in finished.err


def test_a_mistyped_column_is_not_passed_over(score, write):
    table = write("t.tsv", "hyp\tbetter\tref\na\tb\tb\n")
    files = ("--predictions", table, "--references", table)
    assert score("error_rate", *files, "--column", "predictions=better").scores["cer"] == 0
    refused = score("error_rate", *files, "--column", "predictions=beter")
    assert refused.code == 2 and "Did you mean 'better'" in refused.err


def test_librispeech_by_id_gives_the_published_errors(score, data):
    files = ("--predictions", data / "asr/hyp.tsv", "--references", data / "asr/ref.tsv")
    scores = score("error_rate", *files, "--lang", "en", "--set", "normalize=none").scores
    assert scores["wer"] == pytest.approx((3903 + 563 + 563) / 52343)


def test_real_line_files_are_never_taken_for_id_files(data):
    from speechgauge.inputs.columns.column_files import read_column_file

    for path in (data / "mt").rglob("*.txt"):
        expected = [line.removesuffix("\r") for line in read_lines(path)]
        assert read_column_file(path, "references").cells == expected, path
