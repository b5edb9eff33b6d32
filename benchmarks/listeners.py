"""Listeners' ratings: the time to analyse them, how often the intervals hold, and agreement."""

import argparse
import json
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas
from scipy import stats
from timing import SPEECHGAUGE, data_folder, figure, heading, timed

import speechgauge
from speechgauge.stats.correlation import spearman, spearman_interval

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.panels import Population

PUBLISHED = {"team34": 4.7116, "team10": 4.3209, "team14": 1.4000}
# Listeners, sentences, and the share of the clips that each listener hears.
DESIGNS = [(3, 10, 1), (5, 40, 1), (10, 10, 1), (20, 8, 0.5), (20, 40, 0.2), (100, 80, 0.05)]
POPULATIONS = {
    "MOS near 3.3": Population(),
    "MOS near 4.7": Population(centre=5),
    "listeners who differ widely": Population(listeners=0.9, sentences=0.05, taste=0.3),
    "nothing but noise": Population(listeners=0, sentences=0, taste=0),
    "CMOS near +0.3": Population(centre=0.3, scale=(-3, 3)),
    "AB, with 80% wins": Population(centre=1.3, scale=(-1, 1)),
}
# What users do today: a mean and a naive interval for each system, and a t-test for each pair.
PEER = """
import itertools, sys, pandas, scipy.stats
groups = dict(list(pandas.read_csv(sys.argv[1]).groupby("system").rating))
print([(own.mean(), own.sem()) for own in groups.values()])
print([scipy.stats.ttest_ind(a, b).pvalue for a, b in itertools.combinations(groups.values(), 2)])
"""


def speed(trials):
    heading("The Voice Conversion Challenge 2020: 13,760 ratings, and 496 tests")
    path = data_folder() / "listening" / "vcc2020_quality.csv"
    ours, peer = (
        min(timed(*command) for _ in range(3))
        for command in (
            (*SPEECHGAUGE, "ratings", path, "--json"),
            (sys.executable, "-c", PEER, path),
        )
    )
    figure("speechgauge ratings, the whole process", ours.seconds, "s", "under 10")
    figure("against pandas and scipy's t-tests", ours.seconds / peer.seconds, "x")
    for name, published in PUBLISHED.items():
        own = json.loads(ours.output)["systems"][name]
        found = f"{own['mean']:.4f} ({own['low']:.2f} to {own['high']:.2f})"
        print(f"  {name}: {found}; published {published:.4f}")


def coverage(trials):
    random = np.random.default_rng(0)
    heading(f"Held, held by a naive interval, and false alarms, in % of {trials} tests")
    print_row("listeners, sentences, heard", [f"{a}, {b}, {c:.0%}" for a, b, c in DESIGNS])
    for name, population in POPULATIONS.items():
        found = ([population.outcomes(random, *own) for _ in range(trials)] for own in DESIGNS)
        print_row(name, [", ".join(f"{100 * n:.1f}" for n in np.mean(own, 0)) for own in found])
    heading("Held, of Spearman's correlation by system")
    print_row("systems", sizes := [4, 5, 7, 10, 30])
    for strength in (0, 0.6, 0.95):
        truth = 6 / np.pi * np.arcsin(strength / 2)
        held = [
            [_holds_by_system(random, n, strength, truth) for _ in range(trials)] for n in sizes
        ]
        print_row(f"{truth:.2f}", [f"{100 * np.mean(own):.1f}" for own in held])
    heading("Held, of Spearman's correlation by clip, over 4 systems")
    print_row("listeners, sentences", designs := [(3, 10), (10, 8), (10, 40)])
    cells = []
    for design in designs:
        found = [_by_clip(random, *design) for _ in range(trials // 5)]
        truth = np.mean([_by_clip(random, design[0], 200)["spearman"] for _ in range(100)])
        cells.append(f"{100 * np.mean([own['low'] <= truth <= own['high'] for own in found]):.1f}")
    print_row(f"{truth:.2f}", cells)


def _holds_by_system(random, systems, strength, truth):
    points = random.multivariate_normal([0, 0], [[1, strength], [strength, 1]], systems).T
    low, high = spearman_interval(spearman(*points), systems)
    return low <= truth <= high


def _by_clip(random, listeners, sentences):
    """A score and the listeners each have their own view of a sentence, in all its clips."""
    quality = np.linspace(-0.6, 0.6, 4)[:, None] + random.normal(0, 0.3, (4, sentences))
    scores = quality + random.normal(0, 0.5, sentences) + random.normal(0, 0.2, quality.shape)
    heard = 3 + quality + random.normal(0, 0.4, sentences)
    heard = heard + random.normal(0, 0.3, (listeners, 4, 1))
    heard = (heard + random.normal(0, 0.6, heard.shape)).round().clip(1, 5)
    who, system, item = np.indices(heard.shape).reshape(3, -1)
    table = {"listener": who, "system": system, "id": item, "rating": heard.ravel()}
    runs = {
        n: speechgauge.score({"id": range(sentences), "x": own}, "column:x")
        for n, own in enumerate(scores)
    }
    return speechgauge.ratings(table, runs).agreement[0]


def agreement(trials):
    heading("Seven neural codecs, eight sentences: Spearman's correlation with MUSHRA ratings")
    folder = data_folder() / "codecs"
    table = pandas.read_csv(folder / "ratings.csv")
    metrics = ["aesthetics", "pesq", "stoi", "signal_distance", "mcd", "dnsmos", "speaker_sim"]
    options = dict.fromkeys(["true_audio", "reference_audio"], folder / "reference")
    options["speaker_model"] = "resemblyzer"
    runs = {
        name: speechgauge.score(audio=folder / name, metrics=metrics, **options)
        for name in sorted(set(table.system) - {"reference"})
    }
    # Its makers screened the listeners on twice as many sentences as are here.
    found = speechgauge.ratings(table, runs, screening=False).agreement
    clips = pandas.concat([run.to_pandas().assign(system=name) for name, run in runs.items()])
    clips = clips.merge(table.groupby(["system", "id"]).rating.mean().reset_index())
    systems = clips.groupby("system").mean(numeric_only=True)
    systems["rating"] = table.groupby("system").rating.mean()
    print_row("score", ["over", "Spearman", "95% interval", "Pearson", "Kendall", "from scipy's"])
    for own in found:
        if not own["key"].startswith("speaker_sim_"):
            points = clips if own["level"] == "item" else systems
            peers = {"spearman": stats.spearmanr, "pearson": stats.pearsonr}
            peers["kendall"] = stats.kendalltau
            gap = max(
                abs(own[n] - f(points[own["key"]], points.rating)[0]) for n, f in peers.items()
            )
            cells = [f"{own['count']} {own['level']}s", f"{own['spearman']:.2f}"]
            cells += [f"{own['low']:.2f} to {own['high']:.2f}"]
            print_row(
                own["key"], [*cells, f"{own['pearson']:.2f}", f"{own['kendall']:.2f}", f"{gap:.0e}"]
            )


def print_row(name, cells):
    print(f"| {name} | {' | '.join(map(str, cells))} |", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (speed, coverage, agreement)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--trials", type=int, default=1000)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", speechgauge.SpeechgaugeWarning)
    parts[arguments.part](arguments.trials)


if __name__ == "__main__":
    main()
