"""Whether intervals hold the true score, and how often the paired test raises a false alarm.

A whole public set is the population, and its score the truth. Each trial draws a test set from
it, and works out the interval as `speechgauge score` does by default.
"""

import argparse
import csv
import json
import math
import tempfile
import warnings
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits
from timing import SPEECHGAUGE, data_folder, figure, heading, timed

import speechgauge
from speechgauge.core.corpus import Corpus
from speechgauge.engine.estimating import Reporting
from speechgauge.runs.run import Run

SIZES = (2, 5, 10, 20, 50, 200, 1000)
SPEAKERS = (2, 5, 10, 20, 33)
TOKENIZERS = {"en-de": "13a", "en-ja": "char", "en-zh": "zh"}
score = partial(speechgauge.score, progress=False, confidence=False)


def lines(path):
    return path.read_text(encoding="utf-8").removesuffix("\n").split("\n")


def transcripts(name):
    return score(data_folder() / f"asr_outputs/{name}.jsonl", "error_rate", lang=name[:2])


def translations(pair, system, metrics="cjk_bleu"):
    folder = data_folder() / "mt/wmt22" / pair
    files = {"predictions": folder / f"hyp.{system}.txt", "references": folder / "ref.A.txt"}
    return score(metrics=metrics, lang=pair[3:], **files)


def test_other(**options):
    folder = data_folder() / "asr"
    files = {"predictions": folder / "hyp.tsv", "references": folder / "ref.tsv"}
    return score(metrics="error_rate", lang="en", **files, **options)


def column(values):
    return score({"x": list(values)}, "column:x")


def ratings(system):
    with (data_folder() / "listening/vcc2020_quality.csv").open(encoding="utf-8") as file:
        return [float(row["rating"]) for row in csv.DictReader(file) if row["system"] == system]


def populations(with_models):
    """Each with its name, its run and the keys to show."""
    data, random = data_folder(), np.random.RandomState(0)
    yield "LibriSpeech dev-clean", transcripts("en_librispeech.whisper-large-v3"), ["wer"]
    yield "AMI", transcripts("en_ami.whisper-large-v3"), ["wer"]
    yield "JSUT", transcripts("ja_jsut.whisper-large-v3"), ["cer"]
    keywords = str(data / "asr/keywords.jsonl")
    yield "LibriSpeech test-other", test_other(keywords=keywords), ["wer", "keyword_wer"]
    for share in (0.02, 0.5):
        yield f"a share of {share:.0%}", column(1.0 * (np.arange(1000) < 1000 * share)), ["x"]
    both = "cjk_bleu,cjk_chrf"
    yield "WMT22 en-de", translations("en-de", "Online-B", both), ["bleu", "chrf"]
    yield "WMT22 en-zh", translations("en-zh", "Online-B", "cjk_bleu,cjk_rouge"), ["bleu", "rougeL"]
    traces = score(traces=data / "latency/short_form/instances.log", metrics="simul_latency")
    yield "MuST-C", traces, ["yaal", "al", "ap", "start_offset", "rtf"]
    yield "ratings near the top of a scale", column(ratings("team34")), ["x"]
    yield "normal", column(random.normal(4, 0.4, 20_000)), ["x"]
    yield "log-normal", column(random.lognormal(0, 1, 20_000)), ["x"]
    if with_models:
        texts = lines(data / "mt/wmt22/en-de/source.txt")[:1000]
        yield (
            "GPT-2",
            score({"predictions": texts}, "perplexity"),
            ["perplexity", "perplexity_mean"],
        )
        clips = sorted([*data.glob("speech_en/**/*.flac"), *data.glob("codecs/*/*.flac")])
        yield "114 clips", score({"audio": [*map(str, clips)]}, "dnsmos"), ["dnsmos_ovrl"]
        coded = sorted(data.glob("codecs/[alp]*/*.flac"))
        pairs = {"audio": coded, "true_audio": [data / "codecs/reference" / c.name for c in coded]}
        yield "56 pairs", score(pairs, "pesq,stoi,signal_distance,mcd,aesthetics"), ["f0_rmse"]


def sampled(run, places, **columns):
    """A run of these items, any of which may come twice."""
    ids = [f"{at:05}" for at in range(len(places))]
    columns |= {name: [cells[at] for at in places] for name, cells in run.corpus.columns.items()}
    metrics = {
        name: replace(m, tables={n: replace(t.take(places), ids=ids) for n, t in m.tables.items()})
        for name, m in run.metrics.items()
    }
    return Run(Corpus(columns, ids), metrics, Reporting(confidence=True))


def of_items(run, size, random):
    return sampled(run, random.randint(len(run), size=size))


def of_speakers(run, size, random):
    places = defaultdict(list)
    for at, item in enumerate(run.corpus.ids):
        places[item.partition("-")[0]].append(at)
    chosen = [places[name] for name in random.choice(list(places), size)]
    speakers = [number for number, own in enumerate(chosen) for _ in own]
    drawn = sampled(run, np.concatenate(chosen), speaker=speakers)
    return replace(drawn, reporting=replace(drawn.reporting, resample_by=("speaker",)))


