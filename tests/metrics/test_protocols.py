"""The named protocols. test_papers.py compares their text scoring with the originals."""

import json
from pathlib import Path

import numpy as np
import pytest

import speechgauge
from speechgauge.core.corpus import Corpus
from speechgauge.core.signature import protocol_of
from speechgauge.engine.default_metrics import of_protocol
from speechgauge.metrics.protocols import PROTOCOLS, protocol_for
from speechgauge.metrics.registry import parse_options, scorer_class
from speechgauge.models import devices
from speechgauge.runs.request import Request, as_metrics
from speechgauge.runs.slurm import Slurm
from speechgauge.runs.work import work_of
from support import random_models
from support.samples import AUDIO, PROMPTS, TEXTS, TINY
from support.scoring import job_of, read

pytestmark = [
    pytest.mark.usefixtures("scratch_folder"),
    pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning"),
]
SPEECH = {"audio": AUDIO[:1], "text": TEXTS[:1], "reference_audio": PROMPTS[:1]}
ONE_PAIR = {"predictions": TEXTS[:1], "references": TEXTS[:1]}
LARGE = "openai/whisper-large-v3"


def options_of(metric, **given):
    corpus = Corpus({**SPEECH, "references": TEXTS[:1]})
    return job_of(scorer_class(metric), corpus, parse_options(given)).scorer.options


@pytest.mark.parametrize(
    ("protocol", "lang", "metric", "expected"),
    [
        ("seed-tts", "en", "cer_consistency", {"asr_model": LARGE, "asr_first_seconds": 30}),
        ("seed-tts", "Chinese", "cer_consistency", {"asr_model": "funasr/paraformer-zh"}),
        ("seed-tts", "zh", "speaker_sim", {"speaker_model": "sim-o", "speaker_seconds": None}),
        ("f5-tts", "en", "cer_consistency", {"asr_beams": 5, "average": "utterance"}),
        ("f5-tts", "zh", "cer_consistency", {"asr_beams": 1, "normalize": "f5-tts"}),
        ("open-tts", "ko", "cer_consistency", {"normalize": "open-tts", "average": "corpus"}),
        ("open-tts", "ja", "speaker_sim", {"speaker_model": "sim-o", "speaker_seconds": 30}),
        ("open-tts", "en", "utmos", {"utmos_seconds": 30}),
        ("cv3", "zh", "cer_consistency", {"asr_model": "funasr/paraformer-zh"}),
        ("cv3", "ru", "cer_consistency", {"asr_model": LARGE, "asr_backend": "openai-whisper"}),
        ("cv3", "en", "dnsmos", {"dnsmos_windows": "upstream", "dnsmos_level": "original"}),
        ("seamless", "cmn", "asr_bleu", {"tokenize": "char", "normalize": "whisper"}),
        ("seamless", "ko", "asr_bleu", {"tokenize": "13a", "asr_backend": "openai-whisper"}),
        ("seamless", "en", "cer_consistency", {"normalize": "standard"}),
    ],
)
def test_the_options_follow_the_language(protocol, lang, metric, expected):
    assert expected.items() <= options_of(metric, protocol=protocol, lang=lang).items()


@pytest.mark.parametrize("protocol", PROTOCOLS.values(), ids=PROTOCOLS)
def test_a_protocol_is_made_of_parsed_options_that_its_metrics_read(protocol):
    names = (*protocol.metrics, protocol.text_metric)
    read = {option for name in names for option in scorer_class(name).own_options}
    others = [] if protocol.otherwise is None else ["de"]
    for lang in (None, *protocol.by_language, *others):
        assert parse_options(protocol.preset(lang)) == protocol.preset(lang)
        assert protocol.preset(lang).keys() <= read


def test_each_language_of_a_corpus_gets_its_own():
    pair = {"predictions": ["你好世界", "a b c d"], "references": ["你好世界", "a b c d"]}
    module = speechgauge.load("cjk_bleu", protocol="seamless")
    signature = module.compute(**pair, lang=["zh", "de"])["cjk_bleu_signature"]
    assert "tok:char" in signature and "tok:13a" in signature and "modified" not in signature


def test_what_the_user_changes_is_marked():
    module = speechgauge.load("error_rate", protocol="f5-tts", lang="en")
    pair = {"predictions": ["Its gray.", "a b c d"], "references": ["it's grey", "a b c d"]}
    kept = module.compute(**pair, average="utterance", confidence=True, device="cpu")
    assert (
        kept["wer"] == 0.25 and "|protocol:f5-tts|normalize:f5-tts" in kept["error_rate_signature"]
    )
    changed = module.compute(**pair, average="corpus")
    assert changed["wer"] == pytest.approx(1 / 6)
    assert "|protocol:f5-tts|modified:average|" in changed["error_rate_signature"]


def test_a_language_that_the_original_lacks_is_refused():
    with pytest.raises(speechgauge.OptionError, match="en and zh, and the language is ja"):
        options_of("cer_consistency", protocol="seed-tts", lang="ja")
    with pytest.raises(speechgauge.OptionError, match="seed-tts, f5-tts"):
        speechgauge.load("error_rate", protocol="seed")


