"""Scores one clip, and then another in each kind of forked worker. Prints what each gave."""

import json
import multiprocessing
import sys

import datasets
import torch

import speechgauge

model, first, second = sys.argv[1:]
BACKENDS = ("ctranslate2", "transformers", "openai-whisper")


def heard(clip):
    found = [speechgauge.load("dnsmos", cache=False).compute(audio=[clip])["dnsmos_ovrl"]]
    for backend in BACKENDS:
        options = {"asr_model": model, "asr_backend": backend, "cache": False, "per_item": True}
        module = speechgauge.load("cer_consistency", lang="en", device="cpu", **options)
        found += module.compute(audio=[clip], text=["a"])["cer_consistency_transcript_per_item"]
    return json.dumps(found)


heard(first)
found = {}
with multiprocessing.get_context("fork").Pool(1) as pool:
    found["pool"] = pool.apply(heard, [second])
[found["loader"]] = torch.utils.data.DataLoader(
    [second], None, num_workers=1, collate_fn=heard, multiprocessing_context="fork"
)
rows = datasets.Dataset.from_dict({"clip": [second] * 2})
found["map"] = rows.map(lambda row: {"heard": heard(row["clip"])}, num_proc=2)[1]["heard"]
found["parent"] = heard(second)
print(json.dumps({way: json.loads(text) for way, text in found.items()}))
