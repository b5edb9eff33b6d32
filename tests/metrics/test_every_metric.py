"""What every registered metric must do. ``cases/<name>.py`` gives its columns and options."""

import importlib
import json
import re

import evaluate
import pytest

import speechgauge
from speechgauge.core.corpus import Corpus
from speechgauge.core.measurements import Measurements, concatenate
from speechgauge.engine.estimating import Reporting
from speechgauge.engine.measured import Measured
from speechgauge.metrics.registry import known_options, scorer_class
from speechgauge.runs.folder.layout import Shard
from speechgauge.runs.run import Run
from support.examples import python_blocks, run_page
from support.samples import ROOT
from support.scoring import run_of

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")


class Case:
    def __init__(self, name, model_folder):
        self.name = name
        self.columns, self.options = importlib.import_module(f"cases.{name}").case(model_folder)
        self.size = len(next(iter(self.columns.values())))
        self.result = self.compute(self.columns)

    def load(self, **options):
        return speechgauge.load(self.name, confidence=True, **self.options, **options)

    def compute(self, columns, **options):
        return self.load(**options).compute(**columns)

    def rows(self, positions):
        return {name: [cells[at] for at in positions] for name, cells in self.columns.items()}

    def expect(self, result):
        assert result == {
            key: pytest.approx(value, rel=1e-4, abs=1e-5, nan_ok=True)
            if isinstance(value, float)
            else value
            for key, value in self.result.items()
        }


@pytest.fixture(scope="module", params=speechgauge.list_metrics())
def case(request, model_folder):
    return Case(request.param, model_folder)


def test_result_is_flat_and_plain(case):
    declared = {key.name for key in scorer_class(case.name).keys}
    scores = declared & case.result.keys()
    intervals = {f"{key}_{end}" for key in scores for end in ("low", "high")}
    assert scores
    assert case.result.keys() == {*scores, *intervals, f"{case.name}_signature"}
    assert {type(value) for value in case.result.values()} <= {int, float, str}


def test_signature_names_no_local_path(case, model_folder):
    signature = case.result[f"{case.name}_signature"]
    assert signature.startswith(f"{case.name}|speechgauge:{speechgauge.__version__}")
    assert str(model_folder) not in signature
    assert not re.search(r"[:|]/", signature)


def test_order_batch_size_and_cache_do_not_matter(case, fresh_cache, monkeypatch):
    import torch

    from speechgauge.metrics.voice.audio_model import ListeningScorer
    from speechgauge.models.asr.whisper_ctranslate2 import CTranslate2Whisper
    from speechgauge.models.outputs import forget_outputs
    from speechgauge.models.voice.listener import Listener

    sizes, generate, run = [], CTranslate2Whisper.generate, Listener.run
    voice = issubclass(scorer_class(case.name), ListeningScorer)

    def seen_by_torch(layer, inputs):
        # A text model begins with the first kind of layer. Voice models are seen in their loop.
        if isinstance(layer, torch.nn.Embedding) and inputs[0].ndim > 1 and not voice:
            sizes.append(len(inputs[0]))

    def seen_by_a_listener(self, step, inputs):
        sizes.append(len(inputs))
        return run(self, step, inputs)

    def seen_by_whisper(self, engine, encoded):
        sizes.append(encoded.shape[0])
        return generate(self, engine, encoded)

    monkeypatch.setattr(CTranslate2Whisper, "generate", seen_by_whisper)
    monkeypatch.setattr(Listener, "run", seen_by_a_listener)
    backwards = case.rows(range(case.size - 1, -1, -1))
    with torch.nn.modules.module.register_module_forward_pre_hook(seen_by_torch):
        for size, cache in ((2, False), (1, True)):
            forget_outputs()
            sizes.clear()
            case.expect(case.compute(backwards, batch_size=size, cache=cache))
            # DNSMOS takes one window at a time, by design.
            if scorer_class(case.name).uses_model and case.name != "dnsmos":
                assert max(sizes) == size
    case.expect(case.compute(case.columns))


def test_adding_equals_one_call(case):
    module = case.load()
    module.add(**{name: cells[0] for name, cells in case.columns.items()})
    module.add_batch(**case.rows([1]))
    case.expect(module.compute(**case.rows(range(2, case.size))))
    assert len(module) == 0


def test_stored_shards_equal_one_run(case, fresh_cache):
    corpus, shards = Corpus(case.columns), []
    for number in (2, 1):
        shard = run_of(corpus, [case.name], case.options, shard=Shard(number, 2))
        stored = json.dumps(shard.tables[case.name].to_json())
        shards.append(Measurements.from_json(json.loads(stored)))
    # Only the stored settings may be needed to turn rows into scores.
    measured = Measured.of({case.name: concatenate(shards)})
    case.expect(Run(corpus, {case.name: measured}, Reporting(confidence=True)).flat())


def test_per_item_lists_follow_the_input(case):
    result = case.compute(case.columns, per_item=True)
    lists = [value for key, value in result.items() if key.endswith("_per_item")]
    assert lists
    assert {len(cells) for cells in lists} == {case.size}
    json.dumps(result)


def test_a_bad_item_is_named_or_skipped(case):
    broken = {name: [*cells, None] for name, cells in case.columns.items()}
    module = case.load()
    with pytest.raises(speechgauge.BadItemsError, match=f"item {case.size}: .* is None"):
        module.compute(**broken)
    result = module.compute(**broken, on_error="skip")
    assert result.pop(f"{case.name}_skipped") == 1
    assert "is None" in result.pop(f"{case.name}_skipped_reasons")
    case.expect(result)


def test_no_items_give_no_score(case):
    with pytest.raises(speechgauge.InputError, match="no items"):
        case.compute(case.rows([]))
    result = case.compute({name: [None] for name in case.columns}, on_error="skip")
    keys = [k.name for k in scorer_class(case.name).keys if not k.count and k.name in result]
    assert keys
    assert all(result[key] != result[key] for key in keys)


def test_evaluate_load_gives_the_same(case, fresh_cache):
    module = evaluate.load(str(ROOT / "metrics" / case.name), **case.options)
    assert module.name == case.name
    case.expect(module.compute(**case.columns, confidence=True))


def test_card_is_complete_and_its_example_runs(case, monkeypatch):
    card = ROOT / "metrics" / case.name / "README.md"
    text = card.read_text(encoding="utf-8")
    for heading in ("Inputs", "Outputs", "Example", "Limits", "Citation"):
        assert f"\n## {heading}\n" in text
    for option in scorer_class(case.name).own_options:
        assert option in known_options()
        assert f"`{option}`" in text
    assert (card.parent / "requirements.txt").is_file()
    assert python_blocks(card)

    stock_load = evaluate.load
    models = {
        name: value for name, value in case.options.items() if name.endswith(("_model", "_layer"))
    }
    monkeypatch.setattr(evaluate, "load", lambda path, **kw: stock_load(path, **{**models, **kw}))
    monkeypatch.chdir(ROOT)
    run_page(card)


def test_keys_are_unique_across_metrics():
    keys = [key.name for name in speechgauge.list_metrics() for key in scorer_class(name).keys]
    assert len(keys) == len(set(keys))
