import copy
import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import datasets
import evaluate
import numpy as np
import pandas as pd
import pytest
import soundfile

import speechgauge
from support.samples import AUDIO, ROOT, TEXTS, TINY


def stock(name, **options):
    return evaluate.load(str(ROOT / "metrics" / name), **options)


def test_stock_combine_scores_text_and_audio_in_one_call():
    suite = evaluate.combine([str(ROOT / "metrics" / n) for n in ("cjk_bleu", "cer_consistency")])
    result = suite.compute(
        predictions=TEXTS[:2], references=TEXTS[:2], audio=AUDIO[:2], lang="en", asr_model=TINY
    )
    assert (result["bleu"], result["wer_consistency"]) == (pytest.approx(100), 0)


def test_stock_combine_forwards_declared_columns():
    audio = stock("cer_consistency", lang="en", asr_model=TINY, columns=["audio"])
    suite = evaluate.combine([stock("cjk_chrf"), audio])
    suite.add_batch(predictions=TEXTS[:1], references=TEXTS[:1], audio=AUDIO[:1])
    suite.add(prediction=TEXTS[1], reference=TEXTS[1], audio=AUDIO[1])
    result = suite.compute(per_item=True)
    assert (result["chrf"], result["wer_consistency_per_item"]) == (100, [0, 0])


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"predictions": ["a", "b"], "references": ["a"]}, "predictions has 2, references has 1"),
        ({"predictions": "abc", "references": ["a", "b", "c"]}, "predictions must be a list"),
        ({"predictions": {"a"}, "references": ["a"]}, "not a single set"),
        ({"predictions": ["a"]}, "needs the column references"),
        (
            {"predictions": ["a", "b"], "references": ["a", ["b"]]},
            "item 1: references is of type list",
        ),
        ({"predictions": ["a", math.nan], "references": ["a", "b"]}, "item 1: predictions is NaN"),
        ({"predictions": ["a" * 200_001], "references": ["a"]}, "limit of 200,000"),
        ({"predictions": ["\ud800"], "references": ["a"]}, "surrogate"),
        ({"predictions": AUDIO[:1], "references": ["a"]}, "is the audio file"),
    ],
)
def test_bad_input_is_named_and_leaves_the_module_clean(columns, message):
    module = speechgauge.load("error_rate")
    for call in (module.add_batch, module.compute):
        with pytest.raises(speechgauge.InputError, match=message):
            call(**columns)
        assert len(module) == 0
    assert module.compute(predictions=["ab"], references=["aa"])["cer"] == 0.5


def test_a_refused_batch_loses_no_earlier_one():
    suite = speechgauge.combine(["cjk_chrf", "error_rate"])
    suite.add_batch(predictions=["ab"], references=["aa"])
    with pytest.raises(speechgauge.BadItemsError, match="item 1") as raised:
        suite.add_batch(predictions=["x"], references=[["fine for chrF alone"]])
    assert pickle.loads(pickle.dumps(raised.value)).problems == raised.value.problems
    result = suite.compute(per_item=True)
    assert len(result["chrf_per_item"]) == len(result["cer_per_item"]) == 1


def test_combine_is_clean_after_one_module_fails():
    suite = speechgauge.combine(["cer_consistency", "cjk_chrf"], lang="en", asr_model="/no/model")
    suite.add(prediction="a", reference="a", audio=AUDIO[0])
    with pytest.raises(speechgauge.ModelError, match="asr_model"):
        suite.compute()
    assert [len(module) for module in suite.evaluation_modules] == [0, 0]


class Matches(evaluate.Metric):
    def _info(self):
        text = datasets.Value("string")
        return evaluate.MetricInfo("", "", datasets.Features(predictions=text, references=text))

    def _compute(self, predictions, references):
        return {"matches": sum(map(str.__eq__, predictions, references))}


def test_combine_takes_other_modules_and_prefixes():
    modules = {
        "loose": "error_rate",
        "strict": speechgauge.load("error_rate", normalize="none"),
        "other": Matches(keep_in_memory=True),
    }
    suite = speechgauge.combine(modules, lang="en")
    suite.add(prediction="A", reference="a")
    result = suite.compute(predictions=["b"], references=["b"], confidence=True)
    assert isinstance(suite, evaluate.CombinedEvaluations)
    assert (result["loose_cer"], result["strict_cer"], result["matches"]) == (0, 0.5, 1)


@pytest.mark.parametrize(
    "convert",
    [
        tuple,
        iter,
        np.array,
        lambda c: pd.Series(c, index=[7, 3]),
        lambda c: datasets.Dataset.from_dict({"c": c})["c"],
    ],
)
def test_any_sequence_is_a_column(convert):
    module = speechgauge.load("error_rate")
    result = module.compute(
        predictions=convert(["a", ""]), references=convert(["a", "b"]), per_item=True
    )
    assert result["cer_per_item"] == [0, 1]


