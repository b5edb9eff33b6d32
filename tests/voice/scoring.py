"""Scoring without evaluate's wrapper, and small helpers for making inputs."""

import shutil

import numpy as np
import soundfile
import soxr

from speechgauge.core.corpus import Corpus
from speechgauge.core.options.table import parse_options
from speechgauge.metrics.registry import scorer_class
from speechgauge.runner.job import Job
from speechgauge.runner.measuring import check_all, measure_all
from speechgauge.runner.summary import summarise

_COLUMNS = ("predictions", "references", "audio", "reference_audio", "labels")


def summaries(names, **arguments):
    corpus = Corpus({name: arguments.pop(name) for name in _COLUMNS if name in arguments})
    options = parse_options({"per_item": True, **arguments})
    jobs = [Job(scorer_class(name), corpus, options, {}) for name in names]
    check_all(jobs, range(len(corpus)))
    tables = measure_all(jobs, range(len(corpus)))
    return [summarise(job.scorer, tables[job], job.scorer.options) for job in jobs]


def scores(name, **arguments):
    return summaries([name], **arguments)[0].scores


def notes(name, **arguments):
    return "\n".join(summaries([name], **arguments)[0].notes)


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
