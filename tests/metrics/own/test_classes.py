"""What a user's Scorer can declare, and what becomes of its mistakes."""

import math
import pickle
from pathlib import Path

import pytest

import speechgauge
from speechgauge import (
    BadItem,
    BadItemsError,
    InputError,
    Key,
    ModelError,
    Option,
    Row,
    Scorer,
)
from support.samples import AUDIO, TEXTS

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")


def scorer_with(**attributes):
    declared = {"inputs": ["x"], "keys": [Key("mean", formula="x / n")], **attributes}
    return type("Mine", (Scorer,), declared)


def refuse(reason):
    raise BadItem(reason)


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (lambda: 1 / 0, "mine raised ZeroDivisionError"),
        (lambda: refuse("is too short"), "is too short"),
        (lambda: None, "mine returned None, not a dict"),
        (lambda: {"x": math.nan, "n": 1}, "mine returned nan for x"),
        (lambda: {"x": [1, 2], "n": 1}, r"mine returned \[1, 2\] for x"),
        (lambda: {"x": 1}, "mine returned no n, which its formula needs"),
        (lambda: Row({"x": 1, "n": 1}, {"a": {1}}), "mine returned details that JSON cannot"),
    ],
)
def test_a_failure_in_a_row_is_a_named_bad_item(fault, said):
    mine = scorer_with(row=lambda _, item: {"x": item["x"], "n": 1} if item["x"] else fault())
    data = {"id": ["a", "b", "c"], "x": [2, 0, 4]}
    with pytest.raises(BadItemsError, match=f"item b: {said}"):
        speechgauge.score(data, mine)
    assert speechgauge.score(data, mine, on_error="skip").scores["mean"] == 3


@pytest.mark.parametrize("measure", [lambda _, items: [], lambda _, items: 1 / 0])
def test_a_batch_that_fails_costs_only_its_metric(measure):
    run = speechgauge.score({"x": [1, 2]}, [scorer_with(measure=measure), "column:x"])
    assert list(run.errors) == ["mine"] and list(run.by_key) == ["x"]


def one(self, item):
    return {"x": item["x"], "n": 1}


@pytest.mark.parametrize(
    ("attributes", "said"),
    [
        ({}, "needs a method row"),
        ({"row": one, "inputs": "x"}, "needs inputs"),
        ({"row": one, "keys": ["mean"]}, "needs keys"),
        ({"row": one, "keys": [Key("mean")]}, "either a formula in every key or a method score"),
        ({"row": one, "keys": [Key("mean", better="less", formula="x")]}, "better is"),
        ({"row": one, "__init__": lambda self: None}, "__init__ must take"),
        ({"row": one, "own_options": {"seed": Option(1, int, "")}}, "Two options are called seed"),
        ({"row": one, "own_options": {"words": 3}}, "must be a speechgauge.Option"),
        ({"row": one, "keys": [Key("a", formula="x")] * 2}, "two keys of one name"),
        ({"row": one, "own_options": {"words": Option({1}, set, "")}}, "must be texts, numbers"),
        ({"row": one, "keys": [Key("a")], "score": lambda *_: {"b": 1}}, "dict with its keys, a,"),
        ({"row": one, "keys": [Key("a")], "score": lambda _, t: t["y"]}, "raised KeyError: 'y'"),
    ],
)
def test_mistakes_in_a_class_are_named(attributes, said):
    with pytest.raises((InputError, ModelError), match=said):
        speechgauge.score({"x": [1, 2]}, scorer_with(**attributes))


class Long(Scorer):
    """The share of texts that are long."""

    inputs = ["predictions"]
    keys = [Key("long", unit="%", title="Long", formula="long / texts")]
    own_options = {"longer_than": Option(1, int, "in words")}

    def row(self, item):
        words = len(item["predictions"].split())
        return Row({"long": words > self.options["longer_than"], "texts": 1}, {"words": words})


def test_a_class_has_options_and_details_wherever_a_name_is_taken():
    texts = {"predictions": ["a", "a b", "a b c", "a b c d"], "references": ["a"] * 4}
    run = speechgauge.score(texts, [Long, "error_rate"], longer_than=2, lang="en")
    assert run.scores["long"] == 0.5 and list(run.to_pandas().long_words) == [1, 2, 3, 4]
    assert run.scores["long_signature"].endswith(
        "|scorer:Long|formula:long=long/texts|longer_than:2|interval:bayes-1"
    )
    assert "Long (%)" in speechgauge.table([run])
    assert speechgauge.load(Long).compute(**texts)["long"] == 0.75
    both = speechgauge.combine([Long, "error_rate"], longer_than=2, lang="en")
    assert pickle.loads(pickle.dumps(both)).compute(**texts)["long"] == 0.5
    assert both.compute(**texts, longer_than=3)["long"] == 0.25


def test_a_class_gets_audio_as_a_function_does():
    seconds = scorer_with(
        inputs=["audio"], row=lambda _, item: {"x": item["audio"].duration, "n": 1}
    )
    scores = speechgauge.score({"audio": AUDIO}, [seconds, lambda audio: audio.duration]).scores
    assert scores["mean"] == pytest.approx(scores["lambda"])


def test_options_are_read_as_a_command_line_spells_them():
    options = {"strict": Option(True, bool, ""), "names": Option(None, list, "")}

    def row(self, item):
        return {"x": self.options["strict"] + len(self.options["names"]), "n": 1}

    mine = scorer_with(own_options=options, row=row)
    assert speechgauge.score({"x": [1]}, mine, strict="false", names="ann,bo").scores["mean"] == 2


@pytest.mark.parametrize("kind", [str, Path])
def test_an_options_file_counts_by_its_content(kind):
    def row(self, item):
        return {"x": len(Path(self.options["words"]).read_text()), "n": 1}

    mine = scorer_with(own_options={"words": Option(None, kind, "")}, row=row, version=1)
    Path("words.txt").write_text("a")
    assert speechgauge.score({"x": [1]}, mine, words="words.txt", output="run").scores["mean"] == 1
    Path("words.txt").write_text("ab")
    with pytest.raises(InputError, match="holds a different run"):
        speechgauge.score({"x": [1]}, mine, words="words.txt", output="run")


def test_a_batch_that_raises_a_bad_item_names_it():
    def measure(self, items):
        return [one(self, item) if item["x"] else refuse("is 0") for item in items]

    data = {"id": ["a", "b", "c"], "x": [2, 0, 4]}
    run = speechgauge.score(data, scorer_with(measure=measure), on_error="skip")
    assert (run.scores["mean"], run.scores["mine_skipped_reasons"]) == (3, "item b: is 0")


def test_vectors_add_up_and_one_item_may_have_no_score():
    mine = scorer_with(
        keys=[Key("log")],
        row=lambda _, item: {"x": item["x"]},
        score=lambda _, totals: {"log": math.log(totals["x"][0])},
    )
    run = speechgauge.score({"x": [[0, 1], [3, 1]]}, mine, confidence=False)
    assert run.scores["log"] == math.log(3) and list(run.to_pandas().log.isna()) == [True, False]
    with pytest.raises(BadItemsError, match="x of another length"):
        speechgauge.score({"x": [[0, 1], [3, 1, 2]]}, mine)


def test_a_class_is_told_the_language_that_is_found():
    def row(self, item):
        return {"x": self.options["lang"] == "en", "n": 1}

    mine = scorer_with(inputs=["references"], language_from=["references"], row=row)
    assert speechgauge.score({"references": TEXTS * 3}, mine).scores["mean"] == 1