def test_added_audio_survives_a_reused_buffer_and_file(tmp_path):
    module = speechgauge.load("cer_consistency", lang="en", asr_model=TINY)
    samples, rate = soundfile.read(AUDIO[0], dtype="float32")
    soundfile.write(tmp_path / "out.wav", samples, rate)
    for cell in ((rate, samples), tmp_path / "out.wav", samples):
        module.add(prediction=cell, reference=TEXTS[0])
    samples[:] = 0
    (tmp_path / "out.wav").unlink()
    assert module.compute(sampling_rate=rate, per_item=True)["wer_consistency_per_item"] == [
        0,
        0,
        0,
    ]


def test_unknown_names_point_to_the_nearest():
    with pytest.raises(speechgauge.OptionError, match="Did you mean 'tokenize'"):
        stock("cjk_bleu", tokenizer="zh")
    with pytest.raises(speechgauge.OptionError, match="Did you mean 'cjk_bleu'"):
        speechgauge.load("bleu")


@pytest.mark.parametrize(
    "options",
    [{"normalize": "loud"}, {"batch_size": 0}, {"confidence": "maybe"}, {"device": "tpu"}],
)
def test_a_bad_value_is_refused(options):
    with pytest.raises(speechgauge.OptionError, match=f"option {next(iter(options))} must"):
        speechgauge.load("error_rate", **options)


def test_compute_options_last_for_one_call():
    module = speechgauge.load("error_rate", normalize="none")
    columns = {"predictions": ["A"], "references": ["a"]}
    assert [module.compute(**columns, normalize=n)["cer"] for n in ("basic", None)] == [0, 1]


def test_undefined_is_nan_with_a_warning():
    with pytest.warns(speechgauge.SpeechgaugeWarning) as caught:
        result = speechgauge.load("error_rate").compute(
            predictions=["a"], references=[""], confidence=True
        )
    assert [math.isnan(result[key]) for key in ("cer", "cer_low")] == [True, True]
    assert result["cer_insertions"] == 1
    assert any("undefined" in str(warning.message) for warning in caught)


def test_ranks_never_mix_evaluations(tmp_path):
    def evaluate_on(rank):
        suite = speechgauge.combine(
            ["error_rate", "cjk_chrf"],
            num_process=2,
            process_id=rank,
            cache_dir=tmp_path,
            timeout=60,
        )
        return [
            suite.compute(predictions=["a" * (turn + rank)], references=["aaaa"], per_item=True)
            for turn in range(3)
        ]

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(evaluate_on, range(2))
    assert second == [None] * 3
    assert [result["cer_deletions_per_item"] for result in first] == [[4, 3], [3, 2], [2, 1]]


def test_a_rank_that_gave_up_waiting_does_not_join_the_wrong_evaluation(tmp_path):
    places = {"num_process": 2, "process_id": 1, "cache_dir": tmp_path, "timeout": 0}
    module = speechgauge.load("cjk_chrf", **places)
    for message in ("Process 0 did not call compute", "Load the module again in every process"):
        with pytest.raises(speechgauge.SpeechgaugeError, match=message):
            module.compute(predictions=["a"], references=["a"])


@pytest.mark.parametrize(("bad", "message"), [([None], "is None"), ("a", "must be a list")])
def test_an_error_on_one_rank_reaches_rank_0_and_leaves_none_waiting(tmp_path, bad, message):
    def evaluate_on(rank):
        suite = speechgauge.combine(
            ["cjk_chrf", "cjk_bleu"], num_process=2, process_id=rank, cache_dir=tmp_path, timeout=30
        )
        with pytest.raises(speechgauge.SpeechgaugeError, match=message) as raised:
            suite.compute(predictions=bad if rank else ["a"], references=["a"])
        return str(raised.value), suite.compute(predictions=["a"], references=["a"], per_item=True)

    with ThreadPoolExecutor(2) as pool:
        (failure, afterwards), _ = pool.map(evaluate_on, range(2))
    assert failure.startswith("Process 1 failed")
    assert afterwards["chrf_per_item"] == [100, 100]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda given: pickle.loads(pickle.dumps(given))])
def test_a_copy_has_the_options_and_its_own_items(clone):
    suite = speechgauge.combine(["cjk_chrf", stock("duration_ratio")], per_item=True)
    clip = (8000, np.sin(np.arange(8000)))
    item = {"prediction": "a", "reference": "a", "reference_audio": clip}
    suite.add(**item, audio=clip)
    other = clone(suite)
    other.add(**item, audio=(16000, clip[1]))
    assert other.compute()["duration_ratio_per_item"] == [1, 0.5]
    assert suite.compute()["duration_ratio_per_item"] == [1]


