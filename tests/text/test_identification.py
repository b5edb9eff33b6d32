"""Without lang, a score is that of the references' language, or is refused."""

import json
import random
import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest

import speechgauge
from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import messages_for
from speechgauge.engine.default_metrics import of_protocol
from speechgauge.metrics.protocols import PROTOCOLS
from speechgauge.runs.folder.layout import Shard
from speechgauge.text.identification import possible_languages
from support.samples import AUDIO, read_lines
from support.scoring import run_of

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")

# Each reference, and a transcript of it that is right by its language's rules alone.
PAIRS = {
    "en": (
        "the grey one in the window isn't five dollars",
        "The gray one in the window is not $5.",
    ),
    "de": (
        "wir haben gestern Abend 20 Minuten auf den Zug gewartet",
        "wir haben gestern Abend zwanzig Minuten auf den Zug gewartet",
    ),
    "fr": (
        "nous avons attendu le train pendant 20 minutes hier soir",
        "nous avons attendu le train pendant vingt minutes hier soir",
    ),
    "ru": (
        "вчера вечером мы ждали этот поезд 20 минут на вокзале",
        "вчера вечером мы ждали этот поезд двадцать минут на вокзале",
    ),
}
ENGLISH, GERMAN = PAIRS["en"][0], PAIRS["de"][0]


def error_rate(*pairs, **options):
    references, predictions = map(list, zip(*pairs, strict=True))
    module = speechgauge.load("error_rate")
    return module.compute(references=references, predictions=predictions, **options)


def signed_language(result, metric="error_rate"):
    return result[f"{metric}_signature"].split("|")[2].removeprefix("lang:")


@pytest.mark.parametrize("lang", PAIRS)
def test_a_sure_language_scores_and_signs_as_if_it_were_given(lang):
    found = error_rate(PAIRS[lang])
    assert found == error_rate(PAIRS[lang], lang=lang)
    assert (found["wer"], signed_language(found)) == (0, lang)
    assert error_rate(PAIRS[lang], lang="und")["wer"] > 0


@pytest.mark.parametrize(
    ("text", "lang"),
    [
        (ENGLISH.upper(), "en"),
        (f"\x1b\x85{ENGLISH}\ufffe \ud800", "en"),
        (f"[speaker is coughing] <unk> {GERMAN} [background noise]", "de"),
        (unicodedata.normalize("NFD", "hôm nay trời rất đẹp và chúng tôi đi học"), "vi"),
        ("אתמול בערב חיכינו לרכבת בתחנה במשך זמן רב מאוד", "he"),
        ("我买了iPhone 15", "zh"),
    ],
    ids=["capitals", "codes", "tags", "decomposed", "an old code", "script"],
)
def test_what_does_not_hide_a_language(text, lang):
    assert possible_languages([text]) == [lang]


@pytest.mark.parametrize(
    ("reference", "prediction", "wer"),
    [
        ("hello world", "hello word", 1 / 2),
        ("the cat sat on the mat", "the cat sat on a mat", 1 / 6),
        ("a b c", "a x c", 1 / 3),
        ("I am here", "i am hear", 1 / 3),
        ("guten Morgen", "guten Abend", 1 / 2),
        ("привет мир", "привет", 1 / 2),
        ("123", "123", 0),
    ],
)
def test_short_texts_are_scored_where_the_language_does_not_matter(reference, prediction, wer):
    assert error_rate((reference, prediction))["wer"] == wer


def test_two_systems_on_short_references_are_signed_alike_whatever_they_write():
    found = [error_rate(("hello world", said)) for said in ("hello", "the", "hallo Welt")]
    assert {result["error_rate_signature"] for result in found} == {
        error_rate(("hello world", "hello"), lang="und")["error_rate_signature"]
    }


def test_the_predictions_do_not_choose_the_language():
    assert signed_language(error_rate((GERMAN, ENGLISH))) == "de"
    assert signed_language(error_rate(("", "thank you all for watching this video"))) == "und"


@pytest.mark.parametrize(
    ("pairs", "candidate"),
    [
        ([("grey colour", "gray color")], "en"),
        ([("5 chats", "cinq chats")], "fr"),
        ([("5 котов", "пять котов")], "ru"),
        ([("oui", "euh oui")], "fr"),
        ([("1 2 3", "one two three")], "en"),
        ([("1984", "1948")], "en"),
        ([PAIRS["en"], PAIRS["de"]], "de"),
        # Too short to be sure of alone.
        ([PAIRS["en"], ("der Zug nach Berlin hat 20 Minuten Verspätung", "der Zug")], "de"),
        ([PAIRS["en"]] * 9 + [PAIRS["fr"]], "fr"),
        # Ewe, which CLD2 does not know.
        ([("ame 20 va suku la egbe ŋdi eye wo katã wokpɔ dzidzɔ ŋutɔ", "ame blaeve va")], "en"),
        # Each item's rate is the same in every language, but not its weight.
        ([("121", "121"), ("a", "b")], "en"),
    ],
)
def test_a_doubt_that_moves_the_score_is_refused(pairs, candidate):
    with pytest.raises(speechgauge.OptionError, match=rf"Candidates: [^.]*{candidate}.*Set lang"):
        error_rate(*pairs)
    assert signed_language(error_rate(*pairs, lang="und")) == "und"
    assert signed_language(error_rate(*pairs, normalize="none")) == "und"


