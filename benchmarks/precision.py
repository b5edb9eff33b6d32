"""How far bfloat16 and float16 move the scores of the models whose real weights are small.

A processor that lacks a precision emulates it here, slowly: this measures no speed.

python benchmarks/precision.py [METRIC ...] [--precisions bfloat16 float16]
"""

import argparse
import csv
import sys
import warnings
from pathlib import Path

import numpy as np
from timing import data_folder, heading

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import speechgauge
from speechgauge.models import devices
from speechgauge.models.text import language_model
from support import event_clips


def cases():
    """For each metric and model: the key, the columns and the options."""
    speech, wmt = data_folder() / "speech_en", data_folder() / "mt/wmt22/en-de"
    with (speech / "manifest.tsv").open(encoding="utf-8") as table:
        rows = sorted(csv.DictReader(table, delimiter="\t"), key=lambda row: len(row["text"]))[:12]
    audio, text = [str(speech / row["path"]) for row in rows], [row["text"] for row in rows]
    lines = {
        name: (wmt / f"{name}.txt").read_text(encoding="utf-8").split("\n")[:24]
        for name in ("source", "ref.A", "hyp.PROMT")
    }
    spoken, pairs = {"audio": audio, "text": text}, {"audio": audio, "reference_audio": audio[::-1]}
    yield "perplexity", "perplexity", {"predictions": lines["source"]}, {}
    yield (
        "bertscore",
        "bertscore_f1",
        {"predictions": lines["hyp.PROMT"], "references": lines["ref.A"]},
        {},
    )
    yield "speaker_sim", "speaker_sim", pairs, {"speaker_model": "resemblyzer"}
    sounds = [(16_000, clip.samples) for clip in event_clips.joined(data_folder(), tuning=False)]
    events = {"audio": sounds[::4], "reference_audio": sounds[::4][::-1]}
    yield "para_event_f1", "para_fidelity", events, {}
    for model in ("openai/whisper-tiny", "facebook/wav2vec2-base-960h"):
        options = {"asr_model": model, "asr_backend": "transformers", "lang": "en"}
        yield "cer_consistency", "cer_consistency", spoken, options


def compare(metric, key, columns, options, precisions):
    heading(" ".join([key, *(v for name, v in options.items() if name.endswith("_model"))]))
    module = speechgauge.load(metric, per_item=True, **options)
    exact = module.compute(**columns)
    for precision in precisions:
        rough = module.compute(**columns, precision=precision)
        moved = np.subtract(rough[f"{key}_per_item"], exact[f"{key}_per_item"])
        print(
            f"  {precision}: {rough[key]:.5f} against {exact[key]:.5f}; an item moves by "
            f"{np.abs(moved).max():.5f} at most",
            flush=True,
        )
        if (heard := f"{metric}_events_per_item") in exact:
            changed = sum(a != b for a, b in zip(rough[heard], exact[heard], strict=True))
            print(f"  {precision}: other events in {changed} of {len(moved)} clips")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("metrics", nargs="*")
    parser.add_argument("--precisions", nargs="+", default=["bfloat16"])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    devices.supports = lambda precision, device: True
    # To show why perplexity refuses bfloat16.
    language_model.refuse_precision = lambda *_, **__: None
    for case in cases():
        if case[0] in arguments.metrics or not arguments.metrics:
            compare(*case, arguments.precisions)
