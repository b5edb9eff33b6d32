"""What the intervals draw."""

import json
from pathlib import Path

import numpy as np
import pytest

import speechgauge

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")


def width(scores, key="wer"):
    return scores[f"{key}_high"] - scores[f"{key}_low"]


def repeated(rows, column="speaker"):
    """Each of so many speakers says one thing nine times."""
    return [
        {
            "id": f"{row['id']}-{at}",
            column: row["id"],
            **{n: row[n] for n in ("predictions", "references")},
        }
        for row in rows
        for at in range(9)
    ]


def drawn(**columns):
    size = len(next(iter(columns.values())))
    options = columns.pop("options", {})
    data = {"x": list(np.random.RandomState(0).normal(size=size)), **columns}
    return speechgauge.score(data, "column:x", progress=False, **options).to_json()["drawn"]


@pytest.mark.parametrize("column", ["speaker", "Speaker ID", "document", "doc_id", "说话人"])
def test_speakers_and_documents_are_drawn_unasked(score, corpus, column):
    rows = repeated(corpus(30), column)
    unasked, by_item = score(rows), score(rows, "--resample-by", "none")
    assert list(json.loads(unasked.out)["drawn"].values()) == [30]
    assert json.loads(by_item.out)["drawn"] == {"item": 270}
    assert unasked.scores["wer"] == by_item.scores["wer"]
    assert width(unasked.scores) == pytest.approx(width(score(corpus(30)).scores), rel=0.2)
    assert width(unasked.scores) > 2.5 * width(by_item.scores)
    assert unasked.scores == score(rows, "--resample-by", column).scores
    assert unasked.scores["cjk_bleu_signature"] != by_item.scores["cjk_bleu_signature"]


def test_every_output_says_what_was_drawn(command, store, corpus):
    runs = [store(f"r{seed}", repeated(corpus(7, seed=seed))) for seed in (0, 1)]
    for words in (["merge", runs[0]], ["compare", *runs], ["table", *runs]):
        assert " 7 speakers" in command(*words).out
        assert " speakers" not in command(*words, "--resample-by", "none").out
    assert command("report", *runs).code == 0
    assert "intervals draw 7 speakers" in Path("report.html").read_text("utf-8")
    assert command("report", *runs, "--resample-by", "none").code == 0
    assert "7 speakers" not in Path("report.html").read_text("utf-8")
    found = json.loads(command("compare", *runs, "--json").out)
    assert found["resample_by"] == "speaker" and found["comparisons"][0]["units"] == 7


def test_fewer_than_five_are_drawn_only_if_asked():
    assert drawn(speaker=list("abcd") * 5) == {"item": 20}
    assert drawn(speaker=list("abcde") * 4) == {"speaker": 5}
    assert drawn(speaker=list("abcd") * 5, options={"resample_by": "speaker"}) == {"speaker": 4}


