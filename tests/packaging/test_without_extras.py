"""Real scores through each required package. `make test-lowest` runs them on the oldest allowed."""

import json
from pathlib import Path

import pytest

import speechgauge
from support.samples import AUDIO, ROOT

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning"),
]

# One word of nine is wrong.
TABLE = {
    "id": ["a", "b"],
    "references": ["the cat sat on the mat", "we left early"],
    "predictions": ["the cat sat on a mat", "we left early"],
}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def scores(metric: str, reference: str, prediction: str, **options) -> dict:
    module = speechgauge.load(metric, **options)
    return module.compute(references=[reference], predictions=[prediction])


@pytest.mark.parametrize(
    ("lang", "reference", "prediction", "expected"),
    [
        ("en", "the grey one is 21 euros", "The gray one was twenty-one euros.", {"wer": 1 / 7}),
        ("de", "es sind 12 km", "es sind zwölf Kilometer", {"wer": 0}),
        ("zh", "他在臺灣住了3年", "她在台湾住了三年", {"cer": 1 / 8, "cer_reading": 0}),
        ("ja", "猫が橋を渡る", "ねこが箸を渡る", {"cer": 1 / 6, "cer_reading": 0}),
        ("ko", "사과 3개를 샀다", "사과 세 개를 팠다", {"cer": 1 / 7}),
    ],
)
def test_error_rates(lang, reference, prediction, expected):
    found = scores("error_rate", reference, prediction, lang=lang)
    assert {key: found[key] for key in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("options", "reference", "prediction"),
    [
        ({"lang": "en"}, "we saw a cat", "we saw a dog"),
        ({"lang": "zh"}, "我看见猫", "我看见狗"),
        ({"lang": "zh", "tokenize": "jieba"}, "我们今天学习数学", "我们今天学习历史"),
        ({"lang": "ja"}, "これは私の", "これは私だ"),
        ({"lang": "ko"}, "나는 학교에", "나는 학교를"),
    ],
)
def test_bleu_with_three_tokens_of_four(options, reference, prediction):
    found = scores("cjk_bleu", reference, prediction, max_order=1, **options)
    assert found["bleu"] == pytest.approx(75)


def test_rouge_with_stems():
    found = scores("cjk_rouge", "the cats were running", "the cat runs", use_stemmer=True)
    assert found["rouge1"] == pytest.approx(6 / 7)


def test_a_module_of_evaluate():
    import evaluate

    module = evaluate.load(str(ROOT / "metrics/error_rate"), lang="en")
    module.add_batch(references=TABLE["references"], predictions=TABLE["predictions"])
    assert module.compute()["wer"] == pytest.approx(1 / 9)


@pytest.mark.parametrize(
    ("file", "writer"),
    [("items.xlsx", "to_excel"), ("items.parquet", "to_parquet"), ("items.csv", "to_csv")],
)
def test_tables(command, file, writer):
    import pandas

    getattr(pandas.DataFrame(TABLE), writer)(file, index=False)
    finished = command("score", file, "--metrics", "error_rate", "--lang", "en", "--json")
    assert finished.scores["wer"] == pytest.approx(1 / 9)


def test_text_that_is_not_unicode(command):
    text = "今天的天气非常好，我们一起去公园散步，然后回家吃晚饭。\n"
    Path("ref.txt").write_text(text, encoding="utf-8")
    Path("hyp.txt").write_text(text, encoding="gb18030")
    files = ("--references", "ref.txt", "--predictions", "hyp.txt")
    assert command("score", *files, "--metrics", "cjk_chrf", "--json").scores["chrf"] == 100


def test_audio_faults_and_durations():
    import av
    import numpy
    import soundfile

    samples, rate = soundfile.read(AUDIO[0], dtype="float32")
    soundfile.write("clipped.wav", numpy.clip(20 * samples, -1, 1), rate)
    faults = speechgauge.load("audio_faults").compute(audio=[AUDIO[0], "clipped.wav"])
    assert (faults["fault_clipped"], faults["fault_silent"]) == (0.5, 0)

    with av.open(AUDIO[0]) as source, av.open("clip.m4a", "w") as target:
        stream = target.add_stream("aac", rate=44100)
        for frame in [*source.decode(audio=0), None]:
            target.mux(stream.encode(frame))
    ratio = speechgauge.load("duration_ratio").compute(
        audio=["clip.m4a"], reference_audio=AUDIO[:1]
    )
    assert ratio["duration_ratio"] == pytest.approx(1, abs=0.05)


def test_stoi_and_the_distances_on_every_core():
    import numpy
    import soundfile

    samples, rate = soundfile.read(AUDIO[0])
    pairs = {"audio": [(numpy.pad(samples, (800, 0)), rate)] * 16, "true_audio": AUDIO[:1] * 16}
    found = speechgauge.combine(["stoi", "signal_distance"]).compute(**pairs)
    assert (found["stoi"], found["si_sdr"]) == pytest.approx((1, 100))


def test_latency_of_a_talk(command):
    trace = {
        "source": ["talk.wav"],
        "prediction": "Good morning. Thank you.",
        "delays": [1000, 2000, 3000, 4000],
        "source_length": 4000,
    }
    Path("instances.log").write_text(json.dumps(trace))
    Path("segments.yaml").write_text(
        "- {wav: talk.wav, offset: 0, duration: 2}\n- {wav: talk.wav, offset: 2, duration: 2}\n"
    )
    Path("ref.txt").write_text("Good morning.\nThank you.\n")
    files = ("--traces", "instances.log", "--segmentation", "segments.yaml")
    finished = command("score", *files, "--references", "ref.txt", "--lang", "en", "--json")
    assert finished.scores["long_al"] == pytest.approx(1000)


def test_stored_runs_are_compared_and_reported(command):
    speechgauge.score(TABLE, "error_rate", lang="en", output="old")
    perfect = {**TABLE, "predictions": TABLE["references"]}
    speechgauge.score(perfect, "error_rate", lang="en", output="new")
    compared = speechgauge.compare(["old", "new"], keys=["wer"]).to_pandas()
    assert compared.difference.item() == pytest.approx(-1 / 9)
    assert "11.11" in command("compare", "old", "new").out
    assert command("report", "old", "new").code == 0
    assert "11.11" in Path("report.html").read_text(encoding="utf-8")


def test_a_space_is_built(command):
    assert command("publish", "--build-only", "spaces", "cjk_bleu").code == 0
    assert "<table>" in Path("spaces/cjk_bleu/index.html").read_text(encoding="utf-8")