def held(run, sample, trials, size):
    """For each key, the share of its intervals that hold the truth, if it mostly has one."""
    random, found = np.random.RandomState(size), defaultdict(list)
    for _ in range(trials):
        drawn = sample(run, size, random)
        for key, own in drawn.by_key.items():
            if not math.isnan(own.low):
                assert own.low < own.high
                truth = run.scores[key] * (len(drawn) / len(run) if own.key.count else 1)
                found[key].append(own.low <= truth <= own.high)
    return {key: np.mean(own) for key, own in found.items() if 2 * len(own) > trials}


def print_row(name, shares):
    cells = ("none" if math.isnan(share) else f"{share:.1%}" for share in shares)
    print(f"  {name:<48}" + "".join(f"{cell:>8}" for cell in cells), flush=True)


def print_sizes(name, sizes):
    print(f"  {name:<48}" + "".join(f"{size:>8,}" for size in sizes))


def coverage(arguments, pool):
    heading(f"The share of {arguments.trials:,} intervals that hold the whole set's score")
    print_sizes("items", SIZES)
    for name, run, keys in populations(arguments.models):
        if arguments.only in name:
            shares = list(pool.map(partial(held, run, of_items, arguments.trials), SIZES))
            for key in keys:
                print_row(f"{name}: {key}", [own.get(key, math.nan) for own in shares])
            for kind, is_count in (("scores", False), ("counts", True)):
                names = [key for key in shares[-1] if run.by_key[key].key.count == is_count]
                if names := [key for key in names if key not in keys]:
                    lowest = [min(own.get(key, math.nan) for key in names) for own in shares]
                    print_row(f"  the lowest of {len(names)} other {kind}", lowest)


def crossed(random, size):
    """Each of so many listeners rates a third of twice as many sentences. The true mean is 0."""
    listener, sentence = np.nonzero(random.rand(size, 2 * size) < 1 / 3 + 2 / size)
    values = random.normal(0, 0.5, size)[listener] + random.normal(0, 0.5, 2 * size)[sentence]
    values += random.normal(0, 0.7, len(values))
    data = {"x": list(values), "listener": list(listener), "sentence": list(sentence)}
    run = score(data, "column:x", confidence=True, resample_by=["listener", "sentence"])
    return run.scores["x_low"] <= 0 <= run.scores["x_high"]


def bad_voices(random, size):
    """Of 20 clips each. Half fail for 15% of the voices, and one in 200 for the others."""
    rates = np.where(random.rand(size) < 0.15, 0.5, 0.005).repeat(20)
    data = {
        "x": list(1.0 * (random.rand(20 * size) < rates)),
        "speaker": np.arange(20 * size) // 20,
    }
    run = score(data, "column:x", confidence=True, resample_by="speaker")
    return run.scores["x_low"] <= 0.15 * 0.5 + 0.85 * 0.005 <= run.scores["x_high"]


def mean_of_sets(runs, random, size):
    """Of a set of that size and one ten times as large."""
    sets = [of_items(run, own, random) for run, own in zip(runs, (size, 10 * size), strict=True)]
    made = speechgauge.table(sets, names="A,A", sets="a,b", keys="wer", format="json")
    mean, truth = json.loads(made)["scores"][-1], 50 * sum(run.scores["wer"] for run in runs)
    return mean["low"] <= truth <= mean["high"]


def share_of(trial, trials, size):
    random = np.random.RandomState(size)
    return np.mean([trial(random, size) for _ in range(trials)], axis=0)


def units(arguments, pool):
    heading(f"The same with speakers, crossed units and test sets, of {arguments.trials:,} trials")
    run = test_other()
    print_sizes("speakers, listeners or items", SPEAKERS)
    shares = pool.map(partial(held, run, of_speakers, arguments.trials), SPEAKERS)
    print_row("LibriSpeech test-other: wer, by speaker", [own["wer"] for own in shares])
    shares = pool.map(partial(share_of, bad_voices, arguments.trials), SPEAKERS)
    print_row("simulated faults of a few voices, by speaker", shares)
    shares = pool.map(partial(share_of, crossed, arguments.trials), SPEAKERS[1:])
    print_row("simulated ratings, by listener and sentence", [math.nan, *shares])
    sets = [transcripts(f"en_{name}.whisper-large-v3") for name in ("ami", "librispeech")]
    shares = pool.map(partial(share_of, partial(mean_of_sets, sets), arguments.trials), SPEAKERS)
    print_row("mean wer of AMI and ten times as much LibriSpeech", shares)
    speakers = [item.partition("-")[0] for item in run.corpus.ids]
    for name, columns in (("items", {}), ("speakers", {"speaker": speakers})):
        own = sampled(run, range(len(run)), **columns).by_key["wer"]
        print(f"  all of test-other, by {name}: {own.written}, {own.written_interval}")