def test_a_column_called_item_is_drawn_like_any_other():
    columns = {"listener": list(np.arange(60) % 6), "item": list(np.arange(60) // 6)}
    found = drawn(**columns, options={"resample_by": ["listener", "item"]})
    assert found == {"listener": 6, "column item": 10}


def test_a_speaker_that_cannot_be_read_stops_no_run():
    speakers = [*"abcde" * 4, speechgauge.BadItem("is damaged")]
    assert drawn(speaker=speakers) == {"speaker": 5, "item": 1}


def test_items_are_not_drawn_in_the_place_of_a_column_that_was_asked_for(score, corpus):
    data = {"x": range(12), "room": ["a"] * 12}
    run = speechgauge.score(data, "column:x", resample_by="room")
    assert np.isnan(run.scores["x_low"]) and run.notes == [
        "x: x: no interval, as it needs 2 units."
    ]
    better = speechgauge.score({**data, "x": np.arange(12) * 3}, "column:x")
    assert speechgauge.compare([run, better]).differences[0].verdict == "not tested"
    rows = [{**row, "lang": ["en", "de"][at % 2]} for at, row in enumerate(corpus(12))]
    alone = score(rows, "--metrics", "cjk_chrf", "--resample-by", "lang").scores
    assert alone["chrf"] > 0 and alone["chrf_low"] is alone["chrf_high"] is None


def test_inside_the_group_of_a_column_that_was_asked_for_items_are_drawn(command, store, corpus):
    flags = ("--by", "speaker", "--resample-by", "speaker")
    runs = [store(f"r{seed}", corpus(seed=seed), *flags) for seed in (0, 1)]
    assert width(speechgauge.open_run("r0").groups["speaker"]["s0"]["scores"]) > 0
    for name, entries in (("compare", "comparisons"), ("table", "scores")):
        found = json.loads(command(name, *runs, *flags, "--json").out)[entries]
        assert all(own["low"] < own["high"] for own in found)


def test_an_item_with_no_speaker_is_drawn_alone_unless_speakers_were_asked_for():
    speakers = [*"abcde" * 4, "", None]
    assert drawn(speaker=speakers) == {"speaker": 5, "item": 2}
    with pytest.raises(speechgauge.InputError, match="needs it for every item"):
        drawn(speaker=speakers, options={"resample_by": "speaker"})


def test_documents_of_one_speaker_each_come_with_their_speaker():
    places = np.arange(60)
    assert drawn(document=list(places // 6), speaker=list(places // 12)) == {"speaker": 5}
    assert drawn(speaker=list(places // 6), document=list(places // 12)) == {"document": 5}
    crossed = drawn(speaker=list(places % 6), document=list(places // 12))
    assert crossed == {"speaker": 6, "document": 5}


def test_crossed_units_have_the_spread_of_both(command, score):
    random = np.random.RandomState(0)
    listeners, sentences = random.normal(size=(2, 40))
    rows = [
        {"listener": a, "sentence": f"s{b}", "x": listeners[a] + sentences[b]}
        for a in range(40)
        for b in range(40)
    ]

    def by(*columns):
        flags = [word for column in columns for word in ("--resample-by", column)]
        return score(rows, "--metrics", "column:x", "--output", "run", *flags)

    alone = [width(by(column).scores, "x") for column in ("listener", "sentence")]
    both = by("listener", "sentence")
    assert width(both.scores, "x") == pytest.approx(np.hypot(*alone), rel=0.1)
    assert list(json.loads(both.out)["drawn"].values()) == [40, 40]
    assert command("merge", "run", "--json").scores == both.scores
    python = speechgauge.score(rows, "column:x", resample_by=["listener", "sentence"])
    assert python.scores == both.scores
    assert by("none", "listener").code == 2


def test_inside_one_speakers_group_its_items_are_drawn(score, corpus):
    rows = [{**row, "half": int(row["speaker"][1:]) % 2} for row in repeated(corpus(10))]
    groups = json.loads(score(rows, "--by", "speaker,half").out)["groups"]
    assert "drawn" not in groups["speaker"]["u0"] and width(groups["speaker"]["u0"]["scores"]) > 0
    assert groups["half"]["0"]["drawn"] == {"speaker": 5}


def test_a_language_with_one_speaker_has_its_items_drawn(score, corpus):
    rows = [
        {**row, "lang": "de" if row["speaker"] == "u0" else "en"} for row in repeated(corpus(7))
    ]
    found = json.loads(score(rows).out)
    assert found["drawn"] == {"speaker": 6, "item": 9} and width(found["scores"]) > 0


def test_speakers_that_only_one_run_knows_are_drawn_whichever_is_first(store, corpus):
    rows = repeated(corpus(8))
    store("bare", [{name: row[name] for name in row if name != "speaker"} for row in rows])
    store("named", repeated(corpus(8, seed=1)))
    for runs in (["bare", "named"], ["named", "bare"]):
        assert speechgauge.compare(runs, keys="wer").differences[0].drawn == "8 speakers"


@pytest.mark.slow
def test_librispeechs_speakers_make_its_interval_over_twice_as_wide(data):
    texts = [
        dict(line.partition("\t")[::2] for line in (data / "asr" / name).read_text().splitlines())
        for name in ("hyp.tsv", "ref.tsv")
    ]
    rows = [
        {"speaker": item.partition("-")[0], "predictions": texts[0][item], "references": reference}
        for item, reference in texts[1].items()
    ]
    usual, single = (
        speechgauge.score(rows, "error_rate", lang="en", resample_by=by) for by in (None, "none")
    )
    assert usual.by_key["wer"].drawn == {"speaker": 33}
    assert width(usual.scores) > 2 * width(single.scores)
