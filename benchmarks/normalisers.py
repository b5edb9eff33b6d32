"""The standard normaliser against the basic one and Whisper's: error rates, agreement and time."""

import csv
import json
import time
import warnings
from fractions import Fraction

from timing import data_folder, figure, heading

import speechgauge
from speechgauge.text.normalise.normalisers import get_normaliser

NORMALISERS = ("basic", "standard", "whisper")
CORPORA = {
    "en_librispeech.whisper-large-v3": "wer",
    "en_ami.whisper-large-v3": "wer",
    "ja_jsut.whisper-large-v3": "cer",
    "ja_jsut.reazonspeech-nemo-v2": "cer",
}
ROUNDS = 3


def read_table(name):
    with (data_folder() / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def read_outputs(name):
    lines = (data_folder() / f"asr_outputs/{name}.jsonl").read_text("utf-8").splitlines()
    rows = list(map(json.loads, lines))
    return [row["references"] for row in rows], [row["predictions"] for row in rows]


def scores(references, predictions, lang, normalize, **options):
    module = speechgauge.load("error_rate", lang=lang, normalize=normalize)
    return module.compute(references=references, predictions=predictions, **options)


def cpu_seconds(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def real_outputs():
    heading("Real recognisers' outputs")
    for name, key in CORPORA.items():
        for normalize in NORMALISERS:
            rate = scores(*read_outputs(name), name[:2], normalize)[key]
            print(f"{name}, {normalize}: {key} {rate:.3%}")


def korean():
    heading("whisper-base on 10 clips of Zeroth")
    table = [r for r in read_table("speech_cjk/whisper_base_transcripts.tsv") if r["lang"] == "ko"]
    for normalize in NORMALISERS:
        sides = ([row[side] for row in table] for side in ("text", "transcript"))
        rates = scores(*sides, "ko", normalize)
        print(f"{normalize}: wer {rates['wer']:.1%}, cer {rates['cer']:.1%}")


def has_its_label(row, normalize):
    rate = scores([row["reference"]], [row["prediction"]], row["lang"], normalize)[row["key"]]
    return rate > 0 if row["value"] == ">0" else abs(rate - Fraction(row["value"])) < 1e-6


def labelled_pairs():
    heading("Model-labelled pairs that get their label's rate")
    for name in ("sense", "spelling", "normalisation"):
        table = read_table(f"text/{name}.tsv")
        for normalize in NORMALISERS:
            right = sum(has_its_label(row, normalize) for row in table)
            print(f"{name}.tsv, {normalize}: {right} of {len(table)}")


def written_and_spoken():
    heading("NeMo's written and spoken numbers: the share with CER 0")
    table = read_table("text/written_spoken.tsv")
    for lang in sorted({row["lang"] for row in table}):
        sides = [
            [row[side] for row in table if row["lang"] == lang] for side in ("written", "spoken")
        ]
        for normalize in NORMALISERS:
            rates = scores(*sides, lang, normalize, per_item=True)["cer_per_item"]
            print(f"{lang}, {normalize}: {rates.count(0) / len(rates):.1%}")


def votes():
    heading("HATS: agreement with people's unanimous votes")
    table = [row for row in read_table("hats/hats.txt") if "0" in (row["nbrA"], row["nbrB"])]
    references = [row["reference"] for row in table]
    chosen = [row["hypA" if row["nbrB"] == "0" else "hypB"] for row in table]
    other = [row["hypB" if row["nbrB"] == "0" else "hypA"] for row in table]
    for normalize in NORMALISERS:
        better, worse = (
            scores(references, s, "fr", normalize, per_item=True) for s in (chosen, other)
        )
        for key in ("wer", "cer"):
            rates = zip(better[f"{key}_per_item"], worse[f"{key}_per_item"], strict=True)
            print(f"{normalize}: {key} {sum(a < b for a, b in rates) / len(table):.1%}")


def seconds_a_character(sides, lang, lines):
    texts = [" ".join(side[:lines]) for side in sides]
    pair = get_normaliser("standard", lang).pair
    return min(cpu_seconds(pair, *texts) for _ in range(ROUNDS)) / len(texts[0])


def speed():
    heading(f"CPU time, dictionaries loaded, the best of {ROUNDS}")
    for name in CORPORA:
        sides, lang = read_outputs(name), name[:2]
        rounds = [
            [cpu_seconds(scores, *sides, lang, normalize) for normalize in NORMALISERS[:2]]
            for _ in range(ROUNDS)
        ]
        basic, standard = map(min, zip(*rounds, strict=True))
        short, long = (seconds_a_character(sides, lang, lines) for lines in (250, 1000))
        print(name)
        figure("error_rate, against the basic normaliser", standard / basic, "x")
        figure("normalising a character, 1,000 lines joined against 250", long / short, "x", "1")


if __name__ == "__main__":
    warnings.simplefilter("ignore", speechgauge.SpeechgaugeWarning)
    labelled_pairs()
    real_outputs()
    korean()
    written_and_spoken()
    votes()
    speed()
