"""A keyword that no module of the call reads is refused by its name."""

import datasets
import evaluate
import pytest

import speechgauge
from speechgauge.trainer import AudioEvaluationCallback, make_compute_metrics
from support.samples import ROOT

ITEM = {"predictions": ["Hello"], "references": ["hello"]}


class Weighted(evaluate.Metric):
    """From elsewhere, with a column and keywords of its own. One is also an option of ours."""

    def _info(self):
        text, number = datasets.Value("string"), datasets.Value("int32")
        features = datasets.Features(predictions=text, references=text, weights=number)
        return evaluate.MetricInfo("", "", features)

    def _compute(self, predictions, references, weights, normalized=1, tokenize=None):
        return {"weight": sum(weights) / normalized}


class Open(Weighted):
    def _compute(self, predictions, references, weights, **settings):
        return {"settings": sorted(settings)}


def ours():
    return evaluate.load(str(ROOT / "metrics/error_rate"), lang="en")


def foreign(kind=Weighted):
    return kind(keep_in_memory=True)


@pytest.mark.parametrize(
    "call",
    [
        lambda **typo: ours().compute(**ITEM, **typo),
        lambda **typo: speechgauge.combine(["error_rate", "cjk_chrf"]).compute(**ITEM, **typo),
        lambda **typo: speechgauge.combine([foreign()], **typo),
        lambda **typo: evaluate.combine([ours(), ours()]).compute(**ITEM, **typo),
        lambda **typo: evaluate.combine([ours(), foreign()]).compute(**ITEM, weights=[1], **typo),
        lambda **typo: evaluate.combine([foreign(Open), ours()]).compute(
            **ITEM, weights=[1], **typo
        ),
        lambda **typo: make_compute_metrics(None, "error_rate", **typo),
        lambda **typo: make_compute_metrics(None, [foreign()], **typo),
        lambda **typo: make_compute_metrics(None, evaluate.combine([ours(), foreign()]), **typo),
        lambda **typo: AudioEvaluationCallback(None, [{}], "error_rate", **typo),
    ],
)
def test_a_mistyped_option_is_refused(call):
    with pytest.raises(speechgauge.OptionError, match=r"'normalise'. Did you mean 'normalize'"):
        call(normalise="none")


@pytest.mark.parametrize("method", ["compute", "add_batch", "add"])
def test_a_mistyped_column_is_refused(method):
    with pytest.raises(speechgauge.OptionError, match=r"'txt'. Did you mean 'text'"):
        getattr(ours(), method)(txt=["a"])


def test_a_configuration_is_refused():
    with pytest.raises(speechgauge.OptionError, match="none called 'ja'"):
        evaluate.load(str(ROOT / "metrics/cjk_bleu"), "ja")


def test_stock_combine_takes_the_options_and_columns_of_our_other_modules():
    def excess(predictions, limit):
        return len(predictions) - limit

    suite = evaluate.combine([ours(), speechgauge.load("cjk_bleu"), speechgauge.load(excess)])
    result = suite.compute(**ITEM, limit=[2], normalize="none", tokenize="char")
    assert (result["wer"], result["excess"]) == (1, 3)
    assert "char" in result["cjk_bleu_signature"]


def test_stock_combine_takes_the_keywords_of_a_module_from_elsewhere():
    suite = evaluate.combine([ours(), foreign()])
    result = suite.compute(**ITEM, weights=[6], normalized=2, tokenize="its own way")
    assert (result["wer"], result["weight"]) == (0, 3)
    suite = evaluate.combine([ours(), foreign(Open)])
    result = suite.compute(**ITEM, weights=[6], colour="red", normalize="none")
    assert (result["wer"], result["settings"]) == (1, ["colour", "normalize"])


def test_our_combine_gives_a_module_from_elsewhere_its_columns_and_no_keyword():
    suite = speechgauge.combine(["error_rate", foreign()])
    suite.add_batch(**ITEM, weights=[2])
    assert suite.compute(**ITEM, weights=[3])["weight"] == 5
    with pytest.raises(speechgauge.OptionError, match="Unknown option 'normalized'"):
        suite.compute(**ITEM, weights=[3], normalized=2)
