"""The voice metrics against plain loops of upstream calls, and their memory on a long clip.

    python benchmarks/voice.py [METRIC ...]            speed, with the models loaded
    python benchmarks/voice.py --memory [METRIC ...]   memory; as slow as scoring the clip

The models have random weights and the real sizes. The loops make multimetriceval's calls: one
file at a time, and again for each score and each pair. SpeechMOS needs torchaudio, so the loop
for UTMOS calls the same network on stock transformers.
"""

import argparse
import csv
import logging
import os
import resource
import sqlite3
import sys
import tempfile
import time
import warnings
from contextlib import closing
from pathlib import Path

import soundfile
from timing import data_folder, figure, heading, timed

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

OPTIONS = {
    "utmos": "utmos_model",
    "speaker_sim": "speaker_model",
    "emotion2vec_sim": "emotion_model",
    "para_event_f1": "event_model",
}


def write_model(metric, folder):
    from support import random_models

    if metric == "utmos":
        return random_models.utmos(folder)
    writers = {"speaker_sim": "xvector", "emotion2vec_sim": "emotion2vec", "para_event_f1": "clap"}
    return getattr(random_models, writers[metric])(folder, full=True)


def librispeech():
    """Shortest first."""
    folder = data_folder() / "speech_en"
    with (folder / "manifest.tsv").open(encoding="utf-8") as file:
        paths = [str(folder / row["path"]) for row in csv.DictReader(file, delimiter="\t")]
    return sorted(paths, key=lambda path: soundfile.info(path).duration)


def utmos_loop(model, clips, device="cpu"):
    import torch

    from speechgauge.models.voice import utmos_strong
    from speechgauge.models.weights import fill
    from support.scoring import read

    weights = utmos_strong.renamed(torch.load(model / utmos_strong.RELEASE_FILE))
    network = fill(utmos_strong.empty_network(), weights).to(device)
    rater = torch.cat([network.domain_emb, network.judge_emb], dim=1)

    def opinion(path):
        frames = network.wav2vec2(torch.from_numpy(read(path))[None].to(device)).last_hidden_state
        states, _ = network.blstm(torch.cat([frames, rater.expand(*frames.shape[:2], -1)], dim=2))
        return network.projection(states).mean().item() * 2 + 3

    return lambda audio: [*map(opinion, audio)], {"audio": clips[:16]}


def speaker_loop(model, clips, device="cpu"):
    from transformers import Wav2Vec2FeatureExtractor, WavLMForXVector

    from support.scoring import cosine, read

    extractor = Wav2Vec2FeatureExtractor.from_pretrained(model)
    network = WavLMForXVector.from_pretrained(model).to(device)

    def embed(path):
        inputs = extractor(read(path), sampling_rate=16_000, padding=True, return_tensors="pt")
        return network(**inputs.to(device)).embeddings[0].float().cpu().numpy()

    def loop(audio, reference_audio):
        return [cosine(embed(a), embed(b)) for a, b in zip(audio, reference_audio, strict=True)]

    # The prompt has the median length.
    return loop, {"audio": clips[:5] + clips[6:11], "reference_audio": clips[5:6] * 10}


def emotion_loop(model, clips, device="cpu"):
    import torch
    from funasr import AutoModel

    from support.scoring import cosine, read

    quiet = {"disable_update": True, "disable_pbar": True}
    threads = torch.get_num_threads()
    network = AutoModel(model=str(model), hub="hf", device=device, ncpu=threads, **quiet)

    def loop(audio, reference_audio, labels):
        outputs = [network.generate(read(path))[0]["feats"] for path in audio]
        sources = [network.generate(read(path))[0]["feats"] for path in reference_audio]
        for path in audio:
            network.generate(read(path), extract_embedding=False)
        return list(map(cosine, outputs, sources))

    outputs, sources = [clips[at] for at in (0, 3, 4, 7)], [clips[at] for at in (1, 2, 5, 6)]
    return loop, {"audio": outputs, "reference_audio": sources, "labels": ["neutral"] * 4}


def clap_loop(model, clips, device="cpu"):
    from transformers import ClapModel, ClapProcessor

    from speechgauge.metrics.registry import known_options
    from support.scoring import cosine, read

    processor = ClapProcessor.from_pretrained(model)
    network = ClapModel.from_pretrained(model).to(device)

    def embed(path):
        inputs = processor(audio=read(path, 48_000), sampling_rate=48_000, return_tensors="pt")
        return network.get_audio_features(**inputs.to(device)).pooler_output[0].float().cpu()

    def events(paths):
        tokens = processor(
            text=known_options()["events"].default, padding=True, return_tensors="pt"
        )
        texts = network.get_text_features(**tokens.to(device)).pooler_output.float().cpu()
        return [texts @ embed(path) > 0.2 for path in paths]

    def loop(audio, reference_audio):
        events(audio), events(reference_audio)
        pairs = zip(audio, reference_audio, strict=True)
        return [cosine(embed(a).numpy(), embed(b).numpy()) for a, b in pairs]

    return loop, {"audio": clips[0:16:2], "reference_audio": clips[1:16:2]}


