"""The speech models on a GPU: against plain loops, and seed-tts-eval's job as one process.

    python benchmarks/gpu.py [PART ...]            on the GPU that device=auto finds
    python benchmarks/gpu.py --small [PART ...]    a small Whisper and few clips, for a CPU

It needs no network and no data: the weights are random and of the real sizes, and the clips are
cut from the bundled ones. In a race, the models are loaded before the timing starts, and scores
are checked against those of the CPU in float32. It needs 6 GB of temporary disk.
"""

import argparse
import json
import logging
import os
import shutil
import subprocess
import tempfile
import time
import warnings
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

import numpy as np
import soundfile
import soxr
import torch
import transformers
from timing import SPEECHGAUGE, figure, heading, timed
from voice import OPTIONS, RACES, write_model

import speechgauge
from speechgauge.audio import clip
from speechgauge.models.devices import described, resolve_device, supports
from speechgauge.models.outputs import forget_outputs
from speechgauge.models.runtime import unload_models
from speechgauge.models.voice import sim_o
from speechgauge.models.weights import fill
from support import random_models
from support.scoring import cosine, read

CLIPS = Path(speechgauge.__file__).parent / "demo/clips"
PRECISIONS = ("float32", "bfloat16", "float16")
PROMPT = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
# Random weights never stop by themselves. This is about the longest text of a real batch.
TOKENS, VOCABULARY = 24, 51_866
# seed-tts-eval's English set: outputs of 3 to 7 s at 24 kHz, and a prompt for every two or so.
ITEMS, PROMPTS, RATE = 1088, 666, 24_000
PEERS_BATCH, CHECKED_ON_THE_CPU = 64, 4


def write_clips(folder, count):
    """No two are alike, so that none is found in a cache."""
    speech = np.concatenate([soundfile.read(path)[0] for path in sorted(CLIPS.glob("*.flac"))])
    speech, random = soxr.resample(speech, 16_000, RATE), np.random.default_rng(0)
    paths = [str(folder / f"{at}.wav") for at in range(count)]
    for at, path in enumerate(paths):
        length = int(random.uniform(3, 7) * RATE)
        soundfile.write(path, np.resize(np.roll(speech, 9973 * at), length), RATE)
    return paths


def write_sim_o(folder):
    """Under transformers' names, which the loader keeps, but for one that marks the file."""
    shapes = {name: list(own.shape) for name, own in sim_o._empty_network().state_dict().items()}
    weights = random_models.sim_o(shapes)
    marked = "encoder.layer_norm.bias"
    weights[f"feature_extract.model.{marked}"] = weights.pop(f"wavlm.{marked}")
    torch.save(weights, folder / "sim_o.pth")
    return folder / "sim_o.pth"


