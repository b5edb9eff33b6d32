"""Sentences with a real laugh, cough, sigh, pant or throat clearing, and people's labels of those.

Speakers of both the sounds and the sentences are parted into "tuning" and "held out".
"""

import csv
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

RATE = 16_000
# Sneezes and yawns are not listened for, so any event that is heard in them is an error.
EVENTS = {
    "laughing": "laughter",
    "coughing": "coughing",
    "sighing": "sighing",
    "panting": "breathing heavily",
    "throat-clearing": "throat clearing",
    "sneezing": None,
    "yawning": None,
}
_TUNING_VOICES = {"367", "1688", "2033", "zh"}
_LONGEST_SENTENCE = 10 * RATE
_FRAME = RATE // 50


class Labelled(NamedTuple):
    samples: np.ndarray
    sound: str | None = None
    start: float = 0
    end: float = 0

    @property
    def event(self):
        return EVENTS.get(self.sound)


def read(path):
    channels, rate = soundfile.read(path, dtype="float32", always_2d=True)
    return soxr.resample(channels.mean(axis=1), rate, RATE)


def plain(data, *, tuning):
    clips = []
    for folder in (data / "speech_en", data / "speech_cjk"):
        with (folder / "manifest.tsv").open(encoding="utf-8") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                if (row.get("lang", row["speaker"]) in _TUNING_VOICES) == tuning:
                    clips.append(Labelled(read(folder / row["path"])))
    return clips


def alone(data, *, tuning):
    paths = sorted(data.glob("nonverbal/*/*.wav"))
    speakers = sorted({path.name.split("_")[0] for path in paths})[tuning::2]
    own = [path for path in paths if path.name.split("_")[0] in speakers]
    sounds = [(read(path), path.parent.name) for path in own]
    return [Labelled(samples, name, 0, len(samples) / RATE) for samples, name in sounds]


def joined(data, *, tuning):
    """Each sound, as it was recorded, before or after a sentence in turn."""
    clips = []
    for number, (sound, speech) in enumerate(_with_sentences(data, tuning)):
        at = len(speech) * (number % 2)
        clips.append(_placed(np.insert(speech, at, sound.samples), sound, at))
    return clips


def inserted(data, *, tuning):
    """Each sound, without the silence around it, at the quietest spot of a sentence's middle."""
    clips = []
    for sound, speech in _with_sentences(data, tuning):
        own = _levels(sound.samples)
        first, last = np.flatnonzero(own > own.max() / 20)[[0, -1]]
        samples = sound.samples[first * _FRAME : (last + 1) * _FRAME]
        _, middle, _ = np.array_split(_levels(speech), 3)
        at = (len(middle) + middle.argmin()) * _FRAME
        trimmed = Labelled(samples, sound.sound, 0, len(samples) / RATE)
        clips.append(_placed(np.insert(speech, at, samples), trimmed, at))
    return clips


def mixed(data, *, tuning):
    """Each sound on top of the middle of a sentence, with the same peak."""
    clips = []
    for sound, speech in _with_sentences(data, tuning):
        at = max(0, len(speech) - len(sound.samples)) // 2
        both = np.pad(speech, (0, max(0, len(sound.samples) - len(speech))))
        gain = np.abs(speech).max() / np.abs(sound.samples).max()
        both[at : at + len(sound.samples)] += gain * sound.samples
        clips.append(_placed(both / max(1, np.abs(both).max()), sound, at))
    return clips


def agreement(clips, heard):
    """Precision, recall and F1 of the events heard in each clip, against its label."""
    right = sum(clip.event in events for clip, events in zip(clips, heard, strict=True))
    found, labelled = sum(map(len, heard)), sum(clip.event is not None for clip in clips)
    return right / max(1, found), right / labelled, 2 * right / (found + labelled)


def _with_sentences(data, tuning):
    sentences = [clip.samples for clip in plain(data, tuning=tuning)]
    sentences = [samples for samples in sentences if len(samples) <= _LONGEST_SENTENCE]
    order = np.random.RandomState(0).permutation(len(sentences))
    sounds = alone(data, tuning=tuning)
    return [(sound, sentences[order[at % len(order)]]) for at, sound in enumerate(sounds)]


def _levels(samples):
    return samples[: len(samples) // _FRAME * _FRAME].reshape(-1, _FRAME).std(axis=1)


def _placed(samples, sound, at):
    return Labelled(samples, sound.sound, at / RATE, at / RATE + sound.end)