@pytest.mark.parametrize(
    ("lang", "columns", "metrics"),
    [
        ("English", SPEECH, ["cer_consistency", "speaker_sim", "utmos"]),
        ("zh", SPEECH, ["cer_consistency", "speaker_sim"]),
        ("zh", {"predictions": ["一"], "references": ["一"]}, ["error_rate"]),
    ],
)
def test_the_protocol_picks_the_metrics(lang, columns, metrics):
    picked = of_protocol(PROTOCOLS["open-tts"], Corpus(columns), lang)
    assert [scorer.name for scorer in picked] == metrics


def test_a_metric_without_its_columns_is_left_out_aloud():
    with pytest.warns(speechgauge.SpeechgaugeWarning, match="speaker_sim is left out"):
        run = speechgauge.score(
            audio=AUDIO[:1], text=TEXTS[:1], protocol="seed-tts", lang="en", asr_model=TINY
        )
    assert run.scores["wer_consistency"] == run.scores["wer_consistency_standard"] == 0


def test_from_a_test_list_to_the_table(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "out").mkdir()
    for at in range(2):
        (tmp_path / f"out/u{at}.flac").symlink_to(AUDIO[at + 2 * at])
    lines = [f"u{at}|a prompt|{PROMPTS[at]}|{TEXTS[at]}|{AUDIO[at]}\n" for at in range(2)]
    (tmp_path / "meta.lst").write_text("".join(lines))
    light = ("--set", f"asr_model={TINY}", "--set", "speaker_model=resemblyzer")
    how = ("score", "meta.lst", "--protocol", "seed-tts", "--lang", "en", *light, "--json")
    ours = json.loads(command(*how, "--audio", "out", "--output", "ours").out)["scores"]
    true = json.loads(command(*how, "--ground-truth", "--output", "true").out)["scores"]
    assert ours["wer_consistency_failed"] == 0.5 and true["wer_consistency_failed"] == 0
    assert "protocol:seed-tts|modified:asr_model|" in ours["cer_consistency_signature"]
    assert "protocol:seed-tts|modified:speaker_model|" in ours["speaker_sim_signature"]
    table = command("table", "true", "ours", "--format", "markdown")
    assert table.code == 0 and "WER (%) ↓" in table.out and "SIM (Resemblyzer) ↑" in table.out


TEXT = {"predictions": ["Its gray.", "a b c d"], "references": ["it's grey", "a b c d"]}


@pytest.mark.parametrize("protocol", [None, "seed-tts"])
def test_a_metric_added_under_a_protocol_takes_no_option_from_outside_it(protocol):
    data = {**TEXT, "audio": AUDIO[:2], "text": TEXTS[:2]}
    heard = {"asr_model": lambda clips, lang: ["so"] * len(clips)}
    run = speechgauge.score(data, "cer_consistency", lang="en", protocol=protocol, **heard)
    added = speechgauge.score(run, "error_rate", protocol="f5-tts").scores
    assert added["wer"] == 0.25 and "modified" not in added["error_rate_signature"]


def test_a_run_keeps_its_protocol_for_the_metrics_that_are_added(tmp_path):
    data = {**TEXT, "audio": AUDIO[:2], "reference_audio": PROMPTS[:2]}
    speechgauge.score(data, "error_rate", lang="en", protocol="f5-tts", output=tmp_path / "run")
    added = speechgauge.score(tmp_path / "run", "speaker_sim", speaker_model="resemblyzer").scores
    assert "|protocol:f5-tts|modified:speaker_model|" in added["speaker_sim_signature"]


def test_a_metric_that_a_run_has_cannot_be_asked_for_under_another_protocol():
    run = speechgauge.score(TEXT, "error_rate", lang="en")
    with pytest.raises(speechgauge.OptionError, match="error_rate with protocol=None"):
        speechgauge.score(run, "error_rate,cjk_chrf", protocol="f5-tts")
    assert "chrf" in speechgauge.score(run, "error_rate,cjk_chrf", protocol="seamless").scores


@pytest.mark.parametrize(
    ("protocol", "lang", "metric", "given", "expected"),
    [
        ("open-asr", "en", "error_rate", {}, "open-asr~no-tables"),
        ("open-asr", "en", "error_rate", {"normalize": "whisper"}, "open-asr~no-tables"),
        ("open-asr", "en", "error_rate", {"normalize": str.lower}, "open-asr"),
        ("open-asr", "de", "error_rate", {}, "open-asr"),
        ("open-asr", "ja", "error_rate", {}, "open-asr~by-character"),
        ("open-tts", "th", "error_rate", {"normalize": str.lower}, "open-tts~by-character"),
        ("open-tts", "ja", "error_rate", {}, "open-tts"),
        ("open-tts", "zh", "cer_consistency", {}, "open-tts~opencc,float32"),
        ("open-tts", "ja", "cer_consistency", {"precision": "bfloat16"}, "open-tts"),
        ("seed-tts", "zh", "error_rate", {}, "seed-tts~opencc"),
        ("seed-tts", "zh", "cer_consistency", {}, "seed-tts~opencc,no-dither"),
        ("seed-tts", "en", "cer_consistency", {}, "seed-tts"),
        ("seed-tts", "zh", "speaker_sim", {}, "seed-tts"),
        ("f5-tts", "en", "cer_consistency", {}, "f5-tts~no-fallback,no-timestamps,float32"),
        ("cv3", "ko", "cer_consistency", {}, "cv3~no-fallback"),
        ("cv3", "ko", "error_rate", {}, "cv3"),
    ],
)
def test_what_is_inexact_does_not_carry_the_plain_name(protocol, lang, metric, given, expected):
    given = parse_options({"protocol": protocol, "lang": lang, **given})
    scorer = job_of(scorer_class(metric), Corpus({**SPEECH, **ONE_PAIR}), given).scorer
    assert protocol_for(type(scorer), given).signed(scorer, {})["protocol"] == expected


