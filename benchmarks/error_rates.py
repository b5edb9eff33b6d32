"""error_rate on 20,000 sentences in three languages, against an earlier commit in the same run."""

import argparse
import io
import json
import subprocess
import sys
import tarfile
import tempfile
import time
import warnings
from pathlib import Path

from timing import data_folder, figure, heading, timed

ROOT = Path(__file__).parents[1]
SENTENCES = 20_000
ROUNDS = 3


def read_lines(name):
    return (data_folder() / name).read_text("utf-8").removesuffix("\n").split("\n")


def pairs(lang):
    """Real outputs, over and over. The test data has no large set of Chinese transcripts."""
    if lang == "zh":
        files = (f"mt/wmt22/en-zh/{name}.txt" for name in ("ref.A", "hyp.Online-B"))
        found = list(zip(*map(read_lines, files), strict=True))
    else:
        corpus = {"en": "en_librispeech", "ja": "ja_jsut"}[lang]
        rows = map(json.loads, read_lines(f"asr_outputs/{corpus}.whisper-large-v3.jsonl"))
        found = [(row["references"], row["predictions"]) for row in rows]
    return [found[at % len(found)] for at in range(SENTENCES)]


def print_seconds(lang):
    import speechgauge

    warnings.simplefilter("ignore", speechgauge.SpeechgaugeWarning)
    references, predictions = map(list, zip(*pairs(lang), strict=True))
    module = speechgauge.load("error_rate", lang=lang)
    start = time.process_time()
    module.compute(references=references, predictions=predictions)
    print(time.process_time() - start)


def seconds(lang, source):
    return float(timed(sys.executable, __file__, "--time", lang, PYTHONPATH=source).output)


def race(commit, folder):
    archive = subprocess.check_output(["git", "-C", ROOT, "archive", commit, "src"])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    heading(f"CPU time of compute in a new process, the best of {ROUNDS}")
    before, now = {}, {}
    for lang in ("en", "ja", "zh"):
        rounds = [[seconds(lang, root / "src") for root in (folder, ROOT)] for _ in range(ROUNDS)]
        before[lang], now[lang] = map(min, zip(*rounds, strict=True))
        figure(f"{lang}: {commit}", before[lang], "s")
        figure(f"{lang}: this tree", now[lang], "s")
    figure("English, over its earlier time", now["en"] / before["en"], "x", "0.5")
    figure("Chinese, over Japanese's earlier time", now["zh"] / before["ja"], "x", "1")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", default="ca1ee81", help="a commit; 0.2.0 by default")
    parser.add_argument("--time", help="only print the seconds of this language")
    arguments = parser.parse_args()
    if arguments.time:
        print_seconds(arguments.time)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            race(arguments.against, Path(scratch))
