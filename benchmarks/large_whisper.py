"""What the large Whispers cost on a CPU, as whole processes.

python benchmarks/large_whisper.py [precision] [memory]

precision: large-v3-turbo in float32 and in bfloat16, on 15 clips of speech_cjk. Downloads 1.6 GB.
memory: random weights of large-v3's shape, converted and run on 8 clips, 16 tokens each.
"""

import csv
import json
import sys
import tempfile
from pathlib import Path

from timing import SPEECHGAUGE, data_folder, figure, heading, timed

WRITE_LARGE_V3 = """
import pathlib, sys
sys.path.insert(0, sys.argv[1])
from support.recognisers import LARGE_V3, whisper
whisper(pathlib.Path(sys.argv[2]), 0.02, **LARGE_V3, max_target_positions=20)
"""


def score(rows, scratch, *settings, **environment):
    manifest = scratch / "manifest.jsonl"
    manifest.write_text("".join(json.dumps(row) + "\n" for row in rows))
    options = [f"--set={setting}" for setting in ("device=cpu", "per_item=true", *settings)]
    command = ("score", manifest, "--metrics", "cer_consistency", "--no-cache", "--json")
    return timed(*SPEECHGAUGE, *command, *options, **environment)


def precision(rows, scratch):
    own = [[row for row in rows if row["lang"] == lang][:5] for lang in ("zh", "ja", "ko")]
    rows = [row for five in own for row in five]
    # Downloading and converting happen once in a model's life.
    score(rows[:1], scratch, "asr_model=turbo")
    heading(f"whisper-large-v3-turbo on {len(rows)} clips")
    seconds, heard = [], []
    for name in ("float32", "bfloat16"):
        run = score(rows, scratch, "asr_model=turbo", f"precision={name}")
        seconds.append(run.seconds)
        heard.append(json.loads(run.output)["scores"]["cer_consistency_transcript_per_item"])
        figure(f"{name}: time", run.seconds, "s")
        figure(f"{name}: peak memory", run.peak_mb / 1024, "GB")
    figure("bfloat16 against float32", seconds[0] / seconds[1], "times as fast", "1.5 or more")
    figure("equal transcripts", sum(map(str.__eq__, *heard)))


def memory(rows, scratch):
    tests, model = Path(__file__).parents[1] / "tests", scratch / "large-v3"
    timed(sys.executable, "-c", WRITE_LARGE_V3, tests, model)
    heading("Random weights of whisper-large-v3's shape")
    rows = [{**row, "lang": "zh"} for row in rows[:8]]
    for backend in ("ctranslate2", "transformers"):
        settings = (f"asr_model={model}", f"asr_backend={backend}")
        run = score(rows, scratch, *settings, SPEECHGAUGE_CACHE=scratch / "cache")
        figure(f"{backend}: peak memory", run.peak_mb / 1024, "GB", "9 or less")


if __name__ == "__main__":
    speech = data_folder() / "speech_cjk"
    with (speech / "manifest.tsv").open(encoding="utf-8") as table:
        items = [
            {"audio": str(speech / row["path"]), "text": row["text"], "lang": row["lang"]}
            for row in csv.DictReader(table, delimiter="\t")
        ]
    for part in (precision, memory):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as temporary:
                part(items, Path(temporary))
