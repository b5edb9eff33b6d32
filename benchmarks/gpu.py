"""Each speech model against a plain loop of upstream calls, on a GPU and in each precision.

    python benchmarks/gpu.py [METRIC ...]            on the GPU that device=auto finds
    python benchmarks/gpu.py --small [METRIC ...]    a smaller Whisper and fewer clips, for a CPU

It needs no network and no data: the weights are random and of the real sizes, and the clips are
the bundled ones. The models are loaded before the timing starts. Scores are checked against
those of the CPU in float32.
"""

import argparse
import logging
import os
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
import torch
import transformers
from timing import figure, heading
from voice import OPTIONS, RACES, write_model

import speechgauge
from speechgauge.models.devices import described, resolve_device, supports
from speechgauge.models.outputs import forget_outputs
from speechgauge.models.runtime import unload_models

CLIPS = Path(speechgauge.__file__).parent / "demo/clips"
PRECISIONS = ("float32", "bfloat16", "float16")
PROMPT = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
# Random weights never stop by themselves. This is about 10 s of speech.
TOKENS, VOCABULARY = 32, 51_866
CHECKED_ON_THE_CPU = 4


def write_clips(folder, count):
    """Of 6 to 12 s. No two are alike, so that none is found in a cache."""
    speech = np.concatenate([soundfile.read(path)[0] for path in sorted(CLIPS.glob("*.flac"))])
    paths = [str(folder / f"{at}.wav") for at in range(count)]
    for at, path in enumerate(paths):
        samples = np.resize(np.roll(speech, 9973 * at), (6 + at % 7) * 16_000)
        soundfile.write(path, samples, 16_000)
    return paths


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


def whisper_loop(model, clips, device, precision):
    processor = transformers.AutoProcessor.from_pretrained(model)
    network = transformers.WhisperForConditionalGeneration.from_pretrained(model)
    network.to(device, getattr(torch, precision))
    prompt = torch.tensor([processor.tokenizer.convert_tokens_to_ids(PROMPT)], device=device)

    def loop(audio, text):
        for path in audio:
            inputs = processor(soundfile.read(path)[0], sampling_rate=16_000, return_tensors="pt")
            features = inputs.input_features.to(device, network.dtype)
            transformers.GenerationMixin.generate(
                network, features, decoder_input_ids=prompt, max_new_tokens=TOKENS
            )

    return loop, {"audio": clips, "text": ["some words"] * len(clips)}


def voice_loop(metric, model, clips, device, precision):
    loop, columns = RACES[metric][0](model, clips, device)
    if precision != "float32":
        loop = torch.autocast(device.partition(":")[0], getattr(torch, precision))(loop)
    return torch.no_grad()(loop), columns


def seconds(run, columns):
    """After one item to warm up. Each side copies its results to the CPU, which awaits the GPU."""
    run(**{name: cells[:1] for name, cells in columns.items()})
    forget_outputs()
    start = time.perf_counter()
    result = run(**columns)
    return time.perf_counter() - start, result


def race(metric, model, clips, device):
    is_whisper = metric == "cer_consistency"
    make_loop = whisper_loop if is_whisper else partial(voice_loop, metric)
    key = "cer_consistency_transcript" if is_whisper else RACES[metric][1]
    options = {OPTIONS.get(metric, "asr_model"): model, "asr_backend": "transformers"}
    options |= {"lang": "en", "event_detector": "threshold", "per_item": True, "cache": False}
    module, expected = speechgauge.load(metric, **options), None
    for precision in (own for own in PRECISIONS if own == "float32" or supports(own, device)):
        loop, columns = make_loop(model, clips, device, precision)
        if expected is None:
            few = {name: cells[:CHECKED_ON_THE_CPU] for name, cells in columns.items()}
            expected = module.compute(**few, device="cpu")[f"{key}_per_item"]
        try:
            compute = partial(module.compute, device=device, precision=precision)
            ours, scores = seconds(compute, columns)
        except speechgauge.OptionError as refusal:
            print(f"  {refusal}")
            continue
        found, name = scores[f"{key}_per_item"][:CHECKED_ON_THE_CPU], f"{metric} in {precision}"
        figure(name, seconds(loop, columns)[0] / ours, "times as fast", "5" if is_whisper else "2")
        if is_whisper:
            figure("  share equal to the CPU's", np.mean(list(map(str.__eq__, found, expected))))
        else:
            gap = np.abs(np.subtract(found, expected)).max()
            figure("  largest gap to the CPU's score, in thousandths", 1000 * gap)
            assert precision != "float32" or gap < 1e-3
        del loop
        unload_models()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("metrics", nargs="*", default=["cer_consistency", *OPTIONS])
    parser.add_argument("--small", action="store_true")
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    transformers.logging.disable_progress_bar()
    device = resolve_device(arguments.device)
    heading(f"Against plain loops, on {described(device)}")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        os.environ["SPEECHGAUGE_CACHE"] = str(folder / "cache")
        clips = write_clips(folder, 16 if arguments.small else 64)
        for metric in arguments.metrics:
            if metric == "cer_consistency":
                size = (384, 4) if arguments.small else (1280, 32)
                model = write_whisper(folder / "whisper", *size)
            else:
                model = write_model(metric, folder)
            race(metric, model, clips, device)


if __name__ == "__main__":
    main()
