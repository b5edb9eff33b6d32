"""Meetings and dialogue: speed beside meeteval, known faults, memory, and speaker_sim's verdicts.

    python benchmarks/speakers.py speed
    python benchmarks/speakers.py faults [MANIFEST ...] [--asr-model NAME] [--cast N]
    python benchmarks/speakers.py memory [MANIFEST ...]
    python benchmarks/speakers.py verdicts [FOLDER ...]

A manifest lists English clips under path, speaker and text; else LibriSpeech's five speakers serve.
In a folder, a clip's speaker is its name up to the first hyphen, as in LibriSpeech.
"""

import argparse
import json
import logging
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import soundfile
from timing import SPEECHGAUGE, data_folder, figure, heading, timed

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import speechgauge
from speechgauge.audio.cells import read_clip
from speechgauge.metrics.registry import scorer_class
from speechgauge.metrics.voice.speaker_sim import ONE_VOICE, SCALES, TWO_VOICES
from speechgauge.metrics.voice.stretches import RATE, Excerpt, voices_in
from support import dialogues
from support.meetings import random_meeting


def best_seconds(run):
    times = []
    for _ in range(4):
        start = time.perf_counter()
        result = run()
        times.append(time.perf_counter() - start)
    return min(times), result


def speed():
    from meeteval import wer

    files = (data_folder() / f"meetings/earnings_{side}.json" for side in ("reference", "amazon"))
    sides = [json.loads(file.read_text()) for file in files]
    calls = [
        [[turn for turn in side if turn["session_id"] == name] for side in sides]
        for name in dict.fromkeys(turn["session_id"] for turn in sides[0])
    ]
    words = sorted({word for turn in sides[0] for word in turn["words"].split()})
    meetings = [random_meeting(seed, 800, words=words) for seed in range(4)]
    untimed = [
        [[{n: turn[n] for n in ("speaker", "words")} for turn in side] for side in meeting]
        for meeting in meetings
    ]
    short = [random_meeting(seed, 6, 2, words) for seed in range(500)]
    sets = {
        "two earnings calls": calls,
        "four meetings of 800 turns, without times": untimed,
        "the same with times, and so tcpWER": meetings,
        "500 timed stretches of 6 turns": short,
    }
    for name, own in sets.items():
        heading(name)
        race(own, wer)


def race(meetings, wer):
    references, predictions = zip(*meetings, strict=True)
    is_timed = "start_time" in references[0][0]
    with_times = wer.time_constrained_minimum_permutation_word_error_rate

    def theirs():
        plain = sum(wer.cp_word_error_rate(*own) for own in meetings)
        timed = is_timed and sum(with_times(*own, collar=5) for own in meetings)
        return plain.error_rate, timed and timed.error_rate

    def ours(normalize):
        module = speechgauge.load("speaker_error_rate", lang="en", normalize=normalize)
        return lambda: module.compute(references=references, predictions=predictions)

    peer, expected = best_seconds(theirs)
    own, found = best_seconds(ours("none"))
    assert np.allclose([found["cpwer"], found.get("tcpwer", False)], expected)
    figure("meeteval", peer, "s")
    figure("ours, with cpCER and the wrong-speaker part too", own / peer, "times its time", "1")
    figure("  with normalize=standard", best_seconds(ours("standard"))[0] / peer, "times its time")


def faults(speakers, asr_model, cast):
    module = speechgauge.load(
        "dialogue", lang="en", asr_model=asr_model, speaker_model="resemblyzer", per_item=True
    )

    def judged(made):
        return module.compute(**dialogues.columns_of(made))["dialogue_turns_per_item"]

    made = [
        dialogues.dialogue(speakers, seed, cast or 2 + seed % 4, 14) for seed in range(100, 140)
    ]
    found = dialogues.verdicts_by_truth(made, judged(made))
    heading(f"{len(made)} dialogues of {len(speakers)} speakers, with {asr_model} and Resemblyzer")
    for kind, verdicts in sorted(found.items()):
        print(f"  {kind}: {dict(verdicts)}")
    wrong, right = found["wrong, long"], found["right, long"] + found["right, short"]
    figure(
        "wrong voices of 2 s or more found", 100 * wrong["wrong voice"] / wrong.total(), "%", "95"
    )
    alarms = right["wrong voice"] + right["not spoken"]
    figure("false alarms among all right turns", 100 * alarms / right.total(), "%", "3")
    made = [dialogues.dialogue(speakers, seed, 2, 14, stranger=True) for seed in range(100, 110)]
    strangers = dialogues.verdicts_by_truth(made, judged(made))["wrong, long"]
    print(f"  a stranger's voice, 2 s or more: {dict(strangers)}")


