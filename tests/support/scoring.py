"""Scoring without evaluate's wrapper, and small helpers for making inputs."""

import shutil

import numpy as np
import soundfile
import soxr

from speechgauge.audio.cells import with_files_found
from speechgauge.core.corpus import AUDIO_COLUMNS, Corpus
from speechgauge.engine.job import Task
from speechgauge.engine.plan import Plan
from speechgauge.metrics.registry import parse_options, scorer_class
from speechgauge.runs.request import Request
from speechgauge.runs.scoring import score_request

_COLUMNS = ("predictions", "references", "text", "prompt_text", "labels", *AUDIO_COLUMNS)


def run_of(corpus, names, options, **request):
    tasks = [Task(scorer_class(name), parse_options(options)) for name in names]
    [run] = score_request(Request(with_files_found(corpus), tasks, stop_at_failure=True, **request))
    return run


def job_of(scorer, corpus, options):
    [[job]] = Plan(corpus, [Task(scorer, options)]).jobs.values()
    return job


def scored(names, **arguments):
    corpus = Corpus({name: arguments.pop(name) for name in _COLUMNS if name in arguments})
    return run_of(corpus, names, {"per_item": True, **arguments})


def scores(name, **arguments):
    return scored([name], **arguments).flat()


def notes(name, **arguments):
    return "\n".join(scored([name], **arguments).notes)


def read(path, rate=16_000):
    channels, own_rate = soundfile.read(path, dtype="float32", always_2d=True)
    samples = channels.mean(axis=1)
    return samples if own_rate == rate else soxr.resample(samples, own_rate, rate)


def noise(frames, seed=0):
    return np.random.default_rng(seed).normal(0, 0.1, frames).astype(np.float32)


def cosine(a, b):
    return float(a @ b / np.linalg.norm(a) / np.linalg.norm(b))


def altered(folder, target, weights_file, change):
    """A copy of a checkpoint's folder, with ``change`` applied to what its weights file holds."""
    import torch

    shutil.copytree(folder, target)
    stored = torch.load(target / weights_file)
    change(stored)
    torch.save(stored, target / weights_file)
    return target
