import datasets
import pytest
from trainer.training import scripted, small_trainer

import speechgauge
from speechgauge.trainer import AudioEvaluationCallback, ScoreDirectionCallback

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")

SAID = ["今天火车晚点二十分钟", "a red car came by"]
MEANT = ["今天的火车晚点了二十分钟", "a red car came in"]


class Logs(ScoreDirectionCallback):
    """Adds these keys to each evaluation, as a user's compute_metrics would."""

    def __init__(self, *keys):
        self._keys = keys

    def on_evaluate(self, args, state, control, metrics, **kwargs):
        metrics.update({f"eval_{key}": state.global_step for key in self._keys})
        super().on_evaluate(args, state, control, metrics=metrics)


@pytest.mark.parametrize(
    ("keys", "is_ours"),
    [
        (["mean_ap"], False),
        (["ap"], False),
        (["answer_rtf"], False),
        (["one_minus_wer"], False),
        (["wer"], True),
        (["wer_high"], True),
        (["error_rate_wer"], True),
        (["dev_wer", "dev_runtime"], True),
        (["strict_wer", "strict_wer_deletions"], True),
        (["ap", "latency_empty"], True),
    ],
)
def test_only_our_own_keys_turn_the_direction(tmp_path, keys, is_ours):
    chosen = {"metric_for_best_model": keys[0], "greater_is_better": True}
    trainer = small_trainer(tmp_path, callbacks=[Logs(*keys)], **chosen)
    trainer.train()
    assert trainer.state.best_metric == (1 if is_ours else 3)


def test_an_own_metric_chooses_the_checkpoint(tmp_path):
    @speechgauge.define_metric(better="lower")
    def lengths(predictions, limit):
        return {"excess": len(predictions) - limit}

    trainer = small_trainer(tmp_path, metric_for_best_model="excess")
    generate = scripted(*({"predictions": [text]} for text in ("abc", "ab", "abcd")))
    AudioEvaluationCallback(generate, [{"limit": 1}], lengths).attach(trainer)
    trainer.train()
    assert trainer.state.best_metric == 1


@pytest.mark.parametrize("way", ["column", "class label", "renamed", "list"])
def test_each_item_has_its_language(tmp_path, way):
    name = "locale" if way in ("renamed", "list") else "lang"
    dataset = datasets.Dataset.from_dict({"references": MEANT, name: ["zh", "en"]})
    if way == "class label":
        dataset = dataset.class_encode_column("lang")
    arguments = {"renamed": {"columns": {"lang": name}}, "list": {"lang": ["zh", "en"]}}.get(
        way, {}
    )
    trainer = small_trainer(tmp_path)
    generate = scripted({"predictions": SAID})
    AudioEvaluationCallback(generate, dataset, "cjk_bleu", **arguments).attach(trainer)
    alone = [
        speechgauge.load("cjk_bleu", lang=lang).compute(predictions=[said], references=[meant])
        for lang, said, meant in zip(["zh", "en"], SAID, MEANT, strict=True)
    ]
    assert trainer.evaluate()["eval_bleu"] == pytest.approx(sum(s["bleu"] for s in alone) / 2)


def test_one_misspelt_language_does_not_set_the_column_aside():
    rows = [{"references": "a", "lang": "zh"}, {"references": "b", "lang": "no such tongue"}]
    with pytest.raises(speechgauge.InputError, match=r"item 1: .*no such tongue"):
        AudioEvaluationCallback(scripted(), rows, "error_rate")


def test_an_own_metric_that_fails_on_every_item_does_not_stop_the_training(tmp_path):
    def lengths(predictions):
        return {"letters": len(predictions)}

    trainer = small_trainer(tmp_path, metric_for_best_model="letters")
    generate = scripted(*({"predictions": [text]} for text in (None, "abc", "a")))
    AudioEvaluationCallback(generate, [{}], lengths).attach(trainer)
    trainer.train()
    assert trainer.state.best_metric == 3


def test_a_lang_column_that_holds_no_languages_is_left_alone(tmp_path):
    trainer = small_trainer(tmp_path)
    rows = [{"references": MEANT[1], "lang": 7}]
    AudioEvaluationCallback(scripted({"predictions": SAID[1:]}), rows, "error_rate").attach(trainer)
    assert trainer.evaluate()["eval_wer"] == 0.2
