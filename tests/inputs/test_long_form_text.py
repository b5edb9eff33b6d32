"""Subtitles, and outputs that are not cut as their references are."""

import json

import pytest

import speechgauge
from speechgauge.inputs.formats.subtitles import read_subtitles
from speechgauge.inputs.formats.table import InputFile
from support.samples import read_lines

pytestmark = pytest.mark.filterwarnings("default::speechgauge.SpeechgaugeWarning")

TALKS = {
    "rivers": ["The river rose overnight.", "Nobody saw it coming.", "We left at dawn."],
    "bread": ["Mix flour and water.", "Then wait for a day."],
}
SENTENCES = [sentence for talk in TALKS.values() for sentence in talk]
HEARD = {name: " ".join(talk).replace("dawn", "down") for name, talk in TALKS.items()}
WER = 1 / 21


def lines(texts):
    return "".join(f"{text}\n" for text in texts)


def srt(texts):
    cues = (
        f"{n}\n00:00:{n:02},000 --> 00:00:{n + 1:02},000\n{t}\n" for n, t in enumerate(texts, 1)
    )
    return "\n".join(cues)


def in_threes(text):
    words = text.split()
    return [" ".join(words[at : at + 3]) for at in range(0, len(words), 3)]


def test_only_the_words_of_subtitles_are_text(write):
    vtt = (
        "WEBVTT - a talk\nKind: captions\n\nNOTE made\nby hand\n\nSTYLE\n::cue { color: red }\n\n"
        "intro\n00:01.000 --> 00:02.500 align:start\n<v Ann>Tom &amp; <i>Jo</i>\n<00:01.900>ran\n\n"
        "01:00:02.500 --> 01:00:03.000\n1984\n\n00:04.000 --> 00:05.000\n\n"
        "00:05.000 --> 00:06.000\n<unk> a < b\n"
    )
    starts, ends, texts = read_subtitles(InputFile(write("a.vtt", vtt))).columns
    assert texts == ["Tom & Jo ran", "1984", "", "<unk> a < b"]
    assert (starts[:2], ends[:2]) == ([1, 3602.5], [2.5, 3603])
    tight = "1\n0:0:1,0 --> 0:0:2,0\n{\\an8}one\n\nmore\n2\n0:0:2,0 --> 0:0:3,0\n42"
    assert read_subtitles(InputFile(write("a.srt", tight))).columns[2] == ["one more", "42"]


@pytest.mark.parametrize("damage", [("00:00:03,000\n", "soon\n"), ("02,000 --> ", "02,000 -> ")])
def test_a_damaged_cue_is_named(compare_texts, damage):
    whole = srt(SENTENCES)
    done = compare_texts(whole.replace(*damage), whole, names=("h.srt", "r.srt"))
    assert done.code == 2 and "h.srt, line" in done.err


WHOLE = " ".join(HEARD.values())
CUES = [{"start": at, "end": at + 1, "text": f" {t}"} for at, t in enumerate(in_threes(WHOLE))]
CHUNKS = [{"timestamp": [cue["start"], None], "text": cue["text"]} for cue in CUES]
OUTPUTS = {
    "h.srt": srt(in_threes(WHOLE)),
    "whisper.json": json.dumps({"text": WHOLE, "segments": CUES, "language": "en"}),
    "pipeline.json": json.dumps({"text": WHOLE, "chunks": CHUNKS}, indent=1),
}


@pytest.mark.parametrize("name", OUTPUTS)
@pytest.mark.parametrize(("reference", "form"), [("r.srt", srt), ("r.txt", lines)])
def test_cues_that_differ_are_resegmented(compare_texts, name, reference, form):
    done = compare_texts(OUTPUTS[name], form(SENTENCES), names=(name, reference))
    assert (done.scores["wer"], json.loads(done.out)["items"]) == (WER, 5)
    assert "resegmented" in done.err


def test_the_same_cues_are_paired_as_they_are(compare_texts):
    done = compare_texts(srt(["a", "b c"]), srt(["a b", "c"]), names=("h.srt", "r.srt"))
    assert done.scores["wer"] == 2 / 3 and "resegmented" not in done.err


def test_two_references_must_have_the_same_cues(compare_texts, write):
    cues, names = srt(["a", "b"]), ("h.srt", "r.srt")
    other = write("other.srt", cues.replace("02,000", "02,500"))
    assert "the same cues" in compare_texts(cues, cues, "--references", other, names=names).err


@pytest.mark.parametrize("height", [2, 3])
@pytest.mark.parametrize("holds_last_line", [False, True])
def test_rolling_captions_give_each_line_once(compare_texts, height, holds_last_line):
    cues = []
    for at, sentence in enumerate(SENTENCES):
        cues.append("\n".join(SENTENCES[max(0, at + 1 - height) : at + 1]))
        cues += [sentence] if holds_last_line and height == 2 else []
    done = compare_texts(srt(cues), lines(SENTENCES), names=("h.srt", "r.txt"))
    assert done.scores["wer"] == 0 and "rolling" in done.err


def test_captions_that_grow_are_refused_and_a_loop_is_scored(compare_texts):
    names = ("h.srt", "r.txt")
    growing = srt(["we", "we left", "we left at", "we left at ten"])
    assert "rolling captions" in compare_texts(growing, "we left at ten", names=names).err
    sliding = srt(["we left at", "left at ten", "at ten today"])
    assert "rolling captions" in compare_texts(sliding, "we left at ten", names=names).err
    assert (
        compare_texts(srt(["[SPEAKER_00]: we left"]), "we left", names=names).scores["chrf"] == 100
    )
    assert compare_texts(srt(["thank you"] * 5), "thank you", names=names).scores["wer"] == 4


