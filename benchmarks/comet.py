"""COMET against unbabel-comet, as whole processes on WMT22 English to Chinese.

Run it as ``tools/with_upstream.sh .venv/bin/python benchmarks/comet.py``. unbabel-comet writes a
checkpoint with random weights, which take as long to run as trained ones.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path

from timing import SPEECHGAUGE, data_folder, figure, heading, timed

# These run in the second environment.
WRITE = """
import sys, pytorch_lightning, torch, yaml
from comet.models import RegressionMetric
torch.manual_seed(0)
model = RegressionMetric(
    pretrained_model=sys.argv[1], load_pretrained_weights=False,
    layer_transformation="sparsemax", layer_norm=False,
)
trainer = pytorch_lightning.Trainer(accelerator="cpu", logger=False)
trainer.strategy.connect(model)
trainer.save_checkpoint("model/checkpoints/model.ckpt")
with open("model/hparams.yaml", "w") as file:
    yaml.safe_dump({**model.hparams, "class_identifier": "regression_metric"}, file)
"""
SCORE = """
import json
from comet import load_from_checkpoint
samples = [
    {"src": row["sources"], "mt": row["predictions"], "ref": row["references"]}
    for row in map(json.loads, open("Online-B.jsonl"))
]
model = load_from_checkpoint("model/checkpoints/model.ckpt")
print(json.dumps(model.predict(samples, gpus=0, progress_bar=False).scores))
"""


def write_manifest(folder: Path, system: str, items: int) -> None:
    files = {"sources": "source", "predictions": f"hyp.{system}", "references": "ref.A"}
    columns = [
        (folder / f"{name}.txt").read_text(encoding="utf-8").split("\n")[:items]
        for name in files.values()
    ]
    rows = (dict(zip(files, row, strict=True)) for row in zip(*columns, strict=True))
    Path(f"{system}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=96)
    parser.add_argument(
        "--encoder",
        default="FacebookAI/xlm-roberta-base",
        help="the default model has the shape of FacebookAI/xlm-roberta-large",
    )
    arguments = parser.parse_args()
    if not (python := os.environ.get("SPEECHGAUGE_UPSTREAM_PYTHON")):
        raise SystemExit("Run this under tools/with_upstream.sh.")
    wmt = data_folder() / "mt/wmt22/en-zh"

    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for system in ("Online-B", "HuaweiTSC"):
            write_manifest(wmt, system, arguments.items)
        timed(python, "-c", WRITE, arguments.encoder)
        options = ["--set", "comet_model=model", "--set", "device=cpu", "--set", "per_item=true"]
        score = [*SPEECHGAUGE, "score", "--metrics", "comet", "--json", *options]
        cache = {"SPEECHGAUGE_CACHE": Path(scratch, "cache")}

        heading(f"COMET on {arguments.items} items, with the shape of {arguments.encoder}")
        theirs = timed(python, "-c", SCORE)
        ours = timed(*score, "Online-B.jsonl", **cache)
        other = timed(*score, "HuaweiTSC.jsonl", **cache)
        again = timed(*score, "Online-B.jsonl", **cache)

    scores = json.loads(ours.output)["scores"]["comet_per_item"]
    expected = json.loads(theirs.output.splitlines()[-1])
    difference = max(abs(a - b) for a, b in zip(scores, expected, strict=True))
    figure("unbabel-comet", theirs.seconds, "s")
    figure("speechgauge, empty cache", ours.seconds, "s")
    figure("speechgauge, a second system on the same sources", other.seconds, "s")
    figure("speechgauge, the same command again", again.seconds, "s")
    figure("time, against unbabel-comet", ours.seconds / theirs.seconds, "x", "at most 1")
    figure("CPU time, against unbabel-comet", ours.cpu_seconds / theirs.cpu_seconds, "x")
    figure("peak memory, against unbabel-comet", ours.peak_mb / theirs.peak_mb, "x")
    figure("largest difference in an item's score", difference * 1e6, "millionths", "under 10")


if __name__ == "__main__":
    main()
