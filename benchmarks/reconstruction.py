"""The metrics of a pair: their speed, their memory, and how well they tell pairs that do not match.

python benchmarks/reconstruction.py speed
python benchmarks/reconstruction.py memory
python benchmarks/reconstruction.py pairs [FOLDER...]    needs ffmpeg; each FOLDER has another
                                                         reading of each LibriSpeech clip, by name
"""

import json
import subprocess
import sys
import tempfile
import time
from itertools import combinations, cycle, islice, pairwise
from pathlib import Path

import numpy as np
import soundfile
from timing import SPEECHGAUGE, data_folder, figure, heading, timed

KEYS = ("pesq_wb", "pesq_nb", "stoi", "estoi", "si_sdr", "mel_distance")
SENTENCE = "codecs/reference/stim_01.flac"
CODECS = {
    "Opus at 6 kbit/s": ("ogg", "-c:a libopus -b:a 6k"),
    "Speex at 4 kbit/s": ("ogg", "-c:a libspeex -b:a 4k"),
    "Codec 2 at 700 bit/s": ("c2", "-ar 8000 -c:a libcodec2 -mode 700C"),
}


def speech():
    return sorted(data_folder().glob("speech_en/*/*.flac"))


def write_pairs(folder, trues, rate):
    random = np.random.default_rng(0)
    for at, true in enumerate(trues):
        # Each pair is unlike the others, so that nothing found for one serves another.
        true = true * random.uniform(0.5, 0.9)
        noisy = true + random.normal(0, true.std() / 10, len(true))
        for side, samples in (("out", noisy), ("true", true)):
            (folder / side).mkdir(exist_ok=True)
            soundfile.write(folder / side / f"{at}.wav", samples, rate)
    return "--audio", folder / "out", "--true-audio", folder / "true"