def test_as_many_cues_as_lines(compare_texts):
    names, text = ("h.srt", "r.txt"), "we left at ten\nit was late\n"
    alike = srt(["we left at two Zoë", "it was late"])
    assert compare_texts(alike, text, names=names).scores["wer"] == 2 / 7
    shifted = srt(["we left at ten it", "was late"])
    refused = compare_texts(shifted, text, names=names)
    assert refused.code == 2 and "--resegment" in refused.err and "--in-order" in refused.err
    assert compare_texts(shifted, text, "--resegment", names=names).scores["wer"] == 0
    assert compare_texts(shifted, text, "--in-order", names=names).scores["wer"] == 2 / 7


def test_an_output_with_no_cues_is_all_deletions(compare_texts):
    assert compare_texts("", srt(SENTENCES), names=("h.srt", "r.srt")).scores["wer"] == 1


def test_one_text_is_resegmented_on_request(compare_texts):
    assert "--resegment" in compare_texts(WHOLE, lines(SENTENCES)).err
    assert compare_texts(WHOLE, lines(SENTENCES), "--resegment").scores["wer"] == WER


def test_every_way_to_name_the_documents(score, write, tmp_path):
    owners = [name for name, talk in TALKS.items() for _ in talk]
    for name, talk in TALKS.items():
        write(f"gold/{name}.txt", lines(talk))
        write(f"out/{name}.srt", srt(in_threes(HEARD[name])))
    by_line = ("--predictions", write("h.txt", lines(HEARD.values())))
    by_name = ("--predictions", write("h.json", json.dumps(dict(reversed(HEARD.items())))))
    keyed = map(" ".join, reversed(HEARD.items()))
    references = ("--references", write("r.txt", lines(SENTENCES)))
    segments = lines(f"- {{wav: {name}.wav, offset: 0, duration: 1}}" for name in owners)
    table = write(
        "r.tsv", lines(["document\tref", *map("\t".join, zip(owners, SENTENCES, strict=True))])
    )
    for words in (
        (*by_line, *references, "--documents", write("d.txt", lines(owners))),
        (*by_name, *references, "--segmentation", write("s.yaml", segments)),
        (table, *by_name, "--resegment"),
        (table, "--predictions", write("k.txt", lines(keyed)), "--resegment"),
        ("--references", table, *by_line, "--resegment"),
        ("--predictions", tmp_path / "out", "--references", tmp_path / "gold"),
    ):
        done = score(*words, "--by", "document")
        assert (done.scores["wer"], json.loads(done.out)["items"]) == (WER, 5)
        assert len(json.loads(done.out)["groups"]["document"]) == 2
    (tmp_path / "out/bread.srt").unlink()
    assert (
        "has no document in" in score(table, "--predictions", tmp_path / "out", "--resegment").err
    )
    assert (
        "2 documents" in score(table, "--predictions", write("one.txt", WHOLE), "--resegment").err
    )


def test_from_python_and_in_shards(write):
    outputs, owners = list(HEARD.values()), [name for name, talk in TALKS.items() for _ in talk]
    files = {
        "predictions": write("h.txt", lines(outputs)),
        "references": write("r.txt", lines(SENTENCES)),
    }
    for arguments in (
        {"predictions": outputs, "references": list(TALKS.values()), "resegment": True},
        {"predictions": outputs, "references": SENTENCES, "documents": owners},
        {"predictions": [WHOLE], "references": SENTENCES, "resegment": True},
        {**files, "resegment": True, "encoding": "big5", "devices": "cpu,cpu"},
    ):
        run = speechgauge.score(metrics="error_rate", **arguments)
        assert (run.scores["wer"], len(run)) == (WER, 5)


def test_two_references_of_a_document_are_not_its_sentences():
    table = {"predictions": ["a b c d"], "ref1": ["a b\nc d"], "ref2": ["a x\nc y"]}
    with pytest.raises(speechgauge.InputError, match="it can have one reference"):
        speechgauge.score(table, "cjk_bleu", resegment=True)


def test_chinese_is_cut_between_characters():
    sentences = ["今天天气很好。", "我们用 GPU 训练。", "明天见。"]
    run = speechgauge.score(
        predictions=["今天天气真好我们用 GPU 训练明天见"], references=sentences, resegment=True
    )
    assert list(run.to_pandas()["predictions"]) == ["今天天气真好", "我们用 GPU 训练", "明天见"]


def test_the_published_long_form_scores(data, score, write):
    folder = data / "latency/long_form_de"
    talks = [json.loads(line)["prediction"] for line in read_lines(folder / "instances.log")]
    scores = score(
        *("--predictions", write("talks.txt", lines(talks)), "--lang", "de"),
        *(
            "--references",
            folder / "references.txt",
            "--segmentation",
            folder / "ref_segments.yaml",
        ),
        *("--metrics", "cjk_bleu,cjk_chrf", "--set", "word_order=0"),
    ).scores
    assert (scores["bleu"], scores["chrf"]) == pytest.approx((22.6566, 52.5444), abs=1e-4)
