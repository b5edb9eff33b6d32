"""Synthesise the demo's clips with Piper. Needs piper-tts, soundfile, soxr and huggingface_hub.

Both voices were trained on public-domain recordings.
"""

import csv
from pathlib import Path

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice

FOLDER = Path(__file__).parents[1] / "src/speechgauge/demo/clips"
RATE = 16_000
PROMPTS = {
    "ljspeech": "We walked along the river after dinner.",
    "john": "There is a small market near the station.",
}
# The deliberate fault: other words, in another voice.
FAULTS = {"window": ("ljspeech", "Please open the door before you leave.")}


def load_voice(name):
    stem = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    hf_hub_download("rhasspy/piper-voices", f"{stem}.json")
    return PiperVoice.load(hf_hub_download("rhasspy/piper-voices", stem))


def speak(voice, text, file_name):
    samples = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(text)])
    resampled = soxr.resample(0.7 * samples, voice.config.sample_rate, RATE)
    soundfile.write(FOLDER / file_name, resampled, RATE)


if __name__ == "__main__":
    voices = {name: load_voice(name) for name in PROMPTS}
    for name, text in PROMPTS.items():
        speak(voices[name], text, f"prompt_{name}.flac")
    with (FOLDER / "manifest.tsv").open(encoding="utf-8") as manifest:
        for row in csv.DictReader(manifest, delimiter="\t"):
            name, text = FAULTS.get(row["id"], (row["speaker"], row["text"]))
            speak(voices[name], text, row["audio"])
