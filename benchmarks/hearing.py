"""How well events and faults are found, and what finding them and DNSMOS cost.

    python benchmarks/hearing.py events [FOLDER]     F1 and confusions; FOLDER has more plain speech
    python benchmarks/hearing.py event-cost          the two detectors' time on read speech
    python benchmarks/hearing.py faults [FOLDER]     needs espeak-ng; FOLDER has more undamaged .wav
    python benchmarks/hearing.py dnsmos              against speechmos

All use real weights.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import soundfile
from timing import data_folder, figure, heading

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from speechgauge.models.outputs import forget_outputs
from support import damage, event_clips
from support.scoring import read, scores


def librispeech():
    return sorted(data_folder().glob("speech_en/*/*.flac"))


def race(arguments, *sides):
    """Each side's seconds and result. The first, short call loads its model."""
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    for side in sides:
        side(librispeech()[-1:])
        start = clock()
        result = side(librispeech()[: arguments.clips])
        yield clock() - start, result


def events(arguments):
    speakers = "tuning" if arguments.tuning else "held-out"
    heading(f"Events against people's labels: {arguments.detector}, {speakers} speakers")

    def hear(audio):
        options = {"event_detector": arguments.detector}
        result = scores("para_event_f1", audio=audio, reference_audio=audio, **options)
        return result["para_event_f1_events_per_item"]

    def false_events(title, heard):
        share = 100 * np.mean(list(map(bool, heard)))
        figure(f"{title}: with an event, of {len(heard)}", share, "%", "5 or less")

    if arguments.folder:
        false_events(arguments.folder, hear(sorted(arguments.folder.rglob("*.wav"))))
    for name in arguments.sets:
        clips = getattr(event_clips, name)(data_folder(), tuning=arguments.tuning)
        heard = hear([(event_clips.RATE, clip.samples) for clip in clips])
        if name == "plain":
            false_events("plain speech", heard)
            continue
        precision, recall, f1 = event_clips.agreement(clips, heard)
        figure(
            f"{name}, {len(clips)} clips: precision {precision:.2f}, recall {recall:.2f}, F1", f1
        )
        for sound in event_clips.EVENTS:
            own = [names for clip, names in zip(clips, heard, strict=True) if clip.sound == sound]
            counts = Counter(name for names in own for name in names or ["nothing"])
            print(f"    {len(own):>3} of {sound}: {dict(counts.most_common())}")


def event_cost(arguments):
    heading("The cost of the event detectors")

    def side(detector):
        def run(paths):
            options = {"event_detector": detector, "device": "cpu", "cache": False}
            scores("para_event_f1", audio=paths, reference_audio=paths, **options)

        return run

    ((windows, _),) = race(arguments, side("windows"))
    forget_outputs()
    ((threshold, _),) = race(arguments, side("threshold"))
    seconds = sum(soundfile.info(path).duration for path in librispeech()[: arguments.clips])
    figure("windows", seconds / windows, "times real time")
    figure("windows against threshold", windows / threshold, "times as long")


def spoken_by_espeak(folder):
    """Sentences of news, and every fifth time only the last word."""
    news = (data_folder() / "mt/ntrex/newstest2019-src.eng.txt").read_text("utf-8").splitlines()
    sentences = [line for line in news if 25 < len(line) < 90][-120:]
    voices = itertools.cycle(["en", "en-us", "en+m3", "en+f3", "en+klatt", "de"])
    for at, (sentence, voice) in enumerate(zip(sentences, voices, strict=False)):
        text = sentence if at % 5 else sentence.split()[-1]
        command = ["espeak-ng", "-v", voice, "-w", folder / f"{at}.wav", "--", text]
        subprocess.run(command, check=True)
    return sorted(folder.glob("*.wav"))


def faults(arguments):
    other = ("speech_cjk/*/*", "ravdess/*/*.wav", "codecs/*/*.flac")
    scratch = tempfile.TemporaryDirectory()
    sets = {
        "LibriSpeech": librispeech(),
        "other recordings": sorted(path for own in other for path in data_folder().glob(own)),
        "eSpeak NG": spoken_by_espeak(Path(scratch.name)),
    }
    if arguments.folder:
        sets[str(arguments.folder)] = sorted(arguments.folder.glob("*.wav"))
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    scores("audio_faults", audio=[(16_000, np.zeros(16_000))])
    for title, paths in sets.items():
        heading(f"Faults in {len(paths)} clips of {title}")
        start = clock()
        result = scores("audio_faults", audio=paths)
        spent = clock() - start
        rates = [soundfile.info(path).samplerate for path in paths]
        clips = [(read(path, rate), rate) for path, rate in zip(paths, rates, strict=True)]
        speed = sum(len(samples) / rate for samples, rate in clips) / spent
        figure("speed, with decoding", speed, "times real time", "200 or more")
        figure("false alarms", 100 * result["fault_any"], "%", "5 or less")
        for fault in ("cut_off", "noisy"):
            figure(f"false alarms of {fault}", 100 * result[f"fault_{fault}"], "%")
        for harm, fault in damage.DAMAGE.items():
            random = np.random.RandomState(0)
            audio = [(rate, harm(samples, rate, random)) for samples, rate in clips]
            found = scores("audio_faults", audio=audio)[f"fault_{fault}"]
            figure(f"{harm.__name__.replace('_', ' ')}, found", 100 * found, "%", "90 or more")


def dnsmos(arguments):
    from speechmos.dnsmos import run

    heading("DNSMOS against speechmos")
    scales = ("sig", "bak", "ovrl", "p808")

    def ours(paths):
        forget_outputs()
        result = scores("dnsmos", audio=paths, dnsmos_windows="upstream", cache=False)
        return np.transpose([result[f"dnsmos_{scale}_per_item"] for scale in scales])

    def upstream(paths):
        clips = (run(read(path), 16_000) for path in paths)
        return np.array([[clip[f"{scale}_mos"] for scale in scales] for clip in clips])

    (own_time, own), (peer_time, peer) = race(arguments, ours, upstream)
    figure("speed", peer_time / own_time, "times as fast", "1 or more")
    figure("largest difference", 1e6 * np.abs(own - peer).max(), "millionths", "100 or less")


def main():
    parts = {"events": events, "event-cost": event_cost, "faults": faults, "dnsmos": dnsmos}
    sets = ["joined", "plain", "inserted", "mixed", "alone"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=parts)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--tuning", action="store_true", help="the speakers that were tuned on")
    parser.add_argument("--detector", choices=["windows", "threshold"], default="windows")
    parser.add_argument("--sets", nargs="*", choices=sets, default=sets)
    parser.add_argument("--clips", type=int, default=50, help="how many are timed")
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is busy")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    parts[arguments.part](arguments)


if __name__ == "__main__":
    main()