def test_a_visitor_is_sent_to_the_drop_down():
    with messages_for("visitor"), pytest.raises(speechgauge.OptionError) as refused:
        error_rate(("grey", "gray"))
    assert str(refused.value).endswith("es. Choose the language in the lang drop-down.")


def test_a_bad_item_is_still_skipped_under_a_doubt():
    assert error_rate(("a b", "a c"), ("5", None), on_error="skip")["wer"] == 0.5


def test_where_language_plays_no_part_the_library_is_not_loaded():
    program = f"""
import sys, speechgauge
pair = {{"references": [{ENGLISH!r}], "predictions": ["5"]}}
run = speechgauge.score(pair, ["error_rate", "cjk_bleu", "cjk_chrf"], normalize="none")
assert all("|lang:und|" in v for k, v in run.scores.items() if k.endswith("signature"))
speechgauge.score(pair, "error_rate", lang="en")
assert "pycld2" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_every_shard_finds_the_language_of_the_whole_or_refuses():
    def shard(references, predictions):
        corpus = Corpus({"references": references, "predictions": predictions})
        return run_of(corpus, ["error_rate"], {}, shard=Shard(1, 2)).tables["error_rate"]

    assert "|lang:en|" in shard(["ja", ENGLISH], ["ja", ENGLISH]).signature
    with pytest.raises(speechgauge.OptionError, match="needs lang"):
        shard(["a", "5"], ["a", "five"])


def on_ranks(folder, *shares, metric="error_rate"):
    def on_rank(rank):
        places = {"num_process": len(shares), "process_id": rank, "cache_dir": folder}
        return speechgauge.load(metric, timeout=60, **places).compute(**shares[rank])

    with ThreadPoolExecutor(len(shares)) as pool:
        return next(pool.map(on_rank, range(len(shares))))


def share(*pairs):
    return {"references": [pair[0] for pair in pairs], "predictions": [pair[1] for pair in pairs]}


def test_ranks_find_the_language_together(tmp_path):
    short = ("5", "five")
    found = on_ranks(tmp_path, share(short), share(), share(PAIRS["en"]))
    assert found == error_rate(short, PAIRS["en"], lang="en")


@pytest.mark.parametrize("pairs", [(PAIRS["en"], PAIRS["de"]), (("a", "b"), ("121", "121"))])
def test_ranks_refuse_what_one_process_would(tmp_path, pairs):
    with pytest.raises(speechgauge.SpeechgaugeError, match="needs lang"):
        on_ranks(tmp_path, *map(share, pairs))


@pytest.mark.parametrize("metric", ["cer_consistency", "asr_bleu"])
def test_a_recogniser_is_told_a_sure_language_and_never_a_guess(metric):
    told = []

    def recognise(clips, lang):
        told.append(lang)
        return [PAIRS["de"][1]] * len(clips)

    module = speechgauge.load(metric, asr_model=recognise, cache=False)
    found = module.compute(audio=AUDIO[:1], references=[GERMAN])
    assert found == module.compute(audio=AUDIO[:1], references=[GERMAN], lang="de")
    with pytest.raises(speechgauge.OptionError, match=r"recogniser must be told\. Candidates: de"):
        module.compute(audio=AUDIO[:1], references=["guten Morgen"])
    assert set(told) == {"de"}


def test_a_protocol_follows_the_language_that_is_found():
    found = error_rate(PAIRS["en"], protocol="seed-tts")
    assert found == error_rate(PAIRS["en"], protocol="seed-tts", lang="en")
    for text, has_utmos in ((ENGLISH, True), (GERMAN, False)):
        corpus = Corpus({"audio": AUDIO[:1], "text": [text]})
        names = [scorer.name for scorer in of_protocol(PROTOCOLS["open-tts"], corpus, None)]
        assert ("utmos" in names) == has_utmos


def test_long_form_latency_follows_its_references_and_short_form_needs_no_language(tmp_path):
    def talk(wav, reference):
        trace = {"prediction": ENGLISH, "delays": [1000] * 9, "source_length": 4000, "source": wav}
        segments = [{"wav": wav, "offset": 0, "duration": 4}]
        return {"traces": [trace], "segmentation": segments, "segment_references": [reference]}

    module, long = speechgauge.load("simul_latency"), talk("a.wav", GERMAN)
    assert module.compute(**long) == module.compute(**long, lang="de")
    short = module.compute(traces=long["traces"], references=[GERMAN])
    assert signed_language(short, "simul_latency") == "und"
    shared = on_ranks(tmp_path, talk("b.wav", "ja"), long, metric="simul_latency")
    assert signed_language(shared, "simul_latency") == "de"


def test_real_sets_in_any_order(data):
    def references(name):
        lines = read_lines(data / f"asr_outputs/{name}.whisper-large-v3.jsonl")
        return [json.loads(line)["references"] for line in lines]

    english = references("en_librispeech")
    french = [line.split("\t")[0] for line in read_lines(data / "hats/hats.txt")[1:]]
    german = read_lines(data / "mt/wmt22/en-de/ref.A.txt")
    sets = [("en", english), ("en", references("en_ami")), ("fr", french), ("de", german)]
    for lang, texts in sets:
        assert possible_languages(texts) == [lang]
    mixed = english[:900] + french[:100]
    found = possible_languages(mixed)
    assert found[:3] == ["und", "en", "fr"]
    assert possible_languages(random.Random(0).sample(mixed, len(mixed))) == found
