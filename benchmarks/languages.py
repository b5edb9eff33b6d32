"""How well the language is found without lang, what that does to WER, and what it costs.

An argument names the folder NTREX-128 of Microsoft's NTREX, and adds its languages.
"""

import json
import random
import sys
import warnings
from collections import Counter
from pathlib import Path

from timing import data_folder, figure, heading, timed

import speechgauge
from speechgauge.text.identification import language_by_script, possible_languages
from speechgauge.text.languages import UNKNOWN, language_code

SIZES = (1, 2, 5, 20)
DRAWS = 1000
START = """
import time, speechgauge
module = speechgauge.load("error_rate")
start = time.process_time()
module.compute(references=[{text!r}], predictions=["hello"], lang={lang!r})
print(1000 * (time.process_time() - start))
"""


def lines(path):
    return (data_folder() / path).read_text("utf-8").removesuffix("\n").split("\n")


def cells(path):
    return [line.split("\t") for line in lines(path)]


def transcripts():
    """Each set's language, references and predictions."""
    sets = {}
    for name, file in {"LibriSpeech dev-clean": "en_librispeech", "AMI": "en_ami"}.items():
        rows = list(map(json.loads, lines(f"asr_outputs/{file}.whisper-large-v3.jsonl")))
        sets[name] = ("en", [r["references"] for r in rows], [r["predictions"] for r in rows])
    said, heard = ({row[0]: row[1] for row in cells(f"asr/{side}.tsv")} for side in ("ref", "hyp"))
    references = [text.upper() for text in said.values()]
    sets["LibriSpeech test-other, in capitals"] = ("en", references, [*map(heard.get, said)])
    votes = cells("hats/hats.txt")[1:]
    sets["HATS"] = ("fr", [row[0] for row in votes], [row[1] for row in votes])
    return sets


def reference_sets():
    """Each group has one set or several, as a language and its references."""
    groups = {name: [(lang, texts)] for name, (lang, texts, _) in transcripts().items()}
    groups["WMT22, German"] = [("de", lines("mt/wmt22/en-de/ref.A.txt"))]
    groups["WMT22, English"] = [("en", lines("mt/wmt22/en-de/source.txt"))]
    numbers = cells("text/written_spoken.tsv")
    for form, column in (("digits", 2), ("words", 3)):
        groups[f"NeMo's numbers in {form}"] = [
            (lang, [row[column] for row in numbers if row[0] == lang])
            for lang in ("en", "de", "fr", "es")
        ]
    for folder in sys.argv[1:]:
        files = sorted(Path(folder).absolute().glob("*.txt"))
        sets = [(language_code(file.suffixes[0][1:]), lines(file)) for file in files]
        groups["NTREX"] = [own for own in sets if language_by_script(own[1]) == UNKNOWN]
    return groups


def verdict(lang, texts):
    found = possible_languages(texts)[0]
    # CLD2 files Bokmål under Norwegian.
    is_right = found == lang or (found, lang) == ("no", "nb")
    return "unsure" if found == UNKNOWN else "right" if is_right else "wrong"


def identification():
    heading("Percent sure and right / sure and wrong / unsure, by the number of references")
    for name, sets in reference_sets().items():
        draw, shares = random.Random(0), []
        for size in SIZES:
            drawn = (draw.choice(sets) for _ in range(DRAWS))
            found = Counter(verdict(lang, draw.sample(texts, size)) for lang, texts in drawn)
            percents = (f"{100 * found[v] / DRAWS:.1f}" for v in ("right", "wrong", "unsure"))
            shares.append(f"{size}: {' / '.join(percents)}")
        whole = [(lang, verdict(lang, texts)) for lang, texts in sets]
        print(f"  {name:<38}{' | '.join(shares)} | whole: {dict(Counter(v for _, v in whole))}")
        if missed := [f"{lang} {found}" for lang, found in whole if found != "right"]:
            print(f"    {', '.join(missed)}")


def mixtures():
    heading("Percent of mixed sets in which no language is taken for sure")
    sets, draw = transcripts(), random.Random(0)
    english, french = sets["LibriSpeech dev-clean"][1], sets["HATS"][1]
    for total, foreign in ((2, 1), (10, 1), (10, 5), (300, 6), (300, 30)):
        drawn = (
            draw.sample(english, total - foreign) + draw.sample(french, foreign) for _ in range(100)
        )
        unsure = sum(possible_languages(texts)[0] == UNKNOWN for texts in drawn)
        figure(f"{foreign} French among {total} references", unsure, "%")


def error_rates():
    heading("WER")
    module = speechgauge.load("error_rate")
    for name, (lang, references, predictions) in transcripts().items():
        for given in (None, lang, UNKNOWN):
            result = module.compute(references=references, predictions=predictions, lang=given)
            figure(f"{name}, lang={given}", 100 * result["wer"], "%")


def start_up():
    heading("CPU time of a process's first compute, the least of three")
    for text in ("the cat sat on the mat", "hello world"):
        for lang in ("en", None):
            program = START.format(text=text, lang=lang)
            runs = [float(timed(sys.executable, "-c", program).output) for _ in range(3)]
            figure(f"{text!r}, lang={lang}", min(runs), "ms")


if __name__ == "__main__":
    warnings.simplefilter("ignore", speechgauge.SpeechgaugeWarning)
    identification()
    mixtures()
    error_rates()
    start_up()
