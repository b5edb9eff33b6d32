"""Scoring, comparing and reporting at size, on sentences made from WMT22's English to German."""

import argparse
import tempfile
from pathlib import Path

from timing import SPEECHGAUGE, data_folder, figure, heading, timed

COMPARED_METRICS = "cjk_bleu,cjk_chrf,error_rate"


def write_lines(name: str, count: int, folder: Path) -> Path:
    """The file's lines over and over, each made unlike the rest so that no cache helps."""
    text = (data_folder() / "mt/wmt22/en-de" / name).read_text(encoding="utf-8")
    lines = text.removesuffix("\n").split("\n")
    path = folder / f"{count}.{name}"
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            tag = "".join(chr(ord("a") + int(digit)) for digit in str(number // len(lines)))
            file.write(f"{lines[number % len(lines)]} {tag}\n")
    return path


def score(system: str, count: int, metrics: str, folder: Path):
    run = folder / f"{system}-{count}-{metrics}"
    predictions, references = (
        write_lines(name, count, folder) for name in (f"hyp.{system}.txt", "ref.A.txt")
    )
    inputs = ("--predictions", predictions, "--references", references, "--lang", "de")
    return run, timed(*SPEECHGAUGE, "score", *inputs, "--metrics", metrics, "--output", run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=200_000, help="in the large run")
    parser.add_argument("--metrics", default="cjk_bleu", help="of the large run")
    parser.add_argument("--compared", type=int, default=10_000, help="items in the compared runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        heading(f"{arguments.metrics} with intervals, into a run folder")
        sizes = (arguments.pairs // 10, arguments.pairs)
        small, large = (score("Online-B", size, arguments.metrics, folder)[1] for size in sizes)
        figure(f"{sizes[0]:,} pairs", small.seconds, "s")
        figure(f"{sizes[1]:,} pairs", large.seconds, "s")
        figure("CPU time for ten times the pairs", large.cpu_seconds / small.cpu_seconds, "x", "10")
        figure(f"peak memory at {sizes[1]:,} pairs", large.peak_mb, "MB", "under 1,000")

        heading(f"Two stored runs of {arguments.compared:,} items, with {COMPARED_METRICS}")
        runs = [
            score(system, arguments.compared, COMPARED_METRICS, folder)[0]
            for system in ("Online-B", "PROMT")
        ]
        compared = timed(*SPEECHGAUGE, "compare", *runs)
        figure("compare, the whole process", compared.seconds, "s", "under 2")
        figure("compare, CPU time", compared.cpu_seconds, "s")
        page = folder / "report.html"
        figure("report", timed(*SPEECHGAUGE, "report", *runs, "--output", page).seconds, "s")
        figure("size of the page", page.stat().st_size / 1e6, "MB")


if __name__ == "__main__":
    main()