def memory(speakers, asr_model):
    cast = min(8, len(speakers))
    heading(f"One dialogue of {cast} speakers, with {asr_model} and Resemblyzer")
    for turns in (15, 140, 560):
        made = dialogues.dialogue(speakers, 0, cast, turns)
        with tempfile.TemporaryDirectory() as folder:
            paths = [f"{folder}/{number}.wav" for number in range(cast + 1)]
            for path, (_, samples) in zip(
                paths, [(RATE, made.samples), *made.prompts], strict=True
            ):
                soundfile.write(path, samples, RATE)
            row = {"audio": paths[0], "text": made.script, "reference_audio": paths[1:]}
            Path(folder, "one.jsonl").write_text(json.dumps(row))
            settings = {"asr_model": asr_model, "speaker_model": "resemblyzer", "per_item": True}
            words = [f"--set={name}={value}" for name, value in settings.items()]
            words += ["--metrics", "dialogue", "--lang", "en", "--json", "--no-cache"]
            run = timed(*SPEECHGAUGE, "score", f"{folder}/one.jsonl", *words)
        figure(f"{len(made.samples) / RATE / 60:.1f} minutes", run.peak_mb, "MB")
        figure("  time", run.seconds, "s")
        turns = json.loads(run.output)["scores"]["dialogue_turns_per_item"]
        for kind, verdicts in sorted(dialogues.verdicts_by_truth([made], turns).items()):
            print(f"    {kind}: {dict(verdicts)}")


def verdicts(folders):
    kind = scorer_class("speaker_sim")
    listener = kind(kind.with_defaults({"speaker_model": "resemblyzer"}), {}).listener
    scale, data = SCALES["on_resemblyzer_scale"], data_folder()
    sets = {"RAVDESS": {clip: clip.parent.name for clip in data.glob("ravdess/*/*.wav")}}
    for folder in map(Path, folders or [data / "speech_en"]):
        sets[folder.name] = {clip: clip.name.split("-")[0] for clip in folder.rglob("*.flac")}
    for name, speakers in sets.items():
        heading(f"{name}: {len(speakers)} clips of {len(set(speakers.values()))} speakers")
        clips, names = [read_clip(path, {}) for path in speakers], np.array([*speakers.values()])
        pairs = np.triu_indices(len(clips), 1)
        is_same = (names[:, None] == names)[pairs]
        for length, part in {"whole": slice(None), "first 3 s": slice(3 * RATE)}.items():
            voices = np.array(voices_in(listener, [Excerpt(clip, [part]) for clip in clips]))
            said = np.array([*map(scale.verdict, (voices @ voices.T)[pairs])])
            for truth, own in {"one speaker": said[is_same], "two": said[~is_same]}.items():
                counts = [int((own == verdict).sum()) for verdict in (ONE_VOICE, TWO_VOICES)]
                print(f"  {length}, {len(own):,} pairs of {truth}: called one, and two: {counts}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=("speed", "faults", "memory", "verdicts"))
    parser.add_argument("inputs", nargs="*")
    parser.add_argument("--asr-model", default="tiny")
    parser.add_argument("--cast", type=int, help="the speakers in a dialogue; else two to five")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    if arguments.part == "speed":
        return speed()
    if arguments.part == "verdicts":
        return verdicts(arguments.inputs)
    speakers = dialogues.speakers_in(
        *arguments.inputs or [data_folder() / "speech_en/manifest.tsv"]
    )
    if arguments.part == "memory":
        return memory(speakers, arguments.asr_model)
    return faults(speakers, arguments.asr_model, arguments.cast)


if __name__ == "__main__":
    main()