def swapped(runs, key, random, size):
    """Two real systems. A coin says for each item which is which, so that they are equal."""
    places, coins = random.randint(len(runs[0]), size=size), random.rand(size) < 0.5
    pair = [sampled(run, places) for run in runs]
    [found] = speechgauge.compare(pair, keys=key).differences
    covered = found.low <= runs[1].scores[key] - runs[0].scores[key] <= found.high
    for first, second in zip(*(run.tables.values() for run in pair), strict=True):
        for name in first.fields.keys() & second.fields.keys():
            a, b = first.fields[name], second.fields[name]
            a[coins], b[coins] = b[coins], a[coins]
    [found] = speechgauge.compare([sampled(run, range(size)) for run in pair], keys=key).differences
    return found.significant, covered


def equal_speakers(random, size):
    """Two equal systems, each better for some speakers, who have 5 to 35 items."""
    speaker = np.repeat(np.arange(size), random.randint(5, 36, size))
    shared = random.lognormal(-2.3, 0.4, size)
    runs = []
    for _ in range(2):
        rates = (shared * random.lognormal(0, 0.3, size))[speaker].clip(0, 1)
        data = {"x": list(random.binomial(20, rates) / 20), "speaker": list(speaker)}
        runs.append(score(data, "column:x"))
    [found] = speechgauge.compare(runs).differences
    return found.significant, found.low <= 0 <= found.high


def alarms(arguments, pool):
    heading(f"The paired test, of {arguments.trials:,} trials")
    print_sizes("items or speakers", SIZES[1:-1])
    japanese = [transcripts(f"ja_jsut.{n}") for n in ("whisper-large-v3", "reazonspeech-nemo-v2")]
    german = [translations("en-de", system) for system in ("Online-B", "PROMT")]
    for name, trial in (
        ("JSUT: cer", partial(swapped, japanese, "cer")),
        ("WMT22 en-de: bleu", partial(swapped, german, "bleu")),
        ("simulated speakers", equal_speakers),
    ):
        shares = np.array([*pool.map(partial(share_of, trial, arguments.trials), SIZES[1:-1])])
        print_row(f"{name}, false alarms", shares[:, 0])
        print_row("  the interval holds the difference", shares[:, 1])


def bleu(arguments, pool):
    from sacrebleu.metrics import BLEU

    heading("The width of BLEU's interval on WMT22, over sacrebleu's")
    sizes = (1000, 20_000)
    print_sizes("resamples of each", sizes)
    for pair, tokenize in TOKENIZERS.items():
        folder = data_folder() / "mt/wmt22" / pair
        names = [path.stem[-1] for path in sorted(folder.glob("ref.*"))]
        choices = dict.fromkeys([*names, "".join(names)])
        for path, chosen in product(sorted(folder.glob("hyp.*")), choices):
            references = [lines(folder / f"ref.{name}.txt") for name in chosen]
            data = {
                "predictions": lines(path),
                "references": [*map(list, zip(*references, strict=True))],
            }
            how, ratios = {"lang": pair[3:], "tokenize": tokenize, "confidence": True}, []
            for size in sizes:
                ours = score(data, "cjk_bleu", resamples=size, **how).by_key["bleu"]
                theirs = BLEU(tokenize=tokenize).corpus_score(
                    lines(path), references, n_bootstrap=size
                )
                ratios.append((ours.high - ours.low) / (2 * theirs._ci))
            print_row(f"{pair} {path.stem[4:]}, reference {chosen}", ratios)


def groups(arguments, pool):
    heading("compare --by, with 20 items in a group")
    folder = data_folder() / "asr_outputs"
    with tempfile.TemporaryDirectory() as scratch:
        seconds = {}
        for count in (50, 250):
            runs = []
            for path in sorted(folder.glob("ja_jsut.*"))[:2]:
                rows = [json.loads(line) for line in lines(path)[: 20 * count]]
                rows = [{**row, "group": at // 20} for at, row in enumerate(rows)]
                runs.append(Path(scratch, f"{path.stem}-{count}"))
                score(rows, "error_rate", lang="ja", output=runs[-1])
            seconds[count] = timed(*SPEECHGAUGE, "compare", *runs, "--by", "group").seconds
            figure(f"{count} groups, the whole process", seconds[count], "s")
        figure("five times the groups", seconds[250] / seconds[50], "x", "5 or less")


def start():
    warnings.simplefilter("ignore", speechgauge.SpeechgaugeWarning)
    threadpool_limits(1)


def main() -> None:
    parts = {part.__name__: part for part in (coverage, units, alarms, bleu, groups)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--trials", type=int, default=500)
    parser.add_argument("--only", default="", help="the populations whose names have this text")
    parser.add_argument("--models", action="store_true", help="also GPT-2's and the codecs' scores")
    arguments = parser.parse_args()
    start()
    with ProcessPoolExecutor(initializer=start) as pool:
        parts[arguments.part](arguments, pool)


if __name__ == "__main__":
    main()
