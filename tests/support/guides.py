"""The files that each guide starts from, under the names that it gives them."""

import json
from pathlib import Path

import numpy as np
import soundfile

from speechgauge.demo.systems import write_systems
from support.samples import ROOT

CLIPS = ROOT / "src/speechgauge/demo/clips"


def link(source, *names, **renamed):
    for name, theirs in {**{name: name for name in names}, **renamed}.items():
        Path(name).symlink_to(source / theirs)


def synthesis(data):
    write_systems(CLIPS, Path.cwd())


def codecs(data):
    link(data / "codecs", "audiodec_8", "lyra_6", "prop_55", "ratings.csv", true="reference")


def listeners(data):
    from speechgauge.cli.main import main

    codecs(data)
    for name in ("lyra_6", "prop_55"):
        words = ["--audio", name, "--true-audio", "true", "--metrics", "stoi,signal_distance"]
        assert main(["score", *words, "--output", f"runs/{name}"]) == 0


def dialogue(data):
    names = {"reference.json": "earnings_reference.json", "output.json": "earnings_amazon.json"}
    names.update({f"{n}.rttm": f"ami_{n}.rttm" for n in ("reference", "spectral", "vb")})
    link(data / "meetings", **names)
    turns = [
        soundfile.read(CLIPS / f"{n}.flac")[0] for n in ("garden", "train", "letter", "window")
    ]
    soundfile.write("talk.wav", np.concatenate(turns), 16_000)
    link(CLIPS, **{"s1.flac": "prompt_ljspeech.flac", "s2.flac": "prompt_john.flac"})
    rows = (CLIPS / "manifest.tsv").read_text(encoding="utf-8").splitlines()[1:]
    texts = [row.split("\t")[-1] for row in rows]
    script = " ".join(f"[S{1 + at % 2}] {text}" for at, text in enumerate(texts))
    Path("script.txt").write_text(f"{script}\n", encoding="utf-8")


def recognition(data):
    for name, system in (("whisper", "whisper-large-v3"), ("reazon", "reazonspeech-nemo-v2")):
        with (data / f"asr_outputs/ja_jsut.{system}.jsonl").open(encoding="utf-8") as file:
            rows = [*map(json.loads, file)]
        for stem, column in ((name, "predictions"), ("ref", "references")):
            lines = "".join(f"{row['id']} {row[column]}\n" for row in rows)
            Path(f"{stem}.txt").write_text(lines, encoding="utf-8")


def translation(data):
    names = {f"{name}.txt": f"hyp.{name}.txt" for name in ("Online-B", "HuaweiTSC")}
    link(data / "mt/wmt22/en-zh", "source.txt", **names, **{"ref.txt": "ref.A.txt"})


def simultaneous(data):
    link(data / "latency/short_form", "instances.log")
    names = {"log": "instances.log", "yaml": "ref_segments.yaml", "de": "references.txt"}
    link(data / "latency/long_form_de", **{f"talks.{end}": name for end, name in names.items()})


def training(data):
    link(ROOT, "examples")
