"""``speechgauge score`` against Debian's sclite on the same TRN files, as whole processes."""

import argparse
import json
import re
import tempfile
from pathlib import Path

from timing import SPEECHGAUGE, data_folder, figure, heading, timed

COUNTS = ("hits", "substitutions", "deletions", "insertions")


def write_files(folder: Path, utterances: int) -> list[Path]:
    """LibriSpeech test-other and a recogniser's output, repeated under new ids."""
    paths = []
    for side in ("ref", "hyp"):
        lines = (data_folder() / "asr" / f"{side}.tsv").read_text(encoding="utf-8").splitlines()
        rows = sorted(line.split("\t") for line in lines)
        with (folder / f"{side}.trn").open("w", encoding="utf-8") as file:
            for number in range(utterances):
                name, text = rows[number % len(rows)]
                file.write(f"{text} ({name}-{number})\n")
        paths.append(folder / f"{side}.trn")
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--utterances", type=int, default=50_000)
    utterances = parser.parse_args().utterances
    with tempfile.TemporaryDirectory() as folder:
        references, predictions = write_files(Path(folder), utterances)
        files = ("-r", references, "trn", "-h", predictions, "trn", "-i", "spu_id")
        sclite = timed("sctk", "sclite", *files, "-f", "0", "-o", "rsum", "stdout")
        score = (*SPEECHGAUGE, "score", "--references", references, "--predictions", predictions)
        runs = {
            "wer alone": timed(*score, "--json", "--set=error_rates=wer", "--set=confidence=no"),
            "wer, cer and intervals": timed(*score, "--json"),
        }
    total = re.search(r"\| *Sum *\|.*?\|(.*)\|", sclite.output)
    expected = [int(count) for count in total[1].split()[:4]]
    heading(f"sclite's word errors in {utterances:,} utterances")
    figure("sclite", sclite.seconds, "s")
    for name, run in runs.items():
        scores = json.loads(run.output)["scores"]
        if (counts := [scores[f"wer_{count}"] for count in COUNTS]) != expected:
            raise SystemExit(f"The counts {counts} are not sclite's {expected}.")
        figure(f"speechgauge, {name}", run.seconds, "s")
        figure("  sclite's time over ours", sclite.seconds / run.seconds, "x", "1 or more")
        figure("  sclite's CPU time over ours", sclite.cpu_seconds / run.cpu_seconds, "x")


if __name__ == "__main__":
    main()
