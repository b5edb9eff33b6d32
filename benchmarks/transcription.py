"""cer_consistency against openai-whisper and faster-whisper, as whole processes.

All get the same whisper-base weights and the 50 clips of speech_en.

python benchmarks/transcription.py [speed] [scaling]
"""

import csv
import json
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import soundfile
from timing import SPEECHGAUGE, data_folder, figure, heading, timed

from speechgauge.cli.main import tune_process
from speechgauge.core.files import cache_root
from speechgauge.metrics.recognition.cer_consistency import CerConsistency
from speechgauge.models.asr.backends import get_recogniser
from speechgauge.models.asr.conversion import converted

MODEL = "openai/whisper-base"
RATE = 16_000

OPENAI_FILE = """
import dataclasses, sys, torch
from speechgauge.models.asr.whisper_openai import load_openai_model
from speechgauge.models.checkpoints import find_checkpoint
model = load_openai_model(find_checkpoint(sys.argv[1], "asr_model"))
stored = {"dims": dataclasses.asdict(model.dims), "model_state_dict": model.state_dict()}
torch.save(stored, sys.argv[2])
"""
OPENAI_LOOP = """
import sys, whisper
model = whisper.load_model(sys.argv[1], device="cpu")
for path in sys.argv[2:]:
    model.transcribe(path)
"""
# Its quickest greedy settings, with every core.
FASTER_WHISPER = """
import os, sys
from faster_whisper import WhisperModel
model = WhisperModel(sys.argv[1], compute_type="float32", cpu_threads=os.cpu_count())
options = {"language": "en", "beam_size": 1, "temperature": 0, "without_timestamps": True}
for path in sys.argv[2:]:
    list(model.transcribe(path, **options)[0])
"""
PLAIN_GREEDY = """
import json, sys, soundfile, transformers
processor = transformers.AutoProcessor.from_pretrained(sys.argv[1])
model = transformers.WhisperForConditionalGeneration.from_pretrained(sys.argv[1])
texts = []
for start in range(2, len(sys.argv), 10):
    clips = [soundfile.read(path)[0] for path in sys.argv[start : start + 10]]
    features = processor(clips, sampling_rate=16000, return_tensors="pt").input_features
    ids = model.generate(features, language="en", task="transcribe", do_sample=False)
    texts += processor.batch_decode(ids, skip_special_tokens=True)
print(json.dumps([text.strip() for text in texts]))
"""


def score(rows, folder, model=MODEL):
    """With an output cache of its own, and the model already converted."""
    folder.mkdir(exist_ok=True)
    if not (folder / "models").exists():
        (folder / "models").symlink_to(cache_root() / "models")
    manifest = folder / "manifest.jsonl"
    manifest.write_text("".join(json.dumps(row) + "\n" for row in rows))
    settings = ("--set", f"asr_model={model}", "--set", "per_item=true", "--set", "device=cpu")
    job = ("--metrics", "cer_consistency", "--lang", "en", "--json")
    command = (*SPEECHGAUGE, "score", manifest, *job, *settings)
    return timed(*command, SPEECHGAUGE_CACHE=folder)


def recogniser(model):
    return get_recogniser(
        CerConsistency.with_defaults({"lang": "en", "asr_model": model, "device": "cpu"})
    )


def encoder_and_decoder_seconds(paths):
    """Each alone, with every core busy and nothing else to do."""
    whisper = recogniser(MODEL)
    engine = whisper.engine()
    clips = [soundfile.read(path, dtype="float32")[0][: 30 * RATE] for path in paths]
    features = [engine._features(clip) for clip in sorted(clips, key=len, reverse=True)]
    with ThreadPoolExecutor(engine.workers) as pool:
        start = time.perf_counter()
        encoded = list(pool.map(engine.model.encode, features))
        encoder = time.perf_counter() - start
        starts = range(0, len(encoded), 8)
        batches = [engine._storage(np.concatenate(encoded[at : at + 8])) for at in starts]
        start = time.perf_counter()
        list(pool.map(lambda batch: whisper.generate(engine, batch), batches))
    return encoder, time.perf_counter() - start


def speed(rows, scratch):
    paths = [row["audio"] for row in rows]
    weights = converted(recogniser(MODEL).checkpoint)
    heading(f"Transcribing {len(rows)} clips with {MODEL}")
    ours, again = score(rows, scratch / "ours"), score(rows, scratch / "ours")
    figure("speechgauge score", ours.seconds, "s")
    figure("the same again, from the cache", again.seconds, "s")
    timed(sys.executable, "-c", OPENAI_FILE, MODEL, scratch / "base.pt")
    loop = timed(sys.executable, "-c", OPENAI_LOOP, scratch / "base.pt", *paths).seconds
    figure("openai-whisper's transcribe loop", loop, "s")
    faster = timed(sys.executable, "-c", FASTER_WHISPER, weights, *paths).seconds
    figure("faster-whisper, float32, greedy", faster, "s")
    plain = json.loads(timed(sys.executable, "-c", PLAIN_GREEDY, MODEL, *paths).output)
    encoder, decoder = encoder_and_decoder_seconds(paths)
    figure("the encoder alone", encoder, "s")
    figure("the decoder alone", decoder, "s")
    figure("speed against openai-whisper", loop / ours.seconds, "x", "2.3 or more")
    figure("speed against faster-whisper", faster / ours.seconds, "x", "1.6 or more")
    figure("a rerun's speed against openai-whisper", loop / again.seconds, "x", "30 or more")
    figure("time over the floor of both", ours.seconds / (encoder + decoder), "x", "1.1 or less")
    heard = json.loads(ours.output)["scores"]["cer_consistency_transcript_per_item"]
    figure("transcripts equal to transformers' greedy ones", sum(map(str.__eq__, heard, plain)))


def scaling(rows, scratch):
    model = "openai/whisper-tiny"
    converted(recogniser(model).checkpoint)
    copies = []
    for copy in range(10):
        for number, row in enumerate(rows):
            # Shifted by a few samples, so that no copy is found in the cache.
            path = scratch / f"{copy}-{number}.flac"
            soundfile.write(path, soundfile.read(row["audio"])[0][copy:], RATE)
            copies.append({**row, "audio": str(path)})
    heading(f"{len(rows)} and {len(copies)} clips with {model}")
    few, many = (
        score(copies[: len(rows)], scratch / "few", model),
        score(copies, scratch / "many", model),
    )
    for name, run in (("few", few), ("ten times as many", many)):
        figure(f"{name}: time", run.seconds, "s")
        figure(f"{name}: peak memory", run.peak_mb, "MB")
    figure("growth of time", many.seconds / few.seconds, "x", "10")
    figure("growth of memory", many.peak_mb / few.peak_mb, "x", "1.2 or less")


if __name__ == "__main__":
    # The floor is measured with the allocator that the command has.
    tune_process()
    speech = data_folder() / "speech_en"
    with (speech / "manifest.tsv").open(encoding="utf-8") as table:
        items = [
            {"audio": str(speech / row["path"]), "text": row["text"]}
            for row in csv.DictReader(table, delimiter="\t")
        ]
    for part in (scaling, speed):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as temporary:
                part(items, Path(temporary))
