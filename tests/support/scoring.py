"""Scoring without evaluate's wrapper, and small helpers for making inputs."""

import shutil

import numpy as np
import soundfile
import soxr

from speechgauge.audio.cells import with_files_found
from speechgauge.core.corpus import Corpus
from speechgauge.engine.measuring import score_corpus
from speechgauge.engine.plan import Task
from speechgauge.engine.summary import Reporting
from speechgauge.metrics.registry import parse_options, scorer_class

_COLUMNS = ("predictions", "references", "audio", "reference_audio", "labels")


def summaries(names, **arguments):
    corpus = Corpus({name: arguments.pop(name) for name in _COLUMNS if name in arguments})
    options = parse_options({"per_item": True, **arguments})
    tasks = [Task(scorer_class(name), options) for name in names]
    scored = score_corpus(with_files_found(corpus), tasks, stop_at_failure=True)
    return scored.result(Reporting.of(options)).overall.summaries


def scores(name, **arguments):
    return summaries([name], **arguments)[0].scores()


def notes(name, **arguments):
    return "\n".join(map(str, summaries([name], **arguments)[0].notes))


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
