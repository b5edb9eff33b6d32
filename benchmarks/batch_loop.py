"""How busy the batch loop keeps a device, and what it costs beside reading the files.

    python benchmarks/batch_loop.py [busy] [stretches] [memory]

The job is seed-tts-eval's in size: 1,088 clips of 3 to 7 s at 24 kHz, cut from LibriSpeech. The
model is a stand-in that sleeps, as a program does while a GPU works. All settings are defaults.
"""

import argparse
import csv
import gc
import json
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
import soxr
from timing import data_folder, figure, heading, timed

import speechgauge

CLIPS, RATE = 1088, 24_000
SECONDS_A_CLIP = 0.005
HEARD = "the words that a recogniser would have heard in the clip"


def speech():
    paths = sorted(data_folder().glob("speech_en/*/*.flac"))
    joined = np.concatenate([soundfile.read(path, dtype="float32")[0] for path in paths])
    return soxr.resample(joined, 16_000, RATE)


def write_clips(folder, count):
    """No two are alike. Each has a script of eleven words, as seed-tts-eval's do on average."""
    samples, random = speech(), np.random.default_rng(0)
    with (data_folder() / "speech_en/manifest.tsv").open(encoding="utf-8") as table:
        words = " ".join(row["text"] for row in csv.DictReader(table, delimiter="\t")).split()
    columns = {"audio": [], "text": []}
    for at in range(count):
        length = int(random.uniform(3, 7) * RATE)
        start, word = random.integers(len(samples) - length), random.integers(len(words) - 11)
        soundfile.write(folder / f"{at}.wav", samples[start : start + length], RATE)
        columns["audio"].append(str(folder / f"{at}.wav"))
        columns["text"].append(" ".join(words[word : word + 11]))
    return columns


class StandIn:
    """A recogniser that is busy for so many seconds a clip."""

    def __init__(self, seconds):
        self.seconds, self.busy = seconds, 0.0

        def transcribe(clips, lang):
            if self.seconds:
                time.sleep(self.seconds * len(clips))
            self.busy += self.seconds * len(clips)
            return [HEARD] * len(clips)

        # With a version, its outputs go through the cache, as a real model's do.
        transcribe.version = 1
        self.transcribe = transcribe


def one_job(folder, way, seconds):
    """In a new process, which knows no clip. One other clip first loads the normaliser."""
    columns, model = json.loads((folder / "job.json").read_text()), StandIn(seconds)
    options = {"lang": "en", "asr_model": model.transcribe}
    module = speechgauge.load("cer_consistency", **options)

    def score(columns):
        output = tempfile.mkdtemp(dir=folder)
        speechgauge.score(columns, "cer_consistency", output=output, progress=False, **options)

    run = {
        "compute": lambda columns: module.compute(**columns),
        "folder": score,
        "read": lambda columns: [len(read(path)[0]) for path in columns["audio"]],
        "resample": lambda columns: [
            len(soxr.resample(*read(p), 16_000)) for p in columns["audio"]
        ],
    }[way]
    run({name: cells[:1] for name, cells in columns.items()})
    # Else the garbage of the imports is collected at some moment of the job.
    gc.collect()
    model.busy, start = 0, time.perf_counter()
    run({name: cells[1:] for name, cells in columns.items()})
    print(time.perf_counter() - start, model.busy)


def read(path):
    return soundfile.read(path, dtype="float32")


def measured(folder, way, seconds=0, rounds=1):
    """The quickest round's seconds, how many of them the model was busy, and its megabytes."""
    found = []
    for _ in range(rounds):
        command = (sys.executable, __file__, "--job", folder, way, seconds)
        run = timed(*command, SPEECHGAUGE_CACHE=tempfile.mkdtemp(dir=folder))
        found.append((*map(float, run.output.split()), run.peak_mb))
    return min(found)


def busy(folder, rounds):
    (folder / "job.json").write_text(json.dumps(write_clips(folder, CLIPS + 1)))
    heading(f"{CLIPS:,} clips, the best of {rounds}")
    for way, title in (("compute", "compute"), ("folder", "into a run folder, with intervals")):
        whole, worked, _ = measured(folder, way, SECONDS_A_CLIP, rounds)
        target = "90 or more" if way == "compute" else ""
        figure(f"a device of 5 ms a clip is busy: {title}", 100 * worked / whole, "%", target)
    ours, read_only, resampled = (
        measured(folder, way, rounds=rounds)[0] for way in ("compute", "read", "resample")
    )
    figure("an instant model", ours, "s")
    figure("  over reading the files at 16 kHz", ours / resampled, "times", "1.3 or less")
    figure("  over reading them as they are", ours / read_only, "times")


def stretches(folder, rounds):
    from speechgauge.audio.recordings import Recording

    samples, recordings, decoded, blocks = speech(), 260, [], Recording.blocks

    def counted(recording, stretch=None):
        decoded.append(stretch is None)
        return blocks(recording, stretch)

    for at in range(recordings):
        soundfile.write(folder / f"{at}.mp3", samples[at * RATE : (at + 15) * RATE], RATE)
    # The worst order: every recording's first stretch, then every one's second.
    audio = [
        {"path": str(folder / f"{at}.mp3"), "start": start, "end": start + 2 + at % 7 / 7}
        for start in range(0, 15, 3)
        for at in range(recordings)
    ]
    os.environ["SPEECHGAUGE_CACHE"] = str(folder / "cache")
    Recording.blocks = counted
    module = speechgauge.load("cer_consistency", lang="en", asr_model=StandIn(0).transcribe)
    module.compute(audio=audio, text=[HEARD] * len(audio))
    Recording.blocks = blocks
    heading(f"{recordings} mp3s, in {len(audio):,} stretches")
    figure("recordings decoded", sum(decoded), "times", str(recordings))


def memory(folder, rounds):
    columns, peaks = write_clips(folder, 4 * CLIPS + 1), []
    heading("Peak memory, with an instant model")
    for count in (CLIPS // 4, CLIPS, 4 * CLIPS):
        job = {name: cells[: count + 1] for name, cells in columns.items()}
        (folder / "job.json").write_text(json.dumps(job))
        peaks.append(measured(folder, "compute")[2])
        figure(f"{count:,} clips", peaks[-1], "MB")


def main():
    parts = {part.__name__: part for part in (memory, busy, stretches)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--job", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.job:
        folder, way, seconds = arguments.job
        one_job(Path(folder), way, float(seconds))
        return
    for name in arguments.parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder), arguments.rounds)


if __name__ == "__main__":
    main()
