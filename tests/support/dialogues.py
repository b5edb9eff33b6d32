"""Dialogues with known faults, cut from real speakers' recordings."""

import csv
import random
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from speechgauge.audio.cells import read_clip
from speechgauge.metrics.registry import scorer_class
from speechgauge.models.asr.backends import get_recogniser
from speechgauge.text.alignment import edit_blocks

RATE = 16_000
# Another recogniser than the one that is tested, so that a turn is not cut where that one errs.
CUTTER = "facebook/wav2vec2-base-960h"


class Recording(NamedTuple):
    """``cuts`` has the places where it can be cut: a number of words, and a sample."""

    samples: np.ndarray
    words: list
    cuts: list


class Line(NamedTuple):
    """``voice`` is the tag of who really speaks it, or None if nobody does."""

    tag: str
    words: str
    voice: str | None
    start: float = 0
    end: float = 0


class Dialogue(NamedTuple):
    samples: np.ndarray
    lines: list
    prompts: list

    @property
    def script(self):
        return " ".join(f"[{line.tag}] {line.words}" for line in self.lines)


def speakers_in(*manifests):
    """Each speaker's recordings, from tables of path, speaker and text."""
    kind = scorer_class("cer_consistency")
    cutter = get_recogniser(kind.with_defaults({"lang": "en", "asr_model": CUTTER}))
    found = {}
    for manifest in map(Path, manifests):
        with manifest.open(encoding="utf-8") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                clip = read_clip(manifest.parent / row["path"], {})
                [timed] = cutter.time_words([clip])
                own = _recording(clip.samples(RATE), row["text"].split(), timed["words"])
                found.setdefault(row["speaker"], []).append(own)
    return found


def _recording(samples, words, timed):
    cuts = [(0, 0)]
    for operation, first, last, start, _ in edit_blocks(words, [w.lower() for w, *_ in timed]):
        run = timed[start : start + last - first] if operation == "equal" else []
        for count, (before, after) in enumerate(pairwise(run), first + 1):
            cuts.append((count, round((before[2] + after[1]) / 2 * RATE)))
    return Recording(samples, words, [*cuts, (len(words), len(samples))])


def _phrases(recording, chance):
    """Of half a second to seven."""
    (first, start), wanted = recording.cuts[0], chance.uniform(0.5, 7)
    for last, end in recording.cuts[1:]:
        if end - start >= wanted * RATE or last == len(recording.words):
            yield " ".join(recording.words[first:last]), recording.samples[start:end]
            first, start, wanted = last, end, chance.uniform(0.5, 7)


def dialogue(speakers, seed, cast, turns, *, stranger=False):
    """A fifth of the turns are in another's voice, and one in twelve is left out.

    That voice is of the cast or, with ``stranger``, of someone who has no prompt.
    """
    chance = random.Random(seed)
    names = chance.sample(sorted(speakers), cast + stranger)
    tags = [f"S{number}" for number in range(1, cast + 1)]
    prompts, stock = [], {}
    for tag, name in zip([*tags, "stranger"], names, strict=False):
        own = chance.sample(speakers[name], len(speakers[name]))
        prompt = next(one for one in own if len(one.samples) > 4 * RATE)
        prompts += [(RATE, prompt.samples)] if tag in tags else []
        stock[tag] = _endless([one for one in own if one is not prompt], chance)
    lines, parts, time = [], [], 0
    for _ in range(turns):
        tag, fate = chance.choice(tags), chance.random()
        others = ["stranger"] if stranger else [other for other in tags if other != tag]
        voice = chance.choice(others) if fate < 0.2 else tag
        words, samples = next(stock[voice])
        if fate > 11 / 12:
            lines.append(Line(tag, words, None))
            continue
        lines.append(Line(tag, words, voice, time / RATE, (time + len(samples)) / RATE))
        # A third of the turns meet the next with no pause.
        parts += [samples, np.zeros(max(0, round(chance.uniform(-0.25, 0.5) * RATE)), np.float32)]
        time += len(samples) + len(parts[-1])
    return Dialogue(np.concatenate(parts), lines, prompts)


def _endless(recordings, chance):
    while True:
        phrases = [phrase for own in recordings for phrase in _phrases(own, chance)]
        yield from chance.sample(phrases, len(phrases))


def columns_of(dialogues):
    return {
        "audio": [(RATE, own.samples) for own in dialogues],
        "text": [own.script for own in dialogues],
        "reference_audio": [own.prompts for own in dialogues],
    }


def verdicts_by_truth(dialogues, turns_per_item):
    """For each kind of turn, how often it got each verdict."""
    found = {}
    for own, turns in zip(dialogues, turns_per_item, strict=True):
        for line, turn in zip(own.lines, turns, strict=True):
            kind = "right" if line.voice == line.tag else "wrong"
            length = "long" if line.end - line.start >= 2 else "short"
            name = f"{kind}, {length}" if line.voice else "left out"
            found.setdefault(name, Counter())[turn["verdict"]] += 1
    return found