def test_a_run_keeps_an_inexact_protocol_too(tmp_path):
    data = {"predictions": ["你好"], "references": ["你好"], "audio": AUDIO[:1]}
    run = speechgauge.score(data, "error_rate", protocol="cv3", output=tmp_path / "run")
    assert "|protocol:cv3~opencc|" in run.scores["error_rate_signature"]
    assert protocol_of(run.scores["error_rate_signature"]) == "cv3"
    added = speechgauge.score(tmp_path / "run", "dnsmos").scores
    assert "|protocol:cv3|" in added["dnsmos_signature"]


def test_a_leaderboard_needs_the_language():
    with pytest.raises(speechgauge.OptionError, match="Set lang"):
        PROTOCOLS["open-asr"].preset("und")


def test_open_asr_scores_transcripts_beside_their_audio():
    picked = of_protocol(PROTOCOLS["open-asr"], Corpus({**SPEECH, **ONE_PAIR}), "en")
    assert [scorer.name for scorer in picked] == ["error_rate"]


def test_no_other_model_stands_for_cv3s_similarity():
    with pytest.warns(speechgauge.SpeechgaugeWarning, match="ERes2Net"):
        picked = of_protocol(PROTOCOLS["cv3"], Corpus(SPEECH), "en")
    assert [scorer.name for scorer in picked] == ["cer_consistency", "dnsmos"]
    assert protocol_for(scorer_class("speaker_sim"), {"protocol": "cv3"}) is None


@pytest.mark.parametrize(
    ("protocol", "metric", "given", "expected"),
    [
        ("seamless", "asr_bleu", {}, "float16"),
        ("seamless", "asr_bleu", {"device": "cuda:1"}, "float16"),
        ("seamless", "asr_bleu", {"device": "cpu"}, "float32"),
        ("seamless", "asr_bleu", {"precision": "float32"}, "float32"),
        ("seamless", "asr_bleu", {"asr_model": lambda clips, lang: []}, "float32"),
        ("cv3", "cer_consistency", {}, "float16"),
        ("cv3", "cer_consistency", {"lang": "zh"}, "float32"),
        ("seed-tts", "cer_consistency", {}, "float32"),
    ],
)
def test_openai_whisper_runs_in_float16_on_a_gpu(monkeypatch, protocol, metric, given, expected):
    monkeypatch.setattr(devices, "resolve_device", lambda option: "cuda:0")
    options = options_of(metric, **{"protocol": protocol, "lang": "en", **given})
    assert options["precision"] == expected


def test_a_login_node_expects_the_precision_of_its_workers():
    corpus, options = (
        Corpus({**SPEECH, "references": TEXTS[:1]}),
        {"protocol": "seamless", "lang": "en"},
    )
    request = Request(
        corpus, as_metrics("asr_bleu"), options, folder=Path("run"), slurm=Slurm(2, gpus=1)
    )
    [work] = work_of(request)
    [[job]] = work.plan().jobs.values()
    assert (job.scorer.options["device"], job.scorer.options["precision"]) == ("cpu", "float16")


@pytest.mark.parametrize("protocol", ["seed-tts", "f5-tts"])
def test_a_stereo_prompt_is_heard_by_its_first_channel(protocol):
    left, right = (read(clip)[:32_000] for clip in AUDIO[:2])
    pair = {"audio": [(16_000, left)], "reference_audio": [(16_000, np.stack([left, right]))]}
    module = speechgauge.load("speaker_sim", speaker_model="resemblyzer")
    assert module.compute(**pair)["speaker_sim"] < 0.95
    result = module.compute(**pair, protocol=protocol)
    assert result["speaker_sim"] == pytest.approx(1)
    assert result["speaker_sim_signature"].endswith("|channel:first|interval:bayes-1")


@pytest.mark.slow
def test_open_tts_gives_utmos_the_first_30_seconds(model_folder):
    speech = np.tile(np.concatenate([*map(read, AUDIO)]), 4)[: 34 * 16_000]
    module = speechgauge.load("utmos", utmos_model=random_models.utmos(model_folder))
    result = module.compute(audio=[(16_000, speech)], protocol="open-tts")
    assert result["utmos"] == module.compute(audio=[(16_000, speech[: 30 * 16_000])])["utmos"]
    assert "|first:30s" in result["utmos_signature"]