def plain_loop(folder):
    """As a codec's script has it."""
    import librosa
    from pesq import pesq
    from pystoi import stoi

    rows = []
    for path in sorted(Path(folder, "out").iterdir()):
        output, rate = soundfile.read(path)
        true, _ = soundfile.read(Path(folder, "true", path.name))
        heard, meant = output - output.mean(), true - true.mean()
        signal = meant * (heard @ meant) / (meant @ meant)
        distance = 0
        for width, mels in ((2048, 150), (512, 80)):
            how = {"n_fft": width, "hop_length": width // 4, "n_mels": mels, "pad_mode": "reflect"}
            a, b = librosa.feature.melspectrogram(
                y=np.stack([output, true]), sr=rate, power=1, **how
            )
            logs = np.log10(np.maximum([a, b], 1e-5) ** 2)
            distance += np.abs(logs[0] - logs[1]).mean() + np.abs(a - b).mean()
        rows.append(
            [
                *(pesq(rate, true, output, band) for band in ("wb", "nb")),
                *(stoi(true, output, rate, extended) for extended in (False, True)),
                10 * np.log10(signal @ signal / np.square(heard - signal).sum()),
                distance,
            ]
        )
    print(json.dumps(dict(zip(KEYS, np.mean(rows, axis=0), strict=True))))


def speed(folder):
    heading("PESQ, STOI and the distances of 200 pairs, whole processes")
    trues = [soundfile.read(path)[0] for path in islice(cycle(speech()), 200)]
    flags = write_pairs(folder, trues, 16_000)
    plain = timed(sys.executable, __file__, "plain_loop", folder)
    ours = timed(*SPEECHGAUGE, "score", *flags, "--metrics", "pesq,stoi,signal_distance", "--json")
    theirs, scores = json.loads(plain.output), json.loads(ours.output)["scores"]
    figure("speech", sum(map(len, trues)) / 16_000, "s")
    figure("a plain loop over pesq, pystoi and librosa", plain.seconds, "s")
    figure("speechgauge score, with the delays and the intervals", ours.seconds, "s")
    figure("ratio", ours.seconds / plain.seconds, target="at most 0.65")
    print(
        f"  the largest difference of a score: {max(abs(scores[k] - theirs[k]) for k in KEYS):.1e}"
    )


def write_long_pair(folder, seconds):
    """One sentence over and over, with so few pauses that PESQ takes 90 s of it."""
    import soxr

    sentence = soxr.resample(soundfile.read(data_folder() / SENTENCE)[0], 24_000, 48_000)
    write_pairs(Path(folder), [np.resize(sentence, int(seconds) * 48_000)], 48_000)


def memory(folder):
    heading("One long pair at 48 kHz, in one process")

    def pair_of(seconds):
        # A child's peak memory starts from its parent's, so another process makes the files.
        timed(sys.executable, __file__, "write_long_pair", folder, seconds)
        return "--audio", folder / "out", "--true-audio", folder / "true"

    flags = pair_of(600)
    metrics = ("pesq", "stoi", "signal_distance", "mcd")
    start = time.perf_counter()
    command = [*SPEECHGAUGE, "score", *flags, "--metrics", ",".join(metrics)]
    refused = subprocess.run(command, capture_output=True, text=True, check=False)
    figure("10 minutes: refused after", time.perf_counter() - start, "s")
    print(refused.stderr)
    ours = timed(*SPEECHGAUGE, "score", *flags[:2], "--metrics", "aesthetics", "--no-cache")
    figure(f"10 minutes: aesthetics, in {ours.seconds:.0f} s", ours.peak_mb, "MB")
    flags = pair_of(90)
    for metric in metrics:
        ours = timed(*SPEECHGAUGE, "score", *flags, "--metrics", metric, OMP_NUM_THREADS=1)
        figure(f"90 s: {metric}, in {ours.seconds:.0f} s", ours.peak_mb, "MB", "under 1,000")


def pairs(folder, *readings):
    from speechgauge.audio.cells import read_clip
    from speechgauge.audio.pairs import Pair

    def through(path, suffix, settings):
        coded, decoded = folder / f"coded.{suffix}", folder / f"{len([*folder.iterdir()])}.wav"
        for words in ([path, *settings.split(), coded], [coded, decoded]):
            subprocess.run(["ffmpeg", "-loglevel", "error", "-y", "-i", *words], check=True)
        return decoded

    def in_noise(path):
        true, rate = soundfile.read(path)
        noise = np.random.default_rng(0).normal(0, true.std() * 10**0.5, len(true))
        return (true + noise) / 4, rate

    def continued(path, other):
        (true, rate), (rest, _) = soundfile.read(path), soundfile.read(other)
        half = len(true) // 2
        return np.concatenate([true[:half], np.resize(rest, len(true) - half)]), rate

    def within(pattern):
        groups = (sorted(own.iterdir()) for own in data.glob(pattern) if own.is_dir())
        return [pair for clips in groups for pair in combinations(clips, 2)]

    data, trues = data_folder(), speech()
    neural = sorted(data.glob("codecs/[alp]*/*"))
    sets = {
        "seven neural codecs": [(own, data / "codecs/reference" / own.name) for own in neural],
        **{name: [(through(own, *how), own) for own in trues] for name, how in CODECS.items()},
        "white noise at -10 dB": [(in_noise(own), own) for own in trues],
        "one actor's other emotions": within("ravdess/*"),
        **{
            f"read by {Path(own).name}": [(next(Path(own).glob(f"{t.stem}.*")), t) for t in trues]
            for own in readings
        },
        "half the same, then other words": [(continued(a, b), a) for a, b in pairwise(trues)],
        "other words, by the same speaker": within("speech_en/*"),
        "other words, in Chinese, Japanese or Korean": within("speech_cjk/*"),
    }
    heading("Pairs that are scored: by PESQ, STOI and the distances; by MCD")
    for name, cells in sets.items():
        found = [Pair(*(read_clip(cell, {}) for cell in own)) for own in cells]
        in_step = sum(own.delay is not None and not any(own.spare_speech) for own in found)
        same = sum(own.has_same_words for own in found)
        print(f"  {name:<48}{in_step:>5}{same:>5}  of {len(found)}", flush=True)


if __name__ == "__main__":
    what, *rest = sys.argv[1:] or ["speed"]
    if what in ("plain_loop", "write_long_pair"):
        globals()[what](*rest)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            {"speed": speed, "memory": memory, "pairs": pairs}[what](Path(scratch), *rest)