# The plain loop, the key whose values it returns, what is timed, and the target.
RACES = {
    "utmos": (utmos_loop, "utmos", "utmos", 1.1),
    "speaker_sim": (speaker_loop, "speaker_sim", "speaker_sim, one prompt for ten outputs", 1.6),
    "emotion2vec_sim": (emotion_loop, "emotion2vec_sim", "emotion similarity and accuracy", 1.4),
    "para_event_f1": (clap_loop, "para_fidelity", "both CLAP scores", 1.8),
}


def race(metric, model, folder, rounds):
    import numpy as np
    import torch

    from speechgauge.audio import clip
    from speechgauge.models.runtime import unload_models
    from support.scoring import scores

    make_loop, key, title, target = RACES[metric]
    loop, columns = make_loop(model, librispeech())
    loop = torch.no_grad()(loop)

    def ours(**columns):
        # The plain loop finds events by a threshold. hearing.py times the other detector.
        options = {OPTIONS[metric]: model, "device": "cpu", "event_detector": "threshold"}
        return scores(metric, **columns, **options)[f"{key}_per_item"]

    os.environ["SPEECHGAUGE_CACHE"] = str(folder / "cache")
    seconds = {loop: [], ours: []}
    for side in seconds:
        side(**{name: cells[:1] for name, cells in columns.items()})
    for _ in range(rounds):
        # Nothing that was heard or decoded before may be used again.
        forget_heard_clips(folder / "cache")
        clip._SAMPLES.clear()
        clip._FACTS.clear()
        values = []
        for side, times in seconds.items():
            start = time.perf_counter()
            values.append(side(**columns))
            times.append(time.perf_counter() - start)
        np.testing.assert_allclose(*values, atol=1e-4)
    figure(title, min(seconds[loop]) / min(seconds[ours]), "times as fast", f"{target} or more")
    unload_models()


def forget_heard_clips(cache):
    """The checksums of the weights stay: making them is part of loading a model."""
    for path in cache.glob("outputs/*.sqlite"):
        with closing(sqlite3.connect(path)) as store, store:
            store.execute("DELETE FROM outputs WHERE CAST(entry AS TEXT) LIKE '%float32%'")


def score_long_clip(metric, model, path):
    """In a process of its own. Prints the megabytes in use once the model is loaded."""
    from support.scoring import scores

    short = librispeech()[:1]
    options = {OPTIONS[metric]: model, "device": "cpu", "cache": False}
    scores(metric, audio=short, reference_audio=short, **options)
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    print(pages * resource.getpagesize() / 2**20)
    scores(metric, audio=[path], reference_audio=short, **options)


def memory(metrics, folder, minutes):
    import numpy as np

    speech = np.concatenate([soundfile.read(path, dtype="int16")[0] for path in librispeech()])
    soundfile.write(folder / "long.wav", np.resize(speech, minutes * 60 * 16_000), 16_000)
    script = (sys.executable, __file__)
    # Not in this process, as a child's peak starts from its parent's size.
    written = timed(*script, *metrics, "--write", folder).output.splitlines()[-len(metrics) :]
    cases = [(metric, metric, model) for metric, model in zip(metrics, written, strict=True)]
    if "speaker_sim" in metrics:
        cases.append(("speaker_sim with Resemblyzer", "speaker_sim", "resemblyzer"))
    for title, metric, model in cases:
        arguments = (metric, "--score", model, folder / "long.wav")
        run = timed(*script, *arguments, SPEECHGAUGE_CACHE=folder / "cache")
        above = (run.peak_mb - float(run.output.split()[-1])) / 1024
        figure(title, above, "GB above the model", "under 3")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("metrics", nargs="*", help=", ".join(OPTIONS))
    parser.add_argument("--rounds", type=int, default=2, help="the best of this many is taken")
    parser.add_argument("--clap", help="a Hub id or a folder to time in place of random weights")
    parser.add_argument("--memory", action="store_true")
    parser.add_argument("--minutes", type=int, default=10, help="the length of the long clip")
    parser.add_argument("--write", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--score", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    metrics = arguments.metrics or list(OPTIONS)
    if set(metrics) - OPTIONS.keys():
        parser.error(f"the metrics are {', '.join(OPTIONS)}")
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    if arguments.write:
        print(*[write_model(metric, arguments.write) for metric in metrics], sep="\n")
    elif arguments.score:
        score_long_clip(metrics[0], *arguments.score)
    else:
        with tempfile.TemporaryDirectory() as folder:
            if arguments.memory:
                heading(f"Peak memory for one clip of {arguments.minutes} minutes")
                memory(metrics, Path(folder), arguments.minutes)
            else:
                heading("Voice metrics against plain loops")
                for metric in metrics:
                    named = metric == "para_event_f1" and arguments.clap
                    model = named or write_model(metric, Path(folder))
                    race(metric, model, Path(folder), arguments.rounds)


if __name__ == "__main__":
    main()
