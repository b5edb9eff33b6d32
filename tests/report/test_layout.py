"""No section is cut off, on a screen of any width or on paper."""

import json
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

import speechgauge
from speechgauge.core.measurements import Row
from speechgauge.metrics.voice.emotion2vec_sim import EmotionSimilarity
from support.meetings import turns
from support.panels import write_rows
from support.reports import CLIPS, cut_off

UNBROKEN, CHINESE = "W" * 60, "语音识别系统第二版大模型微调之后的检查点一百二十万步的输出结果"
NAMES = ["f5tts_base_emilia_zh_en_24k_gain_-3dB", UNBROKEN, CHINESE]
EMOTIONS = ["angry", "disgusted", "fearful", "happy", "neutral", "other", "sad", "surprised"]


@pytest.fixture
def texts(store, corpus):
    def run(seed):
        rows = [
            {**row, "id": UNBROKEN + row["id"], "speaker": NAMES[at % 3], "keywords": [UNBROKEN]}
            for at, row in enumerate(corpus(12, seed=seed))
        ]
        rows[0]["references"] += f" {UNBROKEN}"
        flags = "--set", "resamples=100", "--resample-by", "none", "--lang", "en"
        return store(f"run{seed}", rows, *flags)

    return run


@pytest.fixture
def many_systems(texts):
    return [*map(texts, range(3))] * 3, "--names", ",".join(n + a for a in "abc" for n in NAMES)


@pytest.fixture
def sets_and_takes(texts):
    names = ",".join(name for name in NAMES[:2] for _ in range(3))
    sets = ",".join([UNBROKEN, UNBROKEN, CHINESE] * 2)
    return [*map(texts, range(2))] * 3, "--names", names, "--sets", sets


@pytest.fixture
def synthesis(monkeypatch):
    def heard(self, items):
        details = ({"label": own["labels"], "predicted": EMOTIONS[0]} for own in items)
        return [Row({"items": 1, "low_rate": 0, "correct": 0}, own) for own in details]

    # The page is under test, so the model's verdicts are given.
    monkeypatch.setattr(EmotionSimilarity, "signature", lambda self: {})
    monkeypatch.setattr(EmotionSimilarity, "read_ahead", lambda self, items: None)
    monkeypatch.setattr(EmotionSimilarity, "measure", heard)
    votes = []
    for number, name in enumerate(NAMES):
        rows = [
            {"id": f"c{at}", "audio": CLIPS[at % 4]["audio"], "labels": label, "x": at * number}
            for at, label in enumerate(EMOTIONS)
        ]
        metrics = "audio_faults,emotion2vec_sim,column:x"
        speechgauge.score(rows, metrics, resamples=100, output=f"run{number}")
        votes += [
            {"system": name, "id": f"c{at}", "listener": who, "rating": 1 + number + at * who % 3}
            for at in range(4)
            for who in (1, 2)
        ]
    runs = [f"run{number}" for number in range(3)]
    return runs, "--names", ",".join(NAMES), "--ratings", write_rows("r.csv", votes)


@pytest.fixture
def codecs():
    for number, side in enumerate(("audio", "reference_audio")):
        rows = [{"audio": clip[side], "true_audio": clip[side]} for clip in CLIPS[:2]]
        speechgauge.score(rows, "signal_distance,stoi", resamples=100, output=f"run{number}")
    return ["run0", "run1"], "--names", f"{UNBROKEN},{CHINESE}"


@pytest.fixture
def meetings():
    reference = turns((UNBROKEN, 0, 2, "good day"), (CHINESE, 2, 4, "hello there"))
    given = {"references": [reference], "predictions": [turns((UNBROKEN, 0, 3, "good day hello"))]}
    speechgauge.score(given, lang="en", output="run")
    return ["run", "run"], "--names", f"{UNBROKEN},{CHINESE}"


@pytest.fixture
def latency(command, corpus):
    for number, wait in enumerate((300, 1500)):
        traces = [
            {
                "prediction": row["predictions"],
                "reference": row["references"],
                "source_length": 6000,
                "delays": [wait + 300 * at for at in range(len(row["predictions"].split()))],
            }
            for row in corpus(12, seed=number)
        ]
        Path("log").write_text("\n".join(map(json.dumps, traces)))
        assert command("score", "--traces", "log", "--output", f"run{number}").code == 0
    keys = "yaal,al,laal,dal,atd,start_offset,end_offset,chrf"
    return ["run0", "run1"], "--names", f"{UNBROKEN},{CHINESE}", "--keys", keys


def unspaced(text):
    return "".join(text.split())


SLOW_JOBS = ("many_systems", "codecs", "meetings", "latency")


@pytest.mark.parametrize(
    "job",
    ["sets_and_takes", "synthesis", *(pytest.param(j, marks=pytest.mark.slow) for j in SLOW_JOBS)],
)
def test_nothing_is_cut_off_on_a_screen_or_in_print(job, request, report):
    runs, *flags = request.getfixturevalue(job)
    page = report(*runs, *flags)
    page.evaluate("document.querySelectorAll('details').forEach(own => own.open = true)")
    for width in (390, 901, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        assert cut_off(page) == [], width
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    page.reload()
    numbers = page.locator("main > :not(#items) td.number").all_text_contents()
    signatures = page.locator(".made code").all_text_contents()
    page.pdf(path="report.pdf", format="A4")
    read = subprocess.run(["pdftotext", "-raw", "report.pdf", "-"], capture_output=True, text=True)
    printed = unspaced(read.stdout)
    assert signatures and all(unspaced(signature) in printed for signature in signatures)
    due = Counter(re.findall(r"\d+\.\d+", " ".join(numbers)))
    assert due and due - Counter(re.findall(r"\d+\.\d+", read.stdout)) == Counter()