def write_whisper(folder, width, layers):
    from tokenizers import Tokenizer, models

    special = ["<|endoftext|>", *PROMPT]
    words = [f" w{at}" for at in range(VOCABULARY - len(special))]
    core = Tokenizer(models.BPE({word: at for at, word in enumerate(words)}, []))
    core.add_special_tokens(special)
    tokenizer = transformers.WhisperTokenizerFast(tokenizer_object=core)
    features = transformers.WhisperFeatureExtractor(feature_size=128)
    transformers.WhisperProcessor(features, tokenizer).save_pretrained(folder)
    sizes = {"layers": layers, "attention_heads": width // 64, "ffn_dim": 4 * width}
    config = transformers.WhisperConfig(
        vocab_size=VOCABULARY,
        num_mel_bins=128,
        d_model=width,
        max_target_positions=len(PROMPT) + TOKENS,
        begin_suppress_tokens=None,
        **{f"{side}_{n}": size for side in ("encoder", "decoder") for n, size in sizes.items()},
        **{f"{name}_token_id": len(words) for name in ("pad", "bos", "eos")},
        decoder_start_token_id=len(words) + 1,
    )
    torch.manual_seed(0)
    transformers.WhisperForConditionalGeneration(config).half().save_pretrained(folder)
    return folder


def whisper_batches(model, clips, device, precision):
    processor = transformers.AutoProcessor.from_pretrained(model)
    network = transformers.WhisperForConditionalGeneration.from_pretrained(model)
    network.to(device, getattr(torch, precision))
    prompt = torch.tensor([processor.tokenizer.convert_tokens_to_ids(PROMPT)], device=device)

    def loop(audio, text):
        for start in range(0, len(audio), PEERS_BATCH):
            batch = [read(path) for path in audio[start : start + PEERS_BATCH]]
            inputs = processor(batch, sampling_rate=16_000, return_tensors="pt")
            features = inputs.input_features.to(device, network.dtype)
            prompts = prompt.expand(len(batch), -1)
            ids = transformers.GenerationMixin.generate(
                network, features, decoder_input_ids=prompts, max_new_tokens=TOKENS
            )
            processor.batch_decode(ids, skip_special_tokens=True)

    return loop, {"audio": clips, "text": ["some words"] * len(clips)}


def sim_o_loop(model, clips, device):
    """As seed-tts-eval's: both clips of each pair, one at a time. The backbone is transformers'."""
    weights = sim_o.from_fairseq(torch.load(model), "feature_extract.model.", "wavlm.")
    network = fill(sim_o._empty_network(), weights).to(device)

    def embed(path):
        samples = torch.from_numpy(read(path)).to(device)
        samples = torch.nn.functional.layer_norm(samples, samples.shape)
        output = network.wavlm(samples[None], output_hidden_states=True)
        states = torch.stack([*output.hidden_states[:-1], output.last_hidden_state], dim=-1)
        frames = torch.nn.functional.instance_norm((states @ network.feature_weight.softmax(0)).mT)
        every = torch.ones(1, frames.shape[2], dtype=torch.bool, device=device)
        return sim_o._through_head(network, frames, every)[0].float().cpu().numpy()

    def loop(audio, reference_audio):
        return [cosine(embed(a), embed(b)) for a, b in zip(audio, reference_audio, strict=True)]

    return loop, {"reference_audio": None}


def voice_loop(make_loop, model, clips, device, precision):
    loop, wanted = make_loop(model, clips, device)
    if precision != "float32":
        loop = torch.autocast(device.partition(":")[0], getattr(torch, precision))(loop)
    columns = {**with_prompts(clips), "labels": ["neutral"] * len(clips)}
    return torch.no_grad()(loop), {name: columns[name] for name in ("audio", *wanted)}


def with_prompts(clips):
    outputs = round(len(clips) * ITEMS / (ITEMS + PROMPTS))
    prompts = clips[outputs:]
    references = [prompts[at * len(prompts) // outputs] for at in range(outputs)]
    return {"audio": clips[:outputs], "reference_audio": references}


def seconds(run, columns):
    """After one item to warm up. Each side copies its results to the CPU, which awaits the GPU."""
    run(**{name: cells[:1] for name, cells in columns.items()})
    forget_outputs()
    clip._FACTS.clear()
    start = time.perf_counter()
    result = run(**{name: cells[: len(columns["audio"])] for name, cells in columns.items()})
    return time.perf_counter() - start, result


def race(part, model, clips, device):
    if part == "whisper":
        metric, key, make_loop = "cer_consistency", "cer_consistency_transcript", whisper_batches
    else:
        metric = "speaker_sim" if part == "sim-o" else part
        key = RACES[metric][1]
        make_loop = partial(voice_loop, sim_o_loop if part == "sim-o" else RACES[metric][0])
    targets = {("whisper", "float16"): "1.5", ("utmos", "float32"): "5", ("sim-o", "float32"): "5"}
    options = {OPTIONS.get(metric, "asr_model"): model, "asr_backend": "transformers"}
    options |= {"lang": "en", "event_detector": "threshold", "per_item": True, "cache": False}
    module, expected = speechgauge.load(metric, **options), None
    for precision in (own for own in PRECISIONS if own == "float32" or supports(own, device)):
        loop, columns = make_loop(model, clips, device, precision)
        if expected is None:
            few = {name: cells[:CHECKED_ON_THE_CPU] for name, cells in columns.items()}
            expected = module.compute(**few, device="cpu")[f"{key}_per_item"]
        # The peer first, as it does not make do with the memory that is left.
        theirs, _ = seconds(loop, columns)
        del loop
        unload_models()
        ours, scores = seconds(partial(module.compute, device=device, precision=precision), columns)
        target = "" if device == "cpu" else targets.get((part, precision), "")
        figure(f"{part} in {precision}", theirs / ours, "times as fast", target)
        found = scores[f"{key}_per_item"][:CHECKED_ON_THE_CPU]
        if part == "whisper":
            figure("  share equal to the CPU's", np.mean(list(map(str.__eq__, found, expected))))
        else:
            gap = np.abs(np.subtract(found, expected)).max()
            figure("  largest gap to the CPU's score, in thousandths", 1000 * gap)
            assert precision != "float32" or gap < 1e-3
        unload_models()


@contextmanager
def gpu_use(device):
    """Fills a list with nvidia-smi's share of time in which a kernel ran, five times a second."""
    shares = []
    if not (device.startswith("cuda") and shutil.which("nvidia-smi")):
        yield shares
        return
    card = f"GPU-{torch.cuda.get_device_properties(device).uuid}"
    query = ["--query-gpu=utilization.gpu", "--format=csv,noheader,nounits", "--loop-ms=200"]
    with tempfile.TemporaryFile("w+") as output:
        with subprocess.Popen(["nvidia-smi", f"--id={card}", *query], stdout=output) as watcher:
            try:
                yield shares
            finally:
                watcher.terminate()
        output.seek(0)
        shares += [int(word) for word in output.read().split() if word.isdecimal()]


def whole_job(models, clips, device, folder):
    """From Python's start to the printed scores, with no output in the cache."""
    columns = with_prompts(clips)
    rows = [
        {"audio": audio, "reference_audio": prompt, "text": "some words that were to be spoken"}
        for audio, prompt in zip(*columns.values(), strict=True)
    ]
    manifest, first = folder / "job.jsonl", folder / "first.jsonl"
    manifest.write_text("".join(json.dumps(row) + "\n" for row in rows))
    first.write_text(json.dumps({**rows[0], "audio": str(CLIPS / "garden.flac")}))
    settings = {"asr_model": models("whisper"), "speaker_model": models("sim-o")}
    settings |= {"utmos_model": models("utmos"), "device": device}
    job = ["--metrics", "cer_consistency,speaker_sim,utmos", "--lang", "en", "--json"]
    job += [f"--set={name}={value}" for name, value in settings.items()]
    for precision in (own for own in ("float32", "float16") if own == "float32" or device != "cpu"):
        own = [*job, f"--set=precision={precision}"]
        # The first use of a local model's files makes their checksums, once for all later jobs.
        timed(*SPEECHGAUGE, "score", first, *own)
        with gpu_use(device) as shares:
            run = timed(*SPEECHGAUGE, "score", manifest, *own)
        assert not json.loads(run.output)["errors"]
        target = "" if device == "cpu" else "30"
        figure(f"the whole job, {len(rows):,} items in {precision}", run.seconds, "s", target)
        if shares:
            figure("  the GPU is busy", np.mean(shares), "%", "70")


def main():
    parts = ["utmos", "sim-o", "whisper", "job", *(name for name in OPTIONS if name != "utmos")]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=parts, help=", ".join(parts))
    parser.add_argument("--small", action="store_true")
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    if set(arguments.parts) - set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    transformers.logging.disable_progress_bar()
    device = resolve_device(arguments.device)
    heading(f"On {described(device)}")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        os.environ["SPEECHGAUGE_CACHE"] = str(folder / "cache")
        clips = write_clips(folder, 10 if arguments.small else ITEMS + PROMPTS)

        @cache
        def models(part):
            if part == "whisper":
                return write_whisper(folder / part, *((384, 4) if arguments.small else (1280, 32)))
            return write_sim_o(folder) if part == "sim-o" else write_model(part, folder)

        for part in arguments.parts:
            if part == "job":
                whole_job(models, clips, device, folder)
            else:
                race(part, models(part), clips[:512], device)


if __name__ == "__main__":
    main()