def test_combine_leaves_a_loaded_module_as_it_was():
    module = speechgauge.load("error_rate")
    suites = [speechgauge.combine([module], normalize=name) for name in ("none", "basic")]
    columns = {"predictions": ["A"], "references": ["a"]}
    assert [each.compute(**columns)["cer"] for each in (*suites, module)] == [1, 0, 0]


def test_none_in_add_is_a_bad_item():
    with pytest.raises(speechgauge.BadItemsError, match="item 0: predictions is None"):
        speechgauge.load("cjk_chrf").add(prediction=None, reference="a")
    module = speechgauge.load("cjk_chrf", on_error="skip")
    for prediction in ("a", None):
        module.add(prediction=prediction, reference="a")
    with pytest.warns(speechgauge.SpeechgaugeWarning, match="item 1"):
        assert module.compute()["cjk_chrf_skipped"] == 1


def test_an_undeclared_audio_column_says_how_to_declare_it():
    suite = evaluate.combine([stock("cer_consistency")])
    with pytest.raises(speechgauge.BadItemsError, match=r'columns=\["audio"\]'):
        suite.add_batch(predictions=TEXTS[:1], references=TEXTS[:1], audio=AUDIO[:1])


def test_a_table_of_references_may_have_gaps():
    references = pd.DataFrame({"first": ["x", "b"], "second": ["a", math.nan]}).to_numpy()
    module = speechgauge.load("cjk_chrf")
    assert module.compute(predictions=["a", "b"], references=references)["chrf"] == 100


SAID = [
    "今天火车晚点二十分钟",
    "a red car came by",
    "庭に花が咲いている",
    "the slow boat left early",
]
MEANT = [
    "今天的火车晚点了二十分钟",
    "a red car came in",
    "庭には花が咲いています",
    "the slow boat left",
]
LANGS = ["zh", "en", "Japanese", "en-GB"]


@pytest.mark.parametrize("way", ["compute", "add", "stock combine", "ranks"])
def test_each_item_can_have_its_language(tmp_path, way):
    columns = {"predictions": SAID, "references": MEANT, "lang": LANGS}
    expected = speechgauge.score(columns, "cjk_bleu", per_item=True, confidence=False).scores
    assert "lang:en,ja,zh|languages:mean" in expected["cjk_bleu_signature"]

    def on_rank(rank):
        places = {"num_process": 2, "process_id": rank, "cache_dir": tmp_path}
        own = {name: cells[3:] if rank else cells[:3] for name, cells in columns.items()}
        return speechgauge.load("cjk_bleu", **places).compute(**own, per_item=True)

    module = speechgauge.load("cjk_bleu", per_item=True)
    if way == "compute":
        assert module.compute(**columns) == expected
    elif way == "add":
        module.add(prediction=SAID[0], reference=MEANT[0], lang=LANGS[0])
        module.add_batch(predictions=SAID[1:], references=MEANT[1:], lang=np.array(LANGS[1:]))
        assert module.compute() == expected
    elif way == "stock combine":
        assert evaluate.combine([module]).compute(**columns) == expected
    else:
        with ThreadPoolExecutor(2) as pool:
            assert list(pool.map(on_rank, range(2))) == [expected, None]


def test_a_language_that_is_unknown_or_missing_names_its_item():
    module = speechgauge.load("cjk_bleu")
    with pytest.raises(speechgauge.InputError, match=r"item 1: .*no such tongue"):
        module.compute(predictions=SAID[:2], references=MEANT[:2], lang=["zh", "no such tongue"])
    module.add(prediction=SAID[0], reference=MEANT[0], lang="zh")
    with pytest.raises(speechgauge.InputError, match=r"item 1: .*no such tongue"):
        module.add(prediction=SAID[1], reference=MEANT[1], lang="no such tongue")
    assert len(module) == 1
    module.reset()
    with pytest.raises(speechgauge.InputError, match="lang has 1"):
        module.compute(predictions=SAID, references=MEANT, lang=["zh"])


def test_evaluates_own_evaluator_takes_a_module():
    import transformers

    if not transformers.__version__.startswith("4."):
        pytest.skip("evaluate 0.4.6's evaluator fails under transformers 5")

    class Pipeline:
        task = "automatic-speech-recognition"

        def __call__(self, clips, **settings):
            return [{"text": "Our train leaves in 25 hours"} for _ in clips]

    data = datasets.Dataset.from_dict(
        {"path": ["a.wav"], "sentence": ["our train leaves in twenty five minutes"]}
    )
    module = speechgauge.load("error_rate", lang="en")
    result = evaluate.evaluator(Pipeline.task).compute(Pipeline(), data, metric=module)
    assert result["wer"] == 1 / 7
